//! The algorithms that extensions add to `digest`, as ruby/digest.h describes them.

use crate::prelude::*;
use crate::wrapped::Data;

const API_VERSION: c_int = 3;

#[repr(C)]
struct Metadata {
    api_version: c_int,
    digest_len: usize,
    block_len: usize,
    context_size: usize,
    init: unsafe extern "C" fn(*mut u128) -> c_int,
    update: unsafe extern "C" fn(*mut u128, *const u8, usize),
    finish: unsafe extern "C" fn(*mut u128, *mut u8) -> c_int,
}

/// A digest that is being computed.
#[derive(Clone)]
pub struct Plugin {
    metadata: &'static Metadata,
    /// Of a type that is aligned for any struct.
    context: Vec<u128>,
}

impl Plugin {
    /// A fresh one, if an extension has given the class an algorithm.
    pub fn of(cx: &Cx, class: Class) -> Option<Plugin> {
        let described = class.ancestors.iter().find_map(|it| cx.ivar(it.value(), cx.intern("metadata")))?;
        // SAFETY: only C can set that variable, and it wraps a static description.
        let metadata = unsafe { described.downcast::<Data>()?.read().data.cast::<Metadata>().as_ref() }?;
        if metadata.api_version != API_VERSION {
            return None;
        }
        let mut plugin = Plugin { metadata, context: vec![0; metadata.context_size.div_ceil(size_of::<u128>())] };
        plugin.reset();
        Some(plugin)
    }

    pub fn reset(&mut self) {
        // SAFETY: the context has the size that the function needs.
        unsafe { (self.metadata.init)(self.context.as_mut_ptr()) };
    }

    pub fn add(&mut self, bytes: &[u8]) {
        // SAFETY: as in `reset`, and the bytes are only read.
        unsafe { (self.metadata.update)(self.context.as_mut_ptr(), bytes.as_ptr(), bytes.len()) };
    }

    /// Also starts afresh.
    pub fn finish(&mut self) -> Vec<u8> {
        let mut digest = vec![0; self.metadata.digest_len];
        // SAFETY: both have the sizes that the function needs.
        unsafe { (self.metadata.finish)(self.context.as_mut_ptr(), digest.as_mut_ptr()) };
        self.reset();
        digest
    }

    /// Of a digest, and of a block.
    pub fn lengths(&self) -> (usize, usize) {
        (self.metadata.digest_len, self.metadata.block_len)
    }
}
