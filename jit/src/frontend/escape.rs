//! Escape analysis, which is partial: it goes by path.
//!
//! A new object, short Array, small Hash, String literal, closure or long Integer is virtual: its fields are just values. It is
//! allocated on the path where something first needs its address, or by an exit.

use lazuli_interp::abi::{ClassKey, Kind, Value, array, object};

use super::state::Object;
use super::{Builder, DEAD};
use crate::Pass;
use crate::hir::frame_state::Form;
use crate::hir::types::{self, Type};
use crate::hir::{Arithmetic, Id, Op, Rep};
use crate::profile::Class;
use crate::runtime::function;
use crate::stats::Topic;

/// Bounds the recursion over objects that hold objects.
const MAX_VIRTUAL: usize = 200;

const ANY_INTEGER: Type = Type { kinds: types::FIXNUM | types::CELL, cell_key: Some(ClassKey::BIGNUM) };

impl Builder<'_> {
    /// An object that has been allocated goes by its new node.
    pub(super) fn resolve(&self, id: Id) -> Id {
        match (self.node(id).op == Op::Virtual).then(|| self.state.objects.get(&id)) {
            Some(Some(Object::Allocated(cell))) => *cell,
            _ => id,
        }
    }

    pub(super) fn form_of(&self, id: Id) -> Option<(Form, &[Id])> {
        match (self.node(id).op == Op::Virtual).then(|| self.state.objects.get(&id))? {
            Some(Object::Virtual(form, fields)) => Some((*form, fields)),
            _ => None,
        }
    }

    pub(super) fn elements_of(&self, id: Id) -> Option<Vec<Id>> {
        self.form_of(id).filter(|(form, _)| *form == Form::Array).map(|(_, fields)| fields.to_vec())
    }

    pub(super) fn key_for(form: Form) -> ClassKey {
        match form {
            Form::Object { key, .. } => key,
            Form::Array => ClassKey::ARRAY,
            Form::Literal { .. } => ClassKey::STRING,
            Form::Record(_) => ClassKey::HASH,
            Form::Proc { .. } => ClassKey::PROC,
            Form::Jump(_) => ClassKey::internal(Kind::Native),
            Form::Unsigned | Form::Exact { .. } => ClassKey::BIGNUM,
        }
    }

    pub(super) fn new_virtual_node(&mut self, form: Form) -> Id {
        let known = if form.is_integer() { ANY_INTEGER } else { Type::of_kinds(types::CELL) };
        self.graph.add(Op::Virtual, Rep::Tagged, &[], known)
    }

    pub(super) fn always_virtual(&mut self, form: Form, fields: Vec<Id>) -> Id {
        let id = self.new_virtual_node(form);
        self.set_form(id, form, fields);
        id
    }

    fn set_form(&mut self, object: Id, form: Form, fields: Vec<Id>) {
        match form {
            Form::Object { key, layout, .. } => {
                self.refer_to(self.vm.class(key.class_index()).handle);
                self.refer_to(layout.token());
            }
            Form::Record(keys) => keys.names().iter().for_each(|name| self.refer_to(name.value())),
            _ => {}
        }
        self.state.objects.insert(object, Object::Virtual(form, fields));
    }

    pub(super) fn new_virtual(&mut self, form: Form, fields: Vec<Id>) -> Id {
        let id = self.always_virtual(form, fields);
        if self.state.objects.len() > MAX_VIRTUAL || !self.has(Pass::Escape) { self.allocate(id) } else { id }
    }

    /// Gives a virtual object another form or more fields. A borrowed one is allocated instead, which gives false.
    pub(super) fn reshape(&mut self, object: Id, form: Form, fields: Vec<Id>) -> bool {
        if self.is_borrowed(object) {
            self.allocate(object);
        } else {
            self.set_form(object, form, fields);
        }
        self.form_of(object).is_some()
    }

    /// False if the object is not virtual, or has no such field.
    pub(super) fn set_field(&mut self, object: Id, index: usize, value: Id) -> bool {
        if self.form_of(object).is_some_and(|(_, fields)| index < fields.len()) {
            self.tell_lender_of_field(object, index, value);
        }
        let Some(Object::Virtual(_, fields)) = self.state.objects.get_mut(&object) else { return false };
        fields.get_mut(index).map(|field| *field = value).is_some()
    }

    /// The value for something that only looks at its contents: a String literal need not be copied for that.
    pub(super) fn for_reading(&mut self, id: Id) -> Id {
        match self.form_of(id) {
            Some((Form::Literal { template, .. }, _)) => self.constant(template),
            _ => self.tagged(id),
        }
    }

    /// The virtual objects among `roots`, and those that they hold.
    pub(super) fn reachable(&self, mut roots: Vec<Id>) -> Vec<Id> {
        let mut found = Vec::new();
        while let Some(id) = roots.pop() {
            if let Some((_, fields)) = self.form_of(id).filter(|_| !found.contains(&id)) {
                found.push(id);
                roots.extend(fields);
            }
        }
        found
    }

    pub(super) fn new_array(&mut self, elements: Vec<Id>) -> Id {
        if elements.len() <= array::MAX_INLINE {
            return self.new_virtual(Form::Array, elements);
        }
        self.count_at(Topic::Allocation, |_| "a new Array is too long to be removed".into());
        let (values, count) = (self.outgoing(&elements), self.word(elements.len()));
        let array = self.call_leaf(function!(new_array), &[values, count]);
        self.made_with_key(array, ClassKey::ARRAY)
    }

    /// A plain instance, unless its fields do not all fit its cell.
    pub(super) fn new_object(&mut self, class: Class) -> Option<Id> {
        let instances = self.vm.instances(class);
        let template = instances.template;
        let form = Form::Object {
            key: ClassKey::new(class.index(), Kind::Object),
            layout: template.layout,
            bytes: template.bytes,
        };
        let fields = vec![self.constant(Value::NIL); instances.field_count];
        (fields.len() == template.inline_fields.into()).then(|| self.new_virtual(form, fields))
    }

    /// Makes a virtual object real.
    pub(super) fn allocate(&mut self, id: Id) -> Id {
        let Some((form, fields)) = self.form_of(id).map(|(form, fields)| (form, fields.to_vec())) else { return DEAD };
        match form {
            Form::Jump(_) => {}
            Form::Literal { .. } => {
                self.count_at(Topic::Allocation, |_| "a String literal is copied, since it is not frozen".into())
            }
            _ => self.count_escape(Self::key_for(form).class_index()),
        }
        let cell = match form {
            Form::Object { layout, bytes, .. } => {
                self.allocate_cell(id, form, fields, (layout.bits() << object::LAYOUT_SHIFT, bytes.into()))
            }
            Form::Array => self.allocate_cell(id, form, fields.clone(), (0, array::cell_size(fields.len()))),
            Form::Literal { template, is_chilled } => {
                let arguments = [self.pointer(template), self.word(u8::from(is_chilled))];
                let cell = self.call_leaf(function!(new_string), &arguments);
                self.state.objects.insert(id, Object::Allocated(cell));
                self.made_with_key(cell, ClassKey::STRING)
            }
            Form::Unsigned => self.allocate_integer(id, Op::BoxUnsigned, &fields),
            Form::Exact { operation, .. } => self.allocate_integer(id, Op::ExactInteger(operation), &fields[1..]),
            Form::Record(keys) => self.allocate_record(id, keys, &fields),
            Form::Proc { code, owner, is_lambda } => self.allocate_closure(id, code, owner.into(), is_lambda),
            Form::Jump(block) => {
                let arguments = [fields[0], self.code_or_null(block), self.tagged(fields[1])];
                let cell = self.call_leaf(function!(new_jump), &arguments);
                self.state.objects.insert(id, Object::Allocated(cell));
                cell
            }
        };
        self.tell_lender_of_cell(id, cell);
        cell
    }

    fn allocate_integer(&mut self, id: Id, op: Op, inputs: &[Id]) -> Id {
        let integer = self.emit(op, Rep::Tagged, inputs);
        self.state.objects.insert(id, Object::Allocated(integer));
        self.typed(integer, ANY_INTEGER)
    }

    /// No barrier is needed, since nothing can collect before the fields are stored.
    fn allocate_cell(&mut self, id: Id, form: Form, fields: Vec<Id>, (state, bytes): (u32, usize)) -> Id {
        let first = if form == Form::Array { array::INLINE_OFFSET as i32 } else { object::slot_offset(0) };
        let size_class = lazuli_gc::size_class(bytes).unwrap_or_default() as u8;
        let cell = self.emit(Op::Allocate { key: Self::key_for(form), state, size_class }, Rep::Tagged, &[]);
        self.state.objects.insert(id, Object::Allocated(cell));
        self.made_with_key(cell, Self::key_for(form));
        if let Form::Object { layout, .. } = form {
            self.learn_layout(cell, layout);
        } else {
            let capacity = (bytes - array::INLINE_OFFSET) / 8;
            let (start, sizes) =
                (self.with_word(Arithmetic::Add, cell, first.into()), self.word(capacity << 32 | fields.len()));
            self.initialize(cell, array::START_OFFSET, start);
            self.initialize(cell, array::LEN_OFFSET, sizes);
        }
        for (index, field) in (0..).zip(fields) {
            let field = self.tagged(field);
            self.initialize(cell, first + 8 * index, field);
        }
        cell
    }
}
