//! The IR that each pass leaves. In `tests/golden/PASS/NAME.rb`, the method `subject` gets hot, and `NAME.ir` is what
//! is compiled for it. Turning the pass off must change that, unless the name starts with `refused`.
//!
//! `LAZULI_BLESS=1` writes the files anew.

#[allow(dead_code, reason = "it has modes of its own")]
mod support;

use std::path::{Path, PathBuf};

use support::{run, vm};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().expect("the folder is readable").flatten().map(|entry| entry.path())
}

fn ir_of(program: &Path, flag: &str) -> String {
    let flags = [
        "--jit-threads=0",
        "--jit-call-threshold=50",
        "--jit-promotion-threshold=0",
        "--jit-verify",
        "--jit-dump=ir",
        "--jit-dump-method=subject",
    ];
    let ran = run(vm(&flags).arg(flag).arg(program.file_name().unwrap()).current_dir(program.parent().unwrap()), b"");
    assert!(ran.status.success(), "{}: {}", program.display(), ran.stderr);
    ran.stderr
}

#[test]
fn each_pass_leaves_the_recorded_ir() {
    let (root, mut faults, mut count) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden"), Vec::new(), 0);
    for folder in entries(&root) {
        let turned_off = format!("--jit-disable={}", folder.file_name().unwrap().display());
        for program in entries(&folder).filter(|path| path.extension().is_some_and(|it| it == "rb")) {
            let (ir, recorded, name) = (ir_of(&program, "--jit"), program.with_extension("ir"), program.display());
            if std::env::var_os("LAZULI_BLESS").is_some() {
                std::fs::write(&recorded, &ir).expect("the folder is writable");
            }
            if ir.is_empty() || std::fs::read_to_string(&recorded).ok().as_ref() != Some(&ir) {
                faults.push(format!("{name} now compiles to:\n{ir}"));
            }
            let is_refusal = program.file_name().unwrap().as_encoded_bytes().starts_with(b"refused");
            if !is_refusal && ir_of(&program, &turned_off) == ir {
                faults.push(format!("{name} compiles the same with {turned_off}"));
            }
            count += 1;
        }
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
