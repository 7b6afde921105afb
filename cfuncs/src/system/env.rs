//! The environment's variables, as primitives for `ENV`.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use lazuli_interp::{Core, Cx, Result, Str, Value, methods, raise};

use super::{errno, hosted};

fn checked<'a>(cx: &mut Cx, text: Str, role: &str) -> Result<&'a OsStr> {
    if !text.encoding().is_ascii_compatible() {
        raise!(
            cx,
            ArgumentError,
            "bad environment variable {role}: ASCII incompatible encoding: {}",
            text.encoding().name()
        );
    }
    if text.bytes().contains(&0) {
        raise!(cx, ArgumentError, "bad environment variable {role}: contains null byte");
    }
    Ok(OsStr::from_bytes(text.bytes()))
}

pub fn variable(cx: &Cx, name: &OsStr) -> Option<Vec<u8>> {
    match hosted::environment(cx) {
        Some(own) => own.get(name.as_bytes()).cloned(),
        None => std::env::var_os(name).map(OsStringExt::into_vec),
    }
}

#[methods("Kernel")]
impl Variables {
    #[method(primitive)]
    fn sys_getenv(cx: &mut Cx, _: Value, name: Str) -> Result<Option<Str>> {
        let name = checked(cx, name, "name")?;
        Ok(variable(cx, name).map(|value| cx.string(value)))
    }

    /// Removes the variable if no value is given.
    #[method(primitive)]
    fn sys_setenv(cx: &mut Cx, _: Value, name: Str, value: Option<Str>) -> Result<()> {
        let (key, value) = (checked(cx, name, "name")?, value.map(|it| checked(cx, it, "value")).transpose()?);
        let is_valid = !name.is_empty() && !name.bytes().contains(&b'=');
        match value {
            Some(_) if !is_valid => {
                return Err(errno::error(cx, libc::EINVAL, &format!(" - setenv({})", name.lossy())));
            }
            Some(value) if let Some(mut own) = hosted::environment(cx) => {
                own.insert(key.as_bytes().into(), value.as_bytes().into());
                let bytes = own.iter().map(|(name, value)| name.len() + value.len() + 64).sum();
                drop(own);
                cx.check_allocation(bytes)?;
            }
            None if let Some(mut own) = hosted::environment(cx) => _ = own.remove(key.as_bytes()),
            // SAFETY: only the command gets here, and its other threads do not read the environment.
            Some(value) => unsafe { std::env::set_var(key, value) },
            // SAFETY: as above.
            None if is_valid => unsafe { std::env::remove_var(key) },
            None => {}
        }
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
