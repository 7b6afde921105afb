require "erb"

TEMPLATES = [
  "a <%= 1 + 1 %> b\n", "<% 2.times do |i| %>\n<%= i %>\n<% end %>\nend\n", "<%% x %> <%# note %>y <%= '%%>' %>\n",
  "% x = 2\n%% é <%= x %>\n  % no\n", "x<% if true %>\ny\n<% end %>z\n", "<%\n  x = 1 # one\n%><%= x %> <%= __LINE__ %>\r\n<%= __LINE__ %>"
].freeze

[nil, ">", "<>", "-", "%", "%<>"].product(TEMPLATES) do |mode, template|
  next if template.start_with?("%") && !mode&.include?("%")
  p [mode, ERB.new(template, trim_mode: mode).result]
end
p ERB.new("  <%- 2.times do -%>\n  x <%= 1 -%>\n  <%- end -%>\n.", trim_mode: "-").result
puts ERB.new("a\n<%= b %>\n<% c %>").src
p ERB.new("<%= name %>!").result_with_hash(name: "you"), ERB::Util.h("<a href='x'>&"), ERB::Util.u("a b/é~")
p ERB.new("<%= @n * k %>").def_class(Class.new { def initialize = @n = 3 }, "render(k)").new.render(2)
begin
  ERB.new("one\n<% raise 'two' %>").tap { it.filename = "page.erb" }.result
rescue RuntimeError => error
  puts error.backtrace[0][/.*:\d+/]
end
