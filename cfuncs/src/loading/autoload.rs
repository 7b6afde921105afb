//! Constants that require a file when they are first used.

use std::cell::RefCell;

use lazuli_interp::model::constant::Constant;
use lazuli_interp::{Class, Core, Cx, Extension, Result, Str, Sym, Trace, Value, methods, raise};
use rustc_hash::FxHashMap;

use super::exclusion::{Doer, Worker, doer, wait_briefly};
use super::library::Purpose;
use super::paths::path_argument;
use super::require::{self, Feature};
use crate::object::{names, owner_of_constant};

#[derive(Clone, Trace)]
struct Load {
    worker: Worker,
    /// The autoload as it was declared. Until its file has run to the end, this is what other threads see.
    declared: Constant,
}

#[derive(Default, Trace)]
struct Loads(RefCell<FxHashMap<(Class, Sym), Load>>);

impl Extension for Loads {}

fn load_of(cx: &Cx, class: Class, name: Sym) -> Option<Load> {
    cx.state::<Loads>().0.borrow().get(&(class, name)).cloned()
}

/// Who is running the autoload. One that a `fork` has cut short is pending again.
fn loader_of(cx: &mut Cx, class: Class, name: Sym) -> Result<Doer> {
    let Some(load) = load_of(cx, class, name) else { return Ok(Doer::Nobody) };
    let loader = doer(cx, Some(load.worker))?;
    if loader == Doer::Nobody {
        end_load(cx, class, name, false);
    }
    Ok(loader)
}

/// Publishes what the file has defined, or withdraws it.
fn end_load(cx: &Cx, class: Class, name: Sym, has_succeeded: bool) {
    let load = cx.state::<Loads>().0.borrow_mut().remove(&(class, name));
    let (Some(load), Some(constant)) = (load, cx.constants_of(class).get(&name)) else { return };
    cx.put_constant(
        class,
        name,
        if has_succeeded { Constant { is_loading: false, ..constant } } else { load.declared },
    );
}

/// The autoload that another thread is running.
fn loading_elsewhere(cx: &mut Cx, class: Class, name: Sym) -> Result<Option<Constant>> {
    let is_elsewhere = loader_of(cx, class, name)? == Doer::Another;
    Ok(load_of(cx, class, name).filter(|_| is_elsewhere).map(|load| load.declared))
}

fn waiting_path(cx: &Cx, class: Class, name: Sym) -> Option<Str> {
    cx.constants_of(class).get(&name).filter(|it| it.value == Value::UNSET)?.autoload.as_str()
}

/// The file that using the constant would make this thread load or wait for.
fn pending_path(cx: &mut Cx, class: Class, name: Sym) -> Result<Option<Str>> {
    let path = match loader_of(cx, class, name)? {
        Doer::Me => None,
        Doer::Another => load_of(cx, class, name).and_then(|load| load.declared.autoload.as_str()),
        Doer::Nobody => waiting_path(cx, class, name),
    };
    let Some(path) = path else { return Ok(None) };
    let is_pending = match require::find_feature(cx, path, Purpose::Look)? {
        Feature::Loaded => false,
        Feature::At(source) => require::loader_of(cx, &source.path)? != Doer::Me,
        Feature::Missing => true,
    };
    Ok(is_pending.then_some(path))
}

#[methods("Module")]
impl Autoloads {
    #[method]
    fn autoload(cx: &mut Cx, this: Class, name: Sym, path: Value) -> Result<()> {
        let path = path_argument(cx, path)?;
        if !names::names_constant(cx, name) {
            let message = format!("autoload must be constant name: {}", cx.text(name));
            return Err(cx.name_error(Core::NameError, message, name, this.value()));
        }
        if path.is_empty() {
            raise!(cx, ArgumentError, "empty file name");
        }
        if cx.constants_of(this).get(&name).is_some_and(|it| it.value != Value::UNSET)
            || load_of(cx, this, name).is_some()
        {
            return Ok(());
        }
        cx.check_mutable(this.value())?;
        let (autoload, location) = (path.copy(cx).value().freeze(), cx.caller_position().map(std::rc::Rc::new));
        cx.put_constant(this, name, Constant { autoload, location, ..Constant::new(Value::UNSET) });
        cx.constant_added(this, name)
    }

    #[method("autoload?")]
    fn path(cx: &mut Cx, this: Class, name: Sym, inherits: Option<bool>) -> Result<Option<Str>> {
        let inherited = this.ancestors.iter().filter(|_| inherits.unwrap_or(true));
        let owner = std::iter::once(this).chain(inherited).find(|&it| cx.constants_of(it).contains_key(&name));
        owner.map_or(Ok(None), |owner| pending_path(cx, owner, name))
    }

    #[method]
    fn const_source_location(cx: &mut Cx, this: Class, path: Value, inherits: Option<bool>) -> Result<Option<Value>> {
        let Some((owner, name)) = owner_of_constant(cx, this, path, inherits)? else { return Ok(None) };
        let unpublished = loading_elsewhere(cx, owner, name)?;
        let location = unpublished.or(cx.constants_of(owner).get(&name)).and_then(|it| it.location);
        let parts = location
            .as_deref()
            .into_iter()
            .flat_map(|(path, line)| [cx.string(path).value(), cx.integer((*line).into())]);
        Ok(Some(cx.array_from(parts).value()))
    }

    #[method("pending_autoload?", primitive)]
    fn is_pending(cx: &mut Cx, this: Class, name: Sym) -> Result<bool> {
        Ok(pending_path(cx, this, name)?.is_some())
    }

    /// Whether the constant may be there now.
    #[method(primitive)]
    fn run_autoload(cx: &mut Cx, this: Class, name: Sym) -> Result<bool> {
        // If this thread is in the very file that the other one waits for, it defines the constant itself.
        while loader_of(cx, this, name)? == Doer::Another && pending_path(cx, this, name)?.is_some() {
            wait_briefly(cx)?;
        }
        let Some(path) = pending_path(cx, this, name)? else { return Ok(waiting_path(cx, this, name).is_none()) };
        let worker = Worker::current(cx);
        let Some(constant) = cx.constants_of(this).get(&name) else { return Ok(true) };
        let load = Load { worker, declared: constant.clone() };
        cx.put_constant(this, name, Constant { is_loading: true, ..constant });
        cx.state::<Loads>().0.borrow_mut().insert((this, name), load);
        let outcome = cx.call(cx.main, "require", &[path.value()]);
        end_load(cx, this, name, outcome.is_ok());
        outcome?;
        if waiting_path(cx, this, name).is_some() {
            cx.take_constant(this, name);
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

/// The core classes that are in `cfuncs/stdlib`, since few programs use them.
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
        declare(cx, owner, name, feature);
    }
}

fn declare(cx: &Cx, owner: Class, name: &str, feature: &str) {
    let autoload = cx.string(feature).value().freeze();
    cx.put_constant(owner, cx.intern(name), Constant { autoload, ..Constant::new(Value::UNSET) });
}

/// CRuby loads `did_you_mean` as it starts. Here it waits for its first use.
pub fn offer_did_you_mean(cx: &Cx) {
    declare(cx, cx.core(Core::Object), "DidYouMean", "did_you_mean");
}
