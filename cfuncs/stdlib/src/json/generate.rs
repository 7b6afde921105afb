//! Writes the basic classes directly, and asks anything else for its `to_json`.

use lazuli_interp::heap::ClassKey;
use lazuli_interp::{
    Array, Core, Cx, Encoding, Gc, Hash, Kind, Mut, Mutable, Result, Str, Sym, Thrown, Validity, Value, methods, sym,
};

use super::state::{self, State};
use super::strings::{quote, quote_more, write_float};
use crate::support::{error, error_class};

struct Generator {
    out: Vec<u8>,
    state: State,
    /// What `to_json` methods are given. It is made when the first is called.
    shared: Option<Mutable<State>>,
}

#[cold]
fn refusal(cx: &mut Cx, culprit: Value, message: impl AsRef<[u8]>) -> Thrown {
    let exception = cx.new_exception(error_class(cx, "JSON::GeneratorError"), message);
    cx.init_ivar(exception.value(), cx.intern("@invalid_object"), culprit);
    cx.raise(exception)
}

#[cold]
fn not_allowed(cx: &mut Cx, culprit: Value, shown: Value, place: &str) -> Result<()> {
    let shown = cx.to_s(shown)?;
    Err(refusal(cx, culprit, format!("{} not allowed {place} JSON", shown.lossy())))
}

#[inline(always)]
fn is_utf8(text: Str) -> bool {
    match text.validity() {
        Validity::Ascii => true,
        validity => validity == Validity::Valid && text.encoding() == Encoding::UTF_8,
    }
}

fn call_library(cx: &mut Cx, name: &str, args: &[Value]) -> Result<Value> {
    cx.call(cx.find_builtin_class(state::PATH).map_or(Value::NIL, Gc::value), name, args)
}

impl Generator {
    fn new(state: State) -> Generator {
        Generator { out: Vec::with_capacity(256), state, shared: None }
    }

    /// From what `to_json` was given: a State, options, or anything else for the defaults.
    fn for_argument(cx: &mut Cx, given: Option<Value>) -> Result<Generator> {
        let given = given.unwrap_or_default();
        if let Some(shared) = given.downcast::<Mut<State>>() {
            return Ok(Generator {
                shared: (!given.is_frozen()).then_some(shared),
                ..Generator::new(*shared.read(cx))
            });
        }
        let mut state = State::default();
        given.as_hash().map_or(Ok(()), |_| state.configure(cx, given))?;
        Ok(Generator::new(state))
    }

    fn finish(self, cx: &mut Cx) -> Result<Str> {
        cx.check_allocation(self.out.len()).map(|()| cx.string(&self.out))
    }

    #[inline(always)]
    fn write(&mut self, cx: &Cx, text: Option<Str>) {
        if let Some(text) = text {
            self.out.extend_from_slice(text.as_bytes(cx));
        }
    }

    #[inline(always)]
    fn new_line(&mut self, cx: &mut Cx, newline: Option<Str>) -> Result<()> {
        self.write(cx, newline);
        let Some(indent) = self.state.indent else { return cx.check_allocation(self.out.len()) };
        let depth = usize::try_from(self.state.rules.depth).unwrap_or(0);
        cx.check_allocation(self.out.len().saturating_add(depth.saturating_mul(indent.len())))?;
        (0..depth).for_each(|_| self.out.extend_from_slice(indent.as_bytes(cx)));
        Ok(())
    }

    /// `is_converted` says that `value` came from the `as_json` hook, which gets no second turn.
    #[inline(always)]
    fn value(&mut self, cx: &mut Cx, value: Value, is_converted: bool) -> Result<()> {
        let class = match value.kind() {
            Kind::String => Core::String,
            Kind::Array => Core::Array,
            Kind::Hash => Core::Hash,
            Kind::Immediate if value.as_symbol().is_none() => return self.basic(cx, value, is_converted),
            Kind::Float | Kind::Bignum => return self.basic(cx, value, is_converted),
            _ => return self.other(cx, value, is_converted),
        };
        if cx.lookup_class(value) == cx.core(class) {
            self.basic(cx, value, is_converted)
        } else {
            self.other(cx, value, is_converted)
        }
    }

    #[inline(always)]
    fn basic(&mut self, cx: &mut Cx, value: Value, is_converted: bool) -> Result<()> {
        if let Some(text) = value.as_str() {
            return match self.hook() {
                Some(hook) if !is_converted && !is_utf8(text) => self.convert(cx, hook, value),
                _ => self.string(cx, text),
            };
        } else if let Some(number) = value.as_fixnum() {
            self.out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        } else if let Some(hash) = value.as_hash() {
            return self.object(cx, hash);
        } else if let Some(array) = value.as_array() {
            return self.array(cx, array);
        } else if let Some(number) = value.as_float() {
            if !number.is_finite() {
                return self.non_finite(cx, value, is_converted);
            }
            write_float(number, &mut self.out);
        } else if value.is_nil() {
            self.out.extend_from_slice(b"null");
        } else if value == Value::bool(value.is_truthy()) {
            self.out.extend_from_slice(if value.is_truthy() { b"true" } else { b"false" });
        } else {
            let digits = cx.call(value, sym::TO_S, &[])?;
            self.out.extend_from_slice(cx.to_str(digits)?.as_bytes(cx));
        }
        Ok(())
    }

