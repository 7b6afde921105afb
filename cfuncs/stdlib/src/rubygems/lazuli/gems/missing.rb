module Gem
  # Says why a `require` has found nothing.
  class Missing
    # Leaves `message` as CRuby has it, since libraries match on it.
    module Advice
      def detailed_message(...) = "#{super}\n#{@advice}"
    end

    def initialize(feature)
      @feature = feature
    end

    # The LoadError to raise, or nil if there is no more to say than that the file is missing.
    def error
      return unless @feature.valid_encoding? && @feature.encoding.ascii_compatible?

      extension = "#{@feature.sub(/\.(?:so|bundle)\z/, "")}.so"
      if @feature.start_with?("/", "./", "../", "~")
        unsupported("it is a C extension") if File.file?(extension)
      elsif @feature.start_with?("rubygems/", "bundler/")
        load_error(" (RubyGems and Bundler are built in only as far as using installed gems)")
      else
        as_extension(extension) || with_advice
      end
    end

    private

    def as_extension(file)
      gems = Locator.lockfile ? Locator.active.values : Specification.to_a
      owner = gems.find { |spec| !spec.default_gem? && inside?(native_folders(spec), file) }
      owner ||= Locator.active.values.find do |spec|
        !spec.default_gem? && spec.extensions.any? && !Locator.built_in(spec.name) &&
          @feature.start_with?(spec.name[/[^-_]+/])
      end
      return unsupported("the gem #{owner.full_name} has a C extension") if owner

      architectures = Locator.library_folders.flat_map { |folder| subfolders(folder, "{*-*,../../*-*/ruby/*}") }
      unsupported("it is a C extension") if inside?([*$LOAD_PATH, *architectures], file)
    end

    def inside?(folders, file) = folders.any? { |folder| File.file?(File.join(folder, file)) }
    def subfolders(folder, pattern) = Dir.glob(pattern, base: folder).map { |name| File.join(folder, name) }

    def native_folders(spec)
      return spec.full_require_paths if spec.extensions.empty?

      spec.full_require_paths + subfolders(File.dirname(spec.full_gem_path, 2), "extensions/*/*/#{spec.full_name}")
    end

    def load_error(reason = nil)
      error = ::LoadError.new("cannot load such file -- #{@feature}#{reason}")
      error.instance_variable_set(:@path, @feature)
      error
    end

    def unsupported(reason) = load_error(" (#{reason}, and C extensions are not supported)")

    def with_advice
      error = load_error.extend(Advice)
      error.instance_variable_set(:@advice, "Looked in:\n#{places.map { |place| "  #{place}\n" }.join}#{remedy}")
      error
    end

    def places
      load_path = $LOAD_PATH.empty? ? "the load path" : "the load path (#{$LOAD_PATH.join(":")})"
      gems = Locator.lockfile ? ["the gems of #{Locator.lockfile}"] : Gem.path.map { |path| "the gems in #{path}" }
      [load_path, "the built-in libraries", *Locator.library_folders, *gems]
    end

    def remedy
      name = @feature.delete_suffix(".rb")[%r{[^/]*}]
      text = "If it is a gem, run `gem install #{name}`, or name its folder with -I, RUBYLIB, GEM_HOME or GEM_PATH."
      text = "Add its gem to the Gemfile and run `bundle install`." if Locator.lockfile
      return text if Locator.library_folders.any?

      "#{text}\nNo Ruby is on PATH. If it is in Ruby's standard library, install Ruby."
    end
  end
end
