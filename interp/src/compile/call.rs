//! Calls, `yield` and `super`.

use ruby_prism::{ArgumentsNode, BlockNode, CallNode, Node, SuperNode};

use super::emit::ascii;
use super::expression::Local;
use super::{Compiler, Dest};
use crate::bytecode::{
    BlockArg, BodyKind, CallInfo, FIRST_LOCAL, Helper, KeywordRest, Literal, Opcode, Register, SELF, Text,
};

/// Evaluated arguments, in the registers from `first` on.
#[derive(Clone)]
pub(super) struct Arguments {
    pub first: Register,
    /// Everything but the name.
    pub call: CallInfo,
}

impl Arguments {
    pub fn plain(first: Register, count: usize) -> Arguments {
        let call =
            CallInfo { name: ascii(""), count: count as u16, flags: 0, keywords: Vec::new(), block: BlockArg::None };
        Arguments { first, call }
    }
}

/// With more arguments than this, the rest go in an Array.
const MAX_SEPARATE: usize = 250;

/// Names that can reach the caller's locals without a block.
const REFLECTIVE: &[&[u8]] =
    &[b"binding", b"eval", b"instance_eval", b"class_eval", b"module_eval", b"send", b"__send__"];

pub(super) fn nodes_of<'pr>(arguments: Option<ArgumentsNode<'pr>>) -> Vec<Node<'pr>> {
    arguments.map_or(Vec::new(), |arguments| arguments.arguments().iter().collect())
}

pub(super) fn is_positional(node: &Node) -> bool {
    node.as_splat_node().is_none()
        && node.as_keyword_hash_node().is_none()
        && node.as_forwarding_arguments_node().is_none()
}

/// A literal or a constant.
pub(super) fn is_fixed_value(node: &Node) -> bool {
    matches!(
        node,
        Node::ConstantReadNode { .. }
            | Node::ConstantPathNode { .. }
            | Node::IntegerNode { .. }
            | Node::SymbolNode { .. }
            | Node::StringNode { .. }
            | Node::RegularExpressionNode { .. }
            | Node::RangeNode { .. }
            | Node::NilNode { .. }
            | Node::TrueNode { .. }
            | Node::FalseNode { .. }
    )
}

/// `RubyVM`, or a constant just under it. Libraries take it for granted and ask only what it responds to, as a test for
/// a feature of CRuby. Where it is missing, the answer is false.
fn is_part_of_ruby_vm(node: &Node) -> bool {
    let is_root = |node: &Node| node.as_constant_read_node().is_some_and(|it| it.name().as_slice() == b"RubyVM");
    is_root(node) || node.as_constant_path_node().and_then(|it| it.parent()).is_some_and(|it| is_root(&it))
}

impl<'pr> Compiler<'pr> {
    pub(super) fn call(&mut self, node: &CallNode<'pr>, dest: Dest) {
        match node.receiver().filter(|it| node.name().as_slice() == b"respond_to?" && is_part_of_ruby_vm(it)) {
            Some(part) => self.if_defined(&part, dest, |this| this.plain_call(node, dest)),
            None => self.plain_call(node, dest),
        }
    }