    fn hook(&self) -> Option<Value> {
        self.state.as_json.filter(|_| self.state.rules.is_strict)
    }

    #[cold]
    fn convert(&mut self, cx: &mut Cx, hook: Value, value: Value) -> Result<()> {
        let converted = cx.call(hook, "call", &[value, Value::FALSE])?;
        self.value(cx, converted, true)
    }

    #[cold]
    fn non_finite(&mut self, cx: &mut Cx, value: Value, is_converted: bool) -> Result<()> {
        match self.hook() {
            _ if self.state.rules.allows_nan => cx.to_s(value).map(|text| self.write(cx, Some(text))),
            Some(hook) if !is_converted => self.convert(cx, hook, value),
            _ => not_allowed(cx, value, value, "in"),
        }
    }

    #[inline(never)]
    fn other(&mut self, cx: &mut Cx, value: Value, is_converted: bool) -> Result<()> {
        let (to_json, is_strict) = (cx.intern("to_json"), self.state.rules.is_strict);
        if let Some(name) = value.as_symbol()
            && (is_strict || cx.method_of(value, to_json).is_some_and(|it| it.is_builtin()))
        {
            return self.symbol(cx, name);
        }
        if is_strict && cx.find_builtin_class("JSON::Fragment") != Some(cx.class_of(value)) {
            return match self.hook() {
                Some(hook) if !is_converted => self.convert(cx, hook, value),
                _ => not_allowed(cx, value, cx.lookup_class(value).value(), "in"),
            };
        }
        if !cx.responds_to(value, to_json, false)? {
            let text = cx.to_s(value)?;
            return self.string(cx, text);
        }
        let class = || cx.find_builtin_class(state::PATH).unwrap_or(cx.core(Core::Object));
        let shared = *self.shared.get_or_insert_with(|| cx.new_mutable(class(), self.state));
        let before = std::mem::replace(&mut shared.write(cx).rules.depth, self.state.rules.depth);
        let text = cx.call(value, to_json, &[shared.value()]);
        shared.write(cx).rules.depth = before;
        let text = text?;
        let text = text.as_str().ok_or_else(|| cx.wrong_type(text, "String"))?;
        self.write(cx, Some(text));
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self, cx: &mut Cx, mut text: Str) -> Result<()> {
        if !is_utf8(text) {
            text = Self::to_utf8(cx, text)?;
        }
        let state::Rules { is_ascii_only, is_script_safe, .. } = self.state.rules;
        if is_ascii_only || is_script_safe {
            quote_more(text.as_bytes(cx), &mut self.out, |it| {
                is_ascii_only && !it.is_ascii() || is_script_safe && matches!(it, '/' | '\u{2028}' | '\u{2029}')
            });
        } else {
            quote(text.as_bytes(cx), &mut self.out);
        }
        Ok(())
    }

    #[cold]
    fn to_utf8(cx: &mut Cx, text: Str) -> Result<Str> {
        if text.encoding() == Encoding::UTF_8 {
            return Err(refusal(cx, text.value(), "source sequence is illegal/malformed utf-8"));
        }
        if text.encoding() == Encoding::BINARY && str::from_utf8(text.as_bytes(cx)).is_ok() {
            let warning = "JSON.generate: UTF-8 string passed as BINARY, this will raise an encoding error in json 3.0";
            return cx.warn(warning).map(|()| text);
        }
        let converted = call_library(cx, "to_utf8", &[text.value()])?;
        cx.to_str(converted)
    }

    /// Goes one level down, and says whether there is anything to write there.
    #[inline(always)]
    fn open(&mut self, cx: &mut Cx, brackets: &[u8; 2], is_empty: bool) -> Result<bool> {
        let state::Rules { depth, max_nesting, .. } = self.state.rules;
        if max_nesting != 0 && depth >= max_nesting {
            let hint = "Did you try to serialize objects with circular references?";
            return Err(error(cx, "JSON::NestingError", format!("nesting of {depth} is too deep. {hint}")));
        }
        if is_empty {
            self.out.extend_from_slice(brackets);
            return Ok(false);
        }
        self.state.rules.depth += 1;
        self.out.push(brackets[0]);
        cx.poll().map(|()| true)
    }

    #[inline(always)]
    fn close(&mut self, cx: &mut Cx, bracket: u8, newline: Option<Str>) -> Result<()> {
        self.state.rules.depth -= 1;
        if newline.is_some() {
            self.new_line(cx, newline)?;
        }
        self.out.push(bracket);
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self, cx: &mut Cx, array: Array) -> Result<()> {
        if !self.open(cx, b"[]", array.is_empty())? {
            return Ok(());
        }
        for (index, element) in array.iter().enumerate() {
            if index > 0 {
                self.out.push(b',');
            }
            self.new_line(cx, self.state.array_newline)?;
            self.value(cx, element, false)?;
        }
        self.close(cx, b']', self.state.array_newline)
    }

