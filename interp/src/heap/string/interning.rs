//! Frozen Strings that are shared by their contents, for as long as something uses them.

use std::cell::RefCell;

use hashbrown::HashTable;
use lazuli_gc::Survivors;
use lazuli_text::Encoding;

use super::Str;
use crate::{Cx, Extension, Trace, Tracer};

/// Each with the hash code of its bytes.
#[derive(Default)]
struct InternedStrings {
    all: RefCell<HashTable<(u64, Str)>>,
    young: RefCell<Vec<(u64, Str)>>,
}

// SAFETY: it refers to cells only weakly, and forgets those that die.
unsafe impl Trace for InternedStrings {
    fn trace(&self, _: &mut Tracer) {}
}

impl Extension for InternedStrings {
    fn forget_dead(&self, survivors: &Survivors) {
        let mut all = self.all.borrow_mut();
        for (code, dead) in self.young.take().into_iter().filter(|(_, string)| !string.value().survives(survivors)) {
            if let Ok(entry) = all.find_entry(code, |&(_, string)| string == dead) {
                entry.remove();
            }
        }
        if survivors.is_full() {
            all.retain(|(_, string)| string.value().survives(survivors));
        }
    }
}

impl Cx {
    /// The one frozen String with these contents, as from `-"text"`.
    pub fn interned_string(&self, bytes: &[u8], encoding: Encoding) -> Str {
        self.intern_with(bytes, encoding, || self.string_in(bytes, encoding))
    }

    /// `interned_string`, which is the frozen `string` itself if it is the first with its contents.
    pub fn intern_frozen(&self, string: Str) -> Str {
        self.intern_with(string.contents(), string.encoding(), || string)
    }

    #[inline]
    fn intern_with(&self, bytes: &[u8], encoding: Encoding, make: impl FnOnce() -> Str) -> Str {
        let (table, code) = (self.state::<InternedStrings>(), self.hash_bytes(bytes));
        let is_it = |(known, string): &(u64, Str)| {
            *known == code && string.encoding() == encoding && string.contents() == bytes
        };
        if let Some(&(_, known)) = table.all.borrow().find(code, is_it) {
            return known;
        }
        let string = make();
        string.validity();
        string.value().freeze();
        table.young.borrow_mut().push((code, string));
        table.all.borrow_mut().insert_unique(code, (code, string), |&(code, _)| code);
        string
    }
}
