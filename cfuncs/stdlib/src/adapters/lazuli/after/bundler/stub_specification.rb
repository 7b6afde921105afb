return unless defined?(Bundler::StubSpecification)

module Bundler
  # A gem that only CRuby has built counts as installed. `bundle install` builds it where it is, if it can.
  module UnbuiltGems
    def missing_extensions? = super && !Gem::Builds.built_in?(self)

    def ignored?
      return super unless missing_extensions? && Gem::Builds.built_for_other?(self)

      case Gem::Builds.demand
      when :built then true
      when :buildable then !Gem::Builds.buildable?(self)
      else false
      end
    end
  end
  StubSpecification.prepend(UnbuiltGems)
  private_constant :UnbuiltGems
end
