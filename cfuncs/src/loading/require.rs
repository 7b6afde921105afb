//! `require`, `require_relative` and `load`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::features::is_listed;
use super::native;
use super::paths::{self, as_path, bytes_of, expand, is_searched_for, is_source, list, path_argument, real_path};
use super::search::{Wanted, is_native};
use lazuli_interp::code::Scope;
use lazuli_interp::compile::Options;
use lazuli_interp::model::global::read_only;
use lazuli_interp::{Class, Core, Cx, Extension, Result, Str, Sym, Thrown, Trace, Value, methods, raise};
use rustc_hash::FxHashMap;

use super::exclusion::{Doer, Worker, doer, wait_briefly};
use super::library::{self, Purpose};
use crate::system::host::{self, Grant};
use crate::system::hosted;

/// Libraries that are part of the core, so that requiring one does nothing.
const PROVIDED: &[&str] = &[
    "enumerator.so",
    "thread.rb",
    "fiber.so",
    "rational.so",
    "complex.so",
    "ruby2_keywords.rb",
    "set.rb",
    "pathname.so",
];

#[derive(Default, Trace)]
struct Features {
    /// Who is running each file.
    loading: RefCell<FxHashMap<String, Worker>>,
    /// For each resolved path, the name that it has in `$LOADED_FEATURES`.
    by_real_path: RefCell<FxHashMap<String, String>>,
}

impl Extension for Features {}

pub fn add_load_path(cx: &mut Cx, folder: &Path) {
    let folders = list(cx, "$:");
    if !folders.value().is_frozen() {
        folders.push(cx, cx.string(bytes_of(folder)).value());
    }
}

pub(super) struct Source {
    pub path: PathBuf,
    real_path: String,
}

impl Source {
    fn at(cx: &Cx, path: PathBuf) -> Source {
        Source { real_path: real_path(cx, &path).to_string_lossy().into_owned(), path }
    }
}

pub(super) enum Feature {
    Loaded,
    At(Source),
    Missing,
}

pub(super) fn find_feature(cx: &mut Cx, name: Str, purpose: Purpose) -> Result<Feature> {
    let wanted = Wanted::feature(cx, name)?;
    if wanted.is_loaded(cx) {
        return Ok(Feature::Loaded);
    }
    let found = wanted.on_load_path(cx);
    if found.is_none() && library::find(cx, &wanted.built_in_place()).is_none() && wanted.is_loaded_as_extension(cx) {
        return Ok(Feature::Loaded);
    }
    let found = if found.is_some() { found } else { wanted.elsewhere(cx, purpose)? };
    let Some(source) = found.map(|path| Source::at(cx, path)) else { return Ok(Feature::Missing) };
    let known = cx.state::<Features>().by_real_path.borrow().get(&source.real_path).cloned();
    Ok(if known.is_some_and(|it| is_listed(cx, it.as_ref())) { Feature::Loaded } else { Feature::At(source) })
}

/// Raises a LoadError that says where the name was looked for.
fn report_missing(cx: &mut Cx, name: Str) -> Result<bool> {
    if host::is_granted(cx, Grant::Files) {
        cx.call_original(cx.main, "explain_missing_library", &[name.value()])?;
    }
    Err(load_error(cx, name))
}

fn load_error(cx: &mut Cx, name: Str) -> Thrown {
    cx.error_with(
        Core::LoadError,
        [b"cannot load such file -- ", name.as_bytes(cx)].concat(),
        &[("path", name.value())],
    )
}

