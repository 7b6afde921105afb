# Each kind of thing is made many times over what a small heap could keep.

padding = "x" * 200
50_000.times { :"#{padding}#{it}" }
8000.times { Class.new.new.singleton_class }
5000.times { Object.new.extend(Module.new) }
30_000.times { Object.new.instance_variable_set("@#{padding}#{it}", 1) }
4000.times { :"#{padding}#{it}".to_proc }
4000.times do |serial|
  made = Class.new { class_eval("def #{padding}#{serial}(key#{serial}: 1) = @at#{serial} = key#{serial}") }
  abort "wrong result" unless made.new.send("#{padding}#{serial}") == 1
end
4000.times { Module.new { refine(Class.new) { def twice = 2 } } }
puts "done"
