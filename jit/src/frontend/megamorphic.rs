//! Calls that have met many classes, where all of those have inherited one method.
//!
//! A probe of a cache finds the method again, and what follows is compiled for that method instead of for a class.

use lazuli_interp::abi::caches::Question;
use lazuli_interp::abi::{ClassKey, Intrinsic, Opcode, Sym, Value, sym};

use super::Builder;
use super::blocks::BlockSource;
use super::calls::{Call, MANY_CLASSES};
use crate::Pass;
use crate::hir::types::{self, Type};
use crate::hir::{Id, Op, Regions, Relation, Rep, Target};
use crate::profile::{Class, IvarProfile, Method, MethodBody};

/// What a builtin that every object has comes to, for a receiver of any class.
#[derive(Clone, Copy)]
enum Universal {
    IsA(Class),
    InstanceOf(Class),
    ClassOf,
    BlockGiven,
    /// With the `respond_to_missing?` that always says no.
    RespondTo(Sym, Method),
    Identical(Id),
    AlwaysFalse,
    SendByName,
    /// Not a builtin, but an attribute.
    Reader(Sym),
}

impl Builder<'_> {
    /// Asks a question whose answer depends only on a value's class.
    pub(super) fn ask_cache(&mut self, question: Question, value: Id, answer: Type) -> Id {
        self.refer_to(match question {
            Question::IsA(class) | Question::InstanceOf(class) => self.vm.class(class).handle.value(),
            Question::Method { name, .. } => name.value(),
            _ => Value::NIL,
        });
        let (value, cache) = (self.tagged(value), self.vm.cache(question));
        let result = self.call_quietly(Target::Lookup(cache), Regions::empty(), &[value]);
        self.typed(result, answer)
    }

    fn has_method(&mut self, receiver: Id, name: Sym, may_be_private: bool, method: Method) -> Id {
        let found = self.ask_cache(Question::Method { name, may_be_private }, receiver, Type::VALUE);
        let expected = self.pointer(method);
        self.emit(Op::Compare(Relation::Equal), Rep::Bool, &[found, expected])
    }

    pub(super) fn call_shared(&mut self, call: &Call) -> Option<Id> {
        let site = call.site;
        if !site.receivers.has_overflowed || !site.is_ordinary || call.op.code == Opcode::Super {
            return None;
        }
        let mut found = site.keys().map(|key| self.vm.resolve(site.code, site.index, key, site.name).found);
        let method = found.next()?.filter(|&first| found.all(|other| other == Some(first)) && site.may_call(first))?;
        let universal = self.universal(call, method);
        // A call with keywords or a splat has no cache, and gains from having its arguments bound here.
        let is_bound_here = site.cache().is_none() && method.code().is_some();
        if universal.is_none() && !is_bound_here {
            // A call through the cache costs little more than the probe, and far less to compile.
            let takes_literal = matches!(call.arguments.block, BlockSource::Literal(_));
            let has_virtual = call.arguments.values.iter().any(|&id| self.form_of(id).is_some());
            self.may_inline_method(method.code().filter(|_| takes_literal || has_virtual)?, call).ok()?;
        }
        let is_same = self.has_method(call.receiver, site.name, site.may_be_private(), method);
        let known = |this: &mut Self| match universal {
            Some(universal) => this.call_universal(universal, call, method),
            None => this.call_method(call, ClassKey::NONE, method),
        };
        Some(self.choose_usually(is_same, known, |this| this.generic(call, MANY_CLASSES)))
    }

    fn universal(&self, call: &Call, method: Method) -> Option<Universal> {
        if let (MethodBody::Reader(name), []) = (method.body(), &call.arguments.values[..]) {
            return Some(Universal::Reader(name));
        }
        let intrinsic = method.builtin()?.intrinsic.filter(|_| self.has(Pass::Intrinsics))?;
        if matches!(intrinsic, Intrinsic::Send | Intrinsic::PublicSend) {
            return self.can_send_by_name(call).then_some(Universal::SendByName);
        }
        if !call.arguments.is_plain() || call.arguments.block != BlockSource::None {
            return None;
        }
        Some(match (intrinsic, &call.arguments.values[..]) {
            (Intrinsic::IsA, &[class]) => Universal::IsA(self.class_in(class)?),
            (Intrinsic::InstanceOf, &[class]) => Universal::InstanceOf(self.class_in(class)?),
            (Intrinsic::ClassOf, []) => Universal::ClassOf,
            (Intrinsic::BlockGiven, []) if !self.code().body().is_hidden() => Universal::BlockGiven,
            (Intrinsic::RespondTo, &[name]) => {
                let missing = self.vm.method(call.site.keys().next()?.class_index(), sym::RESPOND_TO_MISSING);
                Universal::RespondTo(self.constant_of(name)?.as_symbol()?, missing.filter(|it| it.builtin().is_some())?)
            }
            (Intrinsic::Identical, &[other]) => Universal::Identical(other),
            (Intrinsic::AlwaysFalse, []) => Universal::AlwaysFalse,
            _ => return None,
        })
    }

    fn call_universal(&mut self, universal: Universal, call: &Call, method: Method) -> Id {
        let receiver = call.receiver;
        let result = match universal {
            Universal::SendByName => return self.send_by_name(call, method),
            Universal::RespondTo(name, missing) => return self.responds_to(call, name, missing),
            Universal::Reader(name) => {
                self.count_call(call, false, true);
                return self.get_ivar(receiver, name, &IvarProfile::unknown(name));
            }
            Universal::IsA(class) => self.is_instance(receiver, class),
            Universal::InstanceOf(class) => self.ask_cache(Question::InstanceOf(class.index()), receiver, Type::BOOL),
            Universal::ClassOf => self.ask_cache(Question::ClassOf, receiver, Type::of_kinds(types::CELL)),
            Universal::BlockGiven => {
                let block = self.home_block();
                self.has_block(block)
            }
            Universal::Identical(other) => self.identical(receiver, other),
            Universal::AlwaysFalse => self.boolean(false),
        };
        self.count_call(call, true, true);
        result
    }

    fn responds_to(&mut self, call: &Call, name: Sym, missing: Method) -> Id {
        let found = self.ask_cache(Question::Method { name, may_be_private: false }, call.receiver, Type::VALUE);
        let answer = |this: &mut Self, truth| {
            this.count_call(call, true, true);
            this.boolean(truth)
        };
        let unless_missing = |this: &mut Self| {
            let says_no = this.has_method(call.receiver, sym::RESPOND_TO_MISSING, true, missing);
            this.choose_usually(says_no, |this| answer(this, false), |this| this.generic(call, MANY_CLASSES))
        };
        let is_absent = self.is_kind(found, types::NIL);
        self.choose(is_absent, unless_missing, |this| answer(this, true))
    }
}
