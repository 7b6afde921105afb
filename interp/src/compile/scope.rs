//! The constructs that have a body of their own, their parameters, and the finding of locals.

use std::sync::Arc;

use ruby_prism::{ConstantList, Node, ParametersNode};

use super::call::Arguments;
use super::emit::{Unit, ascii};
use super::expression::Local;
use super::{Compiler, Dest, on_node};
use crate::bytecode::{
    BlockArg, Body, BodyKind, CallInfo, FIRST_LOCAL, Helper, KeywordRest, Literal, MarkKind, Op, Opcode, Register,
    Source, Text,
};
use crate::{Core, Value};

/// The body of `&:name`: `{ |receiver| receiver.name }`. Other numbers of arguments never reach it.
pub(crate) fn symbol_block(name: Text) -> Body {
    let source = Arc::new(Source { path: String::new(), real_path: None, is_builtin: false });
    let mut body = Body::new(BodyKind::Block, name.clone(), source, 0);
    let op = |code, a, b, c| Op { code, seen: 0, a, b, c, x: 0, y: 0 };
    body.ops = vec![op(Opcode::Send, FIRST_LOCAL + 1, FIRST_LOCAL, 0), op(Opcode::Return, 0, 0, FIRST_LOCAL + 1)];
    body.lines = vec![0; 2];
    body.calls.push(CallInfo { name, ..Arguments::plain(0, 0).call });
    body.locals.push(ascii("%receiver"));
    body.params.required = 1;
    body.params.description = vec![("req", None), ("rest", None)];
    (body.register_count, body.is_symbol_block) = (FIRST_LOCAL + 2, true);
    body
}

pub(super) fn is_numbered(name: &Text) -> bool {
    matches!(*name.bytes, [b'_', b'1'..=b'9'])
}

impl<'pr> Compiler<'pr> {
    /// This body and those whose locals it can see, innermost first.
    fn visible_bodies(&self) -> impl Iterator<Item = &Body> {
        let units = std::iter::once(&self.unit).chain(self.outer.iter().rev()).map(|unit| &unit.body);
        let mut is_open = true;
        let all = units.chain(self.enclosing.iter().map(|body| &**body));
        // Compiling fails long before a depth has no number.
        all.take(u16::MAX.into()).take_while(move |body| {
            std::mem::replace(&mut is_open, matches!(body.kind, BodyKind::Block | BodyKind::Eval))
        })
    }

    /// The enclosing method, class body or file, and how many scopes out it is.
    pub(super) fn home(&self) -> (u16, &Body) {
        (0..).zip(self.visible_bodies()).last().unwrap_or((0, &self.unit.body))
    }

    pub(super) fn find_local(&self, name: &[u8]) -> Option<Local> {
        (0..).zip(self.visible_bodies()).find_map(|(depth, body)| {
            let register = body.local_named(name)?;
            Some(Local { depth, register, is_block_parameter: body.params.block == Some(register) })
        })
    }

    pub(super) fn local(&mut self, name: &[u8]) -> Option<Local> {
        let found = self.find_local(name);
        if found.is_none() {
            self.fail(format!("no local variable `{}` here", String::from_utf8_lossy(name)));
        }
        found
    }

    /// Every local is declared before the first temporary is taken. A repeated name gets a hidden one.
    fn declare(&mut self, name: Text) -> Register {
        let is_repeated = self.unit.body.local_named(&name.bytes).is_some();
        let register = self.temporary();
        if !self.has_failed() {
            self.unit.body.locals.push(if is_repeated { ascii("%") } else { name });
        }
        register
    }

    pub(super) fn declare_locals(&mut self, names: &ConstantList<'pr>) {
        for name in names.iter() {
            if self.unit.body.local_named(name.as_slice()).is_none() {
                self.declare(self.text(&name));
            }
        }
    }

    pub(super) fn add_child(&mut self, child: Body) -> u32 {
        let body = &mut self.unit.body;
        if child.kind == BodyKind::Block {
            self.unit.shares_locals |= !child.is_symbol_block;
            body.uses_block |= child.uses_block;
            body.has_far_return |= child.has_far_return;
            body.outer_writes.extend(
                child.outer_writes.iter().filter(|it| it.0 > 1).map(|&(depth, register)| (depth - 1, register)),
            );
            body.assigned_ivars.extend(child.assigned_ivars.iter().cloned());
        }
        body.children.push(Arc::new(child));
        body.children.len() as u32 - 1
    }

