//! The chain of encodings between two others, and how a character's code changes at each link.
//!
//! The chains are CRuby's, because `convpath` and error messages show them: a tree with UTF-8 at its root, and a
//! shortcut between EUC-JP and Shift_JIS.

use super::multi_byte::{MultiByte, euc_to_shift_jis, shift_jis_to_euc};
use super::single_byte::SingleByte;
use super::tables::IBM037;
use crate::Encoding;

#[derive(Clone, Copy, Debug)]
enum Map {
    Same,
    OnlyAscii,
    Single(&'static SingleByte),
    Multi(MultiByte),
    Ebcdic,
    /// Stateless ISO-2022-JP puts a byte that names the character set before an EUC-JP code.
    Stateless,
    ShiftJis,
}

/// One link of a chain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub from: Encoding,
    pub to: Encoding,
    map: Map,
    towards_root: bool,
}

/// The next encoding on the way to UTF-8.
fn parent(encoding: Encoding) -> Option<(Encoding, Map)> {
    let named = |name: &str| Encoding::find(name.as_bytes());
    Some(match encoding.name() {
        "UTF-8" => return None,
        "ASCII-8BIT" | "US-ASCII" => (Encoding::UTF_8, Map::OnlyAscii),
        "IBM037" => (Encoding::ISO_8859_1, Map::Ebcdic),
        "stateless-ISO-2022-JP" => (Encoding::EUC_JP, Map::Stateless),
        "ISO-2022-JP" => (named("stateless-ISO-2022-JP")?, Map::Same),
        "CP50220" | "CP50221" => (named("CP51932")?, Map::Same),
        name if encoding.is_unicode() || name == "UTF-16" || name == "UTF-32" => (Encoding::UTF_8, Map::Same),
        _ => (Encoding::UTF_8, SingleByte::of(encoding).map(Map::Single).or(MultiByte::of(encoding).map(Map::Multi))?),
    })
}

fn steps_to_root(mut from: Encoding) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while from != Encoding::UTF_8 {
        let (to, map) = parent(from)?;
        steps.push(Step { from, to, map, towards_root: true });
        from = to;
    }
    Some(steps)
}

pub(super) fn route(from: Encoding, to: Encoding) -> Option<Vec<Step>> {
    let (mut up, mut down) = (steps_to_root(from)?, steps_to_root(to)?);
    while let (Some(&a), Some(&b)) = (up.last(), down.last()) {
        let is_shortcut = matches!(
            (a.from, b.from),
            (Encoding::EUC_JP, Encoding::SHIFT_JIS) | (Encoding::SHIFT_JIS, Encoding::EUC_JP)
        );
        if a.from != b.from && !is_shortcut {
            break;
        }
        up.pop();
        down.pop();
        if is_shortcut {
            up.push(Step { from: a.from, to: b.from, map: Map::ShiftJis, towards_root: b.from == Encoding::EUC_JP });
            break;
        }
    }
    up.extend(down.iter().rev().map(|step| Step { from: step.to, to: step.from, map: step.map, towards_root: false }));
    Some(up)
}

impl Step {
    pub(super) fn apply(&self, code: u32) -> Option<u32> {
        match (self.map, self.towards_root) {
            (Map::Ebcdic, true) => IBM037.get(code as usize).map(|&byte| byte.into()),
            (Map::Ebcdic, false) => IBM037.iter().position(|&byte| u32::from(byte) == code).map(|at| at as u32),
            (Map::Same, _) => Some(code),
            _ if code < 0x80 => Some(code),
            (Map::OnlyAscii, _) => None,
            (Map::Single(table), true) => table.char(code as u8).map(u32::from),
            (Map::Single(table), false) => table.code(char::from_u32(code)?),
            (Map::Multi(table), true) => table.char(code).map(u32::from),
            (Map::Multi(table), false) => table.code(char::from_u32(code)?),
            (Map::Stateless, true) => matches!(code >> 16, 0x90 | 0x92).then_some(code & 0xFFFF),
            (Map::Stateless, false) => (0xA1A1..=0xFEFE).contains(&code).then_some(0x92_0000 | code),
            (Map::ShiftJis, true) => shift_jis_to_euc(code),
            (Map::ShiftJis, false) => euc_to_shift_jis(code),
        }
    }
}
