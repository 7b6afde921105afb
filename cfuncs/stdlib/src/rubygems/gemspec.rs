//! An installed gem. Its gemspec is read as text when it is needed, and never run.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub struct Gem {
    pub name: String,
    pub version: String,
    pub folder: PathBuf,
    pub gemspec: Option<PathBuf>,
    /// Whether its files are in the library of its Ruby, and not in its folder.
    pub is_default: bool,
    text: OnceCell<String>,
}

impl Gem {
    pub fn new(name: String, version: String, folder: PathBuf, gemspec: Option<PathBuf>) -> Gem {
        let is_default =
            gemspec.as_deref().and_then(Path::parent).is_some_and(|it| it.ends_with("specifications/default"));
        Gem { name, version, folder, gemspec, is_default, text: OnceCell::new() }
    }

    /// The gem whose gemspec is `NAME-VERSION.gemspec` or `NAME-VERSION-PLATFORM.gemspec`.
    pub fn installed(home: &Path, gemspec: PathBuf) -> Option<Gem> {
        let full_name = gemspec.file_name()?.to_str()?.strip_suffix(".gemspec")?;
        let is_version = |part: &str| part.split('.').next().is_some_and(|it| it.parse::<u64>().is_ok());
        let mut splits = full_name.match_indices('-').map(|(at, _)| (&full_name[..at], &full_name[at + 1..]));
        let (name, version) = splits.find_map(|(name, rest)| {
            let (version, platform) = rest.split_once('-').unwrap_or((rest, "ruby"));
            (is_version(version) && platform.starts_with(|it: char| it.is_ascii_lowercase())).then_some((name, version))
        })?;
        let (name, version, folder) = (name.into(), version.into(), home.join("gems").join(full_name));
        Some(Gem::new(name, version, folder, Some(gemspec)))
    }

    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let bytes = self.gemspec.as_ref().and_then(|path| std::fs::read(path).ok());
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        })
    }

    pub fn require_folders(&self) -> Vec<PathBuf> {
        let named = field(self.text(), "require_paths");
        if named.is_empty() {
            vec![self.folder.join("lib")]
        } else {
            named.iter().map(|it| self.folder.join(it)).collect()
        }
    }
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
