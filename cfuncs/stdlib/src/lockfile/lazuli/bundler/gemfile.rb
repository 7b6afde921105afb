module Bundler
  # Runs a Gemfile, to learn which gems it names and what each requires.
  class Gemfile
    Dependency = Struct.new(:name, :requirement, :groups, :applies, :files) do
      def features = Array(files || nil).filter_map { |file| file == true ? namesake : file }
      def namesake = [name, name.tr("-", "/")].find { |guess| $LOAD_PATH.resolve_feature_path(guess) }
    end

    # The lockfile has the outcome of these.
    SOURCE_OPTIONS = %i[branch force_ruby_platform git gist github gitlab bitbucket glob name path ref source submodules
                        tag].freeze
    PLATFORMS = %w[ruby mri].flat_map { |name| [name, "#{name}_#{RUBY_VERSION.split(".").first(2).join}"] }.freeze
    private_constant :Dependency, :SOURCE_OPTIONS, :PLATFORMS

    attr_reader :dependencies

    def initialize(path)
      @dependencies = []
      @groups = []
      @optional_groups = []
      @source_options = SOURCE_OPTIONS
      @applies = true
      @folder = File.dirname(path)
      eval_gemfile(path)
    end

    def included(with:, without:)
      left_out = (without + @optional_groups) - with
      dependencies.select { |gem| gem.applies && (gem.groups - left_out).any? }
    end

    def eval_gemfile(path)
      outer = @folder
      path = File.expand_path(path, outer)
      @folder = File.dirname(path)
      instance_eval(File.read(path, encoding: "BOM|UTF-8"), path)
    ensure
      @folder = outer
    end

    def source(*) = (yield if block_given?)
    alias git source
    alias github source
    alias path source
    def git_source(name) = @source_options += [name.to_sym]

    def ruby(*versions, file: nil, **)
      versions = File.read(File.expand_path(file, @folder))[/^(?:ruby[\s-]+)?(\d\S*)/, 1] if file
      wanted = Gem::Requirement.new(versions)
      return if wanted.satisfied_by?(Gem.ruby_version)

      raise GemfileError, "Your Ruby version is #{RUBY_VERSION}, but your Gemfile specified #{wanted}"
    end

    def group(*names, optional: false, &block)
      @optional_groups += names.map(&:to_sym) if optional
      within(names, true, &block)
    end

    def platforms(*names, &) = within([], local?(names), &)
    alias platform platforms
    def install_if(*conditions, &) = within([], hold?(conditions), &)

    def gemspec(path: ".", name: "*", development_group: :development, **)
      folder = File.expand_path(path, @folder)
      files = Dir.glob("#{name}.gemspec", base: folder)
      raise GemfileError, "There are #{files.size} gemspecs at #{folder}" unless files.size == 1

      spec = Lockfile.load_gemspec(File.join(folder, files.first))
      gem(spec.name)
      spec.development_dependencies.each { |needed| gem(needed.name, needed.requirement, group: development_group) }
    end

    def gem(name, *conditions)
      options = Hash === conditions.last ? conditions.pop.transform_keys(&:to_sym) : {}
      unknown = options.keys - @source_options - %i[group groups platform platforms install_if require]
      raise GemfileError, "The option :#{unknown.first} of the gem #{name} #{NEEDS_BUNDLER}" if unknown.any?

      groups = @groups + [*options[:group], *options[:groups]].map(&:to_sym)
      platforms = [*options[:platform], *options[:platforms]]
      applies = @applies && (platforms.empty? || local?(platforms)) && hold?([options.fetch(:install_if, true)])
      dependencies << Dependency.new(name, Gem::Requirement.new(conditions), groups.empty? ? [:default] : groups,
                                     applies, options.fetch(:require, true))
    end

    private

    def local?(platforms) = platforms.flatten.map(&:to_s).intersect?(PLATFORMS)
    def hold?(conditions) = conditions.all? { |condition| Proc === condition ? condition.call : condition }

    def within(groups, applies)
      outer = [@groups, @applies]
      @groups += groups.map(&:to_sym)
      @applies &&= applies
      yield
    ensure
      @groups, @applies = outer
    end

    def method_missing(name, *)
      name.start_with?("to_") ? super : raise(GemfileError, "`#{name}` in a Gemfile #{NEEDS_BUNDLER}")
    end

    def respond_to_missing?(*) = false
  end
end
