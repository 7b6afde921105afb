# An object that passes on whatever it does not answer itself. A subclass says where to, with `__getobj__`.
class Delegator < BasicObject
  VERSION = "0.6.1"

  # Kernel's public methods, without those that the target should answer.
  include(::Module.new do
    (::Kernel.public_instance_methods - %i[to_s inspect =~ !~ === <=> hash]).each do |name|
      define_method(name, ::Kernel.instance_method(name))
    end
    # These look at their caller, so they cannot go through `method_missing`.
    %i[block_given? binding local_variables __method__ __callee__ __dir__].each do |name|
      private define_method(name, ::Kernel.instance_method(name))
    end
  end)

  RESPONDS = ::Kernel.instance_method(:respond_to?)
  private_constant :RESPONDS

  def self.const_missing(name) = ::Object.const_get(name)
  def self.public_api = @public_api ||= ::Delegator.public_instance_methods

  def initialize(target) = __setobj__(target)
  def __getobj__ = ::Kernel.raise(::NotImplementedError, "need to define '__getobj__'")
  def __setobj__(_target) = ::Kernel.raise(::NotImplementedError, "need to define '__setobj__'")

  def ==(other) = equal?(other) || __getobj__ == other
  def !=(other) = !equal?(other) && __getobj__ != other
  def eql?(other) = equal?(other) || other.eql?(__getobj__)
  def ! = !__getobj__
  def methods(inherited = true) = __getobj__.methods(inherited) | super
  def public_methods(inherited = true) = __getobj__.public_methods(inherited) | super
  def protected_methods(inherited = true) = __getobj__.protected_methods(inherited) | super

  def freeze
    __getobj__.freeze
    super
  end

  # The layout is CRuby's, so that either can load the other's dumps.
  def marshal_dump
    names = instance_variables.grep_v(/\A@delegate_/)
    [:__v2__, names, names.map { instance_variable_get(it) }, __getobj__]
  end

  def marshal_load(dumped)
    return __setobj__(dumped) unless ::Array === dumped && dumped[0] == :__v2__
    dumped[1].zip(dumped[2]) { |name, value| instance_variable_set(name, value) }
    __setobj__(dumped[3])
  end

  ruby2_keywords def method_missing(name, *arguments, &block)
    is_set = true
    target = __getobj__ { is_set = false }
    return target.__send__(name, *arguments, &block) if is_set && __answers?(target, name, false)
    return super unless ::Kernel.private_method_defined?(name) || ::Kernel.method_defined?(name)
    ::Kernel.instance_method(name).bind_call(self, *arguments, &block)
  end

  private

  def initialize_dup(source) = __setobj__(source.__getobj__.dup)
  def initialize_clone(source, freeze: nil) = __setobj__(source.__getobj__.clone(freeze:))

  def respond_to_missing?(name, with_private)
    target = __getobj__ { return false }
    return true if __answers?(target, name, false)
    if with_private && __answers?(target, name, true)
      ::Kernel.warn("delegator does not forward private method ##{name}", uplevel: 1)
    end
    false
  end

  def __answers?(target, name, with_private)
    can_be_asked = ::Kernel === target || RESPONDS.bind_call(target, :respond_to?)
    can_be_asked ? target.respond_to?(name, with_private) : RESPONDS.bind_call(target, name, with_private)
  end
end

class Delegator
  # Keeps the target in a variable.
  module Holder
    def __getobj__
      return @delegate_sd_obj if defined?(@delegate_sd_obj)
      defined?(yield) ? yield : ::Kernel.raise(::ArgumentError, "not delegated")
    end

    def __setobj__(target)
      ::Kernel.raise(::ArgumentError, "cannot delegate to self") if equal?(target)
      @delegate_sd_obj = target
    end
  end
end

class SimpleDelegator < Delegator
  include Holder
end

# A Delegator that has a real method for each of `model`'s.
def DelegateClass(model, &body)
  made = Class.new(Delegator)
  made.include(Delegator::Holder)
  own = Delegator.public_api + %i[to_s inspect =~ !~ ===]
  (model.instance_methods - own).each do |name|
    made.define_method(name) { |*arguments, &block| __getobj__.__send__(name, *arguments, &block) }
    made.__send__(:ruby2_keywords, name)
    made.__send__(:protected, name) if model.protected_method_defined?(name)
  end
  %i[instance_methods public_instance_methods protected_instance_methods].each do |list|
    made.define_singleton_method(list) { |inherited = true| super(inherited) | model.public_send(list) }
  end
  %i[instance_method public_instance_method].each do |lookup|
    made.define_singleton_method(lookup) do |name|
      super(name)
    rescue NameError
      model.method_defined?(name) ? model.public_send(lookup, name) : raise
    end
  end
  made.class_eval(&body) if body
  made
end
