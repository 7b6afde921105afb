//! Constants that require a file when they are first used.

use std::cell::RefCell;

use lazuli_interp::model::constant::Constant;
use lazuli_interp::{Class, Core, Cx, Extension, Result, Str, Sym, Trace, Value, methods, raise};
use rustc_hash::FxHashMap;

use super::load::{self, Feature};
use super::names;

/// The thread that is running each autoload.
#[derive(Default, Trace)]
struct Loaders(RefCell<FxHashMap<(Class, Sym), Value>>);

impl Extension for Loaders {}

fn loader_of(cx: &Cx, class: Class, name: Sym) -> Option<Value> {
    cx.state::<Loaders>().0.borrow().get(&(class, name)).copied()
}

fn waiting_path(cx: &Cx, class: Class, name: Sym) -> Option<Str> {
    cx.constants_of(class).get(&name).filter(|it| it.value == Value::UNSET)?.autoload.as_str()
}

/// The file that using the constant would make this thread load or wait for.
fn pending_path(cx: &mut Cx, class: Class, name: Sym) -> Result<Option<Str>> {
    let Some(path) = waiting_path(cx, class, name) else { return Ok(None) };
    let thread = Some(load::current_thread(cx)?);
    let is_pending = loader_of(cx, class, name) != thread
        && match load::find_feature(cx, path)? {
            Feature::Loaded => false,
            Feature::At(file) => load::loader_of(cx, &file) != thread,
            Feature::Missing => true,
        };
    Ok(is_pending.then_some(path))
}

#[methods("Module")]
impl Autoloads {
    #[method]
    fn autoload(cx: &mut Cx, this: Class, name: Sym, path: Value) -> Result<()> {
        let path = load::path_argument(cx, path)?;
        if !names::is_constant(cx.symbol_bytes(name)) {
            let message = format!("autoload must be constant name: {}", cx.text(name));
            return Err(cx.name_error(Core::NameError, message, name, this.value()));
        }
        if path.is_empty() {
            raise!(cx, ArgumentError, "empty file name");
        }
        if cx.constants_of(this).get(&name).is_some_and(|it| it.value != Value::UNSET)
            || loader_of(cx, this, name).is_some()
        {
            return Ok(());
        }
        cx.check_mutable(this.value())?;
        let (autoload, location) = (path.copy(cx).value().freeze(), cx.caller_position());
        cx.edit_constants(this).insert(name, Constant { autoload, location, ..Constant::new(Value::UNSET) });
        cx.constant_changed(name);
        cx.constant_added(this, name)
    }

    #[method("autoload?")]
    fn path(cx: &mut Cx, this: Class, name: Sym, inherits: Option<bool>) -> Result<Option<Str>> {
        let inherited = this.ancestors.iter().copied().filter(|_| inherits.unwrap_or(true));
        let owner = std::iter::once(this).chain(inherited).find(|&it| cx.constants_of(it).contains_key(&name));
        owner.map_or(Ok(None), |owner| pending_path(cx, owner, name))
    }

    #[method("pending_autoload?", primitive)]
    fn is_pending(cx: &mut Cx, this: Class, name: Sym) -> Result<bool> {
        Ok(pending_path(cx, this, name)?.is_some())
    }

    /// Whether the constant may be there now.
    #[method(primitive)]
    fn run_autoload(cx: &mut Cx, this: Class, name: Sym) -> Result<bool> {
        let thread = load::current_thread(cx)?;
        while loader_of(cx, this, name).is_some_and(|loader| loader != thread) {
            load::wait_briefly(cx)?;
        }
        let Some(path) = pending_path(cx, this, name)? else { return Ok(waiting_path(cx, this, name).is_none()) };
        let loaders = &cx.state::<Loaders>().0;
        loaders.borrow_mut().insert((this, name), thread);
        let mark = |cx: &Cx, is_loading| cx.edit_constants(this).get_mut(&name).map(|it| it.is_loading = is_loading);
        mark(cx, true);
        let outcome = cx.call(cx.main, "require", &[path.value()]);
        mark(cx, false);
        loaders.borrow_mut().remove(&(this, name));
        outcome?;
        if waiting_path(cx, this, name).is_some() {
            cx.edit_constants(this).shift_remove(&name);
            cx.constant_changed(name);
            let (constant, path) = (cx.constant_path(this, name), path.lossy());
            cx.warn_if_verbose(&format!("Expected {path} to define {constant} but it didn't"))?;
        }
        Ok(true)
    }
}

fn calling_class(cx: &mut Cx) -> Result<Class> {
    cx.caller_frame().map_or(Ok(cx.core(Core::Object)), |frame| frame.definee(cx))
}

#[methods("Kernel")]
impl LexicalAutoloads {
    #[method(module_function, scope)]
    fn autoload(cx: &mut Cx, _: Value, name: Sym, path: Value) -> Result<()> {
        let class = calling_class(cx)?.real();
        Autoloads::autoload(cx, class, name, path)
    }

    #[method("autoload?", module_function, scope)]
    fn path(cx: &mut Cx, _: Value, name: Sym, inherits: Option<bool>) -> Result<Option<Str>> {
        let class = calling_class(cx)?;
        Autoloads::path(cx, class, name, inherits)
    }
}

/// The core classes that are in `cfuncs/lib`, since few programs use them.
pub fn define(cx: &Cx) {
    let process = cx.define_module("Process");
    let (object, io) = (cx.core(Core::Object), cx.core(Core::IO));
    let files = [
        (object, "Gem", "lazuli/gems"),
        (object, "RbConfig", "rbconfig"),
        (object, "Monitor", "monitor"),
        (object, "MonitorMixin", "monitor"),
        (object, "Pathname", "pathname/core"),
        (io, "Buffer", "io/buffer"),
        (process, "Tms", "process/tms"),
    ];
    for (owner, name, feature) in files {
        let autoload = cx.string(feature).value().freeze();
        cx.edit_constants(owner).insert(cx.intern(name), Constant { autoload, ..Constant::new(Value::UNSET) });
    }
}
