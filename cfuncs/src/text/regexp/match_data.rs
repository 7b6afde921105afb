//! The result of a match. Builtins pass it by value, and put it on the heap only where a script can see it.

use std::ops::Range;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::position::Unit;
use lazuli_interp::{
    Array, Class, Core, Cx, Encoding, FromValue, Gc, Hash, Mut, Mutable, Native, Result, Str, Thrown, Trace, Value,
    methods, raise, sym,
};
use lazuli_regexp::{Captures, Name, Options};

use super::class::{Regexps, are_equal, group_name};
use super::{Regexp, as_regexp, escape, new_regexp};
use crate::text::checks::to_i32;
use crate::text::string::basic::inspect;

#[derive(Clone, Copy, Trace)]
pub struct MatchData {
    /// A Regexp, or the String that was looked for.
    pattern: Value,
    text: Str,
    start: usize,
    end: usize,
    /// The byte offsets of both ends of each group, nil where it took no part.
    groups: Option<Array>,
}

impl Native for MatchData {}

impl FromValue for MatchData {
    #[inline]
    fn from_value(cx: &mut Cx, value: Value) -> Result<MatchData> {
        MatchData::of(cx, value).ok_or_else(|| cx.wrong_type(value, "MatchData"))
    }
}

/// Sets the caller's `$~`.
pub fn set_last_match(cx: &Cx, found: Option<MatchData>) -> Option<Mutable<MatchData>> {
    let kept = found.map(|found| {
        let text = if found.text.value().is_frozen() { found.text } else { found.text.copy(cx) };
        text.value().freeze();
        cx.new_mutable(cx.core(Core::MatchData), MatchData { text, ..found })
    });
    cx.set_last_match(kept.map_or(Value::NIL, Gc::value));
    kept
}

impl MatchData {
    #[inline(always)]
    pub(super) fn new(cx: &Cx, regexp: Gc<Regexp>, text: Str, captures: Captures) -> MatchData {
        let count = captures.iter().len() - 1;
        let end = |index: usize| match captures.get(1 + index / 2) {
            Some(group) => Value::fixnum(if index.is_multiple_of(2) { group.start } else { group.end } as i64),
            None => Value::NIL,
        };
        let groups = (count > 0).then(|| cx.array_from((0..2 * count).map(end)));
        MatchData { groups, ..MatchData::plain(regexp.value(), text, captures.range()) }
    }

    pub(super) fn plain(pattern: Value, text: Str, Range { start, end }: Range<usize>) -> MatchData {
        MatchData { pattern, text, start, end, groups: None }
    }

    /// A copy of what a MatchData object holds.
    #[inline]
    pub(super) fn of(cx: &Cx, value: Value) -> Option<MatchData> {
        value.downcast::<Mut<MatchData>>().map(|it| *it.read(cx))
    }

    /// A blank one, for `dup` to fill in.
    pub(super) fn allocate(cx: &Cx, class: Class) -> Value {
        let nothing = cx.interned_string(b"", Encoding::US_ASCII);
        cx.new_mutable(class, MatchData::plain(nothing.value(), nothing, 0..0)).value()
    }

