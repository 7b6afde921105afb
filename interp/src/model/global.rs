//! Global variables. An alias is a second name for the same entry.

use std::cell::Cell;

use crate::abi::Change;
use crate::heap::accessors;
use crate::{Array, Core, Cx, Gc, Name, Native, Proc, Result, Sym, Trace, Value};

pub type Getter = fn(&mut Cx) -> Result<Value>;
/// Checks or acts on an assignment, given the name used, and returns what is to be stored.
pub type Setter = fn(&mut Cx, Sym, Value) -> Result<Value>;

#[derive(Default, Trace)]
#[repr(C)]
pub struct Global {
    stored: Cell<Value>,
    is_assigned: Cell<bool>,
    #[trace(unsafe_skip)]
    getter: Cell<Option<Getter>>,
    #[trace(unsafe_skip)]
    setter: Cell<Option<Setter>>,
    /// The Procs and Strings from `trace_var`, newest first.
    watchers: Cell<Option<Array>>,
    /// For a variable of a C extension. It is called with no argument to read, and with one to assign.
    accessor: Cell<Option<Proc>>,
}

accessors!(Global {
    stored, set_stored: Value;
    is_assigned, set_is_assigned: bool;
    getter, set_getter: Option<Getter>;
    setter, set_setter: Option<Setter>;
    watchers, pub set_watchers: Option<Array>;
    accessor, set_accessor: Option<Proc>;
});

impl Native for Global {}

impl Gc<Global> {
    /// Whether a read does more than give what is stored.
    pub fn is_computed(self) -> bool {
        self.getter().is_some() || self.accessor().is_some()
    }

    pub fn read(self, cx: &mut Cx) -> Result<Value> {
        match (self.getter(), self.accessor()) {
            (Some(getter), _) => getter(cx),
            (None, Some(accessor)) => cx.yield_to(accessor, &[]),
            (None, None) => Ok(self.stored()),
        }
    }

    /// Stores a value, past the setter and the watchers.
    pub fn assign(self, value: Value) {
        self.set_stored(value);
        self.set_is_assigned(true);
    }
}

/// The setter of a variable that scripts cannot assign.
pub fn read_only(cx: &mut Cx, name: Sym, _: Value) -> Result<Value> {
    let message = format!("{} is a read-only variable", cx.text(name));
    Err(cx.name_error(Core::NameError, message, name, Value::NIL))
}

impl Cx {
    /// The entry for `name`, made if it is not there.
    pub fn global_entry(&self, name: impl Name) -> Gc<Global> {
        let fresh = || self.new_internal(Global::default());
        *self.globals.borrow_mut().entry(name.to_sym(self)).or_insert_with(fresh)
    }

    pub fn define_global(&self, name: &str, value: Value, getter: Option<Getter>, setter: Option<Setter>) {
        let entry = self.global_entry(name);
        entry.assign(value);
        entry.set_getter(getter);
        entry.set_setter(setter);
        entry.set_watchers(None);
        self.announce(Change::Everything);
    }

    pub fn define_global_with(&self, name: &str, accessor: Proc) {
        self.define_global(name, Value::NIL, None, None);
        self.global_entry(name).set_accessor(Some(accessor));
    }

    pub fn global(&mut self, name: impl Name) -> Result<Value> {
        self.global_entry(name).read(self)
    }

    pub fn set_global(&mut self, name: impl Name, value: Value) -> Result<()> {
        let name = name.to_sym(self);
        let entry = self.global_entry(name);
        let value = entry.setter().map_or(Ok(value), |setter| setter(self, name, value))?;
        if let Some(accessor) = entry.accessor() {
            self.yield_to(accessor, &[value])?;
        }
        entry.assign(value);
        let Some(watchers) = entry.watchers.take() else { return Ok(()) };
        // They are set aside meanwhile, so that one may assign the variable.
        let outcome = watchers.iter().try_for_each(|watcher| match watcher.as_str() {
            Some(_) => self.call_original(self.main, "eval", &[watcher]).map(drop),
            None => self.call(watcher, crate::sym::CALL, &[value]).map(drop),
        });
        entry.set_watchers(Some(watchers));
        outcome
    }

    pub fn alias_global(&self, new: impl Name, old: impl Name) {
        let entry = self.global_entry(old);
        if self.globals.borrow_mut().insert(new.to_sym(self), entry).is_some() {
            self.announce(Change::Everything);
        }
    }

    pub fn global_names(&self) -> Vec<Sym> {
        self.globals.borrow().keys().copied().collect()
    }
}
