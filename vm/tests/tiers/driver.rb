# Finds calls of every core method that return, and makes each from a method of its own, a probe.

POINT = Struct.new(:x, :y)
SIZE = Data.define(:width, :height)

# An Enumerable with a $~ of its own between a builtin and its block.
class Lines
  include Enumerable

  def each
    "mine" =~ /mine/
    yield "ab1"
    yield "cd"
    yield "b2"
  end
end

RECEIVERS = [
  '+"ab1 b2\n"', '+"héb1"', ":ab1", "/b(\\d)/", '"ab1".match(/b(?<digit>\d)/)', "7", "2**70", "2.5", "3r / 4", "2 + 3i",
  "nil", "true", "false", "[3, 1, 2]", '["ab1", "cd", "b2"]', "[[1, 2], [3, 4]]", '{ a: 1, "b1" => 2 }', "1..4",
  '"a1".."a4"', "1.0..2.0", "1.step(7, 2)", 'Set["ab1", "cd"]', "Lines.new", '["ab1", "b2"].each', '["ab1", "b2"].lazy',
  '"ab1".gsub(/b/)', '["b1"].chain(["cd"])', "POINT.new(1, 2)", "SIZE.new(1, 2)", "Object.new", "Class.new",
  "Module.new", "->(a) { a }", "proc { |a, b| [a, b] }", "/b(\\d)/.method(:=~)", "Integer.instance_method(:+)",
  "binding", 'KeyError.new("b1", receiver: 1, key: 2)', "Time.at(1_700_000_000, in: 3600)", "Random.new(1)",
  "Encoding::UTF_8", 'Encoding::Converter.new("UTF-8", "UTF-16LE")', 'StringIO.new(+"ab1\nb2\n")',
  'StringScanner.new(+"b1 ab2")', "Mutex.new", "Queue.new([1, 2])", "Fiber.new { 1 }", "ObjectSpace::WeakKeyMap.new",
  "Kernel", "Math", "Comparable", "Marshal", "String", "Regexp", "Array", "Hash", "Integer", "Range", "Time", "File",
  "Enumerator", "Complex", "Encoding"
].freeze

# Those with a pattern come first, since only a few calls of each method are made.
ARGUMENTS = [
  ["/b(\\d)/"], ["/b(\\d)/", '"<\\\\1>"'], ["/b(\\d)/", "1"], ["/z/"], ['"b1"'], [], ["1"], ["2.5"], [":a"], ["1..2"],
  ["[1, 2]"], ["{ a: 1 }"], ["1", "2"], ['"b"', '"c"'], [":a", "1"], [":+"], ["Integer"], ["RECEIVER"], ["1", "2", "3"]
].freeze
MOST_CALLS = 3

# These wait, end the program, change what other calls see, or give another answer each time.
LEFT_OUT = %i[
  sleep exit exit! abort at_exit trace_var untrace_var set_trace_func autoload require require_relative load srand
  rand new_seed sample shuffle shuffle! hash object_id __id__ now caller caller_locations global_variables
  default_external= default_internal= timeout= freeze define_singleton_method extend singleton_class methods
].freeze

# What every object has is called on a few, and what every class has on the anonymous ones.
def names_for(receiver, source)
  return receiver.singleton_methods(false) - [:select] if receiver.is_a?(Module) && receiver.name

  is_sample = ["Object.new", "7", "nil", '+"ab1 b2\n"', "[3, 1, 2]"].include?(source)
  receiver.public_methods.select { is_sample || !Object.ancestors.include?(receiver.method(_1).owner) }
end

def maker(source) = ($makers ||= {})[source] ||= eval("-> { #{source} }", TOPLEVEL_BINDING, __FILE__, __LINE__)

def shown(value)
  value = [value.class, value.first(4)] if value.is_a?(Enumerator::Lazy)
  value = [value.class, value.message] if value.is_a?(Exception)
  value.inspect.b.gsub(/0x\h+/, "0x").tr("\n", " ")
rescue StandardError => error
  error.class.name
end

def returns?(operands, name, has_block)
  rounds = 0
  block = proc { |item| (rounds += 1) > 4 ? (return true) : item } if has_block
  receiver, *arguments = operands.map { maker(_1).call }
  receiver.__send__(name, *arguments, &block)
  true
rescue StandardError, SecurityError, ScriptError
  false
end

def define_probe(name, count, has_block)
  arguments = Array.new(count) { "argument#{_1}" }
  block = "{ |item| seen << [item, $~, $_]; break :enough if seen.size > 4; item }" if has_block
  Class.new.tap { _1.class_eval(<<~RUBY, __FILE__, __LINE__ + 1) }.new
    def call(#{["receiver", *arguments].join(", ")})
      "before" =~ /e(f)/
      $_ = "line b7"
      seen = []
      result = begin
        receiver.#{name.end_with?("=") ? "__send__(#{name.inspect}, " : "#{name}("}#{arguments.join(", ")}) #{block}
      rescue StandardError, SecurityError, ScriptError => error
        error
      end
      [result, receiver, seen, $~, $_]
    end
  RUBY
end

def outcome(operands, name, has_block, rounds)
  probe = define_probe(name, operands.size - 1, has_block)
  made = Array.new(rounds) { operands.map { maker(_1).call } }
  before = Lazuli::JIT.stats[:compiled_iseq_count]
  results = made.map { probe.call(*_1) }
  $compiled_probes += 1 if Lazuli::JIT.stats[:compiled_iseq_count] > before
  results.last.map { shown(_1) }.join(" | ")
end

# A few calls that return, and one that raises.
def calls_of(source, name, has_block)
  all = ARGUMENTS.map { |arguments| [source, *arguments.map { _1 == "RECEIVER" ? source : _1 }] }
  returning = all.lazy.select { returns?(_1, name, has_block) }.first(has_block ? 2 : MOST_CALLS)
  has_block ? returning : returning | [[source, "nil"]]
end

def yields?(operands, name)
  receiver, *arguments = operands.map { maker(_1).call }
  result = receiver.__send__(name, *arguments) { return true }
  result.is_a?(Enumerator::Lazy)
rescue StandardError, SecurityError, ScriptError
  false
end

def transcript(chosen, rounds)
  require "stringio"
  require "strscan"
  $compiled_probes = 0
  RECEIVERS.select { _1.include?(chosen) }.flat_map do |source|
    (names_for(maker(source).call, source) - LEFT_OUT).sort.product([false, true]).flat_map do |name, has_block|
      calls_of(source, name, has_block).select { !has_block || yields?(_1, name) }.map do |operands|
        call = "(#{source}).#{name}(#{operands.drop(1).join(", ")})#{" { }" if has_block}"
        "#{call}\t".b + outcome(operands, name, has_block, rounds)
      end
    end
  end.join("\n")
end
