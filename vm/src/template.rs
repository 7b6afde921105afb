//! Warm starts.
//!
//! Nearly all the time and memory of loading Ruby go to parsing it and to its bytecode. A template shares that, and has each
//! VM run the definitions itself. Copying a heap would spare those too, but then tenants would start with the same hash
//! seed, and each kind of object that owns memory or a file would need a way to be copied.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use lazuli_interp::precompiled::Precompiled;

use crate::{Result, Vm};

type Setup = dyn Fn(&Vm) -> Result<()> + Send + Sync;

/// A setup that many VMs get, with all its Ruby compiled once. Clones are cheap, and any thread can use one.
///
/// The VMs share only bytecode, which nothing can change. Each runs the setup itself, under its own limits and grants, and so
/// has its own classes, objects, hash seed and random state.
///
/// ```
/// use lazuli::Vm;
///
/// let template = Vm::new()?.prepare(|vm| {
///     vm.define_function("rate", |_, (): ()| Ok(20))?;
///     vm.eval("require 'json'; def quote(net) = JSON.generate({ gross: net + rate })")
/// })?;
///
/// let tenant = Vm::builder().memory_limit(16 << 20).build()?;
/// tenant.warm_up(&template)?;
/// assert_eq!(tenant.call_function::<String>("quote", 100)?, r#"{"gross":120}"#);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone)]
pub struct Template {
    setup: Arc<Setup>,
    texts: Arc<[Arc<Precompiled>]>,
}

impl Vm {
    /// Runs `setup`, and makes a template of it and of all that it has compiled: libraries, scripts, and the files of the
    /// loader. Use a new VM, since a library that is loaded already is not compiled again.
    ///
    /// The template does not depend on this VM afterwards. See [`Template`] for an example.
    pub fn prepare(&self, setup: impl Fn(&Vm) -> Result<()> + Send + Sync + 'static) -> Result<Template> {
        let mark = self.cx().begin_recording();
        let outcome = catch_unwind(AssertUnwindSafe(|| setup(self)));
        let texts = self.cx().end_recording(mark);
        outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(Template { setup: Arc::new(setup), texts: texts.into() })
    }

    /// Runs a template's setup, and gives its error if it fails. Only a text that differs from the prepared one is compiled.
    ///
    /// See [`Template`] for an example.
    pub fn warm_up(&self, template: &Template) -> Result<()> {
        self.cx().begin_offer(&template.texts);
        let outcome = catch_unwind(AssertUnwindSafe(|| (template.setup)(self)));
        self.cx().end_offer();
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl std::fmt::Debug for Template {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Template").field("texts", &self.texts.len()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use lazuli_interp::bytecode::Body;
    use lazuli_interp::{Core, MethodBody};

    use crate::Vm;

    fn body_of(vm: &Vm, name: &str) -> Arc<Body> {
        let cx = vm.cx();
        match cx.find_method(cx.core(Core::Object), cx.intern(name)).map(|method| method.body()) {
            Some(MethodBody::Code(code)) => code.body.clone(),
            _ => panic!("{name} is not written in Ruby"),
        }
    }

    #[test]
    fn vms_share_the_bytecode_of_libraries_scripts_and_evals() {
        let source = "require 'json'; def own = 1; Object.class_eval('def made = 2')";
        let [first, second, third, cold] = [(); 4].map(|()| Vm::new().unwrap());
        let inner = first.prepare(|vm| vm.eval(source)).unwrap();
        let outer = second.prepare(move |vm| vm.warm_up(&inner)).unwrap();
        third.warm_up(&outer).unwrap();
        cold.eval::<()>(source).unwrap();
        for name in ["jj", "own", "made"] {
            let is_shared = |vm| Arc::ptr_eq(&body_of(&first, name), &body_of(vm, name));
            assert_eq!([&second, &third, &cold].map(is_shared), [true, true, false], "{name}");
        }
    }
}
