//! Parsing what follows a backslash.

use std::sync::LazyLock;

use icu_properties::props::{ExtendedPictographic, GraphemeClusterBreak, IndicConjunctBreak};

use super::class::Members;
use super::parser::{Parser, Reach};
use super::source::control_letter;
use super::{Anchor, Charset, Node, Reference, Set, unicode};
use crate::error::{Result, fail};

impl Parser<'_> {
    /// Parses an escape outside a class.
    pub fn escape(&mut self) -> Result<Node> {
        if let Some((members, negated)) = self.property()? {
            let set = if self.ignores_case() { self.charset.fold_set(&members.set, &members.set) } else { members.set };
            return Ok(Node::Set(set.complement_if(negated)));
        }
        if let Some(members) = self.shorthand() {
            return Ok(Node::Set(members.set));
        }
        let before = self.rest;
        let letter = self.next().and_then(|unit| unit.syntax());
        let node = match letter {
            Some(b'A') => Some(Node::Anchor(Anchor::Start)),
            Some(b'z') => Some(Node::Anchor(Anchor::End)),
            Some(b'Z') => Some(Node::Anchor(Anchor::EndOrFinalNewline)),
            Some(b'G') => Some(Node::Anchor(Anchor::SearchStart)),
            Some(b'b' | b'B') => {
                let ascii = self.scope.reach == Reach::Ascii;
                Some(Node::Anchor(Anchor::Word { negated: letter == Some(b'B'), ascii }))
            }
            Some(b'K') => Some(Node::Keep),
            Some(b'R') => Some(line_break(self.charset)),
            Some(b'X') => Some(grapheme(self.charset)),
            Some(b'k') => self.backref_target()?.map(|target| self.backref(target)),
            Some(b'g') => self.call_target()?.map(|target| Node::Call(Box::new(target))),
            Some(b'1'..=b'9') => {
                self.rest = before;
                let number = self.number(10, usize::MAX).unwrap_or(0) as usize;
                (number <= self.groups.len().clamp(9, 1000)).then(|| self.backref(Reference::to(number)))
            }
            _ => None,
        };
        if let Some(node) = node {
            return Ok(node);
        }
        self.rest = before;
        if let Some(plain @ (b'g' | b'k' | b'o' | b'Q')) = letter {
            self.next();
            return Ok(Node::Char(plain.into()));
        }
        self.escaped_char().map(Node::Char)
    }

    fn backref(&self, target: Reference) -> Node {
        Node::Backref { target: Box::new(target), fold: self.ignores_case() }
    }

    /// Reads an escape that stands for one character.
    pub fn escaped_char(&mut self) -> Result<u32> {
        if let Some(code) = self.number(8, 3) {
            return Ok(code);
        }
        let Some(unit) = self.next() else { return fail("too short escape sequence") };
        if let Some(byte) = unit.syntax().and_then(control_letter) {
            return Ok(byte.into());
        }
        match unit.syntax() {
            Some(letter @ (b'p' | b'P')) => self.warn(format!("invalid Unicode Property \\{}", char::from(letter))),
            Some(letter) if letter.is_ascii_alphabetic() => self.warn_of_unknown_escape(letter),
            _ => {}
        }
        unit.code()
    }

    /// Reads `d`, `h`, `s`, `w` or one of their capitals.
    pub fn shorthand(&mut self) -> Option<Members> {
        let letter = self.peek()?;
        let name = match letter.to_ascii_lowercase() {
            b'd' => "digit",
            b'h' => "xdigit",
            b's' => "space",
            b'w' => "word",
            _ => return None,
        };
        self.next();
        self.posix(name, self.scope.reach != Reach::Unicode, letter.is_ascii_uppercase())
    }

    /// Reads `p{name}` or `P{name}`: the property, and whether it is negated.
    pub fn property(&mut self) -> Result<Option<(Members, bool)>> {
        let capital = self.eat("P{");
        if !capital && !self.eat("p{") {
            return Ok(None);
        }
        let negated = capital != self.eat("^");
        let mut name = String::new();
        let closed = loop {
            match self.next() {
                Some(unit) if unit.syntax() == Some(b'}') => break true,
                Some(unit) => name.extend(char::from_u32(unit.code()?)),
                None => break false,
            }
        };
        match self.charset.property(&name) {
            Some(set) if closed => Ok(Some((Members::from(set), negated))),
            _ => fail(format!("invalid character property name {{{name}}}")),
        }
    }
}

fn crlf() -> Node {
    Node::Concat(vec![Node::Char(b'\r'.into()), Node::Char(b'\n'.into())])
}

fn line_break(charset: Charset) -> Node {
    let breaks = [(0x0A, 0x0D), (0x85, 0x85), (0x2028, 0x2029)];
    let count = if charset == Charset::Unicode { breaks.len() } else { 1 };
    Node::Alt(vec![crlf(), Node::Set(Set::new(breaks.into_iter().take(count)))]).atomic()
}

/// An extended grapheme cluster.
fn grapheme(charset: Charset) -> Node {
    static IN_UNICODE: LazyLock<Node> = LazyLock::new(unicode_cluster);
    let cluster = (charset == Charset::Unicode).then(|| IN_UNICODE.clone());
    Node::Alt([crlf()].into_iter().chain(cluster).chain([Node::Set(Set::all())]).collect()).atomic()
}

fn unicode_cluster() -> Node {
    use {GraphemeClusterBreak as Break, IndicConjunctBreak as Conjunct};
    let one = |kinds: &[Break]| Node::Set(unicode::with_value(kinds));
    let indic = |kinds: &[Conjunct]| Node::Set(unicode::with_value(kinds));
    let many = |node: Node| node.repeat(0, None, true);
    let some = |node: Node| node.repeat(1, None, true);
    let picture = || Node::Set(unicode::having::<ExtendedPictographic>());
    let vowels =
        Node::Alt(vec![Node::Concat(vec![one(&[Break::V, Break::LV]), many(one(&[Break::V]))]), one(&[Break::LVT])]);
    let joined_picture = Node::Concat(vec![many(one(&[Break::Extend])), one(&[Break::ZWJ]), picture()]);
    let linked_consonant = Node::Concat(vec![
        many(indic(&[Conjunct::Extend])),
        indic(&[Conjunct::Linker]),
        many(indic(&[Conjunct::Extend, Conjunct::Linker])),
        indic(&[Conjunct::Consonant]),
    ]);
    let base = Node::Alt(vec![
        Node::Concat(vec![many(one(&[Break::L])), vowels, many(one(&[Break::T]))]),
        some(one(&[Break::L])),
        some(one(&[Break::T])),
        one(&[Break::RegionalIndicator]).repeat(2, Some(2), true),
        Node::Concat(vec![picture(), many(joined_picture)]),
        Node::Concat(vec![indic(&[Conjunct::Consonant]), some(linked_consonant)]),
        Node::Set(unicode::with_value(&[Break::Control, Break::CR, Break::LF]).complement()),
    ]);
    Node::Concat(vec![many(one(&[Break::Prepend])), base, many(one(&[Break::Extend, Break::ZWJ, Break::SpacingMark]))])
}
