//! How a match begins. That settles most of a scanner's tries with no engine at all.

use crate::syntax::Node;

/// For subjects in which an ASCII byte is always a character.
pub(crate) struct Opening {
    /// A bit for each ASCII character that a match can start with.
    ascii: [u64; 2],
    /// Whether it can start with any other.
    has_wide: bool,
    may_be_empty: bool,
    /// If the whole pattern is one class, alone or under `+` or `*`: the most characters that it takes.
    run: Option<usize>,
}

pub(crate) enum Verdict {
    Miss,
    /// With its length.
    Match(usize),
    Unknown,
}

impl Opening {
    /// For subjects whose codes are at most `last`.
    pub fn of(root: &Node, last: u32) -> Self {
        let is_class = |node: &Node| matches!(node, Node::Char(_) | Node::Set(_));
        let run = match root {
            Node::Repeat { body, min: 0 | 1, max: None, greedy: true } if is_class(body) => Some(usize::MAX),
            _ => is_class(root).then_some(1),
        };
        let mut opening = Self { ascii: [0; 2], has_wide: false, may_be_empty: false, run };
        opening.may_be_empty = !opening.add_first_chars(root);
        opening.has_wide &= last > 0x7F;
        opening
    }

    /// Adds the characters that `node` can start with, and tells whether it always consumes one.
    fn add_first_chars(&mut self, node: &Node) -> bool {
        match node {
            Node::Char(code) => self.add(*code, *code),
            Node::Set(set) => set.ranges().iter().for_each(|&(low, high)| self.add(low, high)),
            Node::Anchor(_) | Node::Look { .. } | Node::Keep => return false,
            Node::Concat(_) | Node::Group { .. } | Node::Atomic(_) => {
                return node.children().iter().any(|child| self.add_first_chars(child));
            }
            Node::Alt(_) | Node::Conditional { .. } => {
                return node.children().iter().filter(|branch| !self.add_first_chars(branch)).count() == 0;
            }
            Node::Repeat { body, min, .. } => return self.add_first_chars(body) && *min > 0,
            Node::Absent(_) | Node::Backref { .. } | Node::Call(_) => {
                self.add(0, u32::MAX);
                return false;
            }
        }
        true
    }

    fn add(&mut self, low: u32, high: u32) {
        self.has_wide |= high > 0x7F;
        for code in low..=high.min(0x7F) {
            self.ascii[code as usize / 64] |= 1 << (code % 64);
        }
    }

    #[inline(always)]
    fn has_ascii(&self, byte: u8) -> bool {
        self.ascii.get(usize::from(byte / 64)).is_some_and(|bits| bits >> (byte % 64) & 1 != 0)
    }

    #[inline(always)]
    fn allows(&self, byte: u8) -> bool {
        self.has_ascii(byte) || self.has_wide && !byte.is_ascii()
    }

    /// Whether there is a match at the start of `rest`.
    #[inline(always)]
    pub fn judge(&self, rest: &[u8]) -> Verdict {
        if !self.may_be_empty && !rest.first().is_some_and(|&byte| self.allows(byte)) {
            return Verdict::Miss;
        }
        let Some(most) = self.run else { return Verdict::Unknown };
        let len = rest.iter().take(most).take_while(|&&byte| self.has_ascii(byte)).count();
        let may_go_on = len < most && rest.get(len).is_some_and(|&byte| self.allows(byte));
        if may_go_on { Verdict::Unknown } else { Verdict::Match(len) }
    }

    /// The first offset at which a match could start.
    #[inline(always)]
    pub fn first_start(&self, bytes: &[u8]) -> Option<usize> {
        if self.may_be_empty { Some(0) } else { bytes.iter().position(|&byte| self.allows(byte)) }
    }

    /// The last offset up to `at` whose byte could be in the first character of a match.
    pub fn last_start(&self, bytes: &[u8], at: usize) -> Option<usize> {
        if self.may_be_empty {
            return Some(at);
        }
        bytes[..bytes.len().min(at + 1)].iter().rposition(|&byte| self.allows(byte))
    }
}
