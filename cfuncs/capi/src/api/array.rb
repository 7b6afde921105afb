# Arrays and Sets.

def rb_ary_clear(array) = array.__clear
def rb_ary_concat(array, other) = array.__concat(other)
def rb_ary_delete(array, value) = array.__delete(value)
def rb_ary_includes(array, value) = array.__include?(value)
def rb_ary_join(array, separator) = array.__join(separator)
def rb_ary_plus(array, other) = array + other
def rb_ary_cmp(array, other) = array <=> other
def rb_ary_replace(array, other) = array.__replace(other)
def rb_ary_reverse(array) = array.__reverse!
def rb_ary_to_s(array) = array.__inspect
def rb_ary_unshift(array, value) = array.__unshift(value)
def rb_ary_assoc(array, key) = array.__assoc(key)
def rb_ary_rassoc(array, value) = array.__rassoc(value)
def rb_ary_each(array, &block) = array.__each(&block)
def rb_ary_sort(array, &block) = array.__sort(&block)
def rb_ary_sort_bang(array, &block) = array.__sort!(&block)

# (VALUE, long) -> VALUE
def rb_ary_delete_at(array, index) = array.__delete_at(index)

# (VALUE, long) -> VALUE
def rb_ary_rotate(array, count) = array.__rotate!(count)

# (VALUE, long, long) -> VALUE
def rb_ary_subseq(array, start, length) = (array.__slice(start, length) if start >= 0)

# (VALUE[], VALUE) -> VALUE
def rb_ary_aref(arguments, array) = array.__slice(*arguments)

def rb_set_new = Set.new
def rb_set_clear(set) = set.__clear

# (size_t) -> VALUE
def rb_set_new_capa(_capacity) = Set.new

# (VALUE, VALUE) -> bool
def rb_set_lookup(set, value) = set.__include?(value)

# (VALUE, VALUE) -> bool
def rb_set_add(set, value) = set.__add?(value)

# (VALUE, VALUE) -> bool
def rb_set_delete(set, value) = set.__delete?(value)

# (VALUE) -> size_t
def rb_set_size(set) = set.__size
