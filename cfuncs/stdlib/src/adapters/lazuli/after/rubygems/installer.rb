return unless defined?(Gem::Builds) && defined?(Gem::Installer)

require "lazuli/gems/staging"

module Gem
  # Keeps an install from harming what CRuby or an earlier install has left. Bundler's installer takes these steps too.
  module SharedInstaller
    def run_pre_install_hooks
      super
      @staging = Staging.new(spec, gem_dir) if File.directory?(gem_dir)
    end

    def gem_dir = @staging ? @staging.gem_dir : super

    def extract_files
      super
      @staging&.move_files
    end

    def run_post_build_hooks
      @staging&.move_extension
      @staging = nil
      super
    end

    # A command stays with the Ruby that it was installed for. CRuby runs a script only from a `#!` line that names it.
    def shebang(command)
      return "#!/usr/bin/env ruby" if @env_shebang

      @foreign_shebang || (RbConfig.ruby.include?("ruby") ? super : "#{super}\n#!ruby")
    end

    def generate_bin_script(command, folder)
      script = File.join(folder, formatted_program_filename(command))
      @foreign_shebang = (File.binread(script)[/\A#!.*?(?=\n#\n# This file was generated)/m] if File.file?(script))
      @foreign_shebang = nil if @foreign_shebang&.end_with?("\n#!ruby")
      super
    end

    private

    # With this, RubyGems knows its own script by a `#!ruby` past the first line, and so may replace it.
    def load_relative_enabled? = true

    # A command beside the executable, as in the archive, finds it there wherever the two are moved.
    def bash_prolog_script = File.identical?(bin_dir, File.dirname(RbConfig.ruby)) ? super : ""
  end
  Installer.prepend(SharedInstaller)
  private_constant :SharedInstaller
end
