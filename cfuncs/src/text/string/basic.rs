//! Making, copying, measuring and showing strings.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::heap::ClassKey;
use lazuli_interp::position::char_count;
use lazuli_interp::{Args, Core, Cx, Encoding, Result, Str, Sym, Value, methods, raise};
use lazuli_text::{dump, inspect_string, succ};

use crate::text::checks::{broken_error, check_ascii_compatible, common_encoding};
use crate::text::encoding::inspect_encoding;
use crate::text::{OrRaise, check_writable, encoding_value, to_encoding};

/// Whether the string is of no subclass and has no state besides its text.
fn is_bare(cx: &Cx, text: Str) -> bool {
    text.value().class_key() == ClassKey::STRING && cx.ivars(text.value()).is_empty()
}

fn duplicate(cx: &mut Cx, text: Str) -> Result<Str> {
    let copy = cx.allocate_string(cx.class_of(text.value()));
    copy.replace(cx, text);
    Ok(copy)
}

pub fn inspect(cx: &Cx, text: Str) -> Str {
    let encoding = inspect_encoding(cx);
    cx.string_in(&inspect_string(text.as_bytes(cx), text.encoding(), encoding), encoding)
}

pub fn successor(cx: &Cx, text: Str) -> Str {
    cx.string_in(&succ::succ(text.as_bytes(cx), text.encoding()), text.encoding())
}

#[methods("String")]
impl Basic {
    #[method(singleton)]
    fn try_convert(cx: &mut Cx, _: Value, value: Value) -> Result<Option<Str>> {
        cx.try_to_str(value)
    }

    #[method(private)]
    fn initialize(cx: &mut Cx, this: Str, source: Option<Str>, keywords: Keywords) -> Result<Str> {
        let [encoding, capacity] = match keywords.0 {
            Some(_) => keywords.only(cx, ["encoding", "capacity"])?.map(|it| it.and_then(Value::non_nil)),
            None => [None; 2],
        };
        let encoding = encoding.map(|it| to_encoding(cx, it)).transpose()?;
        let capacity = capacity.map(|it| cx.to_i64(it)).transpose()?.map(|it| it.max(0) as usize);
        if source.is_some() || encoding.is_some() || capacity.is_some() {
            check_writable(cx, this)?;
        }
        if let Some(source) = source {
            this.replace(cx, source);
        }
        encoding.inspect(|&encoding| this.set_encoding(encoding));
        if let Some(capacity) = capacity {
            cx.check_allocation(capacity)?;
            this.expect_capacity(cx, capacity);
        }
        Ok(this)
    }

    #[method]
    #[method("initialize_copy", private)]
    fn replace(cx: &mut Cx, this: Str, source: Value) -> Result<Str> {
        check_writable(cx, this)?;
        let source = cx.to_str(source)?;
        cx.check_mutable(this.value())?;
        this.replace(cx, source);
        Ok(this)
    }

    #[method]
    fn clear(cx: &mut Cx, this: Str) -> Result<Str> {
        check_writable(cx, this)?;
        this.resize(cx, 0);
        this.shrink_to_fit(cx);
        Ok(this)
    }

    #[method]
    fn dup(cx: &mut Cx, this: Str) -> Result<Value> {
        match (!is_bare(cx, this)).then(|| cx.find_original(cx.core(Core::Object), cx.intern("dup"))).flatten() {
            Some(general) => cx.invoke(general, this.value(), Args::new(&[]), None),
            None => Ok(this.copy(cx).value()),
        }
    }

    #[method(primitive)]
    fn snapshot(cx: &Cx, this: Str) -> Str {
        super::snapshot(cx, this)
    }

    #[method(singleton, primitive)]
    fn convert(_: &Cx, _: Value, text: Str) -> Str {
        text
    }

    #[method("+@")]
    fn unfrozen(cx: &mut Cx, this: Str) -> Result<Str> {
        match this.value().is_frozen() || this.is_chilled() {
            true if this.value().class_key() == ClassKey::STRING => Ok(this.copy(cx)),
            true => duplicate(cx, this),
            false => Ok(this),
        }
    }

    #[method("-@", "dedup")]
    fn dedup(cx: &mut Cx, this: Str) -> Result<Value> {
        Ok(match () {
            () if is_bare(cx, this) && this.value().is_frozen() => cx.intern_frozen(this).value(),
            () if is_bare(cx, this) => cx.interned_string(this.as_bytes(cx), this.encoding()).value(),
            () if this.value().is_frozen() => this.value(),
            () if cx.class_of(this.value()) == cx.core(Core::String) => {
                cx.interned_string(this.as_bytes(cx), this.encoding()).value()
            }
            () => duplicate(cx, this)?.value().freeze(),
        })
    }

    #[method("to_s", "to_str", intrinsic = StringToS)]
    fn to_s(cx: &Cx, this: Str) -> Str {
        if cx.class_of(this.value()) == cx.core(Core::String) { this } else { this.copy(cx) }
    }

    #[method("to_sym", "intern")]
    fn to_sym(cx: &mut Cx, this: Str) -> Result<Sym> {
        cx.to_sym(this.value())
    }

    #[method("length", "size", pure, intrinsic = StringSize)]
    fn length(cx: &Cx, this: Str) -> usize {
        char_count(cx, this)
    }

    #[method("empty?", pure, intrinsic = StringIsEmpty)]
    fn is_empty(_: &Cx, this: Str) -> bool {
        this.is_empty()
    }

    #[method]
    fn ord(cx: &mut Cx, this: Str) -> Result<u32> {
        match this.encoding().decode(this.as_bytes(cx)) {
            Some((code, _)) => Ok(code),
            None if this.is_empty() => raise!(cx, ArgumentError, "empty string"),
            None => Err(broken_error(cx, this.encoding())),
        }
    }

    #[fast_path(ord, pure)]
    fn first_code(cx: &Cx, this: Str) -> Option<u32> {
        this.encoding().decode(this.as_bytes(cx)).map(|(code, _)| code)
    }

    #[method]
    fn chr(cx: &Cx, this: Str) -> Str {
        this.substring(cx, 0..this.encoding().char_len(this.as_bytes(cx)))
    }

    #[method(pure)]
    fn inspect(cx: &Cx, this: Str) -> Str {
        inspect(cx, this)
    }

    #[method(pure)]
    fn dump(cx: &Cx, this: Str) -> Str {
        let encoding = if this.encoding().is_ascii_compatible() { this.encoding() } else { Encoding::BINARY };
        cx.string_in(&dump::dump(this.as_bytes(cx), this.encoding()), encoding)
    }

    #[method]
    fn undump(cx: &mut Cx, this: Str) -> Result<Str> {
        check_ascii_compatible(cx, this)?;
        let (bytes, encoding) = dump::undump(this.as_bytes(cx), this.encoding()).or_raise(cx)?;
        Ok(cx.string_in(&bytes, encoding))
    }

    #[method(primitive)]
    fn common_encoding(cx: &mut Cx, this: Str, other: Str) -> Result<Value> {
        common_encoding(cx, this, other).map(|encoding| encoding_value(cx, encoding))
    }

    #[method("succ", "next", pure)]
    fn succ(cx: &Cx, this: Str) -> Str {
        successor(cx, this)
    }

    #[method("succ!", "next!")]
    fn succ_in_place(cx: &mut Cx, this: Str) -> Result<Str> {
        check_writable(cx, this)?;
        let next = succ::succ(this.as_bytes(cx), this.encoding());
        this.set_bytes(cx, &next);
        Ok(this)
    }
}
