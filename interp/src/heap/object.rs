//! Plain objects and their instance variables.
//!
//! Variables sit inline, in the order that the object's shape gives. When they outgrow the cell, its last
//! slot points to an overflow cell that holds the rest. Other kinds of cell keep their variables in a plain
//! object on the side. A name that does not start with `@` is hidden from Ruby; ranges, exceptions and
//! structs are plain objects with such fields.

use std::cell::Cell;

use super::{ClassKey, Header, Kind, handle, write_barrier};
use crate::model::shape::{Layout, Slot};
use crate::{Class, Core, Cx, Result, Sym, Value};

#[repr(C)]
pub struct ObjectCell {
    header: Header,
}

handle!(
    /// An object whose state is its instance variables.
    Object, ObjectCell, Object, as_object
);

/// The slots that follow the header of an object or an overflow cell.
#[inline]
fn slot(cell: Value, index: usize) -> &'static Cell<Value> {
    // SAFETY: callers take the index from the cell's shape, or check it against the cell's size.
    unsafe { &*(cell.bits() as *const Cell<Value>).add(1 + index) }
}

#[inline]
fn store(cell: Value, index: usize, value: Value) {
    slot(cell, index).set(value);
    // SAFETY: as in `slot`.
    write_barrier(unsafe { &*(cell.bits() as *const Header) }, value);
}

pub(super) fn slot_count(cell: Value) -> usize {
    // SAFETY: the value is a cell.
    unsafe { lazuli_gc::cell_size(cell.bits() as *const u8) / 8 - 1 }
}

impl Object {
    #[inline]
    pub fn layout(self) -> Layout {
        Layout::from_bits(self.cell().header.layout())
    }

    /// One of the fields that its class declared with `Cx::declare_fields`.
    #[inline]
    pub fn field(self, index: usize) -> Value {
        assert!(index < slot_count(self.0));
        slot(self.0, index).get()
    }

    #[inline]
    pub fn set_field(self, index: usize, value: Value) {
        assert!(index < slot_count(self.0));
        store(self.0, index, value);
    }

    /// `at` must come from this object's layout.
    #[inline]
    pub(crate) fn read(self, at: Slot) -> Value {
        let inline = slot(self.0, at.inline.into()).get();
        at.overflow_index().map_or(inline, |index| slot(inline, index).get())
    }

    #[inline]
    pub(crate) fn write(self, at: Slot, value: Value) {
        match at.overflow_index() {
            None => store(self.0, at.inline.into(), value),
            Some(index) => store(slot(self.0, at.inline.into()).get(), index, value),
        }
    }

    #[inline]
    pub(crate) fn set_layout(self, layout: Layout) {
        self.cell().header.set_layout(layout.bits());
    }

    /// Makes sure that the overflow cell reaches `at`, the slot of a variable being added.
    fn grow(self, cx: &Cx, at: Slot) {
        let Some(index) = at.overflow_index() else { return };
        let last = slot(self.0, at.inline.into()).get();
        let is_first_spill = index == 1;
        if is_first_spill || index >= slot_count(last) {
            let overflow = cx.new_cell(ClassKey::internal(Kind::Slots), 0, 8 * (2 * index + 2));
            for old in 0..index {
                store(overflow, old, if is_first_spill { last } else { slot(last, old).get() });
            }
            store(self.0, at.inline.into(), overflow);
        }
    }
}

impl Cx {
    /// A plain instance of `class`, with its declared fields nil. `Cx::allocate` respects other allocators.
    #[inline]
    pub fn new_object(&self, class: Class) -> Object {
        let template = class.template.get().unwrap_or_else(|| self.plan_instances(class));
        let key = ClassKey::new(class.index, Kind::Object);
        let object = Object(self.new_cell(key, template.layout.bits() << 8, template.bytes.into()));
        for index in 0..template.inline_fields.into() {
            slot(object.0, index).set(Value::NIL);
        }
        if usize::from(template.inline_fields) < class.fields.len() {
            class.fields.iter().skip(template.inline_fields.into()).for_each(|name| self.put(object, name, Value::NIL));
        }
        object
    }

    /// An object as compiled code would have made it.
    ///
    /// # Safety
    /// `key` must be of `Kind::Object`, and `layout` one with no overflow for a cell of `bytes`.
    pub unsafe fn new_shaped_object(&self, key: ClassKey, layout: Layout, bytes: usize) -> Object {
        Object(self.new_cell(key, layout.bits() << 8, bytes))
    }

    /// The object that holds its instance variables. Once there is one, it stays the same.
    #[inline]
    pub fn variables_of(&self, value: Value) -> Option<Object> {
        value.as_object().or_else(|| {
            value.header().filter(|header| header.has(Header::HAS_IVARS))?;
            self.roots.side_variables.get(value)
        })
    }

    #[inline]
    pub fn ivar(&self, value: Value, name: Sym) -> Option<Value> {
        let object = self.variables_of(value)?;
        self.shapes.find(object.layout(), name).map(|at| object.read(at))
    }

    pub fn set_ivar(&mut self, target: Value, name: Sym, value: Value) -> Result<()> {
        self.check_mutable(target)?;
        if self.shapes.is_nearly_full() {
            crate::raise!(self, NoMemoryError, "too many different sets of instance variables");
        }
        self.init_ivar(target, name, value);
        Ok(())
    }

