# The little of RubyGems that libraries touch. It is loaded by the first use of `Gem`, or by a `require` that finds
# nothing.
module Gem
  # The release whose interface this follows.
  VERSION = "4.0.0"

  class Exception < RuntimeError; end

  class LoadError < ::LoadError
    attr_accessor :name, :requirement
  end

  class MissingSpecError < LoadError; end
  class MissingSpecVersionError < MissingSpecError; end

  class Platform
    RUBY = "ruby"

    def self.local = new(RUBY_PLATFORM)

    attr_reader :cpu, :os, :version

    def initialize(name) = (@cpu, @os, @version = name.to_s.split("-", 3))
    def to_a = [cpu, os, version]
    def to_s = to_a.compact.join("-")
    def ==(other) = Platform === other && to_a == other.to_a
  end

  # Marking a method as deprecated changes nothing here.
  module Deprecate
    def self.skip_during = yield
    def deprecate(name, *) = name
    def rubygems_deprecate(name, *) = name
  end

  class << self
    def path = Locator.gem_folders
    def dir = ENV["GEM_HOME"] || path.first
    def default_dir = path.last
    def platforms = [Platform::RUBY, Platform.local]
    def user_home = Dir.home
    def loaded_specs = Locator.active
    def ruby = RbConfig.ruby
    def ruby_engine = RUBY_ENGINE
    def ruby_version = Version.new(RUBY_VERSION)
    def ruby_api_version = RbConfig::CONFIG["ruby_version"]
    def rubygems_version = Version.new(VERSION)
    def win_platform? = false
    def java_platform? = false
    def clear_paths = Locator.forget_places
    def use_gemdeps = (require "bundler/setup" unless ENV.fetch("RUBYGEMS_GEMDEPS", "").empty?)
    def try_activate(feature) = Locator.activate_owner("#{feature.delete_suffix(".rb")}.rb")
    def find_files(pattern, on_load_path = true) = files_in(Specification.to_a, pattern, on_load_path)
    def find_latest_files(pattern, on_load_path = true) = files_in(Specification.latest_specs, pattern, on_load_path)

    def bin_path(name, executable = name, *requirements)
      spec = loaded_specs[name] || Specification.find_by_name(name, *requirements)
      file = spec.bin_file(executable)
      File.file?(file) ? file : raise(Exception, "can't find executable #{executable} for gem #{name}")
    end

    def activate_bin_path(name, executable = name, *requirements)
      Locator.activate_named(name, requirements)
      bin_path(name, executable)
    end

    def activate_and_load_bin_path(...) = load(activate_bin_path(...))

    private

    def files_in(specs, pattern, on_load_path)
      specs = specs.reject(&:default_gem?).reject { (active = loaded_specs[it.name]) && active.version != it.version }
      folders = [*($LOAD_PATH.map { File.expand_path(it) } if on_load_path), *specs.flat_map(&:full_require_paths)]
      folders.uniq.flat_map { |folder| Dir.glob("#{pattern}{,.rb}", base: folder).map { File.join(folder, it) } }
             .uniq.select { File.file?(it) }
    end
  end
end

require "lazuli/gems/version"
require "lazuli/gems/specification"
require "lazuli/gems/locator"
require "lazuli/gems/missing"
