//! Pattern matching, compiled to ordinary calls and branches.

use ruby_prism::{ArrayPatternNode, CaseMatchNode, FindPatternNode, HashPatternNode, Node, NodeList};

use super::coverage::Arm;
use super::emit::{Label, ascii};
use super::{Compiler, Dest, on_node};
use crate::Value;
use crate::bytecode::{CallInfo, Helper, Literal, Opcode, Register};

#[derive(Clone, Copy)]
struct Attempt {
    /// Where a mismatch goes.
    fails: Label,
    /// For a lone pattern, whose error says why: where an Array of the reason's name and its values goes.
    reason: Option<Register>,
    /// What `deconstruct` gave for the subject of the whole `case`: unset, false or an Array.
    deconstructed: Option<Register>,
}

impl Attempt {
    fn nested(self) -> Attempt {
        Attempt { deconstructed: None, ..self }
    }
}

impl<'pr> Compiler<'pr> {
    pub(super) fn case_match(&mut self, node: &CaseMatchNode<'pr>, dest: Dest) {
        let (subject, done) = (self.temporary(), self.label());
        self.optional(node.predicate(), Some(subject));
        let is_lone = node.conditions().len() == 1 && node.else_clause().is_none();
        let (reason, deconstructed) = (self.temporary(), self.temporary());
        self.load_nil(Some(reason));
        self.load(Some(deconstructed), Literal::Immediate(Value::UNSET));
        for clause in node.conditions().iter().filter_map(|it| it.as_in_node()) {
            let attempt =
                Attempt { fails: self.label(), reason: is_lone.then_some(reason), deconstructed: Some(deconstructed) };
            self.pattern(&clause.pattern(), subject, attempt);
            self.count_branch(&node.as_node(), Arm::Clause(&clause.as_node()));
            self.statements(clause.statements(), dest);
            self.jump(done);
            self.place(attempt.fails);
        }
        self.count_branch(&node.as_node(), Arm::Other);
        match node.else_clause() {
            Some(clause) => self.statements(clause.statements(), dest),
            None => _ = self.support("no_matching_pattern", &[subject, reason]),
        }
        self.place(done);
    }

    pub(super) fn match_required(&mut self, value: &Node<'pr>, pattern: &Node<'pr>, dest: Dest) {
        let (subject, reason, fails, done) = (self.fresh(value), self.temporary(), self.label(), self.label());
        self.load_nil(Some(reason));
        self.pattern(pattern, subject, Attempt { fails, reason: Some(reason), deconstructed: None });
        self.jump(done);
        self.place(fails);
        self.support("no_matching_pattern", &[subject, reason]);
        self.place(done);
        self.load_nil(dest);
    }

    pub(super) fn match_predicate(&mut self, value: &Node<'pr>, pattern: &Node<'pr>, dest: Dest) {
        let (subject, fails, done) = (self.fresh(value), self.label(), self.label());
        self.pattern(pattern, subject, Attempt { fails, reason: None, deconstructed: None });
        self.load(dest, Literal::Immediate(Value::TRUE));
        self.jump(done);
        self.place(fails);
        self.load(dest, Literal::Immediate(Value::FALSE));
        self.place(done);
    }

    /// Falls through if `subject` matches.
    fn pattern(&mut self, node: &Node<'pr>, subject: Register, attempt: Attempt) {
        self.descend(|this| this.scoped(|this| this.pattern_of_any_kind(node, subject, attempt)));
    }

