require "prettyprint"

# Shows objects as `inspect` does, with whatever is too wide for a line broken over several. An object describes itself
# to the printer in `pretty_print`.
class PP < PrettyPrint
  VERSION = "0.6.3".freeze

  class << self
    # Whether an object that appears twice is shown in full only once.
    attr_accessor :sharing_detection

    def pp(object, out = $stdout, width = nil)
      show(new(out, width || width_for(out)), object)
      out << "\n"
    end

    def singleline_pp(object, out = $stdout)
      show(SingleLine.new(out), object)
      out
    end

    def width_for(out)
      if IO === out && out.tty?
        require "io/console"
        columns = out.winsize.last.nonzero?
      end
      (columns || ENV["COLUMNS"]&.to_i&.nonzero? || 80) - 1
    end

    # Calls a module's own method, whatever the object has made of it.
    def mcall(object, owner, name, ...) = owner.instance_method(name).bind_call(object, ...)

    private

    def show(printer, object)
      printer.guard_inspect_key { printer.pp(object) }
      printer.flush
    end
  end
  self.sharing_detection = false

  module PPMethods
    def guard_inspect_key
      outer = Thread.current[:__objects_in_pp__]
      Thread.current[:__objects_in_pp__] = {}.compare_by_identity
      yield
    ensure
      Thread.current[:__objects_in_pp__] = outer
    end

    def check_inspect_key(object) = objects_in_progress.key?(object)
    def push_inspect_key(object) = objects_in_progress[object] = true
    def pop_inspect_key(object) = objects_in_progress.delete(object)

    def pp(object)
      object = object.__getobj__ if defined?(::Delegator) && ::Delegator === object
      return group { object.pretty_print_cycle(self) } if check_inspect_key(object)

      begin
        push_inspect_key(object)
        group { can_print_itself?(object) ? object.pretty_print(self) : text(PP.mcall(object, Kernel, :inspect)) }
      ensure
        pop_inspect_key(object) unless PP.sharing_detection
      end
    end

    def object_group(object, &) = group(1, "#<#{object.class.name}", ">", &)
    def object_address_group(object, &) = group(1, PP.mcall(object, Kernel, :to_s).chomp(">"), ">", &)

    def comma_breakable
      text ","
      breakable
    end

    def seplist(list, separator = nil, iterator = :each)
      is_first = true
      list.__send__(iterator) do |*items|
        unless is_first
          separator ? separator.call : comma_breakable
        end
        is_first = false
        yield(*items, **{})
      end
    end

    def pp_object(object)
      fields = object.pretty_print_instance_variables.map do |name|
        [name, PP.mcall(object, Kernel, :instance_variable_get, name)]
      end
      object_address_group(object) { pp_fields(fields) }
    end

    # Each of `fields` is a name and a value.
    def pp_fields(fields)
      seplist(fields, -> { text "," }) do |name, value|
        breakable
        text name.to_s
        text "="
        pp_after_break(value, "")
      end
    end

    def pp_hash(hash)
      group(1, "{", "}") { seplist(hash, nil, :each_pair) { |key, value| group { pp_hash_pair(key, value) } } }
    end

    def pp_hash_pair(key, value)
      if Symbol === key
        text({ key => 0 }.inspect[1..-4])
      else
        pp key
        text " "
        text "=>"
      end
      pp_after_break(value, " ")
    end

    private

    def objects_in_progress = Thread.current[:__objects_in_pp__] ||= {}.compare_by_identity
    def can_print_itself?(object) = ObjectMixin === object || PP.mcall(object, Kernel, :respond_to?, :pretty_print)

    def pp_after_break(value, separator)
      group(1) do
        breakable separator
        pp value
      end
    end
  end
  include PPMethods

  class SingleLine < PrettyPrint::SingleLine
    include PPMethods
  end

  module ObjectMixin
    # An `inspect` of the object's own is used as it is.
    def pretty_print(printer)
      is_plain = PP.mcall(self, Kernel, :respond_to?, :inspect, true) &&
                 PP.mcall(self, Kernel, :method, :inspect).owner == Kernel
      is_plain ? printer.pp_object(self) : printer.text(inspect)
    end

    def pretty_print_cycle(printer)
      printer.object_address_group(self) do
        printer.breakable
        printer.text "..."
      end
    end

    def pretty_print_instance_variables
      ((instance_variables_to_inspect if respond_to?(:instance_variables_to_inspect, true)) || instance_variables).sort
    end

    def pretty_print_inspect
      if PP.mcall(self, Kernel, :method, :pretty_print).owner == ObjectMixin
        raise "pretty_print is not overridden for #{self.class}"
      end

      PP.singleline_pp(self, +"")
    end
  end
