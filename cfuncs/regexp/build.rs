//! Makes sure that the PCRE2 which `pcre2-sys` bundles is the one linked, since other versions give other answers.
//!
//! That crate prefers a system's library, and only an environment variable changes its mind, which a dependency cannot
//! set. So where it has chosen the system's, this script compiles its sources too. The linker meets this crate before
//! that one, takes every symbol from here, and then has no use for the system's library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Must agree with the workspace's manifest.
const PCRE2_SYS_VERSION: &str = "0.2.10";

/// Other source files include these.
const INCLUDED: [&str; 3] = ["pcre2_jit_match.c", "pcre2_jit_misc.c", "pcre2_ucptables.c"];

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=PCRE2_SYS_STATIC");
    let is_forced = env::var("PCRE2_SYS_STATIC").is_ok_and(|value| value == "1");
    if !is_forced && pkg_config::Config::new().cargo_metadata(false).probe("libpcre2-8").is_ok() {
        compile(&bundled_sources());
    }
}

/// Asks Cargo where it has unpacked `pcre2-sys`, through a package that needs nothing else and so no network.
fn bundled_sources() -> PathBuf {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let manifest = format!(
        r#"
        package = {{ name = "locator", edition = "2024" }}
        lib = {{ path = "unused.rs" }}
        dependencies = {{ pcre2-sys = "={PCRE2_SYS_VERSION}" }}
        workspace = {{}}
        "#
    );
    fs::write(folder.join("Cargo.toml"), manifest).expect("OUT_DIR is writable");
    let output = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"))
        .args(["metadata", "--offline", "--format-version=1", "--filter-platform"])
        .arg(env::var("TARGET").expect("Cargo sets TARGET"))
        .current_dir(&folder)
        .output()
        .expect("Cargo can be run");
    assert!(
        output.status.success(),
        "cannot find the sources of pcre2-sys; building with PCRE2_SYS_STATIC=1 does without them\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).expect("Cargo prints JSON");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "pcre2-sys").expect("pcre2-sys is a dependency");
    Path::new(package["manifest_path"].as_str().expect("a package has a manifest")).with_file_name("upstream")
}

fn compile(root: &Path) {
    let mut build = cc::Build::new();
    build.define("PCRE2_CODE_UNIT_WIDTH", "8").warnings(false);
    for option in ["HAVE_CONFIG_H", "HAVE_MEMMOVE", "PCRE2_STATIC", "SUPPORT_JIT", "SUPPORT_PCRE2_8", "SUPPORT_UNICODE"]
    {
        build.define(option, "1");
    }
    build.includes(["src", "deps", "include"].map(|folder| root.join(folder)));
    for entry in fs::read_dir(root.join("src")).expect("pcre2-sys bundles PCRE2") {
        let path = entry.expect("the folder is readable").path();
        if path.extension().is_some_and(|it| it == "c") && !INCLUDED.iter().any(|name| path.ends_with(name)) {
            build.file(path);
        }
    }
    build.compile("lazuli_pcre2");
}
