//! The methods of Symbol. Most are String's, applied to the name.

use std::cmp::Ordering;

use lazuli_interp::{Array, Cx, Proc, Result, Str, Sym, Value, methods};
use lazuli_text::is_plain_symbol;

use super::encoding::{encoding_value, inspect_encoding};
use super::string::basic::{inspect, successor};
use super::string::slice::Slice;

#[methods("Symbol")]
impl Symbols {
    #[method(singleton)]
    fn all_symbols(cx: &Cx, _: Value) -> Array {
        cx.array_from(cx.all_symbols())
    }

    #[method("==", "===", pure, intrinsic = Identical)]
    fn equals(_: &Cx, this: Value, other: Value) -> bool {
        this == other
    }

    #[method("<=>", pure)]
    fn compare(cx: &Cx, this: Sym, other: Value) -> Option<Ordering> {
        let key = |name| (cx.symbol_bytes(name), cx.symbol_encoding(name).index());
        other.as_symbol().map(|other| key(this).cmp(&key(other)))
    }

    #[method("to_s", "id2name", pure)]
    fn to_s(cx: &Cx, this: Sym) -> Str {
        let text = cx.symbol_string(this);
        text.set_chilled(true);
        text.set_from_symbol(true);
        text
    }

    #[method]
    fn name(cx: &Cx, this: Sym) -> Str {
        cx.interned_string(cx.symbol_bytes(this), cx.symbol_encoding(this))
    }

    #[method("to_sym", "intern", pure, intrinsic = Itself)]
    fn to_sym(_: &Cx, this: Value) -> Value {
        this
    }

    #[method]
    fn to_proc(cx: &Cx, this: Sym) -> Proc {
        cx.symbol_proc(this)
    }

    #[method(pure)]
    fn inspect(cx: &Cx, this: Sym) -> Str {
        let name = cx.symbol_string(this);
        let is_readable = name.is_ascii() || name.encoding() == inspect_encoding(cx);
        let is_plain = is_readable && is_plain_symbol(name.as_bytes(cx), name.encoding());
        let shown = if is_plain { name } else { inspect(cx, name) };
        let prefixed = cx.string_with_capacity(1 + shown.len(), shown.encoding());
        prefixed.append(cx, b":");
        prefixed.append(cx, shown.as_bytes(cx));
        prefixed
    }

    #[method(pure)]
    fn encoding(cx: &Cx, this: Sym) -> Value {
        encoding_value(cx, cx.symbol_encoding(this))
    }

    #[method("length", "size", pure)]
    fn length(cx: &Cx, this: Sym) -> usize {
        cx.symbol_encoding(this).chars(cx.symbol_bytes(this)).count()
    }

    #[method("empty?", pure)]
    fn is_empty(cx: &Cx, this: Sym) -> bool {
        cx.symbol_bytes(this).is_empty()
    }

    #[method("succ", "next")]
    fn succ(cx: &mut Cx, this: Sym) -> Result<Sym> {
        cx.to_sym(successor(cx, cx.symbol_string(this)).value())
    }

    #[method("[]", "slice")]
    fn at(cx: &mut Cx, this: Sym, index: Value, count: Option<Value>) -> Result<Option<Str>> {
        Slice::at(cx, cx.symbol_string(this), index, count)
    }
}
