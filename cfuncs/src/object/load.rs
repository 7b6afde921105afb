//! `require`, `require_relative` and `load`.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use lazuli_interp::code::Scope;
use lazuli_interp::compile::Options;
use lazuli_interp::model::global::read_only;
use lazuli_interp::{Array, Class, Core, Cx, Extension, Result, Str, Sym, Thrown, Trace, Value, methods, raise};
use rustc_hash::FxHashMap;

use super::exclusion::{Doer, Worker, doer, wait_briefly};
use crate::system::host::{self, Grant};
use crate::system::{hosted, library};

/// Libraries that are part of the core, so that requiring one does nothing.
const PROVIDED: &[&str] =
    &["enumerator.so", "thread.rb", "fiber.so", "rational.so", "complex.so", "ruby2_keywords.rb", "set.rb"];

#[derive(Default, Trace)]
struct Features {
    /// Who is running each file.
    loading: RefCell<FxHashMap<String, Worker>>,
    /// For each resolved path, the name that it has in `$LOADED_FEATURES`.
    by_real_path: RefCell<FxHashMap<String, String>>,
    /// Where each name that is neither on the load path nor built in was found.
    #[trace(unsafe_skip)]
    located: RefCell<FxHashMap<PathBuf, PathBuf>>,
}

impl Extension for Features {}

/// Every source file is read here.
fn read_source(cx: &Cx, path: &Path) -> Option<Vec<u8>> {
    library::find(cx, path)
        .map(|it| it.source.into())
        .or_else(|| host::is_granted(cx, Grant::Files).then(|| std::fs::read(path).ok())?)
}

fn is_source(cx: &Cx, path: &Path) -> bool {
    library::find(cx, path).is_some()
        || host::is_granted(cx, Grant::Files) && path.metadata().is_ok_and(|it| !it.is_dir())
}

fn real_path(cx: &Cx, path: &Path) -> PathBuf {
    host::is_granted(cx, Grant::Files).then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.into())
}

fn list(cx: &Cx, name: &str) -> Array {
    cx.global_entry(name).stored().as_array().unwrap_or_else(|| cx.array(&[]))
}

pub fn add_load_path(cx: &mut Cx, folder: &str) {
    list(cx, "$:").push(cx, cx.string(folder).value());
}

pub(super) fn path_argument(cx: &mut Cx, given: Value) -> Result<Str> {
    let named = if given.as_str().is_some() { None } else { cx.try_call(given, "to_path", &[])? };
    let text = cx.to_str(named.unwrap_or(given))?;
    if text.as_bytes(cx).contains(&0) {
        raise!(cx, ArgumentError, "path name contains null byte");
    }
    Ok(text)
}

fn as_path(cx: &Cx, text: Str) -> PathBuf {
    OsStr::from_bytes(text.as_bytes(cx)).into()
}

/// An absolute path with no `.` or `..`, whose links stay as they are.
fn expand(cx: &mut Cx, path: &Path) -> Result<PathBuf> {
    if path.as_os_str().as_bytes().starts_with(b"~") {
        let text = cx.string(path.as_os_str().as_bytes()).value();
        let expanded = cx.call_original(cx.core(Core::File).value(), "expand_path", &[text])?;
        return cx.to_str(expanded).map(|it| as_path(cx, it));
    }
    let mut expanded = if path.is_absolute() || !host::is_granted(cx, Grant::Files) {
        PathBuf::new()
    } else {
        std::env::current_dir().unwrap_or_default()
    };
    for part in path.components() {
        match part {
            Component::ParentDir => _ = expanded.pop(),
            Component::CurDir => {}
            _ => expanded.push(part),
        }
    }
    Ok(expanded)
}

fn is_searched_for(path: &Path) -> bool {
    !["/", "./", "../", "~"].iter().any(|start| path.as_os_str().as_bytes().starts_with(start.as_bytes()))
}

/// The places where `path` may be, in order.
fn candidates(cx: &mut Cx, path: &Path) -> Result<Vec<PathBuf>> {
    if !is_searched_for(path) {
        return Ok(vec![expand(cx, path)?]);
    }
    let folders = list(cx, "$:");
    let inside = |folder| {
        let folder = path_argument(cx, folder).map(|it| as_path(cx, it))?;
        let folder = expand(cx, &folder)?;
        expand(cx, &real_path(cx, &folder).join(path))
    };
    folders.iter().map(inside).chain([Ok(Path::new(library::FOLDER).join(path))]).collect()
}

