/* Wrapped structs, and pointers into Strings and Arrays. */
#include <ruby.h>
#include <ruby/encoding.h>

struct box {
    VALUE held;
};

static long freed;

static void mark_box(void *box) { rb_gc_mark(((struct box *)box)->held); }

static void free_box(void *box) {
    freed++;
    xfree(box);
}

static void free_box_later(void *box) {
    rb_str_new_cstr("a deferred function may allocate");
    free_box(box);
}

static const rb_data_type_t box_type = {"box", {mark_box, free_box_later}};
static const rb_data_type_t guarded_type = {
    "guarded box", {mark_box, free_box}, &box_type, NULL, RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED};

static VALUE allocate_box(VALUE klass) { return rb_data_typed_object_zalloc(klass, sizeof(struct box), &box_type); }

static VALUE allocate_guarded(VALUE klass) {
    struct box *box;
    return TypedData_Make_Struct(klass, struct box, &guarded_type, box);
}

static VALUE held_by(VALUE self, VALUE object) { return ((struct box *)rb_check_typeddata(object, &box_type))->held; }

static VALUE hold(VALUE self, VALUE value) { return ((struct box *)DATA_PTR(self))->held = value; }

static VALUE hold_guarded(VALUE self, VALUE value) {
    struct box *box;
    TypedData_Get_Struct(self, struct box, &guarded_type, box);
    return RB_OBJ_WRITE(self, &box->held, value);
}

static VALUE freed_count(VALUE self) { return LONG2NUM(freed); }

static VALUE *slots;
static VALUE registered;

static VALUE remember_slots(VALUE self, VALUE array) {
    slots = RARRAY_PTR(array);
    return registered = array;
}

static VALUE fill_slot(VALUE self, VALUE index) {
    slots[NUM2INT(index)] = rb_sprintf("slot %d", NUM2INT(index));
    return Qnil;
}

static VALUE c_length(VALUE self, VALUE string) { return SIZET2NUM(strlen(RSTRING_PTR(string))); }

static VALUE poke(VALUE self, VALUE string, VALUE byte) {
    rb_str_modify(string);
    RSTRING_PTR(string)[0] = NUM2CHR(byte);
    return string;
}

static VALUE stays_put(VALUE self, VALUE string) {
    const char *before = RSTRING_PTR(string);
    rb_yield(string);
    rb_gc();
    return before == RSTRING_PTR(string) ? Qtrue : Qfalse;
}

static VALUE fill_in_parts(VALUE self, VALUE count) {
    VALUE string = rb_str_buf_new(2 * NUM2LONG(count));
    for (long at = 0; at < NUM2LONG(count); at++) memcpy(RSTRING_PTR(string) + 2 * at, "é", 2);
    rb_str_set_len(string, 2 * NUM2LONG(count));
    return rb_enc_associate(string, rb_utf8_encoding());
}

static VALUE locking(VALUE self, VALUE string) {
    return rb_ensure(rb_yield, rb_str_locktmp(string), rb_str_unlocktmp, string);
}

static int keep_odd(st_data_t key, st_data_t value, st_data_t found) {
    if (key % 2 == 0) return ST_DELETE;
    rb_ary_push(found, ULONG2NUM(value));
    return ST_CONTINUE;
}

static VALUE odd_squares(VALUE self, VALUE limit) {
    st_table *table = st_init_numtable();
    VALUE found = rb_ary_new();
    for (st_data_t key = NUM2ULONG(limit); key > 0; key--) st_insert(table, key, key * key);
    st_foreach(table, keep_odd, found);
    rb_ary_push(found, ULONG2NUM(table->num_entries));
    rb_ary_push(found, INT2FIX(st_lookup(table, 2, NULL) + 2 * st_lookup(table, 3, NULL)));
    st_free_table(table);
    return found;
}

static VALUE through_words(VALUE self, VALUE integer) {
    uint32_t words[5];
    int flags = INTEGER_PACK_MSWORD_FIRST | INTEGER_PACK_LSBYTE_FIRST | INTEGER_PACK_2COMP;
    int sign = rb_integer_pack(integer, words, 5, sizeof *words, 0, flags);
    return rb_assoc_new(INT2FIX(sign), rb_integer_unpack(words, 5, sizeof *words, 0, flags));
}

void Init_memory(void) {
    VALUE box = rb_define_class("Box", rb_cObject), guarded = rb_define_class("GuardedBox", box);
    rb_define_alloc_func(guarded, allocate_guarded);
    rb_define_alloc_func(box, allocate_box);
    rb_define_method(box, "hold", hold, 1);
    rb_define_method(guarded, "hold", hold_guarded, 1);
    rb_global_variable(&registered);
    rb_define_global_function("held_by", held_by, 1);
    rb_define_global_function("freed_count", freed_count, 0);
    rb_define_global_function("remember_slots", remember_slots, 1);
    rb_define_global_function("fill_slot", fill_slot, 1);
    rb_define_global_function("c_length", c_length, 1);
    rb_define_global_function("poke", poke, 2);
    rb_define_global_function("stays_put", stays_put, 1);
    rb_define_global_function("fill_in_parts", fill_in_parts, 1);
    rb_define_global_function("locking", locking, 1);
    rb_define_global_function("odd_squares", odd_squares, 1);
    rb_define_global_function("through_words", through_words, 1);
}