    /// Compiles a child: `prologue` declares its locals and sets up its parameters.
    fn child(
        &mut self,
        kind: BodyKind,
        name: Text,
        node: &Node<'pr>,
        prologue: impl FnOnce(&mut Self),
        body: Option<Node<'pr>>,
    ) -> u32 {
        let start = node.as_lambda_node().map_or(node.location(), |lambda| lambda.opening_loc());
        let empty = Body::new(kind, name, self.source.clone(), self.lines.of(&start));
        let unit = Unit::new(empty, self.spare_buffers.pop().unwrap_or_default());
        self.outer.push(std::mem::replace(&mut self.unit, unit));
        prologue(self);
        self.mark(MarkKind::Start, self.unit.body.line);
        self.unit.start = (kind == BodyKind::Block).then(|| self.here());
        let result = self.temporary();
        self.optional(body, Some(result));
        self.unit.line = node.location().end_line();
        let result = if self.unit.outward_jumps.is_empty() { result } else { self.outcome(None, result) };
        self.emit_return(result);
        self.child_jumps = std::mem::take(&mut self.unit.outward_jumps);
        let parent = self.outer.pop().expect("it was pushed above");
        let (finished, buffers) = std::mem::replace(&mut self.unit, parent).finish();
        self.spare_buffers.push(buffers);
        self.add_child(finished)
    }

    pub(super) fn block(
        &mut self,
        node: &Node<'pr>,
        locals: &ConstantList<'pr>,
        parameters: Option<Node<'pr>>,
        body: Option<Node<'pr>>,
    ) -> u32 {
        let prologue = |this: &mut Self| {
            let numbered = parameters.as_ref().and_then(Node::as_numbered_parameters_node).map_or(0, |it| it.maximum());
            (1..=numbered).for_each(|number| this.declare_required(ascii(&format!("_{number}")), true));
            if parameters.as_ref().is_some_and(|it| it.as_it_parameters_node().is_some()) {
                this.declare_required(ascii("%it"), false);
            }
            this.parameters(parameters.and_then(|it| it.as_block_parameters_node()?.parameters()), locals);
        };
        self.child(BodyKind::Block, ascii("block"), node, prologue, body)
    }

    /// The body of a `for`, which has no variables of its own.
    pub(super) fn for_block(&mut self, node: &ruby_prism::ForNode<'pr>) -> u32 {
        let prologue = |this: &mut Self| {
            this.declare_required(ascii("%for"), false);
            let is_multiple = node.index().as_multi_target_node().is_some();
            if is_multiple {
                let params = &mut this.unit.body.params;
                (params.required, params.has_rest) = (0, true);
            }
            this.scoped(|this| {
                let value = if is_multiple { this.support("packed_values", &[FIRST_LOCAL]) } else { FIRST_LOCAL };
                let place = this.place_of(&node.index());
                this.write_place(&place, value);
            });
        };
        self.child(BodyKind::Block, ascii("block"), &node.as_node(), prologue, node.statements().map(|it| it.as_node()))
    }

    fn declare_required(&mut self, name: Text, is_named: bool) {
        self.describe_and_declare("req", name, is_named);
        self.unit.body.params.required += 1;
    }

    fn describe_and_declare(&mut self, kind: &'static str, name: Text, is_named: bool) -> Register {
        self.unit.body.params.description.push((kind, is_named.then(|| name.clone())));
        self.declare(name)
    }

