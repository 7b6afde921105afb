//! Conditions and loops.

use ruby_prism::{CaseNode, Node, StatementsNode};

use super::coverage::Arm;
use super::emit::{Label, ascii};
use super::jumps::ExitKind;
use super::{Compiler, Dest, on_node};
use crate::Value;
use crate::bytecode::{CallInfo, Helper, Literal, Opcode, Register};

impl<'pr> Compiler<'pr> {
    pub(super) fn control(&mut self, node: &Node<'pr>, dest: Dest) -> Option<()> {
        on_node!(node, |it| {
            as_if_node => Some(self.choose(node, &it.predicate(), it.statements().map(|it| it.as_node()), it.subsequent(), dest)),
            as_unless_node => Some({
                self.choose(node, &it.predicate(), it.else_clause().map(|it| it.as_node()), it.statements().map(|it| it.as_node()), dest)
            }),
            as_and_node => Some(self.short_circuit(&it.left(), &it.right(), Opcode::JumpUnless, dest)),
            as_or_node => Some(self.short_circuit(&it.left(), &it.right(), Opcode::JumpIf, dest)),
            as_while_node => Some(self.repeat(node, (&it.predicate(), true), it.is_begin_modifier(), it.statements(), dest)),
            as_until_node => Some(self.repeat(node, (&it.predicate(), false), it.is_begin_modifier(), it.statements(), dest)),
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
        if let Some(inner) = self.unwrap_parentheses(node) {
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
        match self.known_truth(node) {
            Some(known) if known == truth => self.jump(target),
            Some(_) => {}
            None => self.scoped(|this| {
                let tested = this.peek_block_parameter(node).unwrap_or_else(|| this.register(node));
                this.branch(if truth { Opcode::JumpIf } else { Opcode::JumpUnless }, tested, target);
            }),
        }
    }

    fn known_truth(&mut self, node: &Node<'pr>) -> Option<bool> {
        self.constant(node).map(|literal| !matches!(literal, Literal::Immediate(value) if !value.is_truthy()))
    }

    fn choose(
        &mut self,
        node: &Node<'pr>,
        condition: &Node<'pr>,
        then: Option<Node<'pr>>,
        otherwise: Option<Node<'pr>>,
        dest: Dest,
    ) {
        let (is_false, done) = (self.label(), self.label());
        let known = if self.sites.is_some() { self.known_truth(condition) } else { None };
        // With a known condition, all that CRuby keeps of the conditional itself is the nil of a missing branch.
        let leaves_nil = dest.is_some() && if known == Some(true) { then.is_none() } else { otherwise.is_none() };
        self.unless_dead(known.is_some() && !leaves_nil, |this| this.count_line(node, true));
        self.jump_when(condition, false, is_false);
        self.unless_dead(known.is_some(), |this| this.count_branch(node, Arm::Taken));
        self.unless_dead(known == Some(false), |this| this.optional(then, dest));
        if otherwise.is_some() || dest.is_some() || self.sites.is_some() {
            self.jump(done);
        }
        self.place(is_false);
        self.unless_dead(known.is_some(), |this| this.count_branch(node, Arm::Other));
        self.unless_dead(known == Some(true), |this| match otherwise {
            Some(elsif) if elsif.as_if_node().is_some() => this.statement(&elsif, dest),
            _ => this.optional(otherwise, dest),
        });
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

    fn repeat(
        &mut self,
        node: &Node<'pr>,
        (condition, truth): (&Node<'pr>, bool),
        runs_first: bool,
        body: Option<StatementsNode<'pr>>,
        dest: Dest,
    ) {
        let [done, next, redo, ended] = [(); 4].map(|()| self.label());
        let head = self.here();
        self.inside(ExitKind::Loop { done, next, redo, dest }, self.unit.handler, |this| {
            if !runs_first {
                // CRuby counts as if the condition came after the body.
                let body_end = body.as_ref().filter(|_| this.sites.is_some()).map(|it| it.location().end_line());
                let line = this.unit.counted_line;
                this.unit.counted_line = body_end.or(line);
                this.jump_when(condition, !truth, ended);
                this.unit.counted_line = line;
            }
            this.place(redo);
            this.count_branch(node, Arm::Taken);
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
            self.count_branch(&node.as_node(), Arm::Clause(&clause.as_node()));
            self.statements(clause.statements(), dest);
            self.jump(done);
            self.place(missed);
        }
        self.count_branch(&node.as_node(), Arm::Other);
        self.optional(node.else_clause().map(|it| it.as_node()), dest);
        self.place(done);
    }

    fn test_when(&mut self, pattern: &Node<'pr>, subject: Option<Register>) -> Register {
        if pattern.as_splat_node().is_some() {
            let operands: Vec<_> = [self.fresh(pattern)].into_iter().chain(subject).collect();
            return self.ask(Helper::CaseMatches, &operands);
        }
        let flags = CallInfo::FUNCTIONAL | self.seal(&ascii("==="), 0, super::call::is_fixed_value(pattern));
        let pattern = match self.string_text(pattern) {
            Some(text) => self.literal(Literal::String(text)),
            None => self.operand(pattern),
        };
        match subject {
            Some(subject) => self.send(pattern, "===", flags, &[subject]),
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

    fn for_loop(&mut self, node: &ruby_prism::ForNode<'pr>, dest: Dest) {
        let (target, collection) = (self.target(dest), self.fresh(&node.collection()));
        let mut arguments = super::call::Arguments::plain(0, 0);
        arguments.call.block = crate::bytecode::BlockArg::Literal(self.for_block(node));
        self.emit_call(target, collection, ascii("each"), 0, &arguments);
    }
}
