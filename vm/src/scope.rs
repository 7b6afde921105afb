//! Releasing handles and host objects at a known point.

use lazuli_interp::Value as Raw;

use crate::host::object::HostObject;
use crate::{Result, Value, Vm};

/// A guard that owns the handles and host objects made while it lives, whether by the host or by scripts.
///
/// When it is dropped, on an error or a panic too, it drops those host objects, newest first, and makes the handles
/// stale. Ruby code that still has such an object gets a RuntimeError from its methods. [`Vm::keep`] lets one go on.
///
/// ```
/// use lazuli::{ClassBuilder, ErrorKind, HostClass};
///
/// struct Connection;
///
/// impl HostClass for Connection {
///     const NAME: &'static str = "Connection";
///
///     fn define(class: &mut ClassBuilder<Self>) {
///         class.method("ping", |_, _, ()| Ok("pong"));
///     }
/// }
///
/// # let vm = lazuli::Vm::new()?;
/// {
///     let scope = vm.scope();
///     scope.set_global("$db", Connection)?;
///     assert_eq!(scope.eval::<String>("$db.ping")?, "pong");
/// }
/// assert_eq!(vm.eval::<()>("$db.ping").unwrap_err().kind(), ErrorKind::Stale);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[must_use = "a scope ends as soon as it is dropped"]
#[derive(Debug)]
pub struct Scope<'vm> {
    vm: &'vm Vm,
    /// It owns what has a greater one.
    serial: u64,
}

impl Vm {
    /// Starts a scope, which derefs to this VM. See [`Scope`] for an example.
    pub fn scope(&self) -> Scope<'_> {
        Scope { vm: self, serial: self.state().next_serial() }
    }

    /// Another handle to the value, which no scope owns. If the value is a host object, no scope owns that either.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// let kept = {
    ///     let scope = vm.scope();
    ///     scope.keep(&scope.eval("'lasting'")?)?
    /// };
    /// assert_eq!(vm.convert::<String>(&kept)?, "lasting");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn keep(&self, value: &Value) -> Result<Value> {
        let raw = self.raw(value)?;
        Raw::downcast::<HostObject>(raw).inspect(|object| object.keep());
        Ok(self.new_handle(raw, true))
    }
}

impl std::ops::Deref for Scope<'_> {
    type Target = Vm;

    fn deref(&self) -> &Vm {
        self.vm
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        let state = self.vm.state();
        state.handles.release_since(self.serial);
        drop(state.objects.take_since(self.serial));
    }
}
