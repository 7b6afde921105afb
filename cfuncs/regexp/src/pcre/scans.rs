//! Finding the scans of a pattern: what PCRE2 counts as one step, though it may pass over the whole subject.

use crate::syntax::{Node, Tree};

/// A repeat of no more rounds than this is not worth watching.
const SHORT_REPEAT: u32 = 256;

/// The scans that a search can make again and again over the same text.
pub(crate) struct RepeatedScans<'a> {
    /// The scans that are not among them.
    exempt: Vec<&'a Node>,
}

impl<'a> RepeatedScans<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut exempt = Vec::new();
        if !tree.has_calls() && !tree.reads_captures() {
            exempt.extend(leading_loop(&tree.root));
            final_loops(&tree.root, &mut exempt);
        }
        // Looking one up must stay cheap in a long list of alternatives.
        exempt.sort_by_key(|&node| std::ptr::from_ref(node));
        Self { exempt }
    }

    pub fn contains(&self, node: &Node) -> bool {
        let is_scan = match node {
            Node::Repeat { body, max, .. } => is_plain(body) && max.is_none_or(|rounds| rounds > SHORT_REPEAT),
            Node::Backref { .. } => true,
            _ => false,
        };
        is_scan && self.exempt.binary_search_by_key(&std::ptr::from_ref(node), |&it| std::ptr::from_ref(it)).is_err()
    }
}

/// Whether `node` is a row of characters, with no choice in it.
fn is_plain(node: &Node) -> bool {
    match node {
        Node::Concat(nodes) => nodes.iter().all(is_plain),
        _ => matches!(node, Node::Char(_) | Node::Set(_)),
    }
}

/// A loop that starts the pattern. After a miss, PCRE2's machine code goes on from where that loop ended.
fn leading_loop(node: &Node) -> Option<&Node> {
    match node {
        Node::Repeat { min: 0 | 1, max: None, greedy: true, .. } => Some(node),
        Node::Concat(_) | Node::Group { .. } => leading_loop(node.children().first()?),
        _ => None,
    }
}

/// The loops that end the pattern. Once one has gone far, there is a match.
fn final_loops<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    match node {
        Node::Repeat { min: 0 | 1, .. } => found.push(node),
        Node::Alt(branches) => branches.iter().for_each(|branch| final_loops(branch, found)),
        Node::Concat(_) | Node::Group { .. } | Node::Atomic(_) => {
            if let Some(last) = node.children().last() {
                final_loops(last, found);
            }
        }
        _ => {}
    }
}