    fn pattern_of_any_kind(&mut self, node: &Node<'pr>, subject: Register, attempt: Attempt) {
        on_node!(node, |it| {
            as_local_variable_target_node => self.write_local(it.name().as_slice(), subject),
            as_implicit_node => self.pattern(&it.value(), subject, attempt),
            as_parentheses_node => _ = it.body().inspect(|inner| self.pattern(inner, subject, attempt)),
            as_pinned_variable_node => self.value_pattern(&it.variable(), subject, attempt),
            as_pinned_expression_node => self.value_pattern(&it.expression(), subject, attempt),
            as_capture_pattern_node => {
                self.pattern(&it.value(), subject, attempt);
                self.write_local(it.target().name().as_slice(), subject)
            },
            as_alternation_pattern_node => {
                let (fails, matched) = (self.label(), self.label());
                self.pattern(&it.left(), subject, Attempt { fails, ..attempt });
                self.jump(matched);
                self.place(fails);
                self.pattern(&it.right(), subject, attempt);
                self.place(matched)
            },
            as_if_node | as_unless_node => {
                self.count_line(node, true);
                it.statements().and_then(|it| it.body().first()).inspect(|inner| self.pattern(inner, subject, attempt));
                let truth = self.register(&it.predicate());
                let holds = if node.as_if_node().is_some() { truth } else { self.send(truth, "!", CallInfo::PRIMITIVE, &[]) };
                self.demand(holds, attempt, "guard", &[])
            },
            as_array_pattern_node => self.array_pattern(&it, subject, attempt),
            as_find_pattern_node => self.find_pattern(&it, subject, attempt),
            as_hash_pattern_node => self.hash_pattern(&it, subject, attempt),
        });
        self.value_pattern(node, subject, attempt);
    }

    /// Fails unless `holds` is truthy.
    fn demand(&mut self, holds: Register, attempt: Attempt, reason: &str, details: &[Register]) {
        let Some(kept) = attempt.reason else { return self.branch(Opcode::JumpUnless, holds, attempt.fails) };
        let (goes_on, name) = (self.label(), self.symbol(ascii(reason)));
        self.branch(Opcode::JumpIf, holds, goes_on);
        self.scoped(|this| {
            let first = this.window(&[&[name], details].concat());
            this.emit(Opcode::NewArray, kept, details.len() as u16 + 1, first, 0);
        });
        self.jump(attempt.fails);
        self.place(goes_on);
    }

    fn value_pattern(&mut self, node: &Node<'pr>, subject: Register, attempt: Attempt) {
        let pattern = self.operand(node);
        let matches = self.send(pattern, "===", CallInfo::FUNCTIONAL, &[subject]);
        self.demand(matches, attempt, "unequal", &[pattern, subject]);
    }

    fn responds(&mut self, subject: Register, method: &str) -> Register {
        let name = self.symbol(ascii(method));
        self.send(subject, "respond_to?", 0, &[name])
    }

    /// The subject's Array and its length, which is `least`, or more if the pattern has a rest.
    fn deconstruct(
        &mut self,
        subject: Register,
        attempt: Attempt,
        least: usize,
        has_rest: bool,
    ) -> (Register, Register) {
        let (array, known) = (attempt.deconstructed.unwrap_or_else(|| self.temporary()), self.label());
        attempt.deconstructed.inspect(|&kept| self.branch(Opcode::JumpIfSet, kept, known));
        let responds = self.responds(subject, "deconstruct");
        self.copy(Some(array), responds);
        self.branch(Opcode::JumpUnless, array, known);
        let given = self.send(subject, "deconstruct", 0, &[]);
        let checked = self.support("deconstructed_array", &[given]);
        self.copy(Some(array), checked);
        self.place(known);
        self.demand(array, attempt, "no_deconstruct", &[subject]);
        let (length, least) = (self.send(array, "length", CallInfo::PRIMITIVE, &[]), self.number(least));
        let fits = self.send(length, if has_rest { ">=" } else { "==" }, CallInfo::PRIMITIVE, &[least]);
        self.demand(fits, attempt, if has_rest { "too_short" } else { "length" }, &[array, length, least]);
        (array, length)
    }

    fn integer_op(&mut self, left: Register, operator: &str, right: usize) -> Register {
        let right = self.number(right);
        self.send(left, operator, CallInfo::PRIMITIVE, &[right])
    }

    /// Matches the patterns against the elements from `start` on.
    fn elements(&mut self, patterns: &NodeList<'pr>, array: Register, start: Register, attempt: Attempt) {
        for (offset, pattern) in patterns.iter().enumerate() {
            self.scoped(|this| {
                let index = this.integer_op(start, "+", offset);
                let element = this.send(array, "[]", CallInfo::PRIMITIVE, &[index]);
                this.pattern(&pattern, element, attempt.nested());
            });
        }
    }

    /// Binds `*name` to `count` elements from `start` on.
    fn rest_pattern(
        &mut self,
        splat: Option<ruby_prism::SplatNode<'pr>>,
        array: Register,
        start: Register,
        count: Register,
        attempt: Attempt,
    ) {
        if let Some(target) = splat.and_then(|splat| splat.expression()) {
            let part = self.send(array, "[]", CallInfo::PRIMITIVE, &[start, count]);
            self.pattern(&target, part, attempt.nested());
        }
    }

