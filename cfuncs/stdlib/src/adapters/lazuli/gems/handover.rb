# Loads the real RubyGems. On its way, that requires `rubygems/defaults/ruby`, which fits it to Lazuli.
require "lazuli/gems"

module Gem
  module Locator
    @loader = Thread.current
    stop_choosing

    # The folders of the installed gem that stands for a built-in library, which comes into use.
    def self.activate_copy(name)
      may_discover = !Gem.respond_to?(:discover_gems_on_require) || Gem.discover_gems_on_require
      spec = Specification.find_all_by_name(name).first if may_discover
      return [] unless spec

      spec.activate
      spec.full_require_paths
    rescue LoadError
      []
    end

    # Tells RubyGems of the gems that came into use before it.
    def self.carry_over
      specs = active.values.filter_map do |gem|
        spec = Specification.load(gem.gemspec) or next
        spec.activated = true
        Gem.loaded_specs[gem.name] = spec
      end
      return lock(lockfile) if lockfile

      specs.each do |spec|
        spec.activate_dependencies
      rescue LoadError
        # It has worked so far without a gem that it names, and fails when it requires that.
      end
    end
  end
end

require File.realpath(Gem::Locator.rubygems)
