//! What can be done only once the whole pattern is read: numbering groups, binding references, and checking.

use std::collections::HashMap;

use super::{Anchor, Name, Node, Reference, Tree, recursion};
use crate::Allowance;
use crate::allowance::BYTES_PER_UNROLLED_NODE;
use crate::error::{Result, fail};

/// The backtracker unrolls counted repeats, so nesting them must stay within reason.
const MAX_UNROLLED: usize = 1 << 22;

/// How many calls may lie between a look-behind and the characters that it is measured by.
const MAX_CALL_CHAIN: usize = 32;

struct Resolver<'a> {
    /// The final number of each group as written, or `None` if it does not capture.
    numbers: Vec<Option<usize>>,
    names: &'a [Name],
    by_name: HashMap<&'a [u8], usize>,
    called: Vec<bool>,
    /// How many groups the references by name have stood for so far.
    referred: usize,
}

/// `groups` has the name of each group, in the order they open.
pub(super) fn finish(mut root: Node, groups: Vec<Option<Box<[u8]>>>, allowance: &mut Allowance) -> Result<Tree> {
    let any_named = groups.iter().any(Option::is_some);
    let (mut names, mut by_name) = (Vec::new(), HashMap::new());
    let (mut numbers, mut count) = (vec![Some(0)], 0);
    for name in &groups {
        let captures = name.is_some() || !any_named;
        count += usize::from(captures);
        numbers.push(captures.then_some(count));
        if let Some(name) = name {
            let index = *by_name.entry(&name[..]).or_insert_with(|| {
                names.push(Name { name: name.clone(), groups: Vec::new() });
                names.len() - 1
            });
            names[index].groups.push(count);
        }
    }
    let mut resolver = Resolver { numbers, names: &names, by_name, called: vec![false; count + 1], referred: 0 };
    resolver.bind(&mut root, &mut 0)?;
    let called = resolver.called;
    let mut tree = Tree::new(root, count, names, called);
    if tree.reads_captures() {
        drop_open_groups(&mut tree.root, &tree.called, &mut Vec::new());
    }
    if tree.has_calls() {
        recursion::check(&tree)?;
        measure_calls(&mut tree);
    }
    if tree.any_rare(&is_bad_look_behind) {
        return fail("invalid pattern in look-behind");
    }
    let dangles = |node: &Node| match node {
        Node::Backref { target, .. } | Node::Conditional { test: target, .. } => {
            target.groups.iter().any(|group| !(1..=count).contains(group))
        }
        _ => false,
    };
    if tree.any_rare(&dangles) {
        return fail("invalid backref number/name");
    }
    let unrolled = unrolled_size(&tree.root);
    if unrolled > MAX_UNROLLED {
        return fail("nested repeat ranges are too big");
    }
    allowance.spend(unrolled, BYTES_PER_UNROLLED_NODE)?;
    Ok(tree)
}

impl Resolver<'_> {
    /// `opened` is the number of the last group passed.
    fn bind(&mut self, node: &mut Node, opened: &mut usize) -> Result<()> {
        match node {
            Node::Group { body, number } => match self.numbers[*number] {
                Some(final_number) => (*number, *opened) = (final_number, final_number),
                None => {
                    *node = std::mem::replace(body, Node::EMPTY);
                    return self.bind(node, opened);
                }
            },
            Node::Conditional { test, .. } if test.groups.iter().any(|&group| group >= self.numbers.len()) => {
                return fail("invalid backref number/name");
            }
            Node::Backref { target, .. } | Node::Conditional { test: target, .. } => {
                self.look_up(target)?;
                if target.name.is_some() {
                    // A name means only the groups before it.
                    target.groups.retain(|group| group <= opened);
                    if target.groups.is_empty() {
                        return undefined_name(target);
                    }
                }
            }
            Node::Call(target) => {
                if target.groups != [0] {
                    self.look_up(target)?;
                }
                let [group] = target.groups[..] else {
                    return fail(format!("multiplex definition name <{}> call", name_of(target)));
                };
                let Some(called) = self.called.get_mut(group) else {
                    return fail(format!("undefined group <{group}> reference"));
                };
                *called = true;
            }
            _ => {}
        }
        node.children_mut().iter_mut().try_for_each(|child| self.bind(child, opened))
    }

    fn look_up(&mut self, target: &mut Reference) -> Result<()> {
        match target.name.as_deref().map(|name| self.by_name.get(name)) {
            Some(Some(&index)) => target.groups.clone_from(&self.names[index].groups),
            Some(None) => return undefined_name(target),
            None if !self.names.is_empty() => return fail("numbered backref/call is not allowed. (use name)"),
            None => {}
        }
        self.referred += target.groups.len();
        if self.referred > MAX_UNROLLED { fail("too many references to groups of one name") } else { Ok(()) }
    }
}

