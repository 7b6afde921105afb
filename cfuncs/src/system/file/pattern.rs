//! Shell patterns: `*`, `?`, `[…]`, `**/` and `{…}`.

use lazuli_interp::{Cx, Result, Str, Value, methods, raise};
use lazuli_text::Pace;

use crate::system::calls::Int;
use crate::system::host::FilePath;

pub const NO_ESCAPE: i32 = 1;
pub const PATH_NAME: i32 = 2;
pub const DOT_MATCH: i32 = 4;
pub const CASE_FOLD: i32 = 8;
pub const BRACES: i32 = 16;

/// The patterns that the braces in `pattern` stand for, in order.
pub fn expand_braces(cx: &mut Cx, pattern: &[u8], flags: i32) -> Result<Vec<Vec<u8>>> {
    let (mut pending, mut expanded, mut made) = (vec![pattern.to_vec()], Vec::new(), 0);
    'patterns: while let Some(pattern) = pending.pop() {
        let (mut depth, mut cuts, mut bytes) = (0, Vec::new(), pattern.iter().enumerate());
        while let Some((at, byte)) = bytes.next() {
            match byte {
                b'\\' if flags & NO_ESCAPE == 0 => _ = bytes.next(),
                b'{' | b',' | b'}' if depth == i32::from(*byte != b'{') => cuts.push(at),
                _ => {}
            }
            depth = (depth + i32::from(*byte == b'{') - i32::from(*byte == b'}')).max(0);
            if depth == 0 && !cuts.is_empty() {
                let with =
                    |cut: &[usize]| [&pattern[..cuts[0]], &pattern[cut[0] + 1..cut[1]], &pattern[at + 1..]].concat();
                made += (cuts.len() - 1) * (pattern.len() + size_of::<Vec<u8>>());
                cx.check_halt().and_then(|()| cx.check_allocation(made))?;
                pending.extend(cuts.windows(2).rev().map(with));
                continue 'patterns;
            }
        }
        if cuts.is_empty() {
            expanded.push(pattern);
        }
    }
    Ok(expanded)
}

/// Takes one character, which a backslash may precede.
fn literal(pattern: &mut &[char], flags: i32) -> Option<char> {
    if flags & NO_ESCAPE == 0 && matches!(pattern, ['\\', _, ..]) {
        pattern.split_off_first();
    }
    pattern.split_off_first().copied()
}

fn is_within(character: char, low: char, high: char, flags: i32) -> bool {
    let is_in = |it: char| it == low || it == high || (low..=high).contains(&it);
    is_in(character) || flags & CASE_FOLD != 0 && character.to_lowercase().chain(character.to_uppercase()).any(is_in)
}

/// Takes the pattern's next item, which is not a star, and tells whether it matches.
fn item_matches(pattern: &mut &[char], character: char, flags: i32) -> Option<bool> {
    let first = *pattern.first()?;
    if first != '?' && first != '[' {
        return literal(pattern, flags).map(|it| is_within(character, it, it, flags));
    }
    pattern.split_off_first();
    if first == '?' {
        return Some(true);
    }
    let is_negated = matches!(pattern, ['!' | '^', ..]) && pattern.split_off_first().is_some();
    let mut is_listed = false;
    while *pattern.first()? != ']' {
        let low = literal(pattern, flags)?;
        let is_range = matches!(pattern, ['-', next, ..] if *next != ']') && pattern.split_off_first().is_some();
        is_listed |= is_within(character, low, if is_range { literal(pattern, flags)? } else { low }, flags);
    }
    pattern.split_off_first();
    Some(is_listed != is_negated)
}

/// Matches one name. Only the last star is ever retried, so the time is at most the product of the lengths.
pub fn name_matches(pattern: &[u8], name: &[u8], flags: i32, pace: Pace) -> bool {
    let [pattern, name] = [pattern, name].map(|it| String::from_utf8_lossy(it).chars().collect::<Vec<_>>());
    let (mut pattern, mut name) = (&pattern[..], &name[..]);
    if flags & DOT_MATCH == 0 && name.first() == Some(&'.') && literal(&mut { pattern }, flags) != Some('.') {
        return false;
    }
    let mut star = None;
    loop {
        match (pattern, name) {
            (['*', rest @ ..], _) => (pattern, star) = (rest, Some((rest, name))),
            (_, []) => return pattern.is_empty(),
            (_, [first, rest @ ..]) if item_matches(&mut pattern, *first, flags) == Some(true) => name = rest,
            _ => {
                let Some((after, [_, rest @ ..])) = star.filter(|_| !pace.is_stopped()) else { return false };
                (pattern, name, star) = (after, rest, Some((after, rest)));
            }
        }
    }
}

fn path_matches(pattern: &[u8], path: &[u8], flags: i32, pace: Pace) -> bool {
    let [pattern, path] = [pattern, path].map(|it| it.split(|&byte| byte == b'/').collect::<Vec<_>>());
    let (mut pattern, mut path, mut stars) = (&pattern[..], &path[..], None);
    loop {
        match (pattern, path) {
            ([b"**", rest @ ..], _) if !rest.is_empty() => (pattern, stars) = (rest, Some((rest, path))),
            ([], []) => return true,
            ([part, parts @ ..], [name, names @ ..]) if name_matches(part, name, flags, pace) => {
                (pattern, path) = (parts, names)
            }
            _ => match stars.filter(|_| !pace.is_stopped()) {
                Some((after, [skipped, rest @ ..])) if flags & DOT_MATCH != 0 || !skipped.starts_with(b".") => {
                    (pattern, path, stars) = (after, rest, Some((after, rest)));
                }
                _ => return false,
            },
        }
    }
}

#[methods("File")]
impl Matching {
    #[method("fnmatch", "fnmatch?", singleton)]
    fn fnmatch(cx: &mut Cx, _: Value, pattern: Str, path: FilePath, flags: Option<Int>) -> Result<bool> {
        let (is_ascii_compatible, pattern) = (pattern.encoding().is_ascii_compatible(), pattern.as_bytes(cx).to_vec());
        if pattern.contains(&0) && is_ascii_compatible {
            raise!(cx, ArgumentError, "string contains null byte");
        }
        let flags = flags.map_or(0, |it| it.0);
        let patterns = if flags & BRACES != 0 { expand_braces(cx, &pattern, flags)? } else { vec![pattern] };
        let matches = if flags & PATH_NAME != 0 { path_matches } else { name_matches };
        cx.paced(|pace| patterns.iter().any(|pattern| pace.is_stopped() || matches(pattern, path.bytes(), flags, pace)))
    }
}
