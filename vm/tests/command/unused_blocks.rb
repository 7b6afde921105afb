# The warning about a block that its method cannot use. Only the interpreter gives it.
Warning.define_singleton_method(:warn) { |text, **| print text }
$VERBOSE = true

def ignores_its_block = 1
def yields = yield
def yields_inside = 1.then { yield }
def asks = block_given?
def takes(&) = nil
def forwards(...) = takes(...)
2.times { ignores_its_block { nil } }
ignores_its_block(&:itself)
ignores_its_block(&nil)
yields { nil }
yields_inside { nil }
asks { nil }
takes { nil }
forwards { nil }
Class.new { def initialize = nil }.new { nil }

# A method of the same name that does use its block makes it plausible, unless that is asked for.
class Other
  def shared = yield
end

def shared = 1
shared { nil }
eval("def dormant = 1; (def dormant = yield) if ARGV.any?; dormant { nil }")
Warning[:strict_unused_block] = true
def strictly = 1
Other.class_eval { def strictly = yield }
strictly { nil }
Warning[:strict_unused_block] = false
