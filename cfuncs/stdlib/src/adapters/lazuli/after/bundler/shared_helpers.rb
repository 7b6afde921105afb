return unless defined?(Bundler::SharedHelpers)

require "lazuli/gems/shims"

module Bundler
  module LazuliChildren
    def set_bundle_environment
      super
      set_env("PATH", Gem::Shims.path)
    end

    private

    # A child finds the Ruby's library by itself. On its load path, that would hide the built-in libraries from a cache.
    def set_rubylib
      super if Gem::Locator.library_folders.none? { |folder| File.identical?(folder, bundler_ruby_lib) }
    end
  end
  SharedHelpers.prepend(LazuliChildren)
  private_constant :LazuliChildren
end
