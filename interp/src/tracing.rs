//! The events that TracePoint sees.
//!
//! A program that does not trace pays nothing per instruction. When tracing starts, every instruction in a VM's own
//! copy of the code becomes `Opcode::Traced`, which hands its frame to a second instance of the dispatch loop. That one
//! reads the real opcodes from the body, and reports what happens between them.

use std::cell::{Cell, RefCell};

use crate::abi::Change;
use crate::backtrace::Activation;
use crate::bytecode::BodyKind;
use crate::frame::Frame;
use crate::{Code, Cx, Extension, Method, Result, Survivors, Trace, Tracer, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Trace)]
#[rustfmt::skip]
pub enum EventKind {
    Line, Call, Return, BlockCall, BlockReturn, BuiltinCall, BuiltinReturn, Class, End, Raise, Rescue,
    ThreadBegin, ThreadEnd, FiberSwitch, ScriptCompiled,
}

/// A set of kinds of event.
#[derive(Clone, Copy, PartialEq, Eq, Default, Trace)]
pub struct Events(u16);

impl Events {
    pub fn has(self, kind: EventKind) -> bool {
        self.0 & 1 << kind as u16 != 0
    }

    pub fn kinds(self) -> impl Iterator<Item = EventKind> {
        use EventKind::*;
        let of_code =
            [Line, Call, Return, BlockCall, BlockReturn, BuiltinCall, BuiltinReturn, Class, End, Raise, Rescue];
        of_code.into_iter().chain([ThreadBegin, ThreadEnd, FiberSwitch, ScriptCompiled]).filter(move |&it| self.has(it))
    }

    /// Whether bodies of this kind must be stepped through. Watching classes or threads leaves methods compiled.
    fn concern(self, body: BodyKind) -> bool {
        self.kinds().any(|kind| match kind {
            EventKind::Class | EventKind::End => body == BodyKind::Class,
            _ => (kind as u8) < EventKind::ThreadBegin as u8,
        })
    }
}

impl FromIterator<EventKind> for Events {
    fn from_iter<T: IntoIterator<Item = EventKind>>(kinds: T) -> Events {
        Events(kinds.into_iter().fold(0, |bits, kind| bits | 1 << kind as u16))
    }
}

#[derive(Clone, Copy, Trace)]
pub struct Event {
    pub kind: EventKind,
    /// The nearest code that is not part of the core library.
    pub code: Option<Code>,
    pub line: i32,
    /// Valid until the listener returns.
    #[trace(unsafe_skip)]
    pub frame: Option<Frame>,
    pub method: Option<Method>,
    pub this: Value,
    /// What is returned, raised or compiled.
    pub value: Value,
}

pub type Listener = fn(&mut Cx, Event) -> Result<()>;

#[derive(Default)]
pub struct Tracing {
    events: Events,
    listener: Option<Listener>,
}

/// All linked code, without keeping it alive. The first `old` have survived a collection.
#[derive(Default)]
struct LinkedCode {
    all: RefCell<Vec<Code>>,
    old: Cell<usize>,
}

// SAFETY: it refers to cells only weakly, and forgets those that die.
unsafe impl Trace for LinkedCode {
    fn trace(&self, _: &mut Tracer) {}
}

impl Extension for LinkedCode {
    fn forget_dead(&self, survivors: &Survivors) {
        let (mut all, first) = (self.all.borrow_mut(), if survivors.is_full() { 0 } else { self.old.get() });
        all.extract_if(first.., |code| !survivors.contains(code.value().bits() as *const u8)).for_each(drop);
        self.old.set(all.len());
    }
}

impl Cx {
    pub(crate) fn note_linked(&self, code: Code) {
        self.state::<LinkedCode>().all.borrow_mut().push(code);
    }

    pub(crate) fn linked_code(&self) -> Vec<Code> {
        self.state::<LinkedCode>().all.borrow().clone()
    }

    /// From now on `listener` gets these events, and no others.
    pub fn listen(&mut self, events: Events, listener: Listener) {
        let before = std::mem::replace(&mut self.tracing, Tracing { events, listener: Some(listener) }).events;
        let [was, is] = [before, events].map(|it| [BodyKind::Method, BodyKind::Class].map(|kind| it.concern(kind)));
        if was != is {
            let codes = self.state::<LinkedCode>().all.borrow();
            codes.iter().for_each(|code| code.set_traced(is[usize::from(code.body.kind == BodyKind::Class)]));
        }
        if is[0] && !was[0] {
            self.announce(Change::Everything);
        }
    }

    /// Whether `code` has to stay interpreted for now.
    #[inline]
    pub fn is_traced(&self, code: Code) -> bool {
        self.tracing.events != Events::default() && self.tracing.events.concern(code.body.kind)
    }

    #[inline]
    pub fn listens_to(&self, kind: EventKind) -> bool {
        self.tracing.events.has(kind)
    }

    /// Reports an event at the place that is running, if anything listens to its kind.
    #[inline]
    pub fn fire(&mut self, kind: EventKind, value: Value) -> Result<()> {
        if self.listens_to(kind) { self.fire_with(kind, |event| event.value = value) } else { Ok(()) }
    }

    /// As `fire`, with `adjust` to say what the stack does not. Whatever is unwinding goes on afterwards.
    #[cold]
    pub fn fire_with(&mut self, kind: EventKind, adjust: impl FnOnce(&mut Event)) -> Result<()> {
        let Some(listener) = self.tracing.listener.filter(|_| self.listens_to(kind)) else { return Ok(()) };
        let place = self.walk(|activation| match activation {
            Activation::Ruby { code, pc, frame, .. } if !code.body.is_hidden() => Some((code, pc, frame)),
            _ => None,
        });
        let frame = place.and_then(|(_, _, frame)| frame);
        let mut event = Event {
            kind,
            code: place.map(|(code, ..)| code),
            line: place.map_or(0, |(code, pc, _)| code.body.line_at(pc)),
            frame,
            method: frame.and_then(Frame::method),
            this: frame.map_or(self.main, Frame::this),
            value: Value::NIL,
        };
        adjust(&mut event);
        let unwinding = std::mem::take(&mut self.thrown);
        listener(self, event)?;
        self.thrown = unwinding;
        Ok(())
    }
}
