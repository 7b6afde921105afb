# An anonymous ** and a lone ** pass nothing where they are empty, and never share a Hash with their caller.
def show(*positional, **keywords) = [positional, keywords]
def pick(one: 1, **others) = [one, others]
def strict(one: 1) = one
def plain(*values) = values
def all(...) = [show(...), plain(...)]
def anonymous(**) = [pick(**), { ** }, [0, **]]

def spoil(**keywords)
  keywords[:added] = true
  keywords
end

parent = Class.new { def run(**keywords) = keywords }
child = Class.new(parent) { def run(**) = [super, 1] }

results = Array.new(300) do
  given = { one: 2 }
  [all, all(1), all(1, two: 2), all({ two: 2 }), anonymous, anonymous(one: 3, two: 4), anonymous(**nil),
   spoil(**given), given, spoil(**{}), strict(**given), strict(**{}), child.new.run, child.new.run(one: 1)]
end
results.uniq.flatten(1).each { |result| p result }

begin
  strict(**{ one: 1, two: 2, "three" => 3 })
rescue ArgumentError => e
  puts e.message
end
