/* Allocation, and what the collector has to be told. */

void *ruby_xmalloc(size_t size);
void *ruby_xmalloc2(size_t count, size_t size);
void *ruby_xcalloc(size_t count, size_t size);
void *ruby_xrealloc(void *memory, size_t size);
void *ruby_xrealloc2(void *memory, size_t count, size_t size);
void ruby_xfree(void *memory);
void rb_gc_adjust_memory_usage(ssize_t change);
#define xmalloc ruby_xmalloc
#define xmalloc2 ruby_xmalloc2
#define xcalloc ruby_xcalloc
#define xrealloc ruby_xrealloc
#define xrealloc2 ruby_xrealloc2
#define xfree ruby_xfree

#define RB_ALLOC_N(type, count) ((type *)ruby_xmalloc2(count, sizeof(type)))
#define RB_ALLOC(type) ((type *)ruby_xmalloc(sizeof(type)))
#define RB_ZALLOC_N(type, count) ((type *)ruby_xcalloc(count, sizeof(type)))
#define RB_ZALLOC(type) RB_ZALLOC_N(type, 1)
#define RB_REALLOC_N(memory, type, count) ((memory) = (type *)ruby_xrealloc2((void *)(memory), count, sizeof(type)))
#define ALLOC_N RB_ALLOC_N
#define ALLOC RB_ALLOC
#define ZALLOC_N RB_ZALLOC_N
#define ZALLOC RB_ZALLOC
#define REALLOC_N RB_REALLOC_N
#define ALLOCA_N(type, count) ((type *)alloca(sizeof(type) * (count)))

/* Scratch memory that lives as long as `holder`, and keeps the values in it alive. */
#define RB_ALLOCV(holder, size) rb_alloc_tmp_buffer(&(holder), (long)(size))
#define RB_ALLOCV_N(type, holder, count) ((type *)RB_ALLOCV(holder, sizeof(type) * (count)))
#define RB_ALLOCV_END(holder) rb_free_tmp_buffer(&(holder))
#define ALLOCV RB_ALLOCV
#define ALLOCV_N RB_ALLOCV_N
#define ALLOCV_END RB_ALLOCV_END

static inline void *lazuli_copy(void *to, const void *from, size_t size) { return size ? memcpy(to, from, size) : to; }
#define MEMCPY(to, from, type, count) lazuli_copy(to, from, sizeof(type) * (size_t)(count))
#define MEMMOVE(to, from, type, count) memmove(to, from, sizeof(type) * (size_t)(count))
#define MEMZERO(memory, type, count) memset(memory, 0, sizeof(type) * (size_t)(count))
#define MEMCMP(left, right, type, count) memcmp(left, right, sizeof(type) * (size_t)(count))

static inline void rb_mem_clear(VALUE *values, long count) {
    while (count > 0) values[--count] = Qnil;
}

/* The variable has to be in memory here, so the scan of the stack finds its value until then. */
#define RB_GC_GUARD(variable)                                                                                          \
    (*__extension__({                                                                                                  \
        volatile VALUE *lazuli_guarded = &(variable);                                                                  \
        __asm__ volatile("" : : "m"(*lazuli_guarded));                                                                 \
        lazuli_guarded;                                                                                                \
    }))

static inline VALUE lazuli_write(VALUE owner, VALUE *slot, VALUE value) {
    *slot = value;
    rb_gc_writebarrier(owner, value);
    return owner;
}
#define RB_OBJ_WRITE(owner, slot, value) lazuli_write((VALUE)(owner), (VALUE *)(slot), (VALUE)(value))
#define RB_OBJ_WRITTEN(owner, old, value) ((void)(old), rb_gc_writebarrier(owner, value), lazuli_same(owner))
