//! The folders that hold the user's libraries, told from the environment and the layout of a Ruby's installation.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use lazuli_cfuncs::system::environment_variable;
use lazuli_interp::Cx;

use super::version;

fn variable(cx: &Cx, name: &str) -> Option<OsString> {
    environment_variable(cx, OsStr::new(name)).filter(|it| !it.is_empty()).map(OsString::from_vec)
}

fn folders_in(cx: &Cx, name: &str) -> Vec<PathBuf> {
    variable(cx, name).iter().flat_map(std::env::split_paths).collect()
}

pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Those that are folders, each once.
pub fn existing(candidates: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in candidates.into_iter().filter_map(|it| std::path::absolute(it).ok()) {
        if !found.contains(&folder) && folder.is_dir() {
            found.push(folder);
        }
    }
    found
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

fn newest(folders: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    folders.max_by(|one, other| version::compare(name_of(one), name_of(other)))
}

/// A version manager puts a script on `PATH`, and keeps its Rubies beside it.
fn behind_shim(cx: &Cx, manager: &Path) -> Option<PathBuf> {
    let rubies: Vec<_> = ["versions", "installs/ruby"].iter().flat_map(|it| children(&manager.join(it))).collect();
    let in_variables = ["RBENV_VERSION", "ASDF_RUBY_VERSION"].map(|name| variable(cx, name)?.into_string().ok());
    let in_files = [".ruby-version".into(), manager.join("version")].map(|file| std::fs::read_to_string(file).ok());
    let mut chosen = in_variables.into_iter().chain(in_files).flatten();
    let named = chosen.find_map(|name| rubies.iter().find(|it| name_of(it) == name.trim()).cloned());
    named.or_else(|| newest(rubies.into_iter()))
}

/// An installation of Ruby.
pub struct Ruby {
    prefix: PathBuf,
    /// The name of its library's folder. Fedora's has none.
    version: String,
}

impl Ruby {
    /// The release archive that this executable is in, or else the first Ruby on `PATH`.
    pub fn find(cx: &Cx) -> Option<Ruby> {
        Ruby::own().or_else(|| Ruby::on_path(cx))
    }

    /// A `vm` that was merely put beside another Ruby is not that one's `ruby`.
    fn own() -> Option<Ruby> {
        let executable = std::env::current_exe().ok()?;
        executable.with_file_name("ruby").canonicalize().ok().filter(|ruby| *ruby == executable)?;
        Ruby::at(executable.parent()?.parent()?.into())
    }

    fn on_path(cx: &Cx) -> Option<Ruby> {
        let has_ruby = |folder: &PathBuf| folder.is_absolute() && folder.join("ruby").is_file();
        // Under `vm bundle exec`, the first `ruby` is a link to Lazuli.
        let is_other = |ruby: &PathBuf| std::env::current_exe().ok().as_ref() != Some(ruby);
        folders_in(cx, "PATH").into_iter().filter(has_ruby).find_map(|folder| {
            let managed = folder.parent().filter(|_| folder.ends_with("shims")).and_then(|it| behind_shim(cx, it));
            let own = || Some(folder.join("ruby").canonicalize().ok().filter(is_other)?.parent()?.parent()?.into());
            Ruby::at(managed.or_else(own)?)
        })
    }

    fn at(prefix: PathBuf) -> Option<Ruby> {
        let folders = ["lib/ruby", "lib64/ruby"].iter().flat_map(|it| children(&prefix.join(it)));
        let library = newest(folders.filter(|it| name_of(it).starts_with(|first: char| first.is_ascii_digit())));
        let version =
            library.map(|it| name_of(&it).into()).or_else(|| prefix.join("share/ruby").is_dir().then(String::new))?;
        Some(Ruby { prefix, version })
    }

    /// The folders that its library may have, in the order of its load path.
    pub fn library_folders(&self) -> impl DoubleEndedIterator<Item = PathBuf> {
        let version = &self.version;
        let parts =
            [&format!("site_ruby/{version}"), "site_ruby", &format!("vendor_ruby/{version}"), "vendor_ruby", version];
        let inside = |lib| parts.iter().filter(|it| !it.is_empty()).map(move |it| format!("{lib}/ruby/{it}"));
        let folders: Vec<_> = ["lib64", "lib"]
            .into_iter()
            .flat_map(inside)
            .chain(["share/rubygems", "share/ruby"].map(String::from))
            .collect();
        folders.into_iter().map(|folder| self.prefix.join(folder))
    }

    /// Those in the user's home, and those of the installation, which start with the one that gems are installed in.
    fn gem_folders(&self, cx: &Cx) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let version = &self.version;
        let home = PathBuf::from(variable(cx, "HOME").unwrap_or("/".into()));
        let data = variable(cx, "XDG_DATA_HOME").map_or_else(|| home.join(".local/share"), PathBuf::from);
        let personal = vec![home.join(".gem/ruby").join(version), data.join("gem/ruby").join(version)];
        let mut shared = Vec::new();
        if self.prefix == Path::new("/usr") {
            shared.push(Path::new("/var/lib/gems").join(version));
        }
        let versioned = ["lib/ruby/gems", "lib64/ruby/gems", "share/rubygems-integration"];
        shared.extend(versioned.map(|it| self.prefix.join(it).join(version)));
        shared.extend(["share/rubygems-integration/all", "share/gems"].map(|it| self.prefix.join(it)));
        (personal, shared)
    }
}

#[derive(Clone, Default)]
pub struct Places {
    /// Where the Ruby is installed.
    pub prefix: Option<PathBuf>,
    /// Its own library, in the order of its load path.
    pub library_folders: Vec<PathBuf>,
    /// Each has `gems/` and `specifications/`.
    pub gem_folders: Vec<PathBuf>,
    /// Those of them that are in the user's home.
    pub personal_gem_folders: Vec<PathBuf>,
    /// Those that belong to the Ruby.
    pub shared_gem_folders: Vec<PathBuf>,
}

impl Places {
    pub fn find(cx: &Cx) -> Places {
        let ruby = Ruby::find(cx);
        let named = variable(cx, "GEM_HOME").map(PathBuf::from).into_iter().chain(folders_in(cx, "GEM_PATH"));
        let (personal, shared) = ruby.as_ref().map(|it| it.gem_folders(cx)).unwrap_or_default();
        let (personal, shared) = (existing(personal), existing(shared));
        Places {
            library_folders: existing(ruby.iter().flat_map(Ruby::library_folders)),
            gem_folders: existing(named.chain(personal.clone()).chain(shared.clone())),
            personal_gem_folders: personal,
            shared_gem_folders: shared,
            prefix: ruby.map(|it| it.prefix),
        }
    }

    pub fn is_library(&self, real_path: &Path) -> bool {
        self.library_folders.iter().any(|folder| folder.canonicalize().is_ok_and(|it| it == real_path))
    }
}
