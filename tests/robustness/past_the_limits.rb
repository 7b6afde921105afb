# The errors of docs/limits.md. CRuby has other limits, so the expected output is Lazuli's own.

def check(name, source)
  eval("if false\n#{source}\nend")
  puts "#{name}: compiled"
rescue SyntaxError => error
  puts "#{name}: #{error.message[/nesting too deep|too many variables|too much code/]}"
end

check :short_chain, "1" + ".a" * 30_000
check :long_chain, "1" + ".a" * 33_000
check :conditions, "a" + " && a" * 2000
check :alternatives, "1 in 1" + "|1" * 41_000
check :brackets, "[" * 10_001 + "]" * 10_001
check :targets, "@a," * 66_000 + "@a = 1"
check :parameters, "def a(#{"_," * 66_000}last) = last"
check :few_ensures, "begin; a; ensure;" * 8 + "end;" * 8
check :many_ensures, "begin; a; ensure;" * 40 + "end;" * 40

# Deeply nested code is freed on whatever stack the collector finds itself.
def collect_at_the_end_of_the_stack
  collect_at_the_end_of_the_stack
rescue SystemStackError
  GC.start
end

Thread.new { eval("if false\n#{"->{" * 4900}#{"}" * 4900}\nend") }.join
Fiber.new { collect_at_the_end_of_the_stack }.resume
puts "freed"
