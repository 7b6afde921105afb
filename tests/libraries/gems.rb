# Each case runs in a new process, among gems that are made here.
require "rbconfig"
require "tmpdir"

def write(path, text)
  Pathname(path).dirname.mkpath
  File.write(path, text)
end

def install(name, version, needs: nil, files: { name => "puts '#{name} #{version}'" }, folder: "lib")
  files.each { |file, text| write("home/gems/#{name}-#{version}/#{folder}/#{file}.rb", text) }
  write("home/specifications/#{name}-#{version}.gemspec", <<~RUBY)
    Gem::Specification.new do |s|
      s.name = "#{name}"
      s.version = "#{version}"
      s.require_paths = ["#{folder}".freeze]
      #{"s.add_runtime_dependency(%q<#{needs[0]}>.freeze, [#{needs[1].dump}])" if needs}
    end
  RUBY
end

def run(source)
  environment = { "GEM_HOME" => File.expand_path("home"), "GEM_PATH" => nil, "BUNDLE_GEMFILE" => nil, "PATH" => "" }
  puts "#{source}:", IO.popen([environment, RbConfig.ruby, "-e", source], &:read).gsub(/^/, "  ")
end

Dir.mktmpdir do |folder|
  Dir.chdir(folder) do
    %w[1.2.0 1.9.0 1.10.0].each { install("leaf", it) }
    install("branch", "1.0", needs: ["leaf", "< 1.10"], files: { "branch" => "require 'leaf'" })
    install("odd", "2.0", files: { "other/name" => "puts 'by another name'" }, folder: "src")
    write("Gemfile", "gem 'leaf'\ngem 'local', path: 'local'\n")
    write("local/lib/local.rb", "puts 'local'")
    write("local/local.gemspec", "Gem::Specification.new('local', '0.1') { it.summary = it.author = 'x' }")
    write("Gemfile.lock", <<~LOCK)
      PATH
        remote: local
        specs:
          local (0.1)

      GEM
        specs:
          leaf (1.2.0)

      PLATFORMS
        ruby

      DEPENDENCIES
        leaf
        local!
    LOCK

    run "p require('leaf'), require('leaf'), Gem.loaded_specs['leaf'].version"
    run "require 'branch'"
    run "require 'other/name'"
    run "p gem('leaf', '~> 1.2.0'); require 'leaf'"
    run "begin; gem 'leaf', '> 2'; rescue Gem::LoadError => e; p e.class; end"
    run "begin; require 'absent'; rescue LoadError => e; p e.class, e.message, e.path; end"
    run "require 'rubygems/version'; begin; require 'absent'; rescue LoadError => e; p Marshal.load(Marshal.dump(e)).path; end"
    run "p Gem.find_files('other/*').map { File.basename(it) }"
    run "require 'bundler/setup'; require 'leaf'; require 'local'; begin; require 'branch'; rescue LoadError => e; p e.path; end"
    run "require 'bundler'; Bundler.require"
  end
end

p %w[1.0 1.0.a 1.0.b1 0.9 1.10 1.2 1.0-rc].map { Gem::Version.new(it) }.sort.map(&:to_s)
p %w[1.1 1.2 1.9.9 2.0.a 2.0].map { Gem::Requirement.new("~> 1.2").satisfied_by?(Gem::Version.new(it)) }
