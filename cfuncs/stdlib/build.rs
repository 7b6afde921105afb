//! Lists the Ruby files of each library's folder, for the registry in `src/lib.rs` to include.

#[path = "src/sources.rs"]
mod sources;

use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=src");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for library in std::fs::read_dir("src").expect("the source folder is readable").flatten() {
        let entry = |(name, path): &(String, PathBuf)| {
            format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n")
        };
        if library.path().is_dir() {
            let entries: String = sources::ruby_files(&library.path()).iter().map(entry).collect();
            let list = out.join(library.file_name()).with_extension("rs");
            std::fs::write(list, format!("&[{entries}]")).expect("the build folder is writable");
        }
    }
}
