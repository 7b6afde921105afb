# Deeply nested source compiles or raises, however little is left of the stack that evaluates it.

def survives(source)
  eval(source)
  true
rescue SyntaxError, SystemStackError
  true
end

SOURCES = {
  parentheses: "(" * 9000 + "1" + ")" * 9000,
  brackets: "[" * 20_000 + "]" * 20_000,
  blocks: "proc {" * 3000 + "}" * 3000,
  conditions: "if a = rand;" * 4000 + "end;" * 4000,
  pattern: "1 in " + "[" * 20_000 + "]" * 20_000,
  parameters: "def a(" + "(" * 2_000_000,
  chain: "a = 1; if a" + " && a" * 30_000 + "; end",
}

SOURCES.each { |name, source| puts "#{name}: #{Thread.new { Fiber.new { survives(source) }.resume }.value}" }

p Fiber.new { eval("(" * 200 + "1" + ")" * 200) }.resume
