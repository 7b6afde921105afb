//! Finding the files that a shell pattern names.
//!
//! Each choice in braces is searched in turn, except below a `**`. There one sorted walk carries the set of parts that
//! may match next, so that nothing is found twice.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use lazuli_interp::{Array, Cx, Encoding, Result, Value, methods};

use super::pattern::{CASE_FOLD, DOT_MATCH, NO_ESCAPE, expand_braces, name_matches};
use crate::system::calls::Int;
use crate::system::errno;
use crate::system::folders::{self, Reached, Refusal, Use};
use crate::system::host::FilePath;

enum Name {
    /// It is tried without listing the folder. It is empty after a last slash.
    Plain(Vec<u8>),
    Wild(Vec<u8>),
}

/// What stands between two slashes.
enum Part {
    /// One for each choice in its braces.
    Names(Vec<Name>),
    /// `**/`.
    Recursive,
}

/// A name that may match in a folder, and the index of the part after it.
type Candidate<'a> = (&'a Name, usize);

fn is_wild(piece: &[u8]) -> bool {
    piece.iter().any(|byte| b"*?[".contains(byte))
}

/// The pieces between the slashes that are outside brackets and braces.
fn split(pattern: &[u8], flags: i32) -> Vec<&[u8]> {
    let (mut pieces, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0usize);
    let last_bracket = pattern.iter().rposition(|&byte| byte == b']').unwrap_or(0);
    while let Some(&byte) = pattern.get(at) {
        match byte {
            b'\\' if flags & NO_ESCAPE == 0 && pattern.get(at + 1) != Some(&b'/') => at += 1,
            b'[' if at < last_bracket => at += pattern[at..].iter().position(|&byte| byte == b']').unwrap_or(0),
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            b'/' if depth == 0 => {
                pieces.push(&pattern[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    pieces.push(&pattern[start..]);
    pieces
}

fn without_escapes(piece: &[u8], flags: i32) -> Vec<u8> {
    let (mut bytes, escapes) = (piece.iter().copied(), flags & NO_ESCAPE == 0);
    std::iter::from_fn(|| bytes.next().and_then(|it| if it == b'\\' && escapes { bytes.next() } else { Some(it) }))
        .collect()
}

/// The patterns to search one after the other. Braces stay only after a wildcard, and where they choose among names.
fn alternatives(cx: &mut Cx, pattern: &[u8], flags: i32) -> Result<Vec<Vec<u8>>> {
    let pieces = split(pattern, flags);
    let first = pieces.iter().position(|piece| is_wild(piece));
    let is_name =
        |piece: &&[u8]| !piece.contains(&b'/') && (*piece == b"**" || !piece.windows(2).any(|it| it == b"**"));
    let Some(first) = first.filter(|&first| pieces[first..].iter().all(is_name)) else {
        return expand_braces(cx, pattern, flags);
    };
    let (head, tail) = pattern.split_at(pieces[..first].iter().map(|piece| piece.len() + 1).sum());
    Ok(expand_braces(cx, head, flags)?.iter().map(|head| [head, tail].concat()).collect())
}

fn parse(cx: &mut Cx, pattern: &[u8], flags: i32) -> Result<Vec<Part>> {
    let (pieces, mut parts) = (split(pattern, flags), Vec::new());
    let name =
        |text: Vec<u8>| if is_wild(&text) { Name::Wild(text) } else { Name::Plain(without_escapes(&text, flags)) };
    for (at, &piece) in pieces.iter().enumerate() {
        let is_last = at + 1 == pieces.len();
        match piece {
            b"" | b"**" if !is_last && matches!(parts.last(), Some(Part::Recursive)) => {}
            b"**" if !is_last => parts.push(Part::Recursive),
            _ => parts.push(Part::Names(expand_braces(cx, piece, flags)?.into_iter().map(name).collect())),
        }
    }
    Ok(parts)
}

struct Search<'a> {
    base: PathBuf,
    flags: i32,
    parts: &'a [Part],
    encoding: Encoding,
    found: Array,
}

impl Search<'_> {
    fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.base.join(OsStr::from_bytes(path))
    }

    /// What is not granted is not there.
    fn reach(&self, cx: &Cx, path: &[u8], purpose: Use) -> io::Result<Reached> {
        folders::try_reach(cx, &self.on_disk(path), purpose).map_err(|refusal| match refusal {
            Refusal::Failed(code) => io::Error::from_raw_os_error(code),
            Refusal::NotGranted => io::ErrorKind::NotFound.into(),
        })
    }

    /// An entry that does not know its type is asked about by its path, so the folder stays reached meanwhile.
    fn list(&self, cx: &Cx, folder: &[u8]) -> io::Result<Vec<(Vec<u8>, bool)>> {
        let reached = self.reach(cx, folder, Use::Read)?;
        let entries = reached.as_path().read_dir()?.flatten();
        Ok(entries.map(|it| (it.file_name().into_vec(), it.file_type().is_ok_and(|it| it.is_dir()))).collect())
    }

    /// The sorted names in a folder, each with whether it is a folder itself and not a link to one.
    fn entries(&self, cx: &mut Cx, folder: &[u8]) -> Result<Vec<(Vec<u8>, bool)>> {
        let lacks_descriptors = |it: &io::Error| matches!(it.raw_os_error(), Some(libc::EMFILE | libc::ENFILE));
        let mut listing = self.list(cx, folder);
        if listing.as_ref().is_err_and(lacks_descriptors) {
            cx.collect_garbage(true);
            listing = self.list(cx, folder);
        }
        if let Some(failure) = listing.as_ref().err().filter(|it| lacks_descriptors(it)) {
            return Err(errno::io_error(cx, failure, &format!(" - {}", self.on_disk(folder).display())));
        }
        let mut entries = listing.unwrap_or_default();
        entries.sort();
        Ok(entries)
    }

    fn matches(&self, cx: &mut Cx, wanted: &Name, name: &[u8]) -> Result<bool> {
        match wanted {
            Name::Plain(plain) => Ok(plain == name),
            Name::Wild(pattern) => cx.paced(|pace| name_matches(pattern, name, self.flags, pace)),
        }
    }

    /// Goes on from `name` in `folder` with the parts at `next`. The index past the last means that all have matched.
    fn descend(&self, cx: &mut Cx, folder: &[u8], name: &[u8], mut next: Vec<usize>, origin: Origin) -> Result<()> {
        if next.is_empty() {
            return Ok(());
        }
        let path = [folder, name].concat();
        next.sort_unstable();
        next.dedup();
        if next.pop_if(|at| *at == self.parts.len()).is_some()
            && !path.is_empty()
            && (origin == Origin::Listed
                || self.reach(cx, &path, Use::ReadEntry).is_ok_and(|it| it.as_path().symlink_metadata().is_ok()))
        {
            self.found.push(cx, cx.string_in(&path, self.encoding).value());
        }
        if next.is_empty() || path.len() >= libc::PATH_MAX as usize {
            return Ok(());
        }
        cx.check_stack()?;
        cx.poll()?;
        self.visit(cx, &[&path[..], b"/"].concat(), &next, origin != Origin::Named)
    }

    /// `folder` is empty or ends in a slash. `is_below_wild` says that a wildcard led to it.
    fn visit(&self, cx: &mut Cx, folder: &[u8], active: &[usize], is_below_wild: bool) -> Result<()> {
        let (mut recursive, mut candidates) = (Vec::new(), Vec::new());
        for mut at in active.iter().copied() {
            if let Part::Recursive = self.parts[at] {
                recursive.push(at);
                at += 1;
            }
            if let Part::Names(names) = &self.parts[at] {
                candidates.extend(names.iter().map(|name| (name, at + 1)));
            }
        }
        if !recursive.is_empty() {
            return self.try_candidates(cx, folder, &candidates, &recursive, is_below_wild);
        }
        candidates.chunks(1).try_for_each(|one| self.try_candidates(cx, folder, one, &[], is_below_wild))
    }

    /// The `recursive` parts go on in every folder below.
    fn try_candidates(
        &self,
        cx: &mut Cx,
        folder: &[u8],
        candidates: &[Candidate],
        recursive: &[usize],
        is_below_wild: bool,
    ) -> Result<()> {
        let shows_hidden = self.flags & DOT_MATCH != 0;
        let is_listed = !recursive.is_empty() || matches!(candidates, [(Name::Wild(_), _)]);
        let mut after_dot = Vec::new();
        for &(wanted, next) in candidates {
            match wanted {
                Name::Plain(name) if !is_listed || matches!(&name[..], b"" | b"." | b"..") => {
                    let origin = if is_below_wild { Origin::BelowWild } else { Origin::Named };
                    self.descend(cx, folder, name, vec![next], origin)?;
                }
                Name::Wild(_) if !is_below_wild && (recursive.is_empty() || shows_hidden) => {
                    after_dot.extend(self.matches(cx, wanted, b".")?.then_some(next));
                }
                _ => {}
            }
        }
        self.descend(cx, folder, b".", after_dot, Origin::BelowWild)?;
        for (name, is_folder) in if is_listed { self.entries(cx, folder)? } else { Vec::new() } {
            let recurses = is_folder && (shows_hidden || !name.starts_with(b"."));
            let mut next = if recurses { recursive.to_vec() } else { Vec::new() };
            for &(wanted, after) in candidates {
                next.extend(self.matches(cx, wanted, &name)?.then_some(after));
            }
            self.descend(cx, folder, &name, next, Origin::Listed)?;
        }
        Ok(())
    }
}

/// Where a name came from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The pattern, with no wildcard before it.
    Named,
    /// The pattern, after a wildcard.
    BelowWild,
    /// The folder, so it is known to exist.
    Listed,
}

#[methods("Dir")]
impl Globbing {
    #[method(singleton, primitive)]
    fn search(cx: &mut Cx, _: Value, pattern: FilePath, flags: Int, base: FilePath) -> Result<Array> {
        folders::require_any(cx)?;
        let base = if base.bytes().is_empty() { OsStr::new(".") } else { OsStr::from_bytes(base.bytes()) };
        let is_plain = pattern.encoding == Encoding::US_ASCII;
        let encoding = if is_plain { crate::text::default_external(cx) } else { pattern.encoding };
        let (flags, found) = (flags.0 & !CASE_FOLD, cx.array(&[]));
        for pattern in alternatives(cx, pattern.bytes(), flags)? {
            let search = Search { base: base.into(), flags, parts: &parse(cx, &pattern, flags)?, encoding, found };
            if pattern == b"**/"
                && base != "."
                && search.reach(cx, b"", Use::Read).is_ok_and(|it| it.as_path().is_dir())
            {
                found.push(cx, cx.string_in(b"/", encoding).value());
            }
            search.visit(cx, b"", &[0], false)?;
        }
        Ok(found)
    }
}
