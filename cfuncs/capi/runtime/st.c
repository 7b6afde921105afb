/* st_table: a list of entries in the order of insertion, and buckets that chain through it.
 *
 * It is C because its callbacks may raise, and a jump must cross only C. */

#include "runtime.h"

#define NONE ((st_index_t)-1)
#define DELETED ((st_index_t)-2)
#define FIRST_CAPACITY 4

struct lazuli_st_entry {
    st_data_t key, value;
    st_index_t hash;
    /* The next of its bucket, NONE, or DELETED. */
    st_index_t next;
};
typedef struct lazuli_st_entry entry;

st_index_t st_hash_uint(st_index_t hash, st_index_t word) {
    __uint128_t product = (__uint128_t)(hash ^ word ^ 0x243f6a8885a308d3) * 0x9e3779b97f4a7c15;
    return (st_index_t)product ^ (st_index_t)(product >> 64);
}

st_index_t st_hash_end(st_index_t hash) { return st_hash_uint(hash, 0); }

st_index_t st_hash(const void *bytes, size_t length, st_index_t hash) {
    return st_hash_uint(hash, rb_memhash(bytes, (long)length));
}

int st_numcmp(st_data_t left, st_data_t right) { return left != right; }

st_index_t st_numhash(st_data_t key) { return key; }

static int compare_text(st_data_t left, st_data_t right) { return strcmp((const char *)left, (const char *)right); }

static st_index_t hash_text(st_data_t key) { return st_hash((const char *)key, strlen((const char *)key), 0); }

static int compare_folded(st_data_t left, st_data_t right) {
    return st_strcasecmp((const char *)left, (const char *)right);
}

static st_index_t hash_folded(st_data_t key) {
    st_index_t hash = 0;
    for (const char *at = (const char *)key; *at; at++) hash = st_hash_uint(hash, (st_index_t)rb_tolower(*at));
    return hash;
}

st_table *st_init_table(const struct st_hash_type *type) {
    st_table *table = ZALLOC(st_table);
    table->type = type;
    return table;
}

st_table *st_init_numtable(void) {
    static const struct st_hash_type type = {st_numcmp, st_numhash};
    return st_init_table(&type);
}

st_table *st_init_strtable(void) {
    static const struct st_hash_type type = {compare_text, hash_text};
    return st_init_table(&type);
}

st_table *st_init_strcasetable(void) {
    static const struct st_hash_type type = {compare_folded, hash_folded};
    return st_init_table(&type);
}

static st_index_t *bucket_for(const st_table *table, st_index_t hash) {
    return &table->buckets[st_hash_end(hash) & (table->capacity - 1)];
}

static entry *find(const st_table *table, st_data_t key, st_index_t hash) {
    if (table->num_entries == 0) return NULL;
    for (st_index_t at = *bucket_for(table, hash); at != NONE; at = table->entries[at].next) {
        entry *found = &table->entries[at];
        if (found->hash == hash && (found->key == key || table->type->compare(key, found->key) == 0)) return found;
    }
    return NULL;
}

static entry *find_key(const st_table *table, st_data_t key) { return find(table, key, table->type->hash(key)); }

/* There must be room. */
static void append(st_table *table, entry added) {
    st_index_t *bucket = bucket_for(table, added.hash);
    added.next = *bucket;
    *bucket = table->used;
    table->entries[table->used++] = added;
    table->num_entries++;
}

/* Gives `table` fresh storage with the entries of `source`, and room for as many again. */
static void fill_from(st_table *table, st_table source) {
    st_index_t capacity = FIRST_CAPACITY;
    while (capacity < 2 * source.num_entries) capacity *= 2;
    entry *entries = ruby_xmalloc2(capacity, sizeof(entry) + sizeof(st_index_t));
    *table =
        (st_table){source.type, 0, 0, 0, capacity, source.packings + 1, entries, (st_index_t *)(entries + capacity)};
    memset(table->buckets, 0xff, capacity * sizeof(st_index_t));
    for (st_index_t at = source.first; at < source.used; at++) {
        if (source.entries[at].next != DELETED) append(table, source.entries[at]);
    }
}

static void add(st_table *table, st_data_t key, st_data_t value, st_index_t hash) {
    if (table->used == table->capacity) {
        entry *old = table->entries;
        fill_from(table, *table);
        ruby_xfree(old);
    }
    append(table, (entry){key, value, hash, NONE});
}

