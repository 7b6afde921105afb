# Procs that are made of other callables: compositions, curried procs, and methods.
# None of them relies on `self`, which `define_method` and `instance_exec` replace.

class Proc
  def >>(other) = __chain(self, __callable(other), __lambda?)

  def <<(other) = __chain(__callable(other), self, !(Proc === other) || other.__lambda?)

  def curry(count = nil)
    arity = __arity
    __curried(nil.equal?(count) ? (arity < 0 ? -arity - 1 : arity) : __checked_count(count), [])
  end

  primitive

  def callable(other)
    return other if Proc === other || Method === other || other.respond_to?(:call, true)
    __raise TypeError, "callable object is expected"
  end

  def chain(first, second, is_lambda)
    return ->(*args, &block) { second.call(first.call(*args, &block)) }.__ruby2_keywords if is_lambda
    __proc { |*args, &block| second.call(first.call(*args, &block)) }.__ruby2_keywords
  end

  def curried(count, collected)
    target = self
    return ->(*args, &block) { target.__curry_step(count, collected + args, &block) } if __lambda?
    __proc { |*args, &block| target.__curry_step(count, collected + args, &block) }
  end

  def curry_step(count, args, &block)
    return __call(*args, &block) if args.__size >= count

    [].__warn_always("given block not used") if block
    __curried(count, args)
  end
end

class Method
  # There is no Ruby::Box, and in CRuby it is off by default.
  def box = nil

  def to_proc
    target = self
    # The commonest case, `each(&method(:name))`, needs no Array of arguments.
    return __adopt(->(item, &block) { target.__call(item, &block) }) if __takes_one?
    __adopt(->(*args, &block) { target.__call(*args, &block) }.__ruby2_keywords)
  end

  def curry(count = nil) = __to_proc.__curry(count)

  def >>(other) = __to_proc >> other

  def <<(other) = __to_proc << other
end
