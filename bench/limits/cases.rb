# Programs that are large or deep in one way each. A case is a size, and a block that writes the program of any size.
module Limits
  CASES = {}

  class << self
    def program(name, size, &source) = CASES[name] = [size, source]
    def each_of(n, separator = "\n", &) = Array.new(n, &).join(separator)

    # The code is the body of a method, which is called as often as the variable CALLS says.
    def in_method(name, size)
      program(name, size) do |n|
        "def work(x, y = 0)\n#{yield n}\nend\nInteger(ENV.fetch('CALLS', 1)).times { work(1) }"
      end
    end

    def nested(name, opening, closing, core = "x") = in_method("nested_#{name}", 500) { opening * it + core + closing * it }

    def deep_data(name, size, work)
      program("deep_#{name}", size) do |n|
        "a, b = Array.new(2) { (1..#{n}).inject([]) { |inner, i| i.odd? ? [i, inner] : { 'k' => inner } } }\n#{work}"
      end
    end
  end

  program("file", 25_000) { |n| each_of(n / 5) { "def m#{it}(a)\n  b = a + #{it}\n  b.to_s\nend\nm#{it}(1)" } }
  in_method("method", 10_000) { |n| each_of(n) { "y = (y + x * #{it}) & 0xffff" } }
  in_method("branches", 10_000) { |n| each_of(n) { "y += #{it} if x > #{it % 3}" } }
  in_method("calls", 10_000) { |n| each_of(n) { "y = x.to_s.size + #{it}" } }
  in_method("loops", 2500) { |n| each_of(n) { "y = 0; y += x while y < 2" } }
  in_method("blocks", 5000) { |n| each_of(n) { "2.times { |i| y += i }" } }
  in_method("handlers", 2500) { |n| each_of(n) { "begin; y += x; rescue TypeError; y = 0; ensure; y += 1; end" } }
  in_method("one_line", 10_000) { |n| each_of(n, "; ") { "y += x" } }

  in_method("array", 250_000) { |n| "[#{each_of(n, ",") { it }}]" }
  in_method("array_of_strings", 250_000) { |n| "[#{each_of(n) { "'s#{it}'," }}]" }
  in_method("array_of_sums", 250_000) { |n| "[#{each_of(n) { "x + #{it}," }}]" }
  in_method("array_of_arrays", 100_000) { |n| "[#{each_of(n) { "[#{it}, #{it}.5]," }}]" }
  in_method("array_of_splats", 25_000) { |n| "[#{each_of(n) { "*x," }}]" }
  in_method("words", 250_000) { |n| "%w[#{each_of(n, " ") { "w#{it}" }}]" }
  in_method("symbols", 250_000) { |n| "[#{each_of(n) { ":s#{it}," }}]" }
  in_method("hash", 250_000) { |n| "{#{each_of(n) { "#{it} => x," }}}" }
  in_method("hash_of_symbols", 100_000) { |n| "{#{each_of(n) { "k#{it}: {a: #{it}}," }}}" }
  in_method("hash_of_strings", 100_000) { |n| "{#{each_of(n) { "'k#{it}' => x," }}}" }
  in_method("regexps", 5000) { |n| "[#{each_of(n) { "/a#{it}/," }}]" }
  in_method("interpolation", 250_000) { |n| "\"#{each_of(n, "") { "text \#{x}" }}\"" }
  in_method("heredoc", 100_000) { |n| "<<~TEXT\n#{each_of(n) { "  line #{it}" }}\nTEXT" }
  in_method("adjacent_strings", 25_000) { |n| each_of(n, " \\\n") { "'s#{it}'" } }
  in_method("digits", 50_000) { |n| "7" * n }

  in_method("chain_of_sums", 7500) { |n| each_of(n, " + ") { "x" } }
  in_method("chain_of_calls", 7500) { |n| "x#{".succ" * n}" }
  in_method("chain_of_blocks", 7500) { |n| "x#{".then { it }" * n}" }
  in_method("chain_of_indexes", 7500) { |n| "x#{"[0]" * n}" }
  in_method("chain_of_and", 7500) { |n| each_of(n, " && ") { "x" } }
  in_method("chain_of_or", 7500) { |n| "if #{each_of(n, " || ") { "y == #{it + 1}" }} then 1 end" }
  in_method("chain_of_modifiers", 2500) { |n| "y#{" if x" * n}" }
  in_method("elsif", 5000) { |n| "if y == -1 then 0\n#{each_of(n) { "elsif y == #{it + 1} then #{it}" }}\nend" }
  in_method("when", 10_000) { |n| "case y\n#{each_of(n) { "when #{it + 1} then #{it}" }}\nend" }
  in_method("in", 5000) { |n| "case [x, y]\n#{each_of(n) { "in [#{it + 2}, z] then z" }}\nelse 0\nend" }
  in_method("alternatives", 5000) { |n| "y in #{each_of(n, " | ") { it + 1 }}" }
  in_method("array_pattern", 5000) { |n| "Array.new(#{n}, 1) in [#{each_of(n, ", ") { "1" }}]" }
  in_method("rescue_clauses", 5000) { |n| "raise 'a'\n#{each_of(n) { "rescue TypeError then #{it}" }}\nrescue\n0" }

  in_method("locals", 7500) { |n| each_of(n) { "v#{it + 1} = #{it.zero? ? "x" : "v#{it}"} + 1" } }
  in_method("captured_locals", 5000) { |n| "#{each_of(n) { "v#{it} = x" }}\n1.times {\n#{each_of(n) { "v#{it} += 1" }}\n}" }
  in_method("multiple_assignment", 2500) { |n| "#{each_of(n, ", ") { "v#{it}" }} = #{each_of(n, ", ") { "x" }}" }
  in_method("arguments", 25_000) { |n| "Array.[](#{each_of(n, ", ") { "x" }})" }
  in_method("splat", 250_000) { |n| "[].push(*Array.new(#{n}, x)).then { proc { |*all| all }.call(*it) }" }
  program("parameters", 2500) { |n| "def m(#{each_of(n, ", ") { "p#{it}" }}) = p0\n20.times { m(*1..#{n}) }" }
  program("keywords", 2500) { |n| "def m(#{each_of(n, ", ") { "k#{it}: 0" }}) = k0\n20.times { m(#{each_of(n, ", ") { "k#{it}: 1" }}) }" }
  program("binding_locals", 1000) { |n| "b = binding\n#{n}.times { b.local_variable_set(\"v\#{it}\", it) }\nb.eval('v0')" }
  program("evals", 10_000) { |n| "b = binding\n#{n}.times { b.eval('1 + 1') }" }

  program("methods", 25_000) { |n| "c = Class.new\n#{n}.times { |i| c.define_method(\"m\#{i}\") { i } }\no = c.new\nc.instance_methods(false).each { o.send(it) }" }
  program("constants", 25_000) { |n| each_of(n) { "C#{it} = #{it}; C#{it}" } }
  program("globals", 25_000) { |n| each_of(n) { "$g#{it} = #{it}; $g#{it}" } }
  program("class_variables", 25_000) { |n| "class A\n#{each_of(n) { "@@v#{it} = #{it}; @@v#{it}" }}\nend" }
  program("classes", 10_000) { |n| "module M; end\n#{each_of(n) { "class C#{it}; include M; def a = 1; end; C#{it}.new.a" }}" }
  program("singletons", 25_000) { |n| "m = Module.new { def a = 1 }\nArray.new(#{n}) { Object.new.extend(m) }.each(&:a)" }
  program("dynamic_symbols", 250_000) { |n| "Array.new(#{n}) { :\"s\#{it}\" }" }
  program("instance_variables", 10_000) { |n| "o = Object.new\n#{n}.times { o.instance_variable_set(\"@v\#{it}\", it) }\no.dup.then { |d| d.instance_variables.each { d.instance_variable_get(it) } }" }
  in_method("assigned_variables", 10_000) { |n| each_of(n) { "@v#{it} = x; @v#{it / 2}" } }
  program("struct_members", 2500) { |n| "s = Struct.new(*Array.new(#{n}) { :\"m\#{it}\" })\no = s.new(*1..#{n})\ns.members.each { o.send(it) }" }
  program("superclasses", 1000) { |n| "c = Class.new { def a = 0 }\n#{n}.times { c = Class.new(c) { def a = super + 1 } }\nc.new.a" }
  program("mixins", 1000) { |n| "c = Class.new\n#{n}.times { c.include(Module.new { def a = defined?(super) ? super + 1 : 0 }) }\nc.new.a" }

  nested "parentheses", "(", ")"
  nested "arrays", "[", "]"
  nested "hashes", "{a: ", "}"
  nested "arguments", "Integer(", ")"
  nested "operands", "x + (", ")"
  nested "negations", "!", ""
  nested "assignments", "y = ", ""
  nested "ternaries", "y == 1 ? 0 : ", ""
  nested "ifs", "if x\n", "\nend"
  nested "cases", "case x when 1\n", "\nend"
  nested "loops", "while x\n", "\nbreak\nend"
  nested "blocks", "1.times {\n", "\n}", "y += x"
  nested "lambdas", "-> {\n", "\n}.call"
  nested "rescues", "begin\n", "\nrescue TypeError\nend"
  nested "rescue_clauses", "begin\nraise 'a'\nrescue\n", "\nend"
  nested "ensures", "begin\n", "\nensure\ny += 1\nend"
  nested "interpolations", "\"\#{", "}\""
  nested "defined", "defined?(", ")"
  nested "definitions", "def m\n", "\nend", "1"
  in_method("nested_patterns", 500) { |n| "x in #{"[" * n}z#{"]" * n}" }
  in_method("nested_targets", 500) { |n| "#{"(" * n}z, y#{"), y" * n} = x" }
  in_method("defined_chain", 500) { |n| "defined?(x#{".succ" * n})" }
  program("nested_modules", 500) { |n| "#{"module M\n" * n}String#{"\nend" * n}" }

  program("recursion", 2500) { |n| "def down(n) = n == 0 ? caller.size : down(n - 1) + 1\ndown(#{n})" }
  program("unwinding", 2500) { |n| "def down(n)\nn == 0 ? raise('a') : down(n - 1)\nensure\nn += 1\nend\ndown(#{n}) rescue 0" }
  deep_data "inspect", 1000, "a.inspect"
  deep_data "hash", 1000, "a.hash"
  deep_data "equal", 1000, "a == b && a.eql?(b)"
  deep_data "marshal", 1000, "Marshal.load(Marshal.dump(a))"
  deep_data "json", 1000, "require 'json'\nJSON.parse(JSON.generate(a, max_nesting: false), max_nesting: false)"
  deep_data "yaml", 250, "require 'yaml'\nYAML.load(YAML.dump(a))"
  deep_data "collection", 250_000, "GC.start"
  program("deep_flatten", 25_000) { |n| "(1..#{n}).inject([]) { |inner, i| [i, inner] }.flatten" }
  program("deep_join", 1000) { |n| "(1..#{n}).inject([]) { |inner, i| [i, inner] }.join" }
end
