return unless defined?(Bundler::Source)

module Bundler
  # Bundler's global cache would have one build for CRuby and Lazuli.
  module SeparateCache
    def extension_cache_path(spec) = super&.then { |path| path.dirname / Gem.extension_api_version / path.basename }
  end
  Source.prepend(SeparateCache)
  private_constant :SeparateCache
end