end

Object.include(PP::ObjectMixin)

class Array
  def pretty_print(printer) = printer.group(1, "[", "]") { printer.seplist(self) { |item| printer.pp(item) } }
  def pretty_print_cycle(printer) = printer.text(empty? ? "[]" : "[...]")
end

class Hash
  def pretty_print(printer) = printer.pp_hash(self)
  def pretty_print_cycle(printer) = printer.text(empty? ? "{}" : "{...}")
end

class << ENV
  def pretty_print(printer) = printer.pp_hash(to_h.sort.to_h)
end

class Set
  def pretty_print(printer)
    printer.group(1, "#{self.class.name}[", "]") { printer.seplist(self) { |item| printer.pp(item) } }
  end

  def pretty_print_cycle(printer) = printer.text("#{self.class.name}[#{"..." unless empty?}]")
end

class Struct
  def pretty_print(printer)
    fields = PP.mcall(self, Struct, :to_h).to_a
    printer.group(1, "#<struct #{PP.mcall(self, Kernel, :class).name}", ">") { printer.pp_fields(fields) }
  end

  def pretty_print_cycle(printer) = printer.text("#<struct #{PP.mcall(self, Kernel, :class).name}:...>")
end

class Data
  def pretty_print(printer)
    names = PP.mcall(self, Data, :members).select { |name| PP.mcall(self, Kernel, :respond_to?, name, true) }
    printer.group(1, "#<data #{PP.mcall(self, Kernel, :class).name}".rstrip, ">") do
      printer.pp_fields(names.map { |name| [name, __send__(name)] })
    end
  end

  def pretty_print_cycle(printer) = printer.text("#<data #{PP.mcall(self, Kernel, :class).name}:...>")
end

class Range
  def pretty_print(printer)
    is_unbounded = self.begin.nil? && self.end.nil?
    printer.pp(self.begin) if is_unbounded || !self.begin.nil?
    printer.breakable ""
    printer.text(exclude_end? ? "..." : "..")
    printer.breakable ""
    printer.pp(self.end) if is_unbounded || !self.end.nil?
  end
end

class String
  def pretty_print(printer)
    parts = lines
    return printer.text(inspect) if parts.size < 2

    plus = lambda do
      printer.text " +"
      printer.breakable
    end
    printer.group { printer.seplist(parts, plus) { |line| printer.pp(line) } }
  end
end

class MatchData
  def pretty_print(printer)
    labels = regexp.named_captures.flat_map { |name, indexes| indexes.product([name]) }.to_h
    printer.object_group(self) do
      size.times do |index|
        printer.breakable
        printer.text("#{labels[index] || index}:") if index > 0
        printer.pp(self[index])
      end
    end
  end
end

# These hold nothing, so they are never abbreviated.
[Numeric, Symbol, NilClass, TrueClass, FalseClass, Module].each do |kind|
  kind.define_method(:pretty_print_cycle) { |printer| printer.text(inspect) }
  kind.define_method(:pretty_print) { |printer| printer.text(inspect) }
end

module Kernel
  def pretty_inspect = PP.pp(self, +"")
end
