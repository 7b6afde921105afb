/* Functions that do next to nothing, so that the call is all of their time. */
#include <ruby.h>

static VALUE nothing(VALUE self) { return Qnil; }

static VALUE next_integer(VALUE self, VALUE number) { return LONG2NUM(NUM2LONG(number) + 1); }

static VALUE byte_count(VALUE self, VALUE string) { return LONG2NUM(RSTRING_LEN(StringValue(string))); }

static VALUE call_back(VALUE self, VALUE number) { return rb_funcall(self, rb_intern("in_ruby"), 1, number); }

static VALUE new_string(VALUE self) { return rb_utf8_str_new_cstr("some text"); }

void Init_trivial(void) {
    VALUE trivial = rb_define_module("Trivial");
    rb_define_singleton_method(trivial, "nothing", nothing, 0);
    rb_define_singleton_method(trivial, "next_integer", next_integer, 1);
    rb_define_singleton_method(trivial, "byte_count", byte_count, 1);
    rb_define_singleton_method(trivial, "call_back", call_back, 1);
    rb_define_singleton_method(trivial, "new_string", new_string, 0);
}
