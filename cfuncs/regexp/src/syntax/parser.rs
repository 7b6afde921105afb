//! The parser's state, and alternatives, sequences and quantifiers. Groups, escapes and classes have their own files.

use lazuli_text::Encoding;

use super::source::{Source, Unit};
use super::{Anchor, Charset, Node, Set, Tree, Warning, deep, resolve};
use crate::allowance::{BYTES_PER_RANGE, BYTES_PER_SOURCE_BYTE};
use crate::error::{Result, fail};
use crate::{Allowance, Options};

/// Every pass over the tree recurses, and may do so on a fiber's stack.
pub(super) const MAX_DEPTH: usize = 200;
pub(super) const TOO_DEEP: &str = "parse depth limit over";
const MAX_REPEAT: u32 = 100_000;

/// Which classes reach beyond ASCII.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// `(?d)`: POSIX brackets and `\b`.
    Default,
    /// `(?a)`: none.
    Ascii,
    /// `(?u)`: also `\d`, `\s` and `\w`.
    Unicode,
}

/// What an enclosing group decides for its contents.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub options: Options,
    pub reach: Reach,
    pub look_behind: bool,
}

pub(super) struct Parser<'a> {
    pub rest: &'a [Unit],
    pub encoding: Encoding,
    pub charset: Charset,
    pub scope: Scope,
    /// The name of each group opened so far.
    pub groups: Vec<Option<Box<[u8]>>>,
    pub warnings: &'a mut Vec<Warning>,
    pub allowance: Allowance<'a>,
    /// The number of units in the whole source.
    len: usize,
    max_depth: usize,
    depth: usize,
    /// The depth of the deepest node in the current atom, which each quantifier pushes down.
    deepest: usize,
}

pub(crate) fn parse(
    bytes: &[u8],
    encoding: Encoding,
    options: Options,
    warnings: &mut Vec<Warning>,
    allowance: &mut Allowance,
) -> Result<Tree> {
    allowance.spend(bytes.len(), BYTES_PER_SOURCE_BYTE)?;
    let source = Source::read(bytes, encoding)?;
    let earlier = warnings.len();
    let (root, groups) = match read(&source.units, encoding, options, MAX_DEPTH, warnings, allowance) {
        Err(error) if error.to_string() == TOO_DEEP => {
            warnings.truncate(earlier);
            deep::read_flattened(|max_depth| read(&source.units, encoding, options, max_depth, warnings, allowance))?
        }
        outcome => outcome?,
    };
    resolve::finish(root, groups, allowance)
}

/// The root, and the name of each group.
pub(super) type Parsed = (Node, Vec<Option<Box<[u8]>>>);

fn read(
    units: &[Unit],
    encoding: Encoding,
    options: Options,
    max_depth: usize,
    warnings: &mut Vec<Warning>,
    allowance: &mut Allowance,
) -> Result<Parsed> {
    let mut parser = Parser {
        rest: units,
        encoding,
        charset: Charset::of(encoding),
        scope: Scope { options, reach: Reach::Default, look_behind: false },
        groups: Vec::new(),
        warnings,
        allowance: *allowance,
        len: units.len(),
        max_depth,
        depth: 0,
        deepest: 0,
    };
    let root = Node::alt(parser.alternatives()?);
    if !parser.rest.is_empty() {
        return fail("unmatched close parenthesis");
    }
    allowance.spent = parser.allowance.spent;
    Ok((root, parser.groups))
}

impl Unit {
    /// The character, if it could be syntax.
    pub(super) fn syntax(self) -> Option<u8> {
        if let Self::Char(code @ 0..0x80) = self { Some(code as u8) } else { None }
    }

    pub(super) fn code(self) -> Result<u32> {
        match self {
            Self::Char(code) | Self::Literal(code) => Ok(code),
            Self::Bad(message) => fail(message),
        }
    }
}

