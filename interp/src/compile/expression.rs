//! The walk over expressions, and the reading of variables.

use ruby_prism::{Node, StatementsNode};

use super::emit::ascii;
use super::{Compiler, Dest, on_node};
use crate::Core;
use crate::bytecode::{
    BodyKind, CallInfo, FIRST_LOCAL, Helper, LITERAL, Literal, MarkKind, Opcode, Register, SELF, Text,
};

/// A local variable, `depth` scopes out.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub depth: u16,
    pub register: Register,
    pub is_block_parameter: bool,
}

impl<'pr> Compiler<'pr> {
    pub(super) fn expression(&mut self, node: &Node<'pr>, dest: Dest) {
        let outer_line = std::mem::replace(&mut self.unit.line, self.lines.of(&node.location()));
        self.descend(|it| match it.constant(node) {
            Some(literal) => it.load(dest, literal),
            None => it.scoped(|it| it.variable_or_other(node, dest)),
        });
        self.unit.line = outer_line;
    }

    pub(super) fn optional(&mut self, node: Option<Node<'pr>>, dest: Dest) {
        match node {
            Some(node) => self.expression(&node, dest),
            None => self.load_nil(dest),
        }
    }

    pub(super) fn statements(&mut self, statements: Option<StatementsNode<'pr>>, dest: Dest) {
        self.optional(statements.map(|it| it.as_node()), dest);
    }

    pub(super) fn sequence(&mut self, nodes: impl Iterator<Item = Node<'pr>>, dest: Dest) {
        let mut last = None;
        for node in nodes {
            last.replace(node).inspect(|earlier| self.statement(earlier, None));
        }
        match last {
            Some(last) => self.statement(&last, dest),
            None => self.load_nil(dest),
        }
    }

    /// Marks the first statement of each line, unless it compiles to nothing.
    pub(super) fn statement(&mut self, node: &Node<'pr>, dest: Dest) {
        let (line, offset) = (self.lines.of(&node.location()), node.location().start() as usize);
        if node.as_if_node().is_none() && node.as_unless_node().is_none() {
            self.count_line(node, dest.is_some());
        }
        let (marks, ops) = (self.unit.body.marks.len(), self.unit.body.ops.len());
        let follows_another = self.unit.last_statement.is_some_and(|last| last.0 == line && last.1 <= offset);
        if !follows_another && node.as_begin_node().is_none() && node.as_parentheses_node().is_none() {
            let is_loop = node.as_while_node().is_some() || node.as_until_node().is_some();
            self.mark(if is_loop { MarkKind::Loop } else { MarkKind::Statement }, line);
            self.unit.last_statement = Some((line, offset));
        }
        self.expression(node, dest);
        if self.unit.body.ops.len() == ops {
            self.unit.body.marks.truncate(marks);
        }
    }

    /// An operand with the node's value, to be used before any other code runs.
    pub(super) fn operand(&mut self, node: &Node<'pr>) -> Register {
        if let Some(inner) = self.unwrap_parentheses(node) {
            return self.descend(|this| this.operand(&inner)).unwrap_or(SELF);
        }
        self.constant_operand(node).or_else(|| self.own_local(node)).unwrap_or_else(|| self.fresh(node))
    }

    /// As `operand`, but a real register.
    pub(super) fn register(&mut self, node: &Node<'pr>) -> Register {
        let operand = self.operand(node);
        self.in_register(operand)
    }

    /// An operand that keeps the node's value while other code runs.
    pub(super) fn held(&mut self, node: &Node<'pr>) -> Register {
        let operand = self.operand(node);
        let is_local = operand & LITERAL == 0 && (FIRST_LOCAL..self.unit.body.first_temporary()).contains(&operand);
        if is_local { self.snapshot(operand) } else { operand }
    }

    /// The node's value in a new temporary.
    pub(super) fn fresh(&mut self, node: &Node<'pr>) -> Register {
        let temporary = self.temporary();
        self.expression(node, Some(temporary));
        temporary
    }

    /// The register of `self`, or of a local of this scope.
    fn own_local(&mut self, node: &Node<'pr>) -> Option<Register> {
        if node.as_self_node().is_some() {
            return Some(SELF);
        }
        let local = self.find_local(node.as_local_variable_read_node()?.name().as_slice())?;
        (local.depth == 0 && !local.is_block_parameter).then_some(local.register)
    }

    /// If the node reads the enclosing method's block parameter: a new temporary with its value, or with unset, which
    /// is truthy, where the block need not become a Proc.
    pub(super) fn peek_block_parameter(&mut self, node: &Node<'pr>) -> Option<Register> {
        let local = self.find_local(node.as_local_variable_read_node()?.name().as_slice())?;
        let (depth, home) = self.home();
        (local.is_block_parameter && local.depth == depth && home.kind == BodyKind::Method).then(|| {
            let value = self.temporary();
            self.emit(Opcode::GetBlockParameter, value, depth, 1, local.register.into());
            value
        })
    }

    pub(super) fn read_local(&mut self, name: &[u8], dest: Dest) {
        let (Some(local), Some(dest)) = (self.local(name), dest) else { return };
        match local {
            Local { is_block_parameter: true, .. } => {
                self.emit(Opcode::GetBlockParameter, dest, local.depth, 0, local.register.into())
            }
            Local { depth: 0, .. } => self.copy(Some(dest), local.register),
            _ => self.emit(Opcode::GetOuter, dest, local.depth, 0, local.register.into()),
        }
    }

