module Gem
  # Says why a `require` has found nothing.
  class Missing
    # Leaves `message` as CRuby has it, since libraries match on it.
    module Advice
      def detailed_message(...) = "#{super}\n#{@advice}"
    end

    # The name and the version of a gem, and its platform if it is precompiled.
    FULL_NAME = /\A(.+?)-(\d[^-]*)(-[a-z].*)?\z/
    private_constant :FULL_NAME

    def initialize(feature)
      @feature = feature
    end

    # The LoadError to raise, or nil if there is no more to say than that the file is missing.
    def error
      return unless @feature.valid_encoding? && @feature.encoding.ascii_compatible?

      extension = "#{@feature.sub(/\.(?:so|bundle)\z/, "")}.so"
      if @feature.start_with?("/", "./", "../", "~")
        foreign(File.expand_path(extension)) if File.file?(extension)
      elsif @feature.start_with?("rubygems/") && !Locator.rubygems
        load_error(" (it is part of RubyGems, and no Ruby with that is on PATH)")
      elsif @feature.start_with?("bundler/") && !Locator.bundler?
        load_error(" (it is part of Bundler, and no Ruby with that is on PATH)")
      else
        as_extension(extension) || with_advice
      end
    end

    private

    def as_extension(file)
      folders = load_path + subfolders(Gem.path, "extensions/*/*/*")
      folders += subfolders(Locator.library_folders, "{*-*,../../*-*/ruby/*}")
      found = folders.map { |folder| File.join(folder, file) }.find { |path| File.file?(path) }
      return foreign(found) if found

      unbuilt = load_path.find do |folder|
        File.dirname(folder).end_with?(Locator.extension_api_version) &&
          @feature.start_with?(File.basename(folder)[/[^-_]+/]) && !File.exist?("#{folder}/gem.build_complete")
      end
      foreign("#{unbuilt}/") if unbuilt
    end

    def load_path = @load_path ||= $LOAD_PATH.map { |folder| File.path(folder) }

    def subfolders(folders, pattern)
      folders.flat_map { |folder| Dir.glob(pattern, base: folder).map { |name| File.join(folder, name) } }
    end

    # The error for an extension that is not built for Lazuli.
    def foreign(path)
      full_name = path.scrub[%r{.*/(?:gems|extensions/[^/]+/[^/]+)/([^/]+)/}, 1]
      name, version, platform = FULL_NAME.match(full_name.to_s)&.captures
      return load_error(" (#{path} is a C extension that was not built for Lazuli)") unless name

      command = "vm gem #{platform ? "install" : "pristine"} #{name} --version #{version}"
      command = "vm bundle install" if bundled?
      load_error(" (the C extension of the gem #{full_name} is not built for Lazuli: run `#{command}`)")
    end

    def bundled? = Locator.lockfile || (Locator.handed_over? && Locator.bundled?)

    def load_error(reason = nil)
      error = ::LoadError.new("cannot load such file -- #{@feature}#{reason}")
      error.instance_variable_set(:@path, @feature)
      error
    end

    def with_advice
      error = load_error.extend(Advice)
      error.instance_variable_set(:@advice, "Looked in:\n#{places.map { |place| "  #{place}\n" }.join}#{remedy}")
      error
    end

    def places
      own = load_path.reject { |folder| bundled? && folder.include?("/gems/") }
      gems = Gem.path.map { |path| "the gems in #{path}" }
      gems = ["the gems of #{Locator.lockfile || ENV.fetch("BUNDLE_GEMFILE", "the bundle")}"] if bundled?
      ["the load path#{" (#{own.join(":")})" if own.any?}", "the built-in libraries", *Locator.library_folders, *gems]
    end

    def remedy
      name = @feature.delete_suffix(".rb")[%r{[^/]*}]
      text = "If it is a gem, run `vm gem install #{name}`, or name its folder with -I, RUBYLIB, GEM_HOME or GEM_PATH."
      text = "Add its gem to the Gemfile and run `vm bundle install`." if bundled?
      return text if Locator.library_folders.any?

      "#{text}\nNo Ruby is on PATH. If it is in Ruby's standard library, install Ruby."
    end
  end
end
