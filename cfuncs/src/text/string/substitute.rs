//! `sub`, `gsub` and `scan`.
//!
//! They yield from Rust: each step has a search to pay for, and has to set the caller's `$~`.

use std::ops::Range;

use lazuli_interp::{Block, Cx, FromValue, Hash, Result, Str, Validity, Value, methods, raise};

use super::snapshot;
use crate::text::check_writable;
use crate::text::checks::check_unbroken;
use crate::text::regexp::{MatchData, Pattern, set_last_match};

/// The matches of a pattern that do not overlap.
struct Matches {
    pattern: Pattern,
    text: Str,
    next: usize,
    last: Option<MatchData>,
}

impl Matches {
    fn new(cx: &Cx, pattern: Pattern, text: Str) -> Matches {
        Matches { pattern, text: snapshot(cx, text), next: 0, last: None }
    }

    fn next(&mut self, cx: &mut Cx) -> Result<Option<MatchData>> {
        if self.next > self.text.len() {
            return Ok(None);
        }
        cx.poll()?;
        let Some(found) = self.pattern.find(cx, self.text, self.next)? else { return Ok(None) };
        let Range { start, end } = found.range();
        let step = || self.text.encoding().char_len(&self.text.bytes()[end..]).max(1);
        (self.next, self.last) = (if start == end { end + step() } else { end }, Some(found));
        Ok(self.last)
    }

    /// Yields for the last match. The block may not resize `original`.
    fn yield_to(&self, cx: &mut Cx, block: Block, value: Value, original: Str) -> Result<Value> {
        set_last_match(cx, self.last);
        let result = cx.yield_to(block, &[value])?;
        if original.len() != self.text.len() {
            raise!(cx, RuntimeError, "string modified");
        }
        Ok(result)
    }
}

#[derive(Clone, Copy)]
enum Replacement {
    Plain(Str),
    /// Has backslashes.
    Template(Str),
    Table(Hash),
    Block(Block),
}

impl Replacement {
    fn new(cx: &mut Cx, given: Option<Value>, block: Option<Block>) -> Result<Option<Replacement>> {
        let Some(given) = given else { return Ok(block.map(Replacement::Block)) };
        if let Some(table) = if given.as_str().is_some() { None } else { cx.try_to_hash(given)? } {
            return Ok(Some(Replacement::Table(table)));
        }
        let text = cx.to_str(given)?;
        Ok(Some(if text.bytes().contains(&b'\\') { Replacement::Template(text) } else { Replacement::Plain(text) }))
    }
}

/// Appends part of `source`.
fn append_part(cx: &mut Cx, out: Str, source: Str, range: Range<usize>) -> Result<()> {
    if out.encoding() != source.encoding() {
        return out.concat(cx, source.substring(cx, range));
    }
    let stays_ascii = out.known_validity() == Validity::Ascii && source.known_validity() == Validity::Ascii;
    out.append(cx, &source.bytes()[range]);
    if stays_ascii {
        out.set_validity(Validity::Ascii);
    }
    Ok(())
}

/// Appends `template`, with its references to the match filled in.
fn expand(cx: &mut Cx, out: Str, template: Str, found: &MatchData) -> Result<()> {
    let (mut chars, text) = (template.encoding().chars(template.bytes()), found.text());
    let offset = |chars: &lazuli_text::Chars| template.len() - chars.rest().len();
    let next_ascii = |chars: &mut lazuli_text::Chars| {
        chars.next().map(|(_, code)| code.and_then(|code| u8::try_from(code).ok()).unwrap_or_default())
    };
    let mut copied = 0;
    while let (start, Some(first)) = (offset(&chars), next_ascii(&mut chars)) {
        if first != b'\\' {
            continue;
        }
        let (mut source, second_start) = (text, offset(&chars));
        let range = match next_ascii(&mut chars) {
            Some(b'0' | b'&') => Some(found.range()),
            Some(digit @ b'1'..=b'9') => found.group(usize::from(digit - b'0')).filter(|_| found.names().is_empty()),
            Some(b'`') => Some(0..found.range().start),
            Some(b'\'') => Some(found.range().end..text.len()),
            Some(b'+') => found.last_group().and_then(|number| found.group(number)),
            Some(b'\\') => {
                source = template;
                Some(start..second_start)
            }
            Some(b'k') if next_ascii(&mut chars.clone()) == Some(b'<') => {
                chars.next();
                let name_start = offset(&chars);
                let mut rest = std::iter::from_fn(|| Some((offset(&chars), next_ascii(&mut chars)?)));
                let Some((name_end, _)) = rest.find(|&(_, byte)| byte == b'>') else {
                    raise!(cx, RuntimeError, "invalid group name reference format");
                };
                found.group(found.named_group(cx, &template.bytes()[name_start..name_end])?)
            }
            _ => continue,
        };
        append_part(cx, out, template, copied..start)?;
        append_part(cx, out, source, range.unwrap_or_default())?;
        copied = offset(&chars);
    }
    append_part(cx, out, template, copied..template.len())
}

