return unless defined?(Bundler::Runtime)

module Bundler
  # `bundle clean` takes every extension folder but the running engine's for stale.
  module KeptExtensions
    def filesystem_access(path, *)
      home, name = path.to_s.match(%r{\A(.*)/extensions/[^/]+/[^/]+/([^/]+)\z})&.captures
      is_in_use = home && ["#{home}/gems/#{name}", "#{home}/#{name}"].any? { |folder| File.directory?(folder) }
      super unless is_in_use && Thread.current[:__bundle_is_cleaning]
    end
  end

  module CarefulCleaning
    def clean(...)
      Thread.current[:__bundle_is_cleaning] = true
      super
    ensure
      Thread.current[:__bundle_is_cleaning] = nil
    end
  end
  SharedHelpers.singleton_class.prepend(KeptExtensions)
  Runtime.prepend(CarefulCleaning)
  private_constant :KeptExtensions, :CarefulCleaning
end
