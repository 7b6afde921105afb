//! The character selectors (`"a-z"`, `"^aeiou"`) of `tr`, `delete`, `squeeze` and `count`.
//!
//! Codes below 256 are looked up in a table, so text is handled a byte at a time wherever that gives the same answer.
//! Every `encoding` here is the one that the text and the selectors are compatible with.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::encoding::push_char;
use crate::{Encoding, Error};

type Ranges = SmallVec<[RangeInclusive<u32>; 4]>;

/// Returns whether the selector is negated, and its ranges in the order written.
fn parse(selector: &[u8], encoding: Encoding, may_negate: bool) -> Result<(bool, Ranges), Error> {
    const CARET: u32 = b'^' as u32;
    const DASH: u32 = b'-' as u32;
    const BACKSLASH: u32 = b'\\' as u32;
    let mut codes = SmallVec::<[u32; 32]>::new();
    if encoding.is_ascii_compatible() && selector.is_ascii() {
        selector.iter().for_each(|&byte| codes.push(byte.into()));
    } else {
        each_char(selector, encoding, |_, code| codes.push(code))?;
    }
    let negated = may_negate && matches!(codes[..], [CARET, _, ..]);
    let mut rest = &codes[usize::from(negated)..];
    let mut ranges = Ranges::new();
    while let [BACKSLASH, first, after @ ..] | [first, after @ ..] = rest {
        let (last, after) = if let [DASH, last, after @ ..] = after { (last, after) } else { (first, after) };
        if first > last {
            let shown = if *first < 0x80 {
                format!(" \"{}-{}\"", *first as u8 as char, *last as u8 as char)
            } else {
                String::new()
            };
            return Err(Error::argument(format!("invalid range{shown} in string transliteration")));
        }
        ranges.push(*first..=*last);
        rest = after;
    }
    Ok((negated, ranges))
}

/// Calls `visit` with each character's bytes and code.
fn each_char(bytes: &[u8], encoding: Encoding, mut visit: impl FnMut(&[u8], u32)) -> Result<(), Error> {
    for (unit, code) in encoding.chars(bytes) {
        visit(unit, code.ok_or_else(|| Error::broken(encoding))?);
    }
    Ok(())
}

const fn ascending_bytes() -> [u8; 256] {
    let (mut bytes, mut at) = ([0; 256], 0);
    while at < 256 {
        bytes[at] = at as u8;
        at += 1;
    }
    bytes
}

fn is_plain_list(selector: &[u8]) -> bool {
    selector.iter().all(|byte| byte.is_ascii() && !matches!(byte, b'^' | b'-' | b'\\'))
}

fn is_bytewise(bytes: &[u8], encoding: Encoding) -> bool {
    encoding.is_single_byte() || (encoding.is_ascii_compatible() && bytes.is_ascii())
}

/// The characters that every one of some selectors matches.
#[derive(Clone, Debug)]
pub struct CharSet {
    low: [bool; 256],
    /// For each selector, whether it is negated and its ranges that reach past `low`, sorted and disjoint.
    high: SmallVec<[(bool, Ranges); 1]>,
}

impl CharSet {
    /// Every character, as for `squeeze` without arguments.
    pub fn all() -> Self {
        Self { low: [true; 256], high: SmallVec::new() }
    }

    /// Narrows the set to what `selector`, which is in `encoding`, also matches.
    pub fn intersect(&mut self, selector: &[u8], encoding: Encoding) -> Result<(), Error> {
        // Most selectors only list some ASCII characters.
        if encoding.is_ascii_compatible() && is_plain_list(selector) {
            let mut low = [false; 256];
            selector.iter().for_each(|&byte| low[usize::from(byte)] = self.low[usize::from(byte)]);
            self.low = low;
            self.high.push((false, Ranges::new()));
            return Ok(());
        }
        let (negated, mut ranges) = parse(selector, encoding, true)?;
        ranges.sort_unstable_by_key(|range| *range.start());
        let mut low = [negated; 256];
        let mut high = Ranges::new();
        for (first, last) in ranges.into_iter().map(RangeInclusive::into_inner) {
            (first..=last.min(255)).for_each(|code| low[code as usize] = !negated);
            match high.last_mut() {
                _ if last < 256 => {}
                Some(previous) if first <= *previous.end() => *previous = *previous.start()..=last.max(*previous.end()),
                _ => high.push(first..=last),
            }
        }
        self.low.iter_mut().zip(&low).for_each(|(own, other)| *own &= other);
        self.high.push((negated, high));
        Ok(())
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        self.low.get(code as usize).copied().unwrap_or_else(|| {
            self.high.iter().all(|(negated, ranges)| {
                let nearest = ranges.get(ranges.partition_point(|range| *range.end() < code));
                nearest.is_some_and(|range| range.contains(&code)) != *negated
            })
        })
    }

