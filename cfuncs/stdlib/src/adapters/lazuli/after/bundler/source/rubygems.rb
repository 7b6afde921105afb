return unless defined?(Bundler::Source::Rubygems)

module Bundler
  module BuildsInPlace
    def install(spec, options = {})
      return super unless StubSpecification === spec && spec.missing_extensions? && !options[:force]

      require "rubygems/ext"
      Bundler.ui.confirm "Building the extension of #{spec.name} #{spec.version} for Lazuli"
      installed = Gem::Specification.load(spec.loaded_from)
      arguments = Array(options[:build_args])
      Gem::Ext::Builder.new(installed, arguments.empty? ? installed.build_args : arguments).build_extensions
      nil
    end
  end
  Source::Rubygems.prepend(BuildsInPlace)
  private_constant :BuildsInPlace
end
