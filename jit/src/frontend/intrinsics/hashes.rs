//! Hash, and the Struct and Data methods that take one apart. A small Hash with Symbols as keys can be virtual.

use std::sync::Arc;

use lazuli_interp::abi::{BY_IDENTITY, ClassKey, Core, Helper, Intrinsic, Sym, Value, array, sym};

use super::{ANYTHING, Operands, Specialization, with};
use crate::frontend::state::Object;
use crate::frontend::{Builder, DEAD};
use crate::hir::frame_state::{Form, Keys};
use crate::hir::types::Type;
use crate::hir::{Id, Regions, Target};
use crate::profile::{Class, IvarProfile};
use crate::runtime::function;

impl<'b> Builder<'b> {
    fn symbol_in(&self, id: Id) -> Option<Sym> {
        self.constant_of(id)?.as_symbol()
    }

    pub(in crate::frontend) fn entries_of(&self, hash: Id) -> Option<Vec<(Sym, Id)>> {
        let (Form::Record(keys), values) = self.form_of(hash)? else { return None };
        Some(keys.names().iter().copied().zip(values.iter().copied()).collect())
    }

    /// Keys and values in turn, if each key is a known Symbol.
    pub(in crate::frontend) fn known_entries(&self, pairs: &[Id]) -> Option<Vec<(Sym, Id)>> {
        pairs.chunks_exact(2).map(|pair| Some((self.symbol_in(pair[0])?, pair[1]))).collect()
    }

    /// The entries of a virtual Hash after more have been stored, if there is room for them.
    fn with_entries(mut keys: Keys, mut values: Vec<Id>, more: &[(Sym, Id)]) -> Option<(Form, Vec<Id>)> {
        for &(name, value) in more {
            let position;
            (keys, position) = keys.with(name)?;
            values.resize(keys.names().len(), DEAD);
            values[position] = value;
        }
        Some((Form::Record(keys), values))
    }

    pub(in crate::frontend) fn virtual_record(&mut self, entries: &[(Sym, Id)]) -> Option<Id> {
        Self::with_entries(Keys::NONE, Vec::new(), entries).map(|(form, values)| self.new_virtual(form, values))
    }

    /// A Hash of distinct Symbols.
    pub(in crate::frontend) fn new_record(&mut self, entries: &[(Sym, Id)]) -> Id {
        self.virtual_record(entries).unwrap_or_else(|| {
            let pairs: Vec<_> =
                entries.iter().flat_map(|&(name, value)| [self.constant(name.value()), value]).collect();
            self.call_helper(Helper::NewRecord, &pairs)
        })
    }

    /// Gives the Hash, if it is virtual and has stayed so.
    pub(in crate::frontend) fn store_entries(&mut self, hash: Id, entries: &[(Sym, Id)]) -> Option<Id> {
        let (Form::Record(keys), values) = self.form_of(hash)? else { return None };
        let (form, values) = Self::with_entries(keys, values.to_vec(), entries)?;
        self.reshape(hash, form, values).then_some(hash)
    }

    /// The pairs go through the activation's area, since the outgoing buffer may be half written.
    pub(in crate::frontend) fn allocate_record(&mut self, id: Id, keys: Keys, values: &[Id]) -> Id {
        let (capacity, none) = (self.word(values.len()), self.word(0));
        let mut hash = self.constant(Value::NIL);
        if values.iter().any(|&value| self.form_of(value).is_some()) {
            // They may refer back to it.
            let unread = self.scratch_area();
            hash = self.call_leaf(function!(fill_record), &[hash, capacity, unread, none]);
            self.state.objects.insert(id, Object::Allocated(hash));
        }
        let pairs = keys.names().iter().zip(values);
        let pairs: Vec<_> =
            pairs.flat_map(|(name, &value)| [self.constant(name.value()), self.tagged(value)]).collect();
        let (buffer, count) = (self.scratch_area(), self.word(pairs.len()));
        pairs.into_iter().enumerate().for_each(|(index, it)| self.initialize(buffer, 8 * index, it));
        let filled = self.call_leaf(function!(fill_record), &[hash, capacity, buffer, count]);
        let hash = if self.form_of(id).is_some() { filled } else { hash };
        self.state.objects.insert(id, Object::Allocated(hash));
        self.made_with_key(hash, ClassKey::HASH)
    }

