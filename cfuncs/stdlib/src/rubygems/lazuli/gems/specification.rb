module Gem
  # An installed gem. Its gemspec is read as text when it is needed, and never run.
  class Specification
    class << self
      include Enumerable

      def each(&) = Locator.installed.values.flatten.each(&)
      def dirs = Gem.path.map { File.join(it, "specifications") }
      def stubs = to_a
      def latest_specs(_prerelease = false) = Locator.installed.values.map(&:first)
      def reset = Gem.clear_paths

      def find_all_by_name(name, *conditions)
        wanted = Requirement.new(conditions)
        Locator.installed.fetch(name, []).select { wanted.satisfied_by?(it.version) }
      end

      def find_by_name(name, *conditions)
        matching, present = find_all_by_name(name, *conditions), find_all_by_name(name)
        return matching.include?(Gem.loaded_specs[name]) ? Gem.loaded_specs[name] : matching.first if matching.any?
        wanted = Requirement.new(conditions)
        found = present.empty? ? "among #{count} total gem(s)" : "- did find: [#{present.map(&:full_name).join(",")}]"
        error = (present.empty? ? MissingSpecError : MissingSpecVersionError).new(
          "Could not find '#{name}' (#{wanted}) #{found}\nChecked in 'GEM_PATH=#{Gem.path.join(":")}'"
        )
        error.name, error.requirement = name, wanted
        raise error
      end
    end

    attr_reader :name, :version, :full_gem_path
    attr_accessor :loaded_from
    alias gem_dir full_gem_path

    def initialize(name, version, folder = Dir.pwd, gemspec = nil)
      @name, @version, @full_gem_path, @loaded_from = name, Version.new(version), folder, gemspec
    end

    def full_name = "#{name}-#{version}"
    def inspect = "#<Gem::Specification name=#{name} version=#{version}>"
    alias to_s inspect
    def default_gem? = File.dirname(loaded_from.to_s).end_with?("specifications/default")
    def activate = Locator.activate(self)
    def activated? = Gem.loaded_specs[name].equal?(self)
    def require_paths = @require_paths ||= listed("require_paths") || ["lib"]
    def full_require_paths = @full_require_paths ||= require_paths.map { File.expand_path(it, full_gem_path) }
    def extensions = @extensions ||= listed("extensions") || []
    def executables = listed("executables") || []
    def summary = listed("summary")&.first
    def bin_file(executable) = File.join(full_gem_path, listed("bindir")&.first || "bin", executable)

    def dependencies
      Locator.gemspec_dependencies(text).map { |name, conditions| Dependency.new(name, conditions) }
    end
    alias runtime_dependencies dependencies

    private

    def text = @text ||= loaded_from && File.readable?(loaded_from) ? File.read(loaded_from, encoding: "UTF-8").scrub : ""

    def listed(field)
      found = Locator.gemspec_field(text, field)
      found unless found.empty?
    end
  end
end
