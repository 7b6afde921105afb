return unless defined?(ErrorHighlight.spot)

# It finds an error's place in the source through `RubyVM`. Its callers are ready for a place that is not found.
module ErrorHighlight
  module NothingSpotted
    def spot(*) = nil
  end
  singleton_class.prepend(NothingSpotted)
  private_constant :NothingSpotted
end