    pub fn text(&self) -> Str {
        self.text
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    /// The number of groups, counting the whole match.
    pub fn size(&self) -> usize {
        1 + self.groups.map_or(0, |ends| ends.len() / 2)
    }

    pub fn group(&self, number: usize) -> Option<Range<usize>> {
        let Some(index) = number.checked_sub(1) else { return Some(self.range()) };
        let end = |side| Some(self.groups?.get(index.checked_mul(2)? | side)?.as_fixnum()? as usize);
        Some(end(0)?..end(1)?)
    }

    /// The highest group that took part.
    pub fn last_group(&self) -> Option<usize> {
        (1..self.size()).rfind(|&number| self.group(number).is_some())
    }

    pub fn capture(&self, cx: &Cx, number: usize) -> Option<Str> {
        self.group(number).map(|range| self.text.substring(cx, range))
    }

    /// A negative number counts from the last group, and never reaches the whole match.
    pub fn absolute(&self, number: i64) -> Option<usize> {
        let counted = if number < 0 { number + self.size() as i64 } else { number };
        (counted >= i64::from(number < 0) && counted < self.size() as i64).then_some(counted as usize)
    }

    pub fn capture_at(&self, cx: &Cx, number: i64) -> Value {
        self.absolute(number).and_then(|number| self.capture(cx, number)).map_or(Value::NIL, Str::value)
    }

    /// The captures from the group `first` on.
    pub fn captures(&self, cx: &Cx, first: usize) -> Array {
        cx.array_from((first..self.size()).map(|number| self.capture_at(cx, number as i64)))
    }

    pub fn before(&self, cx: &Cx) -> Str {
        self.text.substring(cx, 0..self.start)
    }

    pub fn after(&self, cx: &Cx) -> Str {
        self.text.substring(cx, self.end..self.text.len())
    }

    pub fn names(&self) -> &[Name] {
        as_regexp(self.pattern).and_then(|it| it.get().compiled_if_any()).map_or(&[], |it| it.names())
    }

    /// Of the groups that share a name, the last that took part.
    fn choose(&self, entry: &Name) -> usize {
        let taken = entry.groups.iter().rfind(|&&number| self.group(number).is_some());
        taken.or(entry.groups.last()).copied().unwrap_or_default()
    }

    fn find_name(&self, name: &[u8]) -> Option<usize> {
        self.names().iter().find(|entry| *entry.name == *name).map(|entry| self.choose(entry))
    }

    pub fn named_group(&self, cx: &mut Cx, name: &[u8]) -> Result<usize> {
        self.find_name(name).ok_or_else(|| undefined_name(cx, name))
    }

    fn encoding_of_names(&self) -> Option<Encoding> {
        Some(as_regexp(self.pattern)?.compiled_if_any()?.encoding())
    }

    /// The number that an Integer, a Symbol or a String stands for.
    pub fn group_number(&self, cx: &mut Cx, group: Value) -> Result<i64> {
        match group.as_symbol().map(|name| cx.symbol_string(name)).or(group.as_str()) {
            Some(name) if !name.is_ascii() && Some(name.encoding()) != self.encoding_of_names() => {
                Err(undefined_name(cx, &name.snapshot(cx)))
            }
            Some(name) => match self.find_name(name.as_bytes(cx)) {
                Some(number) => Ok(number as i64),
                None => Err(undefined_name(cx, &name.snapshot(cx))),
            },
            None => Ok(to_i32(cx, group)?.into()),
        }
    }

    fn existing_group(&self, cx: &mut Cx, group: Value) -> Result<Option<Range<usize>>> {
        match self.group_number(cx, group)? {
            number if (0..self.size() as i64).contains(&number) => Ok(self.group(number as usize)),
            number => raise!(cx, IndexError, "index {number} out of matches"),
        }
    }

    fn ends(&self, cx: &mut Cx, group: Value, unit: Unit) -> Result<(Option<usize>, Option<usize>)> {
        let range = self.existing_group(cx, group)?;
        Ok(range.map(|it| (unit.index(cx, self.text, it.start), unit.index(cx, self.text, it.end))).unzip())
    }

    fn ranges(&self) -> impl Iterator<Item = Option<Range<usize>>> {
        (0..self.size()).map(|number| self.group(number))
    }
}

fn undefined_name(cx: &mut Cx, name: &[u8]) -> Thrown {
    cx.error(Core::IndexError, [b"undefined group name reference: ", name].concat())
}

fn is_name(value: Value) -> bool {
    value.as_symbol().is_some() || value.as_str().is_some()
}

fn named_captures(cx: &mut Cx, this: Mutable<MatchData>, as_symbols: bool) -> Result<Hash> {
    let (regexp, captures) = (Matches::regexp(cx, this)?, cx.hash());
    let compiled = regexp.compiled(cx)?;
    let this = *this.read(cx);
    for entry in this.names() {
        let name = group_name(cx, compiled, &entry.name).value();
        let key = if as_symbols { cx.to_sym(name)?.value() } else { name };
        captures.insert(cx, key, this.capture_at(cx, this.choose(entry) as i64))?;
    }
    Ok(captures)
}

#[methods("MatchData")]
impl Matches {
    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Mutable<MatchData>, model: MatchData) -> Result<Mutable<MatchData>> {
        cx.check_mutable(this.value())?;
        *this.write(cx) = model;
        Ok(this)
    }

