//! Removes the blocks that cannot be reached, and the values and block parameters that nothing uses.

use smallvec::SmallVec;

use crate::hir::{Dominators, End, Graph, Id, Op};

pub fn run(graph: &mut Graph) -> bool {
    let tree = Dominators::of(graph);
    for (_, block) in graph.blocks.iter_mut().enumerate().filter(|&(index, _)| !tree.is_reached(index)) {
        *block = Default::default();
    }
    let is_used = used_values(graph);
    let kept: Vec<SmallVec<[bool; 16]>> =
        graph.blocks.iter().map(|it| it.parameters.iter().map(|id| is_used[id.0 as usize]).collect()).collect();
    for block in &mut graph.blocks {
        block.body.retain(|id| is_used[id.0 as usize]);
        block.parameters.retain(|id| is_used[id.0 as usize]);
        if let End::Jump(target, values) = &mut block.end {
            let mut is_kept = kept[target.0 as usize].iter();
            values.retain(|_| is_kept.next() == Some(&true));
        }
    }
    true
}

fn used_values(graph: &Graph) -> Vec<bool> {
    let mut inputs: Vec<SmallVec<[Id; 4]>> = vec![SmallVec::new(); graph.nodes.len()];
    let mut work: Vec<Id> = Vec::new();
    for block in &graph.blocks {
        work.extend(block.body.iter().filter(|&&id| match graph[id].op {
            Op::Prepare(reservation) => graph.reservations[reservation as usize].offset.is_some(),
            op => op.has_effect() || graph[id].exit.is_some(),
        }));
        match &block.end {
            End::Jump(target, values) => {
                let parameters = &graph.blocks[target.0 as usize].parameters;
                parameters.iter().zip(values).for_each(|(phi, &value)| inputs[phi.0 as usize].push(value));
            }
            End::Branch(value, ..) | End::Return(value) => work.push(*value),
            End::Exit(exit) => work.extend(graph.values_at(*exit)),
            End::Unreachable => {}
        }
    }
    let mut is_used = vec![false; graph.nodes.len()];
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut is_used[id.0 as usize], true) {
            work.extend(graph[id].arguments.iter().chain(&inputs[id.0 as usize]));
            work.extend(graph[id].exit.map_or(&[][..], |exit| graph.values_at(exit)));
        }
    }
    is_used
}
