//! `defined?`.

use ruby_prism::Node;

use super::call::nodes_of;
use super::emit::{Label, ascii};
use super::expression::lone_statement;
use super::{Compiler, Dest, on_node};
use crate::Value;
use crate::bytecode::{Helper, Literal, Opcode, Register, Text};

impl<'pr> Compiler<'pr> {
    pub(super) fn defined(&mut self, node: &Node<'pr>, dest: Dest) {
        if dest.is_none() {
            return;
        }
        let check = |this: &mut Self| {
            let (missing, done) = (this.label(), this.label());
            let answer = this.check(node, missing);
            this.load(dest, Literal::String(ascii(answer)));
            this.jump(done);
            this.place(missing);
            this.load_nil(dest);
            this.place(done);
        };
        let evaluates_nothing = node.as_instance_variable_read_node().is_some() || node.as_yield_node().is_some();
        if evaluates_nothing {
            return check(self);
        }
        self.guarded(
            check,
            |_| {},
            |this, _, done| {
                this.load_nil(dest);
                this.rescued(done);
            },
        );
    }

    /// What `compute` gives if the constant is defined, or else false.
    pub(super) fn if_defined(&mut self, constant: &Node<'pr>, dest: Dest, compute: impl FnOnce(&mut Self)) {
        let (missing, done) = (self.label(), self.label());
        self.scoped(|this| this.check(constant, missing));
        compute(self);
        self.jump(done);
        self.place(missing);
        self.load(dest, Literal::Immediate(Value::FALSE));
        self.place(done);
    }

