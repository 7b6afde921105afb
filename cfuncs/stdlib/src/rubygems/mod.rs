//! Finds the user's gems and the library of the Ruby on `PATH`. `docs/gems.md` has the rules.
//!
//! A `require` needs only this native half. The Ruby half, `Gem`, is loaded when a program uses it, and
//! hands over to the real RubyGems when it is asked for more than it has. `../adapters` fits that and Bundler to Lazuli.

mod extensions;
mod finder;
mod gemspec;
mod locator;
mod places;
mod version;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use finder::Gems;
use gemspec::Gem;
use lazuli_cfuncs::loading::library::{self, Precedence};
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Array, Cx, Result, Str, Sym, Value, methods};
use locator::{Installation, Locator};
pub use locator::{offer_did_you_mean, prefer_built_in, serve_as_ruby};
use places::Places;

fn path_of(cx: &Cx, text: Str) -> PathBuf {
    OsStr::from_bytes(text.as_bytes(cx)).into()
}

fn text_of(cx: &Cx, path: &Path) -> Value {
    cx.string(path.as_os_str().as_bytes()).value()
}

fn strings(cx: &Cx, texts: &[&str]) -> Array {
    cx.array_from(texts.iter().map(|it| cx.string(it)))
}

/// Each gem as its name, version, folder and gemspec.
fn describe<'a>(cx: &Cx, gems: impl Iterator<Item = &'a Rc<Gem>>) -> Array {
    cx.array_from(gems.map(|gem| {
        let gemspec = gem.gemspec.as_ref().map_or(Value::NIL, |it| text_of(cx, it));
        cx.array(&[cx.string(&gem.name).value(), cx.string(&gem.version).value(), text_of(cx, &gem.folder), gemspec])
    }))
}

fn texts_of(cx: &Cx, paths: &[PathBuf]) -> Array {
    cx.array_from(paths.iter().map(|it| text_of(cx, it)))
}

fn installation(cx: &Cx) -> Rc<Installation> {
    Locator::of(cx).installation(cx)
}

/// The gem that an Array from [`describe`] stands for.
fn described(cx: &mut Cx, fields: Array) -> Result<Gem> {
    host::require(cx, Grant::Files)?;
    let (name, version, folder) = (cx.to_str(fields.at(0))?, cx.to_str(fields.at(1))?, cx.to_str(fields.at(2))?);
    let gemspec = fields.at(3).as_str().map(|it| path_of(cx, it));
    Ok(Gem::new(name.lossy(), version.lossy(), path_of(cx, folder), gemspec))
}

#[methods("Gem::Locator")]
impl Locating {
    #[method(singleton)]
    fn library_folders(cx: &Cx, _: Value) -> Array {
        texts_of(cx, &installation(cx).places.library_folders)
    }

    #[method(singleton)]
    fn gem_folders(cx: &Cx, _: Value) -> Array {
        texts_of(cx, &installation(cx).places.gem_folders)
    }

    #[method(singleton)]
    fn personal_gem_folders(cx: &Cx, _: Value) -> Array {
        texts_of(cx, &installation(cx).places.personal_gem_folders)
    }

    #[method(singleton)]
    fn shared_gem_folders(cx: &Cx, _: Value) -> Array {
        texts_of(cx, &installation(cx).places.shared_gem_folders)
    }

    #[method(singleton)]
    fn ruby_prefix(cx: &Cx, _: Value) -> Option<Value> {
        installation(cx).places.prefix.as_ref().map(|it| text_of(cx, it))
    }

    /// The main file of the real RubyGems, if there is one.
    #[method(singleton)]
    fn rubygems(cx: &Cx, _: Value) -> Option<Value> {
        installation(cx).rubygems().map(|it| text_of(cx, &it))
    }

    #[method("bundler?", singleton)]
    fn has_bundler(cx: &Cx, _: Value) -> bool {
        installation(cx).has_bundler()
    }

    #[method(singleton)]
    fn extension_api_version(cx: &Cx, _: Value) -> Str {
        cx.string(extensions::API_VERSION)
    }

    #[method(singleton, private)]
    fn stop_choosing(cx: &Cx, _: Value) {
        Locator::of(cx).has_handed_over.set(true);
    }

    #[method("command_line?", singleton)]
    fn is_command(cx: &Cx, _: Value) -> bool {
        Locator::of(cx).is_command.get()
    }

    #[method("handed_over?", singleton)]
    fn has_handed_over(cx: &Cx, _: Value) -> bool {
        Locator::of(cx).has_handed_over.get()
    }

