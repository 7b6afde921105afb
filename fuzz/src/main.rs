//! libFuzzer on the target that `LAZULI_FUZZ_TARGET` names. If `LAZULI_FUZZ_FOLDER` is set, the target's seeds and
//! dictionary are written there first.

#![no_main]

use std::cell::RefCell;
use std::path::Path;
use std::{env, fs, io};

use lazuli_fuzz::Target;

thread_local! {
    static TARGET: RefCell<Target> = RefCell::new(named_target());
}

fn named_target() -> Target {
    Target::new(&env::var("LAZULI_FUZZ_TARGET").unwrap_or_default())
}

fn write_inputs(folder: &Path) -> io::Result<()> {
    let [seeds, words] = named_target().inputs();
    fs::create_dir_all(folder.join("corpus"))?;
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(format!("corpus/seed-{index}")), seed)?;
    }
    let line =
        |word: &Vec<u8>| format!("\"{}\"\n", word.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>());
    fs::write(folder.join("dictionary"), words.iter().map(line).collect::<String>())
}

libfuzzer_sys::fuzz_target!(
    init: if let Some(folder) = env::var_os("LAZULI_FUZZ_FOLDER") {
        write_inputs(folder.as_ref()).unwrap();
    },
    |input: &[u8]| TARGET.with_borrow_mut(|target| target.run(input))
);
