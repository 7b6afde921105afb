//! Calls: the saved PC, the two conventions, and the probes of the caches for places that have met many classes.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use lazuli_interp::abi::caches::{Cache, Entry, KEY_SHIFT};
use lazuli_interp::abi::{self, Header, MOST_REGISTER_ARGUMENTS, context, record};

use super::{Lowering, TRUSTED};
use crate::hir::{Call, Function, Id, Target};
use crate::runtime::function;

impl Lowering<'_, '_> {
    pub(super) fn call_node(&mut self, call: Call, nodes: &[Id], inputs: &[clif::Value]) -> clif::Value {
        // The lazy frame: one constant, from which the frames of the inlined calls and of the builtin can be made.
        if let Some(site) = call.site {
            let saved_pc = self.out.ins().iconst(I32, i64::from(site));
            self.out.ins().stack_store(I64, saved_pc, self.area, record::SAVED_PC);
        }
        if call.is_dynamic {
            let none = self.word(0);
            self.out.ins().stack_store(I64, none, self.area, record::CALLEE);
        }
        match (call.target, inputs) {
            (Target::Runtime(function), _) => self.call_helper(function, inputs),
            (Target::Math(function), _) => {
                let target = self.word(function.address);
                self.call(target, inputs, F64)
            }
            (Target::Builtin(_, address), _) => self.call_helper(Function { address, name: "" }, inputs),
            (Target::Clone, [entry, rest @ ..]) => self.call(*entry, &[&[self.cx()], rest].concat(), I64),
            (Target::Ruby, &[entry, callee, this, block, ref values @ ..]) => {
                self.enter(entry, callee, this, block, values)
            }
            (Target::Send { site, cache }, &[caller, _, block, ref values @ ..]) => {
                self.send(site, cache, [caller, block], nodes[1], values)
            }
            (Target::GetIvar(cache), _) => self.get_ivar(cache, nodes[0]),
            (Target::SetIvar(cache), _) => self.set_ivar(cache, nodes[0], inputs[1]),
            (Target::Lookup(cache), _) => self.look_up(cache, nodes[0]),
            (Target::HashEntry(hint), &[hash, key, fallback]) => self.hash_entry(hint, hash, key, fallback),
            _ => unreachable!("the call has too few inputs"),
        }
    }

    pub(super) fn call_helper(&mut self, function: Function, inputs: &[clif::Value]) -> clif::Value {
        let target = self.word(function.address);
        let arguments: smallvec::SmallVec<[_; 8]> = [self.cx()].into_iter().chain(inputs.iter().copied()).collect();
        self.call(target, &arguments, I64)
    }

    /// Writes the values from `first` on to the buffer for outgoing arguments.
    pub(super) fn store_arguments(&mut self, values: &[clif::Value], first: usize) -> clif::Value {
        for (index, &value) in values.iter().enumerate().skip(first) {
            self.out.ins().stack_store(I64, value, self.outgoing, 8 * index as i32);
        }
        self.out.ins().stack_addr(I64, self.outgoing, 0)
    }

    /// Calls Ruby code. A register that carries nothing is given what is at hand.
    fn enter(
        &mut self,
        entry: clif::Value,
        callee: clif::Value,
        this: clif::Value,
        block: clif::Value,
        values: &[clif::Value],
    ) -> clif::Value {
        let first = values.first().copied().unwrap_or(this);
        let rest = if values.len() > MOST_REGISTER_ARGUMENTS {
            self.store_arguments(values, 1)
        } else {
            values.get(1).copied().unwrap_or(this)
        };
        self.call(entry, &[self.cx(), this, first, rest, block, callee], I64)
    }

    /// Gives `hit` the cache's entry for `key` if it has one, and otherwise gives `miss` the cache.
    fn probe(
        &mut self,
        cache: usize,
        key: clif::Value,
        hit: impl FnOnce(&mut Self, clif::Value) -> clif::Value,
        miss: impl FnOnce(&mut Self, clif::Value) -> clif::Value,
    ) -> clif::Value {
        let cache = self.word(cache);
        let (start, mask) = (
            self.out.ins().load(I64, TRUSTED, cache, Cache::START_OFFSET),
            self.out.ins().load(I32, TRUSTED, cache, Cache::MASK_OFFSET),
        );
        let index = self.out.ins().ushr_imm_u(key, i64::from(KEY_SHIFT));
        let hash = self.out.ins().iadd(index, key);
        let position = self.out.ins().band(hash, mask);
        let position = self.out.ins().uextend(I64, position);
        let offset = self.out.ins().imul_imm_u(position, size_of::<Entry>() as i64);
        let entry = self.out.ins().iadd(start, offset);
        let found = self.out.ins().load(I32, TRUSTED, entry, offset_of!(Entry, key) as i32);
        let is_hit = self.out.ins().icmp(IntCC::Equal, found, key);

        let (misses, done) = (self.new_block(true), self.new_block(false));
        let result = self.out.append_block_param(done, I64);
        self.require(is_hit, true, misses);
        let value = hit(self, entry);
        self.out.ins().jump(done, &[value.into()]);
        self.out.switch_to_block(misses);
        let value = miss(self, cache);
        self.out.ins().jump(done, &[value.into()]);
        self.out.switch_to_block(done);
        result
    }

