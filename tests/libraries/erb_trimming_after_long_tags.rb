# ERB keeps the newline after a tag of several lines in mode <>, and a Ruby comment eats only its own line in mode %.
require "erb"
p ERB.new("<%= [1,\n2].size %>\nnext", trim_mode: "<>").result
["%", "%-"].each { p ERB.new("a\n<% # note %>\nb\nc\n", trim_mode: it).result }
p ERB.new("<% # note %>x\ny", trim_mode: ">").result
