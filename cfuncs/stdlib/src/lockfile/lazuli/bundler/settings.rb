module Bundler
  # Those of Bundler's settings that bear on which gems are used.
  class Settings
    def initialize(root)
      @root = root
      personal = ENV["BUNDLE_USER_CONFIG"] || "#{ENV["BUNDLE_USER_HOME"] || "#{ENV.fetch("HOME", "")}/.bundle"}/config"
      own = File.join(File.expand_path(ENV.fetch("BUNDLE_APP_CONFIG", ".bundle"), root), "config")
      @values = read(personal).merge(ENV.to_h, read(own))
      refused = @values.keys.grep(/\ABUNDLE_(?:ONLY|LOCKFILE|LOCAL__.*)\z/).first
      refused ||= "BUNDLE_GEMFILE" if @values["BUNDLE_GEMFILE"] != ENV["BUNDLE_GEMFILE"]
      raise BundlerError, "The setting #{refused} #{NEEDS_BUNDLER}" if refused
    end

    def groups(name) = @values.fetch("BUNDLE_#{name}", "").split(/[\s:]+/).map(&:to_sym)

    # Those that the project's own gems are installed in, with the newest Ruby's last.
    def gem_folders
      path = @values["BUNDLE_PATH"] || ("vendor/bundle" if @values["BUNDLE_DEPLOYMENT"] == "true")
      return [] if path.nil? || @values["BUNDLE_PATH__SYSTEM"] == "true"

      base = File.expand_path(path, @root)
      Dir.glob("ruby/*", base:).map { |folder| File.join(base, folder) }
    end

    private

    def read(file)
      return {} if ENV.key?("BUNDLE_IGNORE_CONFIG") || !File.file?(file)

      File.read(file, encoding: "BOM|UTF-8").scrub.scan(/^(BUNDLE_\S+): *["']?(.*?)["']?\r?$/).to_h
    end
  end
end
