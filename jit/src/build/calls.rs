//! Method calls: dispatch on the classes that were seen, and the ways of calling what that finds.

use std::mem::offset_of;

use lazuli_interp::builtin::{Builtin, Effects, FrameUse};
use lazuli_interp::bytecode::{BodyKind, CallInfo, Op, Opcode, SELF, seen};
use lazuli_interp::call::site::Site;
use lazuli_interp::call::{EMPTY_KEYWORDS_FLAG, KEYWORDS_FLAG};
use lazuli_interp::code::CodeData;
use lazuli_interp::heap::{ClassKey, NATIVE_DATA_OFFSET};
use lazuli_interp::model::method::MethodEntry;
use lazuli_interp::tier::Change;
use lazuli_interp::{Class, Method, MethodBody, Sym, Value, Visibility};

use super::arguments::Arguments;
use super::blocks::{BlockSource, Unconverted};
use super::exits::Callee;
use super::frames::{FrameRef, Origin};
use super::{Builder, DEAD};
use crate::assumption::Lookup;
use crate::ir::{self, Id, Rep, Width};
use crate::runtime::function;
use crate::stats::{Counter, Topic};
use crate::unit::Reason;

/// Why a call is left to generic dispatch, as `--jit-stats` says it after the name.
const MANY_CLASSES: &str = "has had receivers of more than four classes, or of ever new ones";
const NO_METHOD: &str = "is missing or not visible, so method_missing is called";
const ODD_ARGUMENTS: &str = "has a splat, or arguments that do not match its parameters";
const ODD_BLOCK: &str = "is given a block through to_proc";

/// A call that is being compiled.
#[derive(Clone)]
pub struct Call<'a> {
    pub site: &'a Site,
    pub op: Op,
    pub receiver: Id,
    pub arguments: Arguments,
    /// The site's own receiver and registers, for the generic path.
    operands: (Id, Vec<Id>),
}

impl Call<'_> {
    /// Whether it counts as a call of a builtin, or as a call at all.
    fn is_counted(&self, as_builtin: bool) -> bool {
        !self.site.has(CallInfo::PRIMITIVE)
            && (!as_builtin || matches!(self.op.code, Opcode::Send | Opcode::Call | Opcode::Super))
    }
}

