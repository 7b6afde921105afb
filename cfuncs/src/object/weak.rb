# Listing objects, finalizers and weak maps.
module ObjectSpace
  module_function

  def garbage_collect(**) = GC.start(**)

  def _id2ref(id) = ObjectSpace.__with_id(id)

  def each_object(kind = BasicObject, &block)
    return ObjectSpace.__enumerator(:each_object, kind) unless block
    raise TypeError, "class or module required" unless Module === kind
    is_kind = Module.instance_method(:===).bind(kind)
    ObjectSpace.__objects.select { is_kind.call(it) }.each(&block).size
  end

  def count_objects(counts = {})
    objects = ObjectSpace.__objects
    kinds = { T_CLASS: Class, T_STRING: String, T_ARRAY: Array, T_HASH: Hash, T_REGEXP: Regexp, T_FILE: IO }
    counts.update(TOTAL: objects.size, FREE: 0, **kinds.transform_values { |kind| objects.count { kind === it } })
  end

  def define_finalizer(object, finalizer = (missing = true), &block)
    finalizer = block if missing
    if [Integer, Symbol, nil, true, false].any? { it === object }
      raise ArgumentError, "cannot define finalizer for #{object.class}"
    end
    list = ObjectSpace.__finalizers(object)
    unless finalizer.respond_to?(:call, true)
      raise ArgumentError, "wrong type argument #{finalizer.class} (should be callable)"
    end
    receiver = Proc === finalizer ? finalizer.binding.receiver : Method === finalizer ? finalizer.receiver : finalizer
    warn("finalizer references object to be finalized", uplevel: 0) if object.equal?(receiver)
    list << object.__id__ if list.empty?
    [0, list.drop(1).find { it == finalizer } || list.push(finalizer).last]
  end

  def undefine_finalizer(object)
    ObjectSpace.__finalizers(object).clear
    object
  end

  class WeakMap
    include Enumerable

    def include?(key) = __has_key(key)
    alias member? include?
    alias key? include?
    def size = __count
    alias length size
    def keys = __pairs.map { it[0] }
    def values = __pairs.map { it[1] }
    def each_key = __each { |key, _| yield key }
    def each_value = __each { |_, value| yield value }

    def each
      __pairs.each { |key, value| yield key, value }
      self
    end
    alias each_pair each

    def inspect
      plain = Kernel.instance_method(:to_s)
      pairs = __pairs.map { |pair| pair.map { Kernel === it ? it.inspect : plain.bind_call(it) }.join(" => ") }
      "#{plain.bind_call(self).chop}#{": " unless pairs.empty?}#{pairs.join(", ")}>"
    end
  end

  class WeakKeyMap
    def key?(key) = __has_key(key)
    def getkey(key) = __stored_key(key)
    def clear = __remove_all
    def inspect = "#{to_s.chop} size=#{__count}>"
  end
end

module Kernel
  primitive def finalize(list)
    id, *finalizers = list
    finalizers.each do |finalizer|
      finalizer.call(id)
    rescue Exception => error
      warn("warning: Exception in finalizer #{finalizer.inspect}", error.full_message)
    end
  end
end
