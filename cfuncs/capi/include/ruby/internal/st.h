/* Hash tables of words, in the order of insertion. */

#define ST_DATA_T_DEFINED 1
typedef struct st_table st_table;

struct st_hash_type {
    /* Gives 0 for keys that are equal. */
    int (*compare)(st_data_t left, st_data_t right);
    st_index_t (*hash)(st_data_t key);
};

struct st_table {
    const struct st_hash_type *type;
    st_index_t num_entries;
    /* The entries in use, deleted ones included; the first that may not be deleted; and how many fit. */
    st_index_t used, first, capacity;
    /* How often the entries have been packed. */
    st_index_t packings;
    struct lazuli_st_entry *entries;
    st_index_t *buckets;
};

enum st_retval { ST_CONTINUE, ST_STOP, ST_DELETE, ST_CHECK, ST_REPLACE };
typedef int st_foreach_callback_func(st_data_t key, st_data_t value, st_data_t data);
typedef int st_update_callback_func(st_data_t *key, st_data_t *value, st_data_t data, int exists);

st_table *st_init_table(const struct st_hash_type *type);
st_table *st_init_numtable(void);
st_table *st_init_strtable(void);
st_table *st_init_strcasetable(void);
#define st_init_table_with_size(type, size) ((void)(size), st_init_table(type))
#define st_init_numtable_with_size(size) ((void)(size), st_init_numtable())
#define st_init_strtable_with_size(size) ((void)(size), st_init_strtable())
#define st_init_strcasetable_with_size(size) ((void)(size), st_init_strcasetable())

int st_lookup(st_table *table, st_data_t key, st_data_t *value);
int st_get_key(st_table *table, st_data_t key, st_data_t *found);
int st_insert(st_table *table, st_data_t key, st_data_t value);
void st_add_direct(st_table *table, st_data_t key, st_data_t value);
int st_update(st_table *table, st_data_t key, st_update_callback_func *update, st_data_t data);
int st_delete(st_table *table, st_data_t *key, st_data_t *value);
int st_shift(st_table *table, st_data_t *key, st_data_t *value);
int st_foreach(st_table *table, lazuli_function visit, st_data_t data);
#define st_foreach(table, visit, data) (st_foreach)(table, LAZULI_FUNCTION(visit), data)
#define st_foreach_safe st_foreach
#define st_is_member(table, key) st_lookup(table, key, NULL)
#define st_table_size(table) ((table)->num_entries)
st_table *st_copy(st_table *table);
void st_clear(st_table *table);
void st_free_table(st_table *table);
size_t st_memsize(const st_table *table);

int st_numcmp(st_data_t left, st_data_t right);
st_index_t st_numhash(st_data_t key);
st_index_t st_hash(const void *bytes, size_t length, st_index_t hash);
st_index_t st_hash_uint(st_index_t hash, st_index_t word);
st_index_t st_hash_end(st_index_t hash);
#define st_hash_start(seed) ((st_index_t)(seed))
#define st_hash_uint32 st_hash_uint
#define rb_hash_uint st_hash_uint
#define rb_hash_uint32 st_hash_uint
#define rb_hash_end st_hash_end

#define rb_st_init_table st_init_table
#define rb_st_init_numtable st_init_numtable
#define rb_st_init_strtable st_init_strtable
#define rb_st_lookup st_lookup
#define rb_st_insert st_insert
#define rb_st_update st_update
#define rb_st_delete st_delete
#define rb_st_foreach st_foreach
#define rb_st_clear st_clear
#define rb_st_free_table st_free_table

void rb_mark_tbl(st_table *table);
void rb_mark_set(st_table *table);
void rb_mark_hash(st_table *table);