    #[method(singleton)]
    fn require_folders(cx: &mut Cx, _: Value, gem: Array) -> Result<Array> {
        let gem = described(cx, gem)?;
        Ok(texts_of(cx, gem.require_folders()))
    }

    #[method("needs_build?", singleton)]
    fn needs_build(cx: &mut Cx, _: Value, gem: Array) -> Result<bool> {
        Ok(described(cx, gem)?.needs_build())
    }

    #[method(singleton, private)]
    fn installed_gems(cx: &Cx, _: Value) -> Array {
        describe(cx, Locator::of(cx).installation(cx).gems().values().flatten())
    }

    #[method(singleton, private)]
    fn active_gems(cx: &Cx, _: Value) -> Array {
        describe(cx, Locator::of(cx).active.borrow().iter())
    }

    /// `folders` go on the load path, in place of those that the text of its gemspec names.
    #[method(singleton, private)]
    fn activate_gem(cx: &mut Cx, _: Value, gem: Array, folders: Option<Array>) -> Result<bool> {
        let gem = described(cx, gem)?;
        if let Some(folders) = folders {
            gem.require_folders
                .get_or_init(|| folders.iter().filter_map(|it| Some(path_of(cx, it.as_str()?))).collect());
        }
        Ok(Locator::of(cx).activate(cx, Rc::new(gem)))
    }

    /// Puts the gem that has the file on the load path, and tells whether that has changed anything.
    #[method(singleton)]
    fn activate_owner(cx: &mut Cx, _: Value, file: Str) -> bool {
        let active = &Locator::of(cx).active;
        let before = active.borrow().len();
        Locator::of(cx).find(cx, &path_of(cx, file), None, library::Purpose::Use);
        active.borrow()[before..].iter().any(|gem| !gem.is_default)
    }

    #[method(singleton, private)]
    fn forget_installation(cx: &Cx, _: Value) {
        Locator::of(cx).installation.take();
    }

    #[method(singleton, private)]
    fn look_first_in(cx: &mut Cx, _: Value, folder: Str) -> Result<()> {
        host::require(cx, Grant::Files)?;
        let known = Locator::of(cx).installation(cx);
        let gem_folders = places::existing([path_of(cx, folder)].into_iter().chain(known.places.gem_folders.clone()));
        let places = Places { gem_folders, ..known.places.clone() };
        Locator::of(cx).installation.replace(Some(Rc::new(Installation::new(places))));
        Ok(())
    }

    /// Whether a `require` may bring a gem into use.
    #[method("discovers?", singleton)]
    fn discovers(cx: &Cx, _: Value) -> bool {
        !Locator::of(cx).is_locked.get()
    }

    #[method("discovers=", singleton)]
    fn set_discovers(cx: &Cx, _: Value, is_on: bool) {
        Locator::of(cx).is_locked.set(!is_on);
    }

    /// The release that the built-in library of this name follows, and its precedence.
    #[method(singleton)]
    fn built_in(cx: &Cx, _: Value, name: Str) -> Option<(Str, Sym)> {
        let library = library::for_gem(cx, &name.lossy())?;
        let precedence = match library.precedence {
            Precedence::Fallback => "fallback",
            Precedence::Preferred => "preferred",
            Precedence::Always => "always",
        };
        Some((cx.string(library.version), cx.intern(precedence)))
    }

    #[method(singleton)]
    fn compare_versions(_: &Cx, _: Value, left: Str, right: Str) -> i64 {
        version::compare(&left.lossy(), &right.lossy()) as i64
    }

    #[method("satisfies?", singleton)]
    fn satisfies(_: &Cx, _: Value, version: Str, condition: Str) -> bool {
        version::satisfies(&version.lossy(), &condition.lossy())
    }

    #[method(singleton)]
    fn gemspec_field(cx: &Cx, _: Value, text: Str, name: Str) -> Array {
        strings(cx, &gemspec::field(&text.lossy(), &name.lossy()))
    }

    #[method(singleton)]
    fn gemspec_dependencies(cx: &Cx, _: Value, text: Str) -> Array {
        let pair = |(name, conditions): (&str, Vec<&str>)| {
            cx.array(&[cx.string(name).value(), strings(cx, &conditions).value()])
        };
        cx.array_from(gemspec::dependencies(&text.lossy()).into_iter().map(pair))
    }
}

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_module("Gem");
    cx.define_module("Gem::Locator");
    cx.define_builtins(Locating::METHODS);
    Ok(())
}
