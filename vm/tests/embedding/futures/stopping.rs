//! Dropped futures, limits and panics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use lazuli::{Builder, ErrorKind, Result, Vm};

use super::{Executor, block_on, cancel_after, each_tier, eval, furnish, pause};

#[test]
fn dropping_the_future_ends_the_script_and_leaves_the_vm_usable() {
    let waits = ["loop {}", "sleep", "Enumerator.new { sleep }.next", "Thread.new { loop {} }.join"];
    each_tier(|vm, log| {
        vm.eval::<()>("$lock = Mutex.new").unwrap();
        for wait in waits {
            cancel_after(vm, &format!("$lock.lock; begin; note 'in'; {wait}; ensure; $ran = 1; end"), log, "in;");
            assert_eq!(log.take(), "in;");
            assert!(vm.eval::<bool>("$ran.nil? && !$lock.locked? && Thread.list.one?").unwrap(), "{wait}");
            assert_eq!(eval::<i64>(vm, "later(1)"), 1);
        }
    });
}

#[test]
fn dropping_the_future_drops_those_of_the_host() {
    each_tier(|vm, log| {
        cancel_after(vm, "Thread.new { never }; Fiber.new { never }.resume", log, "never;never;");
        assert_eq!(log.take(), "never;never;dropped;dropped;");
    });
}

#[test]
fn a_future_that_is_never_polled_runs_nothing() {
    each_tier(|vm, log| {
        drop(vm.eval_async::<()>("note 'ran'"));
        assert_eq!((eval::<i64>(vm, "1"), log.take()), (1, String::new()));
    });
}

#[track_caller]
fn assert_stops(builder: Builder, sources: &[&str], kind: ErrorKind) {
    let (mut vm, _) = furnish(builder).unwrap();
    for source in sources {
        assert_eq!(block_on(vm.eval_async::<()>(source)).unwrap_err().kind(), kind, "{source}");
        vm.eval::<()>("1").unwrap();
    }
}

#[test]
fn limits_hold_across_suspensions() {
    let limit = Duration::from_millis(200);
    let waits = ["never", "sleep", "loop {}", "loop { later(1) }", "plainly { Thread.new { never }.join }"];
    assert_stops(Vm::builder().time_limit(limit), &waits, ErrorKind::TimeLimit);
    assert_stops(Vm::builder().cpu_time_limit(limit), &["loop {}", "loop { later(1) }"], ErrorKind::TimeLimit);
    let hoard = "all = []; loop { all << later('x' * 100_000) }";
    assert_stops(Vm::builder().memory_limit(8 << 20), &[hoard], ErrorKind::MemoryLimit);
    let dive = "def dive(n) = (later(1) if n % 500 == 0; dive(n + 1) + 1); dive(0)";
    assert_stops(Vm::builder().stack_limit(512 << 10), &[dive], ErrorKind::StackLimit);
}

#[tokio::test]
async fn the_cpu_time_of_other_tasks_is_not_charged() {
    let mut neighbour = Vm::builder().cpu_time_limit(Duration::from_millis(400)).build().unwrap();
    let mut vm = Vm::builder().cpu_time_limit(Duration::from_millis(200)).build().unwrap();
    let (done, wait) = tokio::sync::watch::channel(());
    let neighbour_done = move |_: &Vm, ()| {
        let mut wait = wait.clone();
        async move { Ok(wait.changed().await.is_ok()) }
    };
    vm.define_async_function("neighbour_done", neighbour_done).unwrap();
    tokio::spawn(async move {
        _ = neighbour.eval_async::<()>("loop {}").await;
        done.send(())
    });
    assert!(vm.eval_async::<bool>("neighbour_done").await.unwrap());
}

#[test]
fn an_interrupt_wakes_a_suspended_call() {
    each_tier(|vm, log| {
        let (executor, handle) = (Executor::new(), vm.interrupt_handle());
        vm.set_time_slice(Duration::MAX);
        let mut call = pin!(vm.eval_async::<()>("never"));
        assert!(executor.poll(call.as_mut()).is_pending());
        handle.interrupt();
        executor.wait();
        assert!(matches!(executor.poll(call), Poll::Ready(Err(error)) if error.kind() == ErrorKind::Interrupted));
        assert_eq!(log.take(), "never;dropped;");
    });
}

#[test]
fn a_panic_in_a_future_goes_on_from_the_call() {
    async fn fail() -> Result<()> {
        pause().await;
        panic!("in the future")
    }
    each_tier(|vm, _| {
        vm.define_async_function("break_down", |_, ()| fail()).unwrap();
        let call = AssertUnwindSafe(|| block_on(vm.eval_async::<()>("break_down rescue nil")));
        assert_eq!(catch_unwind(call).unwrap_err().downcast_ref(), Some(&"in the future"));
        assert_eq!(eval::<i64>(vm, "later(1)"), 1);
    });
}

#[test]
fn a_leaked_future_keeps_its_vm_from_use() {
    let (mut vm, log) = furnish(Vm::builder()).unwrap();
    let mut call = Box::pin(vm.eval_async::<()>("never"));
    assert!(Executor::new().run_until(call.as_mut(), || log.take() == "never;").is_pending());
    std::mem::forget(call);
    assert!(catch_unwind(AssertUnwindSafe(|| vm.eval::<()>("1"))).is_err());
    drop(vm);
    assert_eq!(log.take(), "");
}
