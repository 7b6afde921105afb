//! Objects and their instance variables, and escape analysis.
//!
//! A new object, short Array, small Hash, String literal or closure is virtual: its fields are just values. It is
//! allocated on the path where something first needs its address, or by an exit.

use lazuli_interp::bytecode::SELF;
use lazuli_interp::call::ivar_cache::IvarCache;
use lazuli_interp::heap::{ClassKey, Header, array};
use lazuli_interp::model::class::ClassData;
use lazuli_interp::model::shape::{Layout, Slot};
use lazuli_interp::{Class, Kind, Sym, Value};

use super::exits::Callee;
use super::state::{Expression, Memory, Object};
use super::types::{self, Type};
use super::{Builder, DEAD};
use crate::Pass;
use crate::ir::{Arithmetic, Id, Op, Rep, Width};
use crate::runtime::function;
use crate::stats::Topic;
use crate::unit::{Form, Reason};

/// Bounds the recursion over objects that hold objects.
const MAX_VIRTUAL: usize = 200;

fn offset_of(index: usize) -> i32 {
    8 + 8 * index as i32
}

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
        }
    }

    pub(super) fn always_virtual(&mut self, form: Form, fields: Vec<Id>) -> Id {
        let id = self.add_node(Op::Virtual, Rep::Tagged, &[], Type::of_kinds(types::CELL));
        self.set_form(id, form, fields);
        id
    }

    fn set_form(&mut self, object: Id, form: Form, fields: Vec<Id>) {
        match form {
            Form::Object { key, layout, .. } => {
                self.refer_to(self.cx.class_at(key.class_index()));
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
        self.tally(Topic::Allocation, |_| "a new Array is too long to be removed".into());
        let (values, count) = (self.outgoing(&elements), self.word(elements.len()));
        let array = self.call_leaf(function!(new_array), &[values, count]);
        self.learn_key(array, ClassKey::ARRAY);
        array
    }

    /// A plain instance, unless its fields do not all fit its cell.
    pub(super) fn new_object(&mut self, class: Class) -> Option<Id> {
        let template = self.cx.instance_template(class);
        let form = Form::Object {
            key: ClassKey::new(class.index, Kind::Object),
            layout: template.layout,
            bytes: template.bytes,
        };
        let fields = vec![self.constant(Value::NIL); class.fields.len()];
        (fields.len() == template.inline_fields.into()).then(|| self.new_virtual(form, fields))
    }

    /// Makes a virtual object real.
    pub(super) fn allocate(&mut self, id: Id) -> Id {
        let Some((form, fields)) = self.form_of(id).map(|(form, fields)| (form, fields.to_vec())) else { return DEAD };
        match form {
            Form::Jump(_) => {}
            Form::Literal { .. } => {
                self.tally(Topic::Allocation, |_| "a String literal is copied, since it is not frozen".into())
            }
            _ => self.tally_escape(Self::key_for(form).class_index()),
        }
        let cell = match form {
            Form::Object { layout, bytes, .. } => {
                self.allocate_cell(id, form, fields, (layout.bits() << 8, bytes.into()))
            }
            Form::Array => self.allocate_cell(id, form, fields.clone(), (0, array::cell_size(fields.len()))),
            Form::Literal { template, is_chilled } => {
                let arguments = [self.constant(template), self.word(u8::from(is_chilled))];
                let cell = self.call_leaf(function!(new_string), &arguments);
                self.state.objects.insert(id, Object::Allocated(cell));
                self.learn_key(cell, ClassKey::STRING);
                cell
            }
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

    /// No barrier is needed, since nothing can collect before the fields are stored.
    fn allocate_cell(&mut self, id: Id, form: Form, fields: Vec<Id>, (state, bytes): (u32, usize)) -> Id {
        let first = if form == Form::Array { array::INLINE_OFFSET as i32 } else { offset_of(0) };
        let header = self.word(Header::word(Self::key_for(form), state));
        let cell =
            self.emit(Op::Allocate(lazuli_gc::size_class(bytes).unwrap_or_default() as u8), Rep::Tagged, &[header]);
        self.state.objects.insert(id, Object::Allocated(cell));
        self.learn_key(cell, Self::key_for(form));
        if let Form::Object { layout, .. } = form {
            self.learn_layout(cell, layout);
        } else {
            let capacity = (bytes - array::INLINE_OFFSET) / 8;
            let (start, sizes) =
                (self.with_word(Arithmetic::Add, cell, first.into()), self.word(capacity << 32 | fields.len()));
            self.initialize(Width::Word, cell, array::START_OFFSET, start);
            self.initialize(Width::Word, cell, array::LEN_OFFSET, sizes);
        }
        for (index, field) in (0..).zip(fields) {
            let field = self.tagged(field);
            self.initialize(Width::Word, cell, first + 8 * index, field);
        }
        cell
    }

    fn layout_expression(object: Id) -> Expression {
        (Op::Virtual, Rep::Word, object, DEAD)
    }

    pub(super) fn layout_of(&self, object: Id) -> Option<Layout> {
        let object = self.resolve(object);
        if let Some((Form::Object { layout, .. }, _)) = self.form_of(object) {
            return Some(layout);
        }
        Some(Layout::from_bits(self.bits_of(self.state.computed.get(&Self::layout_expression(object))?.0)? as u32))
    }

    fn learn_layout(&mut self, object: Id, layout: Layout) {
        self.refer_to(layout.token());
        let bits = self.word(layout.bits());
        self.state.computed.insert(Self::layout_expression(object), (bits, Memory::Layout));
    }

    pub(super) fn require_layout(&mut self, object: Id, layout: Layout) {
        let state = self.load(Memory::Layout, Width::Half, Rep::Word, object, 0);
        let actual = self.with_word(Arithmetic::ShiftRight, state, 8);
        let test = self.equals_word(actual, layout.bits());
        self.check(test, Reason::Shape);
        self.learn_layout(object, layout);
    }

    pub(super) fn change_layout(&mut self, object: Id, old: Layout, new: Layout) {
        self.refer_to(new.token());
        if let Some((Form::Object { key, bytes, .. }, fields)) = self.form_of(object) {
            let mut fields = fields.to_vec();
            fields.resize(self.cx.shapes.count(new), DEAD);
            if self.reshape(object, Form::Object { key, layout: new, bytes }, fields) {
                return;
            }
        }
        let object = self.resolve(object);
        let state = self.emit(Op::Load(Width::Half, 0), Rep::Word, &[object]);
        let state = self.with_word(Arithmetic::Add, state, (i64::from(new.bits()) - i64::from(old.bits())) << 8);
        self.initialize(Width::Half, object, 0, state);
        self.changed(|memory| memory == Memory::Layout);
        self.learn_layout(object, new);
    }

    /// Runs `fast` for each layout that the object is known or has been seen to have and that `suits`, and `slow` otherwise.
    fn by_layout(
        &mut self,
        object: Id,
        cache: &IvarCache,
        suits: impl Fn(&Self, Layout) -> bool,
        mut fast: impl FnMut(&mut Self, Layout) -> Id,
        slow: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        if let Some(layout) = self.layout_of(object) {
            return if suits(self, layout) { fast(self, layout) } else { slow(self) };
        }
        let layouts: Vec<_> = cache.layouts.iter().filter(|&it| it != Layout::NONE && suits(self, it)).collect();
        if self.key_of(object).is_some_and(|key| key.kind() != Kind::Object)
            || !self.type_of(object).may_be(types::CELL)
        {
            return slow(self);
        }
        let is_complete = layouts.len() == cache.layouts.iter().count() && !cache.layouts.has_overflowed();
        let object = self.resolve(object);
        let require = |this: &mut Self, layout| {
            this.require_kind(object, Kind::Object);
            this.require_layout(object, layout);
        };
        self.cases(&layouts, is_complete, require, fast, slow)
    }

    /// The cell that holds a variable, and the offset there.
    fn place_of(&mut self, object: Id, slot: Slot) -> (Id, i32) {
        let inline = offset_of(slot.inline.into());
        match slot.overflow_index() {
            Some(index) => (self.load(Memory::Layout, Width::Word, Rep::Word, object, inline), offset_of(index)),
            None => (object, inline),
        }
    }

    /// One of the fields that a class declares, which are always inline.
    pub(super) fn field(&mut self, object: Id, index: usize, name: &str) -> Id {
        let known = self.constant_of(object).filter(|it| it.is_frozen()).and_then(Value::as_object);
        match (self.form_of(object), known) {
            (Some((_, fields)), _) => fields[index],
            (_, Some(frozen)) => self.constant(frozen.field(index)),
            _ => self.load(
                Memory::Ivar(self.cx.intern(name)),
                Width::Word,
                Rep::Tagged,
                self.resolve(object),
                offset_of(index),
            ),
        }
    }

    /// A `self` that was never a plain object is probably the class or module around the code, unless another inherits it.
    fn enclosing_class(&self, object: Id, cache: &IvarCache) -> Option<Value> {
        let is_self = object == self.frame().registers[usize::from(SELF)];
        let around = self.code().scope().class;
        let class = around.attached().downcast::<ClassData>().unwrap_or(around);
        let is_likely = is_self && cache.layouts.iter().eq([Layout::NONE]) && class.dependents.borrow().is_empty();
        is_likely.then(|| class.value())
    }

    /// For a class or module that is known to have this variable: the object that holds it, with its layout checked.
    fn holder_in_class(&mut self, object: Id, name: Sym, cache: &IvarCache) -> Option<Id> {
        let by_key = || match self.key_of(object) {
            Some(key) => Some(self.cx.class_at(key.class_index()).attached()),
            None => self.enclosing_class(object, cache),
        };
        let class =
            self.constant_of(object).or_else(by_key).filter(|it| it.kind() == Kind::Class && !self.is_careful())?;
        let holder = self.cx.variables_of(class).filter(|it| self.cx.shapes.find(it.layout(), name).is_some())?;
        let (expected, layout) = (self.constant(class), holder.layout());
        let is_it = self.identical(object, expected);
        self.check(is_it, Reason::Operand);
        let holder = self.constant(holder.value());
        if self.layout_of(holder).is_none() {
            self.require_layout(holder, layout);
        }
        Some(holder)
    }

    /// `cache` lends its profile.
    pub(super) fn get_ivar(&mut self, object: Id, name: Sym, cache: &IvarCache) -> Id {
        let object = self.holder_in_class(object, name, cache).unwrap_or(object);
        // The library adds or fills some hidden variables of frozen objects late.
        let is_visible = self.cx.symbol_bytes(name).starts_with(b"@");
        let settled = self.constant_of(object).filter(|it| it.is_frozen()).and_then(|it| self.cx.ivar(it, name));
        if let Some(value) = settled.filter(|it| is_visible || !it.is_nil()) {
            return self.constant(value);
        }
        self.refer_to(name.value());
        let fast = |this: &mut Self, layout: Layout| {
            let Some(slot) = this.cx.shapes.find(layout, name) else { return this.constant(Value::NIL) };
            if let Some((_, fields)) = this.form_of(object) {
                return fields[usize::from(slot.inline)];
            }
            let (holder, offset) = this.place_of(this.resolve(object), slot);
            let memory = if is_visible && layout.is_frozen() { Memory::Fixed } else { Memory::Ivar(name) };
            this.load(memory, Width::Word, Rep::Tagged, holder, offset)
        };
        self.by_layout(
            object,
            cache,
            |_, _| true,
            fast,
            |this| {
                let (own, object) = (this.own_cache(name), this.tagged(object));
                this.call_leaf(function!(get_ivar), &[own, object])
            },
        )
    }

    fn own_cache(&mut self, name: Sym) -> Id {
        let cache = Box::new(IvarCache::new(name));
        let address = self.address(&*cache);
        self.built.tables.ivar_caches.push(cache);
        address
    }

    pub(super) fn set_ivar(&mut self, object: Id, name: Sym, cache: &IvarCache, value: Id) -> Id {
        let holder = self.holder_in_class(object, name, cache);
        if holder.is_some() {
            self.require_no_flags(object, Header::FROZEN);
        }
        let object = holder.unwrap_or(object);
        let suits = |this: &Self, layout: Layout| {
            let shapes = &this.cx.shapes;
            !layout.is_frozen()
                && (shapes.find(layout, name).is_some() || shapes.count(layout) < shapes.capacity(layout))
        };
        let fast = |this: &mut Self, layout| {
            let existing = this.cx.shapes.find(layout, name).map(|slot| (layout, slot));
            let (next, slot) = existing.unwrap_or_else(|| this.cx.shapes.add(layout, name));
            if next != layout {
                this.change_layout(object, layout, next);
            }
            if !this.set_field(object, slot.inline.into(), value) {
                let (holder, offset) = this.place_of(this.resolve(object), slot);
                this.store_value(Memory::Ivar(name), holder, holder, offset, value);
            }
            value
        };
        self.by_layout(object, cache, suits, fast, |this| {
            let arguments = [this.own_cache(name), this.tagged(object), this.tagged(value)];
            this.call_runtime(Callee::None, Vec::new(), function!(set_ivar), &arguments)
        })
    }

    /// Checks a flag of a cell that is not a plain object, such as its frozen bit.
    pub(super) fn require_no_flags(&mut self, cell: Id, flags: u32) {
        let state = self.load(Memory::Flags, Width::Half, Rep::Word, cell, 0);
        let test = self.lacks_bits(state, flags);
        self.check(test, Reason::Frozen);
    }
}
