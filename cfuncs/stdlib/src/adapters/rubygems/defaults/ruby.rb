# RubyGems requires this file, by the name of the engine, to let that set its defaults.
require "lazuli/gems/builds"

module Gem
  FastPath.instance_methods(false).concat(FastPath.private_instance_methods(false)).each do |name|
    FastPath.remove_method(name)
  end
  Kernel.remove_method(:gem) if Kernel.private_method_defined?(:gem)

  # Lazuli's `RbConfig` tells of Lazuli, but the gems are those of the Ruby on PATH.
  module Defaults
    def default_dir = Locator.shared_gem_folders.first || super
    def default_path = [user_dir, *Locator.personal_gem_folders, *Locator.shared_gem_folders].uniq
    def default_bindir = Locator.ruby_prefix == "/usr" ? "/usr/local/bin" : File.join(Locator.ruby_prefix, "bin")
    def default_exec_format = "%s"

    def default_specifications_dir
      @default_specifications_dir ||= begin
        folders = Locator.shared_gem_folders.map { |folder| File.join(folder, "specifications/default") }
        folders.find { |folder| File.directory?(folder) && !Dir.empty?(folder) } || super
      end
    end

    def extension_api_version = Locator.extension_api_version
    def default_ext_dir_for(_base_dir) = nil
    def install_extension_in_lib = false

    # The Ruby's library is not on the load path, but comes after it.
    def load_path_insert_index = $LOAD_PATH.size

    # A precompiled gem is for CRuby. `--platform` can still add one.
    def platforms
      @platforms = [Platform::RUBY] if @platforms.nil? || @platforms.empty?
      @platforms
    end

    private

    # This would compare each file of each default gem with each loaded feature. `carry_over` knows the answer.
    def already_loaded?(_file) = false
  end

  module PortablePlatforms
    def match_spec?(spec) = super || Builds.portable?(spec)
  end

  # A gem that only CRuby has built runs as far as it can, and the LoadError for its extension says what to do.
  module UnbuiltGems
    def missing_extensions? = super && !Builds.built_in?(self)
    def ignored? = missing_extensions? && (!Builds.built_for_other?(self) || Builds.other_version_built?(self))
    def contains_requirable_file?(file) = !(ignored? && Builds.built_for_other?(self)) && super
  end

  # RubyGems asks the system about each required name in each gem. The names at the top of a gem rule most out.
  module ListedFiles
    def contains_requirable_file?(file)
      @top_names ||= full_require_paths.flat_map { |folder| Dir.glob("*", base: folder) }.to_set { _1.b[/[^.]*/] }
      first = file.b[%r{[^./]*}]
      (first.empty? || !first.ascii_only? || @top_names.include?(first)) && super
    end
  end
  private_constant :Defaults, :PortablePlatforms, :UnbuiltGems, :ListedFiles

  singleton_class.prepend(Defaults)
  Platform.singleton_class.prepend(PortablePlatforms)
  [Specification, StubSpecification].each { |kind| kind.prepend(UnbuiltGems) }
  StubSpecification.prepend(ListedFiles)
  self.disable_system_update_message = "RubyGems comes with Lazuli's archive, or with the Ruby on PATH. Update that."
  clear_paths
  Locator.carry_over
end
