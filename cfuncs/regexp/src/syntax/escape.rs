//! Parsing what follows a backslash.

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
                if !ascii {
                    self.need_letters("a word boundary")?;
                }
                Some(Node::Anchor(Anchor::Word { negated: letter == Some(b'B'), ascii }))
            }
            Some(b'K') => Some(Node::Keep),
            Some(b'R') => Some(line_break(self.charset)),
            Some(b'X') => Some(grapheme(self.charset)),
            Some(b'k') => self.backref_target()?.map(|target| self.backref(target)),
            Some(b'g') if self.scope.look_behind && (self.at("<") || self.at("'")) => {
                return fail("a subexpression call in look-behind is not supported");
            }
            Some(b'g') => self.call_target()?.map(|target| Node::Call(Box::new(target))),
            Some(b'1'..=b'9') => {
                self.rest = before;
                let number = self.number(10, usize::MAX).unwrap_or(0) as usize;
                (number <= self.groups.len().clamp(9, 1000)).then(|| self.backref(Reference::to(number)))
            }
            _ => None,
        };
        if let Some(Node::Backref { fold: true, .. }) = node {
            self.need_letters("ignoring case")?;
        }
        if let Some(node) = node {
            return Ok(node);
        }
        self.rest = before;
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
        unit.syntax().and_then(control_letter).map_or(unit.code(), |byte| Ok(byte.into()))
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
        self.need_letters("a character property")?;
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
    if charset != Charset::Unicode {
        return Node::Alt(vec![crlf(), Node::Set(Set::all())]).atomic();
    }
    let kinds = |names: &str| {
        let members: String = names.split(' ').map(|name| format!(r"\p{{gcb={name}}}")).collect();
        unicode::known(&format!("[{members}]"))
    };
    let one = |names| Node::Set(kinds(names));
    let many = |node: Node| node.repeat(0, None, true);
    let picture = || Node::Set(unicode::known(r"\p{Extended_Pictographic}"));
    let vowels = Node::Alt(vec![Node::Concat(vec![one("V LV"), many(one("V"))]), one("LVT")]);
    let joined = Node::Concat(vec![many(one("Extend ZWJ")), one("ZWJ"), picture()]);
    let base = Node::Alt(vec![
        Node::Concat(vec![many(one("L")), vowels, many(one("T"))]),
        one("L").repeat(1, None, true),
        one("T").repeat(1, None, true),
        one("RI").repeat(2, Some(2), true),
        Node::Concat(vec![picture(), many(joined)]),
        Node::Set(kinds("Control CR LF").complement()),
    ]);
    let cluster = Node::Concat(vec![many(one("Prepend")), base, many(one("Extend ZWJ SpacingMark"))]);
    Node::Alt(vec![crlf(), cluster, Node::Set(Set::all())]).atomic()
}