fn is_listed(cx: &Cx, path: &Path) -> bool {
    list(cx, "$\"").iter().filter_map(Value::as_str).any(|it| it.as_bytes(cx) == path.as_os_str().as_bytes())
}

pub(super) enum Feature {
    Loaded,
    At(PathBuf),
    Missing,
}

fn source_name(cx: &Cx, name: Str) -> PathBuf {
    OsStr::from_bytes(&[name.as_bytes(cx).strip_suffix(b".rb").unwrap_or(name.as_bytes(cx)), b".rb"].concat()).into()
}

/// Looks among the user's gems and in the Ruby on `PATH`. It raises a LoadError that says where it looked.
fn locate(cx: &mut Cx, name: Str) -> Result<()> {
    if !host::is_granted(cx, Grant::Files) {
        return Err(load_error(cx, name));
    }
    let found = cx.call_original(cx.main, "locate_library", &[name.value()])?;
    let found = found.as_str().map(|it| as_path(cx, it)).ok_or_else(|| load_error(cx, name))?;
    cx.state::<Features>().located.borrow_mut().insert(source_name(cx, name), found);
    Ok(())
}

pub(super) fn find_feature(cx: &mut Cx, name: Str) -> Result<Feature> {
    let given = as_path(cx, name);
    let (file, native) =
        (source_name(cx, name), PathBuf::from(OsStr::from_bytes(&[name.as_bytes(cx), b".so"].concat())));
    let mut places = candidates(cx, &file)?;
    if name.as_bytes(cx).ends_with(b".so") {
        places.push(Path::new(library::FOLDER).join(given.with_extension("rb")));
    }
    places.extend(cx.state::<Features>().located.borrow().get(&file).cloned());
    if is_listed(cx, &file) || places.iter().any(|place| is_listed(cx, place)) {
        return Ok(Feature::Loaded);
    }
    let Some(found) = places.into_iter().find(|place| is_source(cx, place)) else {
        return Ok(if is_listed(cx, &given) || is_listed(cx, &native) { Feature::Loaded } else { Feature::Missing });
    };
    let real = real_path(cx, &found);
    let known = cx.state::<Features>().by_real_path.borrow().get(&*real.to_string_lossy()).cloned();
    Ok(if known.is_some_and(|it| is_listed(cx, it.as_ref())) { Feature::Loaded } else { Feature::At(found) })
}

fn load_error(cx: &mut Cx, name: Str) -> Thrown {
    cx.error_with(
        Core::LoadError,
        [b"cannot load such file -- ", name.as_bytes(cx)].concat(),
        &[("path", name.value())],
    )
}

fn run_source(cx: &mut Cx, path: &Path, wrapper: Option<Class>) -> Result<()> {
    let Some(text) = read_source(cx, path) else { return Err(load_error(cx, cx.string(path.as_os_str().as_bytes()))) };
    let library = library::find(cx, path);
    library.and_then(|it| it.define).map_or(Ok(()), |define| define(cx))?;
    let (shown, real) = (path.to_string_lossy(), real_path(cx, path).to_string_lossy().into_owned());
    let body = cx
        .compile(
            &text,
            Options {
                real_path: Some(&real),
                is_builtin: library.is_some_and(|it| it.is_builtin()),
                ..Options::new(&shown)
            },
        )?
        .body;
    cx.fire(lazuli_interp::tracing::EventKind::ScriptCompiled, Value::NIL)?;
    let Some(wrapper) = wrapper else { return cx.run_file(body).map(drop) };
    let this = cx.call_original(cx.main, "clone", &[])?;
    let singleton = cx.singleton_class(this)?;
    cx.mix_in(singleton, wrapper, false)?;
    let code = cx.new_code(body, Scope::top_level(cx).nested(cx, wrapper), None, None);
    cx.run_code(code, this, Value::FALSE).map(drop)
}

/// Who is in the middle of requiring `path`.
pub(super) fn loader_of(cx: &mut Cx, path: &Path) -> Result<Doer> {
    let worker = cx.state::<Features>().loading.borrow().get(&*path.to_string_lossy()).copied();
    doer(cx, worker)
}

