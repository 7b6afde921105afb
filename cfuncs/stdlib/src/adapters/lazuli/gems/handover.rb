# Loads the real RubyGems. On its way, that requires `rubygems/defaults/ruby`, which fits it to Lazuli.
require "lazuli/gems"

module Gem
  module Locator
    @loader = Thread.current
    stop_choosing

    # The folders of the gem that stands for a built-in library: the locked one, or else one of at least that version.
    def self.activate_copy(name, least)
      return [] unless @has_carried_over
      return Gem.loaded_specs[name]&.default_gem? ? library_folders : [] if bundled?

      spec = Specification.find_all_by_name(name, ">= #{least}").first or return []
      spec.activate
      spec.full_require_paths
    rescue LoadError
      []
    end

    # Bundler turns off the search for gems, and an older one takes RubyGems' `require` away.
    def self.bundled?
      return !Gem.discover_gems_on_require if Gem.respond_to?(:discover_gems_on_require)

      Kernel.instance_method(:require).source_location.nil?
    end

    # Tells RubyGems of the gems that came into use before it.
    def self.carry_over
      specs = active.values.filter_map do |gem|
        spec = Specification.load(gem.gemspec) or next
        spec.activated = true
        Gem.loaded_specs[gem.name] = spec
      end
      @has_carried_over = true
      return lock(lockfile) unless discovers?

      specs.each do |spec|
        spec.activate_dependencies
      rescue LoadError
        # It has worked so far without a gem that it names, and fails when it requires that.
      end
    end
  end
end

# A program that has replaced `gem`, as a standalone bundle does, keeps its own.
own = Kernel.instance_method(:gem) if Kernel.private_method_defined?(:gem)
require File.realpath(Gem::Locator.rubygems)
if own&.source_location
  Kernel.remove_method(:gem)
  Kernel.__send__(:private, Kernel.define_method(:gem, own))
end
