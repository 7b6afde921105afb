//! Assignments of every kind. Each first evaluates its left side to a [`Place`].

use ruby_prism::{Node, NodeList};

use super::call::{Indexes, nodes_of};
use super::emit::ascii;
use super::expression::Local;
use super::{Compiler, Dest, on_node};
use crate::Value;
use crate::bytecode::{CallInfo, Helper, Opcode, Register, Text};

pub(super) enum Place {
    Local(Text),
    Ivar(Text),
    Global(Text),
    ClassVariable(Text),
    Constant(Option<Register>, Text),
    Attribute {
        receiver: Register,
        reader: Text,
        writer: Text,
        flags: u16,
        indexes: Indexes,
        is_safe: bool,
    },
    Several {
        before: Vec<Place>,
        rest: Option<Box<Place>>,
        after: Vec<Place>,
    },
    /// A bare `*`.
    Nowhere,
}

enum Update {
    Replace,
    And,
    Or,
    Operator(Text),
}

/// The five node types that assign one kind of variable.
macro_rules! variable_writes {
    ($this:ident, $node:ident, $dest:ident, |$it:ident| $place:expr, $($write:ident)?, $and:ident, $or:ident, $operator:ident) => {
        on_node!($node, |$it| {
            $($write => Some({ let place = $place; $this.update(&place, Update::Replace, &$it.value(), $dest) }),)?
            $and => Some({ let place = $place; $this.update(&place, Update::And, &$it.value(), $dest) }),
            $or => Some({ let place = $place; $this.update(&place, Update::Or, &$it.value(), $dest) }),
            $operator => Some({
                let place = $place;
                $this.update(&place, Update::Operator($this.text(&$it.binary_operator())), &$it.value(), $dest)
            }),
        });
    };
}

impl<'pr> Compiler<'pr> {
    #[rustfmt::skip]
    pub(super) fn assignment(&mut self, node: &Node<'pr>, dest: Dest) -> Option<()> {
        variable_writes!(self, node, dest, |it| Place::Local(self.text(&it.name())), as_local_variable_write_node,
            as_local_variable_and_write_node, as_local_variable_or_write_node, as_local_variable_operator_write_node);
        variable_writes!(self, node, dest, |it| Place::Ivar(self.text(&it.name())), as_instance_variable_write_node,
            as_instance_variable_and_write_node, as_instance_variable_or_write_node, as_instance_variable_operator_write_node);
        variable_writes!(self, node, dest, |it| Place::Global(self.text(&it.name())), as_global_variable_write_node,
            as_global_variable_and_write_node, as_global_variable_or_write_node, as_global_variable_operator_write_node);
        variable_writes!(self, node, dest, |it| Place::ClassVariable(self.text(&it.name())), as_class_variable_write_node,
            as_class_variable_and_write_node, as_class_variable_or_write_node, as_class_variable_operator_write_node);
        variable_writes!(self, node, dest, |it| Place::Constant(None, self.text(&it.name())), as_constant_write_node,
            as_constant_and_write_node, as_constant_or_write_node, as_constant_operator_write_node);
        variable_writes!(self, node, dest, |it| self.scoped_constant(it.target().parent(), it.target().name()), as_constant_path_write_node,
            as_constant_path_and_write_node, as_constant_path_or_write_node, as_constant_path_operator_write_node);
        variable_writes!(self, node, dest,
            |it| self.attribute(it.receiver()?, it.read_name().as_slice(), it.write_name().as_slice(), &[], it.is_safe_navigation()), ,
            as_call_and_write_node, as_call_or_write_node, as_call_operator_write_node);
        variable_writes!(self, node, dest, |it| self.attribute(it.receiver()?, b"[]", b"[]=", &nodes_of(it.arguments()), false), ,
            as_index_and_write_node, as_index_or_write_node, as_index_operator_write_node);
        on_node!(node, |it| {
            as_multi_write_node => Some(self.multiple(&it, dest)),
            as_match_write_node => Some(self.named_captures(&it, dest)),
        });
        None
    }

    fn scoped_constant(&mut self, parent: Option<Node<'pr>>, name: Option<ruby_prism::ConstantId>) -> Place {
        Place::Constant(Some(self.constant_scope(parent)), self.name_or_blank(name))
    }

