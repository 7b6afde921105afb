//! References that keep nothing alive: weak maps and finalizers.

use std::cell::RefCell;

use lazuli_interp::{
    Allocator, Array, Block, Class, Core, Cx, Extension, Gc, Interrupter, Native, Result, Survivors, Trace, Tracer,
    Value, methods,
};
use rustc_hash::FxHashMap;

/// Entries by a code: the address of the key, or its `hash`. An entry goes when a weak part of it dies.
#[derive(Default)]
pub struct WeakTable {
    buckets: RefCell<FxHashMap<u64, Vec<Entry>>>,
    keeps_values: bool,
    added: u64,
}

#[derive(Clone, Copy, Trace)]
struct Entry {
    #[trace(skip)]
    key: Value,
    value: Value,
    order: u64,
}

impl Native for WeakTable {}

impl Trace for WeakTable {
    fn trace(&self, tracer: &mut Tracer) {
        if self.keeps_values {
            self.buckets.trace(tracer);
        }
    }
}

#[derive(Default, Trace)]
struct Weak {
    #[trace(skip)]
    tables: RefCell<Vec<Gc<WeakTable>>>,
    /// By the bits of an object: its id, and then its finalizers.
    finalizers: RefCell<FxHashMap<u64, Array>>,
    due: RefCell<Vec<Array>>,
    #[trace(skip)]
    interrupter: RefCell<Interrupter>,
}

impl Extension for Weak {
    fn forget_dead(&self, survivors: &Survivors) {
        let is_live = |value: Value| !value.is_cell() || survivors.contains(value.bits() as *const u8);
        self.tables.borrow_mut().retain(|table| is_live(table.value()));
        for table in self.tables.borrow().iter() {
            table.buckets.borrow_mut().retain(|_, entries| {
                entries.retain(|entry| is_live(entry.key) && is_live(entry.value));
                !entries.is_empty()
            });
        }
        let mut finalizers = self.finalizers.borrow_mut();
        self.due
            .borrow_mut()
            .extend(finalizers.extract_if(|&bits, _| !survivors.contains(bits as *const u8)).map(|it| it.1));
        if !self.due.borrow().is_empty() {
            self.interrupter.borrow().ring();
        }
    }
}

/// Gives a copy the finalizers of its original.
pub fn copy_finalizers(cx: &Cx, original: Value, copy: Value) {
    let finalizers = &cx.state::<Weak>().finalizers;
    let Some(list) = finalizers.borrow().get(&original.bits()).copied() else { return };
    let id = crate::object::object_id(cx, copy);
    finalizers.borrow_mut().insert(copy.bits(), cx.array_from([id].into_iter().chain(list.iter().skip(1))));
}

/// Runs the finalizers of the objects that have died.
pub fn finalize_dead(cx: &mut Cx) {
    let next = |cx: &Cx| cx.state::<Weak>().due.borrow_mut().pop();
    let due = cx.array_from(std::iter::from_fn(|| next(cx)).map(Array::value));
    for list in due.iter() {
        _ = cx.call_original(cx.main, "finalize", &[list]).map_err(|thrown| cx.take_thrown(thrown));
    }
}

/// At exit, when all objects are about to die.
pub fn finalize_all(cx: &mut Cx) {
    let weak = cx.state::<Weak>();
    while !weak.finalizers.borrow().is_empty() || !weak.due.borrow().is_empty() {
        weak.due.borrow_mut().extend(weak.finalizers.take().into_values());
        finalize_dead(cx);
    }
}

#[methods("ObjectSpace")]
impl Space {
    #[method(singleton, primitive)]
    fn objects(cx: &mut Cx, _: Value) -> Array {
        cx.collect_garbage(true);
        cx.all_objects()
    }

    /// The list of an object's finalizers, which is made if it is not there.
    #[method(singleton, primitive)]
    fn finalizers(cx: &mut Cx, _: Value, object: Value) -> Result<Array> {
        cx.check_mutable(object)?;
        let weak = cx.state::<Weak>();
        weak.interrupter.replace(cx.interrupter.clone());
        Ok(*weak.finalizers.borrow_mut().entry(object.bits()).or_insert_with(|| cx.array(&[])))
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

    #[method("key?")]
    fn has_key(cx: &mut Cx, this: This, key: Value) -> Result<bool> {
        Ok(find(cx, this, key)?.1.is_some())
    }

    #[method("[]=")]
    fn set(cx: &mut Cx, this: This, key: Value, value: Value) -> Result<Value> {
        if this.keeps_values && !key.is_cell() {
            lazuli_interp::raise!(cx, ArgumentError, "WeakKeyMap keys must be garbage collectable");
        }
        let (code, found) = find(cx, this, key)?;
        let table = this.edit();
        table.added += 1;
        let entries = table.buckets.get_mut().entry(code).or_default();
        match entries.iter_mut().find(|entry| found.is_some_and(|found| found.key == entry.key)) {
            Some(entry) => entry.value = value,
            None => entries.push(Entry { key, value, order: table.added }),
        }
        Ok(value)
    }

    #[method]
    fn delete(cx: &mut Cx, this: This, key: Value, otherwise: Option<Block>) -> Result<Value> {
        let (code, Some(found)) = find(cx, this, key)? else {
            return otherwise.map_or(Ok(Value::NIL), |block| cx.yield_to(block, &[key]));
        };
        this.edit().buckets.get_mut().entry(code).or_default().retain(|entry| entry.key != found.key);
        Ok(found.value)
    }

    #[method(primitive)]
    fn stored_key(cx: &mut Cx, this: This, key: Value) -> Result<Option<Value>> {
        Ok(find(cx, this, key)?.1.map(|entry| entry.key))
    }

    #[method(primitive)]
    fn remove_all(_: &Cx, this: This) -> This {
        this.edit().buckets.get_mut().clear();
        this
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
        crate::object::define_in(cx, class, WeakMaps::METHODS);
    }
}
