/* Adding an algorithm to `digest`: a subclass of Digest::Base has its description in the hidden variable `metadata`. */
#ifndef RUBY_DIGEST_H
#define RUBY_DIGEST_H 1

#include "ruby/ruby.h"

#define RUBY_DIGEST_API_VERSION 3

typedef int (*rb_digest_hash_init_func_t)(void *context);
typedef void (*rb_digest_hash_update_func_t)(void *context, unsigned char *bytes, size_t length);
typedef int (*rb_digest_hash_finish_func_t)(void *context, unsigned char *digest);

typedef struct {
    int api_version;
    size_t digest_len;
    size_t block_len;
    size_t ctx_size;
    rb_digest_hash_init_func_t init_func;
    rb_digest_hash_update_func_t update_func;
    rb_digest_hash_finish_func_t finish_func;
} rb_digest_metadata_t;

static inline VALUE rb_digest_namespace(void) {
    rb_require("digest");
    return rb_path2class("Digest");
}

#define rb_id_metadata() rb_intern("metadata")
#define rb_digest_make_metadata(metadata) rb_obj_freeze(rb_data_object_wrap(rb_cObject, (void *)(metadata), NULL, NULL))

#endif
