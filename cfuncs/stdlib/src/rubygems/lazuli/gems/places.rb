module Gem
  # The folders that hold the user's libraries, told from the environment and the layout of the Ruby on PATH.
  class Places
    # The Ruby's own library, in the order of its load path.
    attr_reader :library_folders
    # Each has `gems/` and `specifications/`.
    attr_reader :gem_folders

    def initialize
      prefix, version = ruby_prefixes.lazy.filter_map { |it| (found = version_in(it)) && [it, found] }.first
      @library_folders = prefix ? existing(libraries_of(prefix, version)) : []
      named = [ENV["GEM_HOME"], *ENV["GEM_PATH"]&.split(":")].compact.reject(&:empty?)
      @gem_folders = existing(named + (prefix ? gems_of(prefix, version) : []))
    end

    # Every gem by name, the newest first.
    def installed
      specs = gem_folders.flat_map do |folder|
        Dir.glob("*.gemspec", base: "#{folder}/specifications").filter_map do |file|
          name, version = file.scrub.match(/\A(.+?)-(\d+(?:\.[0-9A-Za-z]+)*)(?:-[a-z].*)?\.gemspec\z/)&.captures
          name && Specification.new(name, version, "#{folder}/gems/#{File.basename(file, ".*")}", "#{folder}/specifications/#{file}")
        end
      end
      specs.group_by(&:name).transform_values do |same|
        same.size == 1 ? same : same.uniq(&:version).sort_by { [it.version.prerelease? ? 0 : 1, it.version] }.reverse
      end
    end

    # Adds the folder that a project's gems are installed in.
    def prefer(folders) = @gem_folders = existing(folders + @gem_folders)

    private

    def existing(folders) = folders.select { File.directory?(it) }.map { File.absolute_path(it) }.uniq

    def ruby_prefixes
      ENV.fetch("PATH", "").split(":").lazy.select { it.start_with?("/") && File.file?("#{it}/ruby") }.map do |folder|
        File.basename(folder) == "shims" && behind_shim(File.dirname(folder)) || File.dirname(File.realpath("#{folder}/ruby"), 2)
      end
    end

    # A version manager puts a script on PATH, and keeps its Rubies beside it.
    def behind_shim(manager)
      rubies = Dir.glob("{versions,installs/ruby}/*", base: manager).map { File.join(manager, it) }
      named = [".ruby-version", "#{manager}/version"].filter_map { File.read(it).strip if File.file?(it) }
      chosen = [*ENV.values_at("RBENV_VERSION", "ASDF_RUBY_VERSION"), *named]
      chosen.filter_map { |name| rubies.find { File.basename(it) == name } }.first || newest(rubies)
    end

    def newest(names) = names.max_by { File.basename(it).scan(/\d+/).map(&:to_i) }

    def version_in(prefix)
      versions = Dir.glob("lib{,64}/ruby/[0-9]*", base: prefix).map { File.basename(it) }
      newest(versions) || ("" if File.directory?("#{prefix}/share/ruby"))
    end

    def libraries_of(prefix, version)
      parts = ["site_ruby/#{version}", "site_ruby", "vendor_ruby/#{version}", "vendor_ruby", version].reject(&:empty?)
      [*%w[lib lib64].product(parts).map { |lib, part| "#{prefix}/#{lib}/ruby/#{part}" }, "#{prefix}/share/ruby"]
    end

    def gems_of(prefix, version)
      data = ENV["XDG_DATA_HOME"] || "#{ENV["HOME"]}/.local/share"
      shared = ["rubygems-integration/#{version}", "rubygems-integration/all", "gems"].map { "#{prefix}/share/#{it}" }
      ["#{ENV["HOME"]}/.gem/ruby/#{version}", "#{data}/gem/ruby/#{version}", *("/var/lib/gems/#{version}" if prefix == "/usr"),
       "#{prefix}/lib/ruby/gems/#{version}", "#{prefix}/lib64/ruby/gems/#{version}", *shared]
    end
  end
end
