def scope_with(value)
  binding
end

scope = scope_with(1)
scope.eval("extra = value + 1")
scope.local_variable_set(:value, 10)
p scope.local_variables.sort, scope.eval("[value, extra]"), scope_with(2).local_variable_defined?(:extra)
p eval("[__FILE__, __LINE__]", scope, "template", 40), eval("scope").equal?(scope)
p TOPLEVEL_BINDING.local_variable_get(:scope).equal?(scope)

total = 0
3.times { |step| eval("total += step") }
p total, proc { total }.binding.local_variable_get(:total)

class Settings
  DEPTH = 4
  def initialize = @width = 80
end
settings = Settings.new
p settings.instance_eval { @width }, settings.instance_exec(2) { @width * it }, settings.instance_eval("DEPTH")
settings.instance_eval { def only_here = 1 }
Settings.class_eval "def depth = DEPTH"
Settings.class_exec(5) { |number| define_method(:five) { number } }
p settings.singleton_methods, Settings.new.depth, Settings.new.five

begin
  eval("1 +")
rescue SyntaxError => error
  p error.class
end

module Units
  refine Integer do
    def dozen = self * 12
    def +(other) = "#{self} and #{other}"
  end
end

def before_using = 1 + 2
using Units
p 2.dozen, 1 + 2, before_using, [1].map(&:dozen), 3.send(:dozen), Module.used_modules
