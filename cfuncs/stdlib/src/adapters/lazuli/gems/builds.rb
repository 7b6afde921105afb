module Gem
  # Which extensions Lazuli builds, and which engine has built one. CRuby and Lazuli share a gem's own files.
  module Builds
    class << self
      # What Bundler asks of a gem that only CRuby has built: nothing, that it is `:buildable`, or that it is `:built`.
      attr_accessor :demand

      # Whether a built-in library stands for the extension. A checkout of that library is built like any gem.
      def built_in?(spec)
        _, precedence = Locator.built_in(spec.name)
        precedence && precedence != :fallback && File.basename(spec.full_gem_path) == spec.full_name
      end

      def built_for_other?(spec)
        folder = File.dirname(spec.gem_build_complete_path)
        marks = Dir.glob("*/*/#{File.basename(folder)}/gem.build_complete", base: File.dirname(folder, 3))
        marks.any? { |mark| mark.split("/")[1] != Gem.extension_api_version }
      end

      def buildable?(spec)
        sources = spec.extensions.map { |file| File.join(spec.full_gem_path, file) }
        sources.all? { |file| File.file?(file) && File.writable?(File.dirname(file)) }
      end

      def other_version_built?(spec)
        Specification.stubs_for(spec.name).any? { |other| !other.default_gem? && !other.missing_extensions? }
      end

      # Whether it is installed, and is precompiled but holds no extension, as when it wraps a program.
      def portable?(spec)
        return false unless BasicSpecification === spec && spec.loaded_from && Platform.local === spec.platform

        folder = spec.full_gem_path
        (@portable ||= {}).fetch(folder) do
          libraries = Dir.glob("**/*.so", base: folder).map { |file| File.join(folder, file) }
          @portable[folder] = File.directory?(folder) && libraries.none? { |file| extension?(file) }
        end
      end

      def portable_names
        (@portable_names ||= {})[Gem.path] ||=
          Gem.path.flat_map { |home| precompiled_in(home) }.select { |spec| portable?(spec) }.map(&:name)
      end

      private

      def precompiled_in(home)
        files = Dir.glob("specifications/*-linux*.gemspec", base: home)
        files.filter_map { |file| Specification.load(File.join(home, file)) }
      end

      def extension?(file) = File.file?(file) && File.binread(file).include?("Init_#{File.basename(file, ".so")}".b)
    end
  end
end
