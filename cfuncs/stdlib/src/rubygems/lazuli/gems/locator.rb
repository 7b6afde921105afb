module Gem
  # The gems that are installed and those in use. The choosing is native.
  module Locator
    # An installed gem. Its gemspec is read as text, and never run.
    Installed = Struct.new(:name, :version, :folder, :gemspec) do
      def full_name = "#{name}-#{version}"
      def default? = File.dirname(gemspec.to_s).end_with?("specifications/default")
      def require_folders = Locator.require_folders(to_a)
      def needs_build? = Locator.needs_build?(to_a)
      def text = gemspec && File.readable?(gemspec) ? File.read(gemspec, encoding: "UTF-8").scrub : ""
      def field(name) = Locator.gemspec_field(text, name)
    end

    class << self
      # The path of the lockfile that is in force, where there is no real Bundler.
      attr_reader :lockfile

      # Every gem by name, the best first.
      def installed = @installed ||= installed_gems.map { |gem| Installed.new(*gem) }.group_by(&:name)
      def active = active_gems.to_h { |gem| [gem.first, Installed.new(*gem)] }
      def activate(gem, folders = nil) = activate_gem(gem.to_a, *([folders] if folders))

      # Loads the real RubyGems, and tells whether there is one.
      def hand_over
        return false unless rubygems

        require "lazuli/gems/handover"
        true
      end

      # What `gem` does.
      def activate_named(name, conditions)
        return activate_named(name.name, [name.requirement]) if name.respond_to?(:requirement)
        return bundler? && refuse(name, conditions) if name == "bundler"

        version, precedence = built_in(name)
        return false if precedence == :always

        if (gem = active[name])
          return false if satisfied?(gem.version, conditions)

          wanted = Requirement.create(conditions)
          return refuse(name, conditions, "can't activate #{name} (#{wanted}), already activated #{gem.full_name}")
        end
        is_built_in = version && satisfied?(version, conditions)
        return false if precedence == :preferred && is_built_in

        found = best(name, conditions)
        return activate(found) if found
        return false if is_built_in

        refuse(name, conditions, ("#{name} is not part of the bundle. Add it to your Gemfile." if lockfile))
      end

      # The file of a gem's command.
      def command(name, executable, conditions)
        gem = active[name] || best(name, conditions)
        return if gem.nil? || name == "bundler"

        file = File.join(gem.folder, gem.field("bindir").first || "bin", executable)
        file if File.file?(file)
      end

      def files_in(gems, pattern, on_load_path)
        in_use = active
        gems = gems.reject { |gem| gem.default? || in_use.fetch(gem.name, gem).version != gem.version }
        folders = on_load_path ? $LOAD_PATH.map { |folder| File.expand_path(folder) } : []
        files = (folders | gems.flat_map(&:require_folders)).flat_map do |folder|
          Dir.glob("#{pattern}{,.rb}", base: folder).map { |file| File.join(folder, file) }
        end
        files.uniq.select { |file| File.file?(file) }
      end

      # Adds the folder that a project's gems are installed in.
      def prefer(folder)
        look_first_in(folder)
        @installed = nil
      end

      def forget_places
        forget_installation
        @installed = nil
      end

      # From now on, only the active gems are used.
      def lock(lockfile)
        Gem.discover_gems_on_require = false if Gem.respond_to?(:discover_gems_on_require=)
        @lockfile = lockfile
      end

      private

      def satisfied?(version, conditions)
        conditions.empty? || Requirement.create(conditions).satisfied_by?(Version.new(version))
      end

      def best(name, conditions)
        gems = installed.fetch(name, []).select { |gem| satisfied?(gem.version, conditions) }
        gems.select!(&:default?) if lockfile
        gems.find { |gem| !gem.needs_build? } || gems.first
      end

      # The real RubyGems has the last word, and its own errors.
      def refuse(name, conditions, message = nil)
        raise not_installed(name, conditions) if rubygems && !message && name != "bundler" && !installed.key?(name)
        return Object.new.__send__(:gem, name, *conditions) if hand_over

        Specification.find_by_name(name, *conditions) unless message
        error = LoadError.new(message)
        error.name = name
        raise error
      end
    end
  end
end
