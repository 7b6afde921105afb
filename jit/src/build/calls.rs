//! Method calls: dispatch on the classes that were seen, binding of arguments, and inlining.

use std::mem::offset_of;

use lazuli_interp::builtin::{Builtin, Effects, FrameUse};
use lazuli_interp::bytecode::{BodyKind, CallInfo, Helper, KeywordRest, Op, Opcode, Params, SELF, seen};
use lazuli_interp::call::site::Site;
use lazuli_interp::code::CodeData;
use lazuli_interp::heap::{ClassKey, NATIVE_DATA_OFFSET};
use lazuli_interp::model::method::MethodEntry;
use lazuli_interp::tier::Change;
use lazuli_interp::{Class, Code, Kind, Method, MethodBody, Sym, Value, Visibility};

use super::blocks::{BlockSource, Unconverted};
use super::exits::Callee;
use super::frames::{FrameRef, Origin};
use super::types;
use super::{Builder, DEAD};
use crate::ir::{self, Id, Rep, Width};
use crate::runtime;
use crate::stats::Counter;
use crate::unit::{Assumption, Reason};

/// Sizes are in instructions.
const INLINING_BUDGET: usize = 1600;
const ALWAYS_INLINED: usize = 24;
const MAX_INLINED_METHOD: usize = 160;
const MAX_INLINED_BLOCK: usize = 400;
const MAX_RECURSIVE: usize = 40;
const RECURSION_DEPTH: usize = 2;
const MAX_FRAMES: usize = 24;

#[derive(Clone)]
pub struct Arguments {
    /// The positional ones, and then the keywords' values.
    pub values: Vec<Id>,
    pub keywords: Vec<Sym>,
    /// The last positional one is an Array of further arguments.
    pub has_splat: bool,
    /// The last value is a Hash of keywords.
    pub has_hash: bool,
    pub block: BlockSource,
}

