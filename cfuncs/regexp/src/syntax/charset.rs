//! What an encoding's characters are: letters, digits, word characters, members of a property.

use lazuli_text::Encoding;

use super::{Set, unicode};

/// Each POSIX class: its name, the ends of its ASCII ranges, and its members in Unicode.
const POSIX: [(&str, &[u8], &str); 14] = [
    ("alnum", b"09AZaz", r"[\p{Alphabetic}\p{Nd}]"),
    ("alpha", b"AZaz", r"\p{Alphabetic}"),
    ("ascii", b"\0\x7F", r"\p{ASCII}"),
    ("blank", b"\t\t  ", r"[\t\p{Zs}]"),
    ("cntrl", b"\0\x1F\x7F\x7F", r"\p{Cc}"),
    ("digit", b"09", r"\p{Nd}"),
    ("graph", b"!~", r"[^\p{White_Space}\p{Cc}\p{Cn}]"),
    ("lower", b"az", r"\p{Lowercase}"),
    ("print", b" ~", r"[^\p{Cc}\p{Cn}]"),
    ("punct", b"!/:@[`{~", r"[\p{P}[:punct:]]"),
    ("space", b"\t\r  ", r"\p{White_Space}"),
    ("upper", b"AZ", r"\p{Uppercase}"),
    ("word", b"09AZ__az", r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]"),
    ("xdigit", b"09AFaf", r"[[:xdigit:]]"),
];

/// Superscripts and fractions, which `\b` takes for word characters though `[[:word:]]` does not.
const LATIN1_NUMBERS: &[u8] = b"\xB2\xB3\xB9\xB9\xBC\xBE";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Charset {
    /// Nothing above ASCII is in any class.
    Ascii,
    Latin1,
    /// A single-byte encoding with letters above ASCII that we have no table of. What depends on them is refused.
    Unlisted,
    Unicode,
    EucJp,
    ShiftJis,
    /// Another multibyte encoding, whose longer characters all count as word characters.
    Multibyte,
}

impl Charset {
    pub fn of(encoding: Encoding) -> Self {
        match encoding {
            _ if encoding.is_unicode() => Self::Unicode,
            _ if encoding.name() == "ISO-8859-1" => Self::Latin1,
            _ if ["ISO-8859-", "Windows-125", "KOI8-"].iter().any(|family| encoding.name().starts_with(family)) => {
                Self::Unlisted
            }
            _ if encoding.is_single_byte() => Self::Ascii,
            Encoding::EUC_JP => Self::EucJp,
            _ if matches!(encoding.name(), "Shift_JIS" | "Windows-31J") => Self::ShiftJis,
            _ => Self::Multibyte,
        }
    }

    pub fn posix(self, name: &str) -> Option<Set> {
        let &(_, ascii, members) = POSIX.iter().find(|class| class.0 == name)?;
        let ascii = Set::from_pairs(ascii);
        Some(match self {
            Self::Unicode => unicode::known(members),
            Self::Latin1 => unicode::known(members).intersection(&Set::range(0, 0xFF)),
            Self::Ascii | Self::Unlisted => ascii,
            _ if matches!(name, "word" | "graph" | "print") => ascii.union(&Set::range(0x80, u32::MAX)),
            _ => ascii,
        })
    }

    /// The characters that `\b` finds the edges of.
    pub fn word(self) -> Set {
        let word = self.posix("word").unwrap_or_default();
        if matches!(self, Self::Unicode | Self::Latin1) { word.union(&Set::from_pairs(LATIN1_NUMBERS)) } else { word }
    }

    pub fn property(self, name: &str) -> Option<Set> {
        let name = name.replace([' ', '_', '-'], "").to_ascii_lowercase();
        let ranges: &[(u32, u32)] = match (self, name.as_str()) {
            (Self::Unicode, "punct") => return unicode::property("p"),
            (Self::Unicode, "xposixpunct") => return self.posix("punct"),
            (Self::Unicode, _) => return self.posix(&name).or_else(|| unicode::property(&name)),
            (Self::EucJp, "hiragana") => &[(0xA4A1, 0xA4F3)],
            (Self::EucJp, "katakana") => &[(0x8EA6, 0x8EAF), (0x8EB1, 0x8EDD), (0xA5A1, 0xA5F6)],
            (Self::ShiftJis, "hiragana") => &[(0x829F, 0x82F1)],
            (Self::ShiftJis, "katakana") => &[(0xA6, 0xAF), (0xB1, 0xDD), (0x8340, 0x837E), (0x8380, 0x8396)],
            _ => return self.posix(&name),
        };
        Some(Set::new(ranges.iter().copied()))
    }
}
