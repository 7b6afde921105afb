//! The parsed form of a pattern.

use super::Set;

/// A group name, with the numbers of all the groups that have it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Name {
    pub name: Box<[u8]>,
    pub groups: Vec<usize>,
}

pub(crate) struct Tree {
    pub root: Node,
    /// Not counting the whole match.
    pub groups: usize,
    pub names: Vec<Name>,
    /// By group number, whether a `\g` calls it.
    pub called: Vec<bool>,
    /// Most patterns have no rare node, which answers many questions without a walk.
    has_rare_nodes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Anchor {
    LineStart,
    LineEnd,
    Start,
    End,
    /// `\Z`
    EndOrFinalNewline,
    /// `\G`
    SearchStart,
    Word {
        negated: bool,
        ascii: bool,
    },
}

/// The target of a `\k`, a `\g` or a condition.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reference {
    pub name: Option<Box<[u8]>>,
    /// For a name, this is filled in once all groups are known.
    pub groups: Vec<usize>,
    /// The call depth of `\k<name+1>`, relative to the reference's.
    pub level: Option<i32>,
    /// For a call in a look-behind, the number of characters that the group always consumes.
    pub len: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Char(u32),
    Set(Set),
    Concat(Vec<Node>),
    Alt(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        greedy: bool,
    },
    Group {
        body: Box<Node>,
        number: usize,
    },
    Atomic(Box<Node>),
    Look {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
    Absent(Box<Node>),
    /// The branches are the one for a group that has matched, then the other.
    Conditional {
        test: Box<Reference>,
        branches: Box<[Node; 2]>,
    },
    Backref {
        target: Box<Reference>,
        fold: bool,
    },
    Call(Box<Reference>),
    Anchor(Anchor),
    /// `\K`
    Keep,
}

impl Node {
    pub const EMPTY: Self = Self::Concat(Vec::new());

    pub fn concat(nodes: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(nodes).map_or_else(Self::Concat, |[only]| only)
    }

    pub fn alt(nodes: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(nodes).map_or_else(Self::Alt, |[only]| only)
    }

    pub fn set(set: Set) -> Self {
        match *set.ranges() {
            [(low, high)] if low == high => Self::Char(low),
            _ => Self::Set(set),
        }
    }

    pub fn repeat(self, min: u32, max: Option<u32>, greedy: bool) -> Self {
        Self::Repeat { body: Box::new(self), min, max, greedy }
    }

    pub fn atomic(self) -> Self {
        Self::Atomic(Box::new(self))
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Concat(nodes) | Self::Alt(nodes) => nodes,
            Self::Conditional { branches, .. } => &branches[..],
            Self::Repeat { body, .. }
            | Self::Group { body, .. }
            | Self::Look { body, .. }
            | Self::Atomic(body)
            | Self::Absent(body) => std::slice::from_ref(body),
            _ => &[],
        }
    }