fn require(cx: &mut Cx, name: Str) -> Result<bool> {
    if let Some(is_new) = hosted::load(cx, &name.snapshot(cx), true)? {
        return Ok(is_new);
    }
    let mut has_looked = false;
    let path = loop {
        let path = match find_feature(cx, name)? {
            Feature::Loaded => return Ok(false),
            Feature::Missing if std::mem::replace(&mut has_looked, true) => return Err(load_error(cx, name)),
            Feature::Missing => {
                locate(cx, name)?;
                continue;
            }
            Feature::At(path) => path,
        };
        match loader_of(cx, &path)? {
            Doer::Nobody => break path,
            Doer::Another => wait_briefly(cx)?,
            Doer::Me => {
                let complaint = "loading in progress, circular require considered harmful";
                return cx.warn_if_verbose(&format!("{complaint} - {}", path.display())).map(|()| false);
            }
        }
    };
    let (features, key) = (cx.state::<Features>(), path.to_string_lossy().into_owned());
    let me = Worker::current(cx);
    features.loading.borrow_mut().insert(key.clone(), me);
    let outcome = run_source(cx, &path, None);
    features.loading.borrow_mut().remove(&key);
    outcome?;
    let loaded = list(cx, "$\"");
    cx.check_mutable(loaded.value())?;
    loaded.push(cx, cx.string(path.as_os_str().as_bytes()).value().freeze());
    features.by_real_path.borrow_mut().insert(real_path(cx, &path).to_string_lossy().into_owned(), key);
    Ok(true)
}

#[methods("Kernel")]
impl Loading {
    #[method(module_function)]
    fn require(cx: &mut Cx, _: Value, name: Value) -> Result<bool> {
        let name = path_argument(cx, name)?;
        require(cx, name)
    }

    #[method(module_function)]
    fn require_relative(cx: &mut Cx, _: Value, name: Value) -> Result<bool> {
        let (name, source) = (path_argument(cx, name)?, cx.caller_code().map(|code| code.body.source.clone()));
        let file = source.as_ref().map(|it| it.real_path.as_ref().unwrap_or(&it.path));
        let Some(file) = file.filter(|&it| !it.starts_with("(eval at ") && it != "-e") else {
            raise!(cx, LoadError, "cannot infer basepath");
        };
        let path = Path::new(file).parent().unwrap_or(Path::new("/")).join(as_path(cx, name));
        if let Some(is_new) = hosted::load(cx, path.as_os_str().as_bytes(), true)? {
            return Ok(is_new);
        }
        let path = expand(cx, &path)?;
        require(cx, cx.string(path.as_os_str().as_bytes()))
    }

    #[method(module_function)]
    fn load(cx: &mut Cx, _: Value, name: Value, wrap: Option<Value>) -> Result<bool> {
        let name = path_argument(cx, name)?;
        if !wrap.is_some_and(Value::is_truthy) && hosted::load(cx, &name.snapshot(cx), false)?.is_some() {
            return Ok(true);
        }
        let given = as_path(cx, name);
        let mut places = candidates(cx, &given)?.into_iter().chain(is_searched_for(&given).then_some(given));
        let path = places.find(|place| is_source(cx, place)).ok_or_else(|| load_error(cx, name))?;
        let wrapper = wrap.filter(|it| it.is_truthy()).map(|wrap| {
            wrap.downcast().filter(|it: &Class| it.is_module()).unwrap_or_else(|| cx.new_module(cx.core(Core::Module)))
        });
        run_source(cx, &path, wrapper).map(|()| true)
    }
}

// This goes into the singleton class of `$LOAD_PATH`.
#[methods("Array")]
impl LoadPath {
    #[method]
    fn resolve_feature_path(cx: &mut Cx, _: Value, name: Value) -> Result<Option<(Sym, Str)>> {
        let name = path_argument(cx, name)?;
        let found = candidates(cx, &source_name(cx, name))?.into_iter().find(|it| is_source(cx, it));
        Ok(found.map(|path| (cx.intern("rb"), cx.string(path.as_os_str().as_bytes()))))
    }
}

pub fn define(cx: &mut Cx) {
    let load_path = cx.array(&[]).value();
    let singleton = cx.singleton_class(load_path).expect("an Array can have a singleton class");
    super::define_in(cx, singleton, LoadPath::METHODS);
    cx.define_global("$:", load_path, None, Some(read_only));
    cx.define_global("$\"", cx.array_from(PROVIDED.iter().map(|it| cx.string(it))).value(), None, Some(read_only));
    for (alias, name) in [("$LOAD_PATH", "$:"), ("$-I", "$:"), ("$LOADED_FEATURES", "$\"")] {
        cx.alias_global(alias, name);
    }
}
