return unless defined?(Bundler::Installer)

module Bundler
  module BuildingInstaller
    def run(...)
      Gem::Builds.demand = :buildable
      super
    end
  end
  Installer.prepend(BuildingInstaller)
  private_constant :BuildingInstaller
end