    /// What a virtual Hash answers without being made.
    pub(super) fn record_intrinsic(&mut self, intrinsic: Intrinsic, hash: Id, values: &[Id]) -> Option<Id> {
        let entries = self.entries_of(hash)?;
        let find = |this: &Self, key| {
            let name = this.symbol_in(key)?;
            Some(entries.iter().find(|&&(own, _)| own == name).map(|&(_, value)| value))
        };
        match (intrinsic, values) {
            (Intrinsic::HashSize, []) => Some(self.fixnum(entries.len() as i64)),
            (Intrinsic::HashIsEmpty, []) => Some(self.boolean(entries.is_empty())),
            (Intrinsic::HashHasKey, &[key]) => Some(self.boolean(find(self, key)?.is_some())),
            (Intrinsic::HashLookup, &[key, fallback]) => Some(find(self, key)?.unwrap_or(fallback)),
            (Intrinsic::HashAt, &[key]) => find(self, key)?
                .or_else(|| self.assume_builtin(Core::Hash as u32, sym::DEFAULT).then(|| self.constant(Value::NIL))),
            (Intrinsic::HashSet, &[key, value]) => {
                self.store_entries(hash, &[(self.symbol_in(key)?, value)]).map(|_| value)
            }
            _ => None,
        }
    }