    #[method("[]")]
    fn at(cx: &mut Cx, this: MatchData, group: Value, count: Option<Value>) -> Result<Value> {
        match (group.as_fixnum(), count.and_then(Value::non_nil)) {
            (Some(number @ 0..), None) => Ok(this.capture_at(cx, number)),
            (_, None) if is_name(group) => this.group_number(cx, group).map(|number| this.capture_at(cx, number)),
            (_, None) => cx.call_original(this.captures(cx, 0).value(), sym::INDEX, &[group]),
            (_, Some(count)) => cx.call_original(this.captures(cx, 0).value(), sym::INDEX, &[group, count]),
        }
    }

    #[method]
    fn values_at(cx: &mut Cx, this: MatchData, groups: &[Value]) -> Result<Value> {
        let indexes = cx.array(&[]);
        for &group in groups {
            let index = if is_name(group) { Value::fixnum(this.group_number(cx, group)?) } else { group };
            indexes.push(cx, index);
        }
        cx.with_elements(indexes, |cx, indexes| cx.call_original(this.captures(cx, 0).value(), "values_at", indexes))
    }

    #[method]
    fn to_a(cx: &Cx, this: MatchData) -> Array {
        this.captures(cx, 0)
    }

    #[method("captures", "deconstruct")]
    fn captures(cx: &Cx, this: MatchData) -> Array {
        this.captures(cx, 1)
    }

    #[method]
    fn named_captures(cx: &mut Cx, this: Mutable<MatchData>, keywords: Keywords) -> Result<Hash> {
        let [as_symbols] = keywords.only(cx, ["symbolize_names"])?;
        named_captures(cx, this, as_symbols.is_some_and(Value::is_truthy))
    }

    #[method]
    fn deconstruct_keys(cx: &mut Cx, this: Mutable<MatchData>, keys: Value) -> Result<Hash> {
        if keys.is_nil() {
            return named_captures(cx, this, true);
        }
        let this = *this.read(cx);
        let (keys, captures) = (keys.as_array().ok_or_else(|| cx.wrong_type(keys, "Array"))?, cx.hash());
        for key in keys.iter().take_while(|_| keys.len() <= this.names().len()) {
            let name = key.as_symbol().ok_or_else(|| cx.wrong_type(key, "Symbol"))?;
            let Some(number) = this.find_name(cx.symbol_bytes(name)) else { break };
            captures.insert(cx, key, this.capture_at(cx, number as i64))?;
        }
        Ok(captures)
    }

    #[method]
    fn names(cx: &mut Cx, this: Mutable<MatchData>) -> Result<Array> {
        Matches::regexp(cx, this).and_then(|regexp| Regexps::names(cx, regexp))
    }

    #[method]
    fn regexp(cx: &mut Cx, this: Mutable<MatchData>) -> Result<Gc<Regexp>> {
        let found = *this.read(cx);
        if let Some(regexp) = as_regexp(found.pattern) {
            return Ok(regexp);
        }
        let source = escape(cx, found.text.substring(cx, found.range()));
        let regexp = new_regexp(cx, &source.snapshot(cx), source.encoding(), Options::NONE)?;
        this.write(cx).pattern = regexp.value();
        Ok(regexp)
    }

    #[method]
    fn string(_: &Cx, this: MatchData) -> Str {
        this.text
    }

    #[method("size", "length")]
    fn size(_: &Cx, this: MatchData) -> usize {
        this.size()
    }

    #[method]
    fn to_s(cx: &Cx, this: MatchData) -> Option<Str> {
        this.capture(cx, 0)
    }

