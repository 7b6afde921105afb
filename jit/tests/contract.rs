//! The JIT knows the VM only through `lazuli_interp::abi`.

use std::path::Path;

fn strays(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(strays(&path));
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let is_stray = |line: &&str| line.replace("lazuli_interp::abi", "").contains("lazuli_interp");
        found.extend(text.lines().filter(is_stray).map(|line| format!("{}: {line}", path.display())));
    }
    found
}

#[test]
fn imports_only_the_contract() {
    assert_eq!(strays(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")), [""; 0]);
}