    pub(super) fn ivar_cache(&mut self, name: &Text) -> u32 {
        let hidden = name.bytes.strip_prefix(b"@__").filter(|_| self.source.is_builtin);
        self.unit.body.ivars.push(Text::new(hidden.unwrap_or(&name.bytes), name.encoding));
        self.unit.body.ivars.len() as u32 - 1
    }

    pub(super) fn read_ivar(&mut self, name: &Text, dest: Dest) {
        let (dest, cache) = (self.target(dest), self.ivar_cache(name));
        self.emit(Opcode::GetIvar, dest, 0, 0, cache);
    }

    pub(super) fn read_named(&mut self, helper: Helper, name: Text, dest: Dest) {
        let name = self.symbol(name);
        self.helper(dest, helper, &[name]);
    }

    pub(super) fn read_constant(&mut self, scope: Option<Register>, name: Text, dest: Dest) {
        let (dest, cache) = (self.target(dest), self.constant_cache(name));
        self.emit(
            if scope.is_some() { Opcode::GetScoped } else { Opcode::GetConstant },
            dest,
            scope.unwrap_or(0),
            0,
            cache,
        );
    }

    /// The left side of `::`, which is Object where there is none.
    pub(super) fn constant_scope(&mut self, parent: Option<Node<'pr>>) -> Register {
        let scope = self.temporary();
        match parent {
            Some(parent) => self.expression(&parent, Some(scope)),
            None => self.load(Some(scope), Literal::core(Core::Object)),
        }
        scope
    }

    pub(super) fn name_or_blank(&self, id: Option<ruby_prism::ConstantId>) -> Text {
        id.map_or(ascii(""), |id| self.text(&id))
    }

    /// `$1`, `$2` and so on.
    pub(super) fn read_group(&mut self, number: u32, dest: Dest) {
        let (found, done) = (self.target(dest), self.label());
        self.read_named(Helper::GetGlobal, ascii("$~"), Some(found));
        self.branch(Opcode::JumpIfNil, found, done);
        let index = self.number(if number == 0 { 1 << 30 } else { number as usize });
        self.emit_send(found, found, ascii("[]"), CallInfo::PRIMITIVE, &[index]);
        self.place(done);
    }

    fn variable_or_other(&mut self, node: &Node<'pr>, dest: Dest) {
        on_node!(node, |it| {
            as_call_node => self.call(&it, dest),
            as_local_variable_read_node => self.read_local(it.name().as_slice(), dest),
            as_it_local_variable_read_node => self.read_local(b"%it", dest),
            as_self_node => self.copy(dest, SELF),
            as_instance_variable_read_node => self.read_ivar(&self.text(&it.name()), dest),
            as_class_variable_read_node => self.read_named(Helper::GetClassVariable, self.text(&it.name()), dest),
            as_global_variable_read_node | as_back_reference_read_node => {
                self.read_named(Helper::GetGlobal, self.text(&it.name()), dest)
            },
            as_numbered_reference_read_node => self.read_group(it.number(), dest),
            as_constant_read_node => self.read_constant(None, self.text(&it.name()), dest),
            as_constant_path_node => {
                let scope = self.constant_scope(it.parent());
                self.read_constant(Some(scope), self.name_or_blank(it.name()), dest)
            },
            as_statements_node => self.sequence(it.body().iter(), dest),
            as_parentheses_node => self.optional(it.body(), dest),
            as_else_node => self.statements(it.statements(), dest),
            as_embedded_statements_node => match it.statements().map(|it| it.body()) {
                Some(body) if body.len() == 1 => self.optional(body.first(), dest),
                _ => self.statements(it.statements(), dest),
            },
            as_embedded_variable_node => self.expression(&it.variable(), dest),
            as_implicit_node => self.expression(&it.value(), dest),
            as_shareable_constant_node => self.expression(&it.write(), dest),
            as_pre_execution_node => self.load_nil(dest),
            as_yield_node => self.yield_to_block(it.arguments(), dest),
            as_super_node => self.explicit_super(&it, dest),
            as_forwarding_super_node => self.implicit_super(it.block(), dest),
            as_defined_node => self.defined(&it.value(), dest),
            as_case_match_node => self.case_match(&it, dest),
            as_match_required_node => self.match_required(&it.value(), &it.pattern(), dest),
            as_match_predicate_node => self.match_predicate(&it.value(), &it.pattern(), dest),
        });
        let kinds = [Self::control, Self::assignment, Self::composite, Self::definition];
        if kinds.into_iter().find_map(|compile| compile(self, node, dest)).is_none() {
            self.fail(format!("cannot compile `{}` here", String::from_utf8_lossy(node.location().as_slice())));
        }
    }
}

/// The one expression inside parentheses.
pub(super) fn lone_statement<'pr>(node: &Node<'pr>) -> Option<Node<'pr>> {
    let inner = node.as_parentheses_node()?.body()?.as_statements_node()?.body();
    inner.first().filter(|_| inner.len() == 1)
}
