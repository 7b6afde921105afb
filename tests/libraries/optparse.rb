require "optparse"
require_relative "show"

parser = OptionParser.new("Usage: tool [options] FILE") do |options|
  options.separator "Main:"
  options.on("-o", "--output=FILE", "where to write", "a second line")
  options.on("-n COUNT", Integer, 1..9)
  options.on("--[no-]colour", "use colours")
  options.on("--mode MODE", %i[fast fair slow])
  options.on("--level[=N]", Float)
  options.on("-t", "--tag [NAME]")
  options.on("--list A,B", Array)
  options.on("--size SIZE", /(\d+)x(\d+)/) { |_, width, height| width.to_i * height.to_i }
  options.on("-q", "--quiet")
  options.on("--dry-run")
  options.on("--an-option-whose-name-is-too-long=VALUE", "so this goes below")
  options.on_head("--first")
  options.on_tail("--last")
end
puts parser

["-o a b", "-oa -qn3", "-n 12", "-n x", "-n", "--no-col", "--colour=1", "--mode s", "--mode fa", "--mode none",
 "--level", "--level=1e2", "-t -q", "-t x y", "--list a,,b", "--size 2x3", "--size 2x", "--d-r", "--dry_run",
 "--l", "-z", "-qz", "a -q -- -o", "- -q", "--QUIET"].each do |line|
  values = {}
  p [line, parser.parse(line.split, into: values), values]
rescue OptionParser::ParseError => error
  p [line, error.class, error.reason, error.args]
end
p parser.order(%w[-q a -q]), OptionParser.getopts(%w[-a -c 1 --size=3], "abc:", "size:10", "other:5")
show { parser.on("--x", Struct) }
