//! The East Asian encodings to and from Unicode, a character at a time, through `encoding_rs`.
//!
//! That crate has one table per family: the web's, which is close to Microsoft's. The narrower members of a family
//! are cut out of it by code range. Variants with additions of their own (EUC-JIS-2004, Big5-UAO, the phone carriers'
//! emoji) convert only what they share with it.

use encoding_rs::{BIG5, EUC_JP, EUC_KR, GB18030, GBK, SHIFT_JIS};

use crate::Encoding;

/// The characters that JIS maps one way and Microsoft another, in that order.
const JIS_AND_MICROSOFT: [(char, char); 7] = [
    ('\u{2014}', '\u{2015}'),
    ('\u{301C}', '\u{FF5E}'),
    ('\u{2016}', '\u{2225}'),
    ('\u{2212}', '\u{FF0D}'),
    ('\u{A2}', '\u{FFE0}'),
    ('\u{A3}', '\u{FFE1}'),
    ('\u{AC}', '\u{FFE2}'),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct MultiByte {
    table: &'static encoding_rs::Encoding,
    is_jis: bool,
    /// Whether the encoding has a code that the table has.
    includes: fn(u32) -> bool,
}

impl MultiByte {
    pub(super) fn of(encoding: Encoding) -> Option<Self> {
        let (table, includes): (_, fn(u32) -> bool) = match encoding.name() {
            "EUC-JP" | "EUC-JIS-2004" => (EUC_JP, |code| !matches!(code >> 8, 0xAD | 0xF9..=0xFC)),
            "eucJP-ms" => (EUC_JP, |code| !matches!(code >> 8, 0xF9..=0xFC)),
            "CP51932" => (EUC_JP, |code| code <= 0xFFFF),
            "Shift_JIS" => (SHIFT_JIS, |code| !matches!(code >> 8, 0x87 | 0xED..)),
            "Windows-31J" | "SJIS-DoCoMo" | "SJIS-KDDI" | "SJIS-SoftBank" => (SHIFT_JIS, |_| true),
            "EUC-KR" => (EUC_KR, |code| code >> 8 > 0xA0 && code & 0xFF > 0xA0),
            "CP949" => (EUC_KR, |_| true),
            "GB2312" | "GB12345" => (GBK, |code| code >> 8 > 0xA0 && code & 0xFF > 0xA0),
            "GBK" => (GBK, |_| true),
            "GB18030" => (GB18030, |_| true),
            "Big5" | "Big5-HKSCS" | "Big5-UAO" | "CP950" | "CP951" => (BIG5, |_| true),
            _ => return None,
        };
        Some(Self { table, is_jis: matches!(encoding.name(), "EUC-JP" | "EUC-JIS-2004" | "Shift_JIS"), includes })
    }

    pub(super) fn char(self, code: u32) -> Option<char> {
        let bytes = code.to_be_bytes();
        let bytes = &bytes[(code.leading_zeros() as usize / 8).min(3)..];
        let mut units = [0; 8];
        let mut decoder = self.table.new_decoder_without_bom_handling();
        let (_, _, len) = decoder.decode_to_utf16_without_replacement(bytes, &mut units, true);
        let c = char::decode_utf16(units[..len].iter().copied()).next()?.ok().filter(|_| (self.includes)(code))?;
        Some(
            JIS_AND_MICROSOFT.iter().find(|pair| self.is_jis && pair.1 == c && code <= 0xFFFF).map_or(c, |pair| pair.0),
        )
    }

    pub(super) fn code(self, c: char) -> Option<u32> {
        let spelled = match JIS_AND_MICROSOFT.iter().find(|pair| pair.0 == c || pair.1 == c) {
            Some(&(_, microsoft)) if self.is_jis => microsoft,
            _ => c,
        };
        let mut bytes = [0; 8];
        let mut encoder = self.table.new_encoder();
        let (_, _, len) =
            encoder.encode_from_utf8_without_replacement(spelled.encode_utf8(&mut [0; 4]), &mut bytes, true);
        let code = bytes[..len].iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
        if len > 0 && (self.char(code) == Some(c) || c == '\u{2015}' && self.is_jis) {
            return Some(code);
        }
        if self.table == EUC_JP { supplementary_code(c).filter(|&code| (self.includes)(code)) } else { None }
    }
}

/// The three-byte EUC-JP code of a JIS X 0212 character, which `encoding_rs` reads but does not write.
fn supplementary_code(c: char) -> Option<u32> {
    static CODES: std::sync::LazyLock<std::collections::HashMap<char, u32>> = std::sync::LazyLock::new(|| {
        let whole = MultiByte { table: EUC_JP, is_jis: false, includes: |_| true };
        (0x8F_A1A1..=0x8F_FEFE).filter_map(|code| Some((whole.char(code)?, code))).collect()
    });
    CODES.get(&c).copied()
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
