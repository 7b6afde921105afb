//! Which gems are in use, and which copy of a file a `require` gets.
//!
//! A gem goes on the load path when its first file is required. The library of the Ruby on `PATH` never does, and
//! neither does a gem that a built-in library stands in for: their files would hide the built-in ones.
//!
//! This holds until the real RubyGems is loaded, which then chooses the gems.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lazuli_cfuncs::loading;
use lazuli_cfuncs::loading::library::{self, File, Library, Precedence, Purpose};
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Cx, Extension, Trace};

use super::gemspec::{self, Gem};
use super::places::{self, Places, Ruby};
use super::version;

/// What the user has installed. It is read at the first need, and again after `Gem.clear_paths`.
#[derive(Default)]
pub struct Installation {
    pub places: Places,
    gems: OnceCell<BTreeMap<String, Vec<Rc<Gem>>>>,
}

impl Installation {
    pub fn new(places: Places) -> Installation {
        Installation { places, gems: OnceCell::new() }
    }

    /// Every gem by name. Source gems come before precompiled ones, releases before prereleases, and the newest first.
    pub fn gems(&self) -> &BTreeMap<String, Vec<Rc<Gem>>> {
        self.gems.get_or_init(|| {
            let mut gems = BTreeMap::<_, Vec<_>>::new();
            for home in &self.places.gem_folders {
                let gemspecs = ["specifications", "specifications/default"].map(|it| places::children(&home.join(it)));
                for gem in gemspecs.into_iter().flatten().filter_map(|gemspec| Gem::installed(home, gemspec)) {
                    gems.entry(gem.name.clone()).or_default().push(Rc::new(gem));
                }
            }
            for same in gems.values_mut() {
                let kind = |gem: &Gem| (gem.is_precompiled(), version::is_prerelease(&gem.version));
                same.sort_by(|one, other| {
                    kind(one).cmp(&kind(other)).then_with(|| version::compare(&other.version, &one.version))
                });
                same.dedup_by(|later, earlier| later.version == earlier.version);
            }
            gems
        })
    }

    /// The main file of the real RubyGems.
    pub fn rubygems(&self) -> Option<PathBuf> {
        self.in_library(Path::new("rubygems.rb"))
    }

    pub fn has_bundler(&self) -> bool {
        self.rubygems().is_some()
            && (self.in_library(Path::new("bundler.rb")).is_some() || self.gems().contains_key("bundler"))
    }

    pub fn in_library(&self, file: &Path) -> Option<PathBuf> {
        if is_extension(file) { None } else { first_with(&self.places.library_folders, file) }
    }

    fn in_gem(&self, cx: &Cx, gem: &Gem, file: &Path) -> Option<PathBuf> {
        if is_extension(file) {
            return Some(gem.extension_folder()?.join(file)).filter(|path| loading::is_loadable(cx, path));
        }
        if gem.is_default { self.in_library(file) } else { first_with(gem.require_folders(), file) }
    }
}

fn first_with(folders: &[PathBuf], file: &Path) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(file)).find(|path| path.is_file())
}

fn is_extension(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "so")
}

#[derive(Default, Trace)]
pub struct Locator {
    #[trace(unsafe_skip)]
    pub installation: RefCell<Option<Rc<Installation>>>,
    /// The gems in use, in the order that they came into it.
    #[trace(unsafe_skip)]
    pub active: RefCell<Vec<Rc<Gem>>>,
    /// What the active gems ask of the others: a name, and a condition on its version.
    #[trace(unsafe_skip)]
    demands: RefCell<Vec<(String, String)>>,
    /// The built-in libraries that have won, so that none is ever mixed with another copy.
    #[trace(unsafe_skip)]
    built_in_in_use: RefCell<Vec<&'static str>>,
    /// Whether a lockfile has ruled out the gems that are not active.
    pub is_locked: Cell<bool>,
    /// Whether the real RubyGems has taken over.
    pub has_handed_over: Cell<bool>,
    /// Whether the process is the `vm` command, and not a host.
    pub is_command: Cell<bool>,
    prefers_built_in: Cell<bool>,
}

impl Extension for Locator {}

impl Locator {
    pub fn of<'a>(cx: &Cx) -> &'a Locator {
        cx.state()
    }

    pub fn installation(&self, cx: &Cx) -> Rc<Installation> {
        let places = || if host::is_granted(cx, Grant::Files) { Places::find(cx) } else { Places::default() };
        self.installation.borrow_mut().get_or_insert_with(|| Rc::new(Installation::new(places()))).clone()
    }

    fn active_gem(&self, name: &str) -> Option<Rc<Gem>> {
        self.active.borrow().iter().find(|gem| gem.name == name).cloned()
    }

    fn allows(&self, name: &str, version: &str) -> bool {
        self.demands.borrow().iter().all(|(gem, condition)| gem != name || version::satisfies(version, condition))
    }

    /// Whether the files of this gem may be loaded, given that it is named.
    fn may_load(&self, cx: &Cx, gem: &Gem) -> bool {
        let Some(library) = library::for_gem(cx, &gem.name) else { return true };
        let can_replace = match library.precedence {
            Precedence::Fallback => true,
            Precedence::Preferred => version::compare(&gem.version, library.version).is_ne(),
            Precedence::Always => false,
        };
        can_replace && !self.built_in_in_use.borrow().contains(&library.name)
    }

