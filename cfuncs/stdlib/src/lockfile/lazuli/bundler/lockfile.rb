module Bundler
  # The gems that a Gemfile.lock names, and where each is installed.
  class Lockfile
    Entry = Struct.new(:name, :version, :platform, :kind, :source, :needs)
    private_constant :Entry

    # A gemspec runs in its own folder.
    def self.load_gemspec(path) = Dir.chdir(File.dirname(path)) { Gem::Specification.load(path) }

    def initialize(path)
      raise LockfileError, "There is no #{path}, and making it #{NEEDS_BUNDLER}" unless File.file?(path)

      @path = path
      # Of a gem's variants, the one from source comes first.
      @entries = read.group_by(&:name).transform_values { |variants| variants.min_by { |it| it.platform.size } }
    end

    def check(dependencies)
      stale = dependencies.find do |gem|
        entry = @entries[gem.name]
        entry ? !gem.requirement.satisfied_by?(Gem::Version.new(entry.version)) : gem.applies && gem.name != "bundler"
      end
      return unless stale

      raise LockfileError,
            "#{@path} does not have #{stale.name} (#{stale.requirement}), and updating it #{NEEDS_BUNDLER}"
    end

    # Uses these gems and those that they need, and no others.
    def activate(names)
      entries = @entries.slice(*names).values
      entries.each do |entry|
        entries.concat(@entries.slice(*entry.needs).values - entries)
        entry.kind == "GEM" ? activate_installed(entry) : activate_checkout(entry)
      end
      Gem::Locator.lock(@path)
    end

    private

    def read
      kind = source = nil
      File.foreach(@path, chomp: true, encoding: "BOM|UTF-8").with_object([]) do |line, entries|
        case line.scrub
        in /\A(?:[<=>|]{7}|PLUGIN SOURCE)/ then raise LockfileError, "`#{line}` in #{@path} #{NEEDS_BUNDLER}"
        in /\A[A-Z]/ then kind = line
                          source = {}
        in /\A  (\w+): (.*)/ then source&.store(*Regexp.last_match.captures)
        in /\A    (\S+) \((\d[^-)]*)(.*)\)/ then entries << Entry.new(*Regexp.last_match.captures, kind, source, [])
        in /\A      (\S+)/ then entries.last&.needs&.push(Regexp.last_match(1))
        else next
        end
      end
    end

    # A built-in library with a native half stands for any version, and another only for its own.
    def activate_installed(entry)
      version, precedence = Gem::Locator.built_in(entry.name)
      return if precedence == :always

      gem = Gem::Locator.installed.fetch(entry.name, []).find { |installed| installed.version == entry.version }
      return use(gem) if gem

      return unless version != entry.version

      raise GemNotFound,
            "Could not find #{entry.name}-#{entry.version} in locally installed gems"
    end

    def activate_checkout(entry)
      remote = entry.source.fetch("remote", ".")
      clone = "bundler/gems/#{File.basename(remote, ".git")}-#{entry.source["revision"]&.slice(0, 12)}"
      folders = Gem.path.map { |home| File.join(home, clone) }
      folders = [File.expand_path(remote, File.dirname(@path))] if entry.kind == "PATH"
      folder = folders.find { |candidate| File.directory?(candidate) }
      raise GemNotFound, "Could not find #{entry.name} from #{remote}" unless folder

      pattern = entry.source.fetch("glob", "{,*/,*/*/}#{entry.name}.gemspec")
      gemspec = Dir.glob(pattern, base: folder).find { |file| File.basename(file) == "#{entry.name}.gemspec" }
      return use(Gem::Locator::Installed.new(entry.name, entry.version, folder)) unless gemspec

      use_gemspec(entry, File.join(folder, gemspec))
    end

    def use_gemspec(entry, gemspec)
      spec = Lockfile.load_gemspec(gemspec)
      gem = Gem::Locator::Installed.new(entry.name, entry.version, File.dirname(gemspec), gemspec)
      extensions = gem.require_folders.reject { |folder| folder.start_with?("#{gem.folder}/") }
      use(gem, spec.require_paths.map { |path| File.expand_path(path, gem.folder) } + extensions)
    end

    def use(gem, folders = nil)
      Gem::Locator.activate(gem, folders) || Gem::Locator.activate_named(gem.name, [gem.version])
    end
  end
end