    fn attribute(
        &mut self,
        receiver: Node<'pr>,
        reader: &[u8],
        writer: &[u8],
        indexes: &[Node<'pr>],
        is_safe: bool,
    ) -> Place {
        let ((reader, _), (writer, primitive)) = (self.method_name(reader), self.method_name(writer));
        let flags = primitive | if receiver.as_self_node().is_some() { CallInfo::FUNCTIONAL } else { 0 };
        let receiver = self.held(&receiver);
        let receiver = self.in_register(receiver);
        Place::Attribute { receiver, reader, writer, flags, indexes: self.indexes(indexes), is_safe }
    }

    /// The target of a multiple assignment, a `for`, a `rescue` or a parameter.
    pub(super) fn place_of(&mut self, node: &Node<'pr>) -> Place {
        on_node!(node, |it| {
            as_local_variable_target_node | as_required_parameter_node => Place::Local(self.text(&it.name())),
            as_instance_variable_target_node => Place::Ivar(self.text(&it.name())),
            as_global_variable_target_node => Place::Global(self.text(&it.name())),
            as_class_variable_target_node => Place::ClassVariable(self.text(&it.name())),
            as_constant_target_node => Place::Constant(None, self.text(&it.name())),
            as_constant_path_target_node => self.scoped_constant(it.parent(), it.name()),
            as_call_target_node => self.attribute(it.receiver(), b"", it.name().as_slice(), &[], it.is_safe_navigation()),
            as_index_target_node => self.attribute(it.receiver(), b"[]", b"[]=", &nodes_of(it.arguments()), false),
            as_multi_target_node => self.several(&it.lefts(), it.rest(), &it.rights()),
            as_splat_node => it.expression().map_or(Place::Nowhere, |target| self.place_of(&target)),
        });
        Place::Nowhere
    }

    fn several(&mut self, before: &NodeList<'pr>, rest: Option<Node<'pr>>, after: &NodeList<'pr>) -> Place {
        let places = self.descend(|this| Place::Several {
            before: before.iter().map(|target| this.place_of(&target)).collect(),
            rest: rest.map(|target| Box::new(this.place_of(&target))),
            after: after.iter().map(|target| this.place_of(&target)).collect(),
        });
        places.unwrap_or(Place::Nowhere)
    }

    /// The register of a local of this scope, which an instruction can write directly.
    fn own_register(&mut self, place: &Place) -> Option<Register> {
        let Place::Local(name) = place else { return None };
        self.local(&name.bytes)
            .filter(|local| local.depth == 0 && !local.is_block_parameter)
            .map(|local| local.register)
    }

    fn update(&mut self, place: &Place, update: Update, value: &Node<'pr>, dest: Dest) {
        let (is_safe, receiver) =
            if let Place::Attribute { is_safe, receiver, .. } = place { (*is_safe, *receiver) } else { (false, 0) };
        self.unless_nil(is_safe, receiver, dest, |this| match update {
            Update::Replace => this.replace(place, value, dest),
            Update::Operator(operator) => {
                let own = this.own_register(place);
                let old = match own {
                    Some(local) => this.snapshot(local),
                    None => this.read_place(place),
                };
                let (operand, new) = (this.operand(value), own.unwrap_or(old));
                this.emit_send(new, old, operator, 0, &[operand]);
                this.write_place(place, new);
                this.copy(dest, new);
            }
            Update::And | Update::Or => {
                let (assigns, done) = (this.label(), this.label());
                if let (Update::Or, Some(is_there)) = (&update, this.test_presence(place)) {
                    this.branch(Opcode::JumpUnless, is_there, assigns);
                }
                let old = this.read_place(place);
                this.copy(dest, old);
                this.branch(if matches!(update, Update::Or) { Opcode::JumpIf } else { Opcode::JumpUnless }, old, done);
                this.place(assigns);
                this.replace(place, value, dest);
                this.place(done);
            }
        });
    }

    fn replace(&mut self, place: &Place, value: &Node<'pr>, dest: Dest) {
        // These write their destination with their last instruction only.
        let is_one_step = value.as_call_node().is_some() || value.as_instance_variable_read_node().is_some();
        let operand = match self.own_register(place) {
            Some(local) if is_one_step => (self.expression(value, Some(local)), local).1,
            _ if dest.is_some() => self.held(value),
            _ => self.operand(value),
        };
        self.write_place(place, operand);
        self.copy(dest, operand);
    }

    /// For the places that `||=` may find undefined.
    fn test_presence(&mut self, place: &Place) -> Option<Register> {
        let (helper, scope, name) = match place {
            Place::Global(name) => (Helper::HasGlobal, None, name),
            Place::ClassVariable(name) => (Helper::HasClassVariable, None, name),
            Place::Constant(scope, name) => {
                (Helper::HasConstant, Some(scope.unwrap_or_else(|| self.immediate(Value::UNSET))), name)
            }
            _ => return None,
        };
        let operands: Vec<_> = scope.into_iter().chain([self.symbol(name.clone())]).collect();
        Some(self.ask(helper, &operands))
    }

    /// The value in a new temporary.
    fn read_place(&mut self, place: &Place) -> Register {
        let value = self.temporary();
        self.scoped(|this| match place {
            Place::Local(name) => this.read_local(&name.bytes, Some(value)),
            Place::Ivar(name) => this.read_ivar(name, Some(value)),
            Place::Global(name) => this.read_named(Helper::GetGlobal, name.clone(), Some(value)),
            Place::ClassVariable(name) => this.read_named(Helper::GetClassVariable, name.clone(), Some(value)),
            Place::Constant(scope, name) => this.read_constant(*scope, name.clone(), Some(value)),
            Place::Attribute { receiver, reader, flags, indexes, .. } => {
                this.read_attribute(*receiver, reader.clone(), *flags, indexes, value)
            }
            Place::Several { .. } | Place::Nowhere => {}
        });
        value
    }

    pub(super) fn write_local(&mut self, name: &[u8], value: Register) {
        match self.local(name) {
            Some(Local { depth: 0, register, .. }) => self.copy(Some(register), value),
            Some(Local { depth, register, .. }) => {
                self.unit.body.outer_writes.push((depth, register));
                self.emit(Opcode::SetOuter, 0, depth, value, register.into());
            }
            None => {}
        }
    }

    pub(super) fn write_place(&mut self, place: &Place, value: Register) {
        self.scoped(|this| match place {
            Place::Local(name) => this.write_local(&name.bytes, value),
            Place::Ivar(name) => {
                let cache = this.ivar_cache(name);
                this.unit.body.assigned_ivars.push(this.unit.body.ivars[cache as usize].clone());
                this.emit(Opcode::SetIvar, 0, 0, value, cache);
            }
            Place::Global(name) | Place::ClassVariable(name) => {
                let name = this.symbol(name.clone());
                this.helper(
                    None,
                    if matches!(place, Place::Global(_)) { Helper::SetGlobal } else { Helper::SetClassVariable },
                    &[name, value],
                );
            }
            Place::Constant(scope, name) => {
                let (scope, name) = (scope.unwrap_or_else(|| this.immediate(Value::UNSET)), this.symbol(name.clone()));
                this.helper(None, Helper::SetConstant, &[scope, name, value]);
            }
            Place::Attribute { receiver, writer, flags, indexes, is_safe, .. } => {
                this.unless_nil(*is_safe, *receiver, None, |this| {
                    this.write_attribute(*receiver, writer.clone(), *flags, indexes, value)
                });
            }
            Place::Several { before, rest, after } => {
                _ = this.descend(|this| this.take_apart(value, before, rest.as_deref(), after))
            }
            Place::Nowhere => {}
        });
    }

    fn take_apart(&mut self, value: Register, before: &[Place], rest: Option<&Place>, after: &[Place]) {
        let (value, array) = (self.in_register(value), self.temporary());
        self.emit(Opcode::ToAry, array, value, 0, 0);
        // Every element is read before a setter can change the array.
        let first = self.temporaries(before.len() + 1 + after.len());
        if self.has_failed() {
            return;
        }
        let (middle, counts) =
            (first + before.len() as Register, [self.number(before.len()), self.number(after.len())]);
        (0..before.len())
            .for_each(|index| self.emit(Opcode::Element, first + index as Register, array, 0, index as u32));
        if rest.is_some_and(|rest| !matches!(rest, Place::Nowhere)) {
            self.helper(Some(middle), Helper::Rest, &[array, counts[0], counts[1]]);
        }
        for index in 0..after.len() {
            let number = self.number(index);
            self.helper(Some(middle + 1 + index as Register), Helper::Post, &[array, counts[0], counts[1], number]);
        }
        let places = before.iter().chain([rest.unwrap_or(&Place::Nowhere)]).chain(after);
        (first..).zip(places).for_each(|(element, place)| self.write_place(place, element));
    }

    fn multiple(&mut self, node: &ruby_prism::MultiWriteNode<'pr>, dest: Dest) {
        let place = self.several(&node.lefts(), node.rest(), &node.rights());
        let listed =
            node.value().as_array_node().filter(|array| !array.is_contains_splat()).map(|array| array.elements());
        if let (Place::Several { before, rest: None, .. }, Some(listed), None) = (&place, listed, dest)
            && listed.len() == before.len()
        {
            let values: Vec<_> = listed.iter().map(|value| self.held(&value)).collect();
            return before.iter().zip(values).for_each(|(place, value)| self.write_place(place, value));
        }
        let value = self.fresh(&node.value());
        self.write_place(&place, value);
        self.copy(dest, value);
    }

    /// `/(?<name>…)/ =~ text`, which assigns a local for each name.
    fn named_captures(&mut self, node: &ruby_prism::MatchWriteNode<'pr>, dest: Dest) {
        let (result, found) = (self.fresh(&node.call().as_node()), self.temporary());
        self.read_named(Helper::GetGlobal, ascii("$~"), Some(found));
        for target in node.targets().iter().filter_map(|it| it.as_local_variable_target_node()) {
            self.scoped(|this| {
                let (name, capture) = (this.symbol(this.text(&target.name())), this.temporary());
                this.unless_nil(true, found, Some(capture), |this| {
                    this.emit_send(capture, found, ascii("[]"), 0, &[name])
                });
                this.write_local(target.name().as_slice(), capture);
            });
        }
        self.copy(dest, result);
    }
}