fn name_of(target: &Reference) -> String {
    String::from_utf8_lossy(target.name.as_deref().unwrap_or_default()).into()
}

fn undefined_name(target: &Reference) -> Result<()> {
    fail(format!("undefined name <{}> reference", name_of(target)))
}

/// Entering a group forgets its last capture, so a reference from inside it never sees one.
fn drop_open_groups(node: &mut Node, called: &[bool], open: &mut Vec<usize>) {
    let outer = open.len();
    match node {
        Node::Group { number, .. } if !called[*number] => open.push(*number),
        Node::Backref { target, .. } | Node::Conditional { test: target, .. } if target.level.is_none() => {
            target.groups.retain(|group| !open.contains(group));
        }
        _ => {}
    }
    node.children_mut().iter_mut().for_each(|child| drop_open_groups(child, called, open));
    open.truncate(outer);
}

/// Gives each call the length of its group, where that is fixed, if a look-behind needs to know.
fn measure_calls(tree: &mut Tree) {
    fn apply(node: &mut Node, lens: &[Option<usize>]) {
        if let Node::Call(target) = node {
            target.len = lens[target.groups[0]];
        }
        node.children_mut().iter_mut().for_each(|child| apply(child, lens));
    }
    let is_call = |node: &Node| matches!(node, Node::Call(_));
    if !tree.root.any(&|node| matches!(node, Node::Look { behind: true, .. }) && node.any(&is_call)) {
        return;
    }
    // Each round settles one more link of a chain of calls.
    let mut known = Vec::new();
    for _ in 0..MAX_CALL_CHAIN {
        let lens: Vec<_> = tree.bodies().into_iter().map(Node::fixed_len).collect();
        if lens == known {
            break;
        }
        apply(&mut tree.root, &lens);
        known = lens;
    }
}

fn is_bad_look_behind(node: &Node) -> bool {
    let Node::Look { body, behind: true, negated } = node else { return false };
    let forbidden = |node: &Node| match node {
        Node::Group { .. } => *negated,
        Node::Look { behind, .. } => !behind,
        Node::Atomic(_) | Node::Anchor(Anchor::End | Anchor::EndOrFinalNewline) => true,
        _ => false,
    };
    body.any(&forbidden) || body.alternatives().iter().any(|branch| branch.fixed_len().is_none())
}

fn unrolled_size(node: &Node) -> usize {
    let inner = node.children().iter().map(unrolled_size).fold(1, usize::saturating_add);
    match *node {
        Node::Repeat { ref body, min, max, .. } => {
            // A loop that can match nothing keeps a copy of the captures inside it.
            let mut copies = 0;
            if max.is_none() && body.min_len() == 0 {
                body.walk(&mut |node| copies += usize::from(matches!(node, Node::Group { .. })));
            }
            inner.saturating_mul(max.unwrap_or(min).max(1) as usize).saturating_add(copies)
        }
        Node::Backref { ref target, .. } => target.groups.len().max(1),
        _ => inner,
    }
}
