/* Looking at the stack, and at the event that a trace point reports. */
#ifndef RB_DEBUG_H
#define RB_DEBUG_H 1

#include "ruby/ruby.h"

/* It is an Array with a row for each frame. Where compiled code has kept no frame, `self` and the binding are nil. */
typedef struct rb_debug_inspector_struct rb_debug_inspector_t;
typedef VALUE (*rb_debug_inspector_func_t)(const rb_debug_inspector_t *inspector, void *data);

static inline VALUE rb_debug_inspector_open(rb_debug_inspector_func_t inspect, void *data) {
    VALUE frames = lazuli_frames();
    VALUE result = inspect((const rb_debug_inspector_t *)frames, data);
    RB_GC_GUARD(frames);
    return result;
}

#define rb_debug_inspector_backtrace_locations(inspector) lazuli_frame_locations((VALUE)(inspector))
#define rb_debug_inspector_frame_self_get(inspector, index) lazuli_frame_part((VALUE)(inspector), index, 1)
#define rb_debug_inspector_frame_class_get(inspector, index) lazuli_frame_part((VALUE)(inspector), index, 2)
#define rb_debug_inspector_frame_binding_get(inspector, index) lazuli_frame_part((VALUE)(inspector), index, 3)
/* There is no RubyVM::InstructionSequence. */
#define rb_debug_inspector_frame_iseq_get(inspector, index)                                                            \
    ((void)lazuli_frame_part((VALUE)(inspector), index, 0), Qnil)

/* It is the TracePoint itself. */
typedef struct rb_trace_arg_struct rb_trace_arg_t;
#define rb_tracearg_from_tracepoint(point) ((rb_trace_arg_t *)(point))
#define LAZULI_TRACED(event, name) rb_funcallv((VALUE)(event), rb_intern(name), 0, NULL)
#define rb_tracearg_event_flag(event) lazuli_event_flag((VALUE)(event))
#define rb_tracearg_event(traced) LAZULI_TRACED(traced, "event")
#define rb_tracearg_lineno(traced) LAZULI_TRACED(traced, "lineno")
#define rb_tracearg_path(traced) LAZULI_TRACED(traced, "path")
#define rb_tracearg_parameters(traced) LAZULI_TRACED(traced, "parameters")
#define rb_tracearg_method_id(traced) LAZULI_TRACED(traced, "method_id")
#define rb_tracearg_callee_id(traced) LAZULI_TRACED(traced, "callee_id")
#define rb_tracearg_defined_class(traced) LAZULI_TRACED(traced, "defined_class")
#define rb_tracearg_binding(traced) LAZULI_TRACED(traced, "binding")
#define rb_tracearg_self(traced) LAZULI_TRACED(traced, "self")
#define rb_tracearg_return_value(traced) LAZULI_TRACED(traced, "return_value")
#define rb_tracearg_raised_exception(traced) LAZULI_TRACED(traced, "raised_exception")
#define rb_tracearg_eval_script(traced) LAZULI_TRACED(traced, "eval_script")

#endif
