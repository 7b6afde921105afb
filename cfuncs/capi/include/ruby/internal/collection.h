/* Arrays, Hashes and Structs. */

static inline long rb_array_len(VALUE array) {
    long length = lazuli_array_length(array);
    if (RB_UNLIKELY(length < 0)) rb_unexpected_type(array, T_ARRAY);
    return length;
}

#define RARRAY_LEN rb_array_len
#define RARRAY_LENINT(array) rb_long2int(RARRAY_LEN(array))
#define RARRAY_PTR lazuli_array_elements
#define RARRAY_CONST_PTR rb_array_const_ptr
#define RARRAY_AREF rb_ary_entry
#define RARRAY_ASET rb_ary_store
#define RARRAY_PTR_USE(array, name, statement)                                                                         \
    do {                                                                                                               \
        VALUE *name = RARRAY_PTR(array);                                                                               \
        statement;                                                                                                     \
    } while (0)

VALUE rb_ary_new_from_args(long count, ...);
#define rb_ary_new2 rb_ary_new_capa
#define rb_ary_new3 rb_ary_new_from_args
#define rb_ary_new4 rb_ary_new_from_values
#define rb_ary_hidden_new rb_ary_new_capa
#define rb_ary_tmp_new rb_ary_new_capa

#define RHASH_SIZE rb_hash_size_num
#define RHASH_EMPTY_P(hash) (RHASH_SIZE(hash) == 0)
#define RHASH_SET_IFNONE rb_hash_set_ifnone

/* A Hash has no st_table. Its count can be read this way, and any other use does not compile. */
struct lazuli_hash_count {
    const size_t num_entries;
};
#ifndef __cplusplus
#define RHASH_TBL(hash)                                                                                                \
    (&(const struct lazuli_hash_count){                                                                                \
        __extension__({ _Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"") RHASH_SIZE(hash); })})
#endif

/* Each list of members ends in NULL. */
VALUE rb_struct_define(const char *name, ...);
VALUE rb_struct_define_under(VALUE outer, const char *name, ...);
VALUE rb_data_define(VALUE superclass, ...);
VALUE rb_struct_new(VALUE klass, ...);
#define RSTRUCT_LEN(record) RB_FIX2LONG(rb_struct_size(record))
#define RSTRUCT_GET(record, index) rb_struct_aref(record, RB_INT2FIX(index))
#define RSTRUCT_SET(record, index, value) rb_struct_aset(record, RB_INT2FIX(index), value)
