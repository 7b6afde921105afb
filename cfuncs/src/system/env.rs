//! The environment's variables, as primitives for `ENV`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use lazuli_interp::{Core, Cx, Result, Str, Value, methods, raise};

use super::{errno, hosted};

fn checked(cx: &mut Cx, text: Str, role: &str) -> Result<OsString> {
    if !text.encoding().is_ascii_compatible() {
        raise!(
            cx,
            ArgumentError,
            "bad environment variable {role}: ASCII incompatible encoding: {}",
            text.encoding().name()
        );
    }
    if text.as_bytes(cx).contains(&0) {
        raise!(cx, ArgumentError, "bad environment variable {role}: contains null byte");
    }
    Ok(OsStr::from_bytes(text.as_bytes(cx)).into())
}

pub fn variable(cx: &Cx, name: &OsStr) -> Option<Vec<u8>> {
    match hosted::environment(cx) {
        Some(own) => own.get(name.as_bytes()).cloned(),
        None => std::env::var_os(name).map(OsStringExt::into_vec),
    }
}

/// Changes a guest's own environment, and gives the bytes that it may have grown to. It is none for the command.
fn set_own_variable(cx: &Cx, name: &OsStr, value: Option<&OsStr>) -> Option<usize> {
    let mut own = hosted::environment(cx)?;
    let Some(value) = value else {
        own.remove(name.as_bytes());
        return Some(0);
    };
    own.insert(name.as_bytes().into(), value.as_bytes().into());
    Some(own.iter().map(|(name, value)| name.len() + value.len() + 64).sum())
}

#[methods("Kernel")]
impl Variables {
    #[method(primitive)]
    fn sys_getenv(cx: &mut Cx, _: Value, name: Str) -> Result<Option<Str>> {
        let name = checked(cx, name, "name")?;
        Ok(variable(cx, &name).map(|value| cx.string(value)))
    }

    /// Removes the variable if no value is given.
    #[method(primitive)]
    fn sys_setenv(cx: &mut Cx, _: Value, name: Str, value: Option<Str>) -> Result<()> {
        let (key, value) = (checked(cx, name, "name")?, value.map(|it| checked(cx, it, "value")).transpose()?);
        let is_valid = !name.is_empty() && !name.as_bytes(cx).contains(&b'=');
        if value.is_some() && !is_valid {
            return Err(errno::error(cx, libc::EINVAL, &format!(" - setenv({})", name.lossy())));
        }
        if let Some(size) = set_own_variable(cx, &key, value.as_deref()) {
            return cx.check_allocation(size);
        }
        match value {
            // SAFETY: only the command gets here, and its other threads do not read the environment.
            Some(value) => unsafe { std::env::set_var(key, value) },
            // SAFETY: as above.
            None if is_valid => unsafe { std::env::remove_var(key) },
            None => {}
        }
        super::time::note_environment_change();
        Ok(())
    }

    #[method(primitive)]
    fn sys_environment(cx: &mut Cx, _: Value) -> Result<Vec<(Str, Str)>> {
        if let Some(own) = hosted::environment(cx) {
            return Ok(own.iter().map(|(name, value)| (cx.string(name), cx.string(value))).collect());
        }
        Ok(std::env::vars_os().map(|(name, value)| (cx.string(name.as_bytes()), cx.string(value.as_bytes()))).collect())
    }
}

pub fn define(cx: &mut Cx) {
    cx.define_builtins(Variables::METHODS);
    cx.name_builtin("ENV", cx.new_object(cx.core(Core::Object)).value());
}
