//! Conditions, loops, jumps and handlers.
//!
//! An `ensure` clause is compiled again on each way out, so that nothing is paid until something is thrown.

use std::rc::Rc;

use ruby_prism::{ArgumentsNode, BeginNode, CaseNode, Node, RescueNode, StatementsNode};

use super::call::nodes_of;
use super::emit::{Label, ascii};
use super::expression::lone_statement;
use super::{Compiler, Dest, on_node};
use crate::bytecode::{BodyKind, CallInfo, Helper, Literal, MarkKind, Opcode, Register};
use crate::{Core, Value};

/// Something that encloses the code being compiled.
#[derive(Clone)]
pub(super) struct Exit<'pr> {
    kind: ExitKind<'pr>,
    /// The handler outside it.
    outer_handler: Option<Label>,
}

#[derive(Clone)]
enum ExitKind<'pr> {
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
    pub(super) fn control(&mut self, node: &Node<'pr>, dest: Dest) -> Option<()> {
        on_node!(node, |it| {
            as_if_node => Some(self.choose(&it.predicate(), it.statements().map(|it| it.as_node()), it.subsequent(), dest)),
            as_unless_node => Some({
                self.choose(&it.predicate(), it.else_clause().map(|it| it.as_node()), it.statements().map(|it| it.as_node()), dest)
            }),
            as_and_node => Some(self.short_circuit(&it.left(), &it.right(), Opcode::JumpUnless, dest)),
            as_or_node => Some(self.short_circuit(&it.left(), &it.right(), Opcode::JumpIf, dest)),
            as_while_node => Some(self.repeat(&it.predicate(), true, it.is_begin_modifier(), it.statements(), dest)),
            as_until_node => Some(self.repeat(&it.predicate(), false, it.is_begin_modifier(), it.statements(), dest)),
            as_for_node => Some(self.for_loop(&it, dest)),
            as_case_node => Some(self.case(&it, dest)),
            as_flip_flop_node => Some(self.flip_flop(&it, dest)),
            as_begin_node => Some(self.begin(&it, dest)),
            as_rescue_modifier_node => Some(self.rescue_modifier(&it, dest)),
            as_return_node => Some(self.leave_method(it.arguments())),
            as_break_node => Some(self.leave_loop(it.arguments(), true)),
            as_next_node => Some(self.leave_loop(it.arguments(), false)),
            as_redo_node => Some(self.redo()),
            as_retry_node => Some(self.retry()),
        });
        None
    }

    /// Jumps forward to `target` if the node's truth is `truth`.
    pub(super) fn jump_when(&mut self, node: &Node<'pr>, truth: bool, target: Label) {
        self.descend(|this| this.test_and_jump(node, truth, target));
    }

    fn test_and_jump(&mut self, node: &Node<'pr>, truth: bool, target: Label) {
        if let Some(inner) = lone_statement(node) {
            return self.jump_when(&inner, truth, target);
        }
        let either = node.as_or_node().map(|it| (it.left(), it.right(), true));
        if let Some((left, right, decides)) =
            either.or_else(|| node.as_and_node().map(|it| (it.left(), it.right(), false)))
        {
            let decided = if decides == truth { target } else { self.label() };
            self.jump_when(&left, decides, decided);
            self.jump_when(&right, truth, target);
            return if decided != target {
                self.place(decided)
            };
        }
        match self.constant(node).map(|literal| !matches!(literal, Literal::Immediate(value) if !value.is_truthy())) {
            Some(known) if known == truth => self.jump(target),
            Some(_) => {}
            None => self.scoped(|this| {
                let tested = this.peek_block_parameter(node).unwrap_or_else(|| this.register(node));
                this.branch(if truth { Opcode::JumpIf } else { Opcode::JumpUnless }, tested, target);
            }),
        }
    }

    fn choose(&mut self, condition: &Node<'pr>, then: Option<Node<'pr>>, otherwise: Option<Node<'pr>>, dest: Dest) {
        let (is_false, done) = (self.label(), self.label());
        self.jump_when(condition, false, is_false);
        self.optional(then, dest);
        if otherwise.is_some() || dest.is_some() {
            self.jump(done);
        }
        self.place(is_false);
        match otherwise {
            Some(elsif) if elsif.as_if_node().is_some() => self.statement(&elsif, dest),
            _ => self.optional(otherwise, dest),
        }
        self.place(done);
    }

    fn short_circuit(&mut self, left: &Node<'pr>, right: &Node<'pr>, skip: Opcode, dest: Dest) {
        let done = self.label();
        match dest {
            Some(dest) => {
                self.expression(left, Some(dest));
                self.branch(skip, dest, done);
            }
            None => self.jump_when(left, skip == Opcode::JumpIf, done),
        }
        self.expression(right, dest);
        self.place(done);
    }

    fn inside<T>(&mut self, kind: ExitKind<'pr>, handler: Option<Label>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer_handler = std::mem::replace(&mut self.unit.handler, handler);
        self.unit.exits.push(Exit { kind, outer_handler });
        let result = work(self);
        self.unit.exits.pop();
        self.unit.handler = outer_handler;
        result
    }

    fn repeat(
        &mut self,
        condition: &Node<'pr>,
        truth: bool,
        runs_first: bool,
        body: Option<StatementsNode<'pr>>,
        dest: Dest,
    ) {
        let [done, next, redo, ended] = [(); 4].map(|()| self.label());
        let head = self.here();
        self.inside(ExitKind::Loop { done, next, redo, dest }, self.unit.handler, |this| {
            if !runs_first {
                this.jump_when(condition, !truth, ended);
            }
            this.place(redo);
            this.statements(body, None);
            this.place(next);
            if runs_first {
                this.jump_when(condition, !truth, ended);
            }
            this.jump(head);
        });
        self.place(ended);
        self.load_nil(dest);
        self.place(done);
    }

    fn case(&mut self, node: &CaseNode<'pr>, dest: Dest) {
        let (subject, done) = (node.predicate().map(|subject| self.fresh(&subject)), self.label());
        for clause in node.conditions().iter().filter_map(|it| it.as_when_node()) {
            let (matched, missed, patterns) = (self.label(), self.label(), clause.conditions());
            for (index, pattern) in patterns.iter().enumerate() {
                let is_last = index + 1 == patterns.len();
                self.scoped(|this| {
                    this.unit.line = pattern.location().start_line();
                    let result = this.test_when(&pattern, subject);
                    if is_last {
                        this.branch(Opcode::JumpUnless, result, missed)
                    } else {
                        this.branch(Opcode::JumpIf, result, matched)
                    }
                });
            }
            self.place(matched);
            self.statements(clause.statements(), dest);
            self.jump(done);
            self.place(missed);
        }
        self.optional(node.else_clause().map(|it| it.as_node()), dest);
        self.place(done);
    }

    fn test_when(&mut self, pattern: &Node<'pr>, subject: Option<Register>) -> Register {
        if pattern.as_splat_node().is_some() {
            let operands: Vec<_> = [self.fresh(pattern)].into_iter().chain(subject).collect();
            return self.ask(Helper::CaseMatches, &operands);
        }
        let pattern = match self.string_text(pattern) {
            Some(text) => self.literal(Literal::String(text)),
            None => self.operand(pattern),
        };
        match subject {
            Some(subject) => self.send(pattern, "===", CallInfo::FUNCTIONAL, &[subject]),
            None => self.in_register(pattern),
        }
    }

    fn flip_flop(&mut self, node: &ruby_prism::FlipFlopNode<'pr>, dest: Dest) {
        self.flip_flops += 1;
        let key = self.immediate(Value::fixnum(self.flip_flops));
        let [is_on, yes, no, done] = [(); 4].map(|()| self.label());
        let turn = |this: &mut Self, bound: Option<Node<'pr>>, unless: Label, state: bool| {
            match bound {
                Some(number) if number.as_integer_node().is_some() => {
                    let (number, line) = (this.register(&number), this.temporary());
                    this.read_named(Helper::GetGlobal, ascii("$."), Some(line));
                    let is_there = this.send(number, "==", 0, &[line]);
                    this.branch(Opcode::JumpUnless, is_there, unless);
                }
                Some(bound) => this.jump_when(&bound, false, unless),
                None => this.jump(unless),
            }
            let state = this.immediate(Value::bool(state));
            this.helper(None, Helper::FlipFlop, &[key, state]);
        };
        let state = self.ask(Helper::FlipFlop, &[key]);
        self.branch(Opcode::JumpIf, state, is_on);
        turn(self, node.left(), no, true);
        if node.is_exclude_end() {
            self.jump(yes);
        }
        self.place(is_on);
        turn(self, node.right(), yes, false);
        self.place(yes);
        self.load(dest, Literal::Immediate(Value::TRUE));
        self.jump(done);
        self.place(no);
        self.load(dest, Literal::Immediate(Value::FALSE));
        self.place(done);
    }

    fn begin(&mut self, node: &BeginNode<'pr>, dest: Dest) {
        let Some(clause) = node.ensure_clause() else { return self.begin_with_rescue(node, dest) };
        let (handler, done) = (self.label(), self.label());
        self.inside(ExitKind::Ensure(Rc::new(clause.statements())), Some(handler), |this| {
            this.begin_with_rescue(node, dest)
        });
        clause.statements().inspect(|it| self.ensure_clause(it));
        self.jump(done);
        self.handle(handler, None, |this, _| _ = clause.statements().inspect(|it| this.ensure_clause(it)));
        self.place(done);
    }

    /// Each copy has its own line events.
    fn ensure_clause(&mut self, statements: &StatementsNode<'pr>) {
        self.unit.last_statement = None;
        self.expression(&statements.as_node(), None);
    }

    /// Compiles a handler. If `work` falls through, the unwinding goes on.
    fn handle(&mut self, handler: Label, retry: Option<Label>, work: impl FnOnce(&mut Self, Register)) {
        let (thrown, restores) = (self.temporary(), self.label());
        self.place(handler);
        self.emit(Opcode::Catch, thrown, 0, 0, retry.is_some().into());
        let old_error = self.ask(Helper::EnterHandler, &[thrown]);
        let go_on = |this: &mut Self| {
            this.helper_on(None, Helper::LeaveHandler, old_error, 1);
            this.emit(Opcode::Rethrow, 0, thrown, 0, 0);
        };
        self.inside(ExitKind::Handler(old_error, retry), Some(restores), |this| work(this, thrown));
        go_on(self);
        self.place(restores);
        self.emit(Opcode::Catch, thrown, 0, 0, 0);
        go_on(self);
    }

    /// Runs `body`; an exception from it goes to `rescue`, which calls `rescued` once it has dealt with it.
    pub(super) fn guarded(
        &mut self,
        body: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
        rescue: impl FnOnce(&mut Self, Register, Label),
    ) {
        let (start, handler, done) = (self.here(), self.label(), self.label());
        let outer = self.unit.handler.replace(handler);
        body(self);
        self.unit.handler = outer;
        otherwise(self);
        self.jump(done);
        self.handle(handler, Some(start), |this, thrown| rescue(this, thrown, done));
        self.place(done);
    }

    pub(super) fn rescued(&mut self, done: Label) {
        self.leaving(self.unit.exits.len() - 1, |this| this.jump(done));
    }

    fn begin_with_rescue(&mut self, node: &BeginNode<'pr>, dest: Dest) {
        let Some(first) = node.rescue_clause() else { return self.statements(node.statements(), dest) };
        self.guarded(
            |this| this.statements(node.statements(), dest.filter(|_| node.else_clause().is_none())),
            |this| _ = node.else_clause().inspect(|clause| this.statements(clause.statements(), dest)),
            |this, thrown, done| {
                for clause in std::iter::successors(Some(first), RescueNode::subsequent) {
                    this.scoped(|this| this.rescue_clause(&clause, thrown, dest, done));
                }
            },
        );
    }

    fn rescue_clause(&mut self, clause: &RescueNode<'pr>, thrown: Register, dest: Dest, done: Label) {
        self.unit.line = clause.location().start_line();
        let missed = self.test_rescue(&clause.exceptions().iter().collect::<Vec<_>>(), thrown);
        let first_statement = clause.statements().filter(|_| clause.reference().is_none());
        self.mark(MarkKind::Rescue, first_statement.map_or(self.unit.line, |it| it.location().start_line()));
        if let Some(variable) = clause.reference() {
            let place = self.place_of(&variable);
            self.write_place(&place, thrown);
        }
        self.statements(clause.statements(), dest);
        self.rescued(done);
        self.place(missed);
    }

    /// Falls through on a match, and gives the label that is jumped to otherwise.
    fn test_rescue(&mut self, classes: &[Node<'pr>], thrown: Register) -> Label {
        let (matched, missed, list) = (self.label(), self.label(), self.temporary());
        for index in 0..classes.len().max(1) {
            self.scoped(|this| {
                match classes.get(index) {
                    Some(class) => this.array(std::slice::from_ref(class), Some(list)),
                    None => {
                        this.load(Some(list), Literal::core(Core::StandardError));
                        this.emit(Opcode::NewArray, list, 1, list, 0);
                    }
                }
                let matches = this.ask(Helper::RescueMatches, &[list, thrown]);
                this.branch(Opcode::JumpIf, matches, matched);
            });
        }
        self.jump(missed);
        self.place(matched);
        missed
    }

    fn rescue_modifier(&mut self, node: &ruby_prism::RescueModifierNode<'pr>, dest: Dest) {
        let rescue = |this: &mut Self, thrown, done| {
            let missed = this.test_rescue(&[], thrown);
            this.mark(MarkKind::Rescue, this.unit.line);
            this.expression(&node.rescue_expression(), dest);
            this.rescued(done);
            this.place(missed);
        };
        self.guarded(|this| this.expression(&node.expression(), dest), |_| {}, rescue);
    }

    /// Compiles what leaving all but the outermost `kept` exits runs, and then `finish`, outside them.
    fn leaving(&mut self, kept: usize, finish: impl FnOnce(&mut Self)) {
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

    fn leave_method(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        if arguments.is_some() && self.unit.body.kind == BodyKind::File {
            let message = "argument of top-level return is ignored".into();
            self.warnings.push(super::Warning { line: self.unit.line, message, is_verbose: false });
        }
        let value = self.carried(arguments);
        self.return_with(value);
    }

    pub(super) fn return_with(&mut self, mut value: Register) {
        if self.unit.body.kind == BodyKind::Class {
            self.unit.returns_outward = true;
            value = self.outcome(true, value);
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

    fn leave_loop(&mut self, arguments: Option<ArgumentsNode<'pr>>, is_break: bool) {
        let value = self.carried(arguments);
        match self.innermost_loop() {
            Some((kept, done, next, _, dest)) => self.leaving(kept, |this| {
                this.copy(dest.filter(|_| is_break), value);
                this.jump(if is_break { done } else { next });
            }),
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

    fn redo(&mut self) {
        match self
            .innermost_loop()
            .map(|(kept, _, _, redo, _)| (kept, redo))
            .or(self.unit.start.map(|start| (0, start)))
        {
            Some((kept, target)) => self.leaving(kept, |this| this.jump(target)),
            None => self.fail("Invalid redo"),
        }
    }

    fn retry(&mut self) {
        let start_of = |(at, exit): (usize, &Exit)| {
            if let ExitKind::Handler(_, start) = exit.kind { Some((at, start?)) } else { None }
        };
        match self.unit.exits.iter().enumerate().rev().find_map(start_of) {
            Some((kept, start)) => self.leaving(kept, |this| this.jump(start)),
            None => self.fail("Invalid retry without rescue"),
        }
    }

    fn for_loop(&mut self, node: &ruby_prism::ForNode<'pr>, dest: Dest) {
        let (target, collection) = (self.target(dest), self.fresh(&node.collection()));
        let mut arguments = super::call::Arguments::plain(0, 0);
        arguments.call.block = crate::bytecode::BlockArg::Literal(self.for_block(node));
        self.emit_call(target, collection, ascii("each"), 0, &arguments);
    }
}
