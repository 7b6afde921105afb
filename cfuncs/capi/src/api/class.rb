# Looking at classes and modules.

def rb_class_superclass(klass) = klass.__superclass
def rb_class_subclasses(klass) = klass.__subclasses
def rb_class_attached_object(klass) = klass.__attached_object
def rb_mod_ancestors(klass) = klass.__ancestors
def rb_mod_included_modules(klass) = klass.__included_modules
def rb_mod_include_p(klass, other) = klass.__include?(other)
def rb_mod_name(klass) = klass.__name
def rb_mod_remove_const(klass, name) = klass.__remove_const(name)
def rb_class_inherited_p(klass, other) = Module.__instance_method(:<=).bind_call(klass, other)

# (VALUE[], VALUE) -> VALUE
def rb_class_instance_methods(arguments, klass) = klass.__instance_methods(*arguments)

# (VALUE[], VALUE) -> VALUE
def rb_class_public_instance_methods(arguments, klass) = klass.__public_instance_methods(*arguments)

# (VALUE[], VALUE) -> VALUE
def rb_class_protected_instance_methods(arguments, klass) = klass.__protected_instance_methods(*arguments)

# (VALUE[], VALUE) -> VALUE
def rb_class_private_instance_methods(arguments, klass) = klass.__private_instance_methods(*arguments)

# (VALUE[], VALUE) -> VALUE
def rb_mod_constants(arguments, klass) = klass.__constants(*arguments)

# (VALUE[], VALUE) -> VALUE
def rb_mod_module_eval(arguments, klass, &block) = klass.__module_eval(*arguments, &block)

# (VALUE, ID) -> int
def rb_mod_method_arity(klass, name) = klass.__instance_method(name).arity

# (VALUE, const char *) -> void
def rb_remove_method(klass, name) = klass.__remove_method(name)

# (VALUE, const char *) -> void
def rb_deprecate_constant(klass, name) = klass.__deprecate_constant(name)

# (VALUE, ID) -> VALUE
def rb_const_remove(klass, name) = klass.__remove_const(name)

# (const char *) -> VALUE
def rb_path2class(path) = __rb_path_to_class(path)

def rb_path_to_class(path)
  raise ArgumentError, "can't retrieve anonymous class #{path}" if path.empty? || path.start_with?("#")

  names = path.split("::", -1)
  names.each_with_index.inject(Object) do |outer, (name, at)|
    unless name.match?(/\A[[:upper:]][[:word:]]*\z/) && outer.__const_defined?(name, Object.equal?(outer))
      raise ArgumentError, "undefined class/module #{names.first(at + 1).join("::")}#{"::" if at + 1 < names.size}"
    end

    found = outer.__const_get(name, Object.equal?(outer))
    Module === found ? found : raise(TypeError, "#{path} does not refer to class/module")
  end
end

# (VALUE[], VALUE) -> VALUE
def rb_mod_module_exec(arguments, klass, &block) = klass.__module_exec(*arguments, &block)

# (VALUE, ID) -> VALUE
def rb_autoload_p(klass, name) = klass.__autoload?(name)

# (VALUE, ID) -> void
def rb_remove_method_id(klass, name) = klass.__remove_method(name)
