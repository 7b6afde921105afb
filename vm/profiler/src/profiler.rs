//! One VM's profiler: it starts and ends recordings, and follows what the VM tells it.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};

use lazuli_cfuncs::observing;
use lazuli_interp::profiling::Event;
use lazuli_interp::{Cx, Extension, Survivors, Trace, Tracer};
use lazuli_jit::Place;

use crate::profile::{Mode, Profile};
use crate::recording::{Recording, Request};
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordingId(u64);

#[derive(Default)]
pub struct Profiler {
    session: RefCell<Option<Box<Session>>>,
    last_id: Cell<u64>,
    /// While the host has control, no time counts.
    is_with_host: Cell<bool>,
    /// The path and text of a program that is in no file.
    program: RefCell<Option<(String, String)>>,
}

// SAFETY: all its cells are the session's.
unsafe impl Trace for Profiler {
    fn trace(&self, tracer: &mut Tracer) {
        if let Some(session) = &*self.session.borrow() {
            session.trace(tracer);
        }
    }
}

impl Extension for Profiler {
    fn forget_dead(&self, survivors: &Survivors) {
        self.with_session(|session| session.resolver.forget_dead(survivors));
    }
}

impl Profiler {
    pub fn of<'a>(cx: &Cx) -> &'a Profiler {
        cx.state()
    }

    fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> T) -> Option<T> {
        self.session.borrow_mut().as_deref_mut().map(work)
    }

    pub fn set_program(&self, path: &str, text: &[u8]) {
        self.program.replace(Some((path.into(), String::from_utf8_lossy(text).into())));
    }

    /// It fails if the system has no timer to spare, or its signal is in use.
    pub fn start(&self, cx: &Cx, request: Request, is_with_host: bool) -> io::Result<RecordingId> {
        let mut session = self.session.take().unwrap_or_else(|| Box::new(Session::new(cx)));
        let id = RecordingId(self.last_id.get());
        let outcome = session.start(cx, id, request);
        self.last_id.update(|last| last + 1);
        self.is_with_host.set(is_with_host);
        self.keep_if_needed(cx, session);
        outcome.map(|()| id)
    }

    /// It gives the request back too, whose destination is the child's own after a `fork`.
    pub fn stop(&self, cx: &Cx, id: RecordingId) -> Option<(Profile, Request)> {
        let mut session = self.session.take()?;
        session.catch_up(cx, self.is_with_host.get());
        let ended = session.recordings.remove(&id).map(|it| (self.profile_of(&session, &it), it.request));
        self.keep_if_needed(cx, session);
        ended
    }

    fn keep_if_needed(&self, cx: &Cx, mut session: Box<Session>) {
        if session.recordings.is_empty() {
            cx.profiler.set(None);
            return cx.heap.observe_allocations(0, None);
        }
        session.sampler.observe_allocations(cx, session.allocation_interval());
        self.update_ticker(&mut session);
        self.session.replace(Some(session));
        cx.profiler.set(Some(|cx, event| Profiler::of(cx).handle(cx, event)));
    }

    fn update_ticker(&self, session: &mut Session) {
        let is_timed = session.recordings.values().any(|it| it.request.mode != Mode::Allocations);
        if is_timed && !self.is_with_host.get() { session.sampler.resume() } else { session.sampler.pause() }
    }

    fn profile_of(&self, session: &Session, recording: &Recording) -> Profile {
        Profile::new(recording, session.resolver.stacks.clone(), self.program.borrow().clone())
    }

    /// To be called as a host's outermost call starts, which may be on any thread.
    pub fn enter(&self) {
        self.is_with_host.set(false);
        self.with_session(|session| {
            session.return_from_host();
            self.update_ticker(session);
        });
    }

    /// To be called as that call ends.
    pub fn leave(&self) {
        self.is_with_host.set(true);
        self.with_session(Session::stand_still);
    }

    fn handle(&self, cx: &Cx, event: Event) {
        self.with_session(|session| match event {
            Event::Poll => session.drain(cx),
            Event::CollectionStarts => session.start_collection(cx),
            Event::CollectionEnds => session.end_collection(cx),
            Event::Leaves(next) => {
                session.drain(cx);
                if observing::is_wait(cx, next) {
                    session.start_wait(cx);
                }
            }
            Event::Returns => session.end_wait(cx),
            Event::Idles => {
                session.start_wait(cx);
                session.stand_still();
            }
            Event::Wakes => {
                session.wake();
                self.update_ticker(session);
            }
            Event::Forked => {
                session.start_over_after_fork();
                self.update_ticker(session);
            }
            Event::Exits => {
                session.sampler.pause();
                session.catch_up(cx, false);
                self.write_all(session);
            }
            Event::ExecFailed => self.update_ticker(session),
        });
    }

    fn write_all(&self, session: &Session) {
        for recording in session.recordings.values() {
            if let Some(destination) = &recording.request.destination
                && let Err(failure) = destination.write(&self.profile_of(session, recording))
            {
                _ = writeln!(io::stderr(), "vm: cannot write the profile {destination}: {failure}");
            }
        }
    }

    /// The newest line of the program's own that is running, while a recording is under way.
    pub fn running_line(cx: &Cx) -> Option<Place> {
        Profiler::of(cx).with_session(|session| {
            let stack = session.running_stack(cx);
            let stacks = &session.resolver.stacks;
            let frame = stacks.frames(stack).find(|&frame| stacks.is_own_path(&stacks.function(frame).path))?;
            let function = stacks.function(frame);
            Some(Place { path: function.path.clone(), line: frame.line, label: function.name.clone() })
        })?
    }
}
