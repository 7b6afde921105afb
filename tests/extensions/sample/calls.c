/* Methods, blocks, keywords and exceptions. */
#include <ruby.h>

static VALUE add(VALUE self, VALUE left, VALUE right) { return LONG2NUM(NUM2LONG(left) + NUM2LONG(right)); }

static VALUE as_array(VALUE self, VALUE arguments) { return arguments; }

static VALUE overwrite(int argc, VALUE *argv, VALUE self) {
    for (int at = 0; at < argc; at++) argv[at] = Qnil;
    return INT2FIX(argc);
}

static VALUE scan(int argc, VALUE *argv, VALUE self) {
    VALUE first, second, rest, last, options, block, values[2];
    ID names[] = {rb_intern("size"), rb_intern("colour")};
    rb_scan_args(argc, argv, "11*1:&", &first, &second, &rest, &last, &options, &block);
    rb_get_kwargs(options, names, 0, 2, values);
    VALUE size = values[0] == Qundef ? Qfalse : values[0];
    return rb_ary_new_from_args(6, first, second, rest, last, size, rb_obj_is_proc(block));
}

static VALUE count_size(VALUE self, VALUE arguments, VALUE enumerator) { return rb_ary_entry(arguments, 0); }

static VALUE count(VALUE self, VALUE limit) {
    RETURN_SIZED_ENUMERATOR(self, 1, &limit, count_size);
    for (long at = 0; at < NUM2LONG(limit); at++) rb_yield(LONG2NUM(at));
    return self;
}

static VALUE stop_at_even(RB_BLOCK_CALL_FUNC_ARGLIST(item, seen)) {
    rb_ary_push(seen, rb_yield(item));
    if (NUM2LONG(item) % 2 == 0) rb_iter_break_value(seen);
    return Qnil;
}

static VALUE until_even(VALUE self, VALUE items) {
    return rb_block_call(items, rb_intern("each"), 0, NULL, stop_at_even, rb_ary_new());
}

static VALUE fail_with(VALUE self, VALUE value) {
    rb_raise(rb_eKeyError, "%-4s|%03d|%5.1f|%" PRIsVALUE "|%+" PRIsVALUE "|%zu%%", "a", 7, 2.25, value, value,
             (size_t)9);
}

static VALUE note(VALUE log) { return rb_ary_push(log, rb_obj_class(rb_errinfo())); }

static VALUE ensuring(VALUE self, VALUE log) { return rb_ensure(rb_yield, Qnil, note, log); }

static VALUE message_of(VALUE data, VALUE error) { return rb_funcall(error, rb_intern("message"), 0); }

static VALUE rescuing(VALUE self) { return rb_rescue2(rb_yield, Qnil, message_of, Qnil, rb_eIOError, (VALUE)0); }

static VALUE protecting(VALUE self, VALUE goes_on) {
    int state;
    VALUE result = rb_protect(rb_yield, Qnil, &state);
    if (state && RTEST(goes_on)) rb_jump_tag(state);
    if (state) result = rb_errinfo();
    rb_set_errinfo(Qnil);
    return result;
}

static VALUE sum(VALUE self, VALUE left, VALUE right) { return rb_funcall(left, '+', 1, right); }

static VALUE greet(VALUE self, VALUE name) { return rb_str_cat_cstr(rb_call_super(1, &name), "!"); }

static VALUE evaluate(VALUE self, VALUE source) { return rb_eval_string(StringValueCStr(source)); }

static int doubled;
static VALUE get_doubled(ID name, VALUE *data) { return INT2NUM(doubled); }
static void set_doubled(VALUE value, ID name, VALUE *data) { doubled = 2 * NUM2INT(value); }

void Init_calls(void) {
    VALUE calls = rb_define_module("Calls");
    rb_define_module_function(calls, "add", add, 2);
    rb_define_module_function(calls, "as_array", as_array, -2);
    rb_define_module_function(calls, "overwrite", overwrite, -1);
    rb_define_module_function(calls, "scan", scan, -1);
    rb_define_singleton_method(calls, "count", count, 1);
    rb_define_singleton_method(calls, "until_even", until_even, 1);
    rb_define_singleton_method(calls, "fail_with", fail_with, 1);
    rb_define_singleton_method(calls, "ensuring", ensuring, 1);
    rb_define_singleton_method(calls, "rescuing", rescuing, 0);
    rb_define_singleton_method(calls, "protecting", protecting, 1);
    rb_define_singleton_method(calls, "sum", sum, 2);
    rb_define_singleton_method(calls, "evaluate", evaluate, 1);
    rb_define_method(rb_define_module_under(calls, "Loud"), "greet", greet, 1);
    rb_define_virtual_variable("$doubled", get_doubled, set_doubled);
}
