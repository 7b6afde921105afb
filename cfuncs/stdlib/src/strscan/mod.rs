//! `strscan`. A match allocates nothing but the String that it returns.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use lazuli_cfuncs::text::find_bytes;
use lazuli_cfuncs::text::regexp::{as_regexp, find_in_tail};
use lazuli_interp::{Allocator, Core, Cx, Encoding, Gc, Native, Result, Str, Trace, Value, methods, raise};

use crate::support::error;

#[derive(Default, Trace)]
struct StringScanner {
    text: Cell<Value>,
    /// What was tried last, if that was a Regexp.
    regexp: Cell<Value>,
    #[trace(unsafe_skip)]
    place: Place,
}

#[derive(Default)]
struct Place {
    /// In bytes. It is past the end if the string has shrunk.
    at: Cell<usize>,
    before_match: Cell<usize>,
    is_matched: Cell<bool>,
    has_fixed_anchor: Cell<bool>,
    groups: RefCell<Vec<Option<Range<usize>>>>,
}

impl Place {
    fn copy_from(&self, other: &Place) {
        self.at.set(other.at.get());
        self.before_match.set(other.before_match.get());
        self.is_matched.set(other.is_matched.get());
        self.has_fixed_anchor.set(other.has_fixed_anchor.get());
        self.groups.replace(other.groups.clone().into_inner());
    }
}

impl Native for StringScanner {}

type This = Gc<StringScanner>;

pub fn define(cx: &mut Cx) -> Result<()> {
    let class = cx.define_class("StringScanner", Core::Object);
    cx.set_allocator(class, Allocator::Custom(|cx, class| Ok(cx.new_native(class, StringScanner::default()).value())));
    for methods in [Matching::METHODS, Moving::METHODS, Results::METHODS] {
        cx.define_builtins(methods);
    }
    Ok(())
}

#[inline(always)]
fn text_of(cx: &mut Cx, this: This) -> Result<Str> {
    this.text.get().as_str().ok_or_else(|| cx.error(Core::ArgumentError, "uninitialized StringScanner object"))
}

#[inline(always)]
fn rest_of(cx: &mut Cx, this: This) -> Result<&[u8]> {
    Ok(text_of(cx, this)?.as_bytes(cx).get(this.place.at.get()..).unwrap_or_default())
}

fn set_text(this: This, text: Str) {
    this.touch();
    this.text.set(text.value());
}

/// As much of `range` as the string still has.
#[inline(always)]
fn part(cx: &Cx, this: This, range: Range<usize>) -> Option<Str> {
    let text = this.text.get().as_str().filter(|text| range.start <= text.len())?;
    Some(text.substring(cx, range.start..range.end.clamp(range.start, text.len())))
}

#[inline(always)]
fn group(this: This, index: usize) -> Option<Range<usize>> {
    this.place.is_matched.get().then(|| this.place.groups.borrow().get(index)?.clone())?
}

#[inline(always)]
fn note_match(this: This, next: usize) {
    this.place.is_matched.set(true);
    this.place.before_match.set(this.place.at.replace(next));
}

#[inline(always)]
fn forget_match(this: This) {
    this.place.is_matched.set(false);
    this.regexp.set(Value::NIL);
}

#[inline(always)]
fn set_whole_match(this: This, range: Range<usize>) {
    let mut groups = this.place.groups.borrow_mut();
    groups.clear();
    groups.push(Some(range));
}

/// Moves on by `len` bytes, as if they had matched.
#[inline(always)]
fn take(this: This, len: Option<usize>) -> Option<Range<usize>> {
    forget_match(this);
    let range = this.place.at.get()..this.place.at.get() + len?;
    set_whole_match(this, range.clone());
    note_match(this, range.end);
    Some(range)
}

