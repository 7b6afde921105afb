%w[benchmark ipaddr open3 pp prettyprint shellwords tsort weakref].each { |name| require name }
require_relative "show"

p %(a 'b c' "d\\"e" f\\ g ''x).shellsplit, ["a b", "", "x\ny", "$(z)", 1].shelljoin
show { "a 'b".shellsplit }

graph = { 1 => [2, 3], 2 => [4], 3 => [2, 5], 4 => [], 5 => [6], 6 => [3] }
children = ->(node, &block) { graph[node].each(&block) }
p TSort.strongly_connected_components(graph.method(:each_key), children)
show { TSort.tsort(graph.method(:each_key), children) }

network = IPAddr.new("192.168.1.77/26")
p network, network.to_range.count, network.include?("192.168.1.100"), network.private?
p network.succ.reverse, network.cidr
p(%w[1:0:0:2:0:0:0:3 ::ffff:1.2.3.4 fe80::1%eth0 [::] 1:2:3:4:5:6:7:: 0:1:0:0:1::].map { |text| IPAddr.new(text).to_s })
%w[1.2.3.256 01.2.3.4 1.2.3.4/33 1.2.3.4/255.0.255.0].each { |text| show { IPAddr.new(text) } }

times = Benchmark::Tms.new(1, 2, 3, 4, 5, "x")
puts times * 2, times.format("%n %.1u %.1t %.1r %d", 7), Benchmark.measure { 1 }.class

*texts, status = Open3.capture3("/bin/sh", "-c", "read x; echo $x; echo err >&2; exit 3", stdin_data: "in\n")
p [texts, status.exitstatus]
p Open3.capture2e({ "A" => "1" }, "/bin/sh", "-c", "echo $A; echo 2 >&2").first
p(Open3.pipeline_r(["/bin/sh", "-c", "echo a"], ["/bin/sh", "-c", "read x; echo $x$x"]) { |out, _| out.read })
show { Open3.capture2("/no/such/command") }

text = +"kept"
reference = WeakRef.new(text)
p reference.upcase, reference.weakref_alive?

Pair = Struct.new(:left, :right)
nested = { name: "x" * 12, 1 => [Pair.new(1..2, Set[nil]), "two\nlines"], match: "ab".match(/(?<first>a)(?<rest>.)/) }
nested[:self] = nested
[200, 50, 24, 5].each { |width| PP.pp(nested, $stdout, width) }
puts(PrettyPrint.format(+"", 12) do |printer|
  printer.group(2, "(", ")") do
    %w[one two three four five].each { |word| printer.text(word).then { printer.fill_breakable } }
  end
end)
