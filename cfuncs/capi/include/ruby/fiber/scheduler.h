/* The object from `Fiber.set_scheduler`, which `rb_fiber_scheduler_current` gives. */
#ifndef RUBY_FIBER_SCHEDULER_H
#define RUBY_FIBER_SCHEDULER_H 1

#include "ruby/io.h"

#define rb_fiber_scheduler_io_wait(scheduler, io, events, timeout)                                                     \
    rb_funcall(scheduler, rb_intern("io_wait"), 3, io, events, timeout)
#define rb_fiber_scheduler_kernel_sleep(scheduler, time) rb_funcall(scheduler, rb_intern("kernel_sleep"), 1, time)
#define rb_fiber_scheduler_block(scheduler, blocker, timeout)                                                          \
    rb_funcall(scheduler, rb_intern("block"), 2, blocker, timeout)
#define rb_fiber_scheduler_unblock(scheduler, blocker, fiber)                                                          \
    rb_funcall(scheduler, rb_intern("unblock"), 2, blocker, fiber)

static inline VALUE rb_fiber_scheduler_make_timeout(const struct timeval *time) {
    return time ? DBL2NUM((double)time->tv_sec + (double)time->tv_usec / 1e6) : Qnil;
}

#endif
