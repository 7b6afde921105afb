//! What `require` asks about the user's libraries, and the points at which the real RubyGems takes over.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lazuli_cfuncs::loading::library::{self, File, Finder, FolderKind, Library, Precedence, Purpose};
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Core, Cx, Result};

use super::locator::Locator;
use super::{extensions, gemspec, path_of, version};

/// A built-in file under this folder runs after each file whose path ends like its own.
const ADAPTERS: &str = "lazuli/after";

pub struct Gems;

fn built_in_path(file: &Path) -> PathBuf {
    Path::new(library::FOLDER).join(file)
}

fn is_part_of(file: &Path, library: &str) -> bool {
    let rest = file.as_os_str().as_bytes().strip_prefix(library.as_bytes());
    rest.is_some_and(|it| matches!(it, b"" | b".rb" | [b'/', ..]))
}

/// The user's copy of a built-in file, if that wins, once the real RubyGems chooses the gems.
fn real_copy(cx: &mut Cx, library: &Library, file: &Path, purpose: Purpose) -> Result<Option<PathBuf>> {
    let (locator, name) = (Locator::of(cx), library.name.replace('_', "-"));
    if !locator.may_yield(library) {
        return Ok(None);
    }
    let installation = locator.installation(cx);
    // RubyGems builds extensions with private parts of the original FileUtils.
    let least = if name == "fileutils" { "0" } else { library.version };
    let default = installation.gems().get(&name).and_then(|versions| versions.iter().find(|gem| gem.is_default));
    if default.is_some_and(|gem| version::compare(&gem.version, least).is_ge()) {
        return Ok(installation.in_library(file));
    }
    if purpose == Purpose::Look {
        return Ok(None);
    }
    let module = cx.call(cx.core(Core::Object).value(), "const_get", &[cx.string("Gem::Locator").value()])?;
    let folders = cx.call(module, "activate_copy", &[cx.string(name).value(), cx.string(least).value()])?;
    let folders = cx.to_ary(folders)?;
    Ok(folders.iter().filter_map(|it| it.as_str()).map(|it| path_of(cx, it).join(file)).find(|it| it.is_file()))
}

impl Finder for Gems {
    fn find(&self, cx: &mut Cx, file: &Path, built_in: Option<File>, purpose: Purpose) -> Result<Option<PathBuf>> {
        let locator = Locator::of(cx);
        if is_part_of(file, "bundler") && !locator.installation(cx).has_bundler() {
            let reader = built_in_path(&Path::new("lazuli").join(file));
            return Ok(library::find(cx, &reader).and(Some(reader)));
        }
        if !host::is_granted(cx, Grant::Files) {
            return Ok(None);
        }
        let found = match built_in {
            _ if !locator.has_handed_over.get() => locator.find(cx, file, built_in, purpose),
            Some(built_in) => real_copy(cx, built_in.library, file, purpose)?,
            None => locator.installation(cx).in_library(file),
        };
        if let (None, Some(built_in), Purpose::Use) = (&found, built_in, purpose) {
            locator.keep_built_in(built_in.library);
        }
        Ok(found)
    }

    fn other_places(&self, path: &Path) -> Vec<PathBuf> {
        extensions::in_place_of(path)
    }

    /// RubyGems and Bundler put gems and the Ruby's library on the load path, with no regard for what is built in.
    fn folder_kind(&self, cx: &Cx, folder: &Path) -> FolderKind {
        if !host::is_granted(cx, Grant::Files) {
            return FolderKind::Plain;
        }
        if let Some((name, version)) = gemspec::owner_of(folder) {
            let stays_built_in = library::for_gem(cx, name).is_some_and(|library| match library.precedence {
                Precedence::Fallback => false,
                Precedence::Preferred => version::compare(version, library.version).is_eq(),
                Precedence::Always => true,
            });
            return if stays_built_in { FolderKind::ReplacedGem } else { FolderKind::Gem };
        }
        let may_be_library = folder.iter().rev().take(3).any(|part| part == "ruby" || part == "rubygems");
        if may_be_library && Locator::of(cx).installation(cx).places.is_library(folder) {
            return FolderKind::RubyLibrary;
        }
        FolderKind::Plain
    }

    fn is_standard(&self, cx: &Cx, folder: &Path) -> bool {
        match gemspec::owner_of(folder) {
            Some((name, _)) => library::for_gem(cx, name).is_some(),
            None => self.folder_kind(cx, folder) == FolderKind::RubyLibrary,
        }
    }

    fn needs_rubygems(&self, cx: &Cx, name: &Path) -> bool {
        let locator = Locator::of(cx);
        if locator.has_handed_over.get() {
            return false;
        }
        if is_part_of(name, "bundler") {
            return locator.installation(cx).has_bundler();
        }
        is_part_of(name, "rubygems")
            && library::find(cx, &built_in_path(&name.with_extension("rb"))).is_none()
            && locator.installation(cx).rubygems().is_some()
    }

    fn load_rubygems(&self, cx: &mut Cx) -> Result<()> {
        cx.call_original(cx.main, "require", &[cx.string("lazuli/gems/handover").value()]).map(drop)
    }

    fn after_require(&self, cx: &mut Cx, path: &Path) -> Result<()> {
        let Some(stem) = path.as_os_str().as_bytes().strip_suffix(b".rb") else { return Ok(()) };
        let fits = |name: &str| name.strip_prefix(ADAPTERS).is_some_and(|end| stem.ends_with(end.as_bytes()));
        let adapters = library::for_gem(cx, "adapters").map(|it| it.files).unwrap_or_default();
        if let Some((name, _)) = adapters.iter().find(|(name, _)| fits(name)) {
            cx.call_original(cx.main, "load", &[cx.string(format!("{}/{name}.rb", library::FOLDER)).value()])?;
        }
        Ok(())
    }
}