    /// Jumps to `missing` unless the node is defined, and says what it is.
    fn check(&mut self, node: &Node<'pr>, missing: Label) -> &'static str {
        self.descend(|this| this.check_any_kind(node, missing)).unwrap_or_default()
    }

    fn check_any_kind(&mut self, node: &Node<'pr>, missing: Label) -> &'static str {
        if let Some(inner) = lone_statement(node) {
            return self.check(&inner, missing);
        }
        on_node!(node, |it| {
            as_nil_node => "nil",
            as_self_node => "self",
            as_true_node => "true",
            as_false_node => "false",
            as_parentheses_node => if it.body().is_none() { "nil" } else { "expression" },
            as_local_variable_read_node | as_it_local_variable_read_node => "local-variable",
            as_instance_variable_read_node => {
                let cache = self.ivar_cache(&self.text(&it.name()));
                self.require(Helper::HasIvar, None, self.unit.body.ivars[cache as usize].clone(), missing, "instance-variable")
            },
            as_global_variable_read_node => self.require(Helper::HasGlobal, None, self.text(&it.name()), missing, "global-variable"),
            as_class_variable_read_node => self.require(Helper::HasClassVariable, None, self.text(&it.name()), missing, "class variable"),
            as_back_reference_read_node | as_numbered_reference_read_node => {
                let value = self.fresh(node);
                self.branch(Opcode::JumpIfNil, value, missing);
                "global-variable"
            },
            as_constant_read_node => {
                let lexical = self.immediate(Value::UNSET);
                self.require(Helper::HasConstant, Some(lexical), self.text(&it.name()), missing, "constant")
            },
            as_constant_path_node => {
                it.parent().inspect(|parent| _ = self.check(parent, missing));
                let scope = self.constant_scope(it.parent());
                self.require(Helper::HasConstant, Some(scope), self.name_or_blank(it.name()), missing, "constant")
            },
            as_call_node => self.check_call(&it, missing, None),
            as_yield_node => self.require_fact(Helper::HasBlock, &[], missing, "yield"),
            as_super_node | as_forwarding_super_node => self.require_fact(Helper::HasSuper, &[], missing, "super"),
            as_array_node | as_hash_node | as_keyword_hash_node => self.check_all(it.elements().iter(), missing),
            as_assoc_node => self.check_all([it.key(), it.value()], missing),
            as_splat_node => self.check_all(it.expression(), missing),
            as_assoc_splat_node => self.check_all(it.value(), missing),
            as_implicit_node => self.check(&it.value(), missing),
            as_match_write_node => self.check_call(&it.call(), missing, None),
            as_begin_node => {
                let is_bare = it.rescue_clause().is_none() && it.ensure_clause().is_none();
                match it.statements().map(|statements| statements.body()) {
                    None if is_bare => "nil",
                    Some(body) if is_bare && body.len() == 1 => body.first().map_or("nil", |lone| self.check(&lone, missing)),
                    _ => "expression",
                }
            },
        });
        if is_assignment(node).is_some() { "assignment" } else { "expression" }
    }

    fn check_all(&mut self, nodes: impl IntoIterator<Item = Node<'pr>>, missing: Label) -> &'static str {
        nodes.into_iter().for_each(|node| _ = self.scoped(|this| this.check(&node, missing)));
        "expression"
    }

    /// With `dest`, also makes the call, so that each receiver in a chain is evaluated once.
    fn check_call(&mut self, node: &ruby_prism::CallNode<'pr>, missing: Label, dest: Dest) -> &'static str {
        if node.block().is_some_and(|block| block.as_block_node().is_some()) {
            dest.inspect(|_| self.expression(&node.as_node(), dest));
            return "expression";
        }
        let arguments = nodes_of(node.arguments());
        self.check_all(nodes_of(node.arguments()), missing);
        let receiver = self.temporary();
        match node.receiver() {
            None => self.load(Some(receiver), Literal::Immediate(Value::UNSET)),
            Some(inner) => match inner.as_call_node() {
                Some(call) => {
                    _ = self.descend(|this| this.scoped(|this| this.check_call(&call, missing, Some(receiver))))
                }
                None => {
                    self.check(&inner, missing);
                    self.expression(&inner, Some(receiver));
                }
            },
        }
        let name = self.text(&node.name());
        self.require(Helper::HasMethod, Some(receiver), name.clone(), missing, "");
        match dest {
            Some(dest) if node.receiver().is_some() => {
                let arguments = self.arguments(&arguments, node.block());
                self.emit_call(dest, receiver, name, 0, &arguments);
            }
            Some(_) => self.expression(&node.as_node(), dest),
            None => {}
        }
        if node.is_attribute_write() { "assignment" } else { "method" }
    }

    fn require(
        &mut self,
        helper: Helper,
        owner: Option<Register>,
        name: Text,
        missing: Label,
        answer: &'static str,
    ) -> &'static str {
        let operands: Vec<_> = owner.into_iter().chain([self.symbol(name)]).collect();
        self.require_fact(helper, &operands, missing, answer)
    }

    fn require_fact(
        &mut self,
        helper: Helper,
        operands: &[Register],
        missing: Label,
        answer: &'static str,
    ) -> &'static str {
        let holds = self.ask(helper, operands);
        self.branch(Opcode::JumpUnless, holds, missing);
        answer
    }
}

#[rustfmt::skip]
fn is_assignment(node: &Node) -> Option<()> {
    on_node!(node, |it| {
        as_local_variable_write_node | as_local_variable_and_write_node | as_local_variable_or_write_node
        | as_local_variable_operator_write_node | as_instance_variable_write_node | as_instance_variable_and_write_node
        | as_instance_variable_or_write_node | as_instance_variable_operator_write_node | as_global_variable_write_node
        | as_global_variable_and_write_node | as_global_variable_or_write_node | as_global_variable_operator_write_node
        | as_class_variable_write_node | as_class_variable_and_write_node | as_class_variable_or_write_node
        | as_class_variable_operator_write_node | as_constant_write_node | as_constant_and_write_node
        | as_constant_or_write_node | as_constant_operator_write_node | as_constant_path_write_node
        | as_constant_path_and_write_node | as_constant_path_or_write_node | as_constant_path_operator_write_node
        | as_call_and_write_node | as_call_or_write_node | as_call_operator_write_node | as_index_and_write_node
        | as_index_or_write_node | as_index_operator_write_node | as_multi_write_node => Some(()),
    });
    None
}
