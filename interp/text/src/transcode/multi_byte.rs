//! The East Asian encodings to and from Unicode.
//!
//! `encoding_rs` has one table for each family: the web's. Ruby's tables are kept as their differences from that, and
//! expanded on first use. A character is written as the lowest code that stands for it, unless a difference says
//! otherwise. The phone carriers' variants of Shift_JIS convert as Windows-31J, without their emoji.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::differences::{self, Difference};
use crate::Encoding;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Family {
    Big5,
    Chinese,
    EucJp,
    Korean,
    ShiftJis,
}

macro_rules! differences {
    ($name:literal) => {
        include_str!(concat!("differences/", $name, ".txt"))
    };
}

/// An encoding's family, and the differences that lead from the web's table to its own.
fn recipe(encoding: Encoding) -> Option<(Family, &'static [&'static str])> {
    Some(match encoding.name() {
        "CP950" => (Family::Big5, &[differences!("CP950")]),
        "Big5" => (Family::Big5, &[differences!("CP950"), differences!("Big5")]),
        "Big5-HKSCS" => (Family::Big5, &[differences!("Big5-HKSCS")]),
        "CP951" => (Family::Big5, &[differences!("CP951")]),
        "Big5-UAO" => (Family::Big5, &[differences!("CP950"), differences!("Big5-UAO")]),
        "CP51932" => (Family::EucJp, &[differences!("CP51932")]),
        "EUC-JP" => (Family::EucJp, &[differences!("EUC-JP")]),
        "eucJP-ms" => (Family::EucJp, &[differences!("eucJP-ms")]),
        "EUC-JIS-2004" => (Family::EucJp, &[differences!("CP51932"), differences!("EUC-JIS-2004")]),
        "Windows-31J" | "SJIS-DoCoMo" | "SJIS-KDDI" | "SJIS-SoftBank" => {
            (Family::ShiftJis, &[differences!("Windows-31J")])
        }
        "Shift_JIS" => (Family::ShiftJis, &[differences!("Windows-31J"), differences!("Shift_JIS")]),
        "EUC-KR" => (Family::Korean, &[differences!("EUC-KR")]),
        "GB18030" => (Family::Chinese, &[differences!("GB18030")]),
        "GBK" => (Family::Chinese, &[differences!("GBK")]),
        "GB2312" => (Family::Chinese, &[differences!("GBK"), differences!("GB2312")]),
        "GB12345" => (Family::Chinese, &[differences!("GBK"), differences!("GB2312"), differences!("GB12345")]),
        "CP949" => (Family::Korean, &[]),
        _ => return None,
    })
}

/// Each of `prefixes` followed by each byte in `ranges`.
fn followed_by(prefixes: impl IntoIterator<Item = u32>, ranges: &[RangeInclusive<u32>]) -> Vec<u32> {
    let extend = |prefix: u32| ranges.iter().cloned().flatten().map(move |byte| prefix << 8 | byte);
    prefixes.into_iter().flat_map(extend).collect()
}

impl Family {
    fn web_table(self) -> &'static encoding_rs::Encoding {
        match self {
            Self::Big5 => encoding_rs::BIG5,
            Self::Chinese => encoding_rs::GB18030,
            Self::EucJp => encoding_rs::EUC_JP,
            Self::Korean => encoding_rs::EUC_KR,
            Self::ShiftJis => encoding_rs::SHIFT_JIS,
        }
    }

    /// Every code that a table may have, in order.
    fn codes(self) -> Vec<u32> {
        let trails: &[_] = match self {
            Self::Big5 => &[0x40..=0x7E, 0xA1..=0xFE],
            Self::Chinese | Self::Korean => &[0x40..=0x7E, 0x80..=0xFE],
            Self::EucJp => &[0xA1..=0xFE],
            Self::ShiftJis => &[0x40..=0x7E, 0x80..=0xFC],
        };
        let longer = match self {
            Self::Chinese => {
                let (lead, digit) = ([0x81..=0xFE], [0x30..=0x39]);
                followed_by(followed_by(followed_by(0x81..=0x84, &digit), &lead), &digit)
            }
            Self::EucJp => followed_by(followed_by([0x8F], trails), trails),
            _ => Vec::new(),
        };
        (0..=0xFF).chain(followed_by(0x81..=0xFE, trails)).chain(longer).collect()
    }

    /// The one character that the web's table has for `code`.
    fn web_char(self, code: u32) -> Option<char> {
        let bytes = &code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..];
        let mut units = [0; 8];
        let mut decoder = self.web_table().new_decoder_without_bom_handling();
        let (outcome, _, len) = decoder.decode_to_utf16_without_replacement(bytes, &mut units, true);
        let mut chars = char::decode_utf16(units[..len].iter().copied());
        let first = chars.next()?.ok()?;
        (outcome == encoding_rs::DecoderResult::InputEmpty && chars.next().is_none()).then_some(first)
    }
}

