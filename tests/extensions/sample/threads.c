/* Running without the lock. */
#include <errno.h>
#include <ruby.h>
#include <ruby/io.h>
#include <ruby/thread.h>
#include <unistd.h>

static void *read_byte(void *fd) {
    unsigned char byte;
    return (void *)(intptr_t)(read((int)(intptr_t)fd, &byte, 1) == 1 ? byte : -1);
}

static void write_byte(void *fd) {
    if (write((int)(intptr_t)fd, "u", 1) != 1) abort();
}

static VALUE blocking_read(VALUE self, VALUE fd, VALUE wakeup_fd) {
    rb_unblock_function_t *unblock = NIL_P(wakeup_fd) ? RUBY_UBF_IO : write_byte;
    void *wakeup = NIL_P(wakeup_fd) ? NULL : (void *)NUM2LONG(wakeup_fd);
    intptr_t byte = (intptr_t)rb_thread_call_without_gvl(read_byte, (void *)NUM2LONG(fd), unblock, wakeup);
    if (byte < 0) rb_sys_fail("read");
    return INT2FIX(byte);
}

static void *call_back(void *callable) { return (void *)rb_funcall((VALUE)callable, rb_intern("call"), 0); }

static __thread long calls_here;

static void *call_with_lock(void *callable) {
    calls_here++;
    return rb_thread_call_with_gvl(call_back, callable);
}

static VALUE unlocked(VALUE self) {
    VALUE callable = rb_block_proc();
    VALUE result = (VALUE)rb_thread_call_without_gvl(call_with_lock, (void *)callable, NULL, NULL);
    RB_GC_GUARD(callable);
    return result;
}

static void *read_calls(void *unused) { return (void *)calls_here; }

static VALUE calls_on_this_thread(VALUE self) {
    return LONG2NUM((long)rb_thread_call_without_gvl(read_calls, NULL, NULL, NULL));
}

static VALUE wait_until_readable(VALUE self, VALUE io) {
    rb_io_t *file;
    GetOpenFile(io, file);
    rb_io_check_readable(file);
    return INT2FIX(rb_wait_for_single_fd(rb_io_descriptor(io), RB_WAITFD_IN, NULL));
}

static VALUE yielding(VALUE self) { return rb_yield(Qnil); }

void Init_threads(void) {
    rb_define_global_function("blocking_read", blocking_read, 2);
    rb_define_global_function("unlocked", unlocked, 0);
    rb_define_global_function("calls_on_this_thread", calls_on_this_thread, 0);
    rb_define_global_function("wait_until_readable", wait_until_readable, 1);
    rb_define_global_function("yielding", yielding, 0);
}