impl Parser<'_> {
    pub fn next(&mut self) -> Option<Unit> {
        self.rest.split_off_first().copied()
    }

    pub fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.rest.get(ahead)?.syntax()
    }

    pub fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    #[inline(always)]
    pub fn at(&self, text: &str) -> bool {
        text.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte))
    }

    #[inline(always)]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.rest = &self.rest[text.len()..];
        }
        found
    }

    /// Reads up to `limit` digits, saturating.
    pub fn number(&mut self, radix: u32, limit: usize) -> Option<u32> {
        let mut value = None;
        for _ in 0..limit {
            let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(radix)) else { break };
            self.next();
            value = Some(value.unwrap_or(0u32).saturating_mul(radix).saturating_add(digit));
        }
        value
    }

    pub fn ignores_case(&self) -> bool {
        self.scope.options.contains(Options::IGNORECASE)
    }

    /// Runs `parse` one level down, and undoes its changes to the scope.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let scope = self.scope;
        self.depth += 1;
        self.reach_depth(self.depth)?;
        let result = parse(self);
        self.depth -= 1;
        self.scope = scope;
        result
    }

    fn reach_depth(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > self.max_depth { fail(TOO_DEEP) } else { Ok(()) }
    }

    /// Parses up to a closing parenthesis or the end.
    pub fn alternatives(&mut self) -> Result<Vec<Node>> {
        let mut branches = vec![self.sequence()?];
        while self.eat("|") {
            branches.push(self.sequence()?);
        }
        Ok(branches)
    }

    fn sequence(&mut self) -> Result<Node> {
        let mut nodes = Vec::new();
        // Neighbouring letters fold together.
        let mut text = Vec::new();
        self.skip_comments()?;
        while !matches!(self.peek(), Some(b'|' | b')')) && !self.rest.is_empty() {
            if !self.ignores_case() && self.is_at_lone_letter() {
                nodes.extend(self.next().map(Unit::code).transpose()?.map(Node::Char));
                continue;
            }
            let outer = std::mem::replace(&mut self.deepest, self.depth);
            let written_plainly = !self.at("(") && !self.at("[");
            let mut atom = self.atom()?;
            self.allowance.spend(if let Node::Set(set) = &atom { set.ranges().len() } else { 0 }, BYTES_PER_RANGE)?;
            self.skip_comments()?;
            match atom {
                Node::Char(code) if written_plainly && self.ignores_case() => {
                    if self.scope.look_behind {
                        atom = self.charset.fold_char(code);
                    } else if matches!(self.peek(), Some(b'*' | b'+' | b'?' | b'{')) {
                        let mut folded = Vec::new();
                        self.charset.fold_text(&[code], &mut folded);
                        atom = Node::concat(folded);
                    } else {
                        text.push(code);
                        self.deepest = outer;
                        continue;
                    }
                }
                _ => {}
            }
            self.charset.fold_text(&std::mem::take(&mut text), &mut nodes);
            nodes.push(self.quantified(atom)?);
            self.deepest = self.deepest.max(outer);
        }
        self.charset.fold_text(&text, &mut nodes);
        Ok(Node::concat(nodes))
    }

    /// Whether the next two characters are letters or digits, so that the first stands for itself, just once.
    fn is_at_lone_letter(&self) -> bool {
        [0, 1].into_iter().all(|ahead| self.peek_at(ahead).is_some_and(|byte| byte.is_ascii_alphanumeric()))
    }

    fn skip_comments(&mut self) -> Result<()> {
        let extended = self.scope.options.contains(Options::EXTENDED);
        loop {
            if self.eat("(?#") {
                while !self.eat(")") {
                    self.eat("\\");
                    if self.next().is_none() {
                        return fail("end pattern in group");
                    }
                }
            } else if extended && self.eat("#") {
                while self.next().is_some_and(|unit| unit.syntax() != Some(b'\n')) {}
            } else if extended && self.peek().is_some_and(|byte| byte.is_ascii_whitespace()) {
                self.next();
            } else {
                return Ok(());
            }
        }
    }

    fn atom(&mut self) -> Result<Node> {
        if matches!(self.peek(), Some(b'*' | b'+' | b'?')) || self.interval()?.is_some() {
            return fail("target of repeat operator is not specified");
        }
        let Some(unit) = self.next() else { return Ok(Node::EMPTY) };
        Ok(match unit.syntax() {
            Some(b'(') => self.nested(Self::group)?,
            Some(b'[') => self.class()?,
            Some(b'\\') => self.escape()?,
            Some(b'^') => Node::Anchor(Anchor::LineStart),
            Some(b'$') => Node::Anchor(Anchor::LineEnd),
            Some(b'.') if self.scope.options.contains(Options::MULTILINE) => Node::Set(Set::all()),
            Some(b'.') => Node::Set(Set::one(b'\n'.into()).complement()),
            Some(b']') if self.rest.len() + 1 < self.len => {
                self.warn("regular expression has ']' without escape");
                Node::Char(b']'.into())
            }
            _ => Node::Char(unit.code()?),
        })
    }

    fn quantified(&mut self, mut node: Node) -> Result<Node> {
        loop {
            if let Some(symbol @ (b'*' | b'+' | b'?')) = self.peek() {
                self.next();
                let greedy = !self.eat("?");
                node = node.repeat((symbol == b'+').into(), (symbol == b'?').then_some(1), greedy);
                self.warn_of_nesting(&node);
                if greedy && self.eat("+") {
                    node = node.atomic();
                }
            } else if let Some((min, max, exact)) = self.interval()? {
                // After `{n}`, a question mark is a quantifier of its own. So is a plus after any braces.
                node = node.repeat(min, max, exact || !self.eat("?"));
                self.warn_of_nesting(&node);
            } else {
                return Ok(node);
            }
            self.reach_depth(self.deepest + 1)?;
            self.skip_comments()?;
        }
    }

    /// Reads `{n,m}`: its bounds and whether it was just `{n}`. Other braces are ordinary characters.
    fn interval(&mut self) -> Result<Option<(u32, Option<u32>, bool)>> {
        let before = self.rest;
        if !self.eat("{") {
            return Ok(None);
        }
        let min = self.number(10, usize::MAX);
        let exact = !self.eat(",");
        let max = if exact { min } else { self.number(10, usize::MAX) };
        if min.max(max) > Some(MAX_REPEAT) {
            return fail("too big number for repeat range");
        }
        if min.or(max).is_none() || !self.eat("}") {
            self.rest = before;
            return Ok(None);
        }
        if max.is_some() && max < min {
            return fail("upper is smaller than lower in repeat range");
        }
        Ok(Some((min.unwrap_or(0), max, exact)))
    }
}