    fn class_of(&mut self, id: Id) -> clif::Value {
        let header = self.header_of(id);
        self.out.ins().load(I32, TRUSTED, header, Header::KEY_OFFSET)
    }

    /// A plain object's layout, above the kind that any value has.
    fn shape_of(&mut self, id: Id) -> clif::Value {
        let header = self.header_of(id);
        let (state, kind) = (
            self.out.ins().load(I32, TRUSTED, header, 0),
            self.out.ins().uload8(I32, TRUSTED, header, Header::KEY_OFFSET),
        );
        let layout = self.out.ins().band_imm_u(state, i64::from(u32::MAX << abi::object::LAYOUT_SHIFT));
        self.out.ins().bor(layout, kind)
    }

    fn entry_word(&mut self, entry: clif::Value, offset: usize) -> clif::Value {
        self.out.ins().load(I64, TRUSTED, entry, offset as i32)
    }

    fn send(
        &mut self,
        site: usize,
        cache: usize,
        [caller, block]: [clif::Value; 2],
        receiver: Id,
        values: &[clif::Value],
    ) -> clif::Value {
        let (key, receiver) = (self.class_of(receiver), self.value(receiver));
        let hit = |this: &mut Self, entry| {
            let (cell, callee) =
                (this.entry_word(entry, offset_of!(Entry, word)), this.entry_word(entry, offset_of!(Entry, value)));
            let code = this.entry_word(cell, 0);
            this.enter(code, callee, receiver, block, values)
        };
        self.probe(cache, key, hit, |this, cache| {
            let (cx, site, values) = (this.cx(), this.word(site), this.store_arguments(values, 0));
            this.out.ins().store(TRUSTED, cache, cx, context::SCRATCH);
            this.call_helper(function!(send_and_cache), &[site, caller, receiver, values, block])
        })
    }

    fn variable_address(&mut self, object: clif::Value, entry: clif::Value) -> clif::Value {
        let offset = self.out.ins().uload32(TRUSTED, entry, offset_of!(Entry, offset) as i32);
        self.out.ins().iadd(object, offset)
    }

    fn get_ivar(&mut self, cache: usize, object: Id) -> clif::Value {
        let (key, object) = (self.shape_of(object), self.value(object));
        let hit = |this: &mut Self, entry| {
            let address = this.variable_address(object, entry);
            this.entry_word(address, 0)
        };
        self.probe(cache, key, hit, |this, cache| this.call_helper(function!(get_ivar_and_cache), &[cache, object]))
    }

    fn set_ivar(&mut self, cache: usize, object: Id, value: clif::Value) -> clif::Value {
        let (key, object) = (self.shape_of(object), self.value(object));
        let hit = |this: &mut Self, entry| {
            let change = this.out.ins().load(I32, TRUSTED, entry, offset_of!(Entry, word) as i32);
            this.add_to_state(object, change);
            let address = this.variable_address(object, entry);
            this.out.ins().store(TRUSTED, value, address, 0);
            this.barrier(object, value);
            value
        };
        self.probe(cache, key, hit, |this, cache| {
            this.call_helper(function!(set_ivar_and_cache), &[cache, object, value])
        })
    }

    /// Tries the position at which this place last found its key.
    fn hash_entry(&mut self, hint: usize, hash: clif::Value, key: clif::Value, fallback: clif::Value) -> clif::Value {
        let (misses, done) = (self.new_block(true), self.new_block(false));
        let (result, hint) = (self.out.append_block_param(done, I64), self.word(hint));
        let position = self.out.ins().uload32(TRUSTED, hint, 0);
        let used = self.out.ins().uload32(TRUSTED, hash, abi::hash::USED_OFFSET);
        let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, position, used);
        self.require(is_inside, true, misses);

        let entries = self.out.ins().load(I64, TRUSTED, hash, abi::hash::ENTRIES_OFFSET);
        let offset = self.out.ins().imul_imm_u(position, abi::hash::ENTRY_SIZE as i64);
        let entry = self.out.ins().iadd(entries, offset);
        let found = self.out.ins().load(I64, TRUSTED, entry, abi::hash::KEY_OFFSET);
        let is_hit = self.out.ins().icmp(IntCC::Equal, found, key);
        self.require(is_hit, true, misses);
        let value = self.out.ins().load(I64, TRUSTED, entry, abi::hash::VALUE_OFFSET);
        self.out.ins().jump(done, &[value.into()]);

        self.out.switch_to_block(misses);
        let value = self.call_helper(function!(look_up_and_hint), &[hash, key, fallback, hint]);
        self.out.ins().jump(done, &[value.into()]);
        self.out.switch_to_block(done);
        result
    }

    fn look_up(&mut self, cache: usize, value: Id) -> clif::Value {
        let (key, value) = (self.class_of(value), self.value(value));
        let hit = |this: &mut Self, entry| this.entry_word(entry, offset_of!(Entry, value));
        self.probe(cache, key, hit, |this, cache| this.call_helper(function!(answer_and_cache), &[cache, value]))
    }
}
