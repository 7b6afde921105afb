# Lookups of a literal String, `defined?(@x)` and `send(*call)` in hot code.
KEY = "name".freeze
def by_literal(row) = [row["name"], row.fetch("größe", :none)]
def by_constant(row) = row[KEY]

rows = [{ "name" => 1, "größe" => 2 }, { "größe" => 3, "name".dup => 4 }, { "name".b => 5, "größe".b => 6 },
        { name: 7 }, {}, Hash.new(8), Hash.new { |_, key| key.size }, ("a".."z").to_h { [it, it] }.merge("name" => 9),
        { "name".encode("UTF-16LE") => 10 }, { "name" => 11 }.tap { it.delete("name") }]
2000.times { by_literal(rows[it % 2]) && by_constant(rows[it % 2]) }
2.times { rows.each { p by_literal(it) << by_constant(it) } }

identical = {}.compare_by_identity
identical["name".dup.freeze] = 1
p by_constant(identical), by_literal(identical)
identical[KEY] = 2
p by_constant(identical), by_literal(identical)

class Memo
  def initialize(*names) = names.each { instance_variable_set(it, 0) }
  def known? = defined?(@value)
  def forget = remove_instance_variable(:@value)

  def value
    return @value if defined?(@value)

    @value = yield
  end
end
p(3000.times.sum { |i| Memo.new.then { |memo| memo.value { i } + memo.value { 0 } } })
[[], [:@a], [:@value], %i[@a @b @c @d @e @f @g @h @i]].each do |names|
  memo = Memo.new(*names)
  p [memo.known?, memo.value { nil }, memo.value { 1 }, memo.forget, memo.known?, memo.value { 2 },
     memo.freeze.value { 3 }]
end

class Machine
  def add(left, right) = left + right
  def keywords(first, scale: 1) = first * scale
  def run(call) = send(*call)
  def run_scaled(call) = public_send(*call, scale: 3)
  def method_missing(name, *rest) = [name, rest]

  private

  def secret = :secret
end
machine = Machine.new
calls = [[:add, 1, 2], [:secret], ["add", 3, 4], [:keywords, 5]]
p Array.new(4000) { machine.run(calls[it % 4]) }.tally
p Array.new(2000) { machine.run_scaled([:keywords, it]) }.last
p machine.run([:unknown, 1]), machine.run(:secret), machine.run([:keywords, 2, Hash.ruby2_keywords_hash({ scale: 4 })])
p machine.run_scaled([:secret])
[[], [1], [:add]].each do |call|
  machine.run(call)
rescue ArgumentError, TypeError => e
  puts e.message
end
