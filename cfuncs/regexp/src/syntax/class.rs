//! Parsing bracketed classes down to sets.

use super::parser::{Parser, Reach};
use super::{Charset, Node, Set};
use crate::allowance::BYTES_PER_RANGE;
use crate::error::{Result, fail};

const LONGEST_POSIX_NAME: usize = 20;

pub(super) struct Members {
    pub set: Set,
    /// Those that may fold across the end of ASCII: `/[k]/i` matches the Kelvin sign, and `/[\w]/i` does not.
    crossing: Set,
}

impl From<Set> for Members {
    fn from(set: Set) -> Self {
        Self { crossing: set.clone(), set }
    }
}

impl Members {
    fn complement_if(self, negated: bool) -> Self {
        Self { set: self.set.complement_if(negated), crossing: self.crossing.complement_if(negated) }
    }
}

enum Item {
    Char(u32),
    /// A shorthand, a property or a POSIX bracket, none of which can be an end of a range.
    Named(Members),
    Nested(Members),
}

impl Parser<'_> {
    /// Parses from after the opening bracket.
    pub fn class(&mut self) -> Result<Node> {
        let (Members { set, crossing }, negated) = self.nested(Self::brackets)?;
        if !self.ignores_case() {
            return Ok(Node::set(set.complement_if(negated)));
        }
        let mut choices = vec![Node::set(self.charset.fold_set(&set, &crossing).complement_if(negated))];
        if !negated && !self.scope.look_behind {
            let singles = crossing.ranges().iter().filter(|range| range.0 == range.1 && set.contains(range.0));
            choices.extend(singles.filter_map(|range| self.charset.long_fold(range.0)));
        }
        Ok(Node::alt(choices))
    }

    /// The members as written, and whether the class is negated.
    fn brackets(&mut self) -> Result<(Members, bool)> {
        let negated = self.eat("^");
        if self.at("]") && !self.rest[1..].iter().any(|unit| unit.syntax() == Some(b']')) {
            return fail("empty char-class");
        }
        if self.at("]") {
            self.warn_of_bare(']');
        }
        let mut members = self.union(true)?;
        while self.eat("&&") {
            let Members { set, crossing } = self.union(false)?;
            members =
                Members { set: members.set.intersection(&set), crossing: members.crossing.intersection(&crossing) };
        }
        self.next();
        Ok((members, negated))
    }

    /// Reads items up to `&&` or the closing bracket, which is an ordinary character if it comes `first`.
    fn union(&mut self, first: bool) -> Result<Members> {
        let (mut set, mut crossing) = (Vec::new(), Vec::new());
        let outcome = self.each_item(first, |members| {
            set.extend_from_slice(members.set.ranges());
            crossing.extend_from_slice(members.crossing.ranges());
        });
        set.sort();
        self.warn_of_overlap(&set);
        outcome.map(|()| Members { set: Set::new(set), crossing: Set::new(crossing) })
    }

    fn each_item(&mut self, mut first: bool, mut add: impl FnMut(Members)) -> Result<()> {
        let mut follows_nested = false;
        while !self.at("&&") && (first || !self.at("]")) {
            let is_at_edge = self.at("-]") || first && !self.at("--") || first && self.at("--]");
            if self.at("-") && !is_at_edge && !follows_nested {
                self.warn_of_bare('-');
            }
            let item = self.item()?;
            (first, follows_nested) = (false, matches!(item, Item::Nested(_)));
            add(match item {
                Item::Char(low) if self.eat_range_dash() => self.range(low)?,
                Item::Char(code) => Set::one(code).into(),
                Item::Named(_) if self.eat_range_dash() => return fail("unmatched range specifier in char-class"),
                Item::Named(members) | Item::Nested(members) => members,
            });
        }
        Ok(())
    }

    fn eat_range_dash(&mut self) -> bool {
        !self.at("-]") && !self.at("-&&") && self.eat("-")
    }

    /// Reads the far end of a range. Nested classes before it are members, and leave the range open.
    fn range(&mut self, low: u32) -> Result<Members> {
        if self.at("-") {
            self.warn_of_bare('-');
        }
        let mut nested = Set::default();
        while !self.at("]") && !self.at("&&") {
            match self.item()? {
                Item::Char(high) if high < low => return fail("empty range in char class"),
                Item::Char(high) => return Ok(nested.union(&Set::range(low, high)).into()),
                Item::Named(_) => return fail("char-class value at end of range"),
                Item::Nested(members) => nested = nested.union(&members.set),
            }
        }
        Ok(nested.into())
    }

    fn item(&mut self) -> Result<Item> {
        let item = self.read_item()?;
        if let Item::Named(members) | Item::Nested(members) = &item {
            self.allowance.spend(members.set.ranges().len(), BYTES_PER_RANGE)?;
        }
        Ok(item)
    }

    fn read_item(&mut self) -> Result<Item> {
        let Some(unit) = self.next() else { return fail("premature end of char-class") };
        Ok(match unit.syntax() {
            Some(b'[') => match self.posix_bracket()? {
                Some(item) => item,
                None => {
                    let (members, negated) = self.nested(Self::brackets)?;
                    Item::Nested(members.complement_if(negated))
                }
            },
            Some(b'\\') if self.eat("b") => Item::Char(0x08),
            Some(b'\\') => match self.property()? {
                Some((members, negated)) => Item::Named(members.complement_if(negated)),
                None => match self.shorthand() {
                    Some(members) => Item::Named(members),
                    None => Item::Char(self.escaped_char()?),
                },
            },
            _ => Item::Char(unit.code()?),
        })
    }

    /// Reads `:name:]`, if the next closing bracket follows a colon.
    fn posix_bracket(&mut self) -> Result<Option<Item>> {
        if !self.at(":") {
            return Ok(None);
        }
        let Some(close @ 2..) = self.rest.iter().position(|unit| unit.syntax() == Some(b']')) else { return Ok(None) };
        if self.peek_at(close - 1) != Some(b':') {
            return Ok(None);
        }
        if self.peek_at(close - 2) == Some(b'\\') {
            return Ok(None);
        }
        // The name is too long to be a slip, and the bracket is an ordinary character.
        if close - 2 > LONGEST_POSIX_NAME {
            self.warn_of_bare('[');
            return Ok(Some(Item::Char(b'['.into())));
        }
        let text: String = self.rest[1..close - 1].iter().map(|unit| char::from(unit.syntax().unwrap_or(0))).collect();
        let name = text.strip_prefix('^');
        let Some(members) = self.posix(name.unwrap_or(&text), self.scope.reach == Reach::Ascii, name.is_some()) else {
            return fail("invalid POSIX bracket type");
        };
        self.rest = &self.rest[close + 1..];
        Ok(Some(Item::Named(members)))
    }

    pub fn posix(&self, name: &str, ascii: bool, negated: bool) -> Option<Members> {
        let set = if ascii { Charset::Ascii } else { self.charset }.posix(name)?.complement_if(negated);
        Some(if ascii || name == "ascii" { Members { set, crossing: Set::default() } } else { set.into() })
    }
}
