//! Case mapping and caseless comparison.
//!
//! Upper and lower case come from Rust's tables. Title case and case folding follow from those with a few exceptions,
//! which saves carrying two more tables. As in Ruby, mapping ignores context, so there is no final sigma.

use std::cmp::Ordering;
use std::sync::OnceLock;

use smallvec::{SmallVec, smallvec};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use crate::transcode::SingleByte;
use crate::{Encoding, Error, ErrorClass};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mapping {
    Upcase,
    Downcase,
    Capitalize,
    Swapcase,
    /// `downcase(:fold)`.
    Fold,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Rules {
    /// No option, or `:lithuanian`, which Ruby treats the same.
    #[default]
    Full,
    Ascii,
    Turkic,
}

/// Reads the option symbols of `upcase` and its kin. `:fold` turns `Downcase` into `Fold`.
pub fn parse_options(mapping: Mapping, options: &[&[u8]]) -> Result<(Mapping, Rules), Error> {
    let message = match options {
        [] | [b"lithuanian"] => return Ok((mapping, Rules::Full)),
        [b"ascii"] => return Ok((mapping, Rules::Ascii)),
        [b"turkic"] | [b"turkic", b"lithuanian"] | [b"lithuanian", b"turkic"] => return Ok((mapping, Rules::Turkic)),
        [b"fold"] if mapping == Mapping::Downcase => return Ok((Mapping::Fold, Rules::Full)),
        [_, _, _, ..] | [b"ascii" | b"fold", _] => "too many options",
        [b"turkic" | b"lithuanian", _] => "invalid second option",
        [b"fold"] => "option :fold only allowed for downcasing",
        _ => "invalid option",
    };
    Err(Error::argument(message))
}

/// Maps the ASCII letters in place, and says whether any changed. With `Rules::Full`, this is all there is to do for
/// an ASCII-only or binary string.
pub fn map_ascii(bytes: &mut [u8], mapping: Mapping) -> bool {
    fn flip(bytes: &mut [u8], test: impl Fn(&u8) -> bool) -> bool {
        // Branch-free, so that it vectorizes.
        bytes.iter_mut().fold(0, |changed, byte| {
            let bit = u8::from(test(byte)) << 5;
            *byte ^= bit;
            changed | bit
        }) != 0
    }
    match mapping {
        Mapping::Upcase => flip(bytes, u8::is_ascii_lowercase),
        Mapping::Downcase | Mapping::Fold => flip(bytes, u8::is_ascii_uppercase),
        Mapping::Swapcase => flip(bytes, u8::is_ascii_alphabetic),
        Mapping::Capitalize => {
            let (first, rest) = bytes.split_at_mut(bytes.len().min(1));
            flip(first, u8::is_ascii_lowercase) | flip(rest, u8::is_ascii_uppercase)
        }
    }
}

/// `upcase`, `downcase`, `capitalize` and `swapcase`. `casecmp?` is the equality of two `Fold` results.
pub fn map(bytes: &[u8], encoding: Encoding, mapping: Mapping, rules: Rules) -> Result<Vec<u8>, Error> {
    if encoding.is_dummy() {
        let message = format!("incompatible encoding with this operation: {}", encoding.name());
        return Err(Error::new(ErrorClass::Compatibility, message));
    }
    let table = SingleByte::with_letters(encoding);
    let only_ascii_changes = match rules {
        Rules::Ascii => encoding.is_utf8() || encoding.is_single_byte(),
        Rules::Full if encoding.is_ascii_compatible() && bytes.is_ascii() => true,
        _ => encoding.is_single_byte() && table.is_none(),
    };
    if only_ascii_changes {
        let mut out = bytes.to_vec();
        map_ascii(&mut out, mapping);
        return Ok(out);
    }
    if encoding == Encoding::UTF_8 && rules == Rules::Full {
        return str::from_utf8(bytes).map(|text| map_utf8(text, mapping)).map_err(|_| invalid_input());
    }
    let mut out = Vec::with_capacity(bytes.len());
    for (index, (unit, code)) in encoding.chars(bytes).enumerate() {
        let code = code.ok_or_else(invalid_input)?;
        let mapping = if mapping == Mapping::Capitalize && index > 0 { Mapping::Downcase } else { mapping };
        let turkic = rules == Rules::Turkic && (encoding.is_unicode() || table.is_some_and(|t| t.byte('İ').is_some()));
        if code < 0x80 && !turkic {
            let mut byte = [code as u8];
            map_ascii(&mut byte, mapping);
            encoding.encode_ascii(&byte, &mut out);
        } else if let Some(c) = char::from_u32(code).filter(|_| encoding.is_unicode() && rules != Rules::Ascii) {
            for mapped in map_char(c, mapping, turkic) {
                encoding.encode(mapped.into(), &mut out);
            }
        } else {
            let mapped = table.and_then(|table| map_byte(unit[0], table, mapping, turkic));
            out.extend_from_slice(mapped.as_deref().unwrap_or(unit));
        }
    }
    Ok(out)
}

fn invalid_input() -> Error {
    Error::argument("input string invalid")
}

/// The scripts of India and of East Asia, in which no character has a case.
fn is_caseless(c: char) -> bool {
    matches!(c, '\u{800}'..'\u{10A0}' | '\u{2E00}'..'\u{A640}' | '\u{AC00}'..'\u{FB00}')
}

/// For each code below U+0800: the two bytes of what it becomes, or zeros if that is not one character of two bytes.
fn two_byte_table(mapping: Mapping) -> &'static [[u8; 2]] {
    static TABLES: [OnceLock<Vec<[u8; 2]>>; Mapping::Fold as usize + 1] = [const { OnceLock::new() }; _];
    let entry = |c| match map_char(c, mapping, false)[..] {
        [mapped] => mapped.encode_utf8(&mut [0; 4]).as_bytes().try_into().unwrap_or_default(),
        _ => [0; 2],
    };
    TABLES[mapping as usize].get_or_init(|| ('\0'..'\u{800}').map(entry).collect())
}

