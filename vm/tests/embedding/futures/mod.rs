//! Async calls. Most run on an executor that polls each time on a new native thread, and only when it has been woken.

mod awaiting;
mod stopping;
mod yielding;

use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use lazuli::{Block, Builder, FromRuby, Result, Value, Vm};

use crate::{Log, tiers};

struct Bell(Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

struct Executor {
    waker: Waker,
    wakes: Receiver<()>,
}

impl Executor {
    fn new() -> Executor {
        let (bell, wakes) = channel();
        Executor { waker: Arc::new(Bell(bell)).into(), wakes }
    }

    fn poll<F: Future<Output: Send> + Send>(&self, future: Pin<&mut F>) -> Poll<F::Output> {
        let waker = &self.waker;
        let outcome =
            std::thread::scope(|threads| threads.spawn(|| future.poll(&mut Context::from_waker(waker))).join());
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn wait(&self) {
        self.wakes.recv_timeout(Duration::from_secs(60)).expect("the task is woken");
        self.wakes.try_iter().for_each(drop);
    }

    /// Polls it as long as it is pending and `is_enough` says no.
    fn run_until<F: Future<Output: Send> + Send>(
        &self,
        mut future: Pin<&mut F>,
        mut is_enough: impl FnMut() -> bool,
    ) -> Poll<F::Output> {
        loop {
            let outcome = self.poll(future.as_mut());
            if outcome.is_ready() || is_enough() {
                return outcome;
            }
            self.wait();
        }
    }
}

fn block_on<F: Future<Output: Send> + Send>(future: F) -> F::Output {
    match Executor::new().run_until(pin!(future), || false) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!(),
    }
}

#[track_caller]
fn eval<R: FromRuby + Send>(vm: &mut Vm, source: &str) -> R {
    block_on(vm.eval_async(source)).expect(source)
}

/// Drops the call once the script has noted `awaited`.
#[track_caller]
fn cancel_after(vm: &mut Vm, source: &str, log: &Log, awaited: &str) {
    let has_noted = || log.0.lock().unwrap().contains(awaited);
    assert!(Executor::new().run_until(pin!(vm.eval_async::<()>(source)), has_noted).is_pending(), "{source}");
}

/// Is pending once, and woken by another thread.
async fn pause() {
    let mut has_paused = false;
    poll_fn(|task| {
        if std::mem::replace(&mut has_paused, true) {
            return Poll::Ready(());
        }
        let waker = task.waker().clone();
        std::thread::spawn(move || waker.wake());
        Poll::Pending
    })
    .await
}

struct NoteOnDrop(Log);

impl Drop for NoteOnDrop {
    fn drop(&mut self) {
        self.0.add("dropped;");
    }
}

/// A VM with `later(value)` and `never`, which are async, and `note(text)` and `plainly { }`, which are not.
fn furnish(builder: Builder) -> Result<(Vm, Log)> {
    let (vm, log) = (builder.build()?, Log::default());
    vm.define_async_function("later", |_, value: Value| async move {
        pause().await;
        Ok(value)
    })?;
    let own = log.clone();
    vm.define_async_function("never", move |_, ()| {
        own.add("never;");
        let guard = NoteOnDrop(own.clone());
        async move {
            let _guard = guard;
            pending::<Result<()>>().await
        }
    })?;
    let own = log.clone();
    vm.define_function("note", move |_, text: String| {
        own.add(&format!("{text};"));
        Ok(())
    })?;
    vm.define_function("plainly", |vm, Block(block): Block| {
        let thread = std::thread::current().id();
        let result = vm.call_proc::<Value>(&block, ());
        assert_eq!(std::thread::current().id(), thread);
        result
    })?;
    Ok((vm, log))
}

fn each_tier(test: impl Fn(&mut Vm, &Log)) {
    for builder in tiers() {
        let (mut vm, log) = furnish(builder).unwrap();
        test(&mut vm, &log);
    }
}
