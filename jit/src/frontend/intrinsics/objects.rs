//! The builtins that every object has, and those that only pass a call on.

use lazuli_interp::abi::caches::Question;
use lazuli_interp::abi::{CallInfo, ClassKey, Core, FrameUse, Intrinsic, Kind, Sym, Value, Visibility, argument, sym};

use super::{ANYTHING, Operands, Specialization, with};
use crate::frontend::Builder;
use crate::frontend::blocks::BlockSource;
use crate::frontend::calling::Callee;
use crate::frontend::calls::Call;
use crate::hir::frame_state::Form;
use crate::hir::types::{self, Type};
use crate::hir::{Id, Regions};
use crate::profile::{Class, IvarProfile, Method};
use crate::runtime::assumption::Assumption;
use crate::runtime::function;

/// The classes that the profile of an argument tells apart.
const PROFILED_KEYS: [ClassKey; 4] = [ClassKey::FIXNUM, ClassKey::FLOAT, ClassKey::STRING, ClassKey::SYMBOL];

/// A splat counts as one.
fn positional_operands(call: &Call) -> usize {
    let keywords = call.site.keywords.len() + usize::from(call.site.has(CallInfo::KEYWORD_SPLAT));
    call.operands.1.len().saturating_sub(keywords)
}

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
            Intrinsic::PublicSend => self.can_send_by_name(call).then(|| self.send_by_name(call, method)),
            Intrinsic::Send => {
                let Some(name) = self.constant_of(*call.arguments.split().0.first()?).and_then(Value::as_symbol) else {
                    return self.can_send_by_name(call).then(|| self.send_by_name(call, method));
                };
                let mut forwarded = call.clone();
                forwarded.arguments.values.remove(0);
                forwarded.is_forwarded = true;
                self.count_call(call, true, true);
                Some(self.send_to(&forwarded, key, name, true))
            }
            Intrinsic::Lambda | Intrinsic::NewProc if call.site.name == method.original_name() => {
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

    /// Whether the site's first operand has the name, and what that finds does not depend on the place.
    pub(in crate::frontend) fn can_send_by_name(&self, call: &Call) -> bool {
        let site = call.site;
        positional_operands(call) > 0
            && call.arguments.values.first() == call.operands.1.first()
            && !site.code.body().is_hidden()
            && site.is_ordinary
            && !call.is_forwarded
            && !self.is_careful()
            && !self.profile().shows_frame
    }

    /// `send` or `public_send` with a name that is not known. The frame is not written, since that callee does not need it.
    pub(in crate::frontend) fn send_by_name(&mut self, call: &Call, sender: Method) -> Id {
        let may_be_private = sender.builtin().is_some_and(|builtin| builtin.intrinsic == Some(Intrinsic::Send));
        let (receiver, values) = (self.tagged(call.receiver), &call.operands.1);
        let arguments = [receiver, self.tagged(values[0]), self.word(u8::from(may_be_private))];
        let is_in_splat = call.site.has(CallInfo::SPLAT) && positional_operands(call) == 1;
        let find = if is_in_splat { function!(method_to_send_in) } else { function!(method_to_send) };
        let method = self.call_quick(find, Regions::empty(), Type::VALUE, &arguments);
        self.count_call(call, true, true);
        self.refer_to(sender);
        let mut written = self.expose_caller(FrameUse::None);
        let block = self.block_address(call.arguments.block, &mut written);
        let arguments = [self.word(call.site.address), method, receiver, self.outgoing(values), block];
        self.call_runtime(Callee::Builtin(sender), written, function!(send_found), &arguments)
    }

    /// `!=` and `Kernel#===`, where `==` has code of its own that cannot call anything.
    fn through_equality(&mut self, intrinsic: Intrinsic, call: &Call, key: ClassKey, method: Method) -> Option<Id> {
        let equality = self.assume_method(key.class_index(), sym::EQUAL)?.builtin()?;
        (intrinsic == Intrinsic::NotEqual || equality.intrinsic == Some(Intrinsic::Identical)).then_some(())?;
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
        let class = key.class_index();
        let constant = |value: Value| with([ANYTHING; 2], move |it: &mut Self| it.constant(value));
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
                constant(Value::bool(each.is_some_and(|each| self.vm.is_plain_each(each))))
            }
            (Intrinsic::YieldsSingly, &[target, name]) => {
                let (key, name) = (self.key_of(target)?, self.constant_of(name)?.as_symbol()?);
                let methods = self.assume_method(class, sym::EACH).zip(self.assume_method(key.class_index(), name));
                constant(Value::bool(methods.is_some_and(|(each, iterator)| self.vm.yields_singly(each, iterator))))
            }
            (Intrinsic::FromParts, &[first, second]) => {
                let is_number =
                    |class: &Class| [Core::Rational, Core::Complex].iter().any(|&it| it as u32 == class.index());
                let class = self.class_in(this).filter(is_number)?;
                with([ANYTHING; 2], move |it| it.new_number(class, [first, second]))
            }
            (Intrinsic::NewComplex, &[real, imaginary]) => {
                let key_of =
                    |kinds| [ClassKey::FIXNUM, ClassKey::FLOAT].into_iter().find(|&it| argument::of(it) == kinds);
                let keys = [key_of(operands.kinds[0])?, key_of(operands.kinds[1])?];
                let class = self.vm.class(Core::Complex as u32).handle;
                with(operands.kinds, move |it| {
                    it.require_key(real, keys[0]);
                    it.require_key(imaginary, keys[1]);
                    it.new_number(class, [real, imaginary])
                })
            }
            (Intrinsic::GetIvar, &[name]) => {
                let Some(name) = self.variable_named_by(name) else { return self.fast_path(operands) };
                with([ANYTHING; 2], move |it| it.get_ivar(this, name, &IvarProfile::unknown(name)))
            }
            (Intrinsic::SetIvar, &[name, value]) => {
                let (name, layout) = (self.variable_named_by(name)?, self.layout_of(this)?);
                self.vm.transition(layout, name)?;
                with([ANYTHING; 2], move |it| it.set_ivar(this, name, &IvarProfile::unknown(name), value))
            }
            (Intrinsic::Allocate, []) => {
                let class = self.class_in(this).filter(|&class| self.vm.instances(class).are_plain)?;
                let object = self.new_object(class)?;
                with([0; 2], move |_| object)
            }
            (Intrinsic::ClassOf, []) => constant(self.vm.class(class).real.value()),
            (Intrinsic::InstanceOf, &[other]) => {
                constant(Value::bool(self.vm.class(class).real == self.class_in(other)?))
            }
            (Intrinsic::IsA, &[other]) => {
                let other = self.class_in(other)?;
                constant(Value::bool(self.assume_inherits(class, other)))
            }
            (Intrinsic::ModuleCaseEqual, &[value]) => {
                let class = self.class_in(this)?;
                let is_only = |&key: &ClassKey| argument::of(key) == operands.kinds[0] && self.key_of(value).is_none();
                let guess = PROFILED_KEYS.into_iter().find(is_only).filter(|_| !self.is_careful());
                with([ANYTHING; 2], move |it| {
                    guess.inspect(|&key| it.require_key(value, key));
                    it.is_instance(value, class)
                })
            }
            (Intrinsic::IsFrozen, []) => constant(Value::bool(self.layout_of(this)?.is_frozen())),
            (Intrinsic::Freeze, []) if self.frozen_in(this).is_some() => with([0; 2], move |_| this),
            (Intrinsic::Freeze, []) if self.vm.class(class).attached.is_none() => {
                let layout = self.layout_of(this)?;
                with([0; 2], move |it| {
                    it.change_layout(this, layout, layout.frozen(), 0);
                    this
                })
            }
            (Intrinsic::BlockGiven, []) if !self.code().body().is_hidden() => with([0; 2], |it| {
                let block = it.home_block();
                it.has_block(block)
            }),
            (Intrinsic::RespondTo, &[name]) if !self.profile().has_refinements => {
                let Some(name) = self.constant_of(name).and_then(Value::as_symbol) else {
                    return self.fast_path(operands);
                };
                let is_public =
                    self.assume_method(class, name).is_some_and(|method| method.visibility() == Visibility::Public);
                (is_public || self.assume_builtin(class, sym::RESPOND_TO_MISSING)).then_some(())?;
                constant(Value::bool(is_public))
            }
            (Intrinsic::Dup, []) if matches!(key, ClassKey::STRING | ClassKey::ARRAY) => {
                [sym::INITIALIZE_DUP, sym::INITIALIZE_COPY]
                    .into_iter()
                    .all(|name| self.assume_builtin(class, name))
                    .then_some(())?;
                let path = operands.builtin.fast_paths.first()?;
                with([0; 2], move |it| {
                    let (copy, known) = (it.call_fast_path(path, key, this, &[]), it.type_for(key));
                    it.narrow(copy, known);
                    copy
                })
            }
            _ => None,
        }
    }

    fn variable_named_by(&self, name: Id) -> Option<Sym> {
        self.constant_of(name)?.as_symbol().filter(|&name| self.vm.is_variable_name(name))
    }

    /// A Rational or a Complex.
    fn new_number(&mut self, class: Class, parts: [Id; 2]) -> Id {
        let (key, template) = (ClassKey::new(class.index(), Kind::Object), self.vm.instances(class).template);
        self.new_virtual(Form::Object { key, layout: template.layout.frozen(), bytes: template.bytes }, parts.to_vec())
    }

    fn assume_inherits(&mut self, class: u32, ancestor: Class) -> bool {
        let class = self.vm.class(class).handle;
        let inherits = self.vm.inherits(class, ancestor);
        if !inherits && self.vm.class(ancestor.index()).is_module {
            self.assume(Assumption::Unrelated { class, module: ancestor });
        }
        inherits
    }

    /// `class === value`.
    pub(in crate::frontend) fn is_instance(&mut self, value: Id, class: Class) -> Id {
        if let Some(key) = self.key_of(value) {
            let is_one = self.assume_inherits(key.class_index(), class);
            return self.boolean(is_one);
        }
        let immediate = [ClassKey::FIXNUM, ClassKey::FLOAT, ClassKey::SYMBOL, ClassKey::NIL]
            .into_iter()
            .find(|key| key.class_index() == class.index());
        let ask = |this: &mut Self| this.ask_cache(Question::IsA(class.index()), value, Type::BOOL);
        match immediate.map(|key| (key.kind(), self.is_kind(value, types::kind_of(key)))) {
            Some((Kind::Immediate, is_small)) if immediate == Some(ClassKey::FIXNUM) => {
                self.choose(is_small, |this| this.boolean(true), ask)
            }
            Some((_, test)) => test,
            None => ask(self),
        }
    }
}
