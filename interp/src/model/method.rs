//! Method entries, and the changes to a class's table of them.

use std::cell::Cell;

use super::members::Table;
use crate::abi::Change;
use crate::builtin::{Builtin, FrameUse, RubyBuiltin};
use crate::frame::Callee;
use crate::{Class, Code, Core, Cx, Gc, Native, Proc, Result, Sym, Trace, Tracer, Value, sym};

pub type Method = Gc<MethodEntry>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Visibility {
    Public,
    Protected,
    Private,
}

#[derive(Clone, Copy)]
pub enum MethodBody {
    Code(Code),
    /// From `define_method`.
    Proc(Proc),
    Builtin(&'static Builtin),
    /// A Ruby-written builtin that lookup has not compiled yet.
    Deferred(&'static RubyBuiltin),
    Reader(Sym),
    Writer(Sym),
    /// Changes only the visibility of an ancestor's method.
    Inherited,
    /// From `undef`: stops the lookup.
    Undefined,
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for MethodBody {
    fn trace(&self, tracer: &mut Tracer) {
        match self {
            MethodBody::Code(code) => code.trace(tracer),
            MethodBody::Proc(block) => block.trace(tracer),
            MethodBody::Reader(name) | MethodBody::Writer(name) => name.trace(tracer),
            _ => {}
        }
    }
}

#[derive(Trace, Clone)]
#[repr(C)]
pub struct MethodEntry {
    /// First, so that a method can be called like a block.
    callee: Cell<Callee>,
    body: Cell<MethodBody>,
    pub name: Sym,
    /// The name before any alias, which `super` calls.
    pub original_name: Sym,
    pub owner: Class,
    /// Where the body was first defined. `super` goes on after this ancestor.
    pub definer: Class,
    /// Which of the definer's places among the ancestors this entry was found at.
    pub occurrence: u8,
    /// Its body has had another entry, so replacing this one discards nothing.
    pub is_aliased: Cell<bool>,
    #[trace(unsafe_skip)]
    pub visibility: Visibility,
    /// The `class_eval` or `instance_eval` that the `def` was inside, or false.
    pub definee: Value,
    /// The function of the host that a builtin stands for, the address of a C extension's as an Integer, or false.
    pub host_function: Value,
    #[trace(unsafe_skip)]
    pub frame_use: Cell<FrameUse>,
}

impl Native for MethodEntry {}

impl MethodEntry {
    #[inline]
    pub fn callee(&self) -> Callee {
        self.callee.get()
    }

    #[inline]
    pub fn body(&self) -> MethodBody {
        self.body.get()
    }

    /// For the changes of `Cx::copy_method`.
    pub fn replace_body(&mut self, body: MethodBody) {
        self.body.set(body);
    }

    pub fn builtin(&self) -> Option<&'static Builtin> {
        if let MethodBody::Builtin(builtin) = self.body() { Some(builtin) } else { None }
    }

    /// The class whose instances may call it if it is protected.
    pub fn protected_from(&self) -> Class {
        self.owner.refined().unwrap_or(self.owner)
    }

    /// Whether it is a C extension's.
    pub fn is_foreign(&self) -> bool {
        self.host_function.is_fixnum()
    }

    /// Whether it is part of the core library, in Rust or in Ruby.
    pub fn is_builtin(&self) -> bool {
        match self.body() {
            MethodBody::Builtin(_) | MethodBody::Deferred(_) => self.host_function == Value::FALSE,
            MethodBody::Code(code) => code.body.source.is_builtin,
            _ => false,
        }
    }
}

impl Method {
    pub(crate) fn set_body(self, body: MethodBody) {
        self.touch();
        self.body.set(body);
        self.callee.set(match body {
            MethodBody::Code(code) => Callee::method(Some(code), self.value()),
            MethodBody::Proc(block) => Callee { context: self.value(), ..block.callee.as_lambda() },
            _ => Callee::method(None, self.value()),
        });
    }
}

impl Cx {
    /// An entry that is in no table yet.
    pub fn new_method(&self, owner: Class, name: Sym, body: MethodBody, visibility: Visibility) -> Method {
        let frame_use = match body {
            MethodBody::Builtin(builtin) => builtin.frame_use,
            MethodBody::Deferred(builtin) => builtin.frame_use,
            _ => FrameUse::None,
        };
        let method = self.new_internal(MethodEntry {
            callee: Cell::new(Callee::method(None, Value::FALSE)),
            body: Cell::new(body),
            name,
            original_name: name,
            owner,
            definer: owner,
            occurrence: 0,
            is_aliased: Cell::new(false),
            visibility,
            definee: Value::FALSE,
            host_function: Value::FALSE,
            frame_use: Cell::new(frame_use),
        });
        method.set_body(body);
        method
    }

    /// A copy of an entry, with changes.
    pub fn copy_method(&self, method: Method, change: impl FnOnce(&mut MethodEntry)) -> Method {
        let mut entry = method.get().clone();
        change(&mut entry);
        let copy = self.new_internal(entry);
        copy.set_body(copy.body());
        copy
    }

    /// Puts an entry in its owner's table. No check is made and no hook runs.
    pub fn install_method(&self, method: Method) {
        self.methods_to_change(method.owner).insert(method.name, method);
        if method.owner.refined().is_some() {
            self.symbols.entry(method.name).is_refined.set(true);
        }
        self.note_frame_use(method.name, method.frame_use.get());
        self.method_changed_in(method.owner, method.name);
    }

    pub(crate) fn note_frame_use(&self, name: Sym, frame_use: FrameUse) {
        let known = &self.symbols.entry(name).frame_use;
        if frame_use > known.get() {
            known.set(frame_use);
            // Libraries give `send` other names as they load, long before any code that calls those is hot.
            if self.is_compiled_call(name) {
                self.announce(Change::Everything);
            }
        }
    }

    /// Whether the JIT has ever compiled a call of this name.
    pub fn is_compiled_call(&self, name: Sym) -> bool {
        self.symbols.entry(name).is_compiled_call.get()
    }

    /// `frame_use_of`, for a call that is being compiled. The code is dropped if the answer changes.
    pub fn rely_on_frame_use(&self, name: Sym) -> FrameUse {
        self.symbols.entry(name).is_compiled_call.set(true);
        self.frame_use_of(name)
    }

    /// The most that a call of this name may need of its caller's frame.
    pub fn frame_use_of(&self, name: Sym) -> FrameUse {
        self.symbols.entry(name).frame_use.get()
    }

    /// Takes an entry out of a table. No check is made and no hook runs.
    pub fn uninstall_method(&self, class: Class, name: Sym) -> Option<Method> {
        let removed = self.methods_to_change(class).remove(name)?;
        self.method_changed(name);
        Some(removed)
    }

    fn methods_to_change(&self, class: Class) -> &Table<Method> {
        let methods = self.methods_of(class);
        class.touch();
        if !self.is_booting {
            class.originals.get_or_init(|| Box::new(methods.clone()));
        }
        methods
    }

    /// Defines a method as a script does: checks the class, and runs the hook.
    pub fn add_method(&mut self, mut method: Method) -> Result<()> {
        let (class, name) = (method.owner, method.name);
        self.check_modifiable(class)?;
        let is_always_private = matches!(
            name,
            sym::INITIALIZE
                | sym::INITIALIZE_COPY
                | sym::INITIALIZE_DUP
                | sym::INITIALIZE_CLONE
                | sym::RESPOND_TO_MISSING
        );
        if is_always_private && !class.is_singleton() && !matches!(method.body(), MethodBody::Inherited) {
            method = self.copy_method(method, |entry| entry.visibility = Visibility::Private);
        }
        self.warn_of_lost_identity(method)?;
        self.warn_of_slowdown(class, name)?;
        self.install_method(method);
        self.method_hook(class, "added", name)
    }

    /// Calls `method_<event>`, or `singleton_method_<event>` for a singleton class.
    pub fn method_hook(&mut self, class: Class, event: &str, name: Sym) -> Result<()> {
        let (receiver, prefix) =
            if class.is_singleton() { (class.attached(), "singleton_method_") } else { (class.value(), "method_") };
        if !self.is_booting {
            let mut text = smallvec::SmallVec::<[u8; 32]>::from_slice(prefix.as_bytes());
            text.extend_from_slice(event.as_bytes());
            let hook = self.intern_in(&text, crate::Encoding::US_ASCII);
            self.call(receiver, hook, &[name.value()])?;
        }
        Ok(())
    }

    /// The method that `alias`, `undef` and `private` act on. A module also sees Object's, a refinement its class's.
    pub fn existing_method(&mut self, class: Class, name: Sym) -> Result<Method> {
        let behind = class.attached().downcast().unwrap_or(self.core(Core::Object));
        let in_object = || self.find_method(behind, name).filter(|_| class.is_module());
        self.find_method(class, name).or_else(in_object).ok_or_else(|| self.undefined_method_in(class, name))
    }

    pub fn undefined_method_in(&mut self, class: Class, name: Sym) -> crate::Thrown {
        let kind = if class.is_module() { "module" } else { "class" };
        let message = format!("undefined method '{}' for {kind} '{}'", self.text(name), self.class_name(class));
        self.name_error(Core::NameError, message, name, class.value())
    }

    pub fn alias_method(&mut self, class: Class, new: Sym, old: Sym) -> Result<()> {
        self.check_modifiable(class)?;
        let original = self.existing_method(class, old)?;
        if new != old {
            self.warn_of_redefinition(class, new)?;
        }
        // `alias name name` is how programs ask for no warning when they redefine it.
        original.is_aliased.set(true);
        self.add_method(self.copy_method(original, |entry| (entry.name, entry.owner) = (new, class)))
    }

    pub fn undefine_method(&mut self, class: Class, name: Sym) -> Result<()> {
        self.check_modifiable(class)?;
        if self.find_method(class, name).is_none() {
            let shown = class.attached().downcast().unwrap_or(class);
            return Err(self.undefined_method_in(shown, name));
        }
        if name == sym::INITIALIZE || matches!(self.symbol_bytes(name), b"object_id" | b"__send__" | b"__id__") {
            self.warn(&format!("undefining '{}' may cause serious problems", self.text(name)))?;
        }
        self.install_method(self.new_method(class, name, MethodBody::Undefined, Visibility::Public));
        self.method_hook(class, "undefined", name)
    }

    pub fn set_visibility(&mut self, class: Class, name: Sym, visibility: Visibility) -> Result<()> {
        self.check_modifiable(class)?;
        match self.methods_of(class).get(&name).filter(|own| !matches!(own.body(), MethodBody::Undefined)) {
            Some(own) if own.visibility == visibility => {}
            Some(own) => self.install_method(self.copy_method(own, |entry| entry.visibility = visibility)),
            None if self.existing_method(class, name)?.visibility == visibility => {}
            None => self.add_method(self.new_method(class, name, MethodBody::Inherited, visibility))?,
        }
        Ok(())
    }

    /// Copies a module's method to its singleton class, as `module_function` does.
    pub fn add_module_function(&mut self, module: Class, method: Method) -> Result<()> {
        let singleton = self.singleton_class(module.value())?;
        let body = match method.body() {
            MethodBody::Code(code) => MethodBody::Code(self.code_for_owner(code, singleton)),
            body => body,
        };
        self.add_method(self.copy_method(method, |entry| {
            (entry.owner, entry.definer, entry.visibility) = (singleton, singleton, Visibility::Public);
            entry.replace_body(body);
        }))
    }
}
