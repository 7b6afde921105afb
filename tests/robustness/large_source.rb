# Sources past the sizes at which operands, tables and pieces of literals change their form.

def list(count, separator = ",", &) = Array.new(count, &).join(separator)

# After this many literals, a body reaches further ones through an instruction of their own.
many_literals = "[#{list(33_000) { it }}]"
p eval(<<~RUBY)
  #{many_literals}
  x = 1
  ["a\#{x}b\#{x}", :"c\#{x}", /d\#{x}/, { "e" => x, "f" => :g }, (x..70_000), x.clamp(70_001, 70_002)]
RUBY

text = eval("x = 'é'; \"#{list(3000, "") { "#{it}\#{x}" }}\"")
p text == list(3000, "") { "#{it}é" }, text.encoding, text.valid_encoding?
p eval("x = 'a'; \"#{list(100, "") { "\#{x}" }}\#{255.chr}\"").encoding

sums = eval("x = 1; {#{list(3000) { "'k#{it}' => x + #{it}" }}}")
p sums.size, sums["k2999"]

place = eval("#{list(2000, ";") { "v#{it} = #{it}" }}; 1.times { v1999 += v31 + v32 }; binding")
p place.local_variable_get(:v1999), place.eval("v33 + v1998"), place.local_variables.size

p eval("x = 1; #{list(2000, " + ") { "x" }}")
p eval("x = 1999; if x < 0 then 0 #{list(2000, " ") { "elsif x == #{it} then #{it}" }} end")

# Two large objects with the same first variables, read in turn.
objects = %w[a b].map do |own|
  Object.new.tap { |object| 600.times { object.instance_variable_set(it < 300 ? "@v#{it}" : "@#{own}#{it}", it) } }
end
%w[@v0 @v299 @a300 @b300 @a599 @b599 @v300].each { |name| p objects.map { it.instance_variable_get(name) } }
objects[0].remove_instance_variable(:@v5)
p objects.map { [it.instance_variable_get(:@v5), it.instance_variable_get(:@v6), it.instance_variables.size] }
