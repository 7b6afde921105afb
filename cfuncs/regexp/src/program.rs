//! A regexp made ready for one kind of subject. Each engine's code is built the first time it is needed.

use std::cell::OnceCell;

use lazuli_text::Encoding;
use memchr::memmem::Finder;

use crate::backtrack::Bytecode;
use crate::pcre::{Code, Fidelity, translate};
use crate::syntax::{Anchor, Charset, Node, Tree};

/// The text that every match starts with.
pub(crate) struct Prefix {
    pub finder: Finder<'static>,
    /// The pattern is nothing but this text.
    pub is_whole: bool,
}

pub(crate) struct Program {
    /// No match is shorter, in bytes.
    pub min_len: usize,
    pub prefix: Option<Box<Prefix>>,
    /// The pattern starts with `\A`.
    pub only_at_start: bool,
    /// The pattern has `\G`, so a search cannot be restarted from another position.
    pub needs_origin: bool,
    /// The backtracker's memo works for this pattern.
    pub memoizable: bool,
    pub fidelity: Fidelity,
    /// PCRE2's code for searching, and for matching at one position.
    codes: [OnceCell<Option<Code>>; 2],
    bytecode: OnceCell<Box<Bytecode>>,
    tree: Tree,
    charset: Charset,
    /// The greatest code that a subject can hold.
    last: u32,
}

impl Program {
    /// `tree` was parsed in `encoding`, which is also that of the subjects unless they are all `ascii`.
    pub fn new(tree: Tree, encoding: Encoding, ascii: bool) -> Self {
        let last = match () {
            _ if ascii => 0x7F,
            _ if encoding.is_single_byte() => 0xFF,
            _ if encoding.is_utf8() => char::MAX.into(),
            _ => u32::MAX,
        };
        // In the other encodings, the bytes of one character can turn up inside others.
        let bytewise = last != u32::MAX;
        let needs_origin = tree.root.any(&|node| matches!(node, Node::Anchor(Anchor::SearchStart)));
        let mut text = Vec::new();
        let is_whole = bytewise && leading_text(&tree.root, encoding, &mut text) && tree.groups == 0;
        let prefix =
            (!needs_origin && !text.is_empty()).then(|| Prefix { finder: Finder::new(&text).into_owned(), is_whole });
        Self {
            min_len: tree.root.min_len(),
            prefix: prefix.map(Box::new),
            only_at_start: starts_anchored(&tree.root),
            needs_origin,
            memoizable: tree.is_memoizable(),
            fidelity: if bytewise { Fidelity::of(&tree) } else { Fidelity::None },
            codes: Default::default(),
            bytecode: OnceCell::new(),
            tree,
            charset: Charset::of(encoding),
            last,
        }
    }

    /// PCRE2's code, unless the pattern is beyond it.
    #[inline(always)]
    pub fn code(&self, anchored: bool) -> Option<&Code> {
        self.codes[usize::from(anchored)].get_or_init(|| self.compile(anchored)).as_ref()
    }

    fn compile(&self, anchored: bool) -> Option<Code> {
        if self.fidelity == Fidelity::None {
            return None;
        }
        Code::compile(
            &translate(&self.tree, self.charset, self.last)?,
            self.tree.groups + 1,
            self.last > 0xFF,
            anchored,
        )
    }

    pub fn bytecode(&self) -> &Bytecode {
        self.bytecode.get_or_init(|| Box::new(Bytecode::compile(&self.tree, self.charset)))
    }

    pub fn size(&self) -> usize {
        let mut size = size_of::<Self>() + self.prefix.as_ref().map_or(0, |_| size_of::<Prefix>());
        self.tree.root.walk(&mut |node| {
            size += size_of::<Node>() + if let Node::Set(set) = node { size_of_val(set.ranges()) } else { 0 };
        });
        size += self.codes.iter().filter_map(|code| code.get()?.as_ref()).map(Code::size).sum::<usize>();
        size + self.bytecode.get().map_or(0, |bytecode| bytecode.size())
    }
}

/// Appends the text that `node` starts with, and returns whether that was all of it.
fn leading_text(node: &Node, encoding: Encoding, out: &mut Vec<u8>) -> bool {
    match node {
        Node::Char(code) => encoding.encode(*code, out),
        Node::Concat(_) | Node::Group { .. } => node.children().iter().all(|node| leading_text(node, encoding, out)),
        _ => false,
    }
}

fn starts_anchored(node: &Node) -> bool {
    match node {
        Node::Anchor(Anchor::Start) => true,
        Node::Concat(_) | Node::Group { .. } | Node::Atomic(_) => node.children().first().is_some_and(starts_anchored),
        Node::Alt(nodes) => nodes.iter().all(starts_anchored),
        _ => false,
    }
}