    fn plain_call(&mut self, node: &CallNode<'pr>, dest: Dest) {
        let (name, mut flags) = self.method_name(node.name().as_slice());
        let (nodes, receiver) = (nodes_of(node.arguments()), node.receiver());
        if matches!(&*name.bytes, b"==" | b"!=" | b"===") && receiver.iter().chain(&nodes).any(is_fixed_value) {
            flags |= self.seal(&name, flags, true);
        }
        let bare_receiver = receiver.as_ref().filter(|_| nodes.is_empty() && node.block().is_none());
        if matches!(&*name.bytes, b"freeze" | b"-@")
            && let Some(text) = bare_receiver.and_then(|it| self.string_text(it))
        {
            let (shared, dest) = (self.literal(Literal::String(text)), self.target(dest));
            return self.emit_send(dest, shared, name, flags, &[]);
        }
        if *name.bytes == *b"freeze"
            && !node.is_safe_navigation()
            && let Some(literal) = bare_receiver.filter(|it| self.is_constant_collection(it))
        {
            let shared = self.temporary();
            self.once(Some(shared), |this, shared| this.expression(literal, Some(shared)));
            let frozen = self.support("freeze_literal", &[shared]);
            return self.copy(dest, frozen);
        }
        if *name.bytes == *b"call"
            && node.block().is_none()
            && !nodes.iter().any(|it| it.as_forwarding_arguments_node().is_some())
            && let Some(block) = receiver.as_ref().and_then(|it| self.peek_block_parameter(it))
        {
            return self.unless_nil(node.is_safe_navigation(), block, dest, |this| {
                this.call_block_parameter(block, &nodes, dest)
            });
        }
        self.unit.shares_locals |= REFLECTIVE.contains(&&*name.bytes);
        flags |= if receiver.as_ref().is_none_or(|it| it.as_self_node().is_some()) { CallInfo::FUNCTIONAL } else { 0 };
        flags |= if node.is_variable_call() { CallInfo::VARIABLE } else { 0 };
        let receiver = receiver.map_or(SELF, |it| {
            if nodes.is_empty() && node.block().is_none() { self.operand(&it) } else { self.held(&it) }
        });
        let receiver = self.in_register(receiver);
        self.count_safe_call(node, receiver);
        self.unless_nil(node.is_safe_navigation(), receiver, dest, |this| {
            let line = node.message_loc().map_or(this.unit.line, |message| this.lines.of(&message));
            if node.is_attribute_write() {
                this.attribute_write(receiver, name, flags, &nodes, line, dest);
            } else {
                this.method_call(node, receiver, name, flags, &nodes, line, dest);
            }
        });
    }

