# The errors that have a function of their own, and `throw`.

def catching(tag, &block) = Kernel.__catch(tag, &block)

# (VALUE, VALUE) -> noreturn
def rb_throw_obj(tag, value) = Kernel.__throw(tag, value)

# (const char *, VALUE) -> noreturn
def rb_throw(tag, value) = Kernel.__throw(tag.to_sym, value)

# (int, const char *) -> VALUE
def rb_syserr_new(code, message) = __rb_syserr_new_str(code, message)

# (int, VALUE) -> VALUE
def rb_syserr_new_str(code, message) = SystemCallError.new(message, code)

# (int, const char *) -> noreturn
def rb_syserr_fail(code, message) = raise(__rb_syserr_new_str(code, message))

# (int, VALUE) -> noreturn
def rb_syserr_fail_str(code, message) = raise(__rb_syserr_new_str(code, message))

# (VALUE, int, const char *) -> noreturn
def rb_mod_syserr_fail(mixin, code, message) = raise(__rb_syserr_new_str(code, message).extend(mixin))

# (VALUE, VALUE) -> noreturn
def lazuli_raise_frozen(receiver, message) = raise(FrozenError.new(message, receiver:))

# (const char *) -> noreturn
def rb_error_frozen(name) = raise(FrozenError, "can't modify frozen #{name}")

# () -> noreturn
def rb_eof_error = raise(EOFError, "end of file reached")

# () -> noreturn
def rb_num_zerodiv = raise(ZeroDivisionError, "divided by 0")

# () -> noreturn
def rb_interrupt = raise(Interrupt, "")

# (int) -> noreturn
def rb_exit(status) = Kernel.__exit(status)

# (VALUE, VALUE) -> noreturn
def rb_cmperr(left, right)
  shown = Numeric === right || !right || true.equal?(right) || Symbol === right ? right.inspect : right.__class
  raise ArgumentError, "comparison of #{left.__class} with #{shown} failed"
end

def rb_make_backtrace = Kernel.__caller(0)

# (VALUE) -> noreturn
def rb_exc_fatal(error) = raise(error)

# (const char *, const char *) -> noreturn
def rb_invalid_str(text, kind) = raise(ArgumentError, "invalid string for #{kind}: #{text.inspect}")

# (int, int, const char *) -> noreturn
def rb_readwrite_syserr_fail(direction, code, message)
  __rb_mod_syserr_fail(direction == 1 ? IO::WaitWritable : IO::WaitReadable, code, message)
end
