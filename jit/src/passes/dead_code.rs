//! Removes the blocks that cannot be reached, and the values and block parameters that nothing uses.

use crate::ir::{End, Graph, Id, Op};

pub fn remove(graph: &mut Graph) {
    let is_reached = reached_blocks(graph);
    for (block, _) in graph.blocks.iter_mut().zip(is_reached).filter(|(_, is_reached)| !is_reached) {
        *block = Default::default();
    }
    let is_used = used_values(graph);
    let kept: Vec<Vec<bool>> =
        graph.blocks.iter().map(|it| it.parameters.iter().map(|id| is_used[id.0 as usize]).collect()).collect();
    for block in &mut graph.blocks {
        block.body.retain(|id| is_used[id.0 as usize]);
        block.parameters.retain(|id| is_used[id.0 as usize]);
        if let End::Jump(target, values) = &mut block.end {
            let mut is_kept = kept[target.0 as usize].iter();
            values.retain(|_| is_kept.next() == Some(&true));
        }
    }
}

/// Edges to blocks not yet seen go forward, so one pass in order is enough.
fn reached_blocks(graph: &Graph) -> Vec<bool> {
    let mut is_reached = vec![false; graph.blocks.len()];
    is_reached[0] = true;
    for (index, block) in graph.blocks.iter().enumerate() {
        match block.end {
            _ if !is_reached[index] => {}
            End::Jump(target, _) => is_reached[target.0 as usize] = true,
            End::Branch(_, yes, no) => [yes, no].into_iter().for_each(|target| is_reached[target.0 as usize] = true),
            _ => {}
        }
    }
    is_reached
}

fn used_values(graph: &Graph) -> Vec<bool> {
    let mut inputs: Vec<Vec<Id>> = vec![Vec::new(); graph.nodes.len()];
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
            End::Exit(exit) => work.extend(graph.snapshot_of(*exit)),
            End::Unreachable => {}
        }
    }
    let mut is_used = vec![false; graph.nodes.len()];
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut is_used[id.0 as usize], true) {
            work.extend(graph[id].arguments.iter().chain(&inputs[id.0 as usize]));
            work.extend(graph[id].exit.map_or(&[][..], |exit| graph.snapshot_of(exit)));
        }
    }
    is_used
}
