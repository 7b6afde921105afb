//! A regexp made ready for one kind of subject. Each engine's code is built the first time it is needed.

use std::cell::{Cell, OnceCell};

use lazuli_text::Encoding;
use memchr::memmem::Finder;

use crate::backtrack::Bytecode;
use crate::opening::Opening;
use crate::pcre::{Code, Fidelity, Inlined, RepeatedScans, translate};
use crate::required::Required;
use crate::syntax::{Anchor, Charset, Node, Tree};

/// In bytes, in any encoding.
const LONGEST_CHAR: usize = 6;

const NANOS_PER_BYTE: u64 = 20;
const NANOS_PER_NODE: u64 = 2;

/// The backtracker searches about this many bytes while PCRE2 compiles a node, or a range of a set.
const BYTES_PER_COMPILED_ITEM: usize = 4;
/// What a search costs it besides its text, as a number of bytes.
const BYTES_PER_SEARCH: usize = 16;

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
    /// None where the bytes of one character can turn up inside others.
    pub opening: Option<Opening>,
    /// If every match is at the end of the subject, the most bytes from its start to there.
    pub tail_len: Option<usize>,
    /// The pattern starts with `\A` or `\G`, so a search tries one position.
    pub only_at_start: bool,
    /// The pattern has `\G`, so a search cannot be restarted from another position.
    pub needs_origin: bool,
    /// About what the backtracker takes for each byte, where its memo makes it linear.
    pub nanos_per_byte: Option<u64>,
    /// Whether PCRE2 can scan the same text many times in few steps.
    pub rescans: bool,
    pub fidelity: Fidelity,
    /// What PCRE2 runs in place of a pattern with calls.
    pub inlined: Option<Box<Inlined>>,
    /// PCRE2's code for searching, and for matching at one position; then both with callouts.
    codes: [OnceCell<Option<Code>>; 4],
    bytecode: OnceCell<Box<Bytecode>>,
    /// How many more bytes the backtracker may search before compiling for PCRE2 would have been cheaper.
    trial_bytes: Cell<usize>,
    required: OnceCell<Box<Required>>,
    encoding: Encoding,
    tree: Tree,
    /// The size of that, and of the inlined one.
    tree_bytes: usize,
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
        let needs_origin = tree.any_rare(&|node| matches!(node, Node::Anchor(Anchor::SearchStart)));
        let mut text = Vec::new();
        let is_whole = bytewise && leading_text(&tree.root, encoding, &mut text) && tree.groups == 0;
        let prefix =
            (!needs_origin && !text.is_empty()).then(|| Prefix { finder: Finder::new(&text).into_owned(), is_whole });
        let char_len = if last <= 0xFF { 1 } else { LONGEST_CHAR };
        // `\Z` leaves room for one more character.
        let tail_chars = (ends_anchored(&tree.root) && !needs_origin).then(|| tree.root.max_len()).flatten();
        let (mut nodes, mut ranges, mut is_unrolled, mut tree_bytes) = (0, 0, false, 0);
        tree.root.walk(&mut |node| {
            nodes += 1;
            tree_bytes += node_size(node);
            match node {
                Node::Set(set) => ranges += set.ranges().partition_point(|range| range.0 <= last),
                Node::Repeat { min, max, .. } => is_unrolled |= max.unwrap_or(*min) > 4,
                _ => {}
            }
        });
        let is_memoizable = tree.is_memoizable();
        let trial_bytes =
            if is_memoizable && !is_unrolled { BYTES_PER_COMPILED_ITEM * (nodes as usize + ranges) } else { 0 };
        let inlined = Inlined::of(&tree).map(Box::new);
        inlined.iter().for_each(|it| it.tree.root.walk(&mut |node| tree_bytes += node_size(node)));
        let for_pcre = inlined.as_ref().map_or(&tree, |it| &it.tree);
        let scans = RepeatedScans::of(for_pcre);
        Self {
            tail_len: tail_chars.and_then(|chars| chars.checked_add(1)?.checked_mul(char_len)),
            nanos_per_byte: is_memoizable.then_some(NANOS_PER_BYTE + NANOS_PER_NODE * nodes),
            rescans: for_pcre.root.any(&|node| scans.contains(node)),
            min_len: tree.root.min_len(),
            prefix: prefix.map(Box::new),
            opening: bytewise.then(|| Opening::of(&tree.root, last)),
            only_at_start: starts_anchored(&tree.root),
            needs_origin,
            fidelity: if bytewise { Fidelity::of(&tree) } else { Fidelity::None },
            inlined,
            codes: Default::default(),
            bytecode: OnceCell::new(),
            trial_bytes: Cell::new(trial_bytes),
            required: OnceCell::new(),
            encoding,
            tree,
            tree_bytes,
            charset: Charset::of(encoding),
            last,
        }
    }

    /// PCRE2's code, unless the pattern is beyond it.
    #[inline(always)]
    pub fn code(&self, anchored: bool) -> Option<&Code> {
        self.codes[usize::from(anchored)].get_or_init(|| self.compile(anchored, false)).as_ref()
    }

    /// `code` for a search of `len` bytes. The first short ones get none, since many a regexp is used only once.
    #[inline(always)]
    pub fn code_if_worthwhile(&self, anchored: bool, len: usize) -> Option<&Code> {
        match self.codes[usize::from(anchored)].get() {
            Some(code) => code.as_ref(),
            None => self.code_after_trial(anchored, len),
        }
    }

    #[cold]
    fn code_after_trial(&self, anchored: bool, len: usize) -> Option<&Code> {
        let left = self.trial_bytes.get().checked_sub(len.saturating_add(BYTES_PER_SEARCH));
        self.trial_bytes.set(left.unwrap_or(0));
        if left.is_some() { None } else { self.code(anchored) }
    }

    pub fn end_trial(&self) {
        self.trial_bytes.set(0);
    }

    /// `code` that calls out wherever a `Watch` must know.
    #[inline]
    pub fn watched_code(&self, anchored: bool) -> Option<&Code> {
        if !self.rescans {
            return self.code(anchored);
        }
        self.codes[2 + usize::from(anchored)].get_or_init(|| self.compile(anchored, true)).as_ref()
    }

    fn compile(&self, anchored: bool, is_watched: bool) -> Option<Code> {
        if self.fidelity == Fidelity::None {
            return None;
        }
        let tree = self.inlined.as_ref().map_or(&self.tree, |it| &it.tree);
        Code::compile(
            &translate(tree, self.charset, self.last, is_watched)?,
            tree.groups + 1,
            self.last > 0xFF,
            anchored,
        )
    }

    pub fn required(&self) -> &Required {
        self.required.get_or_init(|| Box::new(Required::of(&self.tree.root, self.encoding, self.last)))
    }

    pub fn bytecode(&self) -> &Bytecode {
        self.bytecode.get_or_init(|| Box::new(Bytecode::compile(&self.tree, self.charset)))
    }

    pub fn size(&self) -> usize {
        let mut size = size_of::<Self>() + self.prefix.as_ref().map_or(0, |_| size_of::<Prefix>());
        size += self.tree_bytes;
        size += self.codes.iter().filter_map(|code| code.get()?.as_ref()).map(Code::size).sum::<usize>();
        size + self.bytecode.get().map_or(0, |bytecode| bytecode.size())
    }
}