    /// Sets a variable even on a frozen object. Does nothing on an immediate.
    pub fn init_ivar(&self, target: Value, name: Sym, value: Value) {
        let Some(header) = target.header() else { return };
        let object = self.variables_of(target).unwrap_or_else(|| {
            let layout = self.shapes.root(3);
            let holder = Object(self.new_cell(ClassKey::internal(Kind::Object), layout.bits() << 8, 32));
            self.roots.side_variables.get_or_insert_with(target, || holder);
            header.set(Header::HAS_IVARS, true);
            write_barrier(header, holder.0);
            holder
        });
        self.put(object, name, value);
    }

    fn put(&self, object: Object, name: Sym, value: Value) {
        let at = self.shapes.find(object.layout(), name).unwrap_or_else(|| {
            let (layout, at) = self.shapes.add(object.layout(), name);
            self.shapes.take_growth().inspect(|&bytes| self.heap.note_external(bytes));
            object.grow(self, at);
            object.set_layout(layout);
            at
        });
        object.write(at, value);
    }

    /// Every variable in the order of their first assignment, hidden ones included.
    pub fn ivars(&self, value: Value) -> Vec<(Sym, Value)> {
        let Some(object) = self.variables_of(value) else { return Vec::new() };
        self.shapes.variables(object.layout()).into_iter().map(|(name, at)| (name, object.read(at))).collect()
    }

    /// The names of those that scripts can see.
    pub fn ivar_names(&self, value: Value) -> super::Array {
        let Some(object) = self.variables_of(value) else { return self.array(&[]) };
        let mut names = smallvec::SmallVec::<[Value; 32]>::new();
        self.shapes.for_each_name(object.layout(), |name| {
            if self.symbol_bytes(name).starts_with(b"@") {
                names.push(name.value());
            }
        });
        names.reverse();
        self.array(&names)
    }

    pub fn remove_ivar(&self, value: Value, name: Sym) -> Option<Value> {
        let (removed, object) = (self.ivar(value, name)?, self.variables_of(value)?);
        let kept = self.ivars(value);
        object.set_layout(self.shapes.emptied(object.layout()));
        kept.into_iter().filter(|&(other, _)| other != name).for_each(|(name, value)| self.put(object, name, value));
        Some(removed)
    }

    /// Gives `target` every variable of `source`, as `dup` does.
    pub fn copy_ivars(&self, source: Value, target: Value) {
        if let (Some(from), Some(to)) = (source.as_object(), target.as_object()) {
            let (count, capacity) = (self.shapes.count(from.layout()), self.shapes.capacity(from.layout()));
            let is_blank = self.shapes.count(to.layout()) == 0 && !to.layout().is_frozen();
            if is_blank && count <= capacity && capacity == self.shapes.capacity(to.layout()) {
                (0..count).for_each(|index| store(target, index, slot(source, index).get()));
                return to.set_layout(from.layout().thawed());
            }
        }
        self.ivars(source).into_iter().for_each(|(name, value)| self.init_ivar(target, name, value));
    }

    /// Room for `len` values that lives while a pointer into it is on the stack.
    pub(crate) fn scratch_values<'a>(&self, len: usize) -> &'a mut [Value] {
        let cell = self.new_cell(ClassKey::internal(Kind::Slots), 0, 8 * (len + 2));
        // SAFETY: the cell is fresh, and zero is a valid value.
        unsafe { std::slice::from_raw_parts_mut(slot(cell, 0).as_ptr(), len) }
    }

    /// Lends `work` the elements as they are now, to pass as arguments.
    pub fn with_elements<T>(&mut self, array: super::Array, work: impl FnOnce(&mut Cx, &[Value]) -> T) -> T {
        let copy = self.scratch_values(array.len());
        copy.copy_from_slice(array.as_slice(self));
        work(self, copy)
    }

    /// A Range, with no check that its ends can be compared.
    pub fn range(&self, Range { begin, end, excludes_end }: Range) -> Value {
        let object = self.new_object(self.core(Core::Range));
        for (index, value) in [begin, end, Value::bool(excludes_end)].into_iter().enumerate() {
            slot(object.0, index).set(value);
        }
        object.0.freeze()
    }

    pub fn as_range(&self, value: Value) -> Option<Range> {
        let object = value.as_object().filter(|_| self.is_a(value, Core::Range))?;
        Some(Range { begin: object.field(0), end: object.field(1), excludes_end: object.field(2).is_truthy() })
    }

    /// A Range, or the parts of any object with `begin`, `end` and `exclude_end?`, but for an arithmetic sequence.
    #[inline]
    pub fn try_to_range(&mut self, value: Value) -> Result<Option<Range>> {
        match self.as_range(value) {
            None if value.kind() == Kind::Object => self.ask_for_range(value),
            range => Ok(range),
        }
    }

    #[cold]
    fn ask_for_range(&mut self, value: Value) -> Result<Option<Range>> {
        if self.is_a(value, Core::Enumerator) {
            return Ok(None);
        }
        let Some(begin) = self.try_call(value, "begin", &[])? else { return Ok(None) };
        let Some(end) = self.try_call(value, "end", &[])? else { return Ok(None) };
        let excludes_end = self.try_call(value, "exclude_end?", &[])?;
        Ok(excludes_end.map(|it| Range { begin, end, excludes_end: it.is_truthy() }))
    }
}

/// The fields of a Range, in order. Ruby-written builtins read them as `@__begin`, `@__end` and `@__excl`.
#[derive(Clone, Copy)]
pub struct Range {
    pub begin: Value,
    pub end: Value,
    pub excludes_end: bool,
}
