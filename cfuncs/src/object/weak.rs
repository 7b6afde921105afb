//! References that keep nothing alive: weak maps and finalizers.

use std::cell::{Cell, RefCell};

use lazuli_interp::model::class::ClassData;
use lazuli_interp::{
    Allocator, Array, Block, CellTable, Class, Core, Cx, Extension, Gc, Interrupter, Native, Result, Survivors, Trace,
    Tracer, Value, methods,
};
use rustc_hash::FxHashMap;

/// Entries by a code: the address of the key, or its `hash`. An entry goes when a weak part of it dies.
#[derive(Default)]
pub struct WeakTable {
    buckets: RefCell<FxHashMap<u64, Vec<Entry>>>,
    keeps_values: bool,
    added: Cell<u64>,
}

#[derive(Clone, Copy, Trace)]
struct Entry {
    #[trace(unsafe_skip)]
    key: Value,
    value: Value,
    order: u64,
}

/// What an entry takes of memory.
const ENTRY_BYTES: usize = 96;

impl Native for WeakTable {
    fn external_bytes(&self) -> usize {
        self.buckets.borrow().len() * ENTRY_BYTES
    }
}

// SAFETY: it forgets the entries that it has left to die.
unsafe impl Trace for WeakTable {
    fn trace(&self, tracer: &mut Tracer) {
        if self.keeps_values {
            self.buckets.trace(tracer);
        }
    }
}

#[derive(Default, Trace)]
struct Weak {
    #[trace(unsafe_skip)]
    tables: RefCell<Vec<Gc<WeakTable>>>,
    /// How many of `tables` have survived a collection.
    old_tables: Cell<usize>,
    /// The buckets written since the last collection: all that a minor one has to look at.
    #[trace(unsafe_skip)]
    recent: RefCell<Vec<(Gc<WeakTable>, u64)>>,
    /// An object's id, and then its finalizers.
    finalizers: CellTable<Array>,
    due: RefCell<Vec<Array>>,
    #[trace(unsafe_skip)]
    interrupter: RefCell<Interrupter>,
    #[trace(unsafe_skip)]
    foreign: Cell<Option<ForeignFinalizer>>,
}

/// Frees what C extensions own for the objects that have died, or at exit for all.
pub type ForeignFinalizer = fn(cx: &mut Cx, is_exit: bool);

pub fn finalize_foreign_with(cx: &Cx, finalizer: ForeignFinalizer) {
    cx.state::<Weak>().foreign.set(Some(finalizer));
}

impl Extension for Weak {
    fn forget_dead(&self, survivors: &Survivors) {
        let prune = |entries: &mut Vec<Entry>| {
            entries.retain(|entry| entry.key.survives(survivors) && entry.value.survives(survivors));
            !entries.is_empty()
        };
        let (mut tables, recent) = (self.tables.borrow_mut(), self.recent.take());
        let first = if survivors.is_full() { 0 } else { self.old_tables.get() };
        tables.extract_if(first.., |table| !table.value().survives(survivors)).for_each(drop);
        self.old_tables.set(tables.len());
        if survivors.is_full() {
            tables.iter().for_each(|table| table.buckets.borrow_mut().retain(|_, entries| prune(entries)));
        } else {
            for (table, code) in recent {
                let mut buckets = table.buckets.borrow_mut();
                if buckets.get_mut(&code).is_some_and(|entries| !prune(entries)) {
                    buckets.remove(&code);
                }
            }
        }
        self.due.borrow_mut().extend(self.finalizers.forget_dead(survivors));
        if !self.due.borrow().is_empty() {
            self.interrupter.borrow().ring();
        }
    }
}

/// Gives a copy the finalizers of its original.
pub fn copy_finalizers(cx: &Cx, original: Value, copy: Value) {
    let finalizers = &cx.state::<Weak>().finalizers;
    let Some(list) = finalizers.get(original).filter(|list| !list.is_empty()) else { return };
    let id = super::object_id(cx, copy);
    finalizers.get_or_insert_with(copy, || cx.array_from([id].into_iter().chain(list.iter().skip(1))));
}

/// Runs the finalizers of the objects that have died.
pub fn finalize_dead(cx: &mut Cx) {
    if let Some(finalize) = cx.state::<Weak>().foreign.get() {
        finalize(cx, false);
    }
    let next = |cx: &Cx| cx.state::<Weak>().due.borrow_mut().pop();
    let due = cx.array_from(std::iter::from_fn(|| next(cx)).map(Array::value));
    for list in due.iter() {
        _ = cx.call_original(cx.main, "finalize", &[list]).map_err(|thrown| cx.take_thrown(thrown));
    }
}

/// At exit, when all objects are about to die.
pub fn finalize_all(cx: &mut Cx) {
    let weak = cx.state::<Weak>();
    loop {
        weak.due.borrow_mut().extend(weak.finalizers.take_all());
        if weak.due.borrow().is_empty() {
            break;
        }
        finalize_dead(cx);
    }
    if let Some(finalize) = weak.foreign.get() {
        finalize(cx, true);
    }
}

#[methods("ObjectSpace")]
impl Space {
    #[method(singleton, primitive)]
    fn objects(cx: &mut Cx, _: Value) -> Array {
        cx.collect_garbage(true);
        crate::base::errno::make_classes(cx);
        // Every singleton class has one of its own here. CRuby shows that only once a script has asked for it.
        let is_unasked = |object: Value| {
            let attached =
                object.downcast::<ClassData>().filter(|class| class.is_singleton()).map(|class| class.attached());
            attached.and_then(Value::downcast::<ClassData>).is_some_and(|class| class.is_singleton())
                && cx.existing_singleton(object).is_none()
        };
        cx.array_from(cx.all_objects().iter().filter(|&object| !is_unasked(object)))
    }

