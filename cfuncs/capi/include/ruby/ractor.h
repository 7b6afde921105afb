/* Storage for each Ractor. Lazuli has only the main one. */
#ifndef RUBY_RACTOR_H
#define RUBY_RACTOR_H 1

#include "ruby/ruby.h"

struct rb_ractor_local_storage_type {
    RUBY_DATA_FUNC mark;
    RUBY_DATA_FUNC free;
};
typedef struct rb_ractor_local_key_struct *rb_ractor_local_key_t;

RUBY_SYMBOL_EXPORT_BEGIN
rb_ractor_local_key_t rb_ractor_local_storage_value_newkey(void);
VALUE rb_ractor_local_storage_value(rb_ractor_local_key_t key);
bool rb_ractor_local_storage_value_lookup(rb_ractor_local_key_t key, VALUE *value);
void rb_ractor_local_storage_value_set(rb_ractor_local_key_t key, VALUE value);
rb_ractor_local_key_t rb_ractor_local_storage_ptr_newkey(const struct rb_ractor_local_storage_type *type);
void *rb_ractor_local_storage_ptr(rb_ractor_local_key_t key);
void rb_ractor_local_storage_ptr_set(rb_ractor_local_key_t key, void *pointer);
RUBY_SYMBOL_EXPORT_END

#define rb_ractor_stdin() rb_stdin
#define rb_ractor_stdout() rb_stdout
#define rb_ractor_stderr() rb_stderr

#endif