    /// A required or post parameter, which may be a pattern such as `(a, b)`.
    fn declare_positional(&mut self, node: Node<'pr>, patterns: &mut Vec<(Register, Node<'pr>)>) {
        match node.as_required_parameter_node() {
            Some(plain) => _ = self.describe_and_declare("req", self.text(&plain.name()), true),
            None => patterns.push((self.describe_and_declare("req", ascii("%"), false), node)),
        }
    }

    fn parameters(&mut self, node: Option<ParametersNode<'pr>>, locals: &ConstantList<'pr>) {
        let (mut patterns, mut defaults) = (Vec::new(), Vec::new());
        let has_comma = node.as_ref().and_then(|it| it.rest()).is_some_and(|it| it.as_implicit_rest_node().is_some());
        node.inspect(|node| self.declare_parameters(node, &mut patterns, &mut defaults));
        self.declare_locals(locals);
        if self.has_failed() {
            return;
        }
        let params = &mut self.unit.body.params;
        let named = params.least() + usize::from(params.optional);
        params.spreads = has_comma || named > 1 || params.least() == 1 && params.has_rest;
        if let Some(block) = params.block {
            self.unit.body.uses_block |= self.unit.body.kind == BodyKind::Method;
            self.load(Some(block), Literal::Immediate(Value::UNSET));
        }
        for (register, pattern) in patterns {
            self.scoped(|this| {
                let place = this.place_of(&pattern);
                this.write_place(&place, register);
            });
        }
        for (register, default) in defaults {
            let given = self.label();
            self.branch(Opcode::JumpIfSet, register, given);
            self.scoped(|this| {
                if this.constant(&default).is_none() {
                    this.load_nil(Some(register));
                }
                let value = this.operand(&default);
                this.copy(Some(register), value);
            });
            self.place(given);
        }
    }

    fn declare_parameters(
        &mut self,
        node: &ParametersNode<'pr>,
        patterns: &mut Vec<(Register, Node<'pr>)>,
        defaults: &mut Vec<(Register, Node<'pr>)>,
    ) {
        let forwards = node.keyword_rest().is_some_and(|it| it.as_forwarding_parameter_node().is_some());
        let declare_or = |this: &mut Self, kind, name: Option<ruby_prism::ConstantId>, anonymous| {
            this.describe_and_declare(kind, name.map_or(ascii(anonymous), |name| this.text(&name)), true)
        };
        node.requireds().iter().for_each(|it| self.declare_positional(it, patterns));
        for optional in node.optionals().iter().filter_map(|it| it.as_optional_parameter_node()) {
            defaults.push((declare_or(self, "opt", Some(optional.name()), ""), optional.value()));
        }
        let rest = node.rest().and_then(|it| it.as_rest_parameter_node());
        let has_rest = forwards || rest.is_some();
        has_rest.then(|| declare_or(self, "rest", rest.and_then(|it| it.name()), "*"));
        node.posts().iter().for_each(|it| self.declare_positional(it, patterns));

        let mut keywords = Vec::new();
        for required in node.keywords().iter().filter_map(|it| it.as_required_keyword_parameter_node()) {
            declare_or(self, "keyreq", Some(required.name()), "");
            keywords.push((self.text(&required.name()), true));
        }
        for optional in node.keywords().iter().filter_map(|it| it.as_optional_keyword_parameter_node()) {
            defaults.push((declare_or(self, "key", Some(optional.name()), ""), optional.value()));
            keywords.push((self.text(&optional.name()), false));
        }
        let keyword_rest = match node.keyword_rest() {
            Some(it) if it.as_no_keywords_parameter_node().is_some() => {
                self.unit.body.params.description.push(("nokey", None));
                KeywordRest::Refused
            }
            Some(it) => {
                let name = it.as_keyword_rest_parameter_node().and_then(|it| it.name());
                self.unit.body.params.has_anonymous_keyword_rest = name.is_none();
                declare_or(self, "keyrest", name, "**");
                KeywordRest::Collected
            }
            None => KeywordRest::None,
        };
        let block = node.block().and_then(|it| it.as_block_parameter_node());
        let block =
            (forwards || block.is_some()).then(|| declare_or(self, "block", block.and_then(|it| it.name()), "&"));
        forwards.then(|| self.declare(ascii("...")));

        let params = &mut self.unit.body.params;
        [params.required, params.optional, params.post] =
            [node.requireds(), node.optionals(), node.posts()].map(|it| it.len() as u16);
        (params.has_rest, params.keywords, params.keyword_rest, params.block) =
            (has_rest, keywords, keyword_rest, block);
    }

    pub(super) fn definition(&mut self, node: &Node<'pr>, dest: Dest) -> Option<()> {
        on_node!(node, |it| {
            as_def_node => Some({
                let receiver = it.receiver().map(|receiver| self.fresh(&receiver));
                let prologue = |this: &mut Self| {
                    this.parameters(it.parameters(), &it.locals());
                    this.count_method(&it);
                };
                let child = self.child(BodyKind::Method, self.text(&it.name()), node, prologue, it.body());
                self.run_child(dest, if receiver.is_some() { Helper::DefineOn } else { Helper::Define }, child, receiver.as_slice())
            }),
            as_lambda_node => Some({
                let child = self.block(node, &it.locals(), it.parameters(), it.body());
                self.run_child(dest, Helper::Lambda, child, &[])
            }),
            as_class_node => Some({
                let (scope, name) = (self.namespace_of(&it.constant_path()), self.text(&it.name()));
                let superclass = match it.superclass() {
                    Some(superclass) => self.fresh(&superclass),
                    None => self.immediate(Value::UNSET),
                };
                let child = self.class_body(format!("<class:{name}>"), node, &it.locals(), it.body());
                let name = self.symbol(name);
                self.run_class_body(dest, Helper::OpenClass, child, &[scope, name, superclass])
            }),
            as_module_node => Some({
                let (scope, name) = (self.namespace_of(&it.constant_path()), self.text(&it.name()));
                let child = self.class_body(format!("<module:{name}>"), node, &it.locals(), it.body());
                let name = self.symbol(name);
                self.run_class_body(dest, Helper::OpenModule, child, &[scope, name])
            }),
            as_singleton_class_node => Some({
                let object = self.fresh(&it.expression());
                let child = self.class_body("singleton class".into(), node, &it.locals(), it.body());
                self.run_class_body(dest, Helper::OpenSingleton, child, &[object])
            }),
            as_alias_method_node => Some({
                let first = self.evaluate_all([it.new_name(), it.old_name()].iter());
                self.helper_on(dest, Helper::Alias, first, 2)
            }),
            as_alias_global_variable_node => Some({
                let names = [it.new_name(), it.old_name()].map(|name| self.symbol(Text::new(name.location().as_slice(), self.encoding)));
                self.helper(dest, Helper::AliasGlobal, &names)
            }),
            as_undef_node => Some(for name in &it.names() {
                self.scoped(|this| {
                    let name = this.fresh(&name);
                    this.helper_on(dest, Helper::Undefine, name, 1);
                });
            }),
            as_post_execution_node => Some({
                self.once(None, |this, dest| this.at_exit(node, it.statements(), dest));
                self.load_nil(dest)
            }),
        });
        None
    }

    pub(super) fn run_child(&mut self, dest: Dest, helper: Helper, child: u32, operands: &[Register]) {
        let child = self.number(child as usize);
        self.helper(dest, helper, &[&[child], operands].concat());
    }

    /// The scope in `class A::B`, or unset for a bare name.
    fn namespace_of(&mut self, path: &Node<'pr>) -> Register {
        match path.as_constant_path_node() {
            Some(path) => self.constant_scope(path.parent()),
            None => self.immediate(Value::UNSET),
        }
    }

    fn class_body(
        &mut self,
        label: String,
        node: &Node<'pr>,
        locals: &ConstantList<'pr>,
        body: Option<Node<'pr>>,
    ) -> u32 {
        self.child(
            BodyKind::Class,
            Text::new(label, crate::Encoding::UTF_8),
            node,
            |this| this.declare_locals(locals),
            body,
        )
    }

    /// `once`, for a value whose making runs the program's code, during which other threads may get here.
    pub(super) fn once_for_all_threads(
        &mut self,
        node: &Node<'pr>,
        dest: Register,
        compute: impl FnOnce(&mut Self, Register),
    ) {
        self.once(Some(dest), |this, dest| {
            let block = |inner: &mut Self| {
                let value = inner.temporary();
                inner.once(Some(value), compute);
                inner.emit_return(value);
            };
            let child = this.child(BodyKind::Block, ascii("block"), node, block, None);
            this.support_with_block("exclusively", child, dest);
        });
    }

    fn at_exit(&mut self, node: &Node<'pr>, statements: Option<ruby_prism::StatementsNode<'pr>>, dest: Register) {
        let child = self.child(BodyKind::Block, ascii("block"), node, |_| {}, statements.map(|it| it.as_node()));
        self.support_with_block("at_exit", child, dest);
    }

    /// As `support`, with a child as the block.
    fn support_with_block(&mut self, name: &str, child: u32, dest: Register) {
        let (kernel, mut arguments) = (self.temporary(), Arguments::plain(0, 0));
        arguments.call.block = BlockArg::Literal(child);
        self.load(Some(kernel), Literal::core(Core::Kernel));
        self.emit_call(dest, kernel, ascii(name), CallInfo::PRIMITIVE, &arguments);
    }
}
