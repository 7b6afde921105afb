module Gem
  # A folder for the front of PATH, in which `ruby`, `gem` and `bundle` are Lazuli's.
  module Shims
    COMMANDS = %w[gem bundle bundler].freeze

    class << self
      # PATH for a child process.
      def path
        folders = ENV.fetch("PATH", "").split(File::PATH_SEPARATOR, -1)
        [*folder, *(folders - [folder])].join(File::PATH_SEPARATOR)
      end

      # There is one for each executable. An embedded VM has none, since its executable is not a Ruby.
      def folder
        return @folder if defined?(@folder)
        return @folder = nil unless Locator.command_line?

        name = RbConfig.ruby.each_byte.reduce(0) { |hash, byte| ((hash * 131) + byte) % (2**61) }.to_s(36)
        @folder = homes.lazy.filter_map { |home| fill(home, name) }.first
        warn "vm: warning: cannot write in #{homes.join(" or ")}, so `ruby` in a child is not Lazuli" unless @folder
        @folder
      end

      private

      def homes
        cache = [ENV.fetch("XDG_CACHE_HOME", ""), "#{ENV.fetch("HOME", "~")}/.cache"].find { |at| at.start_with?("/") }
        [*("#{cache}/lazuli" if cache), File.expand_path("lazuli-#{Process.euid}", ENV.fetch("TMPDIR", "/tmp"))]
      end

      def fill(home, name)
        [File.dirname(home), home].each { |folder| make_folder(folder) }
        status = File.lstat(home)
        # Whoever else could write there could run programs as this user.
        return if !status.directory? || !status.owned? || status.mode.anybits?(0o022)

        folder = File.join(home, "bin-#{name}")
        make_folder(folder)
        # Generators put the executable's own name on the `#!` lines that they write.
        ["ruby", File.basename(RbConfig.ruby)].each do |link|
          place("#{folder}/#{link}") { |file| File.symlink(RbConfig.ruby, file) }
        end
        COMMANDS.each do |command|
          script = "#!/usr/bin/env ruby\nrequire \"lazuli/gems/commands\"\nGem::Commands.run(#{command.dump})\n"
          place("#{folder}/#{command}") { |file| File.write(file, script, perm: 0o755) }
        end
        folder
      rescue SystemCallError
        nil
      end

      def make_folder(folder)
        Dir.mkdir(folder, 0o700)
      rescue Errno::EEXIST
        nil
      end

      # Other processes see the file whole or not at all.
      def place(file)
        return if File.exist?(file)

        yield "#{file}.#{Process.pid}"
        File.rename("#{file}.#{Process.pid}", file)
      end
    end
  end
end