    #[method]
    fn pre_match(cx: &Cx, this: MatchData) -> Str {
        this.before(cx)
    }

    #[method]
    fn post_match(cx: &Cx, this: MatchData) -> Str {
        this.after(cx)
    }

    #[method("match")]
    fn matched(cx: &mut Cx, this: MatchData, group: Value) -> Result<Option<Str>> {
        Ok(this.existing_group(cx, group)?.map(|range| this.text.substring(cx, range)))
    }

    #[method]
    fn match_length(cx: &mut Cx, this: MatchData, group: Value) -> Result<Option<usize>> {
        let (start, end) = this.ends(cx, group, Unit::Char)?;
        Ok(start.zip(end).map(|(start, end)| end - start))
    }

    #[method]
    fn offset(cx: &mut Cx, this: MatchData, group: Value) -> Result<(Option<usize>, Option<usize>)> {
        this.ends(cx, group, Unit::Char)
    }

    #[method]
    fn byteoffset(cx: &mut Cx, this: MatchData, group: Value) -> Result<(Option<usize>, Option<usize>)> {
        this.ends(cx, group, Unit::Byte)
    }

    #[method]
    fn begin(cx: &mut Cx, this: MatchData, group: Value) -> Result<Option<usize>> {
        Ok(this.existing_group(cx, group)?.map(|range| Unit::Char.index(cx, this.text, range.start)))
    }

    #[method]
    fn end(cx: &mut Cx, this: MatchData, group: Value) -> Result<Option<usize>> {
        Ok(this.existing_group(cx, group)?.map(|range| Unit::Char.index(cx, this.text, range.end)))
    }

    #[method]
    fn bytebegin(cx: &mut Cx, this: MatchData, group: Value) -> Result<Option<usize>> {
        Ok(this.existing_group(cx, group)?.map(|range| range.start))
    }

    #[method]
    fn byteend(cx: &mut Cx, this: MatchData, group: Value) -> Result<Option<usize>> {
        Ok(this.existing_group(cx, group)?.map(|range| range.end))
    }

    #[method("==", "eql?")]
    fn equals(cx: &mut Cx, this: Mutable<MatchData>, other: Value) -> Result<bool> {
        let Some(other) = other.downcast::<Mut<MatchData>>() else { return Ok(false) };
        let (own, others) = (Matches::regexp(cx, this)?, Matches::regexp(cx, other)?);
        let (this, other) = (*this.read(cx), *other.read(cx));
        Ok(this.text.equals(other.text) && this.ranges().eq(other.ranges()) && are_equal(cx, own, others)?)
    }

    #[method]
    fn hash(cx: &mut Cx, this: Mutable<MatchData>) -> Result<i64> {
        let regexp = Matches::regexp(cx, this)?;
        let this = *this.read(cx);
        let seed = Regexps::hash(cx, regexp)? as u64 ^ cx.hash_bytes(this.text.as_bytes(cx));
        let ends = this.ranges().flatten().flat_map(|range| [range.start, range.end]);
        Ok(ends.fold(seed, |code, end| cx.hash_word(code ^ end as u64)) as i64 >> 1)
    }

    #[method]
    fn inspect(cx: &Cx, this: Mutable<MatchData>) -> Str {
        let shown = cx.string(format!("#<{}", cx.type_name(this.value())));
        let this = this.read(cx);
        if as_regexp(this.pattern).is_none() {
            shown.append(cx, &[b": ", &this.text.as_bytes(cx)[this.range()], b">"].concat());
            return shown;
        }
        for number in 0..this.size() {
            shown.append(cx, b" ");
            match this.names().iter().find(|entry| entry.groups.contains(&number)) {
                Some(entry) => shown.append(cx, &[&entry.name[..], b":"].concat()),
                None if number > 0 => shown.append(cx, format!("{number}:").as_bytes()),
                None => {}
            }
            shown.append(cx, this.capture(cx, number).map_or(b"nil", |text| inspect(cx, text).as_bytes(cx)));
        }
        shown.append(cx, b">");
        shown
    }
}
