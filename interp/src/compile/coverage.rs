//! Emits the counters of `crate::coverage`, and tells where CRuby would say that each is.

use ruby_prism::{Location, Node, StatementsNode};
use rustc_hash::FxHashMap;

use super::{Compiler, on_node};
use crate::bytecode::{Helper, Opcode, Register};
use crate::coverage::Modes;

#[derive(Clone, Copy)]
pub struct Plan {
    pub modes: Modes,
    /// The number of the first counter that is free.
    pub first_number: usize,
}

/// The line and the column of a start and of an end.
pub type Span = [i64; 4];

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Site {
    Line(i32),
    /// An `arm`, such as `then`, of a `choice`, such as `if`.
    Branch {
        choice: (&'static str, Span),
        arm: (&'static str, Span),
    },
    Method {
        name: Vec<u8>,
        span: Span,
    },
}

pub(super) struct Sites {
    plan: Plan,
    pub all: Vec<Site>,
    /// An `ensure` clause is compiled several times, and the statements of a line share its counter.
    indexes: FxHashMap<Site, usize>,
}

impl Sites {
    pub fn new(plan: Plan) -> Sites {
        Sites { plan, all: Vec::new(), indexes: FxHashMap::default() }
    }
}

/// One of the ways through a node that branches.
#[derive(Clone, Copy)]
pub(super) enum Arm<'a, 'pr> {
    /// Where the condition holds, or the body of a loop.
    Taken,
    /// Where it does not, or where no clause matches.
    Other,
    /// A `when` or an `in`.
    Clause(&'a Node<'pr>),
}

impl<'pr> Compiler<'pr> {
    fn measures(&self, mode: fn(Modes) -> bool) -> bool {
        self.sites.as_ref().is_some_and(|sites| mode(sites.plan.modes))
    }

    fn count(&mut self, site: Site) {
        let Some(Sites { plan, all, indexes }) = &mut self.sites else { return };
        let index = *indexes.entry(site).or_insert_with_key(|site| {
            all.push(site.clone());
            all.len() - 1
        });
        let number = plan.first_number + index;
        self.scoped(|this| {
            let number = this.number(number);
            this.helper(None, Helper::Count, &[number]);
        });
    }

    /// To be called before a statement, or a conditional, which counts as one wherever it is. Of those that follow each
    /// other on a line, only the first counts.
    pub(super) fn count_line(&mut self, node: &Node<'pr>, is_used: bool) {
        if !self.measures(|modes| modes.lines) || !is_used && has_no_effect(node) {
            return;
        }
        let start = node.location().start_line();
        if self.unit.counted_line.replace(start) != Some(start)
            && let Some(line) = first_line(node).filter(|&line| line > 0)
        {
            self.count(Site::Line(line));
        }
    }

    /// Compiles code that has no counters if it `is_dead`, since CRuby drops that.
    pub(super) fn unless_dead(&mut self, is_dead: bool, compile: impl FnOnce(&mut Self)) {
        let sites = self.sites.take_if(|_| is_dead);
        compile(self);
        if sites.is_some() {
            self.sites = sites;
        }
    }

    /// The one expression inside parentheses, which is then compiled in their place.
    pub(super) fn unwrap_parentheses(&mut self, node: &Node<'pr>) -> Option<Node<'pr>> {
        super::expression::lone_statement(node).filter(|_| self.sites.is_none())
    }

    pub(super) fn count_method(&mut self, node: &ruby_prism::DefNode<'pr>) {
        // The body of `def name = value` is no statement.
        if self.sites.is_some() && node.equal_loc().is_some() {
            self.unit.counted_line = node.body().map(|body| body.location().start_line());
        }
        if self.measures(|modes| modes.methods) {
            self.count(Site::Method { name: node.name().as_slice().into(), span: span(&node.location()) });
        }
    }

    pub(super) fn count_branch(&mut self, node: &Node<'pr>, arm: Arm<'_, 'pr>) {
        if self.measures(|modes| modes.branches)
            && let Some(site) = branch_site(node, arm)
        {
            self.count(site);
        }
    }

    /// Counts whether `&.` makes its call.
    pub(super) fn count_safe_call(&mut self, call: &ruby_prism::CallNode<'pr>, receiver: Register) {
        if self.measures(|modes| modes.branches) && call.is_safe_navigation() {
            let (is_nil, done) = (self.label(), self.label());
            self.branch(Opcode::JumpIfNil, receiver, is_nil);
            self.count_branch(&call.as_node(), Arm::Taken);
            self.jump(done);
            self.place(is_nil);
            self.count_branch(&call.as_node(), Arm::Other);
            self.place(done);
        }
    }
}

fn is_conditional(node: &Node) -> bool {
    node.as_if_node().is_some() || node.as_unless_node().is_some()
}

/// Whether CRuby compiles it to nothing when its value is not used.
fn has_no_effect(node: &Node) -> bool {
    on_node!(node, |it| {
        as_nil_node | as_true_node | as_false_node | as_self_node | as_integer_node | as_float_node | as_string_node
            | as_symbol_node | as_regular_expression_node | as_local_variable_read_node
            | as_instance_variable_read_node => true,
        as_begin_node => it.statements().is_none() && it.rescue_clause().is_none() && it.ensure_clause().is_none(),
    });
    false
}

/// CRuby counts a statement on the line of its first instruction. There is none if that instruction also starts a
/// statement of a later line, which counts for both.
fn first_line(statement: &Node) -> Option<i32> {
    let start = statement.location().start_line();
    let (mut line, mut next) = (start, first_operand(statement));
    while let Some(node) = next {
        line = node.location().start_line();
        if line != start && (node.as_statements_node().is_some() || is_conditional(&node)) {
            return None;
        }
        next = first_operand(&node);
    }
    Some(line)
}

/// The part of a node that runs before any instruction of its own.
fn first_operand<'pr>(node: &Node<'pr>) -> Option<Node<'pr>> {
    const STATIC_LITERAL: u16 = 2;
    let is_computed = |pair: &Node| pair.as_assoc_node().is_none_or(|pair| pair.flags() & STATIC_LITERAL == 0);
    on_node!(node, |it| {
        as_call_node => it.receiver().filter(|_| !it.is_attribute_write()),
        as_local_variable_write_node | as_instance_variable_write_node | as_class_variable_write_node
            | as_global_variable_write_node | as_constant_write_node | as_multi_write_node | as_match_predicate_node
            | as_match_required_node => Some(it.value()),
        as_if_node | as_unless_node => Some(it.predicate()),
        as_case_node => it.predicate().or_else(|| it.conditions().first()?.as_when_node()?.conditions().first()),
        as_and_node | as_or_node => Some(it.left()),
        as_array_node => it.elements().first().filter(|_| it.flags() & STATIC_LITERAL == 0),
        as_hash_node | as_keyword_hash_node => it.elements().first().filter(is_computed),
        as_assoc_node => Some(it.key()),
        as_splat_node => it.expression(),
        as_return_node | as_yield_node => it.arguments()?.arguments().first(),
        as_parentheses_node => it.body(),
        as_statements_node => it.body().first(),
        as_begin_node => it.statements().map(|it| it.as_node()),
        as_rescue_modifier_node => Some(it.expression()),
        as_match_write_node => Some(it.call().as_node()),
        as_for_node => Some(it.collection()),
        as_singleton_class_node => Some(it.expression()),
    });
    None
}

fn span(location: &Location) -> Span {
    [
        location.start_line().into(),
        location.start_column().into(),
        location.end_line().into(),
        location.end_column().into(),
    ]
}

fn branch_site<'pr>(node: &Node<'pr>, arm: Arm<'_, 'pr>) -> Option<Site> {
    let whole = span(&node.location());
    let body = |statements: Option<StatementsNode>| statements.map(|it| span(&it.location()));
    let after = |location: &Location| {
        let [_, _, line, column] = span(location);
        [line, column, line, column]
    };
    let last = |clause: Option<ruby_prism::ElseNode>| {
        clause.map_or(whole, |it| body(it.statements()).unwrap_or(span(&it.location())))
    };
    let site = |kind, arm| Some(Site::Branch { choice: (kind, whole), arm });
    on_node!(node, |it| {
        as_if_node => site("if", match (arm, it.subsequent()) {
            (Arm::Taken, _) => ("then", body(it.statements()).unwrap_or(after(&it.predicate().location()))),
            (_, Some(elsif)) if elsif.as_if_node().is_some() => ("else", span(&elsif.location())),
            (_, clause) => ("else", last(clause.and_then(|it| it.as_else_node()))),
        }),
        as_unless_node => site("unless", match arm {
            Arm::Taken => ("else", last(it.else_clause())),
            _ => ("then", body(it.statements()).unwrap_or(whole)),
        }),
        as_while_node => site("while", ("body", body(it.statements()).unwrap_or(whole))),
        as_until_node => site("until", ("body", body(it.statements()).unwrap_or(whole))),
        as_case_node | as_case_match_node => site("case", match arm {
            Arm::Clause(clause) => match clause.as_when_node() {
                Some(when) => ("when", body(when.statements()).unwrap_or(span(&clause.location()))),
                None => ("in", body(clause.as_in_node()?.statements()).unwrap_or(span(&clause.location()))),
            },
            _ => ("else", last(it.else_clause())),
        }),
        as_call_node => {
            // A block that follows the call is no part of it.
            let end = it.closing_loc().filter(|_| it.arguments().is_some() || it.block().is_none());
            let end = end.or(it.arguments().map(|it| it.location())).or(it.message_loc());
            let [_, _, line, column] = end.map_or(whole, |end| span(&end));
            let call = [whole[0], whole[1], line, column];
            let name = if matches!(arm, Arm::Taken) { "then" } else { "else" };
            Some(Site::Branch { choice: ("&.", call), arm: (name, call) })
        },
    });
    None
}
