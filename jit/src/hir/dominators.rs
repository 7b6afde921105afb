//! The dominator tree and the loops of a graph, and a table whose entries last for a subtree.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{End, Graph, Op, Region, Regions};

pub struct Dominators {
    /// Each reached block's nearest dominator. The first block is its own.
    parents: Vec<Option<usize>>,
    /// In order, so those from back edges come last.
    pub predecessors: Vec<SmallVec<[usize; 2]>>,
}

#[derive(Clone, Copy)]
pub enum Visit {
    Enter(usize),
    Leave,
}

pub struct Loop {
    /// In order, from the head on.
    pub blocks: Vec<usize>,
    /// The blocks that jump back.
    pub latches: SmallVec<[usize; 2]>,
    /// Whether it makes a call that saves its PC, outside cold code.
    pub calls_out: bool,
    clobbered: Regions,
    stored: Vec<Region>,
}

impl Loop {
    pub fn writes(&self, region: Region) -> bool {
        self.clobbers(region) || self.stored.contains(&region)
    }

    /// Whether something other than a store writes it.
    pub fn clobbers(&self, region: Region) -> bool {
        self.clobbered.intersects(region.into())
    }
}

impl Dominators {
    /// Only back edges go back, so one pass in order is enough.
    pub fn of(graph: &Graph) -> Dominators {
        let count = graph.blocks.len();
        let mut tree = Dominators { parents: vec![None; count], predecessors: vec![SmallVec::new(); count] };
        tree.parents[0] = Some(0);
        for (index, block) in graph.blocks.iter().enumerate() {
            if !tree.is_reached(index) {
                continue;
            }
            for target in block.end.successors() {
                tree.predecessors[target].push(index);
                if target > index {
                    tree.parents[target] = Some(tree.common(index, tree.parents[target].unwrap_or(index)));
                }
            }
        }
        tree
    }

    fn common(&self, mut one: usize, mut other: usize) -> usize {
        while one != other {
            let later = if one > other { &mut one } else { &mut other };
            *later = self.parents[*later].unwrap_or_default();
        }
        one
    }

    pub fn is_reached(&self, block: usize) -> bool {
        self.parents[block].is_some()
    }

    pub fn dominates(&self, earlier: usize, mut later: usize) -> bool {
        while later > earlier {
            later = self.parents[later].unwrap_or_default();
        }
        later == earlier
    }

    /// The tree from its root. A block comes after all that jump forward to it.
    pub fn walk(&self) -> Vec<Visit> {
        let mut children = vec![SmallVec::<[usize; 3]>::new(); self.parents.len()];
        for (block, parent) in self.parents.iter().enumerate().skip(1).rev() {
            if let Some(parent) = *parent {
                children[parent].push(block);
            }
        }
        let (mut visits, mut work) = (Vec::with_capacity(2 * children.len()), vec![Visit::Enter(0)]);
        while let Some(visit) = work.pop() {
            visits.push(visit);
            if let Visit::Enter(block) = visit {
                work.push(Visit::Leave);
                work.extend(children[block].iter().map(|&child| Visit::Enter(child)));
            }
        }
        visits
    }

    /// The test, and its answer, that is the only way into a block.
    pub fn condition(&self, graph: &Graph, block: usize) -> Option<(super::Id, bool)> {
        let [only] = self.predecessors[block][..] else { return None };
        let End::Branch(test, yes, _) = graph.blocks[only].end else { return None };
        Some((test, yes.index() == block))
    }

    pub fn is_loop_head(&self, block: usize) -> bool {
        self.predecessors[block].last().is_some_and(|&last| last >= block)
    }

    pub fn loop_at(&self, graph: &Graph, head: usize) -> Loop {
        let latches: SmallVec<_> = self.predecessors[head].iter().copied().filter(|&from| from >= head).collect();
        let mut is_inside = FxHashSet::from_iter([head]);
        let mut work = latches.to_vec();
        while let Some(block) = work.pop() {
            if is_inside.insert(block) {
                work.extend(&self.predecessors[block]);
            }
        }
        let mut blocks: Vec<_> = is_inside.into_iter().collect();
        blocks.sort_unstable();
        let (mut clobbered, mut stored, mut calls_out) = (Regions::empty(), Vec::new(), false);
        for block in blocks.iter().map(|&block| &graph.blocks[block]) {
            for &id in &block.body {
                match graph[id].op {
                    Op::Set(field) if stored.contains(&field.region()) => {}
                    Op::Set(field) => stored.push(field.region()),
                    _ => clobbered |= graph.writes(id),
                }
                calls_out |= !block.is_cold
                    && matches!(graph[id].op, Op::Call(call) if graph.calls[call as usize].site.is_some());
            }
        }
        Loop { blocks, latches, calls_out, clobbered, stored }
    }
}

/// What is inserted after `enter` is taken back by `leave`.
pub struct Scoped<K, V> {
    entries: FxHashMap<K, V>,
    replaced: Vec<(K, Option<V>)>,
    marks: Vec<usize>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { entries: FxHashMap::default(), replaced: Vec::new(), marks: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Scoped<K, V> {
    pub fn get(&self, key: K) -> Option<V> {
        self.entries.get(&key).copied()
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.replaced.push((key, self.entries.insert(key, value)));
    }

    pub fn enter(&mut self) {
        self.marks.push(self.replaced.len());
    }

    pub fn leave(&mut self) {
        let mark = self.marks.pop().expect("a scope has been entered");
        for (key, old) in self.replaced.drain(mark..).rev() {
            match old {
                Some(old) => self.entries.insert(key, old),
                None => self.entries.remove(&key),
            };
        }
    }
}
