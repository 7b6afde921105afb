//! What a pattern is warned about.

use super::Node;
use super::parser::Parser;

/// A doubtful spot in a pattern.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Warning {
    /// Without the `: /source/` that follows it.
    pub message: String,
    /// It is shown only under `-w`.
    pub is_verbose: bool,
}

/// Each warning is shown with the whole source, so a long pattern must not have many.
const MAX_WARNINGS: usize = 100;

const QUANTIFIERS: [&str; 6] = ["?", "*", "+", "??", "*?", "+?"];

const REDUNDANT: &str = "redundant";
const HARMLESS: &str = "";

/// By inner and then outer quantifier, what the two amount to.
const NESTED: [[&str; 6]; 6] = [
    [REDUNDANT, "*", "*", "??", "*?", HARMLESS],
    [REDUNDANT, REDUNDANT, REDUNDANT, "+ and ??", "+ and ??", REDUNDANT],
    ["*", "*", REDUNDANT, HARMLESS, "+ and ??", REDUNDANT],
    [REDUNDANT, "*?", "*?", REDUNDANT, "*?", "*?"],
    [REDUNDANT; 6],
    [HARMLESS, HARMLESS, HARMLESS, "*?", "*?", REDUNDANT],
];

/// The place in `QUANTIFIERS` of the one that `node` is a repeat by.
fn quantifier(node: &Node) -> Option<usize> {
    let &Node::Repeat { min, max, greedy, .. } = node else { return None };
    let index = [(0, Some(1)), (0, None), (1, None)].iter().position(|&bounds| bounds == (min, max))?;
    Some(if greedy { index } else { index + 3 })
}

impl Parser<'_> {
    fn add_warning(&mut self, message: String, is_verbose: bool) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(Warning { message, is_verbose });
        }
    }

    pub fn warn(&mut self, message: impl Into<String>) {
        self.add_warning(message.into(), false);
    }

    pub fn warn_of_bare(&mut self, symbol: char) {
        self.warn(format!("character class has '{symbol}' without escape"));
    }

    pub fn warn_of_unknown_escape(&mut self, letter: u8) {
        self.add_warning(format!("Unknown escape \\{} is ignored", char::from(letter)), true);
    }

    /// Warns, once in a pattern, if any of a class's sorted `ranges` overlap.
    pub fn warn_of_overlap(&mut self, ranges: &[(u32, u32)]) {
        const MESSAGE: &str = "character class has duplicated range";
        let overlaps = ranges.windows(2).any(|pair| pair[1].0 <= pair[0].1);
        if overlaps && !self.warnings.iter().any(|warning| warning.message == MESSAGE) {
            self.add_warning(MESSAGE.into(), true);
        }
    }

    /// Warns if `repeat` is a repeat of a repeat that one quantifier could stand for.
    pub fn warn_of_nesting(&mut self, repeat: &Node) {
        let Some((inner, outer)) = repeat.children().first().and_then(quantifier).zip(quantifier(repeat)) else {
            return;
        };
        let (first, second) = (QUANTIFIERS[inner], QUANTIFIERS[outer]);
        match NESTED[inner][outer] {
            HARMLESS => {}
            REDUNDANT => self.warn(format!("regular expression has redundant nested repeat operator '{first}'")),
            both => self.warn(format!(
                "nested repeat operator '{first}' and '{second}' was replaced with '{both}' in regular expression"
            )),
        }
    }
}
