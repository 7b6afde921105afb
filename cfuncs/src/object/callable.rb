# Procs that are made of other callables: compositions, curried procs, and methods.

class Proc
  def >>(other)
    __check_callable(other)
    return __forwarding(->(*args, &block) { other.call(call(*args, &block)) }) if __lambda?
    __forwarding(__proc { |*args, &block| other.call(call(*args, &block)) })
  end

  def <<(other)
    __check_callable(other)
    return __forwarding(__proc { |*args, &block| call(other.call(*args, &block)) }) if Proc === other && !other.__lambda?
    __forwarding(->(*args, &block) { call(other.call(*args, &block)) })
  end

  def curry(count = nil)
    arity = __arity
    least = arity < 0 ? -arity - 1 : arity
    return __curried(least, []) if nil.equal?(count)
    __curried(__checked_count(count), [])
  end

  primitive def curried(count, collected)
    return call(*collected) if collected.__size >= count && (count > 0 || __lambda?)
    return ->(*args) { __curry_step(count, collected + args) } if __lambda?
    __proc { |*args| __curry_step(count, collected + args) }
  end

  primitive def curry_step(count, args) = args.__size >= count ? call(*args) : __curried(count, args)

  primitive def check_callable(other)
    __raise TypeError, "callable object is expected" unless Proc === other || Method === other || other.respond_to?(:call, true)
  end

  primitive def forwarding(composed) = composed.__ruby2_keywords
end

class Method
  def to_proc = __adopt(->(*args, &block) { __call(*args, &block) }.__ruby2_keywords)

  def curry(count = nil) = __to_proc.__curry(count)

  def >>(other) = __to_proc >> other

  def <<(other)
    (own = __to_proc).__check_callable(other)
    own.__forwarding(->(*args, &block) { __call(other.call(*args, &block)) })
  end
end
