//! `String#split`, and `$;`.

use std::ops::Range;

use lazuli_interp::{Array, Cx, FromValue, Result, Str, Sym, Value, methods, raise, sym};
use lazuli_regexp::Search;

use super::search::find_bytes;
use super::snapshot;
use super::trim::is_space;
use crate::text::checks::{check_unbroken, common_encoding, to_i32};
use crate::text::regexp::{MatchData, Pattern, Regexp, as_regexp, find, set_last_match};

pub fn define_field_separator(cx: &Cx) {
    cx.define_global("$;", Value::NIL, None, Some(set_field_separator));
    cx.alias_global("$-F", "$;");
}

fn set_field_separator(cx: &mut Cx, name: Sym, value: Value) -> Result<Value> {
    if value.is_nil() {
        return Ok(value);
    }
    let pattern = if as_regexp(value).is_some() { Some(value) } else { cx.try_to_str(value)?.map(Str::value) };
    let Some(pattern) = pattern else { raise!(cx, TypeError, "value of {} must be String or Regexp", cx.text(name)) };
    cx.warn_in("deprecated", "non-nil '$;' is deprecated")?;
    Ok(pattern)
}

/// Collects every field but the last.
struct Splitter {
    text: Str,
    fields: Array,
    /// Where the next field starts.
    start: usize,
    cuts_left: usize,
}

impl Splitter {
    /// Ends a field at a separator. Returns whether there may be more cuts.
    fn cut(&mut self, cx: &mut Cx, separator: Range<usize>) -> Result<bool> {
        self.fields.push(cx, self.text.substring(cx, self.start..separator.start.max(self.start)).value());
        self.start = separator.end;
        self.cuts_left -= 1;
        cx.check_memory().map(|()| self.cuts_left > 0)
    }

    fn at_spaces(&mut self, cx: &mut Cx) -> Result<()> {
        let text = self.text;
        // The offset of the first character from `from` on that is, or is not, a space.
        let seek = |cx: &Cx, from: usize, wanted: bool| {
            let rest = &text.as_bytes(cx)[from..];
            let is_wanted = |code: u32| is_space(code) == wanted;
            from + if text.encoding().is_utf8() || lazuli_interp::position::is_narrow(text) {
                rest.iter().position(|&byte| is_wanted(byte.into())).unwrap_or(rest.len())
            } else {
                let skipped = text.encoding().chars(rest).take_while(|(_, code)| !is_wanted(code.unwrap_or(u32::MAX)));
                skipped.map(|(bytes, _)| bytes.len()).sum()
            }
        };
        self.start = seek(cx, 0, false);
        loop {
            let end = seek(cx, self.start, true);
            if end == text.len() || !self.cut(cx, end..seek(cx, end, false))? {
                return Ok(());
            }
        }
    }

    fn between_chars(&mut self, cx: &mut Cx) -> Result<()> {
        while self.start < self.text.len() {
            let end = self.start + self.text.encoding().char_len(&self.text.as_bytes(cx)[self.start..]);
            if !self.cut(cx, end..end)? {
                break;
            }
        }
        Ok(())
    }

    fn at_text(&mut self, cx: &mut Cx, separator: Str) -> Result<()> {
        while let Some(at) = find_bytes(cx, self.text, separator, self.start)?
            && self.cut(cx, at..at + separator.len())?
        {}
        Ok(())
    }

