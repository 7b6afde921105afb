//! Writing a tree in PCRE2's syntax, and deciding how far PCRE2's answer is Ruby's.

use std::sync::LazyLock;

use super::RepeatedScans;
use crate::syntax::{Anchor, Charset, Node, Reference, Set, Tree, new_in_17};

/// `Charset::Unicode.word()`. By properties it is far smaller than by ranges, and each `\b` needs it four times.
/// PCRE2's properties are those of Unicode 16.
static UNICODE_WORD: LazyLock<String> = LazyLock::new(|| {
    let added = Charset::Unicode.word().intersection(&new_in_17());
    let added: String = added.ranges().iter().map(|(low, high)| format!(r"\x{{{low:x}}}-\x{{{high:x}}}")).collect();
    format!(r"[\p{{Alphabetic}}\p{{M}}\p{{Nd}}\p{{Pc}}\x{{200c}}\x{{200d}}\xb2\xb3\xb9\xbc-\xbe{added}]")
});

/// How much of PCRE2's answer can be used.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Fidelity {
    Exact,
    /// Whether and where a match starts, but not its groups.
    Start,
    None,
}

impl Fidelity {
    pub fn of(tree: &Tree) -> Self {
        // PCRE2 forgets what a call captured, and leaves a loop after an empty round even if that captured something.
        let captures_differ = tree.has_calls()
            || tree.groups > 0 && tree.root.any(
                &|node| matches!(node, Node::Repeat { body, max: None, .. } if body.min_len() == 0 && body.has_group()),
            );
        let inexpressible = tree.any_rare(&|node| match node {
            Node::Absent(_) => true,
            Node::Backref { target, .. } => target.level.is_some(),
            Node::Keep => captures_differ,
            _ => false,
        });
        match captures_differ {
            _ if inexpressible => Self::None,
            true if tree.reads_captures() => Self::None,
            true => Self::Start,
            false => Self::Exact,
        }
    }
}

/// The pattern for subjects whose codes are at most `last`. Above 0xFF it is for PCRE2's UTF mode.
///
/// If it `is_watched`, it calls out before each scan that could be made many times.
pub(crate) fn translate(tree: &Tree, charset: Charset, last: u32, is_watched: bool) -> Option<String> {
    let mut alphabet = Set::range(0, last);
    if last > 0xFF {
        alphabet = alphabet.without(&Set::range(0xD800, 0xDFFF));
    }
    let watched = is_watched.then(|| RepeatedScans::of(tree));
    let mut writer = Writer { out: "(*LF)".into(), charset, last, alphabet, watched };
    // PCRE2 10.46 wrongly makes `a+` possessive in `a+(?>(b)*)a`.
    if tree.any_rare(&|node| matches!(node, Node::Atomic(body) if body.min_len() == 0)) {
        writer.out += "(*NO_AUTO_POSSESS)";
    }
    writer.branches(&tree.root)?;
    Some(writer.out)
}

/// Whether PCRE2 10.46 would lose part of a class with these ranges. In a long list, it drops a range that runs on from
/// Latin-1 if no other starts below U+8000. The complement has no such range.
fn is_misread(ranges: &[(u32, u32)]) -> bool {
    match ranges[ranges.partition_point(|range| range.1 < 0x100)..] {
        [(first, _), (second, _), _, _, ..] => first < 0x100 && second >= 0x8000,
        _ => false,
    }
}

struct Writer<'a> {
    out: String,
    charset: Charset,
    last: u32,
    alphabet: Set,
    watched: Option<RepeatedScans<'a>>,
}

