//! What a host gives a VM in place of the process's own: standard streams, an environment, and files to `require`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;

use lazuli_interp::compile::Options;
use lazuli_interp::{Core, Cx, Extension, Result, Str, Trace, Tracer, Value, raise};

use super::folders::{self, Folder};
use super::host::{self, Grant};
use super::peers::{self, Peer};
use super::time::{self, OwnZone};

/// The descriptor of the host's standard input. Output and error follow it. No system call accepts them.
pub const STDIN: i32 = -12;

pub type Reader = Box<dyn FnMut(&mut [u8]) -> io::Result<usize>>;
pub type Writer = Box<dyn FnMut(&[u8]) -> io::Result<()>>;
pub type Loader = Box<dyn FnMut(&str) -> io::Result<Option<String>>>;

#[derive(Default)]
pub struct Surroundings {
    pub environment: BTreeMap<Vec<u8>, Vec<u8>>,
    pub input: Option<Reader>,
    /// Standard output, and standard error.
    pub outputs: [Option<Writer>; 2],
    pub loader: Option<Loader>,
    pub folders: Vec<Folder>,
    pub peers: Vec<Peer>,
    pub zone: Option<OwnZone>,
}

#[derive(Default)]
struct Hosted(RefCell<Surroundings>);

// SAFETY: it holds no cells.
unsafe impl Trace for Hosted {
    fn trace(&self, _: &mut Tracer) {}
}

impl Extension for Hosted {}

/// Makes a VM the guest of a host, with only these grants. It comes before the core library is defined.
pub fn confine(cx: &mut Cx, grants: &[Grant], mut surroundings: Surroundings) {
    cx.halting.is_possible = true;
    crate::concurrency::reserve_state(cx);
    host::grant_only(cx, grants);
    folders::grant(cx, std::mem::take(&mut surroundings.folders));
    peers::grant(cx, std::mem::take(&mut surroundings.peers));
    if let Some(zone) = surroundings.zone.take() {
        time::use_zone(cx, zone);
    }
    cx.state::<Hosted>().0.replace(surroundings);
}

/// The VM's own environment, if it does not have the process's.
pub fn environment(cx: &Cx) -> Option<std::cell::RefMut<'_, BTreeMap<Vec<u8>, Vec<u8>>>> {
    let own = || std::cell::RefMut::map(cx.state::<Hosted>().0.borrow_mut(), |it| &mut it.environment);
    (!host::is_granted(cx, Grant::WholeProcess)).then(own)
}

/// Raises if a stream of the host has failed, or has asked for a halt.
pub fn checked<T>(cx: &mut Cx, outcome: io::Result<T>) -> Result<T> {
    cx.check_halt()?;
    outcome.map_err(|failure| cx.error(Core::IOError, failure.to_string()))
}

/// Its outcome is for `checked`.
pub fn write(cx: &Cx, fd: i32, bytes: &[u8]) -> io::Result<()> {
    let index = usize::from(fd == STDIN + 2);
    cx.state::<Hosted>().0.borrow_mut().outputs[index].as_mut().map_or(Ok(()), |write| write(bytes))
}

pub fn read(cx: &mut Cx, buffer: &mut [u8]) -> Result<usize> {
    let outcome = cx.state::<Hosted>().0.borrow_mut().input.as_mut().map_or(Ok(0), |read| read(buffer));
    checked(cx, outcome).map(|count| count.min(buffer.len()))
}

/// A name as the host's loader gets it: without `.rb`, `.` and `..`. None if it leads outside.
fn feature_name(path: &[u8]) -> Option<String> {
    let (path, mut parts) = (std::str::from_utf8(path).ok()?, Vec::new());
    for part in path.strip_suffix(".rb").unwrap_or(path).split('/') {
        match part {
            "" if parts.is_empty() => return None,
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/")).filter(|name| !name.is_empty())
}

/// The source that the host has for `feature`.
fn source(cx: &mut Cx, feature: &str) -> Result<Option<String>> {
    let outcome = cx.state::<Hosted>().0.borrow_mut().loader.as_mut().map_or(Ok(None), |load| load(feature));
    cx.check_halt()?;
    outcome.or_else(|failure| raise!(cx, LoadError, "cannot load such file -- {feature} ({failure})"))
}

/// `require`, or without `is_once` `load`, from the host's loader. It gives none if the host has no such file.
pub fn load(cx: &mut Cx, path: &[u8], is_once: bool) -> Result<Option<bool>> {
    let has_loader = cx.state::<Hosted>().0.borrow().loader.is_some();
    let Some(feature) = has_loader.then(|| feature_name(path)).flatten() else { return Ok(None) };
    let (file, listed) = (format!("{feature}.rb"), cx.global("$\"").and_then(|it| cx.to_ary(it))?);
    let position = |cx: &Cx| {
        listed.iter().position(|it: Value| it.as_str().is_some_and(|it: Str| it.as_bytes(cx) == file.as_bytes()))
    };
    if is_once && position(cx).is_some() {
        return Ok(Some(false));
    }
    let Some(text) = source(cx, &feature)? else { return Ok(None) };
    let body = cx.compile(text.as_bytes(), Options::new(&file))?.body;
    // It is listed while it runs, which ends a circle of requires.
    if is_once {
        cx.check_mutable(listed.value())?;
        listed.push(cx, cx.string(&file).value().freeze());
    }
    let outcome = cx.run_file(body);
    if let Some(at) = position(cx).filter(|_| is_once && outcome.is_err()) {
        listed.splice(cx, at..at + 1, &[]);
    }
    outcome.map(|_| Some(true))
}
