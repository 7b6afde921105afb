# Hashes.

def rb_ident_hash_new = {}.compare_by_identity
def rb_hash_clear(hash) = hash.__clear
def rb_hash_fetch(hash, key) = hash.__fetch(key)
def rb_hash_keys(hash) = hash.__keys
def rb_hash_values(hash) = hash.__values
def rb_hash_delete_if(hash, &block) = hash.__delete_if(&block)
