# Exceptions keep their details through Marshal, and an object cannot be dumped as itself.
def copy_of_error
  yield
rescue StandardError => error
  Marshal.load(Marshal.dump(error))
end

p(copy_of_error { 1.missing(2) }.then { |error| [error.name, error.args, error.cause] })
p(copy_of_error { throw :tag, 1 }.then { |error| [error.tag, error.value, error.message] })

class Circular
  def _dump(_limit) = (+"").tap { |text| text.instance_variable_set(:@owner, self) }
end
puts copy_of_error { Marshal.dump(Circular.new) }.message

require "yaml"
class Tags < Set; end
p YAML.unsafe_load("--- !ruby/object:Tags\nhash:\n  :a: true\n").to_a
