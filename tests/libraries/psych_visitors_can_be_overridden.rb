# Subclasses of Psych's visitors have their visit_ methods called, and a parser tells its position.
require "yaml"
def t(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError, ScriptError => e
  puts "#{label}: #{e.class}: #{e.message.b.inspect.gsub(/0x\h+/, "0x")}"
end
t(:lines) {
  Class.new(Psych::Visitors::ToRuby) {
    def visit_Psych_Nodes_Scalar(node) = [super, node.start_line]
  }.create.accept(YAML.parse("- a\n- b"))
}
t(:symbols) {
  tree = Class.new(Psych::Visitors::YAMLTree) {
    def visit_Symbol(s) = visit_String(s.to_s)
  }.create; tree << { a: :b }; tree.tree.yaml
}
t(:mark) { Psych::Parser.new.parse("a: 1\n").mark.class }
