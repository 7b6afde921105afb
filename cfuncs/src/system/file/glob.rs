//! Finding the files that a shell pattern names.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use lazuli_interp::{Array, Cx, Result, Stack, Value, methods};
use lazuli_text::Pace;

use super::pattern::{CASE_FOLD, DOT_MATCH, NO_ESCAPE, expand_braces, name_matches};
use crate::system::calls::Int;
use crate::system::host::{self, FilePath, Grant};

struct Search<'a> {
    base: PathBuf,
    flags: i32,
    found: Vec<Vec<u8>>,
    stack: Stack,
    pace: Pace<'a>,
    is_too_deep: bool,
}

impl Search<'_> {
    fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.base.join(OsStr::from_bytes(path))
    }

    /// The sorted names in a folder, each with whether it is a folder itself and not a link to one.
    fn entries(&self, folder: &[u8]) -> Vec<(Vec<u8>, bool)> {
        let entries = self.on_disk(folder).read_dir().into_iter().flatten().flatten();
        let mut entries: Vec<_> =
            entries.map(|it| (it.file_name().into_vec(), it.file_type().is_ok_and(|it| it.is_dir()))).collect();
        entries.sort();
        entries
    }

    fn without_escapes(&self, part: &[u8]) -> Vec<u8> {
        let (mut bytes, escapes) = (part.iter().copied(), self.flags & NO_ESCAPE == 0);
        std::iter::from_fn(|| bytes.next().and_then(|it| if it == b'\\' && escapes { bytes.next() } else { Some(it) }))
            .collect()
    }

    /// Goes on from `name` in `folder`, which has matched, with the parts after it.
    fn descend(&mut self, folder: &[u8], name: &[u8], rest: &[&[u8]], is_wild: bool) {
        let path = [folder, name].concat();
        if rest.is_empty() {
            if !path.is_empty() && self.on_disk(&path).symlink_metadata().is_ok() {
                self.found.push(path);
            }
        } else if self.stack.remaining() == 0 {
            self.is_too_deep = true;
        } else if path.len() < libc::PATH_MAX as usize && !self.pace.is_stopped() {
            self.visit(&[&path[..], b"/"].concat(), rest, is_wild);
        }
    }

    /// `folder` is empty or ends in a slash. `is_wild` says that a wildcard led to it.
    fn visit(&mut self, folder: &[u8], parts: &[&[u8]], is_wild: bool) {
        let is_magic = |part: &[u8]| part.iter().any(|byte| b"*?[".contains(byte));
        let skipped = parts[..parts.len() - 1].iter().take_while(|&&part| part == b"**").count();
        let Some((&part, rest)) = parts[skipped..].split_first() else { return };
        let plain = (!is_magic(part)).then(|| self.without_escapes(part));
        let is_listed = |name: &[u8]| skipped > 0 && !matches!(name, b"" | b"." | b"..");
        match &plain {
            Some(name) if is_listed(name) => {}
            Some(name) => self.descend(folder, name, rest, is_wild),
            None if !is_wild && name_matches(part, b".", self.flags, self.pace) => {
                self.descend(folder, b".", rest, true)
            }
            None => {}
        }
        for (name, is_folder) in if plain.is_some() && skipped == 0 { Vec::new() } else { self.entries(folder) } {
            if plain.as_ref().map_or_else(|| name_matches(part, &name, self.flags, self.pace), |plain| *plain == name) {
                self.descend(folder, &name, rest, true);
            }
            if skipped > 0 && is_folder && (self.flags & DOT_MATCH != 0 || !name.starts_with(b".")) {
                self.descend(folder, &name, parts, true);
            }
        }
    }
}

#[methods("Dir")]
impl Globbing {
    #[method(singleton, primitive)]
    fn search(cx: &mut Cx, _: Value, pattern: FilePath, flags: Int, base: FilePath) -> Result<Array> {
        host::require(cx, Grant::Files)?;
        let base = if base.bytes().is_empty() { OsStr::new(".") } else { OsStr::from_bytes(base.bytes()) };
        let patterns = expand_braces(cx, pattern.bytes(), flags.0)?;
        let mut search = Search {
            pace: cx.pace(),
            base: base.into(),
            flags: flags.0 & !CASE_FOLD,
            found: Vec::new(),
            stack: cx.stack,
            is_too_deep: false,
        };
        for pattern in patterns {
            if pattern == b"**/" && base != "." && search.base.is_dir() {
                search.found.push(b"/".into());
            }
            search.visit(b"", &pattern.split(|&byte| byte == b'/').collect::<Vec<_>>(), false);
        }
        let Search { found, is_too_deep, .. } = search;
        cx.paced(|_| ())?;
        if is_too_deep {
            return Err(cx.stack_overflow());
        }
        let is_plain = pattern.encoding == lazuli_interp::Encoding::US_ASCII;
        let encoding = if is_plain { crate::text::default_external(cx) } else { pattern.encoding };
        Ok(cx.array_from(found.iter().map(|path| cx.string_in(path, encoding))))
    }
}