fn node_size(node: &Node) -> usize {
    size_of::<Node>() + if let Node::Set(set) = node { size_of_val(set.ranges()) } else { 0 }
}

/// Appends the text that `node` starts with, and returns whether that was all of it.
fn leading_text(node: &Node, encoding: Encoding, out: &mut Vec<u8>) -> bool {
    match node {
        Node::Char(code) => encoding.encode(*code, out),
        Node::Concat(_) | Node::Group { .. } => node.children().iter().all(|node| leading_text(node, encoding, out)),
        _ => false,
    }
}

fn ends_anchored(node: &Node) -> bool {
    match node {
        Node::Anchor(Anchor::End | Anchor::EndOrFinalNewline) => true,
        Node::Concat(_) | Node::Group { .. } | Node::Atomic(_) => node.children().last().is_some_and(ends_anchored),
        Node::Alt(nodes) => nodes.iter().all(ends_anchored),
        _ => false,
    }
}

fn starts_anchored(node: &Node) -> bool {
    match node {
        Node::Anchor(Anchor::Start | Anchor::SearchStart) => true,
        Node::Concat(_) | Node::Group { .. } | Node::Atomic(_) => node.children().first().is_some_and(starts_anchored),
        Node::Alt(nodes) => nodes.iter().all(starts_anchored),
        _ => false,
    }
}
