//! Unicode 17's properties and case folding.
//!
//! Most properties are ICU4X's. It lacks blocks, which `unicode-blocks` has, and ages and the contributory properties,
//! which `regex-syntax` has as of Unicode 16.

use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use icu_properties::props::{
    self, BinaryProperty, EnumeratedProperty, GeneralCategory, GeneralCategoryGroup, GraphemeClusterBreak,
    IndicConjunctBreak, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData, PropertyParser};
use regex_syntax::hir::{Class, HirKind};
use unicode_blocks::UnicodeBlock;

use super::Set;

const LAST: u32 = char::MAX as u32;

fn collect(ranges: impl Iterator<Item = RangeInclusive<u32>>) -> Set {
    Set::new(ranges.map(RangeInclusive::into_inner))
}

/// The characters that have a binary property.
pub(super) fn having<P: BinaryProperty>() -> Set {
    collect(CodePointSetData::new::<P>().iter_ranges())
}

/// The characters whose property has one of `values`.
pub(super) fn with_value<P: EnumeratedProperty>(values: &[P]) -> Set {
    collect(CodePointMapData::<P>::new().iter_ranges().filter(|run| values.contains(&run.value)).map(|run| run.range))
}

fn category(group: GeneralCategoryGroup) -> Set {
    // Walking ICU's trie is slow.
    static RUNS: LazyLock<Vec<(RangeInclusive<u32>, GeneralCategory)>> = LazyLock::new(|| {
        CodePointMapData::<GeneralCategory>::new().iter_ranges().map(|run| (run.range, run.value)).collect()
    });
    collect(RUNS.iter().filter(|(_, category)| group.contains(*category)).map(|(range, _)| range.clone()))
}

/// The members of a POSIX class, apart from those of ASCII, which are the same in every encoding.
pub(super) fn posix(name: &str) -> Set {
    use GeneralCategoryGroup as Group;
    let printable = || category(Group::Control.union(Group::Unassigned).union(Group::Surrogate)).complement();
    match name {
        "alnum" => having::<props::Alphabetic>().union(&category(Group::DecimalNumber)),
        "alpha" => having::<props::Alphabetic>(),
        "blank" => category(Group::SpaceSeparator),
        "cntrl" => category(Group::Control),
        "digit" => category(Group::DecimalNumber),
        "graph" => printable().without(&having::<props::WhiteSpace>()),
        "lower" => having::<props::Lowercase>(),
        "print" => printable().without(&category(Group::LineSeparator.union(Group::ParagraphSeparator))),
        "punct" => category(Group::Punctuation),
        "space" => having::<props::WhiteSpace>(),
        "upper" => having::<props::Uppercase>(),
        "word" => {
            let others = category(Group::Mark.union(Group::DecimalNumber).union(Group::ConnectorPunctuation));
            having::<props::Alphabetic>().union(&others).union(&having::<props::JoinControl>())
        }
        _ => Set::default(),
    }
}

/// Whether `spelling` is `name`, once that too is in lower case and without separators.
fn is_named(spelling: &[u8], name: &str) -> bool {
    spelling.iter().filter(|byte| !b" _-".contains(byte)).map(u8::to_ascii_lowercase).eq(name.bytes())
}

fn binary_property(name: &str) -> Option<Set> {
    macro_rules! try_each {
        ($($property:ident)*) => {$(
            if is_named(props::$property::NAME, name) || is_named(props::$property::SHORT_NAME, name) {
                return Some(having::<props::$property>());
            }
        )*};
    }
    try_each! {
        Alphabetic AsciiHexDigit BidiControl CaseIgnorable Cased ChangesWhenCasefolded ChangesWhenCasemapped
        ChangesWhenLowercased ChangesWhenTitlecased ChangesWhenUppercased Dash DefaultIgnorableCodePoint Deprecated
        Diacritic Emoji EmojiComponent EmojiModifier EmojiModifierBase EmojiPresentation ExtendedPictographic Extender
        GraphemeBase GraphemeExtend GraphemeLink HexDigit Hyphen IdCompatMathContinue IdCompatMathStart IdContinue
        IdStart Ideographic IdsBinaryOperator IdsTrinaryOperator IdsUnaryOperator JoinControl LogicalOrderException
        Lowercase Math ModifierCombiningMark NoncharacterCodePoint PatternSyntax PatternWhiteSpace
        PrependedConcatenationMark QuotationMark Radical RegionalIndicator SentenceTerminal SoftDotted
        TerminalPunctuation UnifiedIdeograph Uppercase VariationSelector WhiteSpace XidContinue XidStart
    }
    None
}

/// A property that `regex-syntax` knows.
fn from_unicode_16(name: &str) -> Option<Set> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"=.".contains(&byte)) {
        return None;
    }
    match regex_syntax::parse(&format!(r"\p{{{name}}}")).ok()?.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            Some(Set::new(class.iter().map(|range| (range.start().into(), range.end().into()))))
        }
        _ => None,
    }
}

