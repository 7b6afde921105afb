# Threads, fibers and mutexes.

def start_thread(&block) = Thread.__start(&block)
def new_fiber(&block) = Fiber.new(&block)
def sleep_for(seconds) = Kernel.__sleep(seconds)

def rb_thread_main = Thread.__main
def rb_thread_wakeup(thread) = thread.__wakeup
def rb_thread_wakeup_alive(thread) = (thread.__wakeup if thread.__alive?)
def rb_thread_run(thread) = thread.__run
def rb_thread_kill(thread) = thread.__kill
def rb_thread_stop = Thread.__stop

# () -> void
def rb_thread_schedule = Thread.__pass

# (int) -> void
def rb_thread_sleep(seconds) = Kernel.__sleep(seconds)

# () -> void
def rb_thread_sleep_forever = Kernel.__sleep

# (VALUE) -> bool
def rb_thread_interrupted(thread) = thread.__pending_interrupt?

# (VALUE, ID) -> VALUE
def rb_thread_local_aref(thread, name) = thread[name]

# (VALUE, ID, VALUE) -> VALUE
def rb_thread_local_aset(thread, name, value) = thread[name] = value

def rb_fiber_current = Fiber.__current
def rb_fiber_alive_p(fiber) = fiber.__alive?
def rb_fiber_scheduler_current = Fiber.__current_scheduler

# (VALUE, VALUE[]) -> VALUE
def rb_fiber_resume(fiber, values) = fiber.__resume(*values)

# (VALUE, VALUE[]) -> VALUE
def rb_fiber_transfer(fiber, values) = fiber.__transfer(*values)

# (VALUE, VALUE[]) -> VALUE
def rb_fiber_raise(fiber, values) = fiber.__raise(*values)

# (VALUE[]) -> VALUE
def rb_fiber_yield(values) = Fiber.__yield(*values)

def rb_mutex_new = Thread::Mutex.new
def rb_mutex_locked_p(mutex) = mutex.__locked?
def rb_mutex_trylock(mutex) = mutex.__try_lock
def rb_mutex_lock(mutex) = mutex.__lock
def rb_mutex_unlock(mutex) = mutex.__unlock
def rb_mutex_sleep(mutex, timeout) = mutex.__sleep(timeout)
