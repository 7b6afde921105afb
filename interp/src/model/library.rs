//! How the core library's methods and constants get into their tables.
//!
//! Making them all would be most of what starting a VM costs. So at the start, a class is only promised groups of
//! declarations, and its table is filled when something first looks at it.

use super::constant::Constant;
use super::members::Table;
use crate::builtin::{Builtin, FrameUse, Placement, RubyBuiltin};
use crate::{Class, Cx, Method, MethodBody, Sym, Visibility};

#[derive(Clone, Copy)]
pub enum Group {
    Rust(&'static [Builtin]),
    Ruby(&'static [RubyBuiltin]),
}

pub type DefineConstants = fn(&Cx, Class);

struct Declaration {
    names: &'static [&'static str],
    placement: Placement,
    body: MethodBody,
    frame_use: FrameUse,
}

impl Group {
    fn for_each(self, mut visit: impl FnMut(Declaration)) {
        match self {
            Group::Rust(all) => all.iter().for_each(|it @ &Builtin { names, placement, frame_use, .. }| {
                visit(Declaration { names, placement, body: MethodBody::Builtin(it), frame_use })
            }),
            Group::Ruby(all) => all.iter().for_each(|it @ &RubyBuiltin { names, placement, frame_use, .. }| {
                visit(Declaration { names, placement, body: MethodBody::Deferred(it), frame_use })
            }),
        }
    }
}

/// Which of a class's two tables is meant: its own, or its singleton class's.
#[derive(Clone, Copy)]
pub(crate) enum Side {
    Instance,
    Singleton,
}

enum Slot {
    Method(Visibility),
    Primitive,
}

impl Placement {
    fn slot(self, side: Side) -> Option<Slot> {
        match (self, side) {
            (Placement::Instance(it), Side::Instance) | (Placement::Singleton(it), Side::Singleton) => {
                Some(Slot::Method(it))
            }
            (Placement::ModuleFunction, Side::Instance) => Some(Slot::Method(Visibility::Private)),
            (Placement::ModuleFunction, Side::Singleton) => Some(Slot::Method(Visibility::Public)),
            (Placement::Primitive, Side::Instance) | (Placement::SingletonPrimitive, Side::Singleton) => {
                Some(Slot::Primitive)
            }
            _ => None,
        }
    }
}

impl Cx {
    /// Defines the methods of one `#[methods]` block, whose class must exist.
    pub fn define_builtins(&self, builtins: &'static [Builtin]) {
        builtins.first().inspect(|first| self.define_group(self.builtin_class(first.class), Group::Rust(builtins)));
    }

    /// Defines builtins in any class, whichever they name.
    pub fn define_group(&self, class: Class, group: Group) {
        if !self.is_booting {
            return group.for_each(|it| self.place_builtin(class, it.names, it.placement, it.body));
        }
        self.promise(group, self.sides(class));
    }

    /// While booting: gives a class's singleton class what `group` gives a module's.
    pub fn define_functions_of(&self, class: Class, group: Group) {
        self.promise(group, [(self.lookup_class(class.value()), Side::Singleton)]);
    }

    fn sides(&self, class: Class) -> [(Class, Side); 2] {
        [(class, Side::Instance), (self.lookup_class(class.value()), Side::Singleton)]
    }

    fn promise<const N: usize>(&self, group: Group, owners: [(Class, Side); N]) {
        let mut is_needed = [false; 2];
        group.for_each(|it| {
            for side in [Side::Instance, Side::Singleton] {
                is_needed[side as usize] |= it.placement.slot(side).is_some();
            }
            // The JIT must know this of a name before anything looks the name up.
            if it.frame_use != FrameUse::None {
                it.names.iter().for_each(|name| self.note_frame_use(self.intern(name), it.frame_use));
            }
        });
        for (owner, side) in owners.into_iter().filter(|&(_, side)| is_needed[side as usize]) {
            owner.promised.push((group, side));
        }
    }

    /// Defines one builtin at once.
    pub fn place_builtin(&self, class: Class, names: &[&str], placement: Placement, body: MethodBody) {
        for (owner, side) in self.sides(class) {
            for (name, slot) in names.iter().filter_map(|name| Some((self.intern(name), placement.slot(side)?))) {
                match slot {
                    Slot::Method(visibility) => self.install_method(self.new_method(owner, name, body, visibility)),
                    Slot::Primitive => {
                        let method = self.new_method(owner, name, body, Visibility::Public);
                        self.add_primitive(owner, name, method);
                        self.note_frame_use(name, method.frame_use.get());
                    }
                }
            }
        }
    }

    /// Leaves the making of a class's many constants until something looks at them.
    pub fn promise_constants(&self, class: Class, define: DefineConstants) {
        class.promised_constants.set(Some(define));
    }

    /// A class's own constants.
    #[inline]
    pub fn constants_of(&self, class: Class) -> &Table<Constant> {
        if let Some(define) = class.promised_constants.take() {
            define(self, class);
        }
        &class.get().constants
    }

    /// Adds or replaces an entry of that table, and tells the caches.
    pub fn put_constant(&self, class: Class, name: Sym, constant: Constant) {
        self.constants_of(class).insert(name, constant);
        class.touch();
        self.constant_changed(name);
    }

    /// Takes an entry out of that table, and tells the caches.
    pub fn take_constant(&self, class: Class, name: Sym) -> Option<Constant> {
        self.constants_of(class).remove(name).inspect(|_| self.constant_changed(name))
    }

    pub fn add_primitive(&self, class: Class, name: Sym, method: Method) {
        self.methods_of(class);
        class.touch();
        class.primitives.insert(name, method);
    }

    /// A class's own methods. Its primitives are complete afterwards too.
    #[inline]
    pub fn methods_of(&self, class: Class) -> &Table<Method> {
        if !class.promised.is_empty() {
            self.keep_promises(class);
        }
        &class.get().methods
    }

    /// No cache can have seen the table yet, so none needs to hear of this.
    #[cold]
    fn keep_promises(&self, class: Class) {
        class.touch();
        for (group, side) in class.promised.replace(Vec::new()) {
            group.for_each(|it| {
                for (name, slot) in it.names.iter().filter_map(|name| Some((name, it.placement.slot(side)?))) {
                    let name = self.intern(name);
                    let (table, visibility) = match slot {
                        Slot::Method(visibility) => (&class.methods, visibility),
                        Slot::Primitive => (&class.primitives, Visibility::Public),
                    };
                    self.pin_symbol(name);
                    table.insert(name, self.new_method(class, name, it.body, visibility));
                }
            });
        }
    }
}
