//! How each Rust type of a declaration looks in C, and how it is converted. `src/convert.rs` has the conversions.

/// The types that are the same on both sides.
const SHARED: &[(&str, &str)] = &[
    ("Value", "VALUE"),
    ("Word", "VALUE"),
    ("Id", "ID"),
    ("()", "void"),
    ("c_void", "void"),
    ("c_char", "char"),
    ("u8", "unsigned char"),
    ("i16", "short"),
    ("u16", "unsigned short"),
    ("c_int", "int"),
    ("c_uint", "unsigned int"),
    ("c_long", "long"),
    ("c_ulong", "unsigned long"),
    ("c_longlong", "long long"),
    ("c_ulonglong", "unsigned long long"),
    ("usize", "size_t"),
    ("isize", "ssize_t"),
    ("f64", "double"),
    ("timeval", "struct timeval"),
    ("timespec", "struct timespec"),
    ("Function", "lazuli_function"),
    ("Option<Function>", "lazuli_function"),
    ("AllocatorFunction", "rb_alloc_func_t"),
    ("DataType", "rb_data_type_t"),
    ("Wrapped", "struct RData"),
    ("EncodingInfo", "OnigEncodingType"),
    ("OpenFile", "rb_io_t"),
    ("IoEncodings", "struct rb_io_encoding"),
    ("Sequence", "rb_arithmetic_sequence_components_t"),
    ("Holder", "volatile VALUE"),
];

/// A parameter's type, what C passes for it, and the conversion. `@` stands for what is passed.
const PARAMETERS: &[(&str, &[&str], &str)] = &[
    ("&Call", &[], "call"),
    ("bool", &["c_int"], "@ != 0"),
    ("Str", &["Value"], "convert::checked(cx, @, Value::as_str, Type::String)?"),
    ("Array", &["Value"], "convert::checked(cx, @, Value::as_array, Type::Array)?"),
    ("Hash", &["Value"], "convert::checked(cx, @, Value::as_hash, Type::Hash)?"),
    ("Class", &["Value"], "convert::checked(cx, @, Value::downcast, Type::Class)?"),
    ("Proc", &["Value"], "FromValue::from_value(cx, @)?"),
    ("Sym", &["Id"], "convert::name(cx, @)"),
    ("Encoding", &["*const EncodingInfo"], "convert::encoding(@).unwrap_or(Encoding::BINARY)"),
    ("Option<Encoding>", &["*const EncodingInfo"], "convert::encoding(@)"),
    ("&CStr", &["*const c_char"], "convert::c_string(cx, @)?"),
    ("Option<&CStr>", &["*const c_char"], "convert::optional_c_string(@)"),
    ("&[Value]", &["c_int", "*const Value"], "convert::values(@)"),
    ("Values", &["c_long", "*const Value"], "convert::values(@)"),
    ("&[u8]", &["*const c_char", "c_long"], "convert::bytes(cx, @)?"),
    ("Contents", &["*const c_char", "c_long"], "convert::contents(cx, @)?"),
    ("Span", &["*const c_char", "*const c_char"], "convert::span(@)"),
];

/// A result's type, what C gets for it, and the conversion.
const RESULTS: &[(&str, &str, &str)] = &[
    ("Never", "()", "match @ {}"),
    ("bool", "c_int", "c_int::from(@)"),
    ("Str", "Value", "@.value()"),
    ("Array", "Value", "@.value()"),
    ("Hash", "Value", "@.value()"),
    ("Class", "Value", "@.value()"),
    ("Proc", "Value", "@.value()"),
    ("Option<Value>", "Value", "@.unwrap_or(Value::NIL)"),
    ("Sym", "Id", "convert::id(cx, @)"),
    ("Option<Sym>", "Id", "@.map_or(0, |name| convert::id(cx, name))"),
    ("Encoding", "*const EncodingInfo", "convert::encoding_info(Some(@))"),
    ("Option<Encoding>", "*const EncodingInfo", "convert::encoding_info(@)"),
];

/// The spellings in the comment of a function in Ruby, besides those of `SHARED`.
const SPELLINGS: &[(&str, &str)] = &[
    ("Sym", "ID"),
    ("Never", "noreturn"),
    ("bool", "bool"),
    ("Option<&CStr>", "const char *"),
    ("Option<Encoding>", "rb_encoding *"),
    ("&[Value]", "VALUE[]"),
    ("&[u8]", "char[]"),
];

pub fn from_c(spelling: &str) -> String {
    let found = SPELLINGS.iter().chain(SHARED).find(|(_, c)| *c == spelling);
    found.unwrap_or_else(|| panic!("no function in Ruby can take {spelling}")).0.into()
}

/// The C for a type that needs no conversion.
pub fn to_c(rust: &str) -> String {
    let pointer = rust.strip_prefix("Option<").and_then(|it| it.strip_suffix('>')).unwrap_or(rust);
    let pointee = |prefixes: [&str; 2]| prefixes.iter().find_map(|prefix| pointer.strip_prefix(prefix));
    if let Some((_, c)) = SHARED.iter().find(|(name, _)| *name == rust) {
        (*c).into()
    } else if let Some(target) = pointee(["*mut ", "&mut "]) {
        format!("{} *", to_c(target))
    } else if let Some(target) = pointee(["*const ", "&"]) {
        format!("const {} *", to_c(target.trim_start_matches("'static ")))
    } else {
        panic!("C has no type for {rust}")
    }
}

pub fn parameter(rust: &str) -> (Vec<String>, &'static str) {
    match PARAMETERS.iter().find(|(name, ..)| *name == rust) {
        Some((_, passed, conversion)) => (passed.iter().map(|&it| it.into()).collect(), conversion),
        None => (vec![rust.into()], "@"),
    }
}

pub fn result(rust: &str) -> (&str, &'static str) {
    RESULTS.iter().find(|(name, ..)| *name == rust).map_or((rust, "@"), |&(_, given, conversion)| (given, conversion))
}
