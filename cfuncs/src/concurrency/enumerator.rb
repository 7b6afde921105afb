# Enumerators over a method of any object.
module Kernel
  primitive def enumerator(name, *args, **keywords, &size)
    Enumerator.__allocate.__refer_to(self, name, args, keywords, size)
  end
end

class Enumerator
  include Enumerable

  def each(&block) = block ? @__receiver.__send__(@__method, *@__args, **@__keywords, &block) : self

  primitive def refer_to(receiver, name, args, keywords, size)
    @__receiver, @__method, @__args, @__keywords, @__size = receiver, name, args, keywords, size
    self
  end
end
