return unless defined?(Bundler::ForcePlatform)

module Bundler
  module SourceGems
    def default_force_ruby_platform = Gem::Builds.portable_names.none?(name)
  end
  ForcePlatform.prepend(SourceGems)
  private_constant :SourceGems
end
