//! Case-insensitive matching, spelled out as sets and alternatives.

use std::sync::{LazyLock, OnceLock};

use lazuli_text::Encoding;
use lazuli_text::transcode::SingleByte;

use super::unicode::{CASE_PAIRS, LONG_FOLDS};
use super::{Charset, Node, Set, single_byte};

type Pairs = LazyLock<Vec<(u32, u32)>>;

static ASCII_PAIRS: Pairs = LazyLock::new(|| pairs_of(&[]));

/// The Japanese encodings have full-width Latin, Greek and Cyrillic letters.
static EUC_JP_PAIRS: Pairs =
    LazyLock::new(|| pairs_of(&[(0xA3C1, 0xA3E1, 26), (0xA6A1, 0xA6C1, 24), (0xA7A1, 0xA7D1, 33)]));
static SHIFT_JIS_PAIRS: Pairs = LazyLock::new(|| {
    pairs_of(&[(0x8260, 0x8281, 26), (0x839F, 0x83BF, 24), (0x8440, 0x8470, 15), (0x844F, 0x8480, 18)])
});

/// The case pairs of ASCII and of `runs`, each the first capital, the first small letter and a length.
fn pairs_of(runs: &[(u32, u32, u32)]) -> Vec<(u32, u32)> {
    let mut pairs = Vec::new();
    for &(upper, lower, len) in runs.iter().chain(&[('A'.into(), 'a'.into(), 26)]) {
        pairs.extend((0..len).flat_map(|index| [(upper + index, lower + index), (lower + index, upper + index)]));
    }
    pairs.sort();
    pairs
}

/// Pairs each capital above ASCII with its small letter.
fn single_byte_pairs(encoding: Encoding) -> &'static [(u32, u32)] {
    static PAIRS: [OnceLock<Vec<(u32, u32)>>; Encoding::COUNT] = [const { OnceLock::new() }; _];
    let run_of = |capital: u32| {
        let table = SingleByte::of(encoding)?;
        let small = table.byte(table.char(capital as u8)?.to_lowercase().next()?)?;
        (!small.is_ascii()).then_some((capital, u32::from(small), 1))
    };
    PAIRS[usize::from(encoding.index())].get_or_init(|| {
        let capitals = single_byte::posix(encoding, "upper");
        pairs_of(&(0x80..=0xFF).filter(|&byte| capitals.contains(byte)).filter_map(run_of).collect::<Vec<_>>())
    })
}

const MANY_RANGES: usize = 256;

/// Every single-byte encoding that has `ß` has it here.
const SHARP_S: u8 = 0xDF;

impl Charset {
    /// Each character from `low` to `high`, paired with each of its other cases.
    fn case_pairs(self, low: u32, high: u32) -> impl Iterator<Item = (u32, u32)> {
        let pairs: &[_] = match self {
            Self::Unicode => &CASE_PAIRS,
            Self::SingleByte(encoding) => single_byte_pairs(encoding),
            Self::EucJp => &EUC_JP_PAIRS,
            Self::ShiftJis(_) => &SHIFT_JIS_PAIRS,
            Self::Ascii | Self::Multibyte => &ASCII_PAIRS,
        };
        pairs[pairs.partition_point(|pair| pair.0 < low)..].iter().copied().take_while(move |pair| pair.0 <= high)
    }

    pub fn same_letter(self, one: u32, other: u32) -> bool {
        one == other || self.case_pairs(one, one).any(|pair| pair.1 == other)
    }

    /// Adds the other cases of the members. Only those in `crossing` gain cases on the other side of ASCII's end.
    pub(super) fn fold_set(self, set: &Set, crossing: &Set) -> Set {
        let pairs_in =
            |set: &Set| -> Vec<_> { set.ranges().iter().flat_map(|it| self.case_pairs(it.0, it.1)).collect() };
        // A class such as `[[:alpha:]]` has nearly every letter already, so it is quicker to look at the others.
        let pairs = if set.ranges().len() > MANY_RANGES {
            let reversed = pairs_in(&set.complement()).into_iter().map(|(to, from)| (from, to));
            reversed.filter(|&(from, _)| set.contains(from)).collect()
        } else {
            pairs_in(set)
        };
        let allowed = pairs.into_iter().filter(|&(from, to)| (from < 0x80) == (to < 0x80) || crossing.contains(from));
        set.union(&Set::new(allowed.map(|(_, to)| (to, to))))
    }

    pub(super) fn fold_char(self, code: u32) -> Node {
        Node::set(Set::new(self.case_pairs(code, code).map(|(_, to)| (to, to)).chain([(code, code)])))
    }

    fn long_folds(self) -> &'static [(u32, Vec<u32>)] {
        static ONLY_SHARP_S: LazyLock<[(u32, Vec<u32>); 1]> = LazyLock::new(|| [(SHARP_S.into(), vec!['s'.into(); 2])]);
        let has_sharp_s = |encoding| SingleByte::of(encoding).is_some_and(|table| table.char(SHARP_S) == Some('ß'));
        match self {
            Self::Unicode => &LONG_FOLDS,
            Self::SingleByte(encoding) if has_sharp_s(encoding) => &*ONLY_SHARP_S,
            _ => &[],
        }
    }

    /// Matches the several characters that `code` folds to, if it does.
    pub(super) fn long_fold(self, code: u32) -> Option<Node> {
        let folds = self.long_folds();
        let (_, folded) = &folds[folds.binary_search_by_key(&code, |entry| entry.0).ok()?];
        Some(self.fold_each(folded))
    }

    fn fold_each(self, codes: &[u32]) -> Node {
        Node::concat(codes.iter().map(|&code| self.fold_char(code)).collect())
    }

    /// Matches `text` in any case, where `ss` and `ß` stand for each other.
    pub(super) fn fold_text(self, mut text: &[u32], out: &mut Vec<Node>) {
        while let Some(&first) = text.first() {
            let starts_text = |folded: &[u32]| {
                folded.len() <= text.len() && folded.iter().zip(text).all(|(&a, &b)| a == b || a == lower(b))
            };
            let ligatures: Vec<_> = self.long_folds().iter().filter(|entry| starts_text(&entry.1)).collect();
            let len = ligatures.iter().map(|entry| entry.1.len()).max().unwrap_or(1);
            let mut choices = vec![self.fold_each(&text[..len])];
            choices.extend(self.long_fold(first).filter(|_| len == 1));
            for (ligature, folded) in ligatures {
                choices.push(Node::Concat(vec![Node::Char(*ligature), self.fold_each(&text[folded.len()..len])]));
            }
            out.push(Node::alt(choices));
            text = &text[len..];
        }
    }
}

fn lower(code: u32) -> u32 {
    u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into())
}
