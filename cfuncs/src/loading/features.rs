//! An index of `$LOADED_FEATURES`, which scripts may change as they like.

use std::cell::RefCell;
use std::path::Path;

use lazuli_interp::{Cx, Extension, Trace, Value};
use rustc_hash::FxHashMap;

use super::paths::{bytes_of, list};

type Name = Box<[u8]>;

#[derive(Default, Trace)]
struct Index {
    /// The elements that are indexed, to tell a change by.
    seen: RefCell<Vec<Value>>,
    /// The features by their last part.
    #[trace(unsafe_skip)]
    by_file_name: RefCell<FxHashMap<Name, Vec<Name>>>,
}

impl Extension for Index {}

fn file_name(path: &[u8]) -> &[u8] {
    memchr::memrchr(b'/', path).map_or(path, |slash| &path[slash + 1..])
}

fn updated_index(cx: &Cx) -> &Index {
    let (index, features) = (cx.state::<Index>(), list(cx, "$\"").as_slice(cx));
    let (mut seen, mut by_file_name) = (index.seen.borrow_mut(), index.by_file_name.borrow_mut());
    if !features.starts_with(&seen) {
        seen.clear();
        by_file_name.clear();
    }
    let added = &features[seen.len()..];
    for feature in added.iter().filter_map(|it| it.as_str()).map(|it| it.as_bytes(cx)) {
        by_file_name.entry(file_name(feature).into()).or_default().push(feature.into());
    }
    seen.extend(added);
    index
}

/// Whether a loaded feature that ends in the same file name as `path` passes the test.
pub fn any_namesake(cx: &Cx, path: &Path, test: impl Fn(&[u8]) -> bool) -> bool {
    let by_file_name = updated_index(cx).by_file_name.borrow();
    by_file_name.get(file_name(bytes_of(path))).is_some_and(|features| features.iter().any(|it| test(it)))
}

pub fn is_listed(cx: &Cx, path: &Path) -> bool {
    any_namesake(cx, path, |feature| feature == bytes_of(path))
}
