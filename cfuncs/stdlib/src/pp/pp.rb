# Shows objects as `inspect` does, with whatever is too wide for a line broken over several.
#
# An object describes itself as text, breaks and groups. A group goes on one line if it fits, together with what follows
# it up to the next break; otherwise each of its own breaks is a new line.
class PP
  Group = Struct.new(:parts, :width)
  Break = Struct.new(:text, :indent)
  private_constant :Group, :Break

  def self.pp(object, out = $stdout, width = (ENV["COLUMNS"]&.to_i&.nonzero? || 80) - 1)
    out << new.tap { it.pp(object) }.layout(width) << "\n"
  end

  def self.singleline_pp(object, out = $stdout) = out << new.tap { it.pp(object) }.layout(Float::INFINITY)

  def initialize
    @group, @indent, @open = Group.new([], 0), 0, {}.compare_by_identity
  end

  def text(text, _width = nil) = add(text.to_s, text.to_s.size)
  def breakable(text = " ", _width = nil) = add(Break.new(text, @indent), text.size)
  def fill_breakable(text = " ", _width = nil) = group { breakable(text) }
  def comma_breakable = text(",") && breakable
  def object_group(object, &) = group(1, "#<#{object.class.name}", ">", &)
  def object_address_group(object, &) = group(1, Kernel.instance_method(:to_s).bind_call(object).chop, ">", &)

  def nest(indent)
    @indent += indent
    yield
  ensure
    @indent -= indent
  end

  def group(indent = 0, opening = "", closing = "", *, &)
    text(opening)
    outer, inner = @group, @group = Group.new([], 0)
    nest(indent, &)
    @group = outer
    add(inner, inner.width)
    text(closing)
  end

  def seplist(list, separator = nil, iterator = :each)
    index = -1
    list.__send__(iterator) do |*items|
      separator ? separator.call : comma_breakable if (index += 1) > 0
      yield(*items)
    end
  end

  def pp(object)
    return text(Kernel.instance_method(:to_s).bind_call(object)) unless Kernel === object
    return group { object.pretty_print_cycle(self) } if @open.key?(object)
    begin
      @open[object] = true
      group { object.pretty_print(self) }
    ensure
      @open.delete(object)
    end
  end

  # Each of `fields` is a name and a value.
  def pp_fields(fields)
    seplist(fields, -> { text(",") }) do |name, value|
      breakable
      text("#{name}=")
      group(1) { breakable("") && pp(value) }
    end
  end

  def pp_object(object)
    fields = object.pretty_print_instance_variables.map { [it, object.instance_variable_get(it)] }
    object_address_group(object) { pp_fields(fields) }
  end

  def pp_hash(hash)
    group(1, "{", "}") do
      seplist(hash.to_a) do |key, value|
        group do
          Symbol === key ? text({ key => 0 }.inspect[1..-4]) : pp(key) && text(" =>")
          group(1) { breakable && pp(value) }
        end
      end
    end
  end

  def layout(width)
    out, column = +"", 0
    pending = [[@group, true]]
    until pending.empty?
      part, is_broken = pending.pop
      if Group === part
        breaks = is_broken && column + part.width + width_to_break(pending) > width
        part.parts.reverse_each { pending << [it, breaks] }
      elsif Break === part && is_broken
        out << "\n" << " " * (column = part.indent)
      else
        out << (part = Break === part ? part.text : part)
        column += part.size
      end
    end
    out
  end

  private

  def add(part, width)
    @group.parts << part
    @group.width += width
    self
  end

  def width_to_break(pending)
    width = 0
    pending.reverse_each do |part, _|
      parts = [part]
      while (part = parts.pop)
        return width if Break === part
        Group === part ? parts.concat(part.parts.reverse) : width += part.size
      end
    end
    width
  end

  module ObjectMixin
    def pretty_print(printer)
      is_plain = Kernel.instance_method(:method).bind_call(self, :inspect).owner == Kernel
      is_plain ? printer.pp_object(self) : printer.text(inspect)
    end

    def pretty_print_cycle(printer) = printer.object_address_group(self) { printer.breakable.text("...") }
    def pretty_print_instance_variables = instance_variables.sort
    def pretty_print_inspect = PP.singleline_pp(self, +"")
  end
end

Object.include(PP::ObjectMixin)

class Array
  def pretty_print(printer) = printer.group(1, "[", "]") { printer.seplist(self) { printer.pp(it) } }
  def pretty_print_cycle(printer) = printer.text("[...]")
end

class Hash
  def pretty_print(printer) = printer.pp_hash(self)
  def pretty_print_cycle(printer) = printer.text("{...}")
end

class Set
  def pretty_print(printer) = printer.group(1, "#{self.class.name}[", "]") { printer.seplist(self) { printer.pp(it) } }
  def pretty_print_cycle(printer) = printer.text("#{self.class.name}[...]")
end

class Struct
  def pretty_print(printer) = printer.group(1, "#<struct #{self.class.name}", ">") { printer.pp_fields(to_h.to_a) }
  def pretty_print_cycle(printer) = printer.text("#<struct #{self.class.name}:...>")
end

class Data
  def pretty_print(printer) = printer.group(1, "#<data #{self.class.name}".rstrip, ">") { printer.pp_fields(to_h.to_a) }
  def pretty_print_cycle(printer) = printer.text("#<data #{self.class.name}:...>")
end

class String
  def pretty_print(printer)
    return printer.text(inspect) if (parts = lines).size < 2
    printer.group { printer.seplist(parts, -> { printer.text(" +").breakable }) { printer.pp(it) } }
  end
end

module Kernel
  def pretty_inspect = PP.pp(self, +"")
end
