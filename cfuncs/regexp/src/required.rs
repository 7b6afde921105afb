//! What a subject must hold for a pattern to match, which rules out many a long subject in one quick pass.

use lazuli_text::Encoding;

use crate::syntax::{Node, Set};

/// More text than this rules out no more subjects.
const MAX_TEXT: usize = 32;

pub(crate) struct Required {
    /// The longest text that every match holds.
    text: Vec<u8>,
    /// The bytes of the smallest class that every match has a member of, if it has only ASCII.
    class: Option<[bool; 256]>,
}

struct Finder {
    encoding: Encoding,
    alphabet: Set,
    /// The text just before the node being visited.
    run: Vec<u8>,
    longest: Vec<u8>,
    smallest: Option<Set>,
}

fn size(set: &Set) -> u64 {
    set.ranges().iter().map(|&(low, high)| u64::from(high - low) + 1).sum()
}

impl Finder {
    fn visit(&mut self, node: &Node) {
        match node {
            Node::Char(code) if self.encoding.encode(*code, &mut self.run) => {
                if self.run.len() > self.longest.len() && self.run.len() <= MAX_TEXT {
                    self.longest.clone_from(&self.run);
                }
            }
            Node::Concat(_) | Node::Group { .. } | Node::Atomic(_) => {
                node.children().iter().for_each(|child| self.visit(child));
            }
            Node::Repeat { body, min: 1.., .. } => {
                self.run.clear();
                self.visit(body);
                self.run.clear();
            }
            Node::Set(set) => {
                self.run.clear();
                let members = set.intersection(&self.alphabet);
                let is_ascii = members.ranges().last().is_none_or(|range| range.1 < 0x80);
                if is_ascii && self.smallest.as_ref().is_none_or(|smallest| size(&members) < size(smallest)) {
                    self.smallest = Some(members);
                }
            }
            _ => self.run.clear(),
        }
    }
}

impl Required {
    /// For subjects in `encoding` whose codes are at most `last`.
    pub fn of(root: &Node, encoding: Encoding, last: u32) -> Self {
        let alphabet = Set::range(0, last);
        let mut finder = Finder { encoding, alphabet, run: Vec::new(), longest: Vec::new(), smallest: None };
        finder.visit(root);
        let class = finder.smallest.map(|members| std::array::from_fn(|byte| members.contains(byte as u32)));
        Self { text: finder.longest, class }
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        memchr::memmem::find(bytes, &self.text).is_some()
            && self.class.as_ref().is_none_or(|class| bytes.iter().any(|&byte| class[usize::from(byte)]))
    }
}