    fn array_pattern(&mut self, node: &ArrayPatternNode<'pr>, subject: Register, attempt: Attempt) {
        node.constant().inspect(|constant| self.value_pattern(constant, subject, attempt));
        let (before, after) = (node.requireds().len(), node.posts().len());
        let (array, length) = self.deconstruct(subject, attempt, before + after, node.rest().is_some());
        let (zero, middle) = (self.number(0), self.number(before));
        self.elements(&node.requireds(), array, zero, attempt);
        if let Some(rest) = node.rest() {
            let count = self.integer_op(length, "-", before + after);
            self.rest_pattern(rest.as_splat_node(), array, middle, count, attempt);
            let start = self.integer_op(length, "-", after);
            self.elements(&node.posts(), array, start, attempt);
        }
    }

    fn find_pattern(&mut self, node: &FindPatternNode<'pr>, subject: Register, attempt: Attempt) {
        node.constant().inspect(|constant| self.value_pattern(constant, subject, attempt));
        let wanted = node.requireds().len();
        let (array, length) = self.deconstruct(subject, attempt, wanted, true);
        let (last, zero) = (self.integer_op(length, "-", wanted), self.number(0));
        let (start, missed, found) = (self.window(&[zero]), self.label(), self.label());
        let again = self.here();
        let is_inside = self.send(start, "<=", CallInfo::PRIMITIVE, &[last]);
        self.demand(is_inside, attempt, "not_found", &[array]);
        self.elements(&node.requireds(), array, start, Attempt { fails: missed, reason: None, ..attempt });
        self.jump(found);
        self.place(missed);
        let next = self.integer_op(start, "+", 1);
        self.copy(Some(start), next);
        self.jump(again);
        self.place(found);
        self.rest_pattern(Some(node.left()), array, zero, start, attempt);
        let end = self.integer_op(start, "+", wanted);
        self.rest_pattern(Some(node.right()), array, end, length, attempt);
    }

    fn hash_pattern(&mut self, node: &HashPatternNode<'pr>, subject: Register, attempt: Attempt) {
        node.constant().inspect(|constant| self.value_pattern(constant, subject, attempt));
        let responds = self.responds(subject, "deconstruct_keys");
        self.demand(responds, attempt, "no_deconstruct_keys", &[subject]);
        let pairs: Vec<_> = node.elements().iter().filter_map(|it| it.as_assoc_node()).collect();
        let rest = node.rest().and_then(|it| it.as_assoc_splat_node()?.value());
        let must_be_empty = node.rest().map_or(pairs.is_empty(), |it| it.as_no_keywords_parameter_node().is_some());
        let keys = self.temporary();
        if rest.is_some() || pairs.is_empty() && must_be_empty {
            self.load_nil(Some(keys));
        } else {
            self.scoped(|this| this.array(&pairs.iter().map(|pair| pair.key()).collect::<Vec<_>>(), Some(keys)));
        }
        let given = self.send(subject, "deconstruct_keys", 0, &[keys]);
        let hash = self.support("deconstructed_hash", &[given]);
        let consumes = rest.is_some() || must_be_empty && !pairs.is_empty();
        if consumes {
            let copy = self.ask(Helper::NewRecord, &[]);
            self.helper(Some(hash), Helper::HashMerge, &[copy, hash]);
        }
        for pair in &pairs {
            self.scoped(|this| {
                let key = this.operand(&pair.key());
                let has_key = this.send(hash, "key?", 0, &[key]);
                this.demand(has_key, attempt, "no_key", &[hash, key]);
                let value = this.send(hash, if consumes { "delete" } else { "[]" }, 0, &[key]);
                this.pattern(&pair.value(), value, attempt.nested());
            });
        }
        if must_be_empty {
            let is_empty = self.send(hash, "empty?", 0, &[]);
            self.demand(is_empty, attempt, if pairs.is_empty() { "not_empty" } else { "rest_not_empty" }, &[hash]);
        }
        rest.inspect(|target| self.pattern(target, hash, attempt.nested()));
    }
}
