//! Parsing what starts with a parenthesis, and the names and numbers that refer to groups.

use super::parser::{Parser, Reach};
use super::{Node, Reference};
use crate::Options;
use crate::error::{Result, fail};

const MAX_GROUPS: usize = 32_767;

impl Parser<'_> {
    /// Parses from after the opening parenthesis.
    pub fn group(&mut self) -> Result<Node> {
        if !self.eat("?") {
            return self.capture(None);
        }
        for (opener, behind, negated) in
            [("=", false, false), ("!", false, true), ("<=", true, false), ("<!", true, true)]
        {
            if self.eat(opener) {
                self.scope.look_behind |= behind;
                return Ok(Node::Look { body: Box::new(self.body()?), behind, negated });
            }
        }
        if self.eat(":") {
            self.body()
        } else if self.eat(">") {
            Ok(self.body()?.atomic())
        } else if self.eat("~") {
            Ok(Node::Absent(Box::new(self.body()?)))
        } else if self.eat("(") {
            self.conditional()
        } else if self.at("<") && self.rest.len() == 1 {
            fail("end pattern with unmatched parenthesis")
        } else if let Some(name) = self.name()? {
            if name.first().is_some_and(|&byte| byte.is_ascii_digit() || byte == b'-') {
                return invalid_name(&name, "");
            }
            self.capture(Some(name.into()))
        } else {
            self.options()
        }
    }

    fn branches(&mut self) -> Result<Vec<Node>> {
        let branches = self.alternatives()?;
        if self.eat(")") { Ok(branches) } else { fail("end pattern with unmatched parenthesis") }
    }

    fn body(&mut self) -> Result<Node> {
        self.branches().map(Node::alt)
    }

    fn capture(&mut self, name: Option<Box<[u8]>>) -> Result<Node> {
        self.groups.push(name);
        let number = self.groups.len();
        if number > MAX_GROUPS {
            return fail("too many capture groups are specified");
        }
        Ok(Node::Group { body: Box::new(self.body()?), number })
    }

    fn options(&mut self) -> Result<Node> {
        let (mut on, mut first) = (true, true);
        loop {
            let Some(unit) = self.next() else { return fail("end pattern in group") };
            // The result stays wrapped, because a look-behind does not see alternatives through options.
            match unit.syntax() {
                Some(b':') => return Ok(Node::Concat(vec![self.body()?])),
                // Options on their own take in the rest of the enclosing group, later alternatives included.
                Some(b')') if !first => return Ok(Node::Concat(vec![Node::alt(self.alternatives()?)])),
                Some(b'-') => on = false,
                Some(b'a') if on => self.scope.reach = Reach::Ascii,
                Some(b'd') if on => self.scope.reach = Reach::Default,
                Some(b'u') if on => self.scope.reach = Reach::Unicode,
                letter => match letter.and_then(Options::from_letter) {
                    Some(option) => self.scope.options = self.scope.options.with(option, on),
                    None => return fail("undefined group option"),
                },
            }
            first = false;
        }
    }

    fn conditional(&mut self) -> Result<Node> {
        let test = match self.number(10, usize::MAX) {
            Some(number) if self.at(")") => Some(Reference::to(number as usize)),
            Some(number) => {
                let rest = self.rest.iter().map_while(|unit| unit.syntax()).take_while(|&byte| byte != b')');
                return invalid_name(&number.to_string().bytes().chain(rest).collect::<Vec<_>>(), "");
            }
            None => self.backref_target()?,
        };
        let Some(test) = test else { return fail("invalid conditional pattern") };
        if !self.eat(")") {
            return fail("undefined group option");
        }
        let mut branches = self.branches()?;
        if branches.len() == 1 {
            branches.push(Node::EMPTY);
        }
        match branches.try_into() {
            Ok(branches) => Ok(Node::Conditional { test: Box::new(test), branches }),
            Err(_) => fail("invalid conditional pattern"),
        }
    }

    /// Reads `<name>` or `'name'`, if one is next. The name is in the pattern's encoding, except that ASCII is narrow.
    fn name(&mut self) -> Result<Option<Vec<u8>>> {
        let Some((_, closer)) = [("<", ">"), ("'", "'")].into_iter().find(|(opener, _)| self.eat(opener)) else {
            return Ok(None);
        };
        let mut name = Vec::new();
        while !self.eat(closer) {
            match self.next() {
                Some(unit) if unit.syntax() != Some(b')') || name.is_empty() => match unit.code()? {
                    code @ 0..0x80 => name.push(code as u8),
                    code => _ = self.encoding.encode(code, &mut name),
                },
                None if name.is_empty() => break,
                _ => return invalid_name(&name, ""),
            }
        }
        if name.is_empty() { fail("group name is empty") } else { Ok(Some(name)) }
    }

    /// Reads what follows `\k`.
    pub fn backref_target(&mut self) -> Result<Option<Reference>> {
        let Some(whole) = self.name()? else { return Ok(None) };
        let sign = whole.iter().skip(1).position(|byte| b"+-".contains(byte));
        let (name, level) = whole.split_at(sign.map_or(whole.len(), |at| at + 1));
        let level = match integer(level) {
            None if !level.is_empty() => return invalid_name(&whole, ">"),
            level => level,
        };
        let target = match integer(name).filter(|_| name[0] != b'+') {
            Some(0) => return invalid_name(&whole, ">"),
            Some(number) => self.numbered(number)?,
            None => named(name)?,
        };
        Ok(Some(Reference { level, ..target }))
    }

    /// Reads what follows `\g`.
    pub fn call_target(&mut self) -> Result<Option<Reference>> {
        let Some(name) = self.name()? else { return Ok(None) };
        Ok(Some(match integer(&name) {
            Some(ahead @ 1..) if name[0] == b'+' => Reference::to(self.groups.len() + ahead as usize),
            Some(number) => self.numbered(number)?,
            None => named(&name)?,
        }))
    }

    /// A negative number counts back from the last group opened.
    fn numbered(&self, number: i32) -> Result<Reference> {
        let magnitude = number.unsigned_abs() as usize;
        match number {
            0.. => Ok(Reference::to(magnitude)),
            _ if magnitude <= self.groups.len() => Ok(Reference::to(self.groups.len() + 1 - magnitude)),
            _ => fail("invalid backref number/name"),
        }
    }
}

impl Reference {
    pub(super) fn to(group: usize) -> Self {
        Self { groups: vec![group], ..Self::default() }
    }
}

fn integer(text: &[u8]) -> Option<i32> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn named(name: &[u8]) -> Result<Reference> {
    if name.first().is_some_and(u8::is_ascii_digit) {
        return invalid_name(name, "");
    }
    Ok(Reference { name: Some(name.into()), ..Reference::default() })
}

/// CRuby's message sometimes takes in the closing bracket, which is `overrun`.
fn invalid_name<T>(name: &[u8], overrun: &str) -> Result<T> {
    fail(format!("invalid group name <{}{overrun}>", String::from_utf8_lossy(name)))
}
