//! Global variables. An alias is a second name for the same entry.

use crate::tier::Change;
use crate::{Array, Core, Cx, Gc, Name, Native, Result, Sym, Trace, Value};

pub type Getter = fn(&mut Cx) -> Result<Value>;
/// Checks or acts on an assignment, given the name used, and returns what is to be stored.
pub type Setter = fn(&mut Cx, Sym, Value) -> Result<Value>;

#[derive(Trace)]
#[repr(C)]
pub struct Global {
    pub value: Value,
    pub is_assigned: bool,
    #[trace(unsafe_skip)]
    pub getter: Option<Getter>,
    #[trace(unsafe_skip)]
    pub setter: Option<Setter>,
    /// The Procs and Strings from `trace_var`, newest first.
    pub watchers: Option<Array>,
}

impl Native for Global {}

/// The setter of a variable that scripts cannot assign.
pub fn read_only(cx: &mut Cx, name: Sym, _: Value) -> Result<Value> {
    let message = format!("{} is a read-only variable", cx.text(name));
    Err(cx.name_error(Core::NameError, message, name, Value::NIL))
}

impl Cx {
    /// The entry for `name`, made if it is not there.
    pub fn global_entry(&self, name: impl Name) -> Gc<Global> {
        let fresh = || {
            self.new_internal(Global {
                value: Value::NIL,
                is_assigned: false,
                getter: None,
                setter: None,
                watchers: None,
            })
        };
        *self.globals.borrow_mut().entry(name.to_sym(self)).or_insert_with(fresh)
    }

    pub fn define_global(&self, name: &str, value: Value, getter: Option<Getter>, setter: Option<Setter>) {
        *self.global_entry(name).edit() = Global { value, is_assigned: true, getter, setter, watchers: None };
        self.announce(Change::Everything);
    }

    pub fn global(&mut self, name: impl Name) -> Result<Value> {
        let entry = self.global_entry(name);
        entry.getter.map_or(Ok(entry.value), |getter| getter(self))
    }

    pub fn set_global(&mut self, name: impl Name, value: Value) -> Result<()> {
        let name = name.to_sym(self);
        let entry = self.global_entry(name);
        let value = entry.setter.map_or(Ok(value), |setter| setter(self, name, value))?;
        let global = entry.edit();
        (global.value, global.is_assigned) = (value, true);
        let Some(watchers) = global.watchers.take() else { return Ok(()) };
        // They are set aside meanwhile, so that one may assign the variable.
        let outcome = watchers.iter().try_for_each(|watcher| match watcher.as_str() {
            Some(_) => self.call_original(self.main, "eval", &[watcher]).map(drop),
            None => self.call(watcher, crate::sym::CALL, &[value]).map(drop),
        });
        entry.edit().watchers = Some(watchers);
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