/// A property such as `Other_Alphabetic`, which holds what a derived one needs beyond its general categories.
fn contributory_property(name: &str) -> Option<Set> {
    use GeneralCategoryGroup as Group;
    let beyond = |derived: Set, group: Group| Some(derived.without(&category(group)));
    let newer = match name {
        "otheralphabetic" | "oalpha" => beyond(having::<props::Alphabetic>(), Group::Letter.union(Group::LetterNumber)),
        "otherlowercase" | "olower" => beyond(having::<props::Lowercase>(), Group::LowercaseLetter),
        _ => None,
    };
    let older = from_unicode_16(name)?;
    Some(newer.map_or(older.clone(), |newer| older.union(&newer.intersection(&new_in_17()))))
}

fn assigned() -> Set {
    Set::range(0, LAST).without(&category(GeneralCategoryGroup::Unassigned))
}

/// The characters that Unicode 17 added.
pub(crate) fn new_in_17() -> Set {
    static ADDED: OnceLock<Set> = OnceLock::new();
    ADDED.get_or_init(|| assigned().without(&from_unicode_16("age=16.0").unwrap_or_default())).clone()
}

fn age(version: &str) -> Option<Set> {
    match version {
        "17.0" => Some(assigned().union(&having::<props::NoncharacterCodePoint>())),
        _ if version.contains('.') => from_unicode_16(&format!("age={version}")),
        _ => None,
    }
}

fn block(name: &str) -> Option<Set> {
    // Every block starts at a multiple of sixteen, and planes 4 to 13 have none.
    static BLOCKS: LazyLock<Vec<UnicodeBlock>> = LazyLock::new(|| {
        let starts = (0..0x4_0000).chain(0xE_0000..=LAST).step_by(16).filter_map(char::from_u32);
        let mut blocks: Vec<UnicodeBlock> = Vec::new();
        for start in starts {
            if !blocks.last().is_some_and(|block| block.contains(start)) {
                blocks.extend(unicode_blocks::find_unicode_block(start));
            }
        }
        blocks
    });
    if name == "noblock" {
        return Some(Set::new(BLOCKS.iter().map(|block| (block.start(), block.end()))).complement());
    }
    match BLOCKS.iter().find(|block| is_named(block.name().as_bytes(), name)) {
        Some(block) => Some(Set::range(block.start(), block.end())),
        // No valid string holds a surrogate.
        None => matches!(name, "highsurrogates" | "highprivateusesurrogates" | "lowsurrogates").then(Set::default),
    }
}

fn script(name: &str) -> Option<Set> {
    let script = PropertyParser::<Script>::new().get_loose(name)?;
    // ICU also names scripts that Unicode has no characters for.
    Some(with_value(&[script])).filter(|members| !members.ranges().is_empty())
}

/// `name` is in lower case, without separators.
pub(super) fn property(name: &str) -> Option<Set> {
    if let Some(version) = name.strip_prefix("age=") {
        return age(version);
    }
    if let Some(kind) = name.strip_prefix("graphemeclusterbreak=") {
        return Some(with_value(&[PropertyParser::<GraphemeClusterBreak>::new().get_loose(kind)?]));
    }
    if let Some(kind) = name.strip_prefix("incb=").filter(|&kind| kind != "none") {
        return Some(with_value(&[PropertyParser::<IndicConjunctBreak>::new().get_loose(kind)?]));
    }
    if let Some(group) = PropertyParser::<GeneralCategoryGroup>::new().get_loose(name) {
        return Some(category(group));
    }
    match name {
        "any" => Some(Set::range(0, LAST)),
        "assigned" => Some(assigned()),
        _ => binary_property(name).or_else(|| script(name)).or_else(|| match name.strip_prefix("in") {
            Some(rest) => block(rest),
            None if name.starts_with('o') => contributory_property(name),
            None => None,
        }),
    }
}

/// Each character that has a case, with what it folds to.
fn folds() -> impl Iterator<Item = (u32, Vec<u32>)> {
    let cased = CodePointSetData::new::<props::ChangesWhenCasemapped>().iter_ranges().flatten();
    cased
        .filter_map(char::from_u32)
        .map(|letter| (letter.into(), lazuli_text::case::fold(letter).map(u32::from).collect()))
}

/// Every ordered pair of characters that differ only in case, sorted.
pub(super) static CASE_PAIRS: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| {
    let mut by_fold: FxHashMap<Vec<u32>, Vec<u32>> = FxHashMap::default();
    for (letter, folded) in folds() {
        by_fold.entry(folded).or_default().push(letter);
    }
    let mut pairs = Vec::new();
    for cases in by_fold.values() {
        for &one in cases {
            pairs.extend(cases.iter().filter(|&&other| other != one).map(|&other| (one, other)));
        }
    }
    pairs.sort_unstable();
    pairs
});

/// The characters that fold to several, such as `ß` to `ss`, sorted.
pub(super) static LONG_FOLDS: LazyLock<Vec<(u32, Vec<u32>)>> =
    LazyLock::new(|| folds().filter(|(_, folded)| folded.len() > 1).collect());