    /// `block.call(…)`, as a `yield` while the block has not become a Proc.
    fn call_block_parameter(&mut self, block: Register, nodes: &[Node<'pr>], dest: Dest) {
        let (target, arguments) = (self.target(dest), self.arguments(nodes, None));
        let (is_proc, done, site) = (self.label(), self.label(), self.site(arguments.call.clone()));
        self.branch(Opcode::JumpIfSet, block, is_proc);
        self.emit(Opcode::Yield, target, 0, arguments.first, site);
        self.jump(done);
        self.place(is_proc);
        self.emit_call(target, block, ascii("call"), 0, &arguments);
        self.place(done);
    }

    /// In the core library, `__name` calls the primitive `name`.
    pub(super) fn method_name(&self, name: &[u8]) -> (Text, u16) {
        let primitive = name.strip_prefix(b"__").filter(|rest| self.source.is_builtin && !rest.ends_with(b"__"));
        (Text::new(primitive.unwrap_or(name), self.encoding), if primitive.is_some() { CallInfo::PRIMITIVE } else { 0 })
    }

    /// The flag for a call that has `flags` so far, if it is to be sealed.
    pub(super) fn seal(&self, name: &Text, flags: u16, compares_with_fixed_value: bool) -> u16 {
        let may_seal = self.source.is_builtin && flags & CallInfo::PRIMITIVE == 0;
        if may_seal && crate::sealing::seals(&name.bytes, compares_with_fixed_value) { CallInfo::SEALED } else { 0 }
    }

    /// For `&.`: skips `work`, and gives nil, if the receiver is nil.
    pub(super) fn unless_nil(&mut self, is_safe: bool, receiver: Register, dest: Dest, work: impl FnOnce(&mut Self)) {
        if !is_safe {
            return work(self);
        }
        let (skipped, done) = (self.label(), self.label());
        self.branch(Opcode::JumpIfNil, receiver, skipped);
        work(self);
        self.jump(done);
        self.place(skipped);
        self.load_nil(dest);
        self.place(done);
    }

    #[allow(clippy::too_many_arguments)]
    fn method_call(
        &mut self,
        node: &CallNode<'pr>,
        receiver: Register,
        name: Text,
        flags: u16,
        nodes: &[Node<'pr>],
        line: i32,
        dest: Dest,
    ) {
        let (target, is_plain) = (self.target(dest), node.block().is_none() && nodes.iter().all(is_positional));
        let is_primitive = flags & CallInfo::PRIMITIVE != 0;
        if is_plain && nodes.is_empty() && *name.bytes == *b"!" {
            let site = self.plain_site(name, 0, flags);
            return self.emit(Opcode::Not, target, receiver, 0, site);
        }
        if let ([argument], true) = (nodes, is_plain && !is_primitive && Opcode::for_operator(&name.bytes).is_some()) {
            let argument = self.operand(argument);
            self.unit.line = line;
            return self.emit_send(target, receiver, name, flags, &[argument]);
        }
        let arguments = self.arguments(nodes, node.block());
        self.unit.line = line;
        // After a `break`, the call's value would not be the new object.
        let may_break = matches!(arguments.call.block, BlockArg::Literal(child) if self.unit.body.children[child as usize].has_break);
        // The core library reaches `Class#new` as `__construct`, where a class has a `new` of its own.
        if *name.bytes != *if is_primitive { &b"construct"[..] } else { b"new" } || may_break {
            return self.emit_call(target, receiver, name, flags, &arguments);
        }
        let (object, initializes, done) = (self.temporary(), self.label(), self.label());
        let site = self.plain_site(name.clone(), 0, flags);
        self.emit(Opcode::Allocate, object, receiver, 0, site);
        self.branch(Opcode::JumpIfSet, object, initializes);
        self.emit_call(target, receiver, name, flags, &arguments);
        self.jump(done);
        self.place(initializes);
        let ignored = self.temporary();
        self.emit_call(ignored, object, ascii("initialize"), CallInfo::FUNCTIONAL, &arguments);
        self.copy(Some(target), object);
        self.place(done);
    }

    /// `receiver.name = value` or `receiver[…] = value`, whose value is the last argument.
    fn attribute_write(
        &mut self,
        receiver: Register,
        name: Text,
        flags: u16,
        nodes: &[Node<'pr>],
        line: i32,
        dest: Dest,
    ) {
        let Some((value, indexes)) = nodes.split_last() else { return self.fail("an assignment has no value") };
        let indexes = self.indexes(indexes);
        let value = if dest.is_some() { self.fresh(value) } else { self.operand(value) };
        self.unit.line = line;
        self.write_attribute(receiver, name, flags, &indexes, value);
        self.copy(dest, value);
    }

    /// The arguments before the value of an assignment.
    pub(super) fn indexes(&mut self, nodes: &[Node<'pr>]) -> Indexes {
        if nodes.len() <= MAX_SEPARATE && nodes.iter().all(|node| node.as_splat_node().is_none()) {
            return Indexes::Separate(nodes.iter().map(|node| self.held(node)).collect());
        }
        let all = self.temporary();
        self.scoped(|this| this.array(nodes, Some(all)));
        Indexes::Spread(all)
    }

    pub(super) fn read_attribute(
        &mut self,
        receiver: Register,
        name: Text,
        flags: u16,
        indexes: &Indexes,
        dest: Register,
    ) {
        match indexes {
            Indexes::Separate(operands) => self.emit_send(dest, receiver, name, flags, operands),
            Indexes::Spread(all) => {
                self.emit_call(dest, receiver, name, flags | CallInfo::SPLAT, &Arguments::plain(*all, 1))
            }
        }
    }

    pub(super) fn write_attribute(
        &mut self,
        receiver: Register,
        name: Text,
        flags: u16,
        indexes: &Indexes,
        value: Register,
    ) {
        let ignored = self.temporary();
        match indexes {
            Indexes::Separate(operands) if operands.len() == 1 && *name.bytes == *b"[]=" => {
                let (value, site) = (self.in_register(value), self.plain_site(name, 2, flags));
                self.emit(Opcode::SetIndex, value, receiver, operands[0], site);
            }
            Indexes::Separate(operands) => {
                self.emit_send(ignored, receiver, name, flags, &[operands, &[value][..]].concat())
            }
            Indexes::Spread(all) => {
                self.helper(Some(ignored), Helper::ArrayAppend, &[*all, value]);
                self.read_attribute(receiver, name, flags, indexes, ignored);
            }
        }
    }

    pub(super) fn emit_call(
        &mut self,
        dest: Register,
        receiver: Register,
        name: Text,
        flags: u16,
        arguments: &Arguments,
    ) {
        let call = CallInfo { name, flags: flags | arguments.call.flags, ..arguments.call.clone() };
        let is_plain = call.keywords.is_empty()
            && call.block == BlockArg::None
            && !call.has(CallInfo::SPLAT | CallInfo::KEYWORD_SPLAT);
        let site = self.site(call);
        self.emit(if is_plain { Opcode::Send } else { Opcode::Call }, dest, receiver, arguments.first, site);
    }

    pub(super) fn arguments(&mut self, nodes: &[Node<'pr>], block: Option<Node<'pr>>) -> Arguments {
        if let ([lone], None) = (nodes, &block)
            && is_positional(lone)
        {
            return Arguments::plain(self.register(lone), 1);
        }
        let keywords = nodes.last().and_then(Node::as_keyword_hash_node);
        let forwards = nodes.last().is_some_and(|last| last.as_forwarding_arguments_node().is_some());
        let positional = &nodes[..nodes.len() - usize::from(keywords.is_some())];
        let (separate, spread) =
            positional.split_at(positional.iter().take(MAX_SEPARATE).take_while(|it| is_positional(it)).count());
        let mut arguments = Arguments::plain(self.evaluate_all(separate.iter()), 0);
        if !spread.is_empty() {
            let all = self.temporary();
            arguments.call.flags |= CallInfo::SPLAT;
            // What is evaluated later could change an Array that is passed as it is.
            let is_last = keywords.is_none() && block.as_ref().is_none_or(|block| !self.evaluates_anything(block));
            match spread {
                [lone] if is_last && !is_positional(lone) => {
                    self.splatted(lone, all);
                    self.helper_on(Some(all), Helper::Splat, all, 1);
                }
                _ => self.scoped(|this| this.array(spread, Some(all))),
            }
        }
        if let Some(elements) = keywords.map(|hash| hash.elements()) {
            match self.distinct_symbol_keys(&elements) {
                Some(names) => {
                    elements.iter().filter_map(|it| it.as_assoc_node()).for_each(|pair| _ = self.fresh(&pair.value()));
                    arguments.call.keywords = names;
                }
                None => {
                    let hash = self.temporary();
                    match elements.first().and_then(|it| it.as_assoc_splat_node()).filter(|_| elements.len() == 1) {
                        Some(lone) => self.lone_keywords(lone.value(), hash),
                        None => self.scoped(|this| this.hash(&elements, Some(hash))),
                    }
                    arguments.call.flags |= CallInfo::KEYWORD_SPLAT;
                }
            }
        } else if forwards {
            let hash = self.temporary();
            self.lone_keywords(None, hash);
            arguments.call.flags |= CallInfo::KEYWORD_SPLAT;
        }
        arguments.call.count = self.unit.next_temporary - arguments.first;
        arguments.call.block = match block {
            Some(block) => self.block_argument(&block),
            None if forwards => self.forwarded_block(b"&"),
            None => BlockArg::None,
        };
        arguments
    }

    /// `**value`, or with none the anonymous parameter.
    fn lone_keywords(&mut self, value: Option<Node<'pr>>, dest: Register) {
        match value {
            Some(value) => self.expression(&value, Some(dest)),
            None => self.read_local(b"**", Some(dest)),
        }
        self.helper_on(Some(dest), Helper::Keywords, dest, 1);
    }

    /// A fresh Hash with the entries of another, in a new temporary.
    fn keyword_copy(&mut self, read: impl FnOnce(&mut Self, Register)) -> Register {
        let hash = self.ask(Helper::NewRecord, &[]);
        self.scoped(|this| {
            let other = this.temporary();
            read(this, other);
            this.helper_on(Some(hash), Helper::HashMerge, hash, 2);
        });
        hash
    }

    fn evaluates_anything(&self, block: &Node<'pr>) -> bool {
        let value = block.as_block_argument_node().and_then(|argument| argument.expression());
        value.is_some_and(|value| value.as_local_variable_read_node().is_none() && value.as_symbol_node().is_none())
    }

    fn block_argument(&mut self, node: &Node<'pr>) -> BlockArg {
        if let Some(block) = node.as_block_node() {
            return BlockArg::Literal(self.block(node, &block.locals(), block.parameters(), block.body()));
        }
        let Some(value) = node.as_block_argument_node().and_then(|it| it.expression()) else {
            return self.forwarded_block(b"&");
        };
        if let Some(name) = self.symbol_text(&value) {
            let mut body = super::symbol_block(name);
            body.calls[0].flags = self.seal(&body.name, 0, false);
            return BlockArg::Literal(self.add_child(body));
        }
        match value.as_local_variable_read_node() {
            Some(variable) => self.forwarded_block(variable.name().as_slice()),
            None => BlockArg::Register(self.fresh(&value)),
        }
    }

    fn forwarded_block(&mut self, name: &[u8]) -> BlockArg {
        if let Some(Local { depth, register, is_block_parameter: true }) = self.local(name) {
            return BlockArg::Parameter { depth, register };
        }
        let value = self.temporary();
        self.read_local(name, Some(value));
        BlockArg::Register(value)
    }

    pub(super) fn yield_to_block(&mut self, nodes: Option<ArgumentsNode<'pr>>, dest: Dest) {
        if self.home().1.kind != BodyKind::Method {
            self.fail("Invalid yield");
        }
        let target = self.target(dest);
        let Arguments { first, call } = self.arguments(&nodes_of(nodes), None);
        let site = self.site(call);
        self.emit(Opcode::Yield, target, 0, first, site);
    }

    pub(super) fn explicit_super(&mut self, node: &SuperNode<'pr>, dest: Dest) {
        let target = self.target(dest);
        let arguments = self.arguments(&nodes_of(node.arguments()), node.block());
        self.emit_super(target, arguments);
    }

    fn emit_super(&mut self, dest: Register, Arguments { first, mut call }: Arguments) {
        if call.block == BlockArg::None {
            call.block = BlockArg::Inherited;
        }
        let site = self.site(call);
        self.emit(Opcode::Super, dest, 0, first, site);
    }

    /// Passes the present values of the enclosing method's parameters.
    pub(super) fn implicit_super(&mut self, block: Option<BlockNode<'pr>>, dest: Dest) {
        let target = self.target(dest);
        let (depth, params) = (self.home().0, self.home().1.params.clone());
        let read = |this: &mut Self, index: usize, dest: Register| match (depth, FIRST_LOCAL + index as Register) {
            (0, register) => this.copy(Some(dest), register),
            (_, register) => this.emit(Opcode::GetOuter, dest, depth, 0, register.into()),
        };
        let take = |this: &mut Self, index: usize| {
            let value = this.temporary();
            read(this, index, value);
            value
        };
        let mut arguments = Arguments::plain(self.unit.next_temporary, 0);
        let leading = usize::from(params.required + params.optional);
        (0..if params.has_rest { leading } else { params.positional() }).for_each(|index| _ = take(self, index));
        if params.has_rest {
            let all = self.temporary();
            self.emit(Opcode::NewArray, all, 0, 0, 0);
            for index in leading..params.positional() {
                self.scoped(|this| {
                    take(this, index);
                    this.helper_on(
                        Some(all),
                        if index == leading { Helper::ArrayConcat } else { Helper::ArrayAppend },
                        all,
                        2,
                    );
                });
            }
            arguments.call.flags |= CallInfo::SPLAT;
        }
        let keywords = (params.positional()..).zip(params.keywords.iter().map(|(name, _)| name.clone()));
        if params.keyword_rest == KeywordRest::Collected {
            let hash = self.keyword_copy(|this, other| read(this, params.count() - 1, other));
            for (index, name) in keywords {
                self.scoped(|this| {
                    let (key, value) = (this.symbol(name), take(this, index));
                    this.helper(None, Helper::HashInsert, &[hash, key, value]);
                });
            }
            arguments.call.flags |= CallInfo::KEYWORD_SPLAT;
        } else {
            arguments.call.keywords = keywords.map(|(index, name)| (take(self, index), name).1).collect();
        }
        arguments.call.count = self.unit.next_temporary - arguments.first;
        arguments.call.flags |= CallInfo::IMPLICIT;
        arguments.call.block = block.map_or(BlockArg::None, |block| self.block_argument(&block.as_node()));
        self.emit_super(target, arguments);
    }
}

pub(super) enum Indexes {
    Separate(Vec<Register>),
    /// An Array of them, which the assignment may add to.
    Spread(Register),
}
