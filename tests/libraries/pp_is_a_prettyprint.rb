# PP is a PrettyPrint that can be made with an output and a width, as REPLs and test frameworks do.
require "pp" # rubocop:disable Lint/RedundantRequireStatement
out = +""
printer = PP.new(out, 20)
printer.guard_inspect_key { printer.pp({ name: "a" * 12, tags: [1, 2] }) }
printer.flush
puts out
p PP.superclass
