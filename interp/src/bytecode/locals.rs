//! The names of a body's locals, in the order of their registers.

use rustc_hash::FxHashMap;

use super::Text;

/// Most bodies have no more than this, and need no table.
const SEARCHED_IN_TURN: usize = 32;

#[derive(Default)]
pub struct Locals {
    names: Vec<Text>,
    later_positions: FxHashMap<Box<[u8]>, usize>,
}

impl Locals {
    pub fn push(&mut self, name: Text) {
        if self.names.len() >= SEARCHED_IN_TURN {
            self.later_positions.entry(name.bytes[..].into()).or_insert(self.names.len());
        }
        self.names.push(name);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.names.shrink_to_fit();
    }

    pub fn position(&self, name: &[u8]) -> Option<usize> {
        let early = self.names.iter().take(SEARCHED_IN_TURN).position(|local| *local.bytes == *name);
        early.or_else(|| self.later_positions.get(name).copied())
    }
}

impl std::ops::Deref for Locals {
    type Target = [Text];

    #[inline]
    fn deref(&self) -> &[Text] {
        &self.names
    }
}
