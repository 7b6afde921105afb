# What blocks of each shape are given where `each` yields several values, one Array, or nothing.
class Source
  include Enumerable

  def initialize(*values) = @values = values
  def each = 2.times { yield(*@values) }
end

seen = nil
blocks = [->(a) { seen = [a] }, ->(a, b) { seen = [a, b] }, ->(a, b = 0) { seen = [a, b] }, proc { |*all| seen = all }]
calls = [[:select], [:reject], [:group_by], [:partition], [:drop_while], [:sort_by], [:min_by], [:max_by, 1],
         [:minmax_by], [:each_entry], [:cycle, 2], [:grep, Object], [:grep_v, Float], [:flat_map], [:zip, [9]]]
sources = [Source.new(1, 2), Source.new([1, 2]), Source.new, [1].each_with_index]
calls.each do |name, *arguments|
  results = sources.product(blocks).map do |source, block|
    source.public_send(name, *arguments, &block)
    seen
  rescue ArgumentError
    :refused
  end
  puts "#{name}: #{results.inspect.delete(" ")}"
end

pair = ->(key, value) { [value, key] }
p({ a: 1 }.each.map(&pair), { a: 1 }.find(&pair), [[1, 2]].to_h(&pair), [1].zip([2], &pair))

steps = {
  select: ->(lazy) { lazy.select { true } }, uniq: :uniq.to_proc, with_index: :with_index.to_proc,
  take: ->(lazy) { lazy.take(1) }, drop_while: ->(lazy) { lazy.drop_while { false } },
  grep: ->(lazy) { lazy.grep(Object) }, zip: ->(lazy) { lazy.zip([7]) },
  flat_map: ->(lazy) { lazy.flat_map { Source.new(3, 4).lazy } }, eager: ->(lazy) { lazy.take(1).eager }
}
steps.each do |name, step|
  p [name, sources.map { |source| [step.call(source.lazy).map { |*all| all }.first, step.call(source.lazy).first] }]
end

[1].each_with_index { p(caller_locations(1, 2).map(&:label)) }