impl Builder<'_> {
    /// What `class` has for `name`, for as long as this code is valid.
    pub(super) fn assume_method(&mut self, class: Class, name: Sym) -> Option<Method> {
        let found = self.cx.find_method(class, name);
        self.assume_lookup(Change::Method(name), Lookup::Method { class, found });
        found
    }

    pub(super) fn assume_builtin(&mut self, class: Class, name: Sym) -> bool {
        self.assume_method(class, name).is_some_and(|method| method.is_builtin())
    }

    pub(super) fn assume_target(&mut self, site: &Site, key: ClassKey, name: Sym) -> Option<Method> {
        let (found, class) = (site.resolve(self.cx, key, name), self.cx.class_at(key.class_index()));
        self.built.tables.referenced.extend(found.map(Method::value));
        if !site.has(CallInfo::PRIMITIVE) && self.assume_method(class, name) != found {
            self.assume(Change::Method(name));
        }
        found
    }

    /// The receivers that an instruction has had, and whether those are all.
    pub(super) fn receivers(&self, site: &Site, op: Op) -> (Vec<ClassKey>, bool) {
        let fast: &[(u8, &[ClassKey])] = &[
            (seen::INTEGERS | seen::INTEGER_FLOAT, &[ClassKey::FIXNUM]),
            (seen::FLOATS | seen::FLOAT_INTEGER, &[ClassKey::FLOAT]),
            (seen::ARRAY, &[ClassKey::ARRAY]),
            (seen::IDENTITY, &[ClassKey::SYMBOL, ClassKey::NIL, ClassKey::TRUE, ClassKey::FALSE]),
        ];
        let mut keys: Vec<_> =
            fast.iter().filter(|(bits, _)| op.seen & bits != 0).flat_map(|(_, keys)| keys.iter().copied()).collect();
        for key in site.receivers.iter().filter(|_| !site.receivers.has_overflowed()) {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        if keys.is_empty() && !self.skips_unseen() && op.code.is_binary() && op.code != Opcode::Index {
            return (vec![ClassKey::FIXNUM], false);
        }
        (keys, !site.receivers.has_overflowed())
    }

    pub(super) fn send(&mut self, op: Op, site: &Site, receiver: Id, values: Vec<Id>) -> Id {
        let block = match self.block_argument(site) {
            Ok(block) => block,
            Err(unconverted) => {
                self.tally_dynamic(site, ODD_BLOCK);
                return self.send_generically(site, receiver, &values, Err(unconverted));
            }
        };
        let arguments = self.arguments(site, values.clone(), block);
        let call = Call { site, op, receiver, arguments, operands: (receiver, values) };
        self.by_class(&call, |this, key| {
            this.send_to(&call, key, site.name, site.has(CallInfo::FUNCTIONAL | CallInfo::PRIMITIVE))
        })
    }

    fn by_class(&mut self, call: &Call, mut each: impl FnMut(&mut Self, ClassKey) -> Id) -> Id {
        if let Some(key) = self.key_of(call.receiver) {
            return each(self, key);
        }
        let (mut keys, is_complete) = match self.constant_of(call.receiver) {
            Some(value) => (vec![value.class_key()], true),
            None => self.receivers(call.site, call.op),
        };
        keys.retain(|&key| self.type_of(call.receiver).may_have(key));
        let first = keys.first().copied();
        let each = |this: &mut Self, key| {
            if Some(key) != first && call.is_counted(false) {
                this.count(Counter::SendPolymorphic);
            }
            each(this, key)
        };
        self.cases(
            &keys,
            is_complete,
            |this, key| this.require_key(call.receiver, key),
            each,
            |this| this.call_shared(call).unwrap_or_else(|| this.generic(call, MANY_CLASSES)),
        )
    }

    /// Where many classes have inherited one method, a lookup that finds it again leads to its inlined body.
    fn call_shared(&mut self, call: &Call) -> Option<Id> {
        let site = call.site;
        (site.receivers.has_overflowed() && call.op.code != Opcode::Super && call.op.seen == 0).then_some(())?;
        let mut found = site.receivers.iter().map(|key| site.resolve(self.cx, key, site.name));
        let method = found.next()?.filter(|&first| found.all(|other| other == Some(first)) && site.may_call(first))?;
        let is_accessor = matches!(method.body(), MethodBody::Reader(_) | MethodBody::Writer(_));
        (is_accessor || self.may_inline_method(method.callee().code?, call).is_ok()).then_some(())?;
        let arguments = [self.address(site), self.tagged(call.receiver)];
        let (actual, expected) = (self.call_leaf(function!(look_up), &arguments), self.constant(method.value()));
        let is_same = self.emit(ir::Op::Compare(ir::Relation::Equal), Rep::Bool, &[actual, expected]);
        let inlined = |this: &mut Self| this.call_method(call, ClassKey::NONE, method);
        Some(self.choose(is_same, inlined, |this| this.generic(call, MANY_CLASSES)))
    }

    pub(super) fn send_to(&mut self, call: &Call, key: ClassKey, name: Sym, may_be_private: bool) -> Id {
        let is_allowed = |this: &mut Self, method: Method| match method.visibility {
            Visibility::Public => true,
            _ if may_be_private => true,
            Visibility::Private => false,
            Visibility::Protected if this.code().body.is_symbol_block => false,
            Visibility::Protected => {
                let caller = this.get(SELF);
                this.key_of(caller)
                    .is_some_and(|key| this.cx.class_at(key.class_index()).inherits(method.protected_from()))
            }
        };
        match self.assume_target(call.site, key, name).filter(|&method| is_allowed(self, method)) {
            Some(method) => self.call_method(call, key, method),
            None => self.generic(call, NO_METHOD),
        }
    }

    fn tally_dynamic(&mut self, site: &Site, why: &str) {
        self.tally(Topic::DynamicCall, |this| format!("'{}' {why}", this.cx.text(site.name)));
    }

    fn generic(&mut self, call: &Call, why: &str) -> Id {
        self.tally_dynamic(call.site, why);
        if call.op.code == Opcode::Super {
            return self.super_generically(call.site, &call.operands.1, Ok(call.arguments.block));
        }
        self.send_generically(call.site, call.operands.0, &call.operands.1, Ok(call.arguments.block))
    }

    /// Writes the frame that a builtin takes for its caller's, if the builtin or that code's profile asks for it.
    pub(super) fn expose_caller(&mut self, frame_use: FrameUse) -> Vec<usize> {
        let mut written = Vec::new();
        if let Some(index) = self.state.frames.iter().rposition(|frame| frame.info.code.acts_for_itself_at(frame.pc))
            && (frame_use != FrameUse::None || crate::flow::shows_frame(self.state.frames[index].info.code))
        {
            self.expose(FrameRef::Inlined(index), &mut written);
        }
        written
    }

    fn send_generically(
        &mut self,
        site: &Site,
        receiver: Id,
        values: &[Id],
        block: Result<BlockSource, Unconverted>,
    ) -> Id {
        let is_counted = self.is_counting() && !site.has(CallInfo::PRIMITIVE);
        let function = match block {
            Ok(_) if is_counted => function!(send_counting),
            Ok(_) => function!(send),
            Err(_) => function!(send_converting),
        };
        let (unconverted, block) = block.map_or_else(|(value, own)| (Some(value), own), |block| (None, block));
        let (mut written, this) = (self.expose_caller(self.cx.frame_use_of(site.name)), self.get(SELF));
        // Only a protected method needs the caller's self, which may be virtual.
        let this = if site.has(CallInfo::FUNCTIONAL | CallInfo::PRIMITIVE) { DEAD } else { self.tagged(this) };
        let (receiver, block) = (self.tagged(receiver), self.block_address(block, &mut written));
        let arguments =
            [self.address(site), this, receiver, self.outgoing(&[values, unconverted.as_slice()].concat()), block];
        self.call_runtime(Callee::Dynamic, written, function, &arguments)
    }

    pub(super) fn count_call(&mut self, call: &Call, is_builtin: bool, is_inline: bool) {
        if call.is_counted(is_builtin) {
            let (all, inline) = if is_builtin {
                (Counter::SendBuiltin, Counter::SendBuiltinInline)
            } else {
                (Counter::SendRuby, Counter::SendRubyInline)
            };
            [Counter::Send, all].into_iter().chain(is_inline.then_some(inline)).for_each(|counter| self.count(counter));
        }
    }

    /// Only a builtin needs `key`.
    fn call_method(&mut self, call: &Call, key: ClassKey, method: Method) -> Id {
        let (arguments, site) = (&call.arguments, call.site);
        match (method.body(), &arguments.values[..]) {
            (MethodBody::Code(_) | MethodBody::Proc(_), _) => {
                self.call_ruby(call, method).unwrap_or_else(|| self.generic(call, ODD_ARGUMENTS))
            }
            (MethodBody::Builtin(builtin), _) if !arguments.has_splat && !arguments.has_hash => {
                self.intrinsic(call, key, method, builtin).unwrap_or_else(|| self.call_builtin(call, method, builtin))
            }
            _ if !arguments.is_plain() => self.generic(call, ODD_ARGUMENTS),
            (MethodBody::Reader(_) | MethodBody::Writer(_), _)
                if site.ivar.layouts.iter().next().is_none() && self.layout_of(call.receiver).is_none() =>
            {
                self.generic(call, "is an accessor that had not run here")
            }
            (MethodBody::Reader(name), []) => {
                self.count_call(call, false, true);
                self.get_ivar(call.receiver, name, &site.ivar)
            }
            (MethodBody::Writer(name), &[value]) => {
                self.count_call(call, false, true);
                self.set_ivar(call.receiver, name, &site.ivar, value)
            }
            _ => self.generic(call, ODD_ARGUMENTS),
        }
    }

    /// Through its general entry, with no frame: the saved PC names it.
    pub(super) fn call_builtin(&mut self, call: &Call, method: Method, builtin: &Builtin) -> Id {
        let (values, has_keywords) =
            (&self.with_keywords_as_hash(&call.arguments), !call.arguments.keywords.is_empty());
        let fits =
            values.len() >= builtin.required.into() && builtin.most.is_none_or(|most| values.len() <= most.into());
        self.count_call(call, true, false);
        self.tally(Topic::Builtin, |this| format!("'{}' is called through its general entry", this.label_of(method)));
        let target = self.function_address(builtin.function as _, |this| this.label_of(method));
        let count = self.word(
            values.len()
                | if has_keywords { KEYWORDS_FLAG } else { 0 }
                | if call.arguments.had_empty_hash { EMPTY_KEYWORDS_FLAG } else { 0 },
        );
        if builtin.effects == Effects::Pure && fits && !has_keywords && call.arguments.block == BlockSource::None {
            let arguments = [self.tagged(call.receiver), self.outgoing(values), count, self.word(0), DEAD];
            let result = self.call_address(target, &arguments);
            self.forget_sharing();
            return result;
        }
        let mut written = self.expose_caller(builtin.frame_use);
        let (receiver, block) = (self.tagged(call.receiver), self.block_address(call.arguments.block, &mut written));
        let arguments = [receiver, self.outgoing(values), count, block, self.word(method.value().bits())];
        let callee = if call.site.has(CallInfo::PRIMITIVE) { Callee::None } else { Callee::Builtin(method) };
        self.call_out(callee, written, target, &arguments, |_, _| {})
    }

    fn call_ruby(&mut self, call: &Call, method: Method) -> Option<Id> {
        let (code, block) = (method.callee().code?, call.arguments.block);
        let (parameters, callee) = (self.bind(code, Some(true), &call.arguments)?, self.word(method.value().bits()));
        let verdict = self.may_inline_method(code, call);
        self.count_call(call, method.is_builtin(), verdict.is_ok());
        if let Err(refusal) = verdict {
            self.tally_refusal(code, refusal);
            let written = if code.body.is_hidden() { self.expose_caller(method.frame_use.get()) } else { Vec::new() };
            return Some(self.call_lending(code, callee, (call.receiver, &parameters), block, written));
        }
        let parent = method.callee().parent.map(|parent| FrameRef::Pointer(self.word(parent.address())));
        let origin = Origin { parent, block, context: callee, header: self.word(method.callee().frame_header) };
        Some(self.inline(code, origin, call.receiver, &parameters))
    }

    /// Calls Ruby code through its entry point, whichever tier that leads to.
    pub(super) fn call_entry(
        &mut self,
        code: Id,
        callee: Id,
        this: Id,
        parameters: &[Id],
        block: BlockSource,
        mut written: Vec<usize>,
    ) -> Id {
        let is_script =
            self.constant_of(code).and_then(Value::downcast::<CodeData>).is_some_and(|it| !it.body.is_hidden());
        if !is_script {
            written.extend(self.expose_caller(FrameUse::None));
        }
        let (this, block) = (self.tagged(this), self.block_address(block, &mut written));
        let arguments = [this, self.outgoing(parameters), self.word(0), block, callee];
        let entry = self.emit(
            ir::Op::Load(Width::Word, (NATIVE_DATA_OFFSET + offset_of!(CodeData, entry)) as i32),
            Rep::Word,
            &[code],
        );
        self.call_out(if is_script { Callee::Script } else { Callee::None }, written, entry, &arguments, |_, _| {})
    }

    pub(super) fn call_super(&mut self, op: Op, site: &Site, values: Vec<Id>) -> Id {
        let block = match self.block_argument(site) {
            Ok(block) => block,
            unconverted => return self.super_generically(site, &values, unconverted),
        };
        let (receiver, arguments) = (self.get(SELF), self.arguments(site, values.clone(), block));
        let call = Call { site, op, receiver, arguments, operands: (receiver, values) };
        let Some(running) = self.running_method(site).filter(|running| matches!(running.body(), MethodBody::Code(_)))
        else {
            return self.generic(&call, "is a super call in a method that is not known here");
        };
        self.by_class(&call, |this, key| {
            let class = this.cx.class_at(key.class_index());
            let target = this.cx.super_target(site.code, class, running).filter(|_| class.inherits(running.definer));
            let Some(found) = target else { return this.generic(&call, NO_METHOD) };
            let lookup = Lookup::Super { class, code: site.code, running, found };
            this.assume_lookup(Change::Method(running.original_name), lookup);
            this.call_method(&call, key, found)
        })
    }

    /// The method that the present code runs in: known from inlining, or guessed from the profile.
    fn running_method(&mut self, site: &Site) -> Option<Method> {
        let mut frame = self.frame();
        while self.bits_of(frame.info.origin.context) == Some(Value::FALSE.bits() as i64) {
            let Some(FrameRef::Inlined(parent)) = frame.info.origin.parent else { return None };
            frame = &self.state.frames[parent];
        }
        let context = Some(frame.info.origin.context).filter(|_| frame.info.code.body.kind == BodyKind::Method)?;
        if let Some(bits) = self.bits_of(context) {
            // SAFETY: the constant context of a method's frame is its method, which the unit refers to.
            return unsafe { Value::from_bits(bits as u64) }.downcast();
        }
        let [seen] = site.callees.iter().collect::<Vec<_>>()[..] else { return None };
        (!self.is_careful()).then_some(())?;
        let test = self.equals_word(context, seen.bits());
        self.check(test, Reason::Class);
        self.refer_to(seen);
        seen.downcast::<MethodEntry>()
    }

    fn super_generically(&mut self, site: &Site, values: &[Id], block: Result<BlockSource, Unconverted>) -> Id {
        let (unconverted, block) =
            block.map_or_else(|unconverted| unconverted, |block| (self.constant(Value::UNSET), block));
        let mut written = Vec::new();
        let (frame, block) = (self.expose(self.here(), &mut written), self.block_address(block, &mut written));
        [Counter::Send, Counter::SendDynamic].into_iter().for_each(|counter| self.count(counter));
        let arguments = [self.address(site), frame, self.outgoing(&[values, &[unconverted]].concat()), block];
        self.call_runtime(Callee::Dynamic, written, function!(call_super), &arguments)
    }
}