    /// Returns the match at which the limit was reached. `causes` gets the match behind each field.
    fn at_matches(
        &mut self,
        cx: &mut Cx,
        regexp: lazuli_interp::Gc<Regexp>,
        causes: Option<Array>,
    ) -> Result<Option<MatchData>> {
        if self.text.is_empty() && !regexp.is_blank(cx) {
            // It has no fields, but its encoding must still suit the Regexp.
            find(cx, regexp, self.text, Search::Forward(0))?;
        }
        let mut from = 0;
        while self.start < self.text.len()
            && let Some(found) = find(cx, regexp, self.text, Search::Forward(from))?
        {
            // An empty match does not end an empty field.
            if found.range().end == self.start {
                from = self.start + self.text.encoding().char_len(&self.text.as_bytes(cx)[self.start..]);
                continue;
            }
            let may_go_on = self.cut(cx, found.range())?;
            (1..found.size())
                .filter_map(|number| found.capture(cx, number))
                .for_each(|it| self.fields.push(cx, it.value()));
            if let Some(causes) = causes {
                let cause = set_last_match(cx, Some(found)).map_or(Value::NIL, lazuli_interp::Gc::value);
                (causes.len()..self.fields.len()).for_each(|_| causes.push(cx, cause));
            }
            if !may_go_on {
                return Ok(Some(found));
            }
            from = self.start;
        }
        Ok(None)
    }
}

/// `None` stands for runs of spaces.
fn to_separator(cx: &mut Cx, mut separator: Value) -> Result<Option<Pattern>> {
    if separator.is_nil() {
        separator = cx.global(sym::FIELD_SEPARATOR)?;
        if !separator.is_nil() {
            cx.warn_in("deprecated", "$; is set to non-nil value")?;
        }
    }
    separator.non_nil().map(|it| Pattern::from_value(cx, it)).transpose()
}

/// With `records`, a Regexp leaves the outcome of its last search in `$~`.
fn split(
    cx: &mut Cx,
    this: Str,
    separator: Value,
    limit: Value,
    records: bool,
    causes: Option<Array>,
) -> Result<Array> {
    let limit = to_i32(cx, limit)?;
    if limit == 1 {
        return Ok(cx.array_from((!this.is_empty()).then(|| this.copy(cx))));
    }
    let separator = to_separator(cx, separator)?;
    let text = if matches!(separator, Some(Pattern::Regexp(_))) { snapshot(cx, this) } else { this };
    let cuts_left = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let mut splitter = Splitter { text, fields: cx.array(&[]), start: 0, cuts_left };
    check_unbroken(cx, text)?;
    match separator {
        None => splitter.at_spaces(cx)?,
        Some(Pattern::Regexp(regexp)) => {
            let last_match = splitter.at_matches(cx, regexp, causes)?;
            if records && !regexp.is_blank(cx) {
                set_last_match(cx, last_match);
            }
        }
        Some(Pattern::Text(separator)) => {
            check_unbroken(cx, separator)?;
            common_encoding(cx, text, separator)?;
            match separator.encoding().decode(separator.as_bytes(cx)) {
                None => splitter.between_chars(cx)?,
                Some((0x20, len)) if len == separator.len() => splitter.at_spaces(cx)?,
                Some(_) => splitter.at_text(cx, separator)?,
            }
        }
    }
    let Splitter { fields, start, .. } = splitter;
    if !text.is_empty() && (limit != 0 || start < text.len()) {
        fields.push(cx, text.substring(cx, start..text.len()).value());
    }
    while limit == 0 && fields.last().and_then(Value::as_str).is_some_and(Str::is_empty) {
        fields.pop();
    }
    Ok(fields)
}

#[methods("String")]
impl Split {
    #[method(primitive)]
    fn fields(cx: &mut Cx, this: Str, separator: Value, limit: Value) -> Result<Array> {
        split(cx, this, separator, limit, false, None)
    }

    #[method(primitive)]
    fn fields_between_matches(cx: &mut Cx, this: Str, separator: Value, limit: Value) -> Result<Array> {
        split(cx, this, separator, limit, true, None)
    }

    #[method(primitive)]
    fn fields_and_matches(cx: &mut Cx, this: Str, separator: Value, limit: Value, causes: Array) -> Result<Array> {
        let fields = split(cx, this, separator, limit, true, Some(causes))?;
        causes.push(cx, cx.last_match());
        Ok(fields)
    }

    /// Sets `$~` for the field at `index`. The last of `causes` serves for all past it.
    #[method(primitive)]
    fn recall_match(cx: &mut Cx, _: Str, causes: Array, index: i64) {
        cx.set_last_match(causes.get(index as usize).or(causes.last()).unwrap_or(Value::NIL));
    }
}
