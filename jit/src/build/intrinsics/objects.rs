//! The builtins that every object has, and those that only pass a call on.

use lazuli_interp::builtin::Intrinsic;
use lazuli_interp::call::site::argument;
use lazuli_interp::heap::ClassKey;
use lazuli_interp::model::class::ClassData;
use lazuli_interp::tier::Change;
use lazuli_interp::{Class, Kind, Method, Value, Visibility, sym};

use super::{ANYTHING, Operands, Specialization, with};
use crate::assumption::Lookup;
use crate::build::Builder;
use crate::build::blocks::BlockSource;
use crate::build::calls::Call;
use crate::build::types::{self, Type};
use crate::ir::Id;
use crate::runtime::function;

/// The classes that the profile of an argument tells apart.
const PROFILED_KEYS: [ClassKey; 4] = [ClassKey::FIXNUM, ClassKey::FLOAT, ClassKey::STRING, ClassKey::SYMBOL];

impl<'b> Builder<'b> {
    /// These may run Ruby, so they are not attempts.
    pub(super) fn forwarding_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        call: &Call,
        key: ClassKey,
        method: Method,
    ) -> Option<Id> {
        match intrinsic {
            Intrinsic::Send => {
                let name = self.constant_of(*call.arguments.split().0.first()?)?.as_symbol()?;
                let mut forwarded = call.clone();
                forwarded.arguments.values.remove(0);
                self.count_call(call, true, true);
                Some(self.send_to(&forwarded, key, name, true))
            }
            Intrinsic::Lambda | Intrinsic::NewProc if call.site.name == method.original_name => {
                let is_own = call.arguments.block == BlockSource::Literal(self.state.frames.len() - 1);
                let (code, _) = self.frame().passes.filter(|_| is_own && call.arguments.values.is_empty())?;
                self.new_closure(code, intrinsic == Intrinsic::Lambda).inspect(|_| self.count_call(call, true, true))
            }
            Intrinsic::ProcCall => {
                if let Some(result) = self.call_closure(call.receiver, &call.arguments) {
                    return Some(result);
                }
                let block = BlockSource::Pointer(self.tagged(call.receiver));
                let slow = |this: &mut Self| {
                    method.builtin().map_or(call.receiver, |builtin| this.call_builtin(call, method, builtin))
                };
                Some(self.call_block(call.site, block, &call.arguments, slow))
            }
            Intrinsic::NotEqual | Intrinsic::CaseEqual => self.through_equality(intrinsic, call, key, method),
            _ => None,
        }
    }

    /// `!=` and `Kernel#===`, where `==` has code of its own that cannot call anything.
    fn through_equality(&mut self, intrinsic: Intrinsic, call: &Call, key: ClassKey, method: Method) -> Option<Id> {
        let equality = self.assume_method(self.cx.class_at(key.class_index()), sym::EQUAL)?.builtin()?.intrinsic?;
        (intrinsic == Intrinsic::NotEqual || equality == Intrinsic::Identical).then_some(())?;
        self.specialize(equality, call, key, method, |this, is_equal| match intrinsic {
            Intrinsic::NotEqual => this.is_kind(is_equal, types::NIL | types::FALSE),
            _ => is_equal,
        })
    }

    pub(super) fn object_intrinsic<'a>(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        let &Operands { key, this, .. } = operands;
        let class = self.cx.class_at(key.class_index());
        let constant = |value: Value| with([ANYTHING; 2], move |it: &mut Self| it.constant(value));
        let class_in = |builder: &Self, id| builder.constant_of(id).and_then(Value::downcast::<ClassData>);
        match (intrinsic, operands.values) {
            (Intrinsic::Nothing, []) => constant(Value::NIL),
            (Intrinsic::Itself, []) => with([0; 2], move |_| this),
            (Intrinsic::StringToS, []) if key == ClassKey::STRING => with([0; 2], move |_| this),
            (Intrinsic::Identical, &[other]) => with([ANYTHING; 2], move |it| it.identical(this, other)),
            (Intrinsic::Not, []) => constant(Value::bool(key == ClassKey::NIL || key == ClassKey::FALSE)),
            (Intrinsic::AlwaysTrue, []) => constant(Value::TRUE),
            (Intrinsic::AlwaysFalse, []) => constant(Value::FALSE),
            (Intrinsic::HasPlainEach, []) => {
                let each = self.assume_method(class, sym::EACH);
                constant(Value::bool(each.is_some_and(|each| self.cx.is_plain_each(each))))
            }
            (Intrinsic::Allocate, []) => {
                let class = class_in(self, this).filter(|&class| self.cx.allocates_plainly(class))?;
                let object = self.new_object(class)?;
                with([0; 2], move |_| object)
            }
            (Intrinsic::ClassOf, []) => constant(class.real().value()),
            (Intrinsic::InstanceOf, &[other]) => constant(Value::bool(class.real() == class_in(self, other)?)),
            (Intrinsic::IsA, &[other]) => {
                let other = class_in(self, other)?;
                constant(Value::bool(self.assume_inherits(class, other)))
            }
            (Intrinsic::ModuleCaseEqual, &[value]) => {
                let class = class_in(self, this)?;
                let is_only = |&key: &ClassKey| argument::of(key) == operands.kinds[0] && self.key_of(value).is_none();
                let guess = PROFILED_KEYS.into_iter().find(is_only).filter(|_| !self.is_careful());
                with([ANYTHING; 2], move |it| {
                    guess.inspect(|&key| it.require_key(value, key));
                    it.is_instance(value, class)
                })
            }
            (Intrinsic::IsFrozen, []) => constant(Value::bool(self.layout_of(this)?.is_frozen())),
            (Intrinsic::Freeze, []) if self.constant_of(this).is_some_and(Value::is_frozen) => {
                with([0; 2], move |_| this)
            }
            (Intrinsic::Freeze, []) if !class.is_singleton() => {
                let layout = self.layout_of(this)?;
                with([0; 2], move |it| (it.change_layout(this, layout, layout.frozen()), this).1)
            }
            (Intrinsic::BlockGiven, []) if !self.code().body.is_hidden() => with([0; 2], |it| {
                let block = it.home_block();
                it.has_block(block)
            }),
            (Intrinsic::RespondTo, &[name]) if self.code().scope().refinements.is_empty() => {
                let name = self.constant_of(name)?.as_symbol()?;
                let is_public =
                    self.assume_method(class, name).is_some_and(|method| method.visibility == Visibility::Public);
                (is_public || self.assume_builtin(class, sym::RESPOND_TO_MISSING)).then_some(())?;
                constant(Value::bool(is_public))
            }
            (Intrinsic::Dup, []) if matches!(key, ClassKey::STRING | ClassKey::ARRAY) => {
                [sym::INITIALIZE_DUP, sym::INITIALIZE_COPY]
                    .into_iter()
                    .all(|name| self.assume_builtin(class, name))
                    .then_some(())?;
                with([0; 2], move |it| {
                    let original = it.tagged(this);
                    let copy = it.call_quick(function!(duplicate), &[original]);
                    it.forget_sharing();
                    if key == ClassKey::ARRAY {
                        it.state.computed.retain(|_, (_, memory)| *memory != crate::build::state::Memory::ArrayStorage);
                    }
                    it.learn_key(copy, key);
                    copy
                })
            }
            _ => None,
        }
    }

    fn assume_inherits(&mut self, class: Class, ancestor: Class) -> bool {
        if ancestor.is_module() && !class.inherits(ancestor) {
            self.assume_lookup(Change::Mixed(ancestor), Lookup::Unrelated { class });
        }
        class.inherits(ancestor)
    }

    /// `class === value`.
    pub(in crate::build) fn is_instance(&mut self, value: Id, class: Class) -> Id {
        if let Some(key) = self.key_of(value) {
            let is_one = self.assume_inherits(self.cx.class_at(key.class_index()), class);
            return self.boolean(is_one);
        }
        let immediate = [ClassKey::FIXNUM, ClassKey::FLOAT, ClassKey::SYMBOL, ClassKey::NIL]
            .into_iter()
            .find(|key| key.class_index() == class.index);
        let ask = |this: &mut Self| {
            let arguments = [this.tagged(value), this.constant(class.value())];
            let answer = this.call_leaf(function!(is_a), &arguments);
            this.typed(answer, Type::BOOL)
        };
        match immediate.map(|key| (key.kind(), self.is_kind(value, types::kind_of(key)))) {
            Some((Kind::Immediate, is_small)) if immediate == Some(ClassKey::FIXNUM) => {
                self.choose(is_small, |this| this.boolean(true), ask)
            }
            Some((_, test)) => test,
            None => ask(self),
        }
    }
}
