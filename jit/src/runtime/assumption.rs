//! What compiled code relies on. It depends on what a lookup found, so a change elsewhere leaves it alone.

use lazuli_interp::abi::{Change, Cx, Settled, Sym, Value};

use crate::profile::{Class, Code, Method};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Assumption {
    Method {
        class: Class,
        name: Sym,
        found: Option<Method>,
    },
    /// For a lookup that cannot be repeated from the class alone: no method of the name has changed.
    MethodVersion(Sym, u32),
    /// No script has defined a method of this name.
    NeverDefined(Sym),
    /// Of `super` in `code`, which is part of `running`.
    Super {
        class: Class,
        code: Code,
        running: Method,
        found: Method,
    },
    Constant {
        code: Code,
        base: Option<Class>,
        name: Sym,
        found: Settled,
    },
    /// The class lacks the module.
    Unrelated {
        class: Class,
        module: Class,
    },
    /// No instance has a singleton class.
    NoSingletons(Class),
}

impl Assumption {
    /// The one change that can break it.
    pub fn threat(self, cx: &Cx) -> Change {
        match self {
            Assumption::Method { name, .. } | Assumption::MethodVersion(name, _) | Assumption::NeverDefined(name) => {
                Change::Method(name)
            }
            Assumption::Super { running, .. } => Change::Method(running.original_name()),
            Assumption::Constant { name, .. } => Change::Constant(name),
            Assumption::Unrelated { module, .. } => Change::Mixed(module.open(cx)),
            Assumption::NoSingletons(class) => Change::Singleton(class.open(cx)),
        }
    }

    pub fn holds(self, cx: &Cx) -> bool {
        match self {
            Assumption::Method { class, name, found } => {
                cx.find_method(class.open(cx), name) == found.map(|method| method.open(cx))
            }
            Assumption::MethodVersion(name, version) => cx.method_version(name) == version,
            Assumption::NeverDefined(name) => !cx.is_defined_by_script(name),
            Assumption::Super { class, code, running, found } => {
                cx.super_target(code.open(cx), class.open(cx), running.open(cx)) == Some(found.open(cx))
            }
            Assumption::Constant { code, base, name, found } => {
                cx.settled_constant(code.open(cx), base.map(|base| base.open(cx)), name) == found
            }
            Assumption::Unrelated { class, module } => !class.open(cx).inherits(module.open(cx)),
            Assumption::NoSingletons(class) => !class.open(cx).has_instance_with_singleton(),
        }
    }

    /// Adds all that it names, which must live as long as it may be checked.
    pub fn refer(self, referenced: &mut Vec<Value>) {
        match self {
            Assumption::Method { class, name, found } => {
                referenced.extend([class.value(), name.value()]);
                referenced.extend(found.map(Method::value));
            }
            Assumption::MethodVersion(name, _) | Assumption::NeverDefined(name) => referenced.push(name.value()),
            Assumption::Super { class, code, running, found } => {
                referenced.extend([class.value(), code.value(), running.value(), found.value()]);
            }
            // The code has the name, and refers to the value if it uses it.
            Assumption::Constant { code, base, .. } => {
                referenced.extend(base.map(Class::value).into_iter().chain([code.value()]))
            }
            Assumption::Unrelated { class, module } => referenced.extend([class.value(), module.value()]),
            Assumption::NoSingletons(class) => referenced.push(class.value()),
        }
    }
}
