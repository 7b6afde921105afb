//! `return`, `break`, `next`, `redo` and `retry`, and what they run on their way out.

use std::rc::Rc;

use ruby_prism::{ArgumentsNode, StatementsNode};

use super::call::nodes_of;
use super::emit::Label;
use super::{Compiler, Dest};
use crate::Value;
use crate::bytecode::{BodyKind, CallInfo, Helper, Opcode, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Return,
    Break,
    Next,
}

/// Something that encloses the code being compiled.
#[derive(Clone)]
pub(super) struct Exit<'pr> {
    kind: ExitKind<'pr>,
    /// The handler outside it.
    outer_handler: Option<Label>,
}

#[derive(Clone)]
pub(super) enum ExitKind<'pr> {
    Loop {
        done: Label,
        next: Label,
        redo: Label,
        dest: Dest,
    },
    Ensure(Rc<Option<StatementsNode<'pr>>>),
    /// A running handler, with the `$!` to restore, and where `retry` goes.
    Handler(Register, Option<Label>),
}

impl<'pr> Compiler<'pr> {
    pub(super) fn inside<T>(
        &mut self,
        kind: ExitKind<'pr>,
        handler: Option<Label>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer_handler = std::mem::replace(&mut self.unit.handler, handler);
        self.unit.exits.push(Exit { kind, outer_handler });
        let result = work(self);
        self.unit.exits.pop();
        self.unit.handler = outer_handler;
        result
    }

    /// Compiles what leaving all but the outermost `kept` exits runs, and then `finish`, outside them.
    pub(super) fn leaving(&mut self, kept: usize, finish: impl FnOnce(&mut Self)) {
        let (left, handler) = (self.unit.exits[kept..].to_vec(), self.unit.handler);
        for exit in left.iter().rev() {
            self.allowance.take_step();
            self.unit.exits.pop();
            self.unit.handler = exit.outer_handler;
            match &exit.kind {
                ExitKind::Ensure(clause) => _ = (**clause).as_ref().inspect(|it| self.ensure_clause(it)),
                ExitKind::Handler(old_error, _) => {
                    self.scoped(|this| this.helper_on(None, Helper::LeaveHandler, *old_error, 1))
                }
                ExitKind::Loop { .. } => {}
            }
        }
        finish(self);
        self.unit.exits.extend(left);
        self.unit.handler = handler;
    }

    /// The value that a jump carries, safe from the `ensure` clauses on its way.
    fn carried(&mut self, arguments: Option<ArgumentsNode<'pr>>) -> Register {
        match &nodes_of(arguments)[..] {
            [] => self.immediate(Value::NIL),
            [lone] if self.unit.exits.is_empty() => self.operand(lone),
            [lone] => self.fresh(lone),
            several => {
                let array = self.temporary();
                self.array(several, Some(array));
                array
            }
        }
    }

    pub(super) fn leave_method(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        if arguments.is_some() && self.unit.body.kind == BodyKind::File {
            let message = "argument of top-level return is ignored".into();
            self.warnings.push(super::Warning { line: self.unit.line, message, is_verbose: false });
        }
        let value = self.carried(arguments);
        self.return_with(value);
    }

    /// What a class's body that holds a jump out of it gives: which jump it made, or nil, and the value.
    pub(super) fn outcome(&mut self, jump: Option<Jump>, value: Register) -> Register {
        let kind = self.immediate(jump.map_or(Value::NIL, |jump| Value::fixnum(jump as i64)));
        let pair = self.window(&[kind, value]);
        self.emit(Opcode::NewArray, pair, 2, pair, 0);
        pair
    }

    fn leave_class_body(&mut self, jump: Jump, value: Register) {
        if !self.unit.outward_jumps.contains(&jump) {
            self.unit.outward_jumps.push(jump);
        }
        let outcome = self.outcome(Some(jump), value);
        self.leaving(0, |this| this.emit_return(outcome));
    }

    /// Runs the class's body that was compiled last, and finishes the jump that it may have begun.
    pub(super) fn run_class_body(&mut self, dest: Dest, helper: Helper, child: u32, operands: &[Register]) {
        let jumps = std::mem::take(&mut self.child_jumps);
        if jumps.is_empty() {
            return self.run_child(dest, helper, child, operands);
        }
        let pair = self.temporary();
        self.run_child(Some(pair), helper, child, operands);
        let [made, value] = ["first", "last"].map(|end| self.send(pair, end, CallInfo::PRIMITIVE, &[]));
        for jump in jumps {
            let (kind, is_other) = (self.number(jump as usize), self.label());
            let is_it = self.send(made, "equal?", CallInfo::PRIMITIVE, &[kind]);
            self.branch(Opcode::JumpUnless, is_it, is_other);
            match jump {
                Jump::Return => self.return_with(value),
                _ => self.leave_loop_with(value, jump == Jump::Break),
            }
            self.place(is_other);
        }
        self.copy(dest, value);
    }

    fn return_with(&mut self, value: Register) {
        if self.unit.body.kind == BodyKind::Class {
            return self.leave_class_body(Jump::Return, value);
        }
        let is_far = matches!(self.unit.body.kind, BodyKind::Block | BodyKind::Eval);
        if is_far {
            // Whether it may leave at all is known only when it runs, so its handlers run the ensure clauses.
            self.unit.body.has_far_return = true;
            return self.emit(Opcode::FarReturn, 0, 0, value, 0);
        }
        self.leaving(0, |this| this.emit_return(value));
    }

    fn innermost_loop(&self) -> Option<(usize, Label, Label, Label, Dest)> {
        self.unit.exits.iter().enumerate().rev().find_map(|(at, exit)| match exit.kind {
            ExitKind::Loop { done, next, redo, dest } => Some((at + 1, done, next, redo, dest)),
            _ => None,
        })
    }

    pub(super) fn leave_loop(&mut self, arguments: Option<ArgumentsNode<'pr>>, is_break: bool) {
        let value = self.carried(arguments);
        self.leave_loop_with(value, is_break);
    }

    fn leave_loop_with(&mut self, value: Register, is_break: bool) {
        match self.innermost_loop() {
            Some((kept, done, next, _, dest)) => self.leaving(kept, |this| {
                this.copy(dest.filter(|_| is_break), value);
                this.jump(if is_break { done } else { next });
            }),
            None if self.unit.body.kind == BodyKind::Class => {
                self.leave_class_body(if is_break { Jump::Break } else { Jump::Next }, value)
            }
            None if self.unit.body.kind != BodyKind::Block => {
                self.fail(if is_break { "Invalid break" } else { "Invalid next" })
            }
            None if is_break => {
                self.unit.body.has_break = true;
                self.emit(Opcode::Break, 0, 0, value, 0);
            }
            None => self.leaving(0, |this| this.emit_return(value)),
        }
    }

    pub(super) fn redo(&mut self) {
        match self
            .innermost_loop()
            .map(|(kept, _, _, redo, _)| (kept, redo))
            .or(self.unit.start.map(|start| (0, start)))
        {
            Some((kept, target)) => self.leaving(kept, |this| this.jump(target)),
            None => self.fail("Invalid redo"),
        }
    }

    pub(super) fn retry(&mut self) {
        let start_of = |(at, exit): (usize, &Exit)| {
            if let ExitKind::Handler(_, start) = exit.kind { Some((at, start?)) } else { None }
        };
        match self.unit.exits.iter().enumerate().rev().find_map(start_of) {
            Some((kept, start)) => self.leaving(kept, |this| this.jump(start)),
            None => self.fail("Invalid retry without rescue"),
        }
    }
}
