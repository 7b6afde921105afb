# Loads the `did_you_mean` of the Ruby on PATH.
_, part = $LOAD_PATH.resolve_feature_path("did_you_mean/version")
require part ? "#{File.dirname(part)}.rb" : "did_you_mean/version"

module DidYouMean
  # Its messages are in bold unless told otherwise. On CRuby it is `error_highlight` that tells it.
  module PlainByDefault
    def detailed_message(highlight: false, **) = super
  end
  private_constant :PlainByDefault

  [NameError, KeyError, LoadError, NoMatchingPatternKeyError].each { |error| error.prepend(PlainByDefault) }
end
