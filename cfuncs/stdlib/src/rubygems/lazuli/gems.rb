# The little of RubyGems that most programs touch. It is loaded by the first use of `Gem`, or by a `require` that finds
# nothing. For the rest, the real RubyGems takes over if there is one.
require "lazuli/gems/locator"
require "lazuli/gems/missing"

module Gem
  # The methods of `Gem` that need no RubyGems.
  module FastPath
    def path = Locator.gem_folders
    def dir = ENV["GEM_HOME"] || default_dir || path.first
    def default_dir = Locator.shared_gem_folders.first
    def user_home = Dir.home
    def ruby = RbConfig.ruby
    def ruby_engine = RUBY_ENGINE
    def ruby_version = Version.new(RUBY_VERSION)
    def ruby_api_version = RbConfig::CONFIG["ruby_version"]
    def extension_api_version = Locator.extension_api_version
    def win_platform? = false
    def java_platform? = false
    def discover_gems_on_require = Locator.discovers?
    def clear_paths = Locator.forget_places
    def try_activate(feature) = Locator.activate_owner("#{feature.delete_suffix(".rb")}.rb")

    def discover_gems_on_require=(is_on)
      Locator.discovers = is_on
    end

    def use_gemdeps(*path)
      return if path.none? && ENV.fetch("RUBYGEMS_GEMDEPS", "").empty?

      Locator.hand_over ? use_gemdeps(*path) : require("bundler/setup")
    end

    def find_files(pattern, on_load_path = true)
      Locator.files_in(Locator.installed.values.flatten, pattern, on_load_path)
    end

    def find_latest_files(pattern, on_load_path = true)
      Locator.files_in(Locator.installed.values.map(&:first), pattern, on_load_path)
    end

    def bin_path(name, executable = name, *requirements)
      file = Locator.command(name, executable, requirements)
      return file if file
      return bin_path(name, executable, *requirements) if Locator.hand_over

      Specification.find_by_name(name, *requirements)
      raise Gem::Exception, "can't find executable #{executable} for gem #{name}"
    end

    def activate_bin_path(name, executable = name, *requirements)
      Locator.activate_named(name, requirements)
      bin_path(name, executable, *requirements)
    end

    def activate_and_load_bin_path(name, ...)
      return activate_and_load_bin_path(name, ...) if name == "bundler" && Locator.hand_over

      load(activate_bin_path(name, ...))
    end
  end
  private_constant :FastPath
  extend FastPath
end

require Gem::Locator.rubygems ? "lazuli/gems/on_demand" : "lazuli/gems/standalone"
