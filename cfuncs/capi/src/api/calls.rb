# Procs, Enumerators and `eval`.

def closure_proc(closure)
  api = self
  proc { |*values, **keywords, &block| api.__run_closure(closure, self, *values, **keywords, &block) }
end

def enumerator(receiver, name, values, has_keywords, size)
  keywords = has_keywords ? values.last : {}
  made = nil
  measure = size && proc { size.call(receiver, values, made) }
  made = receiver.__to_enum(name, *(has_keywords ? values[...-1] : values), **keywords, &measure)
end

# (VALUE) -> int
def rb_proc_arity(callee) = callee.__arity

def rb_proc_lambda_p(callee) = callee.__lambda?

# (VALUE[], VALUE) -> VALUE
def rb_method_call(values, method, &block) = method.call(*values, &block)

# (VALUE, VALUE, bool) -> VALUE
def rb_eval_cmd_kw(command, values, has_keywords)
  return TOPLEVEL_BINDING.eval(command) if String === command

  has_keywords ? command.call(*values[...-1], **values.last) : command.call(*values)
end

# (const char *) -> VALUE
def rb_require(name) = Kernel.__require(name)

def rb_require_string(name) = Kernel.__require(name)
def rb_f_require(_receiver, name) = Kernel.__require(name)

# (VALUE, bool) -> void
def rb_load(path, wraps) = Kernel.__load(path, wraps)

def rb_f_global_variables = Kernel.__global_variables
