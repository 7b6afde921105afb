# A jump in a class body leaves the block or the loop around it.
def attempt(source)
  p eval(source)
rescue SyntaxError, LocalJumpError => error
  p error.class
end
attempt "[1, 2].map { |n| class Shell; next :skipped; end; n }"
attempt "[1, 2].map { |n| class Shell; break :left; end; n }"
attempt "[1, 2].map { |n| module Inner; class Deep; next 3; end; end; n }"
attempt "[1, 2].map { |n| class << n.to_s; next :single; end; n }"
attempt "[1, 2].map { |n| class << n.to_s; break :single; end; n }"
attempt "i = 0; while i < 3; i += 1; class Shell; break; end; end; i"
attempt "i = 0; while i < 3; i += 1; class Shell; next; end; i = 9; end; i"
attempt "[1].map { class Shell; begin; next 1; ensure; puts :inner; end; end }"
attempt "[1].map { begin; class Shell; next 1; end; ensure; puts :outer; end }"
attempt "class Shell; next; end"

# Metaclasses inherit from each other however late they are asked for.
Base = Class.new
Derived = Class.new(Base)
class << Base
  class << self
    def from_the_meta_meta = :found
  end
end
p((class << Derived; self; end).from_the_meta_meta)
object = Base.new
object.singleton_class.singleton_class.define_method(:deep) { :deep }
p object.clone.singleton_class.deep
