# The second string is the data, without its version. What it gives is used, since a loader can also make a broken
# object.

require "date"
require "stringio"

Point = Struct.new(:x, :y)
Size = Data.define(:width, :height)
Text, List, Table, Pattern = [String, Array, Hash, Regexp].map { Class.new(it) }
module Tagged; end

class Plain
  def initialize = @value = 1
end

class Bytes
  def self._load(_text) = new
  def _dump(_limit) = "bytes"
end

class Custom
  def marshal_load(state) = @state = state
  def marshal_dump = @state
end

USES = %i[inspect to_s hash dup to_a size to_f to_i first message full_message backtrace cause source year].freeze

def fuzz(_, data, options)
  data = "\4\b".b << data.b
  source = options[0] == 1 ? StringIO.new(data) : data
  value = tolerate { Marshal.load(source, options[1] == 1 ? proc { it } : nil, freeze: options[2] == 1) }
  use(value)
  dumped = tolerate { Marshal.dump(value) } or return
  check_same(dumped, Marshal.dump(Marshal.load(dumped))) if plain?(value, 4)
end

def use(value)
  # A Range can be as long as it likes.
  uses = Range === value ? USES - %i[to_a] : USES
  uses = [] if Module === value || !(Kernel === value)
  uses.each { |name| tolerate { value.__send__(name) } if value.respond_to?(name) }
  tolerate { value == value.dup }
end

# The data chooses the classes, so any exception can be right.
def tolerate
  yield
rescue StandardError, ScriptError, SecurityError, NoMemoryError, SystemStackError
  nil
end

def plain?(value, depth)
  return false unless depth > 0 && Kernel === value && value.instance_variables.empty?
  case value
  when nil, true, false, Symbol, String then true
  when Integer then value.abs < 2**30
  when Array then value.size < 16 && value.all? { plain?(it, depth - 1) }
  when Hash
    value.size < 16 && plain?(value.default, depth - 1) && value.keys.all?(Symbol) && plain?(value.values, depth)
  end
end
