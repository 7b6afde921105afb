# The process.

def before_exit(&block) = Kernel.__at_exit(&block)

def rb_last_status_get = Process.__last_status

def rb_get_argv = ARGV

# (const char *) -> void
def rb_provide(feature) = $LOADED_FEATURES << feature

# (const char *) -> void
def rb_write_error(text) = $stderr.__send__(:write, text)

# (VALUE[]) -> int
def rb_spawn(arguments) = Process.__spawn(*arguments)

# (int) -> VALUE
def rb_detach_process(pid) = Process.__detach(pid)

# (int, int) -> VALUE
def rb_process_status_wait(pid, flags) = Process::Status.__wait(pid, flags)
