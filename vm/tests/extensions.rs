//! What is Lazuli's own about C extensions: which files it loads, and which VM may. `tests/extensions` has the rest.

use lazuli::{Builder, Grant, Vm};

const BUILD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/extensions/sample/build");
const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/extensions");

fn with_files() -> Builder {
    Vm::builder().grant(Grant::Files)
}

fn require(vm: &Vm, name: &str) -> lazuli::Result<bool> {
    vm.eval(&format!("$LOAD_PATH << {FOLDER:?}; require {name:?}"))
}

/// It is one test, since a process gets one chance.
#[test]
fn one_vm_with_the_grant_loads_what_was_built_for_lazuli() {
    std::fs::create_dir_all(FOLDER).unwrap();
    let script = format!("%w[calls memory foreign].each {{ build_extension(it, {FOLDER:?}) }}");
    let built = std::process::Command::new(env!("CARGO_BIN_EXE_vm")).args(["-r", BUILD, "-e", &script]).status();
    assert!(built.unwrap().success());

    assert_eq!(require(&Vm::new().unwrap(), "calls").unwrap_err().class_name(), "LoadError");
    assert_eq!(require(&with_files().build().unwrap(), "calls").unwrap_err().class_name(), "SecurityError");

    let owner = with_files().grant(Grant::NativeCode).build().unwrap();
    assert_eq!(require(&owner, "foreign").unwrap_err().class_name(), "LoadError");
    assert!(require(&owner, "calls").unwrap() && require(&owner, "memory").unwrap());
    let source = "$kept = [Box.new, GuardedBox.new]; GC.start; (1..5000).sum { Calls.add(it, 1) }";
    let owner = std::thread::spawn(move || {
        assert_eq!(owner.eval::<i64>(source).unwrap(), 12_507_500);
        owner
    });
    let owner = owner.join().unwrap();
    assert_eq!(owner.eval::<()>("Calls.fail_with(1)").unwrap_err().class_name(), "KeyError");

    let second = with_files().grant(Grant::NativeCode).build().unwrap();
    assert!(require(&second, "calls").unwrap_err().message().starts_with("another VM of this process has loaded"));
    drop(owner);
    assert_eq!(require(&second, "calls").unwrap_err().class_name(), "LoadError");
}
