module Gem
  # The gems that a Gemfile.lock names, and where each is installed.
  class Lockfile
    Entry = Struct.new(:name, :version, :kind, :source)
    private_constant :Entry

    def initialize(path)
      @path, @root, @entries = path, File.dirname(path), []
      kind = source = nil
      File.foreach(path, chomp: true, encoding: "UTF-8") do |line|
        case line.scrub
        when /\A[A-Z]/ then kind, source = line, {}
        when /\A  (\w+): (.*)/ then source&.store($1, $2)
        when /\A    (\S+) \((\d[^-)]*)/ then @entries << Entry.new($1, $2, kind, source)
        end
      end
    end

    # A gem that is not installed is passed over if it may belong to another platform or group: requiring it says so.
    def activate
      project_folders.reverse_each { Locator.prefer(it) }
      installed = Locator.installed
      @entries.uniq(&:name).each do |entry|
        version, precedence = Locator.built_in(entry.name)
        next if precedence == :always
        versions = installed.fetch(entry.name, [])
        spec = entry.kind == "GEM" ? versions.find { it.version == entry.version } : checked_out(entry)
        next Locator.activate(spec) || Locator.activate_named(spec.name, [spec.version]) if spec
        next if version || versions.empty? || versions.any?(&:default_gem?)
        raise Bundler::GemNotFound, "Could not find #{entry.name}-#{entry.version} in locally installed gems. Run `bundle install`."
      end
      Locator.lock(@path)
    end

    private

    def project_folders
      settings = "#{@root}/.bundle/config"
      chosen = ENV["BUNDLE_PATH"] || (File.read(settings)[/^BUNDLE_PATH: *["']?([^"'\n]+)/, 1] if File.file?(settings))
      base = File.expand_path(chosen || "vendor/bundle", @root)
      Dir.glob("ruby/*", base:).reverse.map { File.join(base, it) }
    end

    def checked_out(entry)
      remote = entry.source.fetch("remote", ".")
      clone = "bundler/gems/#{File.basename(remote, ".git")}-#{entry.source["revision"]&.slice(0, 12)}"
      folders = entry.kind == "PATH" ? [File.expand_path(remote, @root)] : Gem.path.map { File.join(it, clone) }
      folder = folders.find { File.directory?(it) } or return
      gemspec = Dir.glob("{,*/,*/*/}#{entry.name}.gemspec", base: folder).first&.then { File.join(folder, it) }
      Specification.new(entry.name, entry.version, gemspec ? File.dirname(gemspec) : folder, gemspec)
    end
  end
end
