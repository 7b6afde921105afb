//! Immediate keys, such as Symbols and small Integers, which can be looked up without running Ruby.

use super::{Entry, Hash};
use crate::heap::hash_code::other_zero;
use crate::{Cx, Value};

impl Hash {
    /// `get` for an immediate key, such as a Symbol, which cannot run Ruby.
    #[inline(always)]
    pub fn get_immediate(self, cx: &Cx, key: Value) -> Option<Value> {
        self.position_of_immediate(cx, key).map(|position| self.entries()[position].value)
    }

    #[inline(always)]
    pub(crate) fn position_of_immediate(self, cx: &Cx, key: Value) -> Option<usize> {
        if let Some(position) = self.position_of_identical(cx, key) {
            return Some(position);
        }
        self.position_of_twin(cx, other_zero(key)?)
    }

    #[cold]
    #[inline(never)]
    fn position_of_twin(self, cx: &Cx, twin: Value) -> Option<usize> {
        self.position_of_identical(cx, twin).filter(|_| !self.compares_by_identity())
    }

    /// A few keys are quicker to compare than one is to hash.
    #[inline(always)]
    fn position_of_identical(self, cx: &Cx, key: Value) -> Option<usize> {
        if self.index().is_empty() {
            return self.entries().iter().position(|entry| entry.key == key);
        }
        let (code, mut step) = (cx.immediate_hash_code(key) | 1, 0);
        std::iter::from_fn(|| self.next_candidate(code, &mut step)).find(|&at| self.entries()[at].key == key)
    }

    /// Gives an immediate key a new value, if it is there.
    #[inline]
    pub fn replace_immediate(self, cx: &Cx, key: Value, value: Value) -> bool {
        self.position_of_immediate(cx, key).map(|position| self.set_value_at(position, value)).is_some()
    }

    /// Adds an immediate key that is known to be new.
    #[inline]
    pub fn append_immediate(self, cx: &Cx, key: Value, value: Value) {
        self.append(cx, Entry { code: cx.immediate_hash_code(key) | 1, key, value });
    }
}
