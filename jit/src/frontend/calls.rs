//! Method calls: dispatch on the classes that were seen, and the ways of calling what that finds.

use lazuli_interp::abi::{
    self, BodyKind, Builtin, CallInfo, ClassKey, EMPTY_KEYWORDS_FLAG, Effects, FrameUse, Instruction, KEYWORDS_FLAG,
    Missing, Opcode, SELF, Sym, Value, Visibility, sym,
};

use super::arguments::Arguments;
use super::blocks::{BlockSource, Unconverted};
use super::calling::Callee;
use super::counters::label_of;
use super::frames::{FrameRef, Origin};
use super::intrinsics::type_of_result;
use super::{Builder, DEAD};
use crate::hir::frame_state::Reason;
use crate::hir::{Field, Function, Id, Op, Regions, Relation, Rep, Target, Width};
use crate::profile::{Code, IvarProfile, Method, MethodBody, SiteProfile};
use crate::runtime::assumption::Assumption;
use crate::runtime::{entries, function};
use crate::stats::{Counter, Topic};

/// Why a call is left to generic dispatch, as `--jit-stats` says it after the name.
pub const MANY_CLASSES: &str = "has had receivers of more than four classes, or of ever new ones";
const NO_METHOD: &str = "is missing or not visible, so method_missing is called";
const ODD_ARGUMENTS: &str = "has a splat, or arguments that do not match its parameters";
const ODD_BLOCK: &str = "is given a block through to_proc";

/// A call that is being compiled.
#[derive(Clone)]
pub struct Call<'a> {
    pub site: &'a SiteProfile,
    pub op: Instruction,
    pub receiver: Id,
    pub arguments: Arguments,
    /// `send` has taken its name off the arguments.
    pub is_forwarded: bool,
    /// The site's own receiver and registers, for the generic path.
    pub operands: (Id, Vec<Id>),
}

impl Call<'_> {
    /// Whether it counts as a call of a builtin, or as a call at all.
    fn is_counted(&self, as_builtin: bool) -> bool {
        !self.site.has(CallInfo::PRIMITIVE)
            && (!as_builtin || matches!(self.op.code, Opcode::Send | Opcode::Call | Opcode::Super))
    }
}

