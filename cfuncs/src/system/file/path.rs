//! Taking paths apart and putting them together.

use std::os::unix::ffi::OsStringExt;

use lazuli_interp::{Array, Cx, FromValue, Result, Str, Value, methods, raise};

use crate::base::guard_recursion;
use crate::system::errno;
use crate::system::host::{self, FilePath, Grant};

fn trim_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1)]
}

fn last_part(path: &[u8]) -> &[u8] {
    let trimmed = trim_slashes(path);
    if trimmed.is_empty() {
        &path[..path.len().min(1)]
    } else {
        trimmed.rsplit(|&it| it == b'/').next().unwrap_or(path)
    }
}

fn parent(path: &[u8]) -> &[u8] {
    let path = &path[path.iter().take_while(|&&byte| byte == b'/').count().saturating_sub(1)..];
    match trim_slashes(path).iter().rposition(|&byte| byte == b'/').map(|at| trim_slashes(&path[..at])) {
        Some(folder) if !folder.is_empty() => folder,
        _ if path.starts_with(b"/") => b"/",
        _ => b".",
    }
}

/// From the last dot on, unless only dots come before it.
fn extension(name: &[u8]) -> &[u8] {
    let name = &name[name.iter().take_while(|&&byte| byte == b'.').count()..];
    name.iter().rposition(|&byte| byte == b'.').map_or(b"", |at| &name[at..])
}

fn join(cx: &mut Cx, parts: &[Value]) -> Result<Str> {
    let mut joined: Option<Str> = None;
    for &part in parts {
        let text = match (part.as_array(), part.as_str()) {
            (Some(nested), _) => join_nested(cx, nested)?,
            (_, Some(text)) if text.as_bytes(cx).contains(&0) && text.encoding().is_ascii_compatible() => {
                raise!(cx, ArgumentError, "string contains null byte")
            }
            _ => FilePath::string(cx, part)?,
        };
        let Some(joined) = joined else {
            joined = Some(cx.string_in(text.as_bytes(cx), text.encoding()));
            continue;
        };
        if text.as_bytes(cx).starts_with(b"/") {
            joined.resize(cx, trim_slashes(joined.as_bytes(cx)).len());
        } else if !joined.as_bytes(cx).ends_with(b"/") {
            joined.append(cx, b"/");
        }
        joined.concat(cx, text)?;
    }
    Ok(joined.unwrap_or_else(|| cx.string("")))
}

fn join_nested(cx: &mut Cx, parts: Array) -> Result<Str> {
    cx.check_stack()?;
    guard_recursion(cx, cx.intern("join"), parts.value(), Value::NIL, |cx, is_recursive| {
        if is_recursive {
            raise!(cx, ArgumentError, "recursive array");
        }
        let kept = cx.array_from(parts.iter());
        let joined = join(cx, &kept.iter().collect::<Vec<_>>());
        std::hint::black_box(kept);
        joined
    })
}

pub fn current_folder(cx: &mut Cx) -> Result<Vec<u8>> {
    crate::system::folders::require_any(cx)?;
    Ok(std::env::current_dir().map_err(|it| errno::io_error(cx, &it, " - getcwd"))?.into_os_string().into_vec())
}

/// The home of `user`, or of the one who runs the program if that is empty.
fn home_of(cx: &mut Cx, user: &[u8]) -> Result<Vec<u8>> {
    if let Some(home) = crate::system::env::variable(cx, "HOME".as_ref()).filter(|_| user.is_empty()) {
        return Ok(home);
    }
    host::require(cx, Grant::Files)?;
    let name = std::ffi::CString::new(user).unwrap_or_default();
    // SAFETY: the name ends in a null, and the entry points into the buffer, which is as long as is claimed.
    let home = unsafe {
        let (mut room, mut buffer, mut entry) = (std::mem::zeroed(), vec![0; 1 << 16], std::ptr::null_mut());
        if user.is_empty() {
            libc::getpwuid_r(libc::getuid(), &mut room, buffer.as_mut_ptr(), buffer.len(), &mut entry);
        } else {
            libc::getpwnam_r(name.as_ptr(), &mut room, buffer.as_mut_ptr(), buffer.len(), &mut entry);
        }
        entry.as_ref().map(|entry| std::ffi::CStr::from_ptr(entry.pw_dir).to_bytes().to_vec())
    };
    let Some(home) = home else { raise!(cx, ArgumentError, "user {} doesn't exist", name.to_string_lossy()) };
    Ok(home)
}