    #[inline(never)]
    fn object(&mut self, cx: &mut Cx, hash: Hash) -> Result<()> {
        if !self.open(cx, b"{}", hash.is_empty())? {
            return Ok(());
        }
        // A `to_json` method may not add keys meanwhile.
        hash.begin_iteration();
        let outcome = self.members(cx, hash);
        hash.end_iteration();
        outcome?;
        self.close(cx, b'}', self.state.object_newline)
    }

    #[inline(always)]
    fn members(&mut self, cx: &mut Cx, hash: Hash) -> Result<()> {
        let (mut first_kind, mut is_checked) = (None, self.state.rules.allows_duplicate_key == Some(true));
        for (key, value) in hash.iter() {
            if first_kind.is_some() {
                self.out.push(b',');
            }
            // Only keys of different kinds can be written alike.
            if *first_kind.get_or_insert(key.class_key()) != key.class_key() && !is_checked {
                is_checked = true;
                let is_fatal = Value::bool(self.state.rules.allows_duplicate_key.is_some());
                call_library(cx, "check_keys", &[hash.value(), is_fatal])?;
            }
            self.new_line(cx, self.state.object_newline)?;
            self.key(cx, key)?;
            self.write(cx, self.state.space_before);
            self.out.push(b':');
            self.write(cx, self.state.space);
            self.value(cx, value, false)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, cx: &mut Cx, key: Value) -> Result<()> {
        if let Some(name) = key.as_symbol() {
            return self.symbol(cx, name);
        }
        match key.as_str() {
            Some(text) if key.class_key() == ClassKey::STRING && is_utf8(text) => self.string(cx, text),
            _ => self.other_key(cx, key),
        }
    }

    #[inline(always)]
    fn symbol(&mut self, cx: &mut Cx, name: Sym) -> Result<()> {
        let (bytes, rules) = (cx.symbol_bytes(name), self.state.rules);
        if bytes.is_ascii() && !rules.is_script_safe && cx.symbol_encoding(name).is_ascii_compatible() {
            quote(bytes, &mut self.out);
            return Ok(());
        }
        self.string(cx, cx.symbol_string(name))
    }

    /// A key is written as its `to_s`, by its own `to_json` if that is of a subclass of String.
    #[inline(never)]
    fn other_key(&mut self, cx: &mut Cx, key: Value) -> Result<()> {
        let hook = self.hook().filter(|_| !key.as_str().is_some_and(is_utf8));
        let key = hook.map_or(Ok(key), |hook| cx.call(hook, "call", &[key, Value::TRUE]))?;
        if self.state.rules.is_strict && key.as_str().is_none() && key.as_symbol().is_none() {
            return not_allowed(cx, key, cx.lookup_class(key).value(), "as object key in");
        }
        let name = if key.class_key() == ClassKey::STRING { key } else { cx.call(key, sym::TO_S, &[])? };
        match name.as_str() {
            Some(text) if name.class_key() == ClassKey::STRING => self.string(cx, text),
            Some(_) => self.value(cx, name, true),
            None => Err(cx.conversion_mismatch(key, "String", sym::TO_S, name)),
        }
    }

    fn document(mut self, cx: &mut Cx, value: Value, io: Value) -> Result<Value> {
        self.value(cx, value, false)?;
        let text = self.finish(cx)?.value();
        if io.is_truthy() { cx.call(io, "write", &[text]).map(|_| io) } else { Ok(text) }
    }
}

#[methods("JSON::Ext::Generator::State")]
impl Generating {
    #[method(singleton, "generate")]
    fn generate_with(cx: &mut Cx, _: Value, value: Value, options: Value, io: Value) -> Result<Value> {
        let mut state = State::default();
        state.configure(cx, options)?;
        Generator::new(state).document(cx, value, io)
    }

    #[method]
    fn generate(cx: &mut Cx, this: Value, value: Value, io: Option<Value>) -> Result<Value> {
        Generator::for_argument(cx, Some(this))?.document(cx, value, io.unwrap_or_default())
    }
}

// This goes into the module of each basic class.
#[methods("JSON::Ext::Generator::GeneratorMethods::Hash")]
impl Basics {
    #[method]
    fn to_json(cx: &mut Cx, this: Value, state: Option<Value>) -> Result<Str> {
        let mut generator = Generator::for_argument(cx, state)?;
        generator.basic(cx, this, false)?;
        generator.finish(cx)
    }
}

#[methods("JSON::Ext::Generator::GeneratorMethods::Object")]
impl Anything {
    #[method]
    fn to_json(cx: &mut Cx, this: Value, state: Option<Value>) -> Result<Str> {
        let (text, mut generator) = (cx.to_s(this)?, Generator::for_argument(cx, state)?);
        generator.string(cx, text)?;
        generator.finish(cx)
    }
}