impl Builder<'_> {
    /// What the class with this index has for `name`, for as long as this code is valid.
    pub(super) fn assume_method(&mut self, class: u32, name: Sym) -> Option<Method> {
        let found = self.vm.method(class, name);
        self.assume(Assumption::Method { class: self.vm.class(class).handle, name, found });
        found
    }

    pub(super) fn assume_builtin(&mut self, class: u32, name: Sym) -> bool {
        self.assume_method(class, name).is_some_and(|method| method.is_builtin())
    }

    pub(super) fn assume_target(&mut self, site: &SiteProfile, key: ClassKey, name: Sym) -> Option<Method> {
        let (resolution, class) =
            (self.vm.resolve(site.code, site.index, key, name), self.vm.class(key.class_index()).handle);
        self.tables.referenced.extend(resolution.found.map(Method::value));
        match resolution.version {
            _ if site.has(CallInfo::PRIMITIVE) => {}
            Some(version) => self.assume(Assumption::MethodVersion(name, version)),
            None => self.assume(Assumption::Method { class, name, found: resolution.found }),
        }
        resolution.found
    }

    /// The receivers of an instruction that are worth a test, and whether those are all.
    fn receivers(&self, site: &SiteProfile, op: Instruction) -> (Vec<ClassKey>, bool) {
        let keys = site.keys_with_fast_paths(op);
        if keys.is_empty() && !self.skips_unseen() && op.code.is_binary() && op.code != Opcode::Index {
            return (vec![ClassKey::FIXNUM], false);
        }
        (keys.to_vec(), !site.receivers.has_overflowed)
    }

    pub(super) fn send(&mut self, op: Instruction, site: &SiteProfile, receiver: Id, values: Vec<Id>) -> Id {
        let block = match self.block_argument(site) {
            Ok(block) => block,
            Err(unconverted) => {
                self.count_dynamic(site, ODD_BLOCK);
                return self.send_generically(site, receiver, &values, Err(unconverted));
            }
        };
        let arguments = self.arguments(site, values.clone(), block);
        let call = Call { site, op, receiver, arguments, is_forwarded: false, operands: (receiver, values) };
        if let Some(result) = self.wide_operator(&call) {
            return result;
        }
        self.with_real_integer(receiver);
        self.by_class(&call, |this, key| {
            this.profile_call(site, key);
            this.send_to(&call, key, site.name, site.may_be_private())
        })
    }

    fn by_class(&mut self, call: &Call, mut each: impl FnMut(&mut Self, ClassKey) -> Id) -> Id {
        if let Some(key) = self.key_of(call.receiver) {
            return each(self, key);
        }
        let (mut keys, is_complete) = match self.constant_of(call.receiver) {
            Some(value) => (vec![self.key_of_constant(value)], true),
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

    pub(super) fn send_to(&mut self, call: &Call, key: ClassKey, name: Sym, may_be_private: bool) -> Id {
        let is_allowed = |this: &mut Self, method: Method| match method.visibility() {
            Visibility::Public => true,
            _ if may_be_private => true,
            Visibility::Private => false,
            Visibility::Protected if this.code().body().is_symbol_block => false,
            Visibility::Protected => {
                let caller = this.get(SELF);
                this.key_of(caller).is_some_and(|key| this.vm.may_call_protected(key.class_index(), method))
            }
        };
        match self.assume_target(call.site, key, name) {
            Some(method) if is_allowed(self, method) => self.call_method(call, key, method),
            Some(_) => self.generic(call, NO_METHOD),
            None => self.call_missing(call, key, name).unwrap_or_else(|| self.generic(call, NO_METHOD)),
        }
    }

    /// Calls the program's own `method_missing`, as any other method.
    fn call_missing(&mut self, call: &Call, key: ClassKey, name: Sym) -> Option<Id> {
        if call.site.has(CallInfo::PRIMITIVE) || call.is_forwarded {
            return None;
        }
        let method = self.assume_method(key.class_index(), sym::METHOD_MISSING).filter(|it| !it.is_builtin())?;
        let reason = if call.site.has(CallInfo::VARIABLE) {
            Missing::Variable
        } else if call.site.has(CallInfo::FUNCTIONAL) {
            Missing::Function
        } else {
            Missing::Undefined
        };
        // The builtin that its `super` reaches words the error by this.
        let (cx, reason) = (self.argument(0, Rep::Word), self.word(reason as u8));
        self.emit(Op::Set(Field::Raw(Width::I8, abi::context::MISSING)), Rep::None, &[cx, reason]);
        let mut named = call.clone();
        named.arguments.values.insert(0, self.constant(name.value()));
        self.call_ruby(&named, method)
    }

    fn count_dynamic(&mut self, site: &SiteProfile, why: &'static str) {
        let name = site.name;
        self.count_at(Topic::DynamicCall, move |cx| format!("'{}' {why}", cx.text(name)));
    }

    pub(super) fn generic(&mut self, call: &Call, why: &'static str) -> Id {
        self.count_dynamic(call.site, why);
        if call.op.code == Opcode::Super {
            return self.super_generically(call.site, &call.operands.1, Ok(call.arguments.block));
        }
        self.send_generically(call.site, call.operands.0, &call.operands.1, Ok(call.arguments.block))
    }

    /// Writes the frame that a builtin takes for its caller's, if the builtin or that code's profile asks for it.
    pub(super) fn expose_caller(&mut self, frame_use: FrameUse) -> Vec<usize> {
        let mut written = Vec::new();
        if let Some(index) =
            self.state.frames.iter().rposition(|frame| frame.info.code.body().acts_for_itself_at(frame.pc))
            && (frame_use != FrameUse::None || self.state.frames[index].info.profile.shows_frame)
        {
            self.expose(FrameRef::Inlined(index), &mut written);
        }
        written
    }

    fn send_generically(
        &mut self,
        site: &SiteProfile,
        receiver: Id,
        values: &[Id],
        block: Result<BlockSource, Unconverted>,
    ) -> Id {
        let function = if block.is_ok() { function!(send) } else { function!(send_converting) };
        let cache = site.cache().filter(|_| block.is_ok() && site.receivers.has_overflowed);
        let (unconverted, block) = block.map_or_else(|(value, own)| (Some(value), own), |block| (None, block));
        let (mut written, this) = (self.expose_caller(site.frame_use), self.get(SELF));
        // Only a protected method needs the caller's self, which may be virtual.
        let this = if site.may_be_private() { DEAD } else { self.tagged(this) };
        let (receiver, block) = (self.tagged(receiver), self.block_address(block, &mut written));
        if self.is_counting() && !site.has(CallInfo::PRIMITIVE) {
            let (address, site) = (entries::count_send as *const () as usize, self.word(site.address));
            self.call_leaf(Function { address, name: "count_send" }, &[site, receiver]);
        }
        if let Some(question) = cache {
            let target = Target::Send { site: site.address, cache: self.vm.cache(question) };
            let values: Vec<_> = values.iter().map(|&value| self.tagged(value)).collect();
            return self.call_out(
                Callee::Dynamic,
                written,
                target,
                &[&[this, receiver, block], &values[..]].concat(),
                |_, _| {},
            );
        }
        let arguments =
            [self.word(site.address), this, receiver, self.outgoing(&[values, unconverted.as_slice()].concat()), block];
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
    pub(super) fn call_method(&mut self, call: &Call, key: ClassKey, method: Method) -> Id {
        let (arguments, site) = (&call.arguments, call.site);
        match (method.body(), &arguments.values[..]) {
            (MethodBody::Code(_) | MethodBody::Proc { .. }, _) => {
                self.call_ruby(call, method).unwrap_or_else(|| self.generic(call, ODD_ARGUMENTS))
            }
            (MethodBody::Builtin(builtin), _) if !arguments.has_splat && !arguments.has_hash => {
                self.intrinsic(call, key, method, builtin).unwrap_or_else(|| self.call_builtin(call, method, builtin))
            }
            _ if !arguments.is_plain() => self.generic(call, ODD_ARGUMENTS),
            (MethodBody::Reader(name), []) if site.ivar.layouts.items.is_empty() => {
                self.count_call(call, false, true);
                self.get_ivar(call.receiver, name, &IvarProfile::unknown(name))
            }
            (MethodBody::Writer(_), _)
                if site.ivar.layouts.items.is_empty() && self.layout_of(call.receiver).is_none() =>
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
        self.count_at(Topic::Builtin, move |cx| {
            format!("'{}' is called through its general entry", label_of(cx, method))
        });
        let target = Target::Builtin(method, builtin.function as usize);
        let count = self.word(
            values.len()
                | if has_keywords { KEYWORDS_FLAG } else { 0 }
                | if call.arguments.had_empty_hash { EMPTY_KEYWORDS_FLAG } else { 0 },
        );
        if builtin.effects == Effects::Pure && fits && !has_keywords && call.arguments.block == BlockSource::None {
            let arguments = [self.tagged(call.receiver), self.outgoing(values), count, self.word(0), DEAD];
            // Taking a part or a copy of a String may make its buffer shared.
            let result = self.call_quietly(target, Regions::FLAGS, &arguments);
            return self.typed(result, type_of_result(builtin.returns));
        }
        let mut written = self.expose_caller(builtin.frame_use);
        let (receiver, block) = (self.tagged(call.receiver), self.block_address(call.arguments.block, &mut written));
        let arguments = [receiver, self.outgoing(values), count, block, self.pointer(method)];
        let shown = (!call.site.has(CallInfo::PRIMITIVE)).then_some(method);
        let is_leaf =
            builtin.effects <= Effects::Leaf && call.arguments.block == BlockSource::None && written.is_empty();
        let callee = if is_leaf { Callee::Leaf(shown) } else { shown.map_or(Callee::None, Callee::Builtin) };
        let result = self.call_out(callee, written, target, &arguments, |_, _| {});
        self.typed(result, type_of_result(builtin.returns))
    }

    fn call_ruby(&mut self, call: &Call, method: Method) -> Option<Id> {
        let (code, block) = (method.code()?, call.arguments.block);
        let (parameters, callee) = (self.bind(code, Some(true), &call.arguments)?, self.pointer(method));
        let verdict = self.may_inline_method(code, call);
        self.count_call(call, method.is_builtin(), verdict.is_ok());
        if let Err(refusal) = verdict {
            self.count_refusal(code, refusal);
            let written = if code.body().is_hidden() { self.expose_caller(method.frame_use()) } else { Vec::new() };
            return Some(self.call_lending(code, callee, (call.receiver, &parameters), block, written));
        }
        let parent = if let MethodBody::Proc { parent, .. } = method.body() { parent } else { None };
        let parent = parent.map(|address| FrameRef::Pointer(self.word(address)));
        let origin =
            Origin { parent, block, context: callee, method: Some(method), header: self.word(method.frame_header()) };
        Some(self.inline(code, origin, call.receiver, &parameters))
    }

    /// Calls Ruby code through its entry point, whichever tier that leads to.
    pub(super) fn call_code(
        &mut self,
        code: Code,
        callee: Id,
        this: Id,
        parameters: &[Id],
        block: BlockSource,
        mut written: Vec<usize>,
    ) -> Id {
        let kind = if code.body().is_hidden() { Callee::None } else { Callee::Script };
        if code.body().is_hidden() {
            written.extend(self.expose_caller(FrameUse::None));
        }
        let code = self.pointer(code);
        self.call_entry(kind, [code, callee, this], parameters, block, written)
    }

    pub(super) fn call_entry(
        &mut self,
        kind: Callee,
        [code, callee, this]: [Id; 3],
        parameters: &[Id],
        block: BlockSource,
        mut written: Vec<usize>,
    ) -> Id {
        let (this, block) = (self.tagged(this), self.block_address(block, &mut written));
        let values: Vec<_> = parameters.iter().map(|&value| self.tagged(value)).collect();
        let entry = self.get_word(Field::Raw(Width::I64, abi::code::ENTRY), code);
        self.call_out(kind, written, Target::Ruby, &[&[entry, callee, this, block], &values[..]].concat(), |_, _| {})
    }

    pub(super) fn call_super(&mut self, op: Instruction, site: &SiteProfile, values: Vec<Id>) -> Id {
        let block = match self.block_argument(site) {
            Ok(block) => block,
            unconverted => return self.super_generically(site, &values, unconverted),
        };
        let (receiver, arguments) = (self.get(SELF), self.arguments(site, values.clone(), block));
        let call = Call { site, op, receiver, arguments, is_forwarded: false, operands: (receiver, values) };
        let Some(running) = self.running_method(site).filter(|running| matches!(running.body(), MethodBody::Code(_)))
        else {
            return self.generic(&call, "is a super call in a method that is not known here");
        };
        self.by_class(&call, |this, key| {
            let Some(found) = this.vm.super_target(site.code, key.class_index(), running) else {
                return this.generic(&call, NO_METHOD);
            };
            let class = this.vm.class(key.class_index()).handle;
            this.assume(Assumption::Super { class, code: site.code, running, found });
            this.call_method(&call, key, found)
        })
    }

    /// The method that the present code runs in: known from inlining, or guessed from the profile.
    fn running_method(&mut self, site: &SiteProfile) -> Option<Method> {
        let mut frame = self.frame();
        while self.bits_of(frame.info.origin.context) == Some(Value::FALSE.bits() as i64) {
            let Some(FrameRef::Inlined(parent)) = frame.info.origin.parent else { return None };
            frame = &self.state.frames[parent];
        }
        let context = Some(frame.info.origin.context).filter(|_| frame.info.code.body().kind == BodyKind::Method)?;
        if let Some(known) = frame.info.origin.method {
            return Some(known);
        }
        let seen = site.running.filter(|_| !self.is_careful())?;
        let expected = self.pointer(seen);
        let test = self.compare(Relation::Equal, context, expected);
        self.check(test, Reason::Class);
        Some(seen)
    }

    fn super_generically(&mut self, site: &SiteProfile, values: &[Id], block: Result<BlockSource, Unconverted>) -> Id {
        let (unconverted, block) =
            block.map_or_else(|unconverted| unconverted, |block| (self.constant(Value::UNSET), block));
        let mut written = Vec::new();
        let (frame, block) = (self.expose(self.here(), &mut written), self.block_address(block, &mut written));
        [Counter::Send, Counter::SendDynamic].into_iter().for_each(|counter| self.count(counter));
        let arguments = [self.word(site.address), frame, self.outgoing(&[values, &[unconverted]].concat()), block];
        self.call_runtime(Callee::Dynamic, written, function!(call_super), &arguments)
    }
}
