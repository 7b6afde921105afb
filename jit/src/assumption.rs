//! What compiled code relies on. It depends on what a lookup found, so a change elsewhere leaves it alone.

use lazuli_interp::tier::Change;
use lazuli_interp::{Class, Code, Cx, Gc, Method, Value};

/// Compiled code is invalid after this change, unless its lookup still gives what it gave.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Assumption {
    pub change: Change,
    pub lookup: Option<Lookup>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// Of the changed name.
    Method { class: Class, found: Option<Method> },
    /// Of `super` in `code`, which is part of `running`.
    Super { class: Class, code: Code, running: Method, found: Method },
    /// The class lacks the module that has been mixed in.
    Unrelated { class: Class },
}

impl Lookup {
    pub fn holds_after(self, cx: &Cx, change: Change) -> bool {
        match (self, change) {
            (Lookup::Method { class, found }, Change::Method(name)) => cx.find_method(class, name) == found,
            (Lookup::Super { class, code, running, found }, _) => cx.super_target(code, class, running) == Some(found),
            (Lookup::Unrelated { class }, Change::Mixed(module)) => !class.inherits(module),
            _ => false,
        }
    }
}

impl Assumption {
    /// Adds all that it names, which must live as long as it may be checked.
    pub fn refer(self, referenced: &mut Vec<Value>) {
        match self.change {
            Change::Method(name) | Change::Constant(name) => referenced.push(name.value()),
            Change::Singleton(class) | Change::Mixed(class) => referenced.push(class.value()),
            Change::Everything => {}
        }
        match self.lookup {
            Some(Lookup::Method { class, found }) => {
                referenced.push(class.value());
                referenced.extend(found.map(Gc::value));
            }
            Some(Lookup::Super { class, code, running, found }) => {
                referenced.extend([class.value(), code.value(), running.value(), found.value()]);
            }
            Some(Lookup::Unrelated { class }) => referenced.push(class.value()),
            None => {}
        }
    }
}
