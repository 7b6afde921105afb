require "lazuli/gems/shims"

module Gem
  # `vm gem` and `vm bundle`.
  module Commands
    class << self
      def run(name)
        is_found = name == "gem" ? Locator.rubygems : Locator.bundler?
        owner = name == "gem" ? "RubyGems" : "Bundler"
        abort "vm: `#{name}` runs the #{owner} of the Ruby on PATH, and there is none. Install Ruby." unless is_found

        ENV["PATH"] = Shims.path
        # Bundler starts `$0` again to change to another version of itself.
        $PROGRAM_NAME = File.join(Shims.folder, name) if Shims.folder
        Locator.hand_over
        name == "gem" ? run_gem : run_bundler
      end

      private

      def run_gem
        require "rubygems/gem_runner"
        GemRunner.new.run(ARGV.dup)
      end

      # A first argument such as `_2.6.9_` chooses the version.
      def run_bundler
        version = ARGV.first.to_s.b[/\A_(\d.*)_\z/, 1]
        if version && Version.correct?(version)
          ENV["BUNDLER_VERSION"] = version
          ARGV.shift
        else
          version = ">= 0.a"
        end
        command = ["bundler", "bundle", version]
        return Gem.activate_and_load_bin_path(*command) if Gem.respond_to?(:activate_and_load_bin_path)

        load Gem.activate_bin_path(*command)
      end
    end
  end
end
