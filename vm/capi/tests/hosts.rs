//! Builds C hosts against the header and each library, with every warning an error, and runs them.

use std::path::Path;
use std::process::Command;

fn output_of(command: &mut Command) -> String {
    let run = command.output().expect("the command starts");
    assert!(run.status.success(), "{command:?}: {}\n{}", run.status, String::from_utf8_lossy(&run.stderr));
    String::from_utf8(run.stdout).unwrap()
}

fn build_and_run(source: &str, library: &str) -> String {
    let (root, name) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(source).file_name().unwrap());
    let host = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("host");
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let mut compile = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    compile.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I"]).arg(root.join("include"));
    compile.arg(root.join(source)).arg(libraries.join(library)).args(["-pthread", "-lm", "-ldl", "-o"]).arg(&host);
    // With this, the static library has no OpenSSL of its own.
    if std::env::var_os("OPENSSL_NO_VENDOR").is_some() {
        compile.args(["-lssl", "-lcrypto"]);
    }
    output_of(&mut compile);
    output_of(Command::new(host).env("LD_LIBRARY_PATH", libraries))
}

#[test]
fn every_function_works_from_the_shared_library() {
    assert_eq!(build_and_run("tests/api.c", &format!("liblazuli_c{}", std::env::consts::DLL_SUFFIX)), "passed\n");
}

#[test]
fn the_example_runs_with_the_static_library() {
    let expected = "21.5 C is 70.7 F\nno such sensor (ArgumentError)\ntime limit exceeded (Interrupt)\n";
    assert_eq!(build_and_run("../../examples/host.c", "liblazuli_c.a"), expected);
}

#[test]
fn vms_start_from_a_template() {
    assert_eq!(build_and_run("tests/templates.c", &format!("liblazuli_c{}", std::env::consts::DLL_SUFFIX)), "passed\n");
}
