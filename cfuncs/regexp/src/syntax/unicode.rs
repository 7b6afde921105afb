//! Unicode's properties and case folding, drawn from `regex-syntax`'s tables and the standard library.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use super::Set;

/// The members of a class written in `regex-syntax`'s notation.
fn class(notation: &str) -> Option<Set> {
    match regex_syntax::parse(notation).ok()?.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            Some(Set::new(class.iter().map(|range| (range.start().into(), range.end().into()))))
        }
        HirKind::Literal(only) => Some(Set::one(str::from_utf8(&only.0).ok()?.chars().next()?.into())),
        _ => None,
    }
}

pub(super) fn known(notation: &str) -> Set {
    class(notation).unwrap_or_default()
}

/// `name` is in lower case, without separators.
pub(super) fn property(name: &str) -> Option<Set> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"=.".contains(&byte));
    let key_is_known = name.split_once('=').is_none_or(|(key, _)| matches!(key, "age" | "graphemeclusterbreak"));
    match name {
        // No valid string holds a surrogate.
        "cs" | "surrogate" => Some(Set::default()),
        _ if plain && key_is_known && !name.starts_with("is") => class(&format!(r"\p{{{name}}}")),
        _ => None,
    }
}

/// Every ordered pair of characters that differ only in case, sorted.
pub(super) static CASE_PAIRS: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| {
    let mut pairs = Vec::new();
    for letter in cased() {
        let mut variants = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
        variants.case_fold_simple();
        let others = variants.iter().flat_map(|range| range.start()..=range.end()).filter(|&other| other != letter);
        pairs.extend(others.map(|other| (letter.into(), other.into())));
    }
    pairs
});

/// The characters that fold to several, such as `ß` to `ss`, sorted.
pub(super) static LONG_FOLDS: LazyLock<Vec<(u32, Vec<u32>)>> = LazyLock::new(|| {
    let fold = |letter: char| letter.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    let folds = cased().map(|letter| (letter.into(), fold(letter).map(u32::from).collect::<Vec<_>>()));
    folds.filter(|(_, folded)| folded.len() > 1).collect()
});

fn cased() -> impl Iterator<Item = char> {
    let ranges = known(r"\p{Changes_When_Casemapped}").ranges().to_vec();
    ranges.into_iter().flat_map(|(low, high)| low..=high).filter_map(char::from_u32)
}
