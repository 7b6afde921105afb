//! Takes the snapshot: answers beforehand the questions that a profile says the frontend will ask.
//!
//! Nothing here bears on what is compiled. A question that it misses only costs a round trip.

use std::collections::VecDeque;

use lazuli_interp::abi::caches::Question;
use lazuli_interp::abi::{
    self, BlockArg, ClassKey, Core, Helper, Instruction, Intrinsic, Layout, Opcode, Settled, Sym, Value, seen, sym,
};

use super::{Code, CodeProfile, IvarProfile, Method, MethodBody, SiteProfile, Vm};
use crate::runtime::history::CompileHistory;

impl Vm<'_> {
    /// The profile of a job's code, and of the callees that `may_inline`, nearest first, up to so many instructions.
    pub fn take_snapshot(&mut self, roots: &[Code], mut budget: usize, may_inline: impl Fn(Code) -> bool) {
        for key in [ClassKey::FIXNUM, ClassKey::STRING, ClassKey::ARRAY, ClassKey::HASH] {
            self.class(key.class_index());
        }
        let mut queue: VecDeque<_> = roots.iter().copied().collect();
        let mut queued = roots.to_vec();
        while let Some(code) = queue.pop_front() {
            let profile = self.profile(code);
            for callee in self.callees(&profile) {
                let size = callee.body().ops.len();
                if size <= budget && may_inline(callee) && !queued.contains(&callee) {
                    budget -= size;
                    queued.push(callee);
                    queue.push_back(callee);
                }
            }
        }
    }

    fn callees(&mut self, profile: &CodeProfile) -> Vec<Code> {
        let mut found = Vec::new();
        for op in profile.code.body().ops.iter().filter(|op| op.code.has_call()) {
            let site = &profile.sites[op.x as usize];
            for key in site.likely_keys() {
                found.extend(self.target(site, op.code, key).and_then(Method::code));
            }
            if let (BlockArg::Literal(child), 1..) = (site.block, site.calls) {
                found.push(self.block(site.code, child));
            }
            if !profile.code.body().is_hidden() {
                found.extend(&site.blocks.items);
            }
        }
        found
    }

    fn target(&mut self, site: &SiteProfile, opcode: Opcode, key: ClassKey) -> Option<Method> {
        match opcode {
            Opcode::Super => self.super_target(site.code, key.class_index(), site.running?),
            Opcode::Yield => None,
            _ => self.resolve(site.code, site.index, key, site.name).found,
        }
    }

    pub(super) fn method_handle(&mut self, method: abi::Method) -> Method {
        let method = self.handle(method);
        if let Some(code) = method.code() {
            self.summary(code);
        }
        method
    }

    pub(super) fn gather_value(&mut self, value: Value) {
        if value.is_cell() {
            self.object(value);
        } else {
            self.keep(value);
        }
    }

    /// What compiling the instructions that have run takes.
    pub(super) fn gather(&mut self, profile: &CodeProfile) {
        let code = profile.code;
        // Once a caller that inlines it is installed, it may never be called again.
        CompileHistory::of(self.cx, code.open(self.cx)).inlined_by.set(Some(self.ticket));
        self.kept.values.extend(profile.final_class.into_iter().chain(profile.constants.iter().map(|it| it.kept)));
        let mut last_class = None;
        for op in (0..code.body().ops.len() as u32).map(|pc| profile.op(pc)) {
            for (_, operand) in
                op.operands().into_iter().filter(|&(role, it)| role == abi::Role::Operand && it & abi::LITERAL != 0)
            {
                self.gather_literal(profile, (operand ^ abi::LITERAL).into());
            }
            match op.code {
                Opcode::Load | Opcode::NewString => self.gather_literal(profile, op.x),
                Opcode::GetIvar => self.gather_variable(profile, &profile.ivars[op.x as usize], false),
                Opcode::SetIvar => self.gather_variable(profile, &profile.ivars[op.x as usize], true),
                Opcode::GetOnce => self.gather_value(profile.constants[op.x as usize].kept),
                Opcode::GetConstant | Opcode::GetScoped => {
                    let (name, base) =
                        (profile.constants[op.x as usize].name, last_class.filter(|_| op.code == Opcode::GetScoped));
                    last_class = match self.constant(code, base, name) {
                        Settled::Value(value) if value.is_cell() => self.object(value).class,
                        _ => None,
                    };
                }
                Opcode::GetBlockParameter => _ = self.method(Core::Proc as u32, sym::CALL),
                Opcode::Helper => self.gather_helper(Helper::ALL[op.x as usize]),
                Opcode::Not if !self.is_defined_by_script(sym::NOT) => {}
                opcode if opcode.has_call() => self.gather_call(profile, op, last_class),
                _ => {}
            }
        }
    }

    fn gather_literal(&mut self, profile: &CodeProfile, index: u32) {
        let literal = profile.literals[index as usize];
        if literal.is_cell() {
            self.object(literal);
        }
    }

    fn gather_helper(&mut self, helper: Helper) {
        let made = match helper {
            Helper::NewRange => Core::Range,
            Helper::Lambda => Core::Proc,
            _ => return,
        };
        let class = self.class(made as u32).handle;
        self.instances(class);
    }

    fn gather_variable(&mut self, profile: &CodeProfile, seen: &IvarProfile, is_store: bool) {
        let name = seen.name;
        self.is_visible(name);
        for &layout in seen.layouts.items.iter().filter(|&&layout| layout != Layout::NONE) {
            if is_store {
                self.transition(layout, name);
            } else {
                self.slot(layout, name);
            }
        }
        let is_of_others = seen.layouts.items.contains(&Layout::NONE);
        if is_of_others && let Some(class) = profile.final_class {
            self.object(class);
            self.holder(class, name);
        }
        if is_of_others || seen.layouts.has_overflowed {
            self.cache(if is_store { Question::SetIvar(name) } else { Question::GetIvar(name) });
        }
    }

    /// `last_class` is the class that the code has last named, which is often what the call is about.
    fn gather_call(&mut self, profile: &CodeProfile, op: Instruction, last_class: Option<super::Class>) {
        let (site, op) = (&profile.sites[op.x as usize], Instruction { seen: op.seen & !seen::THROWN, ..op });
        if site.calls == 0 && op.seen == 0 {
            return;
        }
        if let BlockArg::Literal(child) = site.block
            && self.block(site.code, child).body().is_symbol_block
        {
            self.method(Core::Symbol as u32, sym::TO_PROC);
        }
        for &block in &site.blocks.items {
            self.summary(block);
        }
        if site.receivers.has_overflowed {
            site.cache().inspect(|&question| _ = self.cache(question));
            for key in site.keys() {
                if self
                    .target(site, op.code, key)
                    .is_some_and(|method| method.builtin().is_some_and(|it| it.intrinsic.is_some()))
                {
                    self.cache(Question::Method { name: site.name, may_be_private: site.may_be_private() });
                }
            }
        }
        for key in site.keys_with_fast_paths(op) {
            match self.target(site, op.code, key).map(Method::body) {
                Some(MethodBody::Reader(name)) => {
                    self.gather_variable(profile, &IvarProfile { name, ..site.ivar.clone() }, false)
                }
                Some(MethodBody::Writer(name)) => {
                    self.gather_variable(profile, &IvarProfile { name, ..site.ivar.clone() }, true)
                }
                Some(MethodBody::Builtin(builtin)) => {
                    builtin.intrinsic.inspect(|&intrinsic| self.gather_intrinsic(intrinsic, key, last_class));
                }
                _ => {}
            }
        }
    }

    fn gather_intrinsic(&mut self, intrinsic: Intrinsic, key: ClassKey, last_class: Option<super::Class>) {
        let class = self.class(key.class_index());
        let names: &[Sym] = match intrinsic {
            Intrinsic::HashAt => &[sym::DEFAULT],
            Intrinsic::NotEqual | Intrinsic::CaseEqual => &[sym::EQUAL],
            Intrinsic::Dup => &[sym::INITIALIZE_DUP, sym::INITIALIZE_COPY],
            Intrinsic::RespondTo => &[sym::RESPOND_TO_MISSING],
            _ => &[],
        };
        for &name in names {
            self.method(key.class_index(), name);
        }
        let attached = class.attached.filter(|_| key.kind() == abi::Kind::Class).and_then(|it| self.object(it).class);
        match (intrinsic, attached, last_class) {
            (Intrinsic::New, Some(attached), _) => _ = self.instances(attached),
            (Intrinsic::ModuleCaseEqual, Some(attached), _) => _ = self.cache(Question::IsA(attached.index())),
            (Intrinsic::IsA, _, Some(ancestor)) => _ = self.inherits(class.handle, ancestor),
            (Intrinsic::ClassOf, ..) => _ = self.object(class.real.value()),
            _ => {}
        }
    }
}