/// Most characters keep their length, and are changed in place in a copy.
fn map_utf8(text: &str, mapping: Mapping) -> Vec<u8> {
    if mapping == Mapping::Capitalize {
        let mut chars = text.chars();
        let first: String = chars.next().into_iter().flat_map(title).collect();
        return [first.into_bytes(), map_utf8(chars.as_str(), Mapping::Downcase)].concat();
    }
    let (mut copy, table) = (text.as_bytes().to_vec(), two_byte_table(mapping));
    map_ascii(&mut copy, mapping);
    // What comes before `moved`, once a character has changed its length.
    let (mut out, mut moved, mut at) = (Vec::new(), 0, 0);
    while let Some(skipped) = copy[at..].iter().position(|byte| !byte.is_ascii()) {
        at += skipped;
        let Some(c) = text[at..].chars().next() else { break };
        match table.get(c as usize) {
            Some(mapped) if *mapped != [0; 2] => copy[at..at + 2].copy_from_slice(mapped),
            _ if is_caseless(c) => {}
            _ => {
                out.reserve(copy.len() - moved);
                out.extend_from_slice(&copy[moved..at]);
                map_char(c, mapping, false).into_iter().for_each(|it| _ = Encoding::UTF_8.encode(it.into(), &mut out));
                moved = at + c.len_utf8();
            }
        }
        at += c.len_utf8();
    }
    if moved == 0 {
        return copy;
    }
    out.extend_from_slice(&copy[moved..]);
    out
}

/// `None` where the encoding lacks the other case of the letter.
fn map_byte(byte: u8, table: &SingleByte, mapping: Mapping, turkic: bool) -> Option<SmallVec<[u8; 4]>> {
    let mut mapped = map_char(table.char(byte)?, mapping, turkic);
    mapped.retain(|&mut c| c != COMBINING_DOT);
    mapped.into_iter().map(|c| table.byte(c)).collect()
}

type Mapped = SmallVec<[char; 4]>;

const COMBINING_DOT: char = '\u{307}';

