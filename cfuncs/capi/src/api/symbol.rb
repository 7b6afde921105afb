# What kind of name an ID is.

# (ID) -> bool
def rb_is_const_id(name) = name.match?(/\A[[:upper:]][[:word:]]*\z/)

# (ID) -> bool
def rb_is_local_id(name) = name.match?(/\A[[:word:]&&[^[:upper:]\d]][[:word:]]*\z/)

# (ID) -> bool
def rb_is_instance_id(name) = name.match?(/\A@(?!\d)[[:word:]]+\z/)

# (ID) -> bool
def rb_is_class_id(name) = name.match?(/\A@@(?!\d)[[:word:]]+\z/)

# (ID) -> ID
def rb_id_attrset(name) = :"#{name}="

def rb_sym_to_proc(symbol) = symbol.to_proc
