//! Replacing each `\g<…>` call by a copy of its group, so that PCRE2 keeps what the call captures.

use super::Fidelity;
use crate::UNSET;
use crate::syntax::{Node, Tree};

/// A recursive pattern runs into one of these too.
const MOST_NODES: usize = 4000;
const MOST_DEPTH: usize = 100;

pub(crate) struct Inlined {
    pub tree: Tree,
    /// For each group of `tree`, the group of the pattern that it is a copy of.
    origins: Vec<usize>,
}

struct Copier<'a> {
    bodies: Vec<&'a Node>,
    origins: Vec<usize>,
    nodes: usize,
}

impl Copier<'_> {
    fn expand(&mut self, node: &mut Node, depth: usize) -> Option<()> {
        self.nodes += 1;
        if self.nodes > MOST_NODES || depth > MOST_DEPTH {
            return None;
        }
        if let Node::Call(target) = node {
            let number = *target.groups.first().filter(|&&number| number > 0)?;
            *node = Node::Group { body: Box::new((*self.bodies.get(number)?).clone()), number };
        }
        if let Node::Group { number, .. } = node {
            self.origins.push(std::mem::replace(number, self.origins.len()));
        }
        node.children_mut().iter_mut().try_for_each(|child| self.expand(child, depth + 1))
    }
}

impl Inlined {
    /// It is none unless PCRE2's answer for the copy gives exactly Ruby's for the pattern.
    pub fn of(tree: &Tree) -> Option<Self> {
        if !tree.has_calls() || tree.reads_captures() {
            return None;
        }
        let (mut root, mut copier) = (tree.root.clone(), Copier { bodies: tree.bodies(), origins: vec![0], nodes: 0 });
        copier.expand(&mut root, 0)?;
        let origins = copier.origins;
        let mut copies = vec![0; tree.groups + 1];
        origins.iter().for_each(|&origin| copies[origin] += 1);
        // The copy that captured last is told by its end, so each must move forward.
        let hides_order = root.any(&|node| match node {
            Node::Group { body, number } => copies[origins[*number]] > 1 && body.min_len() == 0,
            Node::Look { body, .. } => body.has_group(),
            Node::Keep => true,
            _ => false,
        });
        let tree = Tree::new(root, origins.len() - 1, Vec::new(), Vec::new());
        (!hides_order && Fidelity::of(&tree) == Fidelity::Exact).then_some(Self { tree, origins })
    }

    /// Turns the offsets of the copy's groups into those of the pattern's `groups`.
    pub fn gather(&self, found: &[usize], groups: usize, offsets: &mut Vec<usize>) {
        offsets.clear();
        offsets.resize(2 * (groups + 1), UNSET);
        for (&[start, end], &origin) in found.as_chunks().0.iter().zip(&self.origins) {
            let kept = &mut offsets[2 * origin..2 * origin + 2];
            if start != UNSET && (kept[0] == UNSET || end > kept[1]) {
                kept.copy_from_slice(&[start, end]);
            }
        }
    }
}
