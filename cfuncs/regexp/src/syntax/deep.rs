//! Patterns that nest deeper than the passes over a tree may recurse.
//!
//! Adding one word at a time with `Regexp.union` or by interpolation nests a group for each. Such a pattern is read on
//! a stack of its own, and its tree is shallow once the groups that only group are gone.

use corosensei::stack::DefaultStack;

use super::Node;
use super::parser::{MAX_DEPTH, Parsed, TOO_DEEP};
use crate::error::{Result, fail};

/// As in CRuby.
const MAX_WRITTEN_DEPTH: usize = 4095;

/// Address space, of which only the part used is memory.
const STACK_SIZE: usize = MAX_WRITTEN_DEPTH * (16 << 10);

/// A level of the source is at most a group, an alternation and a sequence.
const MAX_HEIGHT: usize = 3 * MAX_DEPTH;

/// Runs `read` with the depth that it may go to.
pub(super) fn read_flattened(read: impl FnOnce(usize) -> Result<Parsed>) -> Result<Parsed> {
    let Ok(stack) = DefaultStack::new(STACK_SIZE) else { return fail(TOO_DEEP) };
    corosensei::on_stack(stack, || {
        let (mut root, groups) = read(MAX_WRITTEN_DEPTH)?;
        flatten(&mut root);
        if height(&root) > MAX_HEIGHT { fail(TOO_DEEP) } else { Ok((root, groups)) }
    })
}

/// Splices sequences into sequences, and alternations into alternations.
fn flatten(node: &mut Node) {
    node.children_mut().iter_mut().for_each(flatten);
    let is_sequence = matches!(node, Node::Concat(_));
    let (Node::Concat(children) | Node::Alt(children)) = node else { return };
    let mut spliced = Vec::new();
    for child in std::mem::take(children) {
        match (child, is_sequence) {
            (Node::Concat(inner), true) | (Node::Alt(inner), false) if spliced.is_empty() => spliced = inner,
            (Node::Concat(inner), true) | (Node::Alt(inner), false) => spliced.extend(inner),
            (other, _) => spliced.push(other),
        }
    }
    *node = if is_sequence { Node::concat(spliced) } else { Node::alt(spliced) };
}

fn height(node: &Node) -> usize {
    1 + node.children().iter().map(height).max().unwrap_or(0)
}
