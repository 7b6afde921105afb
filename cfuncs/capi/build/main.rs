//! Builds the shared library that extensions link against, and lists it with the headers for the executable to carry.
//!
//! Each function of the API is declared once, in `src/api`. From that come its prototype, the C wrapper that jumps if
//! it has failed, and the Rust that converts its arguments.

mod generate;
mod signatures;
mod types;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// An extension names it as a library that it needs, and finds it loaded already.
const LIBRARY: &str = "liblazuli-ruby.so";

/// The files under a folder, in a fixed order.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().expect("the folder is readable").flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn write(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().expect("it is in a folder")).expect("the build folder is writable");
    std::fs::write(path, text).expect("the build folder is writable");
}

fn compile_library(out: &Path) {
    let compiler = cc::Build::new().opt_level(2).debug(false).pic(true).warnings_into_errors(true).get_compiler();
    let sources = files_in(Path::new("runtime")).into_iter().filter(|path| path.extension() == Some("c".as_ref()));
    let mut command = compiler.to_command();
    command.args(["-shared", "-s", "-fvisibility=hidden", "-fno-plt", "-fcf-protection=none", "-fno-stack-protector"]);
    command.args(["-U_FORTIFY_SOURCE", "-Wl,-Bsymbolic-functions", "-Wl,-z,defs", &format!("-Wl,-soname,{LIBRARY}")]);
    command.args(["-D_GNU_SOURCE", "-Iinclude", "-Iruntime", "-I"]).arg(out.join("include"));
    command.args(sources).arg(out.join("wrappers.c")).arg("-o").arg(out.join("lib").join(LIBRARY));
    std::fs::create_dir_all(out.join("lib")).expect("the build folder is writable");
    assert!(command.status().expect("there is a C compiler").success(), "the C part of the API does not compile");
}

/// The Rust for `src/kit.rs`: each file with its contents, and a digest of them all.
fn list_kit(out: &Path) -> String {
    let source = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let (mut entries, mut digest) = (String::new(), DefaultHasher::new());
    for (root, folder) in [(out, "lib"), (out, "include"), (&source, "include")] {
        for path in files_in(&root.join(folder)) {
            let name = path.strip_prefix(root).expect("it was found there");
            (name, std::fs::read(&path).expect("the file is readable")).hash(&mut digest);
            entries += &format!("({name:?}, include_bytes!({path:?})),\n");
        }
    }
    let digest = digest.finish();
    format!("static FILES: &[(&str, &[u8])] = &[{entries}];\nconst DIGEST: &str = \"{digest:016x}\";\n")
}

fn main() {
    for folder in ["include", "runtime", "src/api"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    let api = signatures::read(&files_in(Path::new("src/api")));
    write(&out.join("include/ruby/internal/functions.h"), &generate::header(&api));
    write(&out.join("wrappers.c"), &generate::wrappers(&api));
    write(&out.join("shims.rs"), &generate::shims(&api));
    write(&out.join("ruby.rs"), &generate::ruby_methods(&api));
    compile_library(&out);
    write(&out.join("kit.rs"), &list_kit(&out));
}
