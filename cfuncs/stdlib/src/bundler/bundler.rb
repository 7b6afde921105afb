# Uses the gems that a project's Gemfile.lock names. It resolves and installs nothing.
require "lazuli/gems"
require "lazuli/gems/lockfile"

module Bundler
  class BundlerError < StandardError; end
  class GemfileNotFound < BundlerError; end
  class GemNotFound < BundlerError; end

  # Runs a Gemfile, to learn what each group requires.
  class Gemfile
    attr_reader :features

    def initialize(path)
      @features, @groups, @applies = [], [], true
      eval_gemfile(path.to_s)
    end

    def eval_gemfile(path) = instance_eval(File.read(path = File.expand_path(path, Bundler.root)), path)
    def source(*, **) = (yield if block_given?)
    alias git source
    alias github source
    alias path source
    %i[ruby gemspec git_source plugin].each { define_method(it) { |*, **| } }

    def group(*names, **, &) = within(@groups + names.map(&:to_sym), true, &)
    def platforms(*names, &) = within(@groups, names.any? { it.match?(/\A(?:ruby|mri)/) }, &)
    alias platform platforms
    def install_if(*conditions, &) = within(@groups, conditions.all? { Proc === it ? it.call : it }, &)

    def gem(name, *, require: true, group: nil, groups: group, platform: nil, platforms: platform, **)
      return platforms(*platforms) { gem(name, require:, groups:) } if platforms
      groups = @groups + Array(groups).map(&:to_sym)
      @features << [name, require, groups.empty? ? [:default] : groups] if @applies && require
    end

    private def within(groups, applies)
      outer = [@groups, @applies]
      @groups, @applies = groups, @applies && applies
      yield
    ensure
      @groups, @applies = outer
    end
  end
  private_constant :Gemfile

  class << self
    def root = default_gemfile.dirname
    def default_lockfile = default_gemfile.basename.to_s == "gems.rb" ? root / "gems.locked" : Pathname("#{default_gemfile}.lock")

    def default_gemfile
      @default_gemfile ||=
        if ENV.fetch("BUNDLE_GEMFILE", "").empty?
          Pathname.pwd.ascend.flat_map { [it / "gems.rb", it / "Gemfile"] }.find(&:file?) or
            raise GemfileNotFound, "Could not locate Gemfile"
        else
          Pathname(ENV["BUNDLE_GEMFILE"]).expand_path
        end
    end

    # Without a lockfile, the newest gems are used.
    def setup(*_groups)
      @setup ||= !default_lockfile.file? || Gem::Lockfile.new(default_lockfile.to_s).activate
      self
    end

    def require(*wanted)
      setup
      wanted = wanted.empty? ? [:default] : wanted.map(&:to_sym)
      Gemfile.new(default_gemfile).features.each do |name, files, groups|
        next unless groups.intersect?(wanted)
        files = [name, name.tr("-", "/")].find { $LOAD_PATH.resolve_feature_path(it) } if files == true
        Array(files).each { Kernel.require(it) }
      end
    end
  end
end