    pub(super) fn hash_intrinsic<'a>(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        let (hash, class) = (operands.this, operands.key.class_index());
        let (key, builtin) = (operands.key, operands.builtin);
        let call = move |this: &mut Self, values: &[Id]| {
            let mut values = values.to_vec();
            values[0] = this.key_argument(hash, values[0]);
            this.call_fast_path(&builtin.fast_paths[0], key, hash, &values)
        };
        let frozen = self.frozen_in(hash);
        let key = operands.values.first().and_then(|&key| self.constant_of(key)).filter(|key| !key.is_cell());
        let settled = frozen.zip(key).and_then(|(hash, key)| self.vm.frozen_entry(hash, key));
        let is_fixed = operands.values.first().is_some_and(|&key| self.is_fixed_key(key));
        let is_hinted = is_fixed && !self.request.is_quick() && !self.state.is_cold;
        match (intrinsic, operands.values) {
            (Intrinsic::HashAt, [_]) | (Intrinsic::HashLookup, [_, _]) if let Some(value) = settled => {
                with([ANYTHING; 2], move |it| it.constant(value))
            }
            (Intrinsic::HashAt, &[key]) if is_hinted && self.assume_builtin(class, sym::DEFAULT) => {
                with([ANYTHING; 2], move |it| {
                    let default = it.constant(Value::UNSET);
                    it.hinted_entry(hash, key, default)
                })
            }
            (Intrinsic::HashLookup, &[key, fallback]) if is_hinted => {
                with([ANYTHING; 2], move |it| it.hinted_entry(hash, key, fallback))
            }
            (Intrinsic::HashAt, &[key]) if self.assume_builtin(class, sym::DEFAULT) => {
                with([ANYTHING; 2], move |it| call(it, &[key]))
            }
            (Intrinsic::HashLookup, &[key, fallback]) => with([ANYTHING; 2], move |it| call(it, &[key, fallback])),
            (Intrinsic::HashHasKey, &[key]) => with([ANYTHING; 2], move |it| call(it, &[key])),
            (Intrinsic::HashSet, &[key, value]) => with([ANYTHING; 2], move |it| {
                // Only a chilled literal is stored as its template.
                let is_mutable = matches!(it.form_of(key), Some((Form::Literal { is_chilled: false, .. }, _)));
                let key = if is_mutable { it.tagged(key) } else { key };
                call(it, &[key, value]);
                value
            }),
            _ => self.walk_intrinsic(intrinsic, operands),
        }
    }

    fn is_literal(&self, id: Id) -> bool {
        matches!(self.form_of(id), Some((Form::Literal { .. }, _)))
    }

    /// Whether it is the same Symbol or plain String each time.
    fn is_fixed_key(&self, key: Id) -> bool {
        let is_frozen_text = self.frozen_in(key).is_some() && self.key_of(key) == Some(ClassKey::STRING);
        self.symbol_in(key).is_some() || self.is_literal(key) || is_frozen_text
    }

    /// A String key is compared by its contents, and copied if it is stored, so a literal need not be made.
    fn key_argument(&mut self, hash: Id, key: Id) -> Id {
        if !self.is_literal(key) {
            return key;
        }
        let hash = self.tagged(hash);
        self.require_no_flags(hash, BY_IDENTITY);
        self.for_reading(key)
    }

    /// Hashes that are made alike have a key at the same position, which is tried first.
    fn hinted_entry(&mut self, hash: Id, key: Id, fallback: Id) -> Id {
        let (key, hint) = (self.key_argument(hash, key), Arc::default());
        let target = Target::HashEntry(Arc::as_ptr(&hint) as usize);
        self.tables.hints.push(hint);
        let arguments = [hash, key, fallback].map(|id| self.tagged(id));
        let answer = self.call_quietly(target, Regions::empty(), &arguments);
        self.require_answer(answer, Type::VALUE)
    }

    pub(super) fn member_intrinsic<'a>(
        &self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        matches!(intrinsic, Intrinsic::MemberValues | Intrinsic::MembersByKey | Intrinsic::MemberAt).then_some(())?;
        let (record, class) = (operands.this, self.vm.class(operands.key.class_index()).real);
        let members = self.vm.members(class).filter(|members| members.len() <= array::MAX_INLINE)?;
        let names: Vec<_> = members.iter().map(|&(name, _)| name).collect();
        let position = |name: Sym| names.iter().position(|&own| own == name);
        match (intrinsic, operands.values) {
            (Intrinsic::MemberValues, []) => with([0; 2], move |it| {
                let values = members.iter().map(|&(_, field)| it.member(record, class, field)).collect();
                it.new_array(values)
            }),
            (Intrinsic::MemberAt, &[key]) => {
                let index = self.constant_of(key)?.as_fixnum().and_then(|index| usize::try_from(index).ok());
                let index = index.filter(|&index| index < names.len()).or_else(|| position(self.symbol_in(key)?))?;
                with([ANYTHING; 2], move |it| it.member(record, class, members[index].1))
            }
            (Intrinsic::MembersByKey, &[keys]) => {
                let keys = match self.constant_of(keys) {
                    Some(Value::NIL) => names.clone(),
                    _ => self.elements_of(keys)?.into_iter().map(|key| self.symbol_in(key)).collect::<Option<_>>()?,
                };
                (keys.len() <= names.len().min(Keys::MOST)).then_some(())?;
                let wanted: Vec<_> = keys.into_iter().map_while(|name| Some((name, position(name)?))).collect();
                with([ANYTHING; 2], move |it| {
                    let entries: Vec<_> =
                        wanted.iter().map(|&(name, at)| (name, it.member(record, class, members[at].1))).collect();
                    it.new_record(&entries)
                })
            }
            _ => None,
        }
    }

    /// The record is guessed to have no other instance variables, and to be frozen only if it is a Data.
    fn member(&mut self, record: Id, class: Class, field: Sym) -> Id {
        if self.layout_of(record).is_none() {
            let layout = self.vm.instances(class).template.layout;
            self.require_layout(
                record,
                if self.vm.inherits(class, self.vm.class(Core::Data as u32).handle) { layout.frozen() } else { layout },
            );
        }
        self.get_ivar(record, field, &IvarProfile::empty(field))
    }
}
