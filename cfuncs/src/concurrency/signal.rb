# Traps, and the exceptions that signals raise.
module Signal
  module_function

  def signame(number) = Signal.__list.key(__as_int(number))

  def trap(signal, command = (missing = true), &block)
    number = Signal.__number(signal)
    raise ArgumentError, "invalid signal number (#{number})" unless (0..64).cover?(number)
    name = Signal.__signame(number)
    raise ArgumentError, "can't trap reserved signal: SIG#{name}" if %w[SEGV BUS ILL FPE VTALRM].include?(name)
    raise ArgumentError, "tried to create Proc object without a block" if missing && !block
    Signal.__install(number, missing ? block : command)
  end

  class << self
    primitive

    def number(signal)
      return signal if Integer === signal
      name = Symbol === signal ? signal.name : String.try_convert(signal)
      raise ArgumentError, "bad signal type #{signal.class}" unless name
      raise ArgumentError, "negative signal name: #{name}" if name.start_with?("-")
      name = name.delete_prefix("SIG")
      __list[name] or raise ArgumentError, "unsupported signal 'SIG#{name}'"
    end

    def traps = @__traps ||= {}

    def install(number, command)
      command, action =
        case Symbol === command ? command.name : command
        when nil then [nil, :ignore]
        when "", "SIG_IGN", "IGNORE" then ["IGNORE", :ignore]
        when "SIG_DFL", "DEFAULT" then ["DEFAULT", :default]
        when "SYSTEM_DEFAULT" then ["SYSTEM_DEFAULT", :system]
        else [command, :catch]
        end
      before = number == 0 ? "DEFAULT" : __set_action(number, action)
      __traps.fetch(number, before).tap { __traps[number] = command }
    end

    def handle(number)
      case command = number == 0 ? __traps.delete(0) : __traps.fetch(number, "DEFAULT")
      when nil, "IGNORE", "SYSTEM_DEFAULT" then nil
      when "DEFAULT" then raise(number == 2 ? Interrupt.new("") : SignalException.new(number)) unless number == 0
      when "EXIT", :EXIT then Kernel.exit
      when String then TOPLEVEL_BINDING.eval(command)
      else command.call(number)
      end
    end
  end
end

module Kernel
  module_function def trap(...) = Signal.__trap(...)
  primitive def run_trap(number) = Signal.__handle(number)
end

class SignalException < Exception
  def initialize(signal, name = (missing = true))
    if (number = Integer.try_convert(signal))
      raise ArgumentError, "invalid signal number (#{number})" unless (0..65).cover?(number)
      name = "SIG#{Signal.__signame(number) || number}" if missing
    else
      raise ArgumentError, "wrong number of arguments (given 2, expected 1)" unless missing
      number, name = Signal.__number(signal), "SIG#{signal.to_s.delete_prefix("SIG")}"
    end
    @__signo = number
    super(name)
  end

  def signo = @__signo
  def signm = message
end

class Interrupt < SignalException
  def initialize(message = "Interrupt") = super(2, message)
end