fn run_source(cx: &mut Cx, source: &Source, wrapper: Option<Class>) -> Result<()> {
    let Source { path, real_path: real } = source;
    let Some(text) = paths::read_source(cx, path) else { return Err(load_error(cx, cx.string(bytes_of(path)))) };
    let library = library::find(cx, path);
    library.and_then(|it| it.define).map_or(Ok(()), |define| define(cx))?;
    let shown = path.to_string_lossy();
    let body = cx
        .compile(
            &text,
            Options {
                real_path: Some(real),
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

/// A file that needs CRuby's `RubyVM` in order to load is as good as missing, and its callers are ready for that.
fn as_unloadable(cx: &mut Cx, thrown: Thrown, name: Str) -> Thrown {
    let reason = cx.take_thrown(thrown);
    if !cx.is_a(reason, Core::NameError) || cx.ivar(reason, cx.intern("name")) != Some(cx.intern("RubyVM").value()) {
        return cx.rethrow(reason);
    }
    let message =
        [b"cannot load such file -- ", name.as_bytes(cx), b" (it needs RubyVM, which only CRuby has)"].concat();
    cx.error_with(Core::LoadError, message, &[("path", name.value())])
}

fn require(cx: &mut Cx, name: Str) -> Result<bool> {
    if let Some(is_new) = hosted::load(cx, &name.snapshot(cx), true)? {
        return Ok(is_new);
    }
    let finder = library::finder(cx);
    if let Some(finder) = finder
        && finder.needs_rubygems(cx, &as_path(cx, name))
        && Wanted::feature(cx, name)?.on_load_path(cx).is_none()
    {
        // That replaces `Kernel#require`.
        finder.load_rubygems(cx)?;
        return cx.call(cx.main, "require", &[name.value()]).map(Value::is_truthy);
    }
    let source = loop {
        let source = match find_feature(cx, name, Purpose::Use)? {
            Feature::Loaded => return Ok(false),
            Feature::Missing => return report_missing(cx, name),
            Feature::At(source) => source,
        };
        match loader_of(cx, &source.path)? {
            Doer::Nobody => break source,
            Doer::Another => wait_briefly(cx)?,
            Doer::Me => {
                let complaint = "loading in progress, circular require considered harmful";
                return cx.warn_if_verbose(&format!("{complaint} - {}", source.path.display())).map(|()| false);
            }
        }
    };
    let (features, key) = (cx.state::<Features>(), source.path.to_string_lossy().into_owned());
    let me = Worker::current(cx);
    features.loading.borrow_mut().insert(key.clone(), me);
    let outcome = if is_native(&source.path) { native::load(cx, &source.path) } else { run_source(cx, &source, None) };
    features.loading.borrow_mut().remove(&key);
    outcome.map_err(|thrown| as_unloadable(cx, thrown, name))?;
    let loaded = list(cx, "$\"");
    cx.check_mutable(loaded.value())?;
    loaded.push(cx, cx.string(bytes_of(&source.path)).value().freeze());
    features.by_real_path.borrow_mut().insert(source.real_path, key);
    if let Some(finder) = finder {
        finder.after_require(cx, &source.path)?;
    }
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
        if !paths::is_built_in(&path)
            && let Some(is_new) = hosted::load(cx, bytes_of(&path), true)?
        {
            return Ok(is_new);
        }
        let path = expand(cx, &path)?;
        require(cx, cx.string(bytes_of(&path)))
    }

    #[method(module_function)]
    fn load(cx: &mut Cx, _: Value, name: Value, wrap: Option<Value>) -> Result<bool> {
        let name = path_argument(cx, name)?;
        if !wrap.is_some_and(Value::is_truthy) && hosted::load(cx, &name.snapshot(cx), false)?.is_some() {
            return Ok(true);
        }
        let given = as_path(cx, name);
        let wanted = Wanted::new(cx, given.clone(), given.clone())?;
        let mut found = wanted.on_load_path(cx);
        if found.is_none() && is_searched_for(&given) {
            found = if is_source(cx, &given) { Some(given) } else { wanted.elsewhere(cx, Purpose::Use)? };
        }
        let source = found.map(|path| Source::at(cx, path)).ok_or_else(|| load_error(cx, name))?;
        let wrapper = wrap.filter(|it| it.is_truthy()).map(|wrap| {
            wrap.downcast().filter(|it: &Class| it.is_module()).unwrap_or_else(|| cx.new_module(cx.core(Core::Module)))
        });
        run_source(cx, &source, wrapper).map(|()| true)
    }
}

// This goes into the singleton class of `$LOAD_PATH`.
#[methods("Array")]
impl LoadPath {
    #[method]
    fn resolve_feature_path(cx: &mut Cx, _: Value, name: Value) -> Result<Option<(Sym, Str)>> {
        let name = path_argument(cx, name)?;
        let found = Wanted::feature(cx, name)?.find(cx, Purpose::Look)?;
        Ok(found.map(|path| (cx.intern(if is_native(&path) { "so" } else { "rb" }), cx.string(bytes_of(&path)))))
    }
}

pub fn define(cx: &mut Cx) {
    let load_path = cx.array(&[]).value();
    let singleton = cx.singleton_class(load_path).expect("an Array can have a singleton class");
    crate::base::define_in(cx, singleton, LoadPath::METHODS);
    cx.define_global("$:", load_path, None, Some(read_only));
    cx.define_global("$\"", cx.array_from(PROVIDED.iter().map(|it| cx.string(it))).value(), None, Some(read_only));
    for (alias, name) in [("$LOAD_PATH", "$:"), ("$-I", "$:"), ("$LOADED_FEATURES", "$\"")] {
        cx.alias_global(alias, name);
    }
}
