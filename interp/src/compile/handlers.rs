//! `rescue` and `ensure`.
//!
//! An `ensure` clause is compiled again on each way out, so that nothing is paid until something is thrown.

use std::rc::Rc;

use ruby_prism::{BeginNode, Node, RescueNode, StatementsNode};

use super::emit::Label;
use super::jumps::ExitKind;
use super::{Compiler, Dest};
use crate::Core;
use crate::bytecode::{Helper, Literal, MarkKind, Opcode, Register};

impl<'pr> Compiler<'pr> {
    pub(super) fn begin(&mut self, node: &BeginNode<'pr>, dest: Dest) {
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
    pub(super) fn ensure_clause(&mut self, statements: &StatementsNode<'pr>) {
        (self.unit.last_statement, self.unit.counted_line) = (None, None);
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

    pub(super) fn rescue_modifier(&mut self, node: &ruby_prism::RescueModifierNode<'pr>, dest: Dest) {
        let rescue = |this: &mut Self, thrown, done| {
            let missed = this.test_rescue(&[], thrown);
            this.mark(MarkKind::Rescue, this.unit.line);
            this.expression(&node.rescue_expression(), dest);
            this.rescued(done);
            this.place(missed);
        };
        self.guarded(|this| this.expression(&node.expression(), dest), |_| {}, rescue);
    }
}
