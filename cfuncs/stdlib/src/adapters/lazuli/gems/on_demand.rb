# Makes the rest of `Gem` load from the real RubyGems when it is used.
module Gem
  folder = File.join(File.dirname(File.realpath(Locator.rubygems)), "rubygems")
  # These files stand alone, so that a program's Versions are of the real class from the start.
  { Version: "version", Requirement: "requirement", Dependency: "dependency", Platform: "platform",
    Deprecate: "deprecate", LoadError: "errors", MissingSpecError: "errors" }.each do |name, file|
    autoload name, "#{folder}/#{file}.rb"
  end
  # `const_missing` would do for these, but for `defined?` and for a program that reopens them.
  %i[VERSION Specification BasicSpecification StubSpecification Exception].each do |name|
    autoload name, "lazuli/gems/handover"
  end

  # `Platform.local` asks for it, in a RubyGems that has it.
  if File.file?("#{folder}/target_rbconfig.rb")
    autoload :TargetRbConfig, "#{folder}/target_rbconfig.rb"
    FastPath.define_method(:target_rbconfig) { TargetRbConfig.for_running_ruby }
  end

  module FastPath
    def const_missing(name) = Locator.handing_over? ? super : Locator.hand_over && const_get(name)

    private

    def method_missing(name, ...)
      Locator.may_define?(name) && Locator.hand_over ? public_send(name, ...) : super
    end

    def respond_to_missing?(name, all)
      Locator.may_define?(name) && Locator.hand_over ? respond_to?(name, all) : super
    end
  end

  module Locator
    # RubyGems' own would load the rest of it, to count the gems.
    module CountedHere
      private

      def build_message
        "Could not find '#{name}' (#{requirement}) among #{Locator.installed.sum { _2.size }} total gem(s)\n"
      end
    end

    # Libraries try `gem` for what they can do without, so this error does not load RubyGems.
    def self.not_installed(name, conditions)
      error = MissingSpecError.allocate.extend(CountedHere)
      error.__send__(:initialize, name, Requirement.create(conditions))
      error
    end

    # Other threads wait for the one that loads RubyGems.
    def self.handing_over? = @loader == Thread.current

    # Ruby asks any object for the conversions.
    def self.may_define?(name) = !handing_over? && !name.start_with?("to_")
  end
end