#[derive(Debug)]
struct Table {
    chars: FxHashMap<u32, char>,
    codes: FxHashMap<char, u32>,
}

impl Table {
    fn build(family: Family, steps: &[&str]) -> Self {
        let all = family.codes();
        let position = |code: u32| all.partition_point(|&other| other < code);
        let mut by_position: Vec<_> = all.iter().map(|&code| family.web_char(code)).collect();
        let steps: Vec<_> = steps.iter().map(|text| differences::parse(text)).collect();
        for difference in steps.iter().flatten() {
            match difference {
                Difference::Remove { first, last } => by_position[position(*first)..=position(*last)].fill(None),
                Difference::Read { first, chars } => {
                    for (slot, &c) in by_position[position(*first)..].iter_mut().zip(chars) {
                        *slot = Some(c);
                    }
                }
                Difference::Write { .. } | Difference::Unwritable(_) => {}
            }
        }
        let pairs = || all.iter().zip(&by_position).filter_map(|(&code, &c)| Some((code, c?)));
        let mut codes: FxHashMap<_, _> = pairs().rev().map(|(code, c)| (c, code)).collect();
        // How characters are written is not inherited.
        for difference in steps.last().into_iter().flatten() {
            match difference {
                Difference::Write { first, chars } => {
                    codes.extend(chars.iter().copied().zip(all[position(*first)..].iter().copied()));
                }
                Difference::Unwritable(chars) => chars.iter().for_each(|c| _ = codes.remove(c)),
                Difference::Remove { .. } | Difference::Read { .. } => {}
            }
        }
        Self { chars: pairs().collect(), codes }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct MultiByte {
    encoding: Encoding,
    /// It is GB18030, which has the rest of Unicode in order from `FIRST_SUPPLEMENTARY` on.
    has_all_planes: bool,
}

const FIRST_SUPPLEMENTARY: u32 = 0x9030_8130;

impl MultiByte {
    pub(super) fn of(encoding: Encoding) -> Option<Self> {
        recipe(encoding).map(|_| Self { encoding, has_all_planes: encoding.name() == "GB18030" })
    }

    fn table(self) -> Option<&'static Table> {
        static TABLES: [OnceLock<Option<Box<Table>>>; Encoding::COUNT] = [const { OnceLock::new() }; _];
        let build = || recipe(self.encoding).map(|(family, steps)| Box::new(Table::build(family, steps)));
        TABLES[usize::from(self.encoding.index())].get_or_init(build).as_deref()
    }

    pub(super) fn char(self, code: u32) -> Option<char> {
        if self.has_all_planes && code >= FIRST_SUPPLEMENTARY {
            return Family::Chinese.web_char(code);
        }
        self.table()?.chars.get(&code).copied()
    }

    pub(super) fn code(self, c: char) -> Option<u32> {
        match u32::from(c).checked_sub(0x1_0000) {
            Some(index) if self.has_all_planes => {
                let digits = [index / 12_600, index / 1260 % 10, index / 10 % 126, index % 10];
                Some(FIRST_SUPPLEMENTARY + u32::from_be_bytes(digits.map(|digit| digit as u8)))
            }
            _ => self.table()?.codes.get(&c).copied(),
        }
    }
}

/// Shift_JIS packs two rows of JIS X 0208 under each lead byte.
pub(super) fn euc_to_shift_jis(code: u32) -> Option<u32> {
    match code.to_be_bytes() {
        [0, 0, 0x8E, kana @ 0xA1..=0xDF] => Some(kana.into()),
        [0, 0, row @ 0xA1..=0xFE, cell @ 0xA1..=0xFE] => {
            let index = u32::from(row - 0xA1) * 94 + u32::from(cell - 0xA1);
            let (lead, trail) = (index / 188, index % 188);
            Some((lead + if lead < 31 { 0x81 } else { 0xC1 }) << 8 | (trail + if trail < 63 { 0x40 } else { 0x41 }))
        }
        _ => None,
    }
}

pub(super) fn shift_jis_to_euc(code: u32) -> Option<u32> {
    match code.to_be_bytes() {
        [0, 0, 0, 0xA1..=0xDF] => Some(0x8E00 | code),
        [0, 0, lead @ (0x81..=0x9F | 0xE0..=0xEF), trail @ 0x40..=0xFC] => {
            let lead = lead - if lead < 0xA0 { 0x81 } else { 0xC1 };
            let trail = trail - if trail < 0x80 { 0x40 } else { 0x41 };
            let index = u32::from(lead) * 188 + u32::from(trail);
            Some(0xA1A1 + ((index / 94) << 8) + index % 94)
        }
        _ => None,
    }
}