    pub fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Concat(nodes) | Self::Alt(nodes) => nodes,
            Self::Conditional { branches, .. } => &mut branches[..],
            Self::Repeat { body, .. }
            | Self::Group { body, .. }
            | Self::Look { body, .. }
            | Self::Atomic(body)
            | Self::Absent(body) => std::slice::from_mut(body),
            _ => &mut [],
        }
    }

    /// The branches of an alternation, or else the node itself.
    pub fn alternatives(&self) -> &[Self] {
        if let Self::Alt(nodes) = self { nodes } else { std::slice::from_ref(self) }
    }

    /// Visits this node and all below it, in source order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for child in self.children() {
            if matches!(child, Self::Char(_)) { visit(child) } else { child.walk(visit) }
        }
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        // Most nodes are characters, which are spared a call.
        let is_in = |child: &Self| if matches!(child, Self::Char(_)) { test(child) } else { child.any(test) };
        test(self) || self.children().iter().any(is_in)
    }

    pub fn has_group(&self) -> bool {
        self.any(&|node| matches!(node, Self::Group { .. }))
    }

    fn is_rare(&self) -> bool {
        match self {
            Self::Char(_)
            | Self::Set(_)
            | Self::Concat(_)
            | Self::Alt(_)
            | Self::Repeat { .. }
            | Self::Group { .. } => false,
            Self::Anchor(anchor) => *anchor == Anchor::SearchStart,
            _ => true,
        }
    }

    /// A lower bound on the characters consumed.
    pub fn min_len(&self) -> usize {
        let lens = self.children().iter().map(Self::min_len);
        match self {
            Self::Char(_) | Self::Set(_) => 1,
            Self::Concat(_) | Self::Group { .. } | Self::Atomic(_) => lens.fold(0, usize::saturating_add),
            Self::Alt(_) | Self::Conditional { .. } => lens.min().unwrap_or(0),
            Self::Repeat { body, min, .. } => body.min_len().saturating_mul(*min as usize),
            _ => 0,
        }
    }

    /// The number of characters consumed, if it is always the same.
    pub fn fixed_len(&self) -> Option<usize> {
        let mut lens = self.children().iter().map(Self::fixed_len);
        match self {
            Self::Char(_) | Self::Set(_) => Some(1),
            Self::Anchor(_) | Self::Keep | Self::Look { .. } => Some(0),
            Self::Concat(_) | Self::Group { .. } | Self::Atomic(_) => {
                lens.try_fold(0usize, |sum, len| sum.checked_add(len?))
            }
            Self::Alt(_) => lens.next()?.filter(|&first| lens.all(|len| len == Some(first))),
            Self::Repeat { body, min, max, .. } if *max == Some(*min) => body.fixed_len()?.checked_mul(*min as usize),
            Self::Call(target) => target.len,
            _ => None,
        }
    }

    /// An upper bound on the characters consumed, if there is one.
    pub fn max_len(&self) -> Option<usize> {
        let mut lens = self.children().iter().map(Self::max_len);
        match self {
            Self::Char(_) | Self::Set(_) => Some(1),
            Self::Anchor(_) | Self::Keep | Self::Look { .. } => Some(0),
            Self::Concat(_) | Self::Group { .. } | Self::Atomic(_) => {
                lens.try_fold(0usize, |sum, len| sum.checked_add(len?))
            }
            Self::Alt(_) | Self::Conditional { .. } => lens.try_fold(0, |longest, len| Some(len?.max(longest))),
            Self::Repeat { body, max, .. } => body.max_len()?.checked_mul((*max)? as usize),
            Self::Absent(_) | Self::Backref { .. } | Self::Call(_) => None,
        }
    }
}

impl Tree {
    pub fn new(root: Node, groups: usize, names: Vec<Name>, called: Vec<bool>) -> Self {
        let has_rare_nodes = root.any(&Node::is_rare);
        Self { root, groups, names, called, has_rare_nodes }
    }

    /// `any`, for a test that only rare nodes pass.
    pub fn any_rare(&self, test: &impl Fn(&Node) -> bool) -> bool {
        self.has_rare_nodes && self.root.any(test)
    }

    /// Whether what matches depends on what was captured.
    pub fn reads_captures(&self) -> bool {
        self.any_rare(&|node| matches!(node, Node::Backref { .. } | Node::Conditional { .. }))
    }

    pub fn has_calls(&self) -> bool {
        self.called.contains(&true)
    }

    /// Each group's body by number, starting with the whole pattern.
    pub fn bodies(&self) -> Vec<&Node> {
        let mut bodies = vec![&self.root];
        self.root.walk(&mut |node| {
            if let Node::Group { body, .. } = node {
                bodies.push(body);
            }
        });
        bodies
    }

    /// Whether the outcome from a point in the pattern depends only on the position in the subject.
    pub fn is_memoizable(&self) -> bool {
        !self.has_calls() && !self.reads_captures() && !self.any_rare(&|node| matches!(node, Node::Absent(_)))
    }

    /// `Regexp.linear_time?`
    pub fn is_linear(&self) -> bool {
        self.is_memoizable()
            && !self.any_rare(&|node| matches!(node, Node::Look { behind: false, .. }) && node.has_group())
    }
}