impl Writer<'_> {
    /// Writes `node` where alternatives need no parentheses.
    fn branches(&mut self, node: &Node) -> Option<()> {
        for (index, branch) in node.alternatives().iter().enumerate() {
            if index > 0 {
                self.out += "|";
            }
            self.node(branch)?;
        }
        Some(())
    }

    fn group(&mut self, opener: &str, body: &Node) -> Option<()> {
        self.out += opener;
        self.branches(body)?;
        self.out += ")";
        Some(())
    }

    fn node(&mut self, node: &Node) -> Option<()> {
        if self.watched.as_ref().is_some_and(|scans| scans.contains(node)) {
            self.out += "(?C)";
        }
        match node {
            Node::Char(code) if *code <= self.last => self.char(*code),
            Node::Char(_) => self.set(&Set::default()),
            Node::Set(set) => self.set(set),
            Node::Concat(nodes) => nodes.iter().try_for_each(|node| self.node(node))?,
            Node::Alt(_) => self.group("(?:", node)?,
            Node::Group { body, .. } => self.group("(", body)?,
            Node::Atomic(body) => self.group("(?>", body)?,
            Node::Look { body, behind, negated } => {
                self.group([["(?=", "(?!"], ["(?<=", "(?<!"]][usize::from(*behind)][usize::from(*negated)], body)?
            }
            Node::Repeat { body, min, max, greedy } => {
                match **body {
                    Node::Char(_) | Node::Set(_) | Node::Group { .. } => self.node(body)?,
                    _ => self.group("(?:", body)?,
                }
                let max = max.map_or(String::new(), |max| max.to_string());
                self.out += &format!("{{{min},{max}}}{}", if *greedy { "" } else { "?" });
            }
            Node::Conditional { test, branches } => {
                match test.groups.first() {
                    Some(group) => self.out += &format!("(?({group})"),
                    None => self.out += "(?(?!)",
                }
                self.node(&branches[0])?;
                self.out += "|";
                self.node(&branches[1])?;
                self.out += ")";
            }
            Node::Backref { target, fold } => self.backref(target, *fold)?,
            Node::Call(target) => self.out += &format!("(?{})", target.groups.first()?),
            Node::Anchor(anchor) => self.anchor(*anchor),
            Node::Keep => self.out += r"\K",
            Node::Absent(_) => return None,
        }
        Some(())
    }

    /// Of several groups with one name, the last whose text is next wins.
    fn backref(&mut self, target: &Reference, fold: bool) -> Option<()> {
        if fold && matches!(self.charset, Charset::SingleByte(_)) {
            return None;
        }
        let choices: Vec<_> = target.groups.iter().rev().map(|group| format!(r"\g{{{group}}}")).collect();
        self.out += &match choices.is_empty() {
            true => "(?!)".into(),
            false => format!("(?>{}{})", if fold { "(?i)" } else { "" }, choices.join("|")),
        };
        Some(())
    }

    fn anchor(&mut self, anchor: Anchor) {
        self.out += match anchor {
            Anchor::LineStart => "^",
            Anchor::LineEnd => "$",
            Anchor::Start => r"\A",
            Anchor::End => r"\z",
            Anchor::EndOrFinalNewline => r"\Z",
            Anchor::SearchStart => r"\G",
            Anchor::Word { negated, ascii } if ascii || self.last < 0x80 || self.charset == Charset::Ascii => {
                if negated { r"\B" } else { r"\b" }
            }
            Anchor::Word { negated, .. } => return self.wide_word_boundary(negated),
        }
    }

    fn wide_word_boundary(&mut self, negated: bool) {
        let word = if self.charset == Charset::Unicode {
            UNICODE_WORD.clone()
        } else {
            let start = self.out.len();
            self.set(&self.charset.word());
            self.out.split_off(start)
        };
        let (inside, outside) = if negated { ('=', '!') } else { ('!', '=') };
        self.out += &format!("(?:(?<={word})(?{inside}{word})|(?<!{word})(?{outside}{word}))");
    }

    fn char(&mut self, code: u32) {
        match char::from_u32(code) {
            Some(plain) if plain.is_ascii_alphanumeric() => self.out.push(plain),
            _ => self.out += &format!(r"\x{{{code:x}}}"),
        }
    }

    /// Writes one item that a quantifier can follow.
    fn set(&mut self, set: &Set) {
        let (members, others) = (self.alphabet.intersection(set), self.alphabet.without(set));
        match (members.ranges(), others.ranges()) {
            (_, []) => self.out += ".",
            (_, [(0x0A, 0x0A)]) => self.out += r"\N",
            ([], _) => self.out += r"[^\s\S]",
            (&[(low, high)], _) if low == high => self.char(low),
            (members, others) => {
                let mut negated = set.contains(self.last);
                if is_misread(if negated { others } else { members }) {
                    negated = !negated;
                }
                self.out += if negated { "[^" } else { "[" };
                for &(low, high) in if negated { others } else { members } {
                    self.char(low);
                    if high > low {
                        self.out += "-";
                        self.char(high);
                    }
                }
                self.out += "]";
            }
        }
    }
}