/// What `c` folds to.
pub fn fold(c: char) -> impl Iterator<Item = char> {
    map_char(c, Mapping::Fold, false).into_iter()
}

fn map_char(c: char, mapping: Mapping, turkic: bool) -> Mapped {
    use Mapping::*;
    match (mapping, c) {
        (Upcase | Capitalize | Swapcase, 'i') if turkic => smallvec!['İ'],
        (Downcase | Swapcase | Fold, 'I') if turkic => smallvec!['ı'],
        (Downcase | Swapcase | Fold, 'İ') if turkic => smallvec!['i'],
        (Upcase, _) => c.to_uppercase().collect(),
        (Downcase, _) => c.to_lowercase().collect(),
        (Capitalize, _) => title(c),
        (Swapcase, _) if c.is_lowercase() => c.to_uppercase().collect(),
        (Swapcase, _) if c.general_category() == GeneralCategory::TitlecaseLetter => swap_title(c),
        (Swapcase, _) => c.to_lowercase().collect(),
        (Fold, 'ı') => smallvec![c],
        // Cherokee folds to upper case, which was encoded first.
        (Fold, '\u{13A0}'..='\u{13FD}' | '\u{AB70}'..='\u{ABBF}') => c.to_uppercase().collect(),
        (Fold, _) => c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect(),
    }
}

fn title(c: char) -> Mapped {
    let single = match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals but does not start words with them.
        '\u{10D0}'..='\u{10FF}' | '\u{1C90}'..='\u{1CBF}' => return c.to_lowercase().collect(),
        '\u{1F80}'..='\u{1FAF}' => char::from_u32(u32::from(c) | 8).unwrap_or(c),
        'ᾳ' | 'ᾼ' => 'ᾼ',
        'ῃ' | 'ῌ' => 'ῌ',
        'ῳ' | 'ῼ' => 'ῼ',
        'ŉ' => return c.to_uppercase().collect(),
        _ => {
            let mut upper = c.to_uppercase();
            let first = upper.next();
            let iota_below = |c| if c == 'ι' { '\u{345}' } else { c };
            return first.into_iter().chain(upper.flat_map(char::to_lowercase).map(iota_below)).collect();
        }
    };
    smallvec![single]
}

/// A title-case letter is an upper-case and a lower-case one joined, and each is swapped.
fn swap_title(c: char) -> Mapped {
    let parts: Mapped = match c {
        'ǅ' => smallvec!['D', 'Ž'],
        'ǈ' => smallvec!['L', 'J'],
        'ǋ' => smallvec!['N', 'J'],
        'ǲ' => smallvec!['D', 'Z'],
        _ => c.to_uppercase().collect(),
    };
    parts.iter().take(1).flat_map(|first| first.to_lowercase()).chain(parts.iter().skip(1).copied()).collect()
}

/// `String#casecmp`, which folds only ASCII letters. `encoding` is the one that both strings are compatible with.
pub fn compare(left: &[u8], right: &[u8], encoding: Encoding) -> Ordering {
    if encoding.is_single_byte() || encoding.is_utf8() {
        return left.iter().map(u8::to_ascii_lowercase).cmp(right.iter().map(u8::to_ascii_lowercase));
    }
    let ascii = |code: Option<u32>| code.filter(|&code| code < 0x80).map(|code| (code as u8).to_ascii_lowercase());
    encoding
        .chars(left)
        .zip(encoding.chars(right))
        .map(|(a, b)| ascii(a.1).zip(ascii(b.1)).map_or_else(|| a.0.cmp(b.0), |(a, b)| a.cmp(&b)))
        .find(|order| order.is_ne())
        .unwrap_or(left.len().cmp(&right.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf8_is_mapped_as_each_character_is() {
        let all: String = ('\0'..'\u{1F000}').collect();
        for mapping in [Mapping::Upcase, Mapping::Downcase, Mapping::Swapcase, Mapping::Fold] {
            let expected: String = all.chars().flat_map(|c| map_char(c, mapping, false)).collect();
            assert!(map_utf8(&all, mapping) == expected.as_bytes(), "{mapping:?}");
        }
    }
}