/// The string with up to `limit` matches replaced, or `None` if there is no match.
fn substitute(cx: &mut Cx, this: Str, pattern: Value, replacement: Replacement, limit: usize) -> Result<Option<Str>> {
    let pattern = Pattern::from_value(cx, pattern)?;
    let mut matches = Matches::new(cx, pattern, this);
    let (text, mut copied, mut out) = (matches.text, 0, None);
    for _ in 0..limit {
        let Some(found) = matches.next(cx)? else { break };
        let out = *out.get_or_insert_with(|| cx.string_with_capacity(text.len() + 16, text.encoding()));
        let Range { start, end } = found.range();
        append_part(cx, out, text, copied..start.max(copied))?;
        copied = end;
        let piece = match replacement {
            Replacement::Plain(piece) => piece.value(),
            Replacement::Template(template) => {
                expand(cx, out, template, &found)?;
                continue;
            }
            Replacement::Table(table) => {
                cx.call_original(table.value(), lazuli_interp::sym::INDEX, &[found.capture_at(cx, 0)])?
            }
            Replacement::Block(block) => matches.yield_to(cx, block, found.capture_at(cx, 0), this)?,
        };
        let piece = cx.to_s(piece)?;
        if piece.encoding() == out.encoding() || piece.is_ascii() && out.encoding().is_ascii_compatible() {
            out.append(cx, piece.bytes());
        } else {
            out.concat(cx, piece)?;
        }
    }
    set_last_match(cx, matches.last);
    out.map(|out| append_part(cx, out, text, copied..text.len()).map(|()| out)).transpose()
}

fn substitute_in_place(
    cx: &mut Cx,
    this: Str,
    pattern: Value,
    replacement: Replacement,
    limit: usize,
) -> Result<Value> {
    check_writable(cx, this)?;
    let Some(result) = substitute(cx, this, pattern, replacement, limit)? else { return Ok(Value::NIL) };
    cx.check_mutable(this.value())?;
    this.replace(cx, result);
    Ok(this.value())
}

fn required_replacement(cx: &mut Cx, given: Option<Value>, block: Option<Block>) -> Result<Replacement> {
    Replacement::new(cx, given, block)?.ok_or_else(|| cx.arity_error(1, 2, Some(2)))
}

fn enumerator(cx: &mut Cx, this: Str, name: &str, pattern: Value) -> Result<Value> {
    cx.call_original(this.value(), "to_enum", &[cx.intern(name).value(), pattern])
}

#[methods("String")]
impl Substitute {
    #[method(specials)]
    fn sub(cx: &mut Cx, this: Str, pattern: Value, given: Option<Value>, block: Option<Block>) -> Result<Str> {
        let replacement = required_replacement(cx, given, block)?;
        // The block may change the receiver.
        let text = if block.is_some() { snapshot(cx, this) } else { this };
        Ok(substitute(cx, text, pattern, replacement, 1)?.unwrap_or_else(|| text.copy(cx)))
    }

    #[method("sub!", specials)]
    fn sub_in_place(
        cx: &mut Cx,
        this: Str,
        pattern: Value,
        given: Option<Value>,
        block: Option<Block>,
    ) -> Result<Value> {
        let replacement = required_replacement(cx, given, block)?;
        substitute_in_place(cx, this, pattern, replacement, 1)
    }

    #[method(specials)]
    fn gsub(cx: &mut Cx, this: Str, pattern: Value, given: Option<Value>, block: Option<Block>) -> Result<Value> {
        let Some(replacement) = Replacement::new(cx, given, block)? else {
            return enumerator(cx, this, "gsub", pattern);
        };
        Ok(substitute(cx, this, pattern, replacement, usize::MAX)?.unwrap_or_else(|| this.copy(cx)).value())
    }

    #[method("gsub!", specials)]
    fn gsub_in_place(
        cx: &mut Cx,
        this: Str,
        pattern: Value,
        given: Option<Value>,
        block: Option<Block>,
    ) -> Result<Value> {
        cx.check_mutable(this.value())?;
        let Some(replacement) = Replacement::new(cx, given, block)? else {
            return enumerator(cx, this, "gsub!", pattern);
        };
        substitute_in_place(cx, this, pattern, replacement, usize::MAX)
    }

    #[method(specials)]
    fn scan(cx: &mut Cx, this: Str, pattern: Pattern, block: Option<Block>) -> Result<Value> {
        check_unbroken(cx, this)?;
        let (mut matches, all) = (Matches::new(cx, pattern, this), cx.array(&[]));
        while let Some(found) = matches.next(cx)? {
            let item = if found.size() == 1 { found.capture_at(cx, 0) } else { found.captures(cx, 1).value() };
            match block {
                Some(block) => _ = matches.yield_to(cx, block, item, this)?,
                None => all.push(cx, item),
            }
        }
        set_last_match(cx, matches.last);
        Ok(if block.is_some() { this.value() } else { all.value() })
    }
}