fn absolute(cx: &mut Cx, path: &[u8], base: Option<Value>, expands_home: bool) -> Result<Vec<u8>> {
    let whole = match path {
        [b'/', ..] => path.to_vec(),
        [b'~', rest @ ..] if expands_home => {
            let (user, rest) = rest.split_at(rest.iter().position(|&byte| byte == b'/').unwrap_or(rest.len()));
            let home = home_of(cx, user)?;
            if !home.starts_with(b"/") {
                raise!(cx, ArgumentError, "non-absolute home");
            }
            [&home, rest].concat()
        }
        _ => {
            let base = base.and_then(Value::non_nil).map(|base| FilePath::from_value(cx, base)).transpose()?;
            let base =
                if let Some(it) = base { absolute(cx, it.bytes(), None, expands_home) } else { current_folder(cx) }?;
            [&base[..], if base.ends_with(b"/") { &b""[..] } else { b"/" }, path].concat()
        }
    };
    let mut parts = Vec::new();
    for part in whole.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    let root = &whole[..whole.iter().take_while(|&&byte| byte == b'/').count()];
    Ok([root, &parts.join(&b'/')].concat())
}

#[methods("File")]
impl Paths {
    #[method(singleton)]
    fn path(cx: &mut Cx, _: Value, path: FilePath) -> Str {
        cx.string_in(path.bytes(), path.encoding)
    }

    #[method(singleton)]
    fn join(cx: &mut Cx, _: Value, parts: &[Value]) -> Result<Str> {
        join(cx, parts)
    }

    #[method(singleton)]
    fn basename(cx: &mut Cx, _: Value, path: FilePath, suffix: Option<Str>) -> Str {
        let name = last_part(path.bytes());
        let suffix =
            suffix.map_or(&b""[..], |it| if it.as_bytes(cx) == b".*" { extension(name) } else { it.as_bytes(cx) });
        cx.string_in(name.strip_suffix(suffix).filter(|it| !it.is_empty()).unwrap_or(name), path.encoding)
    }

    #[method(singleton)]
    fn dirname(cx: &mut Cx, _: Value, path: FilePath, levels: Option<i64>) -> Result<Str> {
        let levels = levels.unwrap_or(1);
        if levels < 0 {
            raise!(cx, ArgumentError, "negative level: {levels}");
        }
        let levels = levels.min(path.bytes().len() as i64 + 1);
        Ok(cx.string_in((0..levels).fold(path.bytes(), |path, _| parent(path)), path.encoding))
    }

    #[method(singleton)]
    fn extname(cx: &mut Cx, _: Value, path: FilePath) -> Str {
        cx.string_in(extension(last_part(path.bytes())), path.encoding)
    }

    #[method(singleton)]
    fn split(cx: &mut Cx, _: Value, path: FilePath) -> (Str, Str) {
        (cx.string_in(parent(path.bytes()), path.encoding), cx.string_in(last_part(path.bytes()), path.encoding))
    }

    #[method(singleton)]
    fn expand_path(cx: &mut Cx, _: Value, path: FilePath, base: Option<Value>) -> Result<Str> {
        let external = crate::text::default_external(cx);
        if !external.is_ascii_compatible() && !path.bytes().starts_with(b"/") {
            return Err(cx.incompatible_encodings(external, path.encoding));
        }
        absolute(cx, path.bytes(), base, true).map(|it| cx.string_in(&it, path.encoding))
    }

    #[method(singleton)]
    fn absolute_path(cx: &mut Cx, _: Value, path: FilePath, base: Option<Value>) -> Result<Str> {
        absolute(cx, path.bytes(), base, false).map(|it| cx.string_in(&it, path.encoding))
    }

    #[method("absolute_path?", singleton)]
    fn is_absolute(_: &mut Cx, _: Value, path: FilePath) -> bool {
        path.bytes().starts_with(b"/")
    }

    #[method(singleton, primitive)]
    fn home_of(cx: &mut Cx, _: Value, user: Str) -> Result<Str> {
        let user = user.as_bytes(cx).to_vec();
        home_of(cx, &user).map(|home| cx.string(home))
    }

    #[method(singleton, primitive)]
    fn current_folder(cx: &mut Cx, _: Value) -> Result<Str> {
        current_folder(cx).map(|folder| cx.string(folder))
    }
}
