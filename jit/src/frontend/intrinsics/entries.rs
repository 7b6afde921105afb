//! The size of a Hash, and the walk through its entries that its iterators are written with.

use lazuli_interp::abi::argument::FIXNUM;
use lazuli_interp::abi::{ClassKey, Intrinsic, Value, hash};

use super::{Operands, Specialization, with};
use crate::frontend::Builder;
use crate::hir::types::{self, Type};
use crate::hir::{Arithmetic, Field, Id, Relation, Width};

impl<'b> Builder<'b> {
    pub(super) fn walk_intrinsic<'a>(
        &self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        let (table, key, builtin) = (operands.this, operands.key, operands.builtin);
        match (intrinsic, operands.values) {
            (Intrinsic::HashSize, []) => with([0; 2], move |it| {
                let len = it.count_in(table, hash::LEN_OFFSET);
                it.tag(len)
            }),
            (Intrinsic::HashIsEmpty, []) => with([0; 2], move |it| {
                let len = it.count_in(table, hash::LEN_OFFSET);
                it.equals_word(len, 0)
            }),
            // Inline, the rest is many times the size of a call.
            _ if self.request.is_quick() || self.state.is_cold => None,
            (Intrinsic::HashNextPosition, &[from]) => with([FIXNUM, 0], move |it| {
                let past_gaps = |it: &mut Self| {
                    let position = it.call_fast_path(&builtin.fast_paths[0], key, table, &[from]);
                    it.typed(position, Type::of_kinds(types::FIXNUM))
                };
                it.next_position(table, from, past_gaps)
            }),
            (Intrinsic::HashKeyAt | Intrinsic::HashValueAt, &[position]) => {
                with([FIXNUM, 0], move |it| it.part_of_entry(table, position, intrinsic == Intrinsic::HashKeyAt))
            }
            _ => None,
        }
    }

    fn count_in(&mut self, table: Id, offset: i32) -> Id {
        let table = self.tagged(table);
        self.get_word(Field::Raw(Width::I32, offset), table)
    }

    /// Whether an entry has been written at `position`, which may since have become a gap.
    fn is_used(&mut self, table: Id, position: Id) -> Id {
        self.require_key(position, ClassKey::FIXNUM);
        let (used, position) = (self.count_in(table, hash::USED_OFFSET), self.untag(position));
        self.compare(Relation::Below, position, used)
    }

    fn entry_word(&mut self, table: Id, position: Id, offset: i32) -> Id {
        let (table, position) = (self.tagged(table), self.untag(position));
        let entries = self.get_word(Field::Raw(Width::I64, hash::ENTRIES_OFFSET), table);
        let distance = self.with_word(Arithmetic::Multiply, position, hash::ENTRY_SIZE as i64);
        let entry = self.binary(Arithmetic::Add, entries, distance);
        self.get_value(Field::Raw(Width::I64, offset), entry)
    }

    /// The key at a position that is used, and whether it is one: a gap has none.
    fn key_if_any(&mut self, table: Id, position: Id) -> (Id, Id) {
        let key = self.entry_word(table, position, hash::KEY_OFFSET);
        self.typed(key, Type::ANY);
        let is_gap = self.is_kind(key, types::UNSET);
        (key, self.not(is_gap))
    }

    fn next_position(&mut self, table: Id, from: Id, past_gaps: impl FnOnce(&mut Self) -> Id) -> Id {
        let is_used = self.is_used(table, from);
        let inside = |this: &mut Self| {
            let (_, is_there) = this.key_if_any(table, from);
            this.choose_usually(is_there, |_| from, past_gaps)
        };
        self.choose(is_used, inside, |this| this.fixnum(-1))
    }

    /// Nil where the entry is gone, which is the value that a gap has.
    fn part_of_entry(&mut self, table: Id, position: Id, is_key: bool) -> Id {
        let is_used = self.is_used(table, position);
        let nil = |this: &mut Self| this.constant(Value::NIL);
        let read = |this: &mut Self| {
            if !is_key {
                return this.entry_word(table, position, hash::VALUE_OFFSET);
            }
            let (key, is_there) = this.key_if_any(table, position);
            this.choose_usually(is_there, |_| key, nil)
        };
        self.choose_usually(is_used, read, nil)
    }
}
