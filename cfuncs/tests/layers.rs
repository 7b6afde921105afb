//! The areas of the core library depend on each other one way only.

use std::path::Path;

/// Each may use those before it.
const AREAS: [&str; 10] =
    ["base", "object", "numeric", "text", "collections", "marshal", "concurrency", "tracing", "system", "loading"];

fn check(path: &Path, allowed: &[&str], faults: &mut Vec<String>) {
    if path.is_dir() {
        path.read_dir().unwrap().for_each(|entry| check(&entry.unwrap().path(), allowed, faults));
    } else if path.extension().is_some_and(|it| it == "rs") {
        for rest in std::fs::read_to_string(path).unwrap().split("crate::").skip(1) {
            let area = rest.split(|it: char| !it.is_ascii_lowercase()).next().unwrap();
            if !allowed.contains(&area) {
                faults.push(format!("{} uses crate::{}", path.display(), rest.lines().next().unwrap()));
            }
        }
    }
}

#[test]
fn an_area_uses_only_those_below_it() {
    let mut faults = Vec::new();
    for folder in Path::new(env!("CARGO_MANIFEST_DIR")).join("src").read_dir().unwrap().map(|it| it.unwrap().path()) {
        match AREAS.iter().position(|area| folder.ends_with(area)) {
            Some(level) => check(&folder, &AREAS[..=level], &mut faults),
            None => assert!(folder.is_file(), "{} has no place in the order", folder.display()),
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