/// On a match, the range from the scanner's place to the match's end.
#[inline(always)]
fn search(cx: &mut Cx, this: This, pattern: Value, is_anchored: bool, advances: bool) -> Result<Option<Range<usize>>> {
    let regexp = as_regexp(pattern);
    let needle = if regexp.is_none() { Some(cx.to_str(pattern)?) } else { None };
    let (text, start) = (text_of(cx, this)?, this.place.at.get());
    this.place.is_matched.set(false);
    let tried = regexp.map_or(Value::NIL, Gc::value);
    if this.regexp.replace(tried) != tried {
        this.touch();
    }
    let Some(rest) = text.as_bytes(cx).get(start..) else { return Ok(None) };
    let end = if let Some(regexp) = regexp {
        find_in_tail(cx, regexp, text, start, (is_anchored, this.place.has_fixed_anchor.get()), &this.place.groups)?
    } else if let Some(needle) = needle {
        if text.common_encoding(needle).is_none() {
            return Err(cx.incompatible_encodings(text.encoding(), needle.encoding()));
        }
        let found = if is_anchored || needle.is_empty() {
            rest.starts_with(needle.as_bytes(cx)).then_some(0)
        } else {
            find_bytes(cx, text, needle, start)?.map(|at| at - start)
        };
        let Some(skipped) = found else { return Ok(None) };
        set_whole_match(this, start + skipped..start + skipped + needle.len());
        Some(start + skipped + needle.len())
    } else {
        None
    };
    let Some(end) = end.map(|end| end.max(start)) else { return Ok(None) };
    note_match(this, if advances { end } else { start });
    Ok(Some(start..end))
}

#[inline(always)]
fn search_text(cx: &mut Cx, this: This, pattern: Value, is_anchored: bool, advances: bool) -> Result<Option<Str>> {
    Ok(search(cx, this, pattern, is_anchored, advances)?.and_then(|range| part(cx, this, range)))
}

#[inline(always)]
fn search_len(cx: &mut Cx, this: This, pattern: Value, is_anchored: bool, advances: bool) -> Result<Option<usize>> {
    Ok(search(cx, this, pattern, is_anchored, advances)?.map(|range| range.len()))
}

