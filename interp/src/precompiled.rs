//! Bytecode that one VM has compiled, for others to run.
//!
//! A [`Body`] is immutable and belongs to no VM, so sharing one shares no state. A VM takes one only in place of compiling
//! the very same text with the same options, and each only once. So it behaves just as if it had compiled it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use crate::bytecode::Body;
use crate::compile::{Compiled, Options};
use crate::{Cx, Encoding, Extension, Trace};

/// A text, all the options that its bytecode depends on, and that bytecode.
pub struct Precompiled {
    text: Box<[u8]>,
    path: Box<str>,
    real_path: Option<Box<str>>,
    line: i32,
    encoding: Encoding,
    frozen_string_literal: Option<bool>,
    label: Box<str>,
    is_builtin: bool,
    enclosing: Vec<Arc<Body>>,
    line_loop: Box<str>,
    serial: i64,
    compiled: Compiled,
}

impl Precompiled {
    fn new(text: &[u8], options: &Options, compiled: &Compiled) -> Precompiled {
        // A new option must be kept and compared, or be named here as one that leaves the bytecode alone.
        let Options {
            path,
            real_path,
            line,
            encoding,
            frozen_string_literal,
            label,
            is_builtin,
            ref enclosing,
            line_loop,
            serial,
            stack_limit: _,
            check_regexp: _,
            coverage: _,
            host_limits: _,
        } = *options;
        Precompiled {
            text: text.into(),
            path: path.into(),
            real_path: real_path.map(Into::into),
            line,
            encoding,
            frozen_string_literal,
            label: label.into(),
            is_builtin,
            enclosing: enclosing.clone(),
            line_loop: line_loop.into(),
            serial,
            compiled: compiled.clone(),
        }
    }

    fn is_for(&self, text: &[u8], options: &Options) -> bool {
        *self.text == *text
            && *self.path == *options.path
            && self.real_path.as_deref() == options.real_path
            && self.line == options.line
            && self.encoding == options.encoding
            && self.frozen_string_literal == options.frozen_string_literal
            && *self.label == *options.label
            && self.is_builtin == options.is_builtin
            && self.enclosing.iter().map(Arc::as_ptr).eq(options.enclosing.iter().map(Arc::as_ptr))
            && *self.line_loop == *options.line_loop
    }
}

/// What a VM is recording, and what it has been offered. Either may be going on several times at once.
#[derive(Default, Trace)]
pub(crate) struct Exchange {
    recorders: Cell<usize>,
    #[trace(unsafe_skip)]
    recorded: RefCell<Vec<Arc<Precompiled>>>,
    offers: Cell<usize>,
    /// In the order of their recording, so that the one that is wanted is nearly always the first.
    #[trace(unsafe_skip)]
    offered: RefCell<VecDeque<Arc<Precompiled>>>,
}

impl Extension for Exchange {}

impl Exchange {
    pub(crate) fn take(&self, text: &[u8], options: &Options) -> Option<Compiled> {
        if options.coverage.is_some() {
            return None;
        }
        let mut offered = self.offered.borrow_mut();
        let position = offered.iter().position(|it| it.is_for(text, options))?;
        let found = offered.remove(position)?;
        if self.recorders.get() > 0 {
            self.recorded.borrow_mut().push(found.clone());
        }
        Some(found.compiled.clone())
    }

    /// Code that is measured has the numbers of its own VM's counters in it, so it is left out.
    pub(crate) fn record(&self, text: &[u8], options: &Options, compiled: &Compiled) {
        if self.recorders.get() > 0 && options.coverage.is_none() {
            self.recorded.borrow_mut().push(Arc::new(Precompiled::new(text, options, compiled)));
        }
    }
}

impl Cx {
    /// Keeps all that is compiled from now on. It gives the mark for `end_recording`.
    pub fn begin_recording(&self) -> usize {
        let exchange = self.state::<Exchange>();
        exchange.recorders.update(|count| count + 1);
        exchange.recorded.borrow().len()
    }

    pub fn end_recording(&self, mark: usize) -> Vec<Arc<Precompiled>> {
        let exchange = self.state::<Exchange>();
        let recorded = exchange.recorded.borrow()[mark..].to_vec();
        exchange.recorders.update(|count| count - 1);
        if exchange.recorders.get() == 0 {
            exchange.recorded.take();
        }
        recorded
    }

    /// Spares this VM the compiling of these texts, until `end_offer`.
    pub fn begin_offer(&self, texts: &[Arc<Precompiled>]) {
        // Their flip-flops must not be taken for those of a later `eval` in one of their scopes.
        let last_serial = texts.iter().map(|it| it.serial).max().unwrap_or(0);
        self.compilations.update(|count| count.max(last_serial));
        let exchange = self.state::<Exchange>();
        exchange.offers.update(|count| count + 1);
        exchange.offered.borrow_mut().extend(texts.iter().cloned());
    }

    pub fn end_offer(&self) {
        let exchange = self.state::<Exchange>();
        exchange.offers.update(|count| count - 1);
        if exchange.offers.get() == 0 {
            exchange.offered.take();
        }
    }
}
