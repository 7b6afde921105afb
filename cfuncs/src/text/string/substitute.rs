//! The steps of `sub`, `gsub` and `scan`. `substitute.rb` has the methods, and the loops that yield.

use std::ops::Range;

use lazuli_interp::heap::string::Snapshot;
use lazuli_interp::{Cx, FromValue, Hash, Mut, Mutable, Native, Result, Str, Trace, Validity, Value, methods, raise};

use super::snapshot;
use crate::text::check_writable;
use crate::text::checks::check_unbroken;
use crate::text::regexp::{MatchData, Pattern, set_last_match};

/// The matches of a pattern that do not overlap, and the text with those so far replaced.
#[derive(Clone, Copy, Trace)]
struct Matches {
    pattern: Pattern,
    text: Str,
    next: usize,
    last: Option<MatchData>,
    replaced: Option<Str>,
    /// How much of the text `replaced` stands for.
    copied: usize,
}

impl Native for Matches {}

impl Matches {
    fn new(cx: &Cx, pattern: Pattern, text: Str) -> Matches {
        Matches { pattern, text: snapshot(cx, text), next: 0, last: None, replaced: None, copied: 0 }
    }

    fn next(&mut self, cx: &mut Cx) -> Result<Option<MatchData>> {
        if self.next > self.text.len() {
            return Ok(None);
        }
        cx.poll()?;
        let Some(found) = self.pattern.find(cx, self.text, self.next)? else { return Ok(None) };
        let Range { start, end } = found.range();
        let step = || self.text.encoding().char_len(&self.text.as_bytes(cx)[end..]).max(1);
        // After `\K` in a look-behind, a match can hold text and yet end where the search began.
        let is_stuck = start == end || end <= self.next;
        (self.next, self.last) = (if is_stuck { end + step() } else { end }, Some(found));
        Ok(self.last)
    }

    /// The result up to the last match, for its replacement to be appended to.
    fn before_match(&mut self, cx: &mut Cx) -> Result<Str> {
        let (text, Range { start, end }) = (self.text, self.last.map_or(0..0, |found| found.range()));
        let out = *self.replaced.get_or_insert_with(|| cx.string_with_capacity(text.len() + 16, text.encoding()));
        let copied = std::mem::replace(&mut self.copied, end);
        append_part(cx, out, text, copied..start.max(copied)).map(|()| out)
    }

    fn replace_match(&mut self, cx: &mut Cx, piece: Value) -> Result<()> {
        let (piece, out) = (cx.to_s(piece)?, self.before_match(cx)?);
        if piece.encoding() == out.encoding() || piece.is_ascii() && out.encoding().is_ascii_compatible() {
            out.append(cx, piece.as_bytes(cx));
            return Ok(());
        }
        out.concat(cx, piece)
    }

    /// The whole result, or `None` if nothing was replaced. It leaves the last match in `$~`.
    fn finish(&self, cx: &mut Cx) -> Result<Option<Str>> {
        set_last_match(cx, self.last);
        let Some(out) = self.replaced else { return Ok(None) };
        append_part(cx, out, self.text, self.copied..self.text.len())?;
        out.shrink_to_fit(cx);
        Ok(Some(out))
    }
}

#[derive(Clone, Copy)]
enum Replacement {
    Plain(Str),
    /// Has backslashes.
    Template(Str, Snapshot),
    Table(Hash),
}

impl FromValue for Replacement {
    fn from_value(cx: &mut Cx, given: Value) -> Result<Replacement> {
        if let Some(table) = if given.as_str().is_some() { None } else { cx.try_to_hash(given)? } {
            return Ok(Replacement::Table(table));
        }
        let text = cx.to_str(given)?;
        Ok(if text.as_bytes(cx).contains(&b'\\') {
            Replacement::Template(snapshot(cx, text), text.snapshot(cx))
        } else {
            Replacement::Plain(text)
        })
    }
}

/// Appends part of `source`.
fn append_part(cx: &mut Cx, out: Str, source: Str, range: Range<usize>) -> Result<()> {
    if out.encoding() != source.encoding() {
        return out.concat(cx, source.substring(cx, range));
    }
    let stays_ascii = out.known_validity() == Validity::Ascii && source.known_validity() == Validity::Ascii;
    out.append(cx, &source.as_bytes(cx)[range]);
    if stays_ascii {
        out.set_validity(Validity::Ascii);
    }
    Ok(())
}

