module Gem
  # The gems that are installed and those in use, as Specifications. The choosing is native.
  module Locator
    class << self
      # The path of the lockfile that is in force.
      attr_reader :lockfile

      # Every gem by name, the newest first.
      def installed = @installed ||= installed_gems.map { |gem| specification(gem) }.group_by(&:name)

      def active
        @active ||= {}
        active_gems.each { |gem| @active[gem.first] ||= specification(gem) }
        @active
      end

      def activate(spec) = activate_gem(spec.name, spec.version.to_s, spec.full_gem_path, *spec.loaded_from)

      # What `gem` does.
      def activate_named(name, conditions)
        return activate_named(name.name, [name.requirement]) if Dependency === name

        wanted = Requirement.new(conditions)
        version, precedence = built_in(name)
        return false if precedence == :always
        return check_active(active[name], wanted) if active.key?(name)
        return false if precedence == :preferred && wanted.satisfied_by?(Version.new(version))

        found = Specification.find_all_by_name(name, wanted).find { |spec| !lockfile || spec.default_gem? }
        return activate(found) if found
        return false if version && wanted.satisfied_by?(Version.new(version))

        refuse(name, "#{name} is not part of the bundle. Add it to your Gemfile.") if lockfile
        activate(Specification.find_by_name(name, wanted))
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
        rule_out_other_gems
        @lockfile = lockfile
      end

      private

      def specification(gem) = (@specifications ||= {})[gem] ||= Specification.new(*gem)

      def check_active(spec, wanted)
        return false if wanted.satisfied_by?(spec.version)

        refuse(spec.name, "can't activate #{spec.name} (#{wanted}), already activated #{spec.full_name}")
      end

      def refuse(name, message) = raise(LoadError.new(message).tap { |error| error.name = name })
    end
  end
end
