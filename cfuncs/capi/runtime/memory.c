/* Allocation that counts towards the next collection, and storage that the collector marks. */

#include <malloc.h>

#include "runtime.h"

/* The collector is told in steps of this much. */
#define STEP (64 << 10)

/* Any thread may allocate. A change that is lost to a race only makes the estimate worse. */
void rb_gc_adjust_memory_usage(ssize_t change) {
    static ssize_t untold;
    change += __atomic_load_n(&untold, __ATOMIC_RELAXED);
    if ((change > STEP || change < -STEP) && ruby_thread_has_gvl_p()) {
        lazuli_count_memory(change);
        change = 0;
    }
    __atomic_store_n(&untold, change, __ATOMIC_RELAXED);
}

static void *counted(void *memory, size_t size_before) {
    if (!memory) {
        if (ruby_thread_has_gvl_p()) rb_memerror();
        rb_bug("failed to allocate memory");
    }
    rb_gc_adjust_memory_usage((ssize_t)(malloc_usable_size(memory) - size_before));
    return memory;
}

static size_t product(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        rb_raise(rb_eArgError, "integer overflow: %zu * %zu > %zu", count, size, SIZE_MAX);
    }
    return total;
}

void *ruby_xmalloc(size_t size) { return counted(malloc(size ? size : 1), 0); }

void *ruby_xmalloc2(size_t count, size_t size) { return ruby_xmalloc(product(count, size)); }

void *ruby_xcalloc(size_t count, size_t size) {
    size_t total = product(count, size);
    return counted(calloc(1, total ? total : 1), 0);
}

void *ruby_xrealloc(void *memory, size_t size) {
    size_t size_before = malloc_usable_size(memory);
    return counted(realloc(memory, size ? size : 1), size_before);
}

void *ruby_xrealloc2(void *memory, size_t count, size_t size) { return ruby_xrealloc(memory, product(count, size)); }

void ruby_xfree(void *memory) {
    rb_gc_adjust_memory_usage(-(ssize_t)malloc_usable_size(memory));
    free(memory);
}

void rb_ext_ractor_safe(bool is_safe) { (void)is_safe; }

/* It holds a value, or an object that wraps the pointer. */
struct rb_ractor_local_key_struct {
    VALUE held;
};

rb_ractor_local_key_t rb_ractor_local_storage_value_newkey(void) {
    rb_ractor_local_key_t key = ALLOC(struct rb_ractor_local_key_struct);
    key->held = Qundef;
    rb_gc_register_address(&key->held);
    return key;
}

bool rb_ractor_local_storage_value_lookup(rb_ractor_local_key_t key, VALUE *value) {
    if (key->held != Qundef) *value = key->held;
    return key->held != Qundef;
}

VALUE rb_ractor_local_storage_value(rb_ractor_local_key_t key) { return key->held == Qundef ? Qnil : key->held; }

void rb_ractor_local_storage_value_set(rb_ractor_local_key_t key, VALUE value) { key->held = value; }

rb_ractor_local_key_t rb_ractor_local_storage_ptr_newkey(const struct rb_ractor_local_storage_type *type) {
    rb_ractor_local_key_t key = rb_ractor_local_storage_value_newkey();
    key->held = rb_data_object_wrap(0, NULL, type ? type->mark : NULL, NULL);
    return key;
}

void *rb_ractor_local_storage_ptr(rb_ractor_local_key_t key) { return DATA_PTR(key->held); }

void rb_ractor_local_storage_ptr_set(rb_ractor_local_key_t key, void *pointer) { DATA_PTR(key->held) = pointer; }
