//! Literals: numbers, strings, symbols, regexps, ranges, arrays and hashes.

use lazuli_text::big;
use num_traits::ToPrimitive;
use ruby_prism::{Node, NodeList};

use super::emit::ascii;
use super::expression::lone_statement;
use super::{Compiler, Dest, on_node};
use crate::bytecode::{CallInfo, Helper, Literal, Opcode, Register, SELF, Text};
use crate::{Encoding, Value};

/// A long literal is built in pieces of this many values, so that it needs few registers.
pub(super) const PIECE: usize = 32;

fn integer(value: &ruby_prism::Integer) -> Literal {
    let (is_negative, digits) = value.to_u32_digits();
    if let &[small] = digits {
        return Literal::Immediate(Value::fixnum(if is_negative { -i64::from(small) } else { small.into() }));
    }
    let number = big::with_sign(is_negative, big::from_u32_digits(digits));
    number.to_i64().and_then(Value::try_fixnum).map_or(Literal::Bignum(number), Literal::Immediate)
}

impl<'pr> Compiler<'pr> {
    fn encoded(&self, bytes: &[u8], is_utf8: bool, is_binary: bool) -> Text {
        Text::new(
            bytes,
            if is_utf8 {
                Encoding::UTF_8
            } else if is_binary {
                Encoding::BINARY
            } else {
                self.encoding
            },
        )
    }

    pub(super) fn string_text(&self, node: &Node<'pr>) -> Option<Text> {
        on_node!(node, |it| {
            as_string_node => Some(self.encoded(it.unescaped(), it.is_forced_utf8_encoding(), it.is_forced_binary_encoding())),
            as_source_file_node => Some(Text::new(&self.source.path, Encoding::UTF_8)),
        });
        None
    }

    pub(super) fn symbol_text(&self, node: &Node<'pr>) -> Option<Text> {
        node.as_symbol_node()
            .map(|it| self.encoded(it.unescaped(), it.is_forced_utf8_encoding(), it.is_forced_binary_encoding()))
    }

    /// The value of a literal that is the same object at every run.
    pub(super) fn constant(&self, node: &Node<'pr>) -> Option<Literal> {
        on_node!(node, |it| {
            as_nil_node => Some(Literal::Immediate(Value::NIL)),
            as_true_node => Some(Literal::Immediate(Value::TRUE)),
            as_false_node => Some(Literal::Immediate(Value::FALSE)),
            as_integer_node => Some(integer(&it.value())),
            as_float_node => Some(Literal::FloatBits(it.value().to_bits())),
            as_symbol_node => self.symbol_text(node).map(Literal::Symbol),
            as_source_line_node => Some(Literal::Immediate(Value::fixnum(node.location().start_line().into()))),
            as_string_node | as_source_file_node => {
                it.is_frozen().then(|| self.string_text(node).map(Literal::String)).flatten()
            },
        });
        None
    }

