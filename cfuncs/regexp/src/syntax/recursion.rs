//! Refusing calls that could never return, or that could recur without consuming anything.

use super::{Node, Tree};
use crate::error::{Result, fail};

pub(super) fn check(tree: &Tree) -> Result<()> {
    let bodies = tree.bodies();
    let returns = least_fixed_point(tree, &bodies, |body, known| can_match(body, known, true));
    let nullable = least_fixed_point(tree, &bodies, |body, known| can_match(body, known, false));
    let advances = least_fixed_point(tree, &bodies, |body, known| leading_calls_are(known, body, &nullable));
    if (0..bodies.len()).any(|group| tree.called[group] && !(returns[group] && advances[group])) {
        return fail("never ending recursion");
    }
    Ok(())
}

/// The called groups that pass `test`, given only those already shown to.
fn least_fixed_point(tree: &Tree, bodies: &[&Node], test: impl Fn(&Node, &[bool]) -> bool) -> Vec<bool> {
    let mut known = vec![false; bodies.len()];
    let mut pending: Vec<_> = (0..bodies.len()).filter(|&group| tree.called[group]).collect();
    loop {
        let before = pending.len();
        pending.retain(|&group| {
            known[group] = test(bodies[group], &known);
            !known[group]
        });
        if pending.len() == before {
            return known;
        }
        // Chains of calls run either way through the source.
        pending.reverse();
    }
}

/// Whether `node` has a way through that calls only `known` groups, and consumes nothing unless `may_consume`.
fn can_match(node: &Node, known: &[bool], may_consume: bool) -> bool {
    let passes = |child| can_match(child, known, may_consume);
    match node {
        Node::Char(_) | Node::Set(_) => may_consume,
        Node::Call(target) => target.groups.iter().all(|&group| known[group]),
        Node::Alt(_) | Node::Conditional { .. } => node.children().iter().any(passes),
        Node::Repeat { min: 0, .. } => true,
        Node::Look { .. } | Node::Absent(_) if !may_consume => true,
        _ => node.children().iter().all(passes),
    }
}

/// Whether every call that `node` can make before consuming anything is to a `known` group.
fn leading_calls_are(known: &[bool], node: &Node, nullable: &[bool]) -> bool {
    let passes = |child| leading_calls_are(known, child, nullable);
    match node {
        Node::Call(target) => target.groups.iter().all(|&group| known[group]),
        Node::Repeat { max: Some(0), .. } => true,
        Node::Concat(nodes) => {
            let consuming = nodes.iter().position(|child| !can_match(child, nullable, false));
            nodes[..consuming.map_or(nodes.len(), |at| at + 1)].iter().all(passes)
        }
        _ => node.children().iter().all(passes),
    }
}
