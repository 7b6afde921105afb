# Stands for Bundler where there is none: it uses the gems that a Gemfile.lock names. It resolves and installs nothing,
# and raises for whatever it cannot do as Bundler would.
require "lazuli/gems"
require "lazuli/bundler/gemfile"
require "lazuli/bundler/lockfile"
require "lazuli/bundler/settings"

module Bundler
  class BundlerError < StandardError; end
  class GemfileError < BundlerError; end
  class GemfileNotFound < BundlerError; end
  class GemNotFound < BundlerError; end
  class LockfileError < BundlerError; end

  NEEDS_BUNDLER = "needs the real Bundler, and no Ruby with that is on PATH".freeze
  private_constant :NEEDS_BUNDLER, :Gemfile, :Lockfile, :Settings

  class << self
    def root = default_gemfile.dirname

    def default_gemfile
      named = ENV.fetch("BUNDLE_GEMFILE", "")
      return Pathname(named).expand_path unless named.empty?

      @default_gemfile ||= Pathname.pwd.ascend.flat_map { |at| [at / "gems.rb", at / "Gemfile"] }.find(&:file?)
      @default_gemfile or raise GemfileNotFound, "Could not locate Gemfile"
    end

    def default_lockfile
      default_gemfile.basename.to_s == "gems.rb" ? root / "gems.locked" : Pathname("#{default_gemfile}.lock")
    end

    # Only the first call has an effect.
    def setup(*groups)
      return self if @included

      settings = Settings.new(root.to_s)
      gemfile = Gemfile.new(default_gemfile.to_s)
      included = gemfile.included(with: settings.groups("WITH"), without: settings.groups("WITHOUT"))
      lockfile = Lockfile.new(default_lockfile.to_s)
      lockfile.check(gemfile.dependencies)
      settings.gem_folders.each { |folder| Gem::Locator.prefer(folder) }
      lockfile.activate((groups.empty? ? included : in_groups(included, groups)).map(&:name))
      @included = included
      self
    end

    def require(*groups)
      setup(*groups)
      in_groups(@included, groups.empty? ? [:default] : groups).each do |dependency|
        dependency.features.each { |feature| Kernel.require(feature) }
      end
    end

    private

    def in_groups(dependencies, groups) = dependencies.select { |gem| gem.groups.intersect?(groups.map(&:to_sym)) }

    def method_missing(name, *)
      name.start_with?("to_") ? super : raise(NotImplementedError, "Bundler.#{name} #{NEEDS_BUNDLER}")
    end

    def respond_to_missing?(*) = false
  end
end