/* Tells whether there was an entry. */
static int remove_entry(st_table *table, entry *removed, st_data_t *key, st_data_t *value) {
    if (value) *value = removed ? removed->value : 0;
    if (!removed) return 0;
    if (key) *key = removed->key;
    st_index_t *link = bucket_for(table, removed->hash);
    while (&table->entries[*link] != removed) link = &table->entries[*link].next;
    *link = removed->next;
    removed->next = DELETED;
    table->num_entries--;
    while (table->first < table->used && table->entries[table->first].next == DELETED) table->first++;
    return 1;
}

int st_lookup(st_table *table, st_data_t key, st_data_t *value) {
    const entry *found = find_key(table, key);
    if (found && value) *value = found->value;
    return found != NULL;
}

int st_get_key(st_table *table, st_data_t key, st_data_t *kept) {
    const entry *found = find_key(table, key);
    if (found && kept) *kept = found->key;
    return found != NULL;
}

int st_insert(st_table *table, st_data_t key, st_data_t value) {
    st_index_t hash = table->type->hash(key);
    entry *found = find(table, key, hash);
    if (found) {
        found->value = value;
    } else {
        add(table, key, value, hash);
    }
    return found != NULL;
}

void st_add_direct(st_table *table, st_data_t key, st_data_t value) { add(table, key, value, table->type->hash(key)); }

int st_update(st_table *table, st_data_t key, st_update_callback_func *update, st_data_t data) {
    st_index_t hash = table->type->hash(key);
    entry *found = find(table, key, hash);
    st_data_t value = found ? found->value : 0;
    if (found) key = found->key;
    int verdict = update(&key, &value, data, found != NULL);
    if (verdict == ST_DELETE) {
        remove_entry(table, found, NULL, NULL);
    } else if (verdict == ST_CONTINUE && found) {
        found->key = key, found->value = value;
    } else if (verdict == ST_CONTINUE) {
        add(table, key, value, hash);
    }
    return found != NULL;
}

int st_delete(st_table *table, st_data_t *key, st_data_t *value) {
    return remove_entry(table, find_key(table, *key), key, value);
}

int st_shift(st_table *table, st_data_t *key, st_data_t *value) {
    return remove_entry(table, table->num_entries ? &table->entries[table->first] : NULL, key, value);
}

int(st_foreach)(st_table *table, lazuli_function visit, st_data_t data) {
    for (st_index_t at = table->first; at < table->used; at++) {
        entry seen = table->entries[at];
        if (seen.next == DELETED) continue;
        st_index_t packings = table->packings;
        int verdict = ((int (*)(st_data_t, st_data_t, st_data_t, int))visit)(seen.key, seen.value, data, 0);
        if (verdict == ST_STOP) break;
        if (table->packings != packings) {
            const entry *moved = find(table, seen.key, seen.hash);
            if (!moved) return 1;
            at = (st_index_t)(moved - table->entries);
        }
        if (verdict == ST_DELETE && table->entries[at].next != DELETED)
            remove_entry(table, &table->entries[at], NULL, NULL);
    }
    return 0;
}

st_table *st_copy(st_table *table) {
    st_table *copy = st_init_table(table->type);
    fill_from(copy, *table);
    return copy;
}

void st_clear(st_table *table) {
    ruby_xfree(table->entries);
    *table = (st_table){.type = table->type, .packings = table->packings + 1};
}

void st_free_table(st_table *table) {
    st_clear(table);
    ruby_xfree(table);
}

size_t st_memsize(const st_table *table) {
    return sizeof *table + table->capacity * (sizeof(entry) + sizeof(st_index_t));
}

static void mark(const st_table *table, bool marks_keys, bool marks_values) {
    for (st_index_t at = 0; table && at < table->used; at++) {
        if (table->entries[at].next == DELETED) continue;
        if (marks_keys) rb_gc_mark(table->entries[at].key);
        if (marks_values) rb_gc_mark(table->entries[at].value);
    }
}

void rb_mark_tbl(st_table *table) { mark(table, false, true); }

void rb_mark_set(st_table *table) { mark(table, true, false); }

void rb_mark_hash(st_table *table) { mark(table, true, true); }
