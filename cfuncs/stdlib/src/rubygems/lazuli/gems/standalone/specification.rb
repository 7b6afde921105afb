module Gem
  # A gem, as a gemspec describes it. It can be used, but not built or installed.
  class Specification
    class << self
      include Enumerable

      def each(&) = Locator.installed.values.flatten.map { |gem| of(gem) }.each(&)
      def dirs = Gem.path.map { |folder| File.join(folder, "specifications") }
      def stubs = to_a
      def latest_specs(_prerelease = false) = Locator.installed.values.map { |versions| of(versions.first) }
      def reset = Gem.clear_paths

      # Runs a gemspec.
      def load(path)
        source = File.read(path, encoding: "BOM|UTF-8")
        spec = TOPLEVEL_BINDING.dup.eval(source, path)
        raise Exception, "#{path} does not give a Gem::Specification" unless Specification === spec

        spec.loaded_from = path
        spec.full_gem_path = File.dirname(path)
        spec
      end

      # The one for an installed gem, as far as the text of its gemspec tells.
      def of(gem)
        (@installed ||= {})[gem] ||= new(gem.name, gem.version) do |spec|
          spec.full_gem_path = gem.folder
          spec.loaded_from = gem.gemspec
          spec.full_require_paths = gem.require_folders
          text = gem.text
          %w[require_paths extensions executables bindir summary].each do |name|
            values = Locator.gemspec_field(text, name)
            spec.public_send("#{name}=", Array === spec.public_send(name) ? values : values.first) if values.any?
          end
          Locator.gemspec_dependencies(text).each { |name, conditions| spec.add_dependency(name, conditions) }
        end
      end

      def find_all_by_name(name, *conditions)
        wanted = Requirement.new(conditions)
        Locator.installed.fetch(name, []).map { |gem| of(gem) }.select { |spec| wanted.satisfied_by?(spec.version) }
      end

      def find_by_name(name, *conditions)
        matching = find_all_by_name(name, *conditions)
        matching.find(&:activated?) || matching.first or raise missing(name, Requirement.new(conditions))
      end

      private

      def missing(name, wanted)
        present = find_all_by_name(name).map(&:full_name)
        found = present.empty? ? "among #{count} total gem(s)" : "- did find: [#{present.join(",")}]"
        error = (present.empty? ? MissingSpecError : MissingSpecVersionError).new(
          "Could not find '#{name}' (#{wanted}) #{found}\nChecked in 'GEM_PATH=#{Gem.path.join(":")}'"
        )
        error.name = name
        error.requirement = wanted
        error
      end
    end

    LISTS = %i[authors cert_chain dependencies executables extensions extra_rdoc_files files licenses rdoc_options
               requirements test_files].freeze
    FIELDS = %i[name autorequire bindir date description email full_gem_path homepage installed_by_version loaded_from
                metadata original_platform platform post_install_message require_paths required_ruby_version
                required_rubygems_version rubygems_version signing_key specification_version summary].freeze
    private_constant :LISTS, :FIELDS

    attr_reader :version
    attr_writer :full_require_paths
    attr_accessor(*LISTS, *FIELDS)

    alias gem_dir full_gem_path

    def initialize(name = nil, version = nil)
      LISTS.each { |list| public_send("#{list}=", []) }
      @name = name
      @version = Version.create(version)
      @bindir = "bin"
      @metadata = {}
      @platform = Platform::RUBY
      @require_paths = ["lib"]
      yield self if block_given?
    end

    def version=(version)
      @version = Version.create(version)
    end

    { author: :authors, executable: :executables, license: :licenses, require_path: :require_paths }.each do |one, all|
      define_method(one) { public_send(all).first }
      define_method("#{one}=") { |value| public_send("#{all}=", [value]) }
    end

    def add_dependency(name, *conditions) = dependencies << Dependency.new(name, *conditions)
    alias add_runtime_dependency add_dependency
    def add_development_dependency(name, *conditions) = add_dependency(name, *conditions, :development)
    def runtime_dependencies = dependencies.select { |dependency| dependency.type == :runtime }
    def development_dependencies = dependencies - runtime_dependencies

    def full_name = "#{name}-#{version}"
    def inspect = "#<Gem::Specification name=#{name} version=#{version}>"
    alias to_s inspect
    def default_gem? = installed.default?
    def activate = Locator.activate(installed, full_require_paths)
    def activated? = Locator.active[name] == installed
    def bin_file(executable) = File.join(full_gem_path, bindir, executable)
    def full_require_paths = @full_require_paths || require_paths.map { |path| File.expand_path(path, full_gem_path) }

    private

    def installed = Locator::Installed.new(name, version.to_s, full_gem_path, loaded_from)
  end
end
