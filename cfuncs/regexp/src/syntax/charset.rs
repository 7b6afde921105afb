//! What an encoding's characters are: letters, digits, word characters, members of a property.

use std::sync::OnceLock;

use lazuli_text::Encoding;

use super::{Set, single_byte, unicode};

/// Each POSIX class: its name, and the ends of its ASCII ranges.
const POSIX: [(&str, &[u8]); 14] = [
    ("alnum", b"09AZaz"),
    ("alpha", b"AZaz"),
    ("ascii", b"\0\x7F"),
    ("blank", b"\t\t  "),
    ("cntrl", b"\0\x1F\x7F\x7F"),
    ("digit", b"09"),
    ("graph", b"!~"),
    ("lower", b"az"),
    ("print", b" ~"),
    ("punct", b"!/:@[`{~"),
    ("space", b"\t\r  "),
    ("upper", b"AZ"),
    ("word", b"09AZ__az"),
    ("xdigit", b"09AFaf"),
];

/// Superscripts and fractions, which `\b` takes for word characters though `[[:word:]]` does not.
const LATIN1_NUMBERS: &[u8] = b"\xB2\xB3\xB9\xB9\xBC\xBE";

/// The last two ranges are Microsoft's additions.
const SHIFT_JIS_HAN: [(u32, u32); 5] =
    [(0x8157, 0x8157), (0x889F, 0x9872), (0x989F, 0xEAA4), (0xED40, 0xEEEC), (0xFA5C, 0xFC4B)];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Charset {
    /// Nothing above ASCII is in any class.
    Ascii,
    /// A single-byte encoding that has letters above ASCII.
    SingleByte(Encoding),
    Unicode,
    EucJp,
    ShiftJis(Encoding),
    /// Another multibyte encoding, whose longer characters all count as word characters.
    Multibyte,
}

impl Charset {
    pub fn of(encoding: Encoding) -> Self {
        match encoding {
            Encoding::US_ASCII | Encoding::BINARY => Self::Ascii,
            _ if encoding.is_unicode() => Self::Unicode,
            _ if single_byte::has_classes(encoding) => Self::SingleByte(encoding),
            _ if encoding.is_single_byte() => Self::Ascii,
            _ if encoding.is_laid_out_as(Encoding::EUC_JP) => Self::EucJp,
            _ if encoding.is_laid_out_as(Encoding::SHIFT_JIS) => Self::ShiftJis(encoding),
            _ => Self::Multibyte,
        }
    }

    pub fn posix(self, name: &str) -> Option<Set> {
        static IN_UNICODE: [OnceLock<Set>; POSIX.len()] = [const { OnceLock::new() }; _];
        let index = POSIX.iter().position(|class| class.0 == name)?;
        let ascii = Set::from_pairs(POSIX[index].1);
        Some(match self {
            Self::Ascii => ascii,
            Self::Unicode => IN_UNICODE[index].get_or_init(|| ascii.union(&unicode::posix(name))).clone(),
            Self::SingleByte(encoding) => ascii.union(&single_byte::posix(encoding, name)),
            _ if matches!(name, "word" | "graph" | "print") => ascii.union(&Set::range(0x81, u32::MAX)),
            _ => ascii,
        })
    }

    /// The characters that `\b` finds the edges of.
    pub fn word(self) -> Set {
        static IN_UNICODE: OnceLock<Set> = OnceLock::new();
        let word = || self.posix("word").unwrap_or_default();
        match self {
            Self::Unicode => IN_UNICODE.get_or_init(|| word().union(&Set::from_pairs(LATIN1_NUMBERS))).clone(),
            _ => word(),
        }
    }

    pub fn property(self, name: &str) -> Option<Set> {
        let name = name.replace([' ', '_', '-'], "").to_ascii_lowercase();
        let ranges: &[(u32, u32)] = match (self, name.as_str()) {
            (Self::Unicode, "punct") => return unicode::property("p"),
            (Self::Unicode, "xposixpunct") => return self.posix("punct"),
            (Self::Unicode, _) => return self.posix(&name).or_else(|| unicode::property(&name)),
            (Self::EucJp, "hiragana") => &[(0xA4A1, 0xA4F3)],
            (Self::EucJp, "katakana") => &[(0x8EA6, 0x8EAF), (0x8EB1, 0x8EDD), (0xA5A1, 0xA5F6)],
            (Self::EucJp, "han") => &[(0xA1B8, 0xA1B8), (0xB0A1, 0xCFD3), (0xD0A1, 0xF4A6), (0x8F_B0A1, 0x8F_EDF3)],
            (Self::EucJp, "latin") => &[(0x41, 0x5A), (0x61, 0x7A), (0xA3C1, 0xA3DA), (0xA3E1, 0xA3FA)],
            (Self::EucJp, "greek") => &[(0xA6A1, 0xA6B8), (0xA6C1, 0xA6D8)],
            (Self::EucJp, "cyrillic") => &[(0xA7A1, 0xA7C1), (0xA7D1, 0xA7F1)],
            (Self::ShiftJis(_), "hiragana") => &[(0x829F, 0x82F1)],
            (Self::ShiftJis(_), "katakana") => &[(0x8340, 0x8396)],
            (Self::ShiftJis(encoding), "han") if matches!(encoding.name(), "Shift_JIS" | "MacJapanese") => {
                &SHIFT_JIS_HAN[..3]
            }
            (Self::ShiftJis(_), "han") => &SHIFT_JIS_HAN,
            (Self::ShiftJis(_), "latin") => &[(0x41, 0x5A), (0x61, 0x7A), (0x8260, 0x8279), (0x8281, 0x829A)],
            (Self::ShiftJis(_), "greek") => &[(0x839F, 0x83B6), (0x83BF, 0x83D6)],
            (Self::ShiftJis(_), "cyrillic") => &[(0x8440, 0x8460), (0x8470, 0x8491)],
            _ => return self.posix(&name),
        };
        Some(Set::new(ranges.iter().copied()))
    }
}
