# What any object has, and conversions. A name with two underscores is the builtin, whatever a class has defined.

def rb_obj_dup(object) = object.__dup
def rb_obj_clone(object) = object.__clone
def rb_obj_init_copy(copy, original) = Kernel.__instance_method(:initialize_copy).bind_call(copy, original)
def rb_obj_id(object) = object.__send__(:__id__)
def rb_obj_method(object, name) = object.__method(name)
def rb_obj_instance_variables(object) = object.__instance_variables
def rb_obj_remove_instance_variable(object, name) = object.__remove_instance_variable(name)

# (VALUE[], VALUE) -> VALUE
def rb_obj_singleton_methods(arguments, object) = object.__singleton_methods(*arguments)

# (VALUE, ID) -> int
def rb_obj_method_arity(object, name) = object.__method(name).arity

# (VALUE[], VALUE) -> VALUE
def rb_obj_instance_eval(arguments, object, &block) = object.__instance_eval(*arguments, &block)

# (VALUE[], VALUE) -> VALUE
def rb_obj_instance_exec(arguments, object, &block) = object.__instance_exec(*arguments, &block)

def rb_hash(object)
  code = object.__send__(:hash)
  code = Integer.try_convert(code) or raise TypeError, "hash must give an Integer"
  code.bit_length < 63 ? code : code.hash
end

# rubocop:disable Naming/MethodName
def rb_Array(object) = Array(object)
def rb_Hash(object) = Hash(object)
def rb_String(object) = String(object)
def rb_Integer(object) = Integer(object)
def rb_Float(object) = Float(object)
def rb_Rational(numerator, denominator) = Rational(numerator, denominator)
def rb_Complex(real, imaginary) = Complex(real, imaginary)
# rubocop:enable Naming/MethodName

def rb_marshal_dump(object, port) = nil.equal?(port) ? Marshal.__dump(object) : Marshal.__dump(object, port)
def rb_marshal_load(port) = Marshal.__load(port)

def rb_ractor_make_shareable(object)
  seen = {}.compare_by_identity
  waiting = [object]
  until waiting.empty?
    part = waiting.pop
    next if seen[part] || Module === part || !(Kernel === part)

    seen[part] = true
    waiting.concat(part.__instance_variables.map { |name| part.__instance_variable_get(name) })
    waiting.concat(part.to_a) if Array === part || Struct === part
    waiting.concat(part.keys, part.values) if Hash === part
    part.__freeze
  end
  object
end

def rb_struct_s_members(klass) = klass.__member_names
def rb_struct_members(record) = record.__members
def rb_struct_size(record) = record.__members.size

def rb_struct_aref(record, key) = Struct === record ? record.__member_at(key) : record.__to_h.fetch(key)

def rb_struct_aset(record, key, value) = record[key] = value

# (VALUE, ID) -> VALUE
def rb_struct_getmember(record, name)
  at = record.__members.index(name) or raise NameError.new("'#{name}' is not a struct member", name, receiver: record)
  record.__member_values[at]
end

def rb_struct_initialize(record, values)
  members = record.__members
  raise ArgumentError, "struct size differs" if values.size > members.size

  values += Array.new(members.size - values.size)
  Struct === record ? record.__initialize_members(*values) : record.__initialize_members(members.zip(values).to_h)
  nil
end

# (const char *, VALUE) -> VALUE
def lazuli_struct_define(name, members) = Struct.__new(name, *members)

def lazuli_data_define(superclass, members)
  return Data.__define(*members) unless superclass
  raise TypeError, "wrong argument type #{superclass.__class} (expected Class)" unless Class === superclass

  Data.__method(:define).unbind.bind_call(superclass, *members)
end

def rb_struct_alloc(klass, values) = klass.__send__(:new, *values)
def rb_check_to_float(object) = (Float(object) if Numeric === object)
def rb_obj_is_fiber(object) = Fiber === object
def rb_memory_id(object) = __rb_obj_id(object)