    /// `String#count`.
    pub fn count(&self, bytes: &[u8], encoding: Encoding) -> Result<usize, Error> {
        if is_bytewise(bytes, encoding) {
            return Ok(bytes.iter().filter(|&&byte| self.low[usize::from(byte)]).count());
        }
        let mut count = 0;
        each_char(bytes, encoding, |_, code| count += usize::from(self.contains(code)))?;
        Ok(count)
    }

    /// `String#delete`.
    pub fn delete(&self, bytes: &[u8], encoding: Encoding) -> Result<Vec<u8>, Error> {
        filter(bytes, encoding, |code| !self.contains(code))
    }

    /// `String#squeeze`.
    pub fn squeeze(&self, bytes: &[u8], encoding: Encoding) -> Result<Vec<u8>, Error> {
        let mut previous = None;
        filter(bytes, encoding, |code| previous.replace(code) != Some(code) || !self.contains(code))
    }
}

fn filter(bytes: &[u8], encoding: Encoding, mut keep: impl FnMut(u32) -> bool) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(bytes.len());
    if is_bytewise(bytes, encoding) {
        out.extend_from_slice(bytes);
        out.retain(|&byte| keep(byte.into()));
    } else {
        each_char(bytes, encoding, |unit, code| {
            if keep(code) {
                push_char(unit, &mut out);
            }
        })?;
    }
    Ok(out)
}

/// `String#tr`, or `String#tr_s` with `squeeze`.
pub fn translate(bytes: &[u8], encoding: Encoding, from: &[u8], to: &[u8], squeeze: bool) -> Result<Vec<u8>, Error> {
    if bytes.is_empty() || from.is_empty() {
        return Ok(bytes.to_vec());
    }
    let is_simple = !squeeze && encoding.is_ascii_compatible() && is_bytewise(bytes, encoding);
    if is_simple && from.len() == to.len() && is_plain_list(from) && is_plain_list(to) {
        let mut table: [u8; 256] = const { ascending_bytes() };
        from.iter().zip(to).for_each(|(&source, &target)| table[usize::from(source)] = target);
        return Ok(bytes.iter().map(|&byte| table[usize::from(byte)]).collect());
    }
    let (negated, sources) = parse(from, encoding, true)?;
    let (_, targets) = parse(to, encoding, false)?;
    let last = targets.last().map(|range| *range.end());
    if negated || last.is_none() {
        let mut set = CharSet::all();
        set.intersect(from, encoding)?;
        return match last {
            None => set.delete(bytes, encoding),
            Some(_) => replace(bytes, encoding, squeeze, |code| last.filter(|_| set.contains(code))),
        };
    }
    if is_simple && from.is_ascii() && to.is_ascii() {
        let mut table: [u8; 256] = const { ascending_bytes() };
        let mut codes = targets.iter().cloned().flatten();
        for source in sources.iter().cloned().flatten() {
            table[source as usize] = codes.next().or(last).unwrap_or(source) as u8;
        }
        return Ok(bytes.iter().map(|&byte| table[usize::from(byte)]).collect());
    }
    // A range of multi-byte codes has holes, which take no place in the pairing.
    let expand = |ranges: Ranges| {
        let mut scratch = Vec::new();
        ranges.into_iter().flatten().filter(move |&code| {
            scratch.clear();
            code < 0x80 || encoding.encode(code, &mut scratch)
        })
    };
    let mut low = [None; 256];
    let mut high = BTreeMap::new();
    let mut targets = expand(targets);
    for source in expand(sources) {
        let target = targets.next().or(last);
        match low.get_mut(source as usize) {
            Some(slot) => *slot = target,
            None => high.extend(target.map(|target| (source, target))),
        }
    }
    replace(bytes, encoding, squeeze, |code| low.get(code as usize).map_or_else(|| high.get(&code).copied(), |&t| t))
}

fn replace(
    bytes: &[u8],
    encoding: Encoding,
    squeeze: bool,
    target: impl Fn(u32) -> Option<u32>,
) -> Result<Vec<u8>, Error> {
    if !squeeze && is_bytewise(bytes, encoding) {
        let mut seen = 0;
        let map_byte = |&byte: &u8| {
            let code = target(byte.into()).unwrap_or(byte.into());
            seen |= code;
            code as u8
        };
        let out = bytes.iter().map(map_byte).collect();
        if seen < 0x80 || encoding.is_single_byte() {
            return Ok(out);
        }
    }
    let mut out = Vec::with_capacity(bytes.len());
    let mut previous = None;
    each_char(bytes, if encoding.is_single_byte() { Encoding::BINARY } else { encoding }, |unit, code| {
        let target = target(code);
        match target {
            None => push_char(unit, &mut out),
            Some(_) if squeeze && target == previous => {}
            Some(code) => _ = encoding.encode(code, &mut out),
        }
        previous = target;
    })?;
    Ok(out)
}
