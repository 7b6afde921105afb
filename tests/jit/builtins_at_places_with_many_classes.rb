# What every object has is compiled once for all classes, and must still notice the class that does otherwise.
Marker = Module.new
classes = Array.new(12) { |index| Class.new { define_method(:number) { index } } }
objects = [*classes.map(&:new), 1, 2.5, nil, :name, "text", [1], 10**30]

def survey(object, name)
  [object.is_a?(Marker), object.instance_of?(String), object.class.name, object.nil?, object.equal?(1),
   object.respond_to?(:number), object.send(name), object.public_send(name)]
end

def pass(object, name, *rest, **keywords, &) = object.send(name, *rest, **keywords, &)
def gather(first, second, *rest) = [first, second, rest]
def spread(values) = [gather(1, *values), gather(1, 2, 3, *values)]

def report(objects)
  200.times { objects.each { |object| survey(object, :frozen?) } }
  objects.map { |object| survey(object, :frozen?).map { |answer| answer.to_s[0] }.join }.join(" ")
end

puts report(objects)
classes[1].include(Marker)
classes[2].define_method(:is_a?) { |_| "x" }
classes[3].class_eval { private :number }
classes[4].remove_method(:number)
classes[4].define_method(:respond_to_missing?) { |*| true }
classes[5].define_method(:nil?) { "y" }
objects[6].extend(Marker)
puts report(objects)

begin
  survey(objects[3], :number)
rescue NoMethodError => e
  p e.name, e.backtrace_locations.first.label
end

300.times { objects.each { |object| pass(object, :then) { 1 } } }
p pass(5, :clamp, 1, 3), pass([3, 1], :sort_by, &:itself), pass(2.567, :round, 1, half: :up), pass(1, "succ")
p pass(self, :local_variables), pass(self, :block_given?)

300.times { spread([2, 3]) }
p spread([2]), spread([2, 3, 4, 5]), spread([2, Hash.ruby2_keywords_hash({})])
begin
  spread([])
rescue ArgumentError => e
  puts e.message
end
