//! The embedding API, as a host uses it.

mod calls;
mod endings;
mod futures;
mod grants;
mod host;
mod idle;
mod lifetime;
mod limits;
mod profiles;
mod sandbox;
mod scopes;
#[cfg(feature = "serde")]
mod serde;
mod templates;

use std::sync::{Arc, Mutex};

use lazuli::{Builder, Error, JitOptions, Vm};

/// With the interpreter alone, the JIT as it is by default, and the JIT at once.
fn tiers() -> [Builder; 3] {
    let mut eager = JitOptions::default();
    eager.eager = true;
    [Vm::builder().no_jit(), Vm::builder(), Vm::builder().jit(eager)]
}

fn each_tier(test: impl Fn(&Vm) -> lazuli::Result<()>) {
    tiers().into_iter().try_for_each(|builder| test(&builder.build()?)).unwrap();
}

#[track_caller]
fn failure(vm: &Vm, source: &str) -> Error {
    vm.eval::<()>(source).expect_err(source)
}

#[track_caller]
fn assert_raises(vm: &Vm, source: &str, class: &str, message: &str) {
    let error = failure(vm, source);
    assert_eq!((error.class_name(), error.message()), (class, message), "{source}");
}

/// What has been written or has happened, in order.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl Log {
    fn add(&self, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }

    fn take(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.add(&String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// A new empty folder.
fn scratch(name: &str) -> std::path::PathBuf {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("embedding").join(name);
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}