    /// The list of an object's finalizers, which is made if it is not there.
    #[method(singleton, primitive)]
    fn finalizers(cx: &mut Cx, _: Value, object: Value) -> Result<Array> {
        cx.check_mutable(object)?;
        let weak = cx.state::<Weak>();
        weak.interrupter.replace(cx.interrupter.clone());
        Ok(weak.finalizers.get_or_insert_with(object, || cx.array(&[])))
    }

    #[method(singleton, primitive)]
    fn with_id(cx: &mut Cx, _: Value, id: i64) -> Result<Value> {
        cx.warn_in("deprecated", "ObjectSpace._id2ref is deprecated")?;
        match super::object_with_id(cx, id) {
            Some(object) => Ok(object),
            None => lazuli_interp::raise!(cx, RangeError, "{id} is not the id of a live object"),
        }
    }
}

type This = Gc<WeakTable>;

fn code_of(cx: &mut Cx, table: This, key: Value) -> Result<u64> {
    if table.keeps_values { cx.hash_code(key) } else { Ok(key.bits()) }
}

/// The code for `key`, and its entry.
fn find(cx: &mut Cx, table: This, key: Value) -> Result<(u64, Option<Entry>)> {
    let code = code_of(cx, table, key)?;
    for entry in (0..).map_while(|index| table.buckets.borrow().get(&code)?.get(index).copied()) {
        if entry.key == key || table.keeps_values && cx.is_eql(key, entry.key)? {
            return Ok((code, Some(entry)));
        }
    }
    Ok((code, None))
}

#[methods("ObjectSpace::WeakMap")]
impl WeakMaps {
    #[method("[]")]
    fn get(cx: &mut Cx, this: This, key: Value) -> Result<Option<Value>> {
        Ok(find(cx, this, key)?.1.map(|entry| entry.value))
    }

    #[method(primitive)]
    fn has_key(cx: &mut Cx, this: This, key: Value) -> Result<bool> {
        Ok(find(cx, this, key)?.1.is_some())
    }

    #[method("[]=")]
    fn set(cx: &mut Cx, this: This, key: Value, value: Value) -> Result<Value> {
        if this.keeps_values && (!key.is_cell() || key.is_integer() || key.as_float().is_some()) {
            lazuli_interp::raise!(cx, ArgumentError, "WeakKeyMap keys must be garbage collectable");
        }
        let (code, found) = find(cx, this, key)?;
        cx.state::<Weak>().recent.borrow_mut().push((this, code));
        // The list grows even where the table does not, and a collection empties it.
        cx.heap.note_external(if found.is_some() { size_of::<(This, u64)>() } else { ENTRY_BYTES });
        if this.keeps_values {
            lazuli_interp::heap::keep_until_old(value);
        }
        this.added.update(|count| count + 1);
        let mut buckets = this.buckets.borrow_mut();
        let entries = buckets.entry(code).or_insert_with(|| Vec::with_capacity(1));
        match entries.iter_mut().find(|entry| found.is_some_and(|found| found.key == entry.key)) {
            Some(entry) => entry.value = value,
            None => entries.push(Entry { key, value, order: this.added.get() }),
        }
        Ok(value)
    }

    #[method]
    fn delete(cx: &mut Cx, this: This, key: Value, otherwise: Option<Block>) -> Result<Value> {
        let (code, Some(found)) = find(cx, this, key)? else {
            return otherwise.map_or(Ok(Value::NIL), |block| cx.yield_to(block, &[key]));
        };
        let mut buckets = this.buckets.borrow_mut();
        let entries = buckets.entry(code).or_default();
        entries.retain(|entry| entry.key != found.key);
        if entries.is_empty() {
            buckets.remove(&code);
        }
        drop(buckets);
        Ok(found.value)
    }

    #[method(primitive)]
    fn stored_key(cx: &mut Cx, this: This, key: Value) -> Result<Option<Value>> {
        Ok(find(cx, this, key)?.1.map(|entry| entry.key))
    }

    #[method(primitive)]
    fn remove_all(_: &Cx, this: This) -> This {
        this.buckets.take();
        this
    }

    #[method(primitive)]
    fn count(_: &Cx, this: This) -> usize {
        let buckets = this.buckets.borrow();
        // Where the code is an address, each bucket has exactly one entry.
        if this.keeps_values { buckets.values().map(Vec::len).sum() } else { buckets.len() }
    }

    #[method(primitive)]
    fn pairs(_: &Cx, this: This) -> Vec<(Value, Value)> {
        let mut entries: Vec<_> = this.buckets.borrow().values().flatten().copied().collect();
        entries.sort_by_key(|entry| entry.order);
        entries.into_iter().map(|entry| (entry.key, entry.value)).collect()
    }
}

fn allocate<const KEEPS_VALUES: bool>(cx: &mut Cx, class: Class) -> Result<Value> {
    let table = cx.new_native(class, WeakTable { keeps_values: KEEPS_VALUES, ..WeakTable::default() });
    cx.state::<Weak>().tables.borrow_mut().push(table);
    Ok(table.value())
}

pub(super) fn define(cx: &Cx) {
    cx.define_module("ObjectSpace");
    cx.define_builtins(Space::METHODS);
    for (name, allocate) in
        [("WeakMap", allocate::<false> as fn(&mut Cx, Class) -> _), ("WeakKeyMap", allocate::<true>)]
    {
        let class = cx.define_class(&format!("ObjectSpace::{name}"), Core::Object);
        cx.set_allocator(class, Allocator::Custom(allocate));
        crate::base::define_in(cx, class, WeakMaps::METHODS);
    }
}
