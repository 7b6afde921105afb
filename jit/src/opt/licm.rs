//! Loop-invariant code motion: moves what every round of a loop does alike, guards included, to before the loop.
//!
//! A guard that is moved takes the exit of the loop's `LoopEntry`. It may then fail for a loop that would have had no
//! round, after which that loop gets no such node, and keeps its guards.
//!
//! Nothing says which guard a load relies on. So no node passes a test of its inputs that has to stay in the loop.

use rustc_hash::FxHashSet;

use crate::hir::{Dominators, End, Field, Graph, Id, Loop, Op, Region, Rep};

pub fn run(graph: &mut Graph) -> bool {
    let (tree, mut has_moved) = (Dominators::of(graph), false);
    // Inner loops first, so that what leaves them may go on.
    for head in (0..graph.blocks.len()).rev().filter(|&block| tree.is_loop_head(block)) {
        let inside = tree.loop_at(graph, head);
        if tree.predecessors[head].len() == inside.latches.len() + 1 {
            has_moved |= hoist(graph, &tree, &inside, tree.predecessors[head][0]);
        }
    }
    for block in &mut graph.blocks {
        block.body.retain(|id| graph.nodes[id.index()].op != Op::LoopEntry);
    }
    has_moved
}

struct Motion<'a> {
    inside: &'a Loop,
    /// The exit for guards, if they may move.
    exit: Option<u32>,
    /// The values that are made in the loop.
    varying: FxHashSet<Id>,
    /// The values from outside whose types the loop has tested so far.
    tested: FxHashSet<Id>,
    /// The loop has compared values from outside, which anything after that may rely on.
    is_blocked: bool,
}

fn hoist(graph: &mut Graph, tree: &Dominators, inside: &Loop, preheader: usize) -> bool {
    let entry = graph.blocks[preheader].body.iter().rfind(|&&id| graph[id].op == Op::LoopEntry);
    let exit = entry.and_then(|&id| graph[id].exit);
    let mut motion =
        Motion { inside, exit, varying: FxHashSet::default(), tested: FxHashSet::default(), is_blocked: false };
    let mut moved = Vec::new();
    for &block in &inside.blocks {
        let runs_every_round = inside.latches.iter().all(|&latch| tree.dominates(block, latch));
        motion.varying.extend(&graph.blocks[block].parameters);
        let mut body = std::mem::take(&mut graph.blocks[block].body);
        body.retain(|&id| {
            let moves = runs_every_round && motion.may_move(graph, id);
            if moves {
                moved.push(id);
            } else {
                motion.note_staying(graph, id);
            }
            !moves
        });
        graph.blocks[block].body = body;
        if let End::Branch(test, ..) = graph.blocks[block].end {
            motion.note_test(graph, test);
        }
    }
    for &id in &moved {
        graph[id].exit = graph[id].exit.and(exit);
    }
    graph.blocks[preheader].body.extend(&moved);
    !moved.is_empty()
}

impl Motion<'_> {
    fn has_invariant_inputs(&self, graph: &Graph, id: Id) -> bool {
        graph[id].arguments.iter().all(|input| !self.varying.contains(input))
    }

    fn may_move(&self, graph: &Graph, id: Id) -> bool {
        let node = &graph[id];
        let is_invariant = match (node.op, node.op.reads()) {
            (Op::Guard, _) => true,
            // Its check of the index varies with the length.
            (Op::Get(Field::Element), _) if self.inside.writes(Region::ArrayLength) => false,
            (_, Some(region)) => !self.inside.writes(region),
            (_, None) => false,
        };
        // A value that lives across a call is loaded again anyway.
        let pays = !self.inside.calls_out || matches!(node.rep, Rep::Bool | Rep::None);
        is_invariant
            && pays
            && !self.is_blocked
            && (node.exit.is_none() || self.exit.is_some())
            && self.has_invariant_inputs(graph, id)
            && node.arguments.iter().all(|input| !self.tested.contains(input))
    }

    fn note_staying(&mut self, graph: &Graph, id: Id) {
        self.varying.insert(id);
        match graph[id].op {
            Op::Guard | Op::Confirm => self.note_test(graph, graph[id].arguments[0]),
            Op::UnboxFloat => _ = self.tested.insert(graph[id].arguments[0]),
            _ => {}
        }
    }

    fn note_test(&mut self, graph: &Graph, test: Id) {
        match graph[test].op {
            Op::Not => self.note_test(graph, graph[test].arguments[0]),
            op if op.tests_type() => _ = self.tested.insert(graph[test].arguments[0]),
            Op::Phi => {}
            _ => self.is_blocked |= self.follows_from_outside(graph, test),
        }
    }

    /// Whether it is the same in every round, even if it has had to stay, as in a path that only some rounds take.
    fn follows_from_outside(&self, graph: &Graph, test: Id) -> bool {
        let (mut work, mut seen) = (vec![test], FxHashSet::default());
        while let Some(id) = work.pop() {
            if !self.varying.contains(&id) || !seen.insert(id) {
                continue;
            }
            if graph[id].op.reads().is_none_or(|region| self.inside.writes(region)) {
                return false;
            }
            work.extend(&graph[id].arguments);
        }
        true
    }
}
