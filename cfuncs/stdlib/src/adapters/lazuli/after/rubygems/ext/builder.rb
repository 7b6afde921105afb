return unless defined?(Gem::Builds) && defined?(Gem::Ext::Builder)

module Gem
  module SkippedBuilds
    def build_extensions = Builds.built_in?(@spec) ? nil : super
  end
  Ext::Builder.prepend(SkippedBuilds)
  private_constant :SkippedBuilds
end