/// Appends `template`, whose contents are `bytes`, with its references to the match filled in.
fn expand(cx: &mut Cx, out: Str, template: Str, bytes: &[u8], found: &MatchData) -> Result<()> {
    let (mut chars, text) = (template.encoding().chars(bytes), found.text());
    let offset = |chars: &lazuli_text::Chars| template.len() - chars.rest().len();
    let next_ascii = |chars: &mut lazuli_text::Chars| {
        chars.next().map(|(_, code)| code.and_then(|code| u8::try_from(code).ok()).unwrap_or_default())
    };
    let mut copied = 0;
    while let (start, Some(first)) = (offset(&chars), next_ascii(&mut chars)) {
        if first != b'\\' {
            continue;
        }
        cx.check_halt()?;
        cx.check_allocation(out.len())?;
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
                found.group(found.named_group(cx, &bytes[name_start..name_end])?)
            }
            _ => continue,
        };
        append_part(cx, out, template, copied..start)?;
        append_part(cx, out, source, range.unwrap_or_default())?;
        copied = offset(&chars);
    }
    append_part(cx, out, template, copied..template.len())
}

fn scanned(cx: &Cx, found: MatchData) -> Value {
    if found.size() == 1 { found.capture_at(cx, 0) } else { found.captures(cx, 1).value() }
}

/// Runs a step that may call Ruby on a copy, so that the cell is not written while it is borrowed.
fn step<T>(cx: &mut Cx, cell: Mutable<Matches>, work: impl FnOnce(&mut Cx, &mut Matches) -> T) -> T {
    let mut matches = *cell.read(cx);
    let outcome = work(cx, &mut matches);
    *cell.write(cx) = matches;
    outcome
}

#[methods("String")]
impl Substitute {
    /// The string with its first match or all of them replaced, or nil if there is none.
    #[method(primitive)]
    fn replaced(cx: &mut Cx, this: Str, replacement: Replacement, pattern: Pattern, all: bool) -> Result<Option<Str>> {
        let mut matches = Matches::new(cx, pattern, this);
        while let Some(found) = matches.next(cx)? {
            match replacement {
                Replacement::Plain(piece) => matches.replace_match(cx, piece.value())?,
                Replacement::Template(template, bytes) => {
                    let out = matches.before_match(cx)?;
                    expand(cx, out, template, &bytes, &found)?;
                }
                Replacement::Table(table) => {
                    let key = found.capture_at(cx, 0);
                    let piece = match table.get(cx, key)? {
                        Some(piece) => piece,
                        None => cx.call_original(table.value(), lazuli_interp::sym::INDEX, &[key])?,
                    };
                    matches.replace_match(cx, piece)?;
                }
            }
            if !all {
                break;
            }
        }
        matches.finish(cx)
    }

    #[method(primitive)]
    fn scanned(cx: &mut Cx, this: Str, pattern: Pattern) -> Result<Value> {
        check_unbroken(cx, this)?;
        let (mut matches, all) = (Matches::new(cx, pattern, this), cx.array(&[]));
        while let Some(found) = matches.next(cx)? {
            all.push(cx, scanned(cx, found));
        }
        matches.finish(cx).map(|_| all.value())
    }

    #[method(primitive)]
    fn matches(cx: &mut Cx, this: Str, pattern: Pattern, is_scan: bool) -> Result<Mutable<Matches>> {
        if is_scan {
            check_unbroken(cx, this)?;
        }
        Ok(cx.new_internal(Mut::new(Matches::new(cx, pattern, this))))
    }

    /// What the block gets for the next match, which is put in `$~`.
    #[method(primitive)]
    fn next_match(cx: &mut Cx, _: Str, matches: Mutable<Matches>, is_scan: bool) -> Result<Option<Value>> {
        let Some(found) = step(cx, matches, |cx, it| it.next(cx))? else { return Ok(None) };
        set_last_match(cx, Some(found));
        Ok(Some(if is_scan { scanned(cx, found) } else { found.capture_at(cx, 0) }))
    }

    /// Follows each run of the block, which may not resize the string.
    #[method(primitive)]
    fn after_match(cx: &mut Cx, this: Str, matches: Mutable<Matches>, piece: Option<Value>) -> Result<()> {
        if this.len() != matches.read(cx).text.len() {
            raise!(cx, RuntimeError, "string modified");
        }
        piece.map_or(Ok(()), |piece| step(cx, matches, |cx, it| it.replace_match(cx, piece)))
    }

    #[method(primitive)]
    fn end_matches(cx: &mut Cx, _: Str, matches: Mutable<Matches>) -> Result<Option<Str>> {
        let matches = *matches.read(cx);
        matches.finish(cx)
    }

    #[method(primitive)]
    fn writable(cx: &mut Cx, this: Str) -> Result<Str> {
        check_writable(cx, this).map(|()| this)
    }

    /// A plain String with the same contents.
    #[method(primitive)]
    fn copy(cx: &Cx, this: Str) -> Str {
        this.copy(cx)
    }
}
