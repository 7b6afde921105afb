//! Arrays as text: `inspect` and `join`.

use lazuli_interp::{Array, Cx, Encoding, Result, Str, Value, methods, raise, sym};

use crate::base::guard_recursion;
use crate::collections::contents::Listing;

struct Joiner {
    text: Str,
    separator: Option<Str>,
    has_pieces: bool,
}

impl Joiner {
    fn add_all(&mut self, cx: &mut Cx, array: Array) -> Result<()> {
        for (index, value) in array.iter().enumerate() {
            if let Some(separator) = self.separator.filter(|_| index > 0) {
                self.text.concat(cx, separator)?;
            }
            self.add(cx, value)?;
        }
        Ok(())
    }

    fn add(&mut self, cx: &mut Cx, value: Value) -> Result<()> {
        let piece = if let Some(text) = value.as_str() {
            text
        } else if value.is_fixnum() {
            cx.to_s(value)?
        } else if value.as_array().is_none()
            && let Some(text) = cx.try_to_str(value)?
        {
            text
        } else if let Some(nested) = cx.try_to_ary(value)? {
            // Even an empty one counts as the first piece, whose encoding the result takes.
            self.has_pieces |= nested.is_empty();
            return guard_recursion(cx, cx.intern("join"), value, Value::NIL, |cx, is_recursive| {
                if is_recursive { raise!(cx, ArgumentError, "recursive array join") } else { self.add_all(cx, nested) }
            });
        } else {
            cx.to_s(value)?
        };
        if !std::mem::replace(&mut self.has_pieces, true) && self.text.is_empty() {
            self.text.set_encoding(piece.encoding());
        }
        self.text.concat(cx, piece)
    }
}

#[methods("Array")]
impl Text {
    #[method("inspect", "to_s")]
    fn inspect(cx: &mut Cx, this: Array) -> Result<Str> {
        guard_recursion(cx, sym::INSPECT, this.value(), Value::NIL, |cx, is_recursive| {
            let mut listing = Listing::new(cx, if is_recursive { "[..." } else { "[" });
            listing.show_all(cx, this.iter().take_while(|_| !is_recursive))?;
            Ok(listing.close(cx, "]"))
        })
    }

    #[method]
    fn join(cx: &mut Cx, this: Array, separator: Option<Value>) -> Result<Str> {
        let mut separator = separator.unwrap_or_default();
        if separator.is_nil() {
            separator = cx.global(sym::OUTPUT_SEPARATOR)?;
            if !separator.is_nil() {
                cx.warn_in("deprecated", "$, is set to non-nil value")?;
            }
        }
        let separator = separator.non_nil().filter(|_| !this.is_empty()).map(|it| cx.to_str(it)).transpose()?;
        let lens = this.as_slice(cx).iter().filter_map(|value| value.as_str()).map(Str::len);
        let between = separator.map_or(0, |it| it.len().saturating_mul(this.len().saturating_sub(1)));
        let least = lens.fold(between, usize::saturating_add);
        cx.check_allocation(least)?;
        let text = cx.string_with_capacity(least, Encoding::US_ASCII);
        Joiner { text, separator, has_pieces: false }.add_all(cx, this)?;
        Ok(text)
    }
}
