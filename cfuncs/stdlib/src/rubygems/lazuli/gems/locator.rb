module Gem
  # Finds the file for a `require` that the load path and the built-in libraries could not answer.
  #
  # A gem goes on the load path when its first file is required. The library of the Ruby on PATH never does, and neither
  # does a gem that is also built in: their copies would hide the built-in ones, and need native halves.
  class Locator
    BUILT_IN = %w[
      base64 bigdecimal bundler cgi date delegate digest english erb etc fcntl forwardable io-console io-nonblock io-wait
      json monitor ostruct pathname pp psych securerandom set singleton stringio strscan time timeout tmpdir yaml zlib
    ].freeze
    private_constant :BUILT_IN

    # Leaves `message` as CRuby has it, since libraries match on it.
    module Advice
      def detailed_message(...) = "#{super}\n#{@advice}"
    end

    @instance = allocate
    singleton_class.attr_reader :instance

    def active = @active ||= {}
    def places = @places ||= Places.new
    def installed = @installed ||= places.installed
    def forget_places = @places = @installed = nil
    def built_in?(name) = BUILT_IN.include?(name)

    # From now on, only the active gems are used.
    def lock(lockfile) = @lockfile = lockfile

    # Gives the file, or the LoadError to raise, or nil if there is no more to say than that it is missing.
    def find(feature)
      return unless feature.valid_encoding? && feature.encoding.ascii_compatible?
      return refuse_native(feature) if feature.start_with?("/", "./", "../", "~")
      file = "#{feature.delete_suffix(".rb")}.rb"
      return part_of_tools(feature, file) if file.start_with?("rubygems/", "bundler/")
      namesakes, others = usable.partition { "#{feature.tr("/", "-")}-".start_with?("#{it.name}-") }
      in_gems(namesakes, file) || inside(places.library_folders, file) || in_gems(others, file) ||
        refuse_native(feature) || missing(feature)
    end

    # What `gem` does.
    def activate_named(name, conditions)
      name, conditions = name.name, [name.requirement] if Dependency === name
      return false if built_in?(name)
      if (spec = active[name])
        wanted = Requirement.new(conditions)
        return false if wanted.satisfied_by?(spec.version)
        raise LoadError.new("can't activate #{name} (#{wanted}), already activated #{spec.full_name}").tap { it.name = name }
      end
      return false if Specification.find_all_by_name(name, *conditions).empty? && default_gem?(name)
      raise LoadError.new("#{name} is not part of the bundle. Add it to your Gemfile.").tap { it.name = name } if @lockfile
      activate(Specification.find_by_name(name, *conditions))
    end

    def activate(spec)
      return false if active.key?(spec.name)
      active[spec.name] = spec
      spec.dependencies.each { (demands[it.name] ||= []) << it.requirement }
      $LOAD_PATH.concat(spec.full_require_paths - $LOAD_PATH) unless built_in?(spec.name)
      true
    end

    # Whether it is part of the library of the Ruby on PATH.
    def default_gem?(name) = places.gem_folders.any? { Dir.glob("#{name}-[0-9]*", base: "#{it}/specifications/default").any? }

    private

    # What the active gems ask of the others.
    def demands = @demands ||= {}

    def usable
      return active.values if @lockfile
      installed.flat_map do |name, specs|
        active[name] || specs.select { |spec| demands.fetch(name, []).all? { it.satisfied_by?(spec.version) } }
      end
    end

    # The real ones would redefine what is here.
    def part_of_tools(feature, file)
      return __FILE__ if file.match?(%r{\Arubygems/(?:version|requirement|dependency|specification|deprecate|platform|errors|exceptions)\.rb\z})
      error(feature, "cannot load such file -- #{feature} (RubyGems and Bundler are built in only as far as using installed gems)")
    end

    def inside(folders, file) = folders.map { File.join(it, file) }.find { File.file?(it) }

    def in_gems(specs, file)
      spec = specs.find { inside(it.full_require_paths, file) } or return
      activate(spec)
      File.realpath(inside(spec.full_require_paths, file))
    end

    def refuse_native(feature)
      file = "#{feature.sub(/\.(?:so|bundle)\z/, "")}.so"
      return (unsupported(feature, "it is a C extension") if File.file?(file)) if feature.start_with?("/", "./", "../", "~")
      owner = usable.find { |spec| inside(native_folders(spec), file) }
      owner ||= active.values.find { it.extensions.any? && feature.start_with?(it.name[/[^-_]+/]) }
      return unsupported(feature, "the gem #{owner.full_name} has a C extension") if owner
      architectures = places.library_folders.flat_map { |folder| subfolders(folder, "{*-*,../../*-*/ruby/*}") }
      unsupported(feature, "it is a C extension") if inside([*$LOAD_PATH, *architectures], file)
    end

    def subfolders(folder, pattern) = Dir.glob(pattern, base: folder).map { File.join(folder, it) }

    def native_folders(spec)
      return spec.full_require_paths if spec.extensions.empty?
      spec.full_require_paths + subfolders(File.dirname(spec.full_gem_path, 2), "extensions/*/*/#{spec.full_name}")
    end

    def error(feature, message) = ::LoadError.new(message).tap { it.instance_variable_set(:@path, feature) }

    def unsupported(feature, reason)
      error(feature, "cannot load such file -- #{feature} (#{reason}, and C extensions are not supported)")
    end

    def missing(feature)
      name = feature.delete_suffix(".rb")[%r{[^/]*}]
      looked = ["the load path#{" (#{$LOAD_PATH.join(":")})" if $LOAD_PATH.any?}", "the built-in libraries", *places.library_folders]
      looked += @lockfile ? ["the gems of #{@lockfile}"] : places.gem_folders.map { "the gems in #{it}" }
      remedy = @lockfile ? "Add its gem to the Gemfile and run `bundle install`." :
        "If it is a gem, run `gem install #{name}`, or name its folder with -I, RUBYLIB, GEM_HOME or GEM_PATH."
      remedy += "\nNo Ruby is on PATH. If it is in Ruby's standard library, install Ruby." if places.library_folders.empty?
      made = error(feature, "cannot load such file -- #{feature}").extend(Advice)
      made.instance_variable_set(:@advice, "Looked in:\n#{looked.map { "  #{it}\n" }.join}#{remedy}")
      made
    end
  end
end
