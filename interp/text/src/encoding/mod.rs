//! Ruby's encodings. An [`Encoding`] is an index into a static table, so it fits in a byte of a string's header.

mod chars;
mod layout;
mod table;

pub use chars::Chars;
use layout::Layout;
pub use layout::Scan;
use table::ENCODINGS;

/// One of the encodings in `Encoding.list`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Encoding(u8);

/// What is known about a string's bytes in its encoding.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Validity {
    /// Not scanned yet. Functions that take a `Validity` accept this and are only slower.
    Unknown = 0,
    /// Only ASCII, in an ASCII-compatible encoding.
    Ascii = 1,
    /// Well formed, and not `Ascii`.
    Valid = 2,
    /// Holds a byte that is part of no character.
    Broken = 3,
}

/// Appends the bytes of one character, with no call of `memmove` for the usual lengths.
#[inline(always)]
pub(crate) fn push_char(bytes: &[u8], out: &mut Vec<u8>) {
    match *bytes {
        [only] => out.push(only),
        [first, second] => out.extend_from_slice(&[first, second]),
        [first, second, third] => out.extend_from_slice(&[first, second, third]),
        _ => out.extend_from_slice(bytes),
    }
}

impl Encoding {
    pub const BINARY: Self = Self(0);
    pub const UTF_8: Self = Self(1);
    pub const US_ASCII: Self = Self(2);
    pub const UTF_16BE: Self = Self(3);
    pub const UTF_16LE: Self = Self(4);
    pub const UTF_32BE: Self = Self(5);
    pub const UTF_32LE: Self = Self(6);
    pub const UTF_16: Self = Self(7);
    pub const UTF_32: Self = Self(8);
    pub const UTF8_MAC: Self = Self(9);
    pub const EUC_JP: Self = Self(10);
    pub const WINDOWS_31J: Self = Self(11);
    pub const ISO_8859_1: Self = Self(22);
    pub const SHIFT_JIS: Self = Self(39);

    /// How many encodings there are.
    pub const COUNT: usize = ENCODINGS.len();

    /// The position in `Encoding.list`.
    #[inline]
    pub const fn index(self) -> u8 {
        self.0
    }

    #[inline]
    pub const fn from_index(index: u8) -> Option<Self> {
        if (index as usize) < Self::COUNT { Some(Self(index)) } else { None }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    /// Looks up a name or an alias in any case. `locale`, `external`, `internal` and `filesystem` are the VM's.
    pub fn find(name: &[u8]) -> Option<Self> {
        Self::all().find(|encoding| encoding.names().iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name)))
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The name as `Encoding#inspect` and most error messages spell it.
    pub fn display_name(self) -> &'static str {
        if self == Self::BINARY { "BINARY (ASCII-8BIT)" } else { self.name() }
    }

    /// The name, then the aliases.
    pub fn names(self) -> &'static [&'static str] {
        ENCODINGS[usize::from(self.0)].1
    }

    #[inline]
    fn layout(self) -> Layout {
        ENCODINGS[usize::from(self.0)].0
    }

    #[inline]
    pub fn is_ascii_compatible(self) -> bool {
        self.0 <= Self::US_ASCII.0 || (!self.is_dummy() && self.min_char_len() == 1)
    }

    /// Whether Ruby knows only the encoding's name, and treats its strings as bytes.
    #[inline]
    pub fn is_dummy(self) -> bool {
        self.layout() == Layout::Dummy
    }

    /// Whether character codes are Unicode code points.
    #[inline]
    pub fn is_unicode(self) -> bool {
        matches!(self.layout(), Layout::Utf8 | Layout::Cesu8) || self.min_char_len() > 1
    }

    /// Whether the bytes are laid out as in UTF-8, which holds for variants such as UTF8-MAC too.
    #[inline]
    pub fn is_utf8(self) -> bool {
        self.layout() == Layout::Utf8
    }

    /// Whether the two encodings have the same valid byte sequences.
    pub fn is_laid_out_as(self, other: Self) -> bool {
        self.layout() == other.layout()
    }

    #[inline]
    pub fn is_single_byte(self) -> bool {
        matches!(self.layout(), Layout::SingleByte | Layout::Ascii | Layout::Dummy)
    }

    /// The length of the shortest character, which is also the step over broken bytes.
    #[inline]
    pub fn min_char_len(self) -> usize {
        match self.layout() {
            Layout::Utf16Be | Layout::Utf16Le => 2,
            Layout::Utf32Be | Layout::Utf32Le => 4,
            _ => 1,
        }
    }

    /// Scans all of `bytes`. The answer is never `Unknown`.
    pub fn validity(self, bytes: &[u8]) -> Validity {
        if self.is_ascii_compatible() && bytes.is_ascii() {
            Validity::Ascii
        } else if self.valid_prefix_len(bytes) == bytes.len() {
            Validity::Valid
        } else {
            Validity::Broken
        }
    }

    /// The offset of the first broken byte, or the length where there is none.
    pub fn valid_prefix_len(self, bytes: &[u8]) -> usize {
        match self.layout() {
            Layout::SingleByte | Layout::Dummy => bytes.len(),
            Layout::Ascii => encoding_rs::Encoding::ascii_valid_up_to(bytes),
            Layout::Utf8 => encoding_rs::Encoding::utf8_valid_up_to(bytes),
            layout => {
                let mut at = 0;
                while let Scan::Char(len) = layout.scan(&bytes[at..]) {
                    at += len;
                }
                at
            }
        }
    }

    /// What `bytes` starts with.
    #[inline]
    pub fn scan(self, bytes: &[u8]) -> Scan {
        self.layout().scan(bytes)
    }

    /// The first character's code and length, or `None` if it is broken or there is none.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> Option<(u32, usize)> {
        let first = *bytes.first()?;
        if first.is_ascii() && self.min_char_len() == 1 {
            return Some((first.into(), 1));
        }
        self.decode_wide(bytes)
    }

    fn decode_wide(self, bytes: &[u8]) -> Option<(u32, usize)> {
        let low_bits = |byte: u8| u32::from(byte & 0x3F);
        match *bytes {
            _ if !self.is_utf8() => {}
            [first @ 0xC2..=0xDF, second @ 0x80..=0xBF, ..] => {
                return Some(((low_bits(first) << 6) + low_bits(second), 2));
            }
            [first @ 0xE1..=0xEC, second @ 0x80..=0xBF, third @ 0x80..=0xBF, ..] => {
                return Some((u32::from(first & 0xF) << 12 | low_bits(second) << 6 | low_bits(third), 3));
            }
            _ => {}
        }
        match self.scan(bytes) {
            Scan::Char(len) => Some((self.layout().code(&bytes[..len]), len)),
            _ => None,
        }
    }

    /// Appends the character `code`. Returns false, leaving `out` alone, if the encoding has no such character.
    #[inline]
    pub fn encode(self, code: u32, out: &mut Vec<u8>) -> bool {
        if code < 0x80 && self.min_char_len() == 1 {
            out.push(code as u8);
            return true;
        }
        self.layout().encode(code, out)
    }

    /// Appends ASCII text, widened where the encoding is UTF-16 or UTF-32.
    pub fn encode_ascii(self, text: &[u8], out: &mut Vec<u8>) {
        for &byte in text {
            self.encode(byte.into(), out);
        }
    }
}
