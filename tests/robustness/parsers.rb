# Inputs that once hung or aborted a parser, and for which CRuby has no answer to compare with.

def show(name)
  puts "#{name}: #{yield.inspect}"
rescue StandardError, NoMemoryError => error
  puts "#{name}: #{error.class}, #{error.message[/[^:]*/]}"
end

show("\\K behind, in gsub") { "ab".gsub(/(?<=\Ka)/, "") }
show("\\K behind, in scan") { "ab".scan(/(?<=\Ka)/).uniq }
show("text in a Complex") { Marshal.load("\4\bU:\fComplex[\a\"\x111e99999999/1i\6") }

require "yaml"
["!ruby/array: [1]", "!ruby/array {internal: [1]}", "!ruby/marshalable {a: 1}", "!ruby/data-with-ivars {}"].each do |document|
  show(document) { YAML.unsafe_load(document) }
end

Process.setrlimit(:AS, 1 << 30)

show("widths") { Time.at(0).strftime("%2000000000Y" + " " * 2000) }
show("decimals") { format("%.500000000f", 0.5) }
show("nested loops over groups") { Regexp.new("(?:#{"(?:" * 90}#{"()" * 1000}#{")*" * 90}){1500}(?~a)").match?("a") }
show("repeated references") { Regexp.new("#{"(?<a>)" * 3000}\\k<a>{100000}").match?("a") }
show("many references") { Regexp.new("(?<a>)" * 20_000 + "\\k<a>" * 20_000) }
show("backtracking") { Regexp.new("(?:#{"()" * 30_000}|a)*(?~b)x").match?("a" * 5000) }
