# Defines methods that pass their calls on to another object.
module Forwardable
  VERSION = FORWARDABLE_VERSION = "1.4.0"
  singleton_class.attr_accessor :debug

  # `target` is a method's name or any expression. The result is plain Ruby, which the JIT can inline.
  def self.define_forwarder(owner, target, name, new_name)
    target = target.to_s
    is_method = target.match?(/\A\w+[?!]?\z/) && (owner.method_defined?(target) || owner.private_method_defined?(target))
    receiver = is_method ? "self.#{target}()" : "(#{target})"
    call = name.match?(/\A[A-Za-z_]\w*[?!]?\z/) ? "#{name}(...)" : "__send__(#{name.to_sym.inspect}, ...)"
    private_call = "Forwardable.call_private(__error, __target, #{name.to_sym.inspect}, ...)"
    body = "__target = #{receiver}; begin; __target.#{call}; rescue ::NoMethodError => __error; ::#{private_call}; end"
    place = caller_locations(1).find { it.path != __FILE__ }
    if new_name.match?(%r{\A(?:[A-Za-z_]\w*[?!=]?|\[\]=?|[-+*/%&|^<>=!~@]+)\z})
      owner.module_eval("def #{new_name}(...); #{body}; end", place.path, place.lineno)
    else
      holder = Module.new.tap { it.module_eval("def forward(...); #{body}; end", place.path, place.lineno) }
      owner.define_method(new_name, holder.instance_method(:forward))
    end
  end

  # A private method is reached too, with a warning.
  def self.call_private(error, target, name, ...)
    owner = Kernel.instance_method(:class).bind_call(target)
    is_hidden = owner.private_method_defined?(name) || owner.protected_method_defined?(name)
    raise error unless is_hidden && error.name == name && error.receiver.equal?(target)

    warn "forwarding to private method #{owner}##{name}", uplevel: 2
    target.__send__(name, ...)
  end

  def def_instance_delegator(target, name, new_name = name)
    Forwardable.define_forwarder(Module === self ? self : singleton_class, target, name, new_name)
  end

  def def_instance_delegators(target, *names)
    names.each { def_instance_delegator(target, it) unless it.match?(/\A__(?:send|id)__\z/) }
  end

  def instance_delegate(table) = table.each { |names, target| def_instance_delegators(target, *names) }

  alias def_delegator def_instance_delegator
  alias def_delegators def_instance_delegators
  alias delegate instance_delegate
end

# The same, for the methods of one object.
module SingleForwardable
  def def_single_delegator(target, name, new_name = name) = Forwardable.define_forwarder(singleton_class, target, name, new_name)

  def def_single_delegators(target, *names)
    names.each { def_single_delegator(target, it) unless it.match?(/\A__(?:send|id)__\z/) }
  end

  def single_delegate(table) = table.each { |names, target| def_single_delegators(target, *names) }

  alias def_delegator def_single_delegator
  alias def_delegators def_single_delegators
  alias delegate single_delegate
end
