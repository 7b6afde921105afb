//! `JSON::State`: the generator's options, and how deep it is.

use lazuli_interp::{Cx, Mutable, Native, Result, Str, Sym, Trace, Value, methods, raise};

pub const PATH: &str = "JSON::Ext::Generator::State";

#[derive(Clone, Copy, Trace)]
pub struct State {
    pub indent: Option<Str>,
    pub space: Option<Str>,
    pub space_before: Option<Str>,
    pub object_newline: Option<Str>,
    pub array_newline: Option<Str>,
    pub as_json: Option<Value>,
    #[trace(unsafe_skip)]
    pub rules: Rules,
}

#[derive(Clone, Copy, Default)]
pub struct Rules {
    pub max_nesting: i64,
    pub depth: i64,
    buffer_length: i64,
    pub allows_nan: bool,
    pub is_ascii_only: bool,
    pub is_script_safe: bool,
    pub is_strict: bool,
    pub allows_duplicate_key: Option<bool>,
}

impl Native for State {}

impl Default for State {
    fn default() -> State {
        State {
            indent: None,
            space: None,
            space_before: None,
            object_newline: None,
            array_newline: None,
            as_json: None,
            rules: Rules { max_nesting: 100, buffer_length: 1024, ..Rules::default() },
        }
    }
}

/// Zero stands for no limit.
pub fn nesting_limit(cx: &mut Cx, value: Value) -> Result<i64> {
    if !value.is_truthy() { Ok(0) } else { value.as_fixnum().ok_or_else(|| cx.wrong_type(value, "Integer")) }
}

fn separator(cx: &mut Cx, value: Value) -> Result<Option<Str>> {
    if !value.is_truthy() {
        return Ok(None);
    }
    let text = value.as_str().ok_or_else(|| cx.wrong_type(value, "String"))?;
    Ok((!text.is_empty()).then(|| cx.interned_string(text.as_bytes(cx), text.encoding())))
}

impl State {
    /// Unknown options are ignored.
    pub fn configure(&mut self, cx: &mut Cx, options: Value) -> Result<()> {
        if !options.is_truthy() {
            return Ok(());
        }
        for (name, value) in options.as_hash().ok_or_else(|| cx.wrong_type(options, "Hash"))?.iter() {
            let (rules, is_set) = (&mut self.rules, value.is_truthy());
            match name.as_symbol().map_or(&[][..], |name| cx.symbol_bytes(name)) {
                b"indent" => self.indent = separator(cx, value)?,
                b"space" => self.space = separator(cx, value)?,
                b"space_before" => self.space_before = separator(cx, value)?,
                b"object_nl" => self.object_newline = separator(cx, value)?,
                b"array_nl" => self.array_newline = separator(cx, value)?,
                b"as_json" => self.as_json = is_set.then(|| cx.call(value, "to_proc", &[])).transpose()?,
                b"max_nesting" => rules.max_nesting = nesting_limit(cx, value)?,
                b"depth" => rules.depth = nesting_limit(cx, value)?,
                b"buffer_initial_length" => match nesting_limit(cx, value)? {
                    ..=0 => {}
                    length => rules.buffer_length = length,
                },
                b"allow_nan" => rules.allows_nan = is_set,
                b"ascii_only" => rules.is_ascii_only = is_set,
                b"script_safe" | b"escape_slash" => rules.is_script_safe = is_set,
                b"strict" => rules.is_strict = is_set,
                b"allow_duplicate_key" => rules.allows_duplicate_key = Some(is_set),
                _ => {}
            }
        }
        Ok(())
    }
}

#[methods("JSON::Ext::Generator::State")]
impl States {
    #[method(private)]
    fn apply(cx: &mut Cx, this: Mutable<State>, options: Value) -> Result<Mutable<State>> {
        cx.check_mutable(this.value())?;
        let mut state = *this.read(cx);
        state.configure(cx, options)?;
        cx.check_mutable(this.value())?;
        *this.write(cx) = state;
        Ok(this)
    }

    #[method(private)]
    fn option(cx: &mut Cx, this: Mutable<State>, name: Sym) -> Result<Value> {
        let this = *this.read(cx);
        let text = |text: Option<Str>| text.unwrap_or_else(|| cx.string("")).value().freeze();
        Ok(match cx.symbol_bytes(name) {
            b"indent" => text(this.indent),
            b"space" => text(this.space),
            b"space_before" => text(this.space_before),
            b"object_nl" => text(this.object_newline),
            b"array_nl" => text(this.array_newline),
            b"as_json" => this.as_json.unwrap_or(Value::FALSE),
            b"max_nesting" => cx.integer(this.rules.max_nesting),
            b"depth" => cx.integer(this.rules.depth),
            b"buffer_initial_length" => cx.integer(this.rules.buffer_length),
            b"allow_nan" => Value::bool(this.rules.allows_nan),
            b"ascii_only" => Value::bool(this.rules.is_ascii_only),
            b"script_safe" => Value::bool(this.rules.is_script_safe),
            b"strict" => Value::bool(this.rules.is_strict),
            b"allow_duplicate_key" => this.rules.allows_duplicate_key.map_or(Value::NIL, Value::bool),
            _ => raise!(cx, ArgumentError, "unknown option"),
        })
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Mutable<State>, original: Mutable<State>) -> Result<Mutable<State>> {
        let state = *original.read(cx);
        cx.check_mutable(this.value())?;
        *this.write(cx) = state;
        Ok(this)
    }
}
