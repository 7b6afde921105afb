# Calls, variables and keys that are reached by name, first as compiled code expects them and then otherwise.
class Settings
  def initialize(values) = @values = values
  def method_missing(name, *rest, **keys) = @values.key?(name) ? [@values[name], rest, keys] : super
  def respond_to_missing?(name, all = false) = @values.key?(name) || super
  def bare = width
  def called = width()
end

class Box
  attr_reader :size

  def initialize(size) = @size = size
  def resize(size, by: 1) = size * by
end

BOXES = Array.new(8) { Class.new(Box).new(it) }

def missing(target) = [target.width, target.width(1, 2, unit: :cm), target.bare, target.called]
def variables(target, name) = [target.instance_variable_get(:@size), target.instance_variable_get(name)]
def fresh(size) = Box.new(1).tap { it.instance_variable_set(:@size, size) }.size
def asks(target, name) = target.respond_to?(name)
def sends(target, name) = target.public_send(name)
def shared(box) = [box.size, box.resize(2, by: 3)]
def entries(row) = [row[:id], row[:name], row.fetch(:id, :none)]
def spelled(number, name) = "#{number}:#{name}/é#{number}"
def numbers(real, part) = [(Complex(real, 0.5) * Complex(1, part)).rectangular, Rational(part, 6) + 1, part.gcd(6)]

def report
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

values = { width: 3 }
settings = Settings.new(values)
results = Array.new(400) do |round|
  box = BOXES[round % 8]
  [missing(settings), variables(box, :@other), fresh(round), asks(box, %i[size absent][round % 2]), sends(box, "size"),
   shared(box), entries({ id: round, name: "a" }), spelled(round - 200, :name), numbers(round, round)]
end
p results.last, results.inspect.sum

values.clear
%i[width bare called].each { |name| report { settings.public_send(name) } }
report { missing(settings) }
class Settings
  def width(*, **) = :defined
end
p missing(settings)

[[1, :@size], [BOXES[2], "@size"], [BOXES[2], :size], [1..2, :begin]].each { |pair| report { variables(*pair) } }
p asks(settings, :absent), asks(Settings.new({ absent: 1 }), :absent), asks(BOXES[0], "size"), asks(1, :puts)
["puts", "größe", "\xFF"].each { |name| report { sends(1, name) } }

p shared(Box.allocate)
BOXES[1].class.class_eval { def size = :own }
p shared(BOXES[1])

wide = (1..20).to_h { [:"key#{it}", it] }.merge(name: "last")
[{ name: "b", id: 2 }, {}, Hash.new(7), Hash.new { |_, key| key }, wide, { id: 1, name: 2 }.tap { it.delete(:id) }]
  .each { p entries(it) }

[[2**62, :größe], [-(2**62), nil], [1.5, "text"], [0, "\xFF".b.to_sym]].each { |pair| report { spelled(*pair) } }
class Integer
  def to_s(*) = "number"
end
p spelled(1, :a)
[[1.5, -3], [Rational(1, 2), 0], ["1", 2**70], [nil, 1]].each { |pair| report { numbers(*pair) } }
