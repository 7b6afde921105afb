//! Runs a primitive's block from inside OpenSSL. A throw cannot cross C frames, so it waits here until they are gone.

use std::ffi::c_void;

use lazuli_interp::{Block, Cx, Result, Value};

/// It lives on the primitive's native stack, where the collector finds what it holds.
pub struct Caller<'a> {
    pub cx: &'a mut Cx,
    block: Option<Block>,
    thrown: Option<Value>,
    /// For an answer that OpenSSL reads after its callback has returned.
    pub answer: Vec<u8>,
}

impl<'a> Caller<'a> {
    /// Runs `work` with the address for OpenSSL to keep meanwhile, then goes on with any throw.
    pub fn lend<T>(cx: &'a mut Cx, block: Option<Block>, work: impl FnOnce(*mut c_void) -> T) -> Result<T> {
        let mut caller = Caller { cx, block, thrown: None, answer: Vec::new() };
        let result = work((&raw mut caller).cast());
        match caller.thrown {
            Some(reason) => Err(caller.cx.rethrow(reason)),
            None => Ok(result),
        }
    }

    /// # Safety
    /// `address` must be null, or from a `lend` that is still running.
    pub unsafe fn at(address: *mut c_void) -> Option<&'a mut Caller<'a>> {
        // SAFETY: `lend` does not touch the caller while its work runs.
        unsafe { address.cast::<Caller>().as_mut() }
    }

    /// The block's value, or `None` once it has thrown. Without a block, other threads and interrupts get their turn.
    pub fn ask(&mut self, arguments: &[Value]) -> Option<Value> {
        if self.thrown.is_some() {
            return None;
        }
        let outcome = match self.block {
            Some(block) => self.cx.yield_to(block, arguments),
            None => self.cx.poll().map(|()| Value::NIL),
        };
        outcome.map_err(|thrown| self.thrown = Some(self.cx.take_thrown(thrown))).ok()
    }
}
