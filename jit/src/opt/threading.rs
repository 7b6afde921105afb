//! Takes a jump past a block that only branches on the truth that the jump brings, as after an inlined `a && b`.
//!
//! Needs a graph with no dead code, and may leave some.

use crate::hir::{BlockId, End, Graph, Id, Op};

pub fn run(graph: &mut Graph) -> bool {
    let (uses, mut has_changed) = (count_uses(graph), false);
    for index in 0..graph.blocks.len() {
        if let End::Jump(target, values) = &graph.blocks[index].end
            && let &[value] = &values[..]
            && let Op::Constant(bits) = graph[value].op
            && target.0 as usize > index
            && let Some([no, yes]) = bare_branch(graph, *target, &uses)
        {
            graph.blocks[index].end = End::Jump(if bits == 0 { no } else { yes }, Vec::new());
            has_changed = true;
        }
    }
    has_changed
}

/// Where a block goes for false and for true, if nothing but its branch needs anything of it.
fn bare_branch(graph: &Graph, block: BlockId, uses: &[u32]) -> Option<[BlockId; 2]> {
    let block = &graph.blocks[block.0 as usize];
    let (&End::Branch(test, yes, no), &[truth]) = (&block.end, &block.parameters[..]) else { return None };
    let is_private = |id: Id| uses[id.0 as usize] == 1;
    match block.body[..] {
        [] if test == truth && is_private(truth) => Some([no, yes]),
        [not] if test == not && graph[not].op == Op::Not && graph[not].arguments[0] == truth => {
            (is_private(not) && is_private(truth)).then_some([yes, no])
        }
        _ => None,
    }
}

fn count_uses(graph: &Graph) -> Vec<u32> {
    let mut uses = vec![0; graph.nodes.len()];
    let mut add = |ids: &[Id]| ids.iter().for_each(|id| uses[id.0 as usize] += 1);
    graph.frame_states.iter().for_each(|state| add(&state.values));
    for block in &graph.blocks {
        block.body.iter().for_each(|&id| add(&graph[id].arguments));
        match &block.end {
            End::Jump(_, values) => add(values),
            End::Branch(value, ..) | End::Return(value) => add(&[*value]),
            End::Exit(_) | End::Unreachable => {}
        }
    }
    uses
}
