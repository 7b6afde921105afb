return unless defined?(Bundler::SharedHelpers)

require "lazuli/gems/shims"

module Bundler
  module LazuliChildren
    def set_bundle_environment
      super
      set_env("PATH", Gem::Shims.path)
    end
  end
  SharedHelpers.prepend(LazuliChildren)
  private_constant :LazuliChildren
end
