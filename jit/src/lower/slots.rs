//! Gives each value that an exit needs a word of the native frame, where deoptimization finds it.
//!
//! Needs a graph with no dead code. A value that many exits need is stored once, where it is made, so that those exits
//! carry nothing and the register allocator can forget it. Any other is stored by the exit. A loop that calls nothing
//! has registers to spare and no time for stores, so what it makes is left to its exits. Values whose exits are over
//! pass their words on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::hir::{End, Graph, Id, Op};

const EXITS_TO_STORE_EARLY: u32 = 3;
const EXITS_TO_STORE_IN_TIGHT_LOOP: u32 = 16;

#[derive(Clone, Copy)]
pub struct Slot {
    pub index: u32,
    /// Whether it is stored where it is made.
    pub is_early: bool,
}

pub struct Slots {
    /// By node.
    slots: Vec<Option<Slot>>,
    pub count: u32,
}

impl Slots {
    pub fn of(&self, id: Id) -> Option<Slot> {
        self.slots[id.index()]
    }
}

/// Positions count nodes and ends, block after block.
#[derive(Clone, Copy, Default)]
struct Life {
    made: u32,
    last_exit: u32,
    exits: u32,
}

struct Loop {
    first: u32,
    last: u32,
    is_tight: bool,
}

pub fn assign(graph: &Graph) -> Slots {
    let (lives, loops) = survey(graph);
    let mut needed: Vec<_> = (0..)
        .map(Id)
        .zip(lives)
        .filter(|&(id, life)| life.exits > 0 && !matches!(graph[id].op, Op::Constant(_) | Op::Area(_)))
        .collect();
    needed.sort_by_key(|(_, life)| life.made);
    let (mut slots, mut count, mut busy) = (vec![None; graph.nodes.len()], 0, BinaryHeap::new());
    for (id, Life { made, last_exit, exits }) in needed {
        // A later loop comes back to its exits.
        let later = &loops[loops.partition_point(|it| it.first <= made)..];
        let entered = later.iter().take_while(|it| it.first <= last_exit);
        let end = entered.fold(last_exit, |end, it| end.max(it.last));
        let around = loops[..loops.len() - later.len()].last().filter(|it| made <= it.last);
        let is_tight = around.is_some_and(|it| it.is_tight);
        let index = match busy.peek() {
            Some(&Reverse((until, index))) if until < made => (busy.pop(), index).1,
            _ => (count, count += 1).0,
        };
        busy.push(Reverse((end, index)));
        let is_early = exits >= if is_tight { EXITS_TO_STORE_IN_TIGHT_LOOP } else { EXITS_TO_STORE_EARLY }
            && graph[id].op != Op::Outgoing;
        slots[id.index()] = Some(Slot { index, is_early });
    }
    Slots { slots, count }
}

/// Each node's life, and the loops in the order of their heads.
fn survey(graph: &Graph) -> (Vec<Life>, Vec<Loop>) {
    let (mut lives, mut last_uses) = (vec![Life::default(); graph.nodes.len()], vec![0; graph.frame_states.len()]);
    let (mut position, mut starts, mut calls, mut back_edges) = (0, Vec::new(), Vec::new(), Vec::new());
    for (index, block) in graph.blocks.iter().enumerate() {
        position += 1;
        starts.push(position);
        block.parameters.iter().for_each(|id| lives[id.0 as usize].made = position);
        for &id in &block.body {
            position += 1;
            lives[id.0 as usize].made = position;
            graph[id].exit.inspect(|&exit| last_uses[graph.exits[exit as usize].frame_state as usize] = position);
            calls.extend((matches!(graph[id].op, Op::Call(_)) && !block.is_cold).then_some(position));
        }
        position += 1;
        match block.end {
            End::Exit(exit) => last_uses[graph.exits[exit as usize].frame_state as usize] = position,
            End::Jump(head, _) if head.0 as usize <= index => back_edges.push((starts[head.0 as usize], position)),
            _ => {}
        }
    }
    for (state, position) in graph.frame_states.iter().zip(last_uses).filter(|&(_, position)| position > 0) {
        for id in &state.values {
            let life = &mut lives[id.index()];
            life.exits += u32::from(life.last_exit != position);
            life.last_exit = life.last_exit.max(position);
        }
    }
    (lives, loops_of(back_edges, &calls))
}

/// An inner loop's blocks may come after the outer one's back edge, so a loop takes in all that start inside it.
fn loops_of(mut back_edges: Vec<(u32, u32)>, calls: &[u32]) -> Vec<Loop> {
    back_edges.sort_unstable_by_key(|&(first, last)| (first, Reverse(last)));
    back_edges.dedup_by_key(|(first, _)| *first);
    let mut loops: Vec<_> = back_edges.into_iter().map(|(first, last)| Loop { first, last, is_tight: true }).collect();
    for outer in (0..loops.len()).rev() {
        let Loop { first, last, .. } = loops[outer];
        let inner = loops[outer + 1..].iter().take_while(|it| it.first <= last).map(|it| it.last).max();
        let makes_call = calls.get(calls.partition_point(|&at| at < first)).is_some_and(|&at| at <= last);
        loops[outer] = Loop { first, last: last.max(inner.unwrap_or(0)), is_tight: inner.is_none() && !makes_call };
    }
    loops
}
