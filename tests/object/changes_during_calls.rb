# Ruby code that a builtin calls changes what that builtin is going through.

source = Module.new do
  def first = 1
  def second = 2
end
Module.new do
  refine(String) do
    define_singleton_method(:method_added) do |name|
      200.times { |index| source.define_method(:"extra#{index}") { index } } if name == :second
      200.times { |index| source.remove_method(:"extra#{index}") } if name == :second
    end
    import_methods source
    p method_defined?(:second)
  end
end

holder = Module.new { const_set(:KEPT, 1) }
name = Object.new
name.define_singleton_method(:to_str) do
  200.times { |index| holder.const_set(:"C#{index}", index) }
  "KEPT"
end
holder.private_constant(:KEPT, name)
p holder.constants.size

converter = Encoding::Converter.new("UTF-8", "ISO-8859-1")
statuses = []
TracePoint.new(:raise) { statuses << converter.primitive_errinfo.first }.enable do
  converter.convert("\u3042")
rescue Encoding::UndefinedConversionError => e
  p e.class
end
p statuses

text = +"abc"
text[1, 1] = text
p text, text.insert(2, text), (text * 40).then { |long| long.insert(5, long).size }