    /// Whether CRuby gives the same object each time that this Array or Hash literal is frozen.
    pub(super) fn is_constant_collection(&self, node: &Node<'pr>) -> bool {
        let is_constant = |node: &Node<'pr>| {
            let is_made_once = matches!(
                node,
                Node::RationalNode { .. } | Node::ImaginaryNode { .. } | Node::RegularExpressionNode { .. }
            );
            is_made_once || self.constant(node).is_some()
        };
        let is_constant_pair =
            |pair: Node<'pr>| pair.as_assoc_node().is_some_and(|it| is_constant(&it.key()) && is_constant(&it.value()));
        on_node!(node, |it| {
            as_parentheses_node => lone_statement(node).is_some_and(|inner| self.is_constant_collection(&inner)),
            as_array_node => it.elements().iter().all(|element| is_constant(&element)),
            as_hash_node => it.elements().iter().all(is_constant_pair),
        });
        false
    }

    pub(super) fn constant_operand(&mut self, node: &Node<'pr>) -> Option<Register> {
        self.constant(node).map(|literal| self.literal(literal))
    }

    pub(super) fn composite(&mut self, node: &Node<'pr>, dest: Dest) -> Option<()> {
        on_node!(node, |it| {
            as_string_node | as_source_file_node => {
                self.string_text(node).map(|text| self.new_string(text, !it.is_mutable() && !self.source.is_builtin, dest))
            },
            as_interpolated_string_node => Some(self.interpolated_string(&it, dest)),
            as_interpolated_symbol_node => Some({
                let text = self.joined(&it.parts());
                self.helper_on(dest, Helper::Intern, text, 1)
            }),
            as_x_string_node => Some({
                let text = self.encoded(it.unescaped(), it.is_forced_utf8_encoding(), it.is_forced_binary_encoding());
                let command = self.literal(Literal::String(text));
                self.run_command(command, dest)
            }),
            as_interpolated_x_string_node => Some({
                let command = self.joined(&it.parts());
                self.run_command(command, dest)
            }),
            as_regular_expression_node | as_match_last_line_node => self.regexp(node, dest),
            as_interpolated_regular_expression_node | as_interpolated_match_last_line_node => self.regexp(node, dest),
            as_rational_node => Some(self.once(dest, |this, dest| {
                let parts = [it.numerator(), it.denominator()].map(|part| this.literal(integer(&part)));
                let made = this.support("rational_literal", &parts);
                this.copy(Some(dest), made);
            })),
            as_imaginary_node => Some(self.once(dest, |this, dest| {
                let part = this.operand(&it.numeric());
                let made = this.support("imaginary_literal", &[part]);
                this.copy(Some(dest), made);
            })),
            as_source_encoding_node => Some(self.once(dest, |this, dest| {
                let index = this.number(this.encoding.index().into());
                let found = this.support("encoding_literal", &[index]);
                this.copy(Some(dest), found);
            })),
            as_range_node => Some(self.range(&it, dest)),
            as_array_node => Some(self.array(&it.elements().iter().collect::<Vec<_>>(), dest)),
            as_splat_node => Some(self.array(&[it.as_node()], dest)),
            as_hash_node | as_keyword_hash_node => Some(self.hash(&it.elements(), dest)),
        });
        None
    }

    fn new_string(&mut self, text: Text, is_chilled: bool, dest: Dest) {
        let (dest, template) = (self.target(dest), self.literal_index(Literal::String(text)));
        self.emit(Opcode::NewString, dest, is_chilled.into(), 0, template);
    }

    fn run_command(&mut self, command: Register, dest: Dest) {
        let output = self.send(SELF, "`", CallInfo::FUNCTIONAL, &[command]);
        self.copy(dest, output);
    }

    fn interpolated_string(&mut self, node: &ruby_prism::InterpolatedStringNode<'pr>, dest: Dest) {
        let texts: Option<Vec<_>> = node.parts().iter().map(|part| self.string_text(&part)).collect();
        if let Some(texts) = texts.filter(|texts| texts.iter().all(|text| text.encoding == self.encoding)) {
            let text =
                Text::new(texts.iter().flat_map(|text| text.bytes.iter().copied()).collect::<Vec<_>>(), self.encoding);
            return if node.is_frozen() {
                self.load(dest, Literal::String(text))
            } else {
                self.new_string(text, !node.is_mutable() && !self.source.is_builtin, dest)
            };
        }
        // CRuby starts from the source's encoding only if there is a single part.
        let joined = self.joined_from(&node.parts(), node.parts().len() == 1 || self.source.is_builtin);
        self.copy(dest, joined);
    }

    /// The parts as one new String, in a new temporary.
    fn joined(&mut self, parts: &NodeList<'pr>) -> Register {
        self.joined_from(parts, true)
    }

    fn joined_from(&mut self, parts: &NodeList<'pr>, starts_in_source_encoding: bool) -> Register {
        let result = self.temporary();
        let mut parts = parts.iter().peekable();
        match parts.next_if(|part| !starts_in_source_encoding || part.as_string_node().is_some()) {
            Some(first) => self.scoped(|this| this.stringify(&first, result, false)),
            None => self.load(Some(result), Literal::String(Text::new("", self.encoding))),
        }
        let mut helper = Helper::Interpolate;
        while helper == Helper::Interpolate || parts.peek().is_some() {
            self.scoped(|this| {
                for part in parts.by_ref().take(PIECE) {
                    let register = this.temporary();
                    this.scoped(|this| this.stringify(&part, register, true));
                }
                this.helper_on(Some(result), helper, result, (this.unit.next_temporary - result).into());
            });
            helper = Helper::StringAppend;
        }
        result
    }

    pub(super) fn stringify(&mut self, part: &Node<'pr>, dest: Register, is_joined: bool) {
        if let Some(text) = self.string_text(part) {
            return self.load(Some(dest), Literal::String(text));
        }
        self.expression(part, Some(dest));
        let site = self.plain_site(ascii("to_s"), 0, CallInfo::FUNCTIONAL);
        self.emit(Opcode::Stringify, dest, dest, is_joined.into(), site);
    }

    fn range(&mut self, node: &ruby_prism::RangeNode<'pr>, dest: Dest) {
        let is_fixed =
            |end: Option<Node>| end.is_none_or(|end| end.as_integer_node().is_some() || end.as_nil_node().is_some());
        let build = |this: &mut Self, dest| {
            let first = this.temporaries(3);
            this.optional(node.left(), Some(first));
            this.optional(node.right(), Some(first + 1));
            this.load(Some(first + 2), Literal::Immediate(Value::bool(node.is_exclude_end())));
            this.helper_on(Some(dest), Helper::NewRange, first, 3);
        };
        let target = self.target(dest);
        if is_fixed(node.left()) && is_fixed(node.right()) {
            self.once(Some(target), build)
        } else {
            build(self, target)
        }
    }

    /// The value after `*`, or the anonymous rest parameter.
    pub(super) fn splatted(&mut self, node: &Node<'pr>, dest: Register) {
        match node.as_splat_node().and_then(|splat| splat.expression()) {
            Some(value) => self.expression(&value, Some(dest)),
            None => self.read_local(b"*", Some(dest)),
        }
    }

    /// A new Array of the elements, among which may be splats.
    pub(super) fn array(&mut self, elements: &[Node<'pr>], dest: Dest) {
        if let Some((last, before)) = elements.split_last()
            && let Some(keywords) = last.as_keyword_hash_node()
            && keywords.elements().iter().all(|it| it.as_assoc_splat_node().is_some())
        {
            return self.array_with_keywords(before, last, dest);
        }
        let is_splat = |node: &Node| node.as_splat_node().is_some() || node.as_forwarding_arguments_node().is_some();
        let plain_run = |nodes: &[Node]| nodes.iter().take(PIECE).take_while(|node| !is_splat(node)).count();
        let (head, mut rest) = elements.split_at(plain_run(elements));
        let array = if rest.is_empty() { self.target(dest) } else { self.temporary() };
        self.scoped(|this| {
            let first = this.evaluate_all(head.iter());
            this.emit(Opcode::NewArray, array, head.len() as u16, first, 0);
        });
        while let Some(next) = rest.first() {
            let count = plain_run(rest);
            self.scoped(|this| {
                if count == 0 {
                    let spread = this.temporary();
                    this.splatted(next, spread);
                } else {
                    this.evaluate_all(rest[..count].iter());
                }
                let helper = if count == 0 { Helper::ArrayConcat } else { Helper::ArrayAppend };
                this.helper_on(Some(array), helper, array, count.max(1) + 1);
            });
            rest = &rest[count.max(1)..];
        }
        self.copy(dest, array);
    }

    /// `[…, **keywords]`, which ends with a Hash only if there are some.
    fn array_with_keywords(&mut self, before: &[Node<'pr>], keywords: &Node<'pr>, dest: Dest) {
        let (array, done) = (self.temporary(), self.label());
        self.scoped(|this| this.array(before, Some(array)));
        let hash = self.fresh(keywords);
        let is_empty = self.send(hash, "empty?", CallInfo::PRIMITIVE, &[]);
        self.branch(Opcode::JumpIf, is_empty, done);
        self.helper(None, Helper::ArrayAppend, &[array, hash]);
        self.place(done);
        self.copy(dest, array);
    }

    /// Evaluates nodes into new consecutive temporaries, and gives the first.
    pub(super) fn evaluate_all<'a>(&mut self, nodes: impl Iterator<Item = &'a Node<'pr>>) -> Register
    where
        'pr: 'a,
    {
        let first = self.unit.next_temporary;
        nodes.for_each(|node| _ = self.fresh(node));
        first
    }

    /// The keys, if they are all Symbols and differ.
    pub(super) fn distinct_symbol_keys(&self, elements: &NodeList<'pr>) -> Option<Vec<Text>> {
        let keys: Vec<_> =
            elements.iter().map(|it| self.symbol_text(&it.as_assoc_node()?.key())).collect::<Option<_>>()?;
        (keys.len() <= PIECE && (1..keys.len()).all(|at| !keys[..at].contains(&keys[at]))).then_some(keys)
    }

    pub(super) fn hash(&mut self, elements: &NodeList<'pr>, dest: Dest) {
        let hash = self.temporary();
        let mut helper =
            if self.distinct_symbol_keys(elements).is_some() { Helper::NewRecord } else { Helper::NewHash };
        let mut elements = elements.iter().peekable();
        while helper != Helper::HashInsert || elements.peek().is_some() {
            self.scoped(|this| {
                let pairs = std::iter::from_fn(|| elements.next_if(|it| it.as_assoc_node().is_some())?.as_assoc_node());
                for pair in pairs.take(PIECE) {
                    let key = this.temporary();
                    match this.string_text(&pair.key()) {
                        Some(text) => this.load(Some(key), Literal::String(text)),
                        None => this.expression(&pair.key(), Some(key)),
                    }
                    this.fresh(&pair.value());
                }
                let first = if helper == Helper::HashInsert { hash } else { hash + 1 };
                this.helper_on(Some(hash), helper, first, this.unit.next_temporary.saturating_sub(first).into());
            });
            helper = Helper::HashInsert;
            while let Some(splat) = elements.next_if(|it| it.as_assoc_node().is_none()) {
                self.scoped(|this| {
                    let other = this.temporary();
                    match splat.as_assoc_splat_node().and_then(|it| it.value()) {
                        Some(value) => this.expression(&value, Some(other)),
                        None => this.read_local(b"**", Some(other)),
                    }
                    this.helper_on(Some(hash), Helper::HashMerge, hash, 2);
                });
            }
        }
        self.copy(dest, hash);
    }
}
