# Controlling the collector.

# () -> void
def rb_gc = GC.__start

def rb_gc_start = GC.__start
def rb_gc_enable = GC.__enable
def rb_gc_disable = GC.__disable
def rb_gc_latest_gc_info(key) = GC.__latest_gc_info(key)

# () -> size_t
def rb_gc_count = GC.__count

# (VALUE) -> size_t
def rb_gc_stat(key) = Symbol === key ? GC.__stat(key) : GC.__stat(key) && 0

def rb_define_finalizer(object, finalizer) = ObjectSpace.__define_finalizer(object, finalizer)
def rb_undefine_finalizer(object) = ObjectSpace.__undefine_finalizer(object)
