//! What each instruction builds.

use lazuli_interp::abi::{
    self, ClassKey, Core, Effects, FrameUse, Helper, Instruction, Intrinsic, Kind, Opcode, Role, SELF, Settled, Sym,
    Value, context, seen, sym,
};

use super::calling::Callee;
use super::{Builder, DEAD};
use crate::hir::frame_state::{Form, Reason};
use crate::hir::types::{self, Type};
use crate::hir::{Field, Id, Regions, Rep, Target, Width};
use crate::profile::{ConstantProfile, Method, SiteProfile};
use crate::runtime::assumption::Assumption;
use crate::runtime::function;
use crate::stats::Topic;

impl Builder<'_> {
    pub(super) fn instruction(&mut self, op: Instruction) {
        let op = Instruction { seen: op.seen & !seen::THROWN, ..op };
        self.forget_old_types();
        let value = if op.code.has_call() { self.call_instruction(op) } else { self.other_instruction(op) };
        let breaks = std::mem::take(&mut self.walk_here().breaks);
        let value = self.join_with(value, breaks);
        self.frame_mut().passes = None;
        if let Some(register) = op.written().filter(|_| self.is_alive()) {
            self.set_local(self.here(), register, value);
        }
        self.adopt_identified_floats();
    }

    fn call_instruction(&mut self, op: Instruction) -> Id {
        let profile = self.frame().info.profile.clone();
        let site = &profile.sites[op.x as usize];
        let values = match op.code {
            Opcode::SetIndex => vec![self.get(op.c), self.get(op.a)],
            code if code.is_binary() => vec![self.get(op.c)],
            _ => self.window(op.c, site.count),
        };
        match op.code {
            Opcode::Yield => return self.yield_instruction(site, values),
            Opcode::Super => return self.call_super(op, site, values),
            _ => {}
        }
        let receiver = self.get(op.b);
        match op.code {
            Opcode::Allocate => self.allocate_instance(site, receiver),
            Opcode::Stringify if self.key_of(receiver).is_some_and(|key| key.kind() == Kind::String) => receiver,
            Opcode::Stringify if op.seen == seen::IDENTITY && site.calls == 0 && !self.is_careful() => {
                self.require_kind(receiver, Kind::String);
                receiver
            }
            Opcode::Stringify => self.stringify(op, site, receiver),
            Opcode::Not if self.is_never_redefined(sym::NOT) => self.is_kind(receiver, types::NIL | types::FALSE),
            _ => self.send(op, site, receiver, values),
        }
    }

    /// A fixnum or a Symbol stays as it is, where the helper that joins the parts can spell it.
    fn stringify(&mut self, op: Instruction, site: &SiteProfile, value: Id) -> Id {
        let value = self.with_real_integer(value);
        let mut seen: Vec<_> = self.key_of(value).map_or_else(|| site.keys().collect(), |key| vec![key]);
        let seen_count = seen.len();
        seen.retain(|&key| {
            op.c != 0
                && matches!(key, ClassKey::FIXNUM | ClassKey::SYMBOL)
                && self
                    .assume_target(site, key, site.name)
                    .is_some_and(|it| it.is_builtin() && it.original_name() == sym::TO_S)
        });
        let is_complete = !seen.is_empty() && seen.len() == seen_count && !site.receivers.has_overflowed;
        if op.seen & seen::IDENTITY != 0 && self.key_of(value).is_none() {
            seen.push(ClassKey::STRING);
        }
        let require = |this: &mut Self, key| match key {
            ClassKey::STRING => this.require_kind(value, Kind::String),
            _ => this.require_key(value, key),
        };
        let slow = |this: &mut Self| {
            let arguments = [this.word(site.address), this.tagged(value)];
            this.call_runtime(Callee::Dynamic, Vec::new(), function!(stringify), &arguments)
        };
        self.cases(&seen, is_complete, require, |_, _| value, slow)
    }

    pub(super) fn is_never_redefined(&mut self, name: Sym) -> bool {
        let is_intact = !self.vm.is_defined_by_script(name);
        if is_intact {
            self.assume(Assumption::NeverDefined(name));
        }
        is_intact
    }

    fn other_instruction(&mut self, op: Instruction) -> Id {
        let profile = self.frame().info.profile.clone();
        match op.code {
            Opcode::Move => self.get(op.c),
            Opcode::Load => self.literal(op.x),
            Opcode::NewString => self.new_virtual(
                Form::Literal { template: profile.literals[op.x as usize], is_chilled: op.b != 0 },
                Vec::new(),
            ),
            Opcode::NewArray => {
                let elements = self.window(op.c, op.b);
                self.new_array(elements)
            }
            Opcode::GetOuter => {
                let frame = self.outer_frame(op.b.into());
                self.local(frame, op.x as u16)
            }
            Opcode::GetBlockParameter => self.block_parameter(op),
            Opcode::GetIvar => {
                let (cache, this) = (&profile.ivars[op.x as usize], self.get(SELF));
                self.get_ivar(this, cache.name, cache)
            }
            Opcode::SetIvar => {
                let (cache, this, value) = (&profile.ivars[op.x as usize], self.get(SELF), self.get(op.c));
                self.set_ivar(this, cache.name, cache, value)
            }
            Opcode::GetConstant => self.get_constant(&profile.constants[op.x as usize], None),
            Opcode::GetScoped => {
                let base = self.get(op.b);
                self.get_constant(&profile.constants[op.x as usize], Some(base))
            }
            Opcode::GetOnce => match profile.constants[op.x as usize] {
                ConstantProfile { kept: Value::UNSET, value_address, .. } => {
                    let address = self.word(value_address);
                    let value = self.get_value(Field::Raw(Width::I64, 0), address);
                    self.typed(value, Type::ANY)
                }
                ConstantProfile { kept, .. } => self.constant(kept),
            },
            Opcode::ToAry => {
                let value = self.get(op.b);
                self.as_array(value, op, |this| {
                    let value = this.tagged(value);
                    this.call_runtime(Callee::None, Vec::new(), function!(to_ary), &[value])
                })
            }
            Opcode::Element => {
                let array = self.get(op.b);
                self.element(array, op.x as usize)
            }
            Opcode::Helper => {
                let values = self.window(op.c, op.b);
                let helper = Helper::ALL[op.x as usize];
                self.special_helper(helper, op, &values).unwrap_or_else(|| self.call_helper(helper, &values))
            }
            Opcode::Catch => {
                self.state.snapshot = None;
                self.call_leaf(function!(take_thrown), &[])
            }
            _ => {
                self.statement(op);
                DEAD
            }
        }
    }

    /// The instructions that have no result.
    fn statement(&mut self, op: Instruction) {
        let operand = op.operands().into_iter().find(|(role, _)| matches!(role, Role::Read | Role::Operand));
        let value = operand.map_or(DEAD, |(_, operand)| self.get(operand));
        match op.code {
            Opcode::SetOuter => {
                let frame = self.outer_frame(op.b.into());
                self.set_local(frame, op.x as u16, value);
            }
            Opcode::SetOnce => {
                let code = self.code();
                let arguments = [
                    self.word(self.profile().constants[op.x as usize].address),
                    self.pointer(code),
                    self.tagged(value),
                ];
                self.call_leaf(function!(set_once), &arguments);
                self.changed(Regions::empty());
            }
            Opcode::Jump => self.jump_to(op.y),
            Opcode::Repeat => self.go_back(op.y),
            Opcode::JumpIf | Opcode::JumpUnless | Opcode::JumpIfNil | Opcode::JumpIfSet => {
                self.conditional_jump(op, value)
            }
            Opcode::Return => self.return_from(self.state.frames.len() - 1, value),
            Opcode::FarReturn | Opcode::Break => self.leave_block(value, op.code == Opcode::Break),
            Opcode::Rethrow => self.rethrow(value),
            code => unreachable!("{code:?} has a result"),
        }
    }

    fn jump_to(&mut self, target: u32) {
        if self.is_alive() {
            let state = self.take_state();
            self.walk_here().pending.entry(target).or_default().push(state);
        }
    }

    fn conditional_jump(&mut self, op: Instruction, value: Id) {
        let (kinds, jumps_if_so) = match op.code {
            Opcode::JumpIf => (types::NIL | types::FALSE, false),
            Opcode::JumpUnless => (types::NIL | types::FALSE, true),
            Opcode::JumpIfNil => (types::NIL, true),
            _ => (types::UNSET, false),
        };
        let is_so = self.is_kind(value, kinds);
        let (jumps, stays) = if jumps_if_so { (is_so, self.not(is_so)) } else { (self.not(is_so), is_so) };
        // A loop that is entered in the middle has often not ended yet, and is sure to.
        let ends_loop = self.frame().info.flow.leaves_loop(self.frame().pc, op.y);
        if self.truth_of(is_so).is_none() && self.skips_unseen() && !ends_loop {
            match op.seen {
                seen::TAKEN => self.check(jumps, Reason::Path),
                seen::NOT_TAKEN => self.check(stays, Reason::Path),
                0 => _ = self.exit(Reason::Path),
                _ => {}
            }
        }
        let jumping = self.branch(stays, false);
        self.aside(jumping, |this| this.jump_to(op.y));
    }

    fn block_parameter(&mut self, op: Instruction) -> Id {
        let (frame, register) = (self.outer_frame(op.b.into()), op.x as u16);
        let (value, block) = (self.local(frame, register), self.block_of(frame));
        let may_yield =
            op.c != 0 && !self.profile().has_refinements && self.assume_builtin(Core::Proc as u32, sym::CALL);
        let make_proc = |this: &mut Self| {
            if may_yield {
                return this.constant(Value::UNSET);
            }
            let mut written = Vec::new();
            let arguments = [this.expose(frame, &mut written), this.word(register)];
            this.call_runtime(Callee::None, written, function!(block_parameter), &arguments)
        };
        let from_block = |this: &mut Self| {
            let has_block = this.has_block(block);
            this.choose(has_block, make_proc, |this| this.constant(Value::NIL))
        };
        let is_unset = self.is_kind(value, types::UNSET);
        self.choose(is_unset, from_block, |_| value)
    }

    fn get_constant(&mut self, cache: &ConstantProfile, base: Option<Id>) -> Id {
        let (code, name, known_base) = (self.code(), cache.name, base.map(|base| self.class_in(base)));
        if known_base != Some(None) {
            let base = known_base.flatten();
            let found = self.vm.constant(code, base, name);
            // Once a constant has been loaded, the code is compiled again for its value.
            if found != Settled::No {
                self.assume(Assumption::Constant { code, base, name, found });
            }
            if let Settled::Value(value) = found {
                return self.constant(value);
            }
        }
        let base = base.map_or(self.constant(Value::UNSET), |base| self.tagged(base));
        let arguments = [self.word(cache.address), self.pointer(code), base];
        self.call_runtime(Callee::None, Vec::new(), function!(get_constant), &arguments)
    }

    fn allocate_instance(&mut self, site: &SiteProfile, receiver: Id) -> Id {
        let each = |this: &mut Self, key: ClassKey| {
            let attached = this.vm.class(key.class_index()).attached.filter(|_| key.kind() == Kind::Class);
            let is_new = |method: &Method| {
                site.may_call(*method) && method.builtin().is_some_and(|it| it.intrinsic == Some(Intrinsic::New))
            };
            match (
                this.assume_target(site, key, site.name).filter(is_new),
                attached.and_then(|it| this.vm.object(it).class),
            ) {
                (None, _) => Some(this.constant(Value::UNSET)),
                // The singleton classes of its instances have the same key, but those cannot be instantiated.
                (_, Some(class)) if this.vm.instances(class).are_plain => {
                    let expected = this.constant(class.value());
                    let is_it = this.identical(receiver, expected);
                    this.check(is_it, Reason::Operand);
                    this.new_object(class)
                }
                _ => None,
            }
        };
        let slow = |this: &mut Self| {
            this.count_at(Topic::Allocation, |_| {
                "an instance is made of a class that is not plain, or not known".into()
            });
            let arguments = [this.word(site.address), this.tagged(receiver)];
            let object = this.call_runtime(Callee::None, Vec::new(), function!(allocate), &arguments);
            this.typed(object, Type::ANY)
        };
        let each = |this: &mut Self, key| {
            let is_known = this.constant_of(receiver).is_some() || !this.is_careful();
            is_known.then(|| each(this, key)).flatten().unwrap_or_else(|| slow(this))
        };
        if let Some(key) = self.key_of(receiver) {
            return each(self, key);
        }
        let keys: Vec<_> = site.likely_keys().collect();
        self.cases(&keys, !site.receivers.has_overflowed, |this, key| this.require_key(receiver, key), each, slow)
    }

    /// `value` if it is an Array, as the profile says it has been, and otherwise what `slow` makes of it.
    fn as_array(&mut self, value: Id, op: Instruction, slow: impl FnOnce(&mut Self) -> Id) -> Id {
        if self.key_of(value) == Some(ClassKey::ARRAY) {
            return value;
        }
        let keys =
            if op.seen & seen::ARRAY != 0 && self.form_of(value).is_none() { &[ClassKey::ARRAY][..] } else { &[] };
        self.cases(
            keys,
            op.seen == seen::ARRAY && !keys.is_empty(),
            |this, key| this.require_key(value, key),
            |_, _| value,
            slow,
        )
    }

    pub(super) fn call_helper(&mut self, helper: Helper, values: &[Id]) -> Id {
        let made = match helper {
            Helper::Interpolate => Some((ClassKey::STRING, "a String is interpolated")),
            Helper::NewHash | Helper::NewRecord => {
                Some((ClassKey::HASH, "a new Hash is large, or has keys other than Symbols"))
            }
            Helper::Rest => Some((ClassKey::ARRAY, "a new Array takes the rest of another")),
            Helper::Lambda => Some((ClassKey::PROC, "a lambda is made")),
            _ => None,
        };
        made.inspect(|&(_, what)| self.count_at(Topic::Allocation, move |_| what.into()));
        let mut written = Vec::new();
        let frame =
            if helper.frame_use() == FrameUse::None { self.word(0) } else { self.expose(self.here(), &mut written) };
        let uses_self = helper.frame_use() != FrameUse::None || matches!(helper, Helper::HasIvar | Helper::HasMethod);
        let this = if uses_self { self.get(SELF) } else { DEAD };
        let (which, code) = (self.word((helper as usize) << 32 | values.len()), self.pointer(self.code()));
        let arguments = [which, code, self.tagged(this), frame, self.outgoing(values)];
        let result = match helper.effects() {
            Effects::Any => self.call_runtime(Callee::None, written, function!(helper), &arguments),
            Effects::Leaf => self.call_quietly(Target::Runtime(function!(helper)), Regions::all(), &arguments),
            Effects::Pure => self.call_leaf(function!(helper), &arguments),
        };
        if helper.effects() == Effects::Leaf {
            self.changed(Regions::empty());
        }
        made.map_or(result, |(key, _)| self.made_with_key(result, key))
    }

    /// The helpers that have code of their own, where it applies.
    fn special_helper(&mut self, helper: Helper, op: Instruction, values: &[Id]) -> Option<Id> {
        let number = |this: &Self, index: usize| Some(this.constant_of(values[index])?.as_fixnum()? as usize);
        match helper {
            Helper::Splat => Some(self.as_array(values[0], op, |this| this.call_helper(helper, values))),
            Helper::NewRange => self.new_range(op, values),
            Helper::NewHash | Helper::NewRecord => self.virtual_record(&self.known_entries(values)?),
            Helper::HashInsert => self.store_entries(values[0], &self.known_entries(&values[1..])?),
            Helper::Keywords => match self.entries_of(values[0]) {
                Some(entries) => self.virtual_record(&entries),
                None => {
                    let is_nil = self.is_kind(values[0], types::NIL);
                    Some(self.choose(is_nil, |this| this.constant(Value::NIL), |this| this.call_helper(helper, values)))
                }
            },
            Helper::HashMerge if self.type_of(values[1]).is(types::NIL) => Some(values[0]),
            Helper::HashMerge => self.store_entries(values[0], &self.entries_of(values[1])?),
            Helper::Lambda => self.new_closure(self.vm.block(self.code(), number(self, 0)? as u32), true),
            Helper::RescueMatches => {
                let [class] = self.elements_of(values[0])?[..] else { return None };
                let class = self.class_in(class)?;
                let test =
                    self.assume_method(self.vm.object(class.value()).key.class_index(), sym::CASE_EQUAL)?.builtin()?;
                (test.intrinsic == Some(Intrinsic::ModuleCaseEqual)).then(|| self.is_instance(values[1], class))
            }
            Helper::EnterHandler => self.form_of(values[0]).is_some().then(|| {
                let cx = self.argument(0, Rep::Word);
                self.get_value(Field::Raw(Width::I64, context::CURRENT_ERROR), cx)
            }),
            Helper::LeaveHandler => {
                let (cx, old) = (self.argument(0, Rep::Word), self.tagged(values[0]));
                self.initialize(cx, context::CURRENT_ERROR, old);
                self.changed(Regions::empty());
                Some(self.constant(Value::NIL))
            }
            Helper::HasIvar => {
                let name = self.constant_of(values[0])?.as_symbol()?;
                Some(self.has_ivar(name, |this| this.call_helper(helper, values)))
            }
            Helper::HasBlock => {
                let block = self.home_block();
                Some(self.has_block(block))
            }
            Helper::Rest => {
                let (all, before, after) = (self.elements_of(values[0])?, number(self, 1)?, number(self, 2)?);
                Some(self.new_array(all.get(before..all.len().saturating_sub(after)).unwrap_or_default().to_vec()))
            }
            Helper::ArrayAppend => self.append_to_virtual(values[0], &values[1..]),
            Helper::ArrayConcat => self.append_to_virtual(values[0], &self.elements_of(values[1])?),
            Helper::GetGlobal | Helper::SetGlobal => {
                let global = self.vm.global(self.constant_of(values[0])?.as_symbol()?)?;
                let cell = self.pointer(global.cell);
                let Some(&value) = values.get(1) else { return Some(self.get_value(Field::Global, cell)) };
                global.has_plain_store.then(|| {
                    self.set_value(Field::Global, cell, &[cell], value);
                    value
                })
            }
            _ => None,
        }
    }

    pub(super) fn append_to_virtual(&mut self, array: Id, values: &[Id]) -> Option<Id> {
        let elements = [&self.elements_of(array)?[..], values].concat();
        (elements.len() <= abi::array::MAX_INLINE && self.reshape(array, Form::Array, elements)).then_some(array)
    }

    fn new_range(&mut self, op: Instruction, values: &[Id]) -> Option<Id> {
        if op.seen == seen::INTEGERS && !self.is_careful() {
            values[..2].iter().for_each(|&end| self.require_key(end, ClassKey::FIXNUM));
        }
        let [begin, end] = [values[0], values[1]].map(|end| self.type_of(end));
        (begin.is(types::FIXNUM) && end.is(types::FIXNUM) || begin.is(types::NIL) || end.is(types::NIL))
            .then_some(())?;
        let template = self.vm.instances(self.vm.class(Core::Range as u32).handle).template;
        Some(self.new_virtual(
            Form::Object { key: ClassKey::RANGE, layout: template.layout.frozen(), bytes: template.bytes },
            values.to_vec(),
        ))
    }
}