impl Arguments {
    pub fn is_plain(&self) -> bool {
        self.keywords.is_empty() && !self.has_splat && !self.has_hash
    }
}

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
    pub(super) fn arguments(&mut self, site: &Site, values: Vec<Id>, block: BlockSource) -> Arguments {
        let (has_splat, has_hash) = (site.has(CallInfo::SPLAT), site.has(CallInfo::KEYWORD_SPLAT));
        let mut arguments = Arguments { values, keywords: site.keywords.to_vec(), has_splat, has_hash, block };
        let at = arguments.values.len().wrapping_sub(1 + site.keywords.len() + usize::from(has_hash));
        if let Some(spread) = has_splat.then(|| self.elements_of(arguments.values[at])).flatten()
            && spread.last().is_none_or(|&last| self.require_unflagged(last))
        {
            arguments.values.splice(at..=at, spread);
            arguments.has_splat = false;
        }
        arguments
    }

    /// A Hash at the end of a splat may be flagged as keywords. Checks that this is none, unless that has failed here.
    fn require_unflagged(&mut self, last: Id) -> bool {
        match self.key_of(last) {
            Some(key) => key.kind() != Kind::Hash,
            None if !self.type_of(last).may_be(types::CELL) => true,
            None if self.is_careful() => false,
            None => {
                let is_cell = self.pure(ir::Op::IsCell, Rep::Bool, &[last]);
                let is_no_hash = |this: &mut Self| {
                    let kind = this.load(
                        super::state::Memory::Fixed,
                        Width::Byte,
                        Rep::Word,
                        last,
                        lazuli_interp::heap::Header::KEY_OFFSET,
                    );
                    let is_hash = this.equals_word(kind, Kind::Hash as u8);
                    let test = this.not(is_hash);
                    this.check(test, Reason::Check);
                    DEAD
                };
                self.choose(is_cell, is_no_hash, |_| DEAD);
                true
            }
        }
    }

    /// What `class` has for `name`, for as long as this code is valid.
    pub(super) fn assume_method(&mut self, class: Class, name: Sym) -> Option<Method> {
        let found = self.cx.find_method(class, name);
        self.built.referenced.extend(found.map(Method::value));
        self.built.assumptions.insert(Assumption { change: Change::Method(name), lookup: Some((class, found)) });
        found
    }

    pub(super) fn assume_builtin(&mut self, class: Class, name: Sym) -> bool {
        self.assume_method(class, name).is_some_and(|method| method.is_builtin())
    }

    pub(super) fn assume_target(&mut self, site: &Site, key: ClassKey, name: Sym) -> Option<Method> {
        let (found, class) = (site.resolve(self.cx, key, name), self.cx.class_at(key.class_index()));
        self.built.referenced.extend(found.map(Method::value));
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
            Err(unconverted) => return self.send_generically(site, receiver, &values, Err(unconverted)),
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
            |this| this.generic(call),
        )
    }

    pub(super) fn send_to(&mut self, call: &Call, key: ClassKey, name: Sym, may_be_private: bool) -> Id {
        let is_allowed = |this: &mut Self, method: Method| match method.visibility {
            Visibility::Public => true,
            _ if may_be_private => true,
            Visibility::Private => false,
            Visibility::Protected if this.code().body.is_symbol_block => false,
            Visibility::Protected => {
                let caller = this.get(SELF);
                this.key_of(caller).is_some_and(|key| this.cx.class_at(key.class_index()).inherits(method.owner.real()))
            }
        };
        match self.assume_target(call.site, key, name).filter(|&method| is_allowed(self, method)) {
            Some(method) => self.call_method(call, key, method),
            None => self.generic(call),
        }
    }

    pub(super) fn generic(&mut self, call: &Call) -> Id {
        if call.op.code == Opcode::Super {
            return self.super_generically(call.site, &call.operands.1, Ok(call.arguments.block));
        }
        self.send_generically(call.site, call.operands.0, &call.operands.1, Ok(call.arguments.block))
    }

    /// A builtin in Ruby may reach its caller through another of the same name, as `StringIO#gets` does.
    fn frame_use_of(&self, method: Method) -> FrameUse {
        if method.is_builtin() { self.cx.frame_use_of(method.name) } else { FrameUse::None }
    }

    pub(super) fn expose_caller(&mut self, frame_use: FrameUse) -> Vec<usize> {
        let mut written = Vec::new();
        if let Some(index) = self.visible_caller().filter(|_| frame_use != FrameUse::None) {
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
        let is_counted = self.request.counters.is_some() && !site.has(CallInfo::PRIMITIVE);
        let function = match block {
            Ok(_) if is_counted => runtime::send_counting as *const (),
            Ok(_) => runtime::send as _,
            Err(_) => runtime::send_converting as _,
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

    fn call_method(&mut self, call: &Call, key: ClassKey, method: Method) -> Id {
        let (arguments, site) = (&call.arguments, call.site);
        match (method.body, &arguments.values[..]) {
            (MethodBody::Code(_) | MethodBody::Proc(_), _) => {
                self.call_ruby(call, method).unwrap_or_else(|| self.generic(call))
            }
            _ if !arguments.is_plain() => self.generic(call),
            (MethodBody::Builtin(builtin), _) => {
                self.intrinsic(call, key, method, builtin).unwrap_or_else(|| self.call_builtin(call, method, builtin))
            }
            (MethodBody::Reader(_) | MethodBody::Writer(_), _)
                if site.ivar.layouts.iter().next().is_none() && self.layout_of(call.receiver).is_none() =>
            {
                self.generic(call)
            }
            (MethodBody::Reader(name), []) => {
                self.count_call(call, false, true);
                self.get_ivar(call.receiver, name, &site.ivar)
            }
            (MethodBody::Writer(name), &[value]) => {
                self.count_call(call, false, true);
                self.set_ivar(call.receiver, name, &site.ivar, value)
            }
            _ => self.generic(call),
        }
    }

    /// Through its general entry, with no frame: the saved PC names it.
    pub(super) fn call_builtin(&mut self, call: &Call, method: Method, builtin: &Builtin) -> Id {
        let values = &call.arguments.values;
        let fits =
            values.len() >= builtin.required.into() && builtin.most.is_none_or(|most| values.len() <= most.into());
        self.count_call(call, true, false);
        if builtin.effects == Effects::Pure && fits && call.arguments.block == BlockSource::None {
            let arguments =
                [self.tagged(call.receiver), self.outgoing(values), self.word(values.len()), self.word(0), DEAD];
            let result = self.call_leaf(builtin.function as _, &arguments);

            self.forget_sharing();
            return result;
        }
        let mut written = self.expose_caller(builtin.frame_use);
        let (receiver, block) = (self.tagged(call.receiver), self.block_address(call.arguments.block, &mut written));
        let arguments =
            [receiver, self.outgoing(values), self.word(values.len()), block, self.word(method.value().bits())];
        let callee = if call.site.has(CallInfo::PRIMITIVE) { Callee::None } else { Callee::Builtin(method) };
        self.call_runtime(callee, written, builtin.function as _, &arguments)
    }

    fn call_ruby(&mut self, call: &Call, method: Method) -> Option<Id> {
        let (code, block) = (method.callee.code?, call.arguments.block);
        let (parameters, callee) = (self.bind(code, Some(true), &call.arguments)?, self.word(method.value().bits()));
        let inlines = self.may_inline_method(code, call);
        self.count_call(call, method.is_builtin(), inlines);
        if !inlines {
            let (written, code) = (self.expose_caller(self.frame_use_of(method)), self.constant(code.value()));
            return Some(self.call_entry(code, callee, call.receiver, &parameters, block, written));
        }
        let parent = method.callee.parent.map(|parent| FrameRef::Pointer(self.word(parent.address())));
        let origin = Origin { parent, block, context: callee, header: self.word(method.callee.frame_header) };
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
        let (this, block) = (self.tagged(this), self.block_address(block, &mut written));
        let arguments = [this, self.outgoing(parameters), self.word(0), block, callee];
        let entry = self.emit(
            ir::Op::Load(Width::Word, (NATIVE_DATA_OFFSET + offset_of!(CodeData, entry)) as i32),
            Rep::Word,
            &[code],
        );
        self.call_out(Callee::None, written, entry, &arguments)
    }

    fn has_room_for(&self, code: Code, most: usize) -> bool {
        let size = code.body.ops.len();
        let budget = if size <= ALWAYS_INLINED { 2 * INLINING_BUDGET } else { INLINING_BUDGET };
        let is_profiled = code.profile.calls.get() > 0 || size <= ALWAYS_INLINED;
        size <= most
            && self.inlined_instructions + size <= budget
            && self.state.frames.len() < MAX_FRAMES
            && is_profiled
            && code.register_count <= 128
    }

    pub(super) fn may_inline_block(&self, code: Code) -> bool {
        let is_recursive = self.state.frames.iter().filter(|frame| frame.info.code == code).count()
            > usize::from(code.body.is_hidden()) * 3;
        self.has_room_for(code, if self.state.is_cold { ALWAYS_INLINED } else { MAX_INLINED_BLOCK }) && !is_recursive
    }

    fn may_inline_method(&self, code: Code, call: &Call) -> bool {
        let takes_literal = matches!(call.arguments.block, BlockSource::Literal(_));
        let depth = self.state.frames.iter().filter(|frame| frame.info.code == code).count();
        let is_rare = call.site.calls.get().saturating_mul(16) < self.code().profile.calls.get() && call.op.seen == 0;
        let has_loop = code.body.ops.iter().any(|op| op.code == Opcode::Repeat);
        let most = match () {
            () if takes_literal && (depth == 0 || code.body.is_hidden()) && !self.state.is_cold => MAX_INLINED_METHOD,
            () if depth > RECURSION_DEPTH || has_loop => 0,
            () if self.state.is_cold || is_rare => ALWAYS_INLINED * usize::from(depth == 0),
            () if depth > 0 => MAX_RECURSIVE,
            () => MAX_INLINED_METHOD,
        };
        self.has_room_for(code, most)
    }

    pub(super) fn inline(&mut self, code: Code, origin: Origin, this: Id, parameters: &[Id]) -> Id {
        if !self.is_alive() {
            return DEAD;
        }
        // Until the callee changes something, its exits go back to here, which takes far fewer values.
        self.snapshot();
        self.keep_live_during_call();
        self.inlined_instructions += code.body.ops.len();
        let (frames, misses) = (self.state.frames.clone(), self.misses.take());
        self.push_frame(code, origin, this, parameters);
        self.walk();
        let returns = self.walks.pop().map(|walk| walk.returns).unwrap_or_default();
        (self.state.frames, self.misses) = (frames, misses);
        self.join(returns)
    }

    /// A value for each parameter, where that can be settled now. Unless `is_strict` is known, they must fit both ways.
    pub(super) fn bind(&mut self, code: Code, is_strict: Option<bool>, arguments: &Arguments) -> Option<Vec<Id>> {
        let params = &code.get().body.params;
        let (given, keywords) = arguments.values.split_at(arguments.values.len() - arguments.keywords.len());
        if arguments.has_hash
            || !keywords.is_empty() && !params.takes_keywords()
            || code.body.is_symbol_block
                && (given.len() != 1 || arguments.has_splat || arguments.block != BlockSource::None)
        {
            return None;
        }
        let is_lenient = is_strict == Some(false) && code.body.kind == BodyKind::Block;
        let given = match *given {
            [ref before @ .., spread] if arguments.has_splat => {
                [before, &self.spread_exactly(spread, params, before.len())?].concat()
            }
            [lone] if params.spreads && keywords.is_empty() && is_strict != Some(true) => {
                self.spread_leniently(lone, params, is_lenient)?
            }
            _ => given.to_vec(),
        };
        if !is_lenient && (given.len() < params.least() || params.most().is_some_and(|most| given.len() > most)) {
            return None;
        }
        let (nil, unset, required) =
            (self.constant(Value::NIL), self.constant(Value::UNSET), usize::from(params.required));
        let (spare, at) =
            (given.len().saturating_sub(params.least()), |index: usize| given.get(index).copied().unwrap_or(nil));
        let mut next = required + spare.min(params.optional.into());
        let mut bound: Vec<_> = (0..required + usize::from(params.optional))
            .map(|index| if index < next { at(index) } else { unset })
            .collect();
        if params.has_rest {
            bound.push(self.new_array(given.get(next..required + spare).unwrap_or_default().to_vec()));
            next = required + spare;
        }
        bound.extend((0..params.post.into()).map(|index: usize| at(next + index)));
        self.bind_keywords(
            code,
            arguments.keywords.iter().copied().zip(keywords.iter().copied()).collect(),
            &mut bound,
        )?;
        Some(bound)
    }

    fn bind_keywords(&mut self, code: Code, mut given: Vec<(Sym, Id)>, bound: &mut Vec<Id>) -> Option<()> {
        let params = &code.body.params;
        for (name, (_, is_required)) in code.keywords.iter().zip(&params.keywords) {
            let value = given.iter().position(|(other, _)| other == name).map(|at| given.remove(at).1);
            bound.push(value.or_else(|| (!is_required).then(|| self.constant(Value::UNSET)))?);
        }
        if params.keyword_rest == KeywordRest::Collected {
            let pairs: Vec<_> =
                given.drain(..).flat_map(|(name, value)| [self.constant(name.value()), value]).collect();
            bound.push(self.call_helper(Helper::NewRecord, &pairs));
        }
        given.is_empty().then_some(())
    }

    /// The elements of a splat, guessed to be as many as a callee with only required parameters needs.
    fn spread_exactly(&mut self, array: Id, params: &Params, before: usize) -> Option<Vec<Id>> {
        let count = usize::from(params.required).checked_sub(before)?;
        if self.is_careful()
            || params.count() != params.required.into()
            || params.required == 1 && params.spreads
            || self.form_of(array).is_some()
        {
            return None;
        }
        let (length, expected) = (self.array_length(array), self.fixnum(count as i64));
        let test = self.compare(ir::Relation::Equal, length, expected);
        self.check(test, Reason::Check);
        let elements: Vec<_> = (0..count).map(|index| self.element(array, index)).collect();
        elements.last().is_none_or(|&last| self.require_unflagged(last)).then_some(elements)
    }

    /// What a block makes of a lone argument, guessed to be an Array.
    fn spread_leniently(&mut self, lone: Id, params: &Params, is_lenient: bool) -> Option<Vec<Id>> {
        is_lenient.then_some(())?;
        if let Some(elements) = self.elements_of(lone) {
            return Some(elements);
        }
        if self.is_careful()
            || params.positional() != params.required.into()
            || self.key_of(lone).is_some_and(|key| key != ClassKey::ARRAY)
        {
            return None;
        }
        self.require_key(lone, ClassKey::ARRAY);
        Some((0..params.required.into()).map(|index| self.element(lone, index)).collect())
    }

    pub(super) fn call_super(&mut self, op: Op, site: &Site, values: Vec<Id>) -> Id {
        let block = match self.block_argument(site) {
            Ok(block) => block,
            unconverted => return self.super_generically(site, &values, unconverted),
        };
        let (receiver, arguments) = (self.get(SELF), self.arguments(site, values.clone(), block));
        let call = Call { site, op, receiver, arguments, operands: (receiver, values) };
        let Some(running) = self.running_method(site).filter(|running| matches!(running.body, MethodBody::Code(_)))
        else {
            return self.generic(&call);
        };
        self.assume(Change::Method(running.original_name));
        self.by_class(&call, |this, key| {
            let class = this.cx.class_at(key.class_index());
            let target = this.cx.super_target(site.code, class, running).filter(|_| class.inherits(running.definer));
            this.built.referenced.extend(target.map(Method::value));
            target
                .map_or_else(|| None, |target| Some(this.call_method(&call, key, target)))
                .unwrap_or_else(|| this.generic(&call))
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
        self.check(test, Reason::Unseen);
        self.built.referenced.push(seen);
        seen.downcast::<MethodEntry>()
    }

    fn super_generically(&mut self, site: &Site, values: &[Id], block: Result<BlockSource, Unconverted>) -> Id {
        let (unconverted, block) =
            block.map_or_else(|unconverted| unconverted, |block| (self.constant(Value::UNSET), block));
        let mut written = Vec::new();
        let (frame, block) = (self.expose(self.here(), &mut written), self.block_address(block, &mut written));
        [Counter::Send, Counter::SendDynamic].into_iter().for_each(|counter| self.count(counter));
        let arguments = [self.address(site), frame, self.outgoing(&[values, &[unconverted]].concat()), block];
        self.call_runtime(Callee::Dynamic, written, runtime::call_super as _, &arguments)
    }
}
