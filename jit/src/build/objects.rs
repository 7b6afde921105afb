//! Objects and their instance variables, and escape analysis.
//!
//! A new object or short Array is virtual: its fields are just values. It is allocated on the path where something
//! first needs its address, or by an exit.

use lazuli_interp::call::site::IvarCache;
use lazuli_interp::heap::{ClassKey, Header, array};
use lazuli_interp::model::shape::{Layout, Slot};
use lazuli_interp::{Class, Kind, Sym, Value};

use super::exits::Callee;
use super::state::{Expression, Memory, Object};
use super::types::{self, Type};
use super::{Builder, DEAD};
use crate::ir::{Arithmetic, Id, Op, Rep, Width};
use crate::runtime;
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
        if let Form::Object { key, .. } = form { key } else { ClassKey::ARRAY }
    }

    pub(super) fn new_virtual(&mut self, form: Form, fields: Vec<Id>) -> Id {
        let id = self.add_node(Op::Virtual, Rep::Tagged, &[], Type::of_kinds(types::CELL));
        self.state.objects.insert(id, Object::Virtual(form, fields));
        if self.state.objects.len() > MAX_VIRTUAL { self.allocate(id) } else { id }
    }

    pub(super) fn new_array(&mut self, elements: Vec<Id>) -> Id {
        if elements.len() <= array::MAX_INLINE {
            return self.new_virtual(Form::Array, elements);
        }
        let (values, count) = (self.outgoing(&elements), self.word(elements.len()));
        let array = self.call_leaf(runtime::new_array as _, &[values, count]);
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

    /// Makes a virtual object real. No barrier is needed, since nothing can collect before its fields are stored.
    pub(super) fn allocate(&mut self, id: Id) -> Id {
        let Some((form, fields)) = self.form_of(id).map(|(form, fields)| (form, fields.to_vec())) else { return DEAD };
        let (state, bytes, first) = match form {
            Form::Object { layout, bytes, .. } => (layout.bits() << 8, bytes.into(), offset_of(0)),
            Form::Array => (0, array::cell_size(fields.len()), array::INLINE_OFFSET as i32),
        };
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
        self.built.referenced.push(layout.token());
        let bits = self.word(layout.bits());
        self.state.computed.insert(Self::layout_expression(object), (bits, Memory::Layout));
    }

    fn require_layout(&mut self, object: Id, layout: Layout) {
        let state = self.load(Memory::Layout, Width::Half, Rep::Word, object, 0);
        let actual = self.with_word(Arithmetic::ShiftRight, state, 8);
        let test = self.equals_word(actual, layout.bits());
        self.check(test, Reason::Unseen);
        self.learn_layout(object, layout);
    }

    pub(super) fn change_layout(&mut self, object: Id, old: Layout, new: Layout) {
        self.built.referenced.push(new.token());
        if let Some(Object::Virtual(Form::Object { layout, .. }, _)) = self.state.objects.get_mut(&object) {
            return *layout = new;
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

    /// `cache` lends its profile.
    pub(super) fn get_ivar(&mut self, object: Id, name: Sym, cache: &IvarCache) -> Id {
        // The library adds or fills some hidden variables of frozen objects late.
        let is_visible = self.cx.symbol_bytes(name).starts_with(b"@");
        let settled = self.constant_of(object).filter(|it| it.is_frozen()).and_then(|it| self.cx.ivar(it, name));
        if let Some(value) = settled.filter(|it| is_visible || !it.is_nil()) {
            return self.constant(value);
        }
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
                this.call_leaf(runtime::get_ivar as _, &[own, object])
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
            if let Some(Object::Virtual(_, fields)) = this.state.objects.get_mut(&object) {
                fields.resize(fields.len().max(usize::from(slot.inline) + 1), DEAD);
                fields[usize::from(slot.inline)] = value;
            } else {
                let (holder, offset) = this.place_of(this.resolve(object), slot);
                this.store_value(Memory::Ivar(name), holder, holder, offset, value);
            }
            value
        };
        self.by_layout(object, cache, suits, fast, |this| {
            let arguments = [this.own_cache(name), this.tagged(object), this.tagged(value)];
            this.call_runtime(Callee::None, Vec::new(), runtime::set_ivar as _, &arguments)
        })
    }

    /// Checks a flag of a cell that is not a plain object, such as its frozen bit.
    pub(super) fn require_no_flags(&mut self, cell: Id, flags: u32) {
        let state = self.load(Memory::Flags, Width::Half, Rep::Word, cell, 0);
        let test = self.lacks_bits(state, flags);
        self.check(test, Reason::Check);
    }
}
