//! How a pass puts one value in the place of another.

use crate::hir::{Graph, Id};

#[derive(Default)]
pub struct Replacements {
    /// By node. It is empty until something is replaced.
    by: Vec<Option<Id>>,
}

impl Replacements {
    /// `old` leaves its block. A node that has no result is removed by replacing it with any constant.
    pub fn add(&mut self, old: Id, new: Id) {
        if self.by.len() <= old.index() {
            self.by.resize(2 * old.index() + 1, None);
        }
        self.by[old.index()] = Some(new);
    }

    pub fn resolve(&self, mut id: Id) -> Id {
        while let Some(&Some(new)) = self.by.get(id.index()) {
            id = new;
        }
        id
    }

    /// Brings a node's inputs up to date, before a pass looks at it.
    pub fn update(&self, graph: &mut Graph, id: Id) {
        self.update_all(&mut graph[id].arguments);
    }

    fn update_all(&self, ids: &mut [Id]) {
        for id in ids {
            *id = self.resolve(*id);
        }
    }

    /// Says whether there were any.
    pub fn apply(self, graph: &mut Graph) -> bool {
        if self.by.is_empty() {
            return false;
        }
        for block in &mut graph.blocks {
            block.body.retain(|&id| self.resolve(id) == id);
            self.update_all(block.end.values_mut());
            for id in &block.body {
                self.update_all(&mut graph.nodes[id.index()].arguments);
            }
        }
        for state in &mut graph.frame_states {
            self.update_all(&mut state.values);
        }
        true
    }
}
