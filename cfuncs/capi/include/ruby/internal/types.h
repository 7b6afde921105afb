/* The types that the functions of the API take. */

typedef unsigned long VALUE;
typedef unsigned long ID;
typedef unsigned long st_data_t;
typedef st_data_t st_index_t;
#define SIGNED_VALUE long

/* Any function. Whatever takes one is also a macro, which casts it. */
typedef void (*lazuli_function)(void);
#define LAZULI_FUNCTION(function) ((lazuli_function)(function))

typedef void (*RUBY_DATA_FUNC)(void *);
typedef VALUE (*rb_alloc_func_t)(VALUE);

typedef struct rb_data_type_struct rb_data_type_t;
struct rb_data_type_struct {
    const char *wrap_struct_name;
    struct {
        RUBY_DATA_FUNC dmark;
        RUBY_DATA_FUNC dfree;
        size_t (*dsize)(const void *);
        RUBY_DATA_FUNC dcompact;
        void *reserved[1];
    } function;
    const rb_data_type_t *parent;
    void *data;
    VALUE flags;
};

/* What an object that wraps a struct holds, typed or not. */
struct RData {
    RUBY_DATA_FUNC dmark;
    RUBY_DATA_FUNC dfree;
    void *data;
    const rb_data_type_t *type;
    VALUE flags;
};
#define RTypedData RData

typedef struct OnigEncodingTypeST {
    const char *name;
    int ruby_encoding_index;
    int min_enc_len;
    int max_enc_len;
    bool is_ascii_compatible;
    bool is_dummy;
    bool is_unicode;
} OnigEncodingType;
typedef const OnigEncodingType rb_encoding;

/* A description of an IO, which is brought up to date by `GetOpenFile`. */
typedef struct rb_io {
    VALUE self;
    VALUE pathv;
    int fd;
    int mode;
    FILE *stdio_file;
} rb_io_t;

struct rb_io_encoding {
    rb_encoding *enc;
    rb_encoding *enc2;
    int ecflags;
    VALUE ecopts;
};

typedef struct {
    VALUE begin;
    VALUE end;
    VALUE step;
    int exclude_end;
} rb_arithmetic_sequence_components_t;
