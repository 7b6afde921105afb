//! The builtins that have code of their own. Each makes all its checks before its first side effect, so that a failed
//! one can go to the builtin itself, which raises or converts with its own frame in the backtrace.

mod collections;
mod entries;
mod fast_paths;
mod hashes;
mod integers;
mod numbers;
mod objects;
mod strings;
mod wide;

pub use fast_paths::type_of_result;
use lazuli_interp::abi::{Builtin, CallInfo, ClassKey, Intrinsic, Value, argument, seen};

use super::Builder;
use super::blocks::BlockSource;
use super::calls::Call;
use crate::Pass;
use crate::hir::{Id, types};
use crate::profile::Method;

/// A call's receiver and arguments, with the kinds that the arguments are known or have been seen to be of.
struct Operands<'a> {
    key: ClassKey,
    this: Id,
    values: &'a [Id],
    kinds: [u8; 2],
    builtin: &'static Builtin,
    /// An index has been out of range here.
    is_unusual: bool,
}

/// Builds a specialization, which was chosen for arguments of the kinds in its mask.
type Specialization<'a, 'b> = ([u8; 2], Box<dyn FnOnce(&mut Builder<'b>) -> Id + 'a>);

const ANYTHING: u8 = !0;

fn with<'a, 'b>(kinds: [u8; 2], build: impl FnOnce(&mut Builder<'b>) -> Id + 'a) -> Option<Specialization<'a, 'b>> {
    Some((kinds, Box::new(build)))
}

impl Builder<'_> {
    /// Gives nothing, and builds nothing, if the call is to go through the builtin's general entry.
    pub(super) fn intrinsic(
        &mut self,
        call: &Call,
        key: ClassKey,
        method: Method,
        builtin: &'static Builtin,
    ) -> Option<Id> {
        if !self.has(Pass::Intrinsics) {
            return None;
        }
        let Some(intrinsic) = builtin.intrinsic else {
            return self.specialize(builtin, call, key, method, |_, result| result);
        };
        if let Some(answer) = self.ask_of_block(intrinsic, call.arguments.block) {
            return Some(self.constant(answer));
        }
        self.forwarding_intrinsic(intrinsic, call, key, method).or_else(|| {
            (call.arguments.is_plain() && call.arguments.block == BlockSource::None).then_some(())?;
            let known = self.record_intrinsic(intrinsic, call.receiver, &call.arguments.values);
            known
                .inspect(|_| self.count_call(call, true, true))
                .or_else(|| self.specialize(builtin, call, key, method, |_, result| result))
        })
    }

    fn ask_of_block(&self, intrinsic: Intrinsic, block: BlockSource) -> Option<Value> {
        match block {
            BlockSource::None => intrinsic.ask_of_block(None),
            BlockSource::Literal(frame) => {
                intrinsic.ask_of_block(Some((self.state.frames[frame].passes?.0.body(), false)))
            }
            BlockSource::Pointer(_) => None,
        }
    }

    /// The code or the fast path for `special`, whose result goes through `finish`, with `method` as its slow path.
    fn specialize(
        &mut self,
        special: &'static Builtin,
        call: &Call,
        key: ClassKey,
        method: Method,
        finish: impl FnOnce(&mut Self, Id) -> Id,
    ) -> Option<Id> {
        let builtin = method.builtin()?;
        let values: Vec<_> = call.arguments.values.iter().map(|&id| self.with_real_integer(id)).collect();
        let kinds = [0, 1].map(|index| self.argument_kinds(call, key, index));
        let operands = Operands {
            key,
            this: self.resolve(call.receiver),
            values: &values,
            kinds,
            builtin: special,
            is_unusual: call.op.seen & seen::UNUSUAL != 0,
        };
        if call.arguments.block != BlockSource::None || !call.arguments.is_plain() {
            return None;
        }
        let (handled, build) = match special.intrinsic {
            Some(intrinsic) => self
                .number_intrinsic(intrinsic, &operands)
                .or_else(|| self.collection_intrinsic(intrinsic, &operands))
                .or_else(|| self.member_intrinsic(intrinsic, &operands))
                .or_else(|| self.object_intrinsic(intrinsic, &operands))?,
            None => self.fast_path(&operands)?,
        };
        let each_argument = || kinds.into_iter().zip(handled).take(values.len());
        if each_argument().any(|(seen, handled)| seen != 0 && seen & handled == 0) {
            return None;
        }
        let has_run = call.op.seen != 0 || call.site.calls > 0;
        // A String's validity is often not known yet.
        let expects_misses = special.intrinsic == Some(Intrinsic::StringSize)
            || each_argument().any(|(seen, handled)| seen & !handled != 0)
            || !has_run && !self.skips_unseen();
        let fast = |this: &mut Self| {
            let outer =
                std::mem::replace(&mut this.specializing, (!call.site.has(CallInfo::PRIMITIVE)).then_some(method));
            let result = build(this);
            this.specializing = outer;
            this.count_call(call, true, true);
            finish(this, result)
        };
        Some(self.attempt(&[&values[..], &[operands.this]].concat(), expects_misses, fast, |this| {
            this.call_builtin(call, method, builtin)
        }))
    }

    /// Zero if there is no telling.
    fn argument_kinds(&self, call: &Call, key: ClassKey, index: usize) -> u8 {
        let Some(&value) = call.arguments.values.get(index) else { return 0 };
        if let Some(known) = self.key_of(value) {
            return argument::of(known);
        }
        let fast = match key {
            ClassKey::FIXNUM => [(seen::INTEGERS, argument::FIXNUM), (seen::INTEGER_FLOAT, argument::FLOAT)],
            ClassKey::FLOAT => [(seen::FLOAT_INTEGER, argument::FIXNUM), (seen::FLOATS, argument::FLOAT)],
            _ => [(seen::ARRAY, argument::FIXNUM); 2],
        };
        let by_fast_paths = fast
            .into_iter()
            .filter(|(bit, _)| index == 0 && call.op.seen & bit != 0)
            .fold(0, |all, (_, kind)| all | kind);
        let by_site =
            if call.arguments.values.len() == call.site.count.into() { call.site.arguments[index] } else { 0 };
        let known = self.type_of(value);
        let impossible = [(types::FIXNUM, argument::FIXNUM), (types::FLOAT, argument::FLOAT)]
            .into_iter()
            .filter(|(kind, _)| !known.may_be(*kind));
        impossible.fold(by_fast_paths | by_site, |all, (_, kind)| all & !kind)
    }
}
