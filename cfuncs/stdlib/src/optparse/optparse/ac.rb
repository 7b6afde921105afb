require_relative "../optparse"

class OptionParser
  # Options in the style of a `configure` script. Of each pair, the help shows one.
  class AC < OptionParser
    def ac_arg_enable(name, help, &block) = define_pair("enable-#{name}", "disable-#{name}", false, help, block)
    def ac_arg_with(name, help, &block) = define_pair("with-#{name}", "without-#{name}", nil, help, block)

    def ac_arg_disable(name, help, &block)
      define_pair("enable-#{name}", "disable-#{name}", false, help, block, shown: "disable-#{name}")
    end

    private

    def define_pair(on_name, off_name, off_value, help, block, shown: on_name)
      raise ArgumentError, "no block given" unless block

      on = Switch::PlacedArgument.new(nil, proc { |text| text || true }, [], ["--#{shown}"], nil, [help], block)
      off = Switch::NoArgument.new(nil, proc { off_value }, [], ["--#{off_name}"], nil, [], block)
      top.append(on, [], [on_name], off, [off_name])
    end
  end
end
