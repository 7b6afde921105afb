//! Hash. The methods that yield are in the Ruby files beside this one.

mod access;
mod compare;
mod edit;

use lazuli_interp::model::constant::Constant;
use lazuli_interp::{Core, Cx, Hash, Result};

pub fn define(cx: &Cx) {
    // Stands for a missing value in the methods that are written in Ruby.
    let absent = Constant { is_private: true, ..Constant::new(cx.new_object(cx.core(Core::Object)).value()) };
    cx.put_constant(cx.core(Core::Hash), cx.intern("ABSENT"), absent);
    for methods in [access::Access::METHODS, compare::Comparing::METHODS, edit::Editing::METHODS] {
        cx.define_builtins(methods);
    }
}

/// Runs `work` with new keys refused.
fn while_iterating<T>(hash: Hash, work: impl FnOnce() -> Result<T>) -> Result<T> {
    hash.begin_iteration();
    let result = work();
    hash.end_iteration();
    result
}

/// An empty plain Hash that tells keys apart as `model` does.
fn empty_like(cx: &mut Cx, model: Hash) -> Result<Hash> {
    let hash = cx.hash();
    if model.compares_by_identity() {
        hash.rehash(cx, true)?;
    }
    Ok(hash)
}
