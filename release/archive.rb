# Makes the release archive in `target/dist`. Run it with the CRuby 4.0 whose library is to be shipped:
#
#   ruby release/archive.rb [RUST_TARGET]

require "fileutils"
require "json"
require "open3"
require "rubygems/installer"

module Archive
  CHECKOUT = File.expand_path("..", __dir__)
  LICENCE_NAME = /\A(licen[cs]e|copying|copyright|notice|unlicense|bsdl|legal)/i
  # What CRuby's own build has left among its gems.
  BUILD_PRODUCTS = "{**/{*.so,*.o,mkmf.log,exts.mk},gems/*/ext/**/{Makefile,extconf.h}}".freeze

  # Makes a Ruby script a shell script too, which runs it with the `vm` beside it, wherever the archive is unpacked.
  LAUNCHER = <<~'SH'.freeze
    #!/bin/sh
    _=_\
    =begin
    exec "$(dirname "$(readlink -f "$0")")/vm" -x "$0" "$@"
    =end
    #!ruby
  SH

  class << self
    def make(target)
      unless RUBY_ENGINE == "ruby" && RUBY_VERSION.start_with?("4.0.") && !defined?(Lazuli)
        abort "The archive gets its library from the Ruby that runs this script, which must be CRuby 4.0."
      end
      metadata = JSON.parse(cargo("metadata", "--format-version=1", "--filter-platform", target || host))
      version = metadata["packages"].find { |package| package["name"] == "lazuli" }["version"]
      name = "lazuli-#{version}-#{(target || host)[/[^-]+/]}-linux"
      root = File.join(metadata["target_directory"], "dist", name)
      cargo("build", "--release", "--locked", "-p", "lazuli", "-p", "lazuli-c", *(["--target", target] if target))

      FileUtils.rm_rf(root)
      add_lazuli(root, File.join(metadata["target_directory"], *target, "release"))
      add_library(root)
      add_commands(root)
      add_ruby_licence(root)
      add_crate_licences(root, metadata["packages"], target || host)
      system("tar", "--create", "--gzip", "--owner=0", "--group=0", "--sort=name", "--file", "#{name}.tar.gz", name,
             chdir: File.dirname(root), exception: true)
      puts "#{root}.tar.gz"
    end

    private

    def cargo(*arguments)
      output, status = Open3.capture2("cargo", *arguments, chdir: CHECKOUT)
      status.success? ? output : abort("cargo has failed")
    end

    def host = @host ||= cargo("--version", "--verbose")[/^host: (.*)/, 1]

    def copy(sources, folder)
      FileUtils.mkdir_p(folder)
      FileUtils.cp_r(sources, folder, preserve: true)
    end

    def add_lazuli(root, built)
      copy("#{built}/vm", "#{root}/bin")
      File.symlink("vm", "#{root}/bin/ruby")
      copy(%W[#{built}/liblazuli_c.so #{built}/liblazuli_c.a], "#{root}/lib")
      copy("#{CHECKOUT}/vm/capi/include/lazuli.h", "#{root}/include")
      copy(%w[README.md CHANGELOG.md LICENSE-MIT LICENSE-APACHE docs].map { File.join(CHECKOUT, it) }, root)
    end

    # The default gems, and the bundled ones. Other gems that the build machine has are left out.
    def shipped_gems
      require "bundled_gems"
      names = Gem::BUNDLED_GEMS::SINCE.keys + %w[
        debug matrix minitest net-ftp net-imap net-pop net-smtp power_assert prime racc rake rbs readline
        repl_type_completor rexml rss test-unit typeprof
      ]
      Gem::Specification.dirs = [Gem.default_dir]
      defaults, installed = Gem::Specification.to_a.partition(&:default_gem?)
      # A later version is one that a user has added.
      defaults + installed.select { names.include?(it.name) }.group_by(&:name).values.map { it.min_by(&:version) }
    end

    def add_library(root)
      library, version = RbConfig::CONFIG.values_at("rubylibdir", "ruby_version")
      files = Dir.children(library).map { File.join(library, it) } - [RbConfig::CONFIG["rubyarchdir"]]
      copy(files, "#{root}/lib/ruby/#{version}")

      home = "#{root}/lib/ruby/gems/#{version}"
      shipped_gems.each do |spec|
        # The mark of CRuby's build lets the gem's Ruby files load, and a LoadError tell how to build the rest.
        parts = [spec.loaded_from, spec.full_gem_path, spec.cache_file, spec.gem_build_complete_path]
        parts.select { File.exist?(it) }.each do |part|
          copy(part, File.join(home, File.dirname(part).delete_prefix(Gem.default_dir)))
        end
      end
      FileUtils.rm(Dir.glob(BUILD_PRODUCTS, base: home).map { File.join(home, it) })
    end

    def add_commands(root)
      scripts = shipped_gems.flat_map do |spec|
        installer = Gem::Installer.for_spec(spec)
        spec.executables.map { [it, installer.app_script_text(it)[/^#\n# This file was generated.*/m]] }
      end
      own = %w[gem bundle bundler].to_h { [it, "require \"lazuli/gems/commands\"\nGem::Commands.run(#{it.dump})\n"] }
      scripts.to_h.merge(own).each { |name, script| File.write("#{root}/bin/#{name}", LAUNCHER + script, perm: 0o755) }
    end

    # An installed CRuby has no copy of its licence at the top, but its gems that share that licence do.
    def add_ruby_licence(root)
      gem = shipped_gems.find { it.name == "racc" } or abort "This Ruby lacks its bundled gems."
      copy(%w[COPYING BSDL].map { File.join(gem.full_gem_path, it) }, "#{root}/licenses/ruby")
    end

    def add_crate_licences(root, packages, target)
      linked = cargo("tree", "-p", "lazuli", "-e", "normal,build", "--target", target, "--prefix", "none").lines
      listed = packages.select { it["source"] }.filter_map do |package|
        name, version, licence = package.values_at("name", "version", "license")
        next if linked.none? { it.split.first(2) == [name, "v#{version}"] }

        copy_licences(File.dirname(package["manifest_path"]), "#{root}/licenses/crates/#{name}-#{version}")
        "#{name} #{version}: #{licence}\n"
      end
      File.write("#{root}/licenses/crates/INDEX", listed.join)
    end

    # A crate may hold a C library, with a licence of its own further down.
    def copy_licences(source, destination)
      Dir.glob("{,*/,*/*/}*", base: source).each do |file|
        next unless File.basename(file).match?(LICENCE_NAME) && File.file?(File.join(source, file))

        copy(File.join(source, file), File.join(destination, File.dirname(file)))
      end
    end
  end
end

Archive.make(ARGV.first)
