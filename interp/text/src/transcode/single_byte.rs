//! Single-byte encodings to and from Unicode. Each table is expanded on first use.

use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use super::tables::UPPER_HALVES;
use crate::Encoding;

#[derive(Debug)]
pub struct SingleByte {
    chars: [Option<char>; 128],
    /// Sorted by character.
    bytes: Vec<(char, u8)>,
    has_letters: bool,
    /// It is Windows-1255, which writes a Hebrew letter with points as its parts.
    splits_hebrew: bool,
}

impl SingleByte {
    pub fn of(encoding: Encoding) -> Option<&'static Self> {
        static TABLES: [OnceLock<Option<Box<SingleByte>>>; Encoding::COUNT] = [const { OnceLock::new() }; _];
        TABLES[usize::from(encoding.index())].get_or_init(|| Self::build(encoding.name())).as_deref()
    }

    /// The table of an encoding whose upper half Ruby classifies and changes the case of.
    pub(crate) fn with_letters(encoding: Encoding) -> Option<&'static Self> {
        Self::of(encoding).filter(|table| table.has_letters)
    }

    fn build(name: &str) -> Option<Box<Self>> {
        let (_, listed) = UPPER_HALVES.iter().find(|(names, _)| names.contains(&name))?;
        let mut chars = std::array::from_fn(|index| Some(char::from(index as u8 | 0x80)));
        for (slot, c) in chars.iter_mut().rev().zip(listed.chars().rev()) {
            *slot = (c != '_').then_some(c);
        }
        let mut bytes: Vec<_> = chars.iter().zip(0x80..=0xFF).filter_map(|(&c, byte)| Some((c?, byte))).collect();
        bytes.sort_unstable();
        let has_letters = name.starts_with("ISO-8859") || name.starts_with("Windows-125");
        Some(Box::new(Self { chars, bytes, has_letters, splits_hebrew: name == "Windows-1255" }))
    }

    pub fn char(&self, byte: u8) -> Option<char> {
        if byte.is_ascii() { Some(byte.into()) } else { self.chars[usize::from(byte & 0x7F)] }
    }

    /// The bytes that `c` is written as, read as a big-endian number.
    pub(super) fn code(&self, c: char) -> Option<u32> {
        if self.splits_hebrew && matches!(c, '\u{FB1D}'..='\u{FB4E}') {
            return c.nfd().try_fold(0, |code, part| Some(code << 8 | u32::from(self.byte(part)?)));
        }
        self.byte(c).map(u32::from)
    }

    pub fn byte(&self, c: char) -> Option<u8> {
        if c.is_ascii() {
            return Some(c as u8);
        }
        self.bytes.binary_search_by_key(&c, |&(known, _)| known).ok().map(|index| self.bytes[index].1)
    }
}