    /// Gives false if a gem of that name is in use already.
    pub fn activate(&self, cx: &mut Cx, gem: Rc<Gem>) -> bool {
        if self.active_gem(&gem.name).is_some() {
            return false;
        }
        for (name, conditions) in gemspec::dependencies(gem.text()) {
            self.demands.borrow_mut().extend(conditions.iter().map(|&condition| (name.into(), condition.into())));
        }
        if !gem.is_default && self.may_load(cx, &gem) {
            gem.require_folders().iter().for_each(|folder| loading::add_load_path(cx, folder));
        }
        self.active.borrow_mut().push(gem);
        true
    }

    /// The versions of one gem that may still be chosen, the best first.
    fn choices(&self, versions: &[Rc<Gem>]) -> Vec<Rc<Gem>> {
        if let Some(active) = versions.first().and_then(|gem| self.active_gem(&gem.name)) {
            return vec![active];
        }
        let is_open =
            |gem: &&Rc<Gem>| (gem.is_default || !self.is_locked.get()) && self.allows(&gem.name, &gem.version);
        let mut open: Vec<_> = versions.iter().filter(is_open).cloned().collect();
        // A newer version that CRuby has installed does not displace one that is built for Lazuli.
        open.sort_by_key(|gem| gem.is_precompiled() || gem.needs_build());
        open
    }

    /// The user's copy of a built-in library, if that wins.
    fn replacement(&self, cx: &Cx, library: &Library) -> Option<Rc<Gem>> {
        let name = library.name.replace('_', "-");
        if let Some(named) = self.active_gem(&name) {
            return self.may_load(cx, &named).then_some(named);
        }
        let is_suitable = self.allows(&name, library.version);
        if library.precedence != Precedence::Fallback || self.prefers_built_in.get() && is_suitable {
            return None;
        }
        let best = self.choices(self.installation(cx).gems().get(&name)?).into_iter().next()?;
        let is_better = !is_suitable || version::compare(&best.version, library.version).is_ge();
        (is_better && self.may_load(cx, &best)).then_some(best)
    }

    fn find_replacement(&self, cx: &Cx, library: &Library, file: &Path) -> Option<(PathBuf, Option<Rc<Gem>>)> {
        let gem = self.replacement(cx, library)?;
        Some((self.installation(cx).in_gem(cx, &gem, file)?, Some(gem)))
    }

    /// Looks in the gems that are named like the file, then in the Ruby's library, and then in the other gems.
    fn find_other(&self, cx: &Cx, file: &Path) -> Option<(PathBuf, Option<Rc<Gem>>)> {
        let installation = self.installation(cx);
        let dashed = file.with_extension("").to_string_lossy().replace('/', "-") + "-";
        // `active_support` is in the gem `activesupport`.
        let spellings = [dashed.replace('_', ""), dashed];
        let in_gems = |wants_namesakes: bool| {
            let is_namesake =
                |name: &str| spellings.iter().any(|it| it.strip_prefix(name).is_some_and(|rest| rest.starts_with('-')));
            let families = installation.gems().iter().filter(|(name, _)| is_namesake(name) == wants_namesakes);
            let mut gems = families.flat_map(|(_, versions)| self.choices(versions));
            gems.find_map(|gem| {
                // The Ruby's library has the files of all its default gems.
                let is_tried = wants_namesakes || !gem.is_default;
                Some((is_tried.then(|| installation.in_gem(cx, &gem, file))??, Some(gem)))
            })
        };
        let (path, gem) =
            in_gems(true).or_else(|| Some((installation.in_library(file)?, None))).or_else(|| in_gems(false))?;
        // A stray file of a library that is built in does not put the rest of its gem before that library.
        let is_stray =
            |gem: &Rc<Gem>| library::for_gem(cx, &gem.name).is_some_and(|it| it.precedence == Precedence::Preferred);
        Some((path, gem.filter(|gem| !is_stray(gem))))
    }

    /// Looks for an installed file, given the built-in one of that name.
    pub fn find(&self, cx: &mut Cx, file: &Path, built_in: Option<File>, purpose: Purpose) -> Option<PathBuf> {
        let (path, gem) = match built_in {
            Some(built_in) => self.find_replacement(cx, built_in.library, file)?,
            None => self.find_other(cx, file)?,
        };
        if let (Some(gem), Purpose::Use) = (gem, purpose) {
            self.activate(cx, gem);
        }
        Some(path)
    }

    /// Notes that a file of the built-in library is loaded.
    pub fn keep_built_in(&self, library: &Library) {
        let mut in_use = self.built_in_in_use.borrow_mut();
        if !in_use.contains(&library.name) {
            in_use.push(library.name);
        }
    }

    /// Whether a copy that is not named may still replace the built-in library.
    pub fn may_yield(&self, library: &Library) -> bool {
        library.precedence == Precedence::Fallback
            && !self.prefers_built_in.get()
            && !self.built_in_in_use.borrow().contains(&library.name)
    }
}

/// From now on, the user's copy of a built-in library wins only if it is named.
pub fn prefer_built_in(cx: &Cx) {
    Locator::of(cx).prefers_built_in.set(true);
}

/// Lets Bundler's child processes run this executable as their `ruby`.
pub fn serve_as_ruby(cx: &Cx) {
    Locator::of(cx).is_command.set(true);
}

/// Makes `DidYouMean` load on its first use, if the Ruby on `PATH` has it.
pub fn offer_did_you_mean(cx: &Cx) {
    if Ruby::find(cx).is_some_and(|ruby| ruby.library_folders().rev().any(|it| it.join("did_you_mean.rb").is_file())) {
        loading::offer_did_you_mean(cx);
    }
}