#[methods("StringScanner")]
impl Matching {
    #[method]
    fn scan(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<Str>> {
        search_text(cx, this, pattern, true, true)
    }

    #[method]
    fn check(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<Str>> {
        search_text(cx, this, pattern, true, false)
    }

    #[method]
    fn skip(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<usize>> {
        search_len(cx, this, pattern, true, true)
    }

    #[method("match?")]
    fn is_match(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<usize>> {
        search_len(cx, this, pattern, true, false)
    }

    #[method]
    fn scan_until(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<Str>> {
        search_text(cx, this, pattern, false, true)
    }

    #[method]
    fn check_until(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<Str>> {
        search_text(cx, this, pattern, false, false)
    }

    #[method]
    fn skip_until(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<usize>> {
        search_len(cx, this, pattern, false, true)
    }

    #[method("exist?")]
    fn exists(cx: &mut Cx, this: Gc<StringScanner>, pattern: Value) -> Result<Option<usize>> {
        search_len(cx, this, pattern, false, false)
    }

    #[method]
    fn getch(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Option<Str>> {
        let (encoding, rest) = (text_of(cx, this)?.encoding(), rest_of(cx, this)?);
        let len = (!rest.is_empty()).then(|| encoding.char_len(rest));
        Ok(take(this, len).and_then(|range| part(cx, this, range)))
    }

    #[method]
    fn get_byte(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Option<Str>> {
        Ok(take(this, rest_of(cx, this)?.first().map(|_| 1)).and_then(|range| part(cx, this, range)))
    }

    #[method]
    fn scan_byte(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Option<u8>> {
        let byte = rest_of(cx, this)?.first().copied();
        take(this, byte.map(|_| 1));
        Ok(byte)
    }

    /// The text of an integer, with its sign and any `0x`.
    #[method(primitive)]
    fn scan_digits(cx: &mut Cx, this: Gc<StringScanner>, is_hex: bool) -> Result<Option<Str>> {
        let (encoding, rest) = (text_of(cx, this)?.encoding(), rest_of(cx, this)?);
        if !encoding.is_ascii_compatible() {
            raise!(cx, CompatibilityError, "ASCII incompatible encoding: {}", encoding.name());
        }
        let is_digit = |byte: &&u8| if is_hex { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
        let mut start = usize::from(matches!(rest, [b'+' | b'-', ..]));
        if is_hex && matches!(&rest[start..], [b'0', b'x', digit, ..] if is_digit(&digit)) {
            start += 2;
        }
        let digits = rest[start..].iter().take_while(is_digit).count();
        Ok(take(this, (digits > 0).then_some(start + digits)).and_then(|range| part(cx, this, range)))
    }
}

#[methods("StringScanner")]
impl Moving {
    #[method(private)]
    fn initialize(cx: &mut Cx, this: Gc<StringScanner>, text: Str, options: Option<Value>) {
        let fixed = options.and_then(|it| it.as_hash()?.get_immediate(cx, cx.intern("fixed_anchor").value()));
        set_text(this, text);
        this.place.has_fixed_anchor.set(fixed.is_some_and(Value::is_truthy));
    }

    #[method(private)]
    fn initialize_copy(_: &mut Cx, this: Gc<StringScanner>, original: Gc<StringScanner>) -> Gc<StringScanner> {
        this.touch();
        this.text.set(original.text.get());
        this.regexp.set(original.regexp.get());
        this.place.copy_from(&original.place);
        this
    }

    #[method]
    fn string(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Str> {
        text_of(cx, this)
    }

    #[method("string=")]
    fn set_string(cx: &mut Cx, this: Gc<StringScanner>, text: Str) -> Result<Str> {
        set_text(this, text);
        Self::reset(cx, this).map(|_| text)
    }

    #[method("fixed_anchor?")]
    fn has_fixed_anchor(_: &mut Cx, this: Gc<StringScanner>) -> bool {
        this.place.has_fixed_anchor.get()
    }

    #[method("pos", "pointer")]
    fn pos(cx: &mut Cx, this: Gc<StringScanner>) -> Result<usize> {
        text_of(cx, this).map(|_| this.place.at.get())
    }

    #[method("pos=", "pointer=")]
    fn set_pos(cx: &mut Cx, this: Gc<StringScanner>, at: i64) -> Result<i64> {
        let len = text_of(cx, this)?.len() as i64;
        let at = if at < 0 { at + len } else { at };
        if !(0..=len).contains(&at) {
            raise!(cx, RangeError, "index out of range");
        }
        this.place.at.set(at as usize);
        Ok(at)
    }

    #[method]
    fn charpos(cx: &mut Cx, this: Gc<StringScanner>) -> Result<usize> {
        let text = text_of(cx, this)?;
        let len = this.place.at.get().min(text.len());
        let (before, encoding) = (&text.as_bytes(cx)[..len], text.encoding());
        Ok(if text.is_ascii() { len } else { encoding.char_count(before, encoding.validity(before)) })
    }

    #[method]
    fn reset(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Gc<StringScanner>> {
        forget_match(this);
        Self::set_pos(cx, this, 0).map(|_| this)
    }

    #[method]
    fn terminate(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Gc<StringScanner>> {
        forget_match(this);
        this.place.at.set(text_of(cx, this)?.len());
        Ok(this)
    }

    #[method]
    fn unscan(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Gc<StringScanner>> {
        if !this.place.is_matched.replace(false) {
            return Err(error(cx, "StringScanner::Error", "unscan failed: previous match record not exist"));
        }
        forget_match(this);
        this.place.at.set(this.place.before_match.get());
        Ok(this)
    }

    #[method("eos?")]
    fn is_at_end(cx: &mut Cx, this: Gc<StringScanner>) -> Result<bool> {
        Ok(rest_of(cx, this)?.is_empty())
    }

    #[method("beginning_of_line?", "bol?")]
    fn is_at_line_start(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Option<bool>> {
        let before = text_of(cx, this)?.as_bytes(cx).get(..this.place.at.get());
        Ok(before.map(|before| before.last().is_none_or(|&byte| byte == b'\n')))
    }

    #[method]
    fn rest_size(cx: &mut Cx, this: Gc<StringScanner>) -> Result<usize> {
        Ok(rest_of(cx, this)?.len())
    }

    #[method]
    fn rest(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Str> {
        Self::peek(cx, this, i64::MAX)
    }

    #[method]
    fn peek(cx: &mut Cx, this: Gc<StringScanner>, len: i64) -> Result<Str> {
        let (text, at) = (text_of(cx, this)?, this.place.at.get());
        if at >= text.len() {
            return Ok(cx.string_in(&[], text.encoding()));
        }
        let Ok(len) = usize::try_from(len) else { raise!(cx, ArgumentError, "negative string size (or size too big)") };
        Ok(text.substring(cx, at..text.len().min(at + len)))
    }

    #[method]
    fn peek_byte(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Option<u8>> {
        Ok(rest_of(cx, this)?.first().copied())
    }
}

/// Of the groups with that name, the last that took part.
fn named_group(cx: &mut Cx, this: This, name: Str) -> Result<usize> {
    let compiled = as_regexp(this.regexp.get()).map(|regexp| regexp.get().compiled(cx)).transpose()?;
    let groups = compiled.map_or(&[][..], |it| it.groups_named(name.as_bytes(cx)));
    match groups.iter().rfind(|&&index| group(this, index).is_some()).or(groups.last()) {
        Some(&index) => Ok(index),
        None => raise!(cx, IndexError, "undefined group name reference: {}", name.lossy()),
    }
}

#[methods("StringScanner")]
impl Results {
    #[method("matched?")]
    fn is_matched(_: &mut Cx, this: Gc<StringScanner>) -> bool {
        this.place.is_matched.get()
    }

    #[method]
    fn matched(cx: &mut Cx, this: Gc<StringScanner>) -> Option<Str> {
        part(cx, this, group(this, 0)?)
    }

    #[method]
    fn matched_size(_: &mut Cx, this: Gc<StringScanner>) -> Option<usize> {
        Some(group(this, 0)?.len())
    }

    #[method]
    fn pre_match(cx: &mut Cx, this: Gc<StringScanner>) -> Option<Str> {
        part(cx, this, 0..group(this, 0)?.start)
    }

    #[method]
    fn post_match(cx: &mut Cx, this: Gc<StringScanner>) -> Option<Str> {
        part(cx, this, group(this, 0)?.end..usize::MAX)
    }

    #[method]
    fn size(_: &mut Cx, this: Gc<StringScanner>) -> Option<usize> {
        this.place.is_matched.get().then(|| this.place.groups.borrow().len())
    }

    #[method("[]")]
    fn at(cx: &mut Cx, this: Gc<StringScanner>, key: Value) -> Result<Option<Str>> {
        let Some(size) = Self::size(cx, this) else { return Ok(None) };
        let index = match key.as_str().or_else(|| key.as_symbol().map(|name| cx.symbol_string(name))) {
            Some(name) => Some(named_group(cx, this, name)?),
            None => {
                cx.to_i64(key).map(|index| usize::try_from(if index < 0 { index + size as i64 } else { index }))?.ok()
            }
        };
        Ok(index.and_then(|index| part(cx, this, group(this, index)?)))
    }

    #[method(primitive)]
    fn group_names(cx: &mut Cx, this: Gc<StringScanner>) -> Result<Vec<Str>> {
        let Some(regexp) = as_regexp(this.regexp.get()) else { return Ok(Vec::new()) };
        let names = regexp.get().compiled(cx)?.names();
        Ok(names.iter().map(|it| cx.string_in(&it.name, Encoding::UTF_8)).collect())
    }
}
