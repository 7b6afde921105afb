//! An installed gem. Its gemspec is read as text when it is needed, and never run.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::extensions;

pub struct Gem {
    pub name: String,
    pub version: String,
    pub folder: PathBuf,
    pub gemspec: Option<PathBuf>,
    /// Whether its files are in the library of its Ruby, and not in its folder.
    pub is_default: bool,
    text: OnceCell<String>,
    pub require_folders: OnceCell<Vec<PathBuf>>,
}

impl Gem {
    pub fn new(name: String, version: String, folder: PathBuf, gemspec: Option<PathBuf>) -> Gem {
        let is_default =
            gemspec.as_deref().and_then(Path::parent).is_some_and(|it| it.ends_with("specifications/default"));
        Gem { name, version, folder, gemspec, is_default, text: OnceCell::new(), require_folders: OnceCell::new() }
    }

    /// The gem whose gemspec is `NAME-VERSION.gemspec`, or `NAME-VERSION-PLATFORM.gemspec` for this platform.
    pub fn installed(home: &Path, gemspec: PathBuf) -> Option<Gem> {
        let full_name = gemspec.file_name()?.to_str()?.strip_suffix(".gemspec")?;
        let (name, version, platform) = split_full_name(full_name)?;
        let is_local = platform.starts_with(std::env::consts::ARCH) && platform.contains("-linux");
        let (name, version, folder) = (name.into(), version.into(), home.join("gems").join(full_name));
        (platform == "ruby" || is_local).then(|| Gem::new(name, version, folder, Some(gemspec)))
    }

    pub fn is_precompiled(&self) -> bool {
        let full_name = self.folder.file_name().and_then(|it| split_full_name(it.to_str()?));
        full_name.is_some_and(|(_, _, platform)| platform != "ruby")
    }

    pub fn extension_folder(&self) -> Option<PathBuf> {
        let (gems, full_name) = (self.folder.parent()?, self.folder.file_name()?);
        let home = if gems.ends_with("bundler/gems") { gems } else { gems.parent()? };
        Some(extensions::folder(home, full_name))
    }

    /// A gem that a distribution has packaged may have an extension that its gemspec does not name.
    fn named_extension_folder(&self) -> Option<PathBuf> {
        self.extension_folder().filter(|_| !field(self.text(), "extensions").is_empty())
    }

    /// Whether it has an extension that is not built for Lazuli.
    pub fn needs_build(&self) -> bool {
        !self.is_default && self.named_extension_folder().is_some_and(|it| !it.join("gem.build_complete").exists())
    }

    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let bytes = self.gemspec.as_ref().and_then(|path| std::fs::read(path).ok());
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        })
    }

    pub fn require_folders(&self) -> &[PathBuf] {
        self.require_folders.get_or_init(|| {
            let mut named = field(self.text(), "require_paths");
            if named.is_empty() {
                named.push("lib");
            }
            named.iter().map(|it| self.folder.join(it)).chain(self.named_extension_folder()).collect()
        })
    }
}

/// The name, the version and the platform.
fn split_full_name(full_name: &str) -> Option<(&str, &str, &str)> {
    let is_version = |part: &str| part.split('.').next().is_some_and(|it| it.parse::<u64>().is_ok());
    full_name.match_indices('-').find_map(|(at, _)| {
        let (name, rest) = (&full_name[..at], &full_name[at + 1..]);
        let (version, platform) = rest.split_once('-').unwrap_or((rest, "ruby"));
        let is_platform = platform.starts_with(|it: char| it.is_ascii_lowercase());
        (is_version(version) && is_platform).then_some((name, version, platform))
    })
}

/// The name and version of the installed gem that a folder is part of, told from its path.
pub fn owner_of(folder: &Path) -> Option<(&str, &str)> {
    folder.ancestors().find_map(|gem| {
        let parent = gem.parent()?;
        let (name, version, _) = split_full_name(gem.file_name()?.to_str()?)?;
        let is_installed = parent.ends_with(extensions::API_VERSION)
            || parent.ends_with("gems") && parent.with_file_name("specifications").is_dir();
        is_installed.then_some((name, version))
    })
}

/// What stands between quotes.
fn strings(mut source: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(start) = source.find(['"', '\'']) {
        let Some((inside, rest)) = source[start + 1..].split_once(&source[start..=start]) else { break };
        found.push(inside);
        source = rest;
    }
    found
}

/// The strings that the gemspec assigns to a field.
pub fn field<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let value_at = |(at, found): (usize, &str)| text[at + found.len()..].trim_start().strip_prefix('=');
    let Some(value) = text.match_indices(&format!(".{name}")).find_map(value_at) else { return Vec::new() };
    let line = value.trim_start().lines().next().unwrap_or_default();
    match line.strip_prefix("%w[").or_else(|| line.strip_prefix("%w(")) {
        Some(words) => words.split([']', ')']).next().unwrap_or_default().split_whitespace().collect(),
        None => strings(line),
    }
}

/// The gems that it needs to run, each with the conditions on its version.
pub fn dependencies(text: &str) -> Vec<(&str, Vec<&str>)> {
    fn on_line(line: &str) -> Option<(&str, Vec<&str>)> {
        let (name, rest) = line.split_once(".add_runtime_dependency")?.1.split_once("%q<")?.1.split_once('>')?;
        Some((name, strings(rest.split_once('[')?.1.split_once(']')?.0)))
    }
    text.lines().filter_map(on_line).collect()
}
