//! Async host functions.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use lazuli::{Block, ClassBuilder, Error, HostClass, Keyword, Result, Symbol, Value, Vm};
use tokio::sync::Barrier;

use super::{Executor, block_on, each_tier, eval, furnish, pause};
use crate::assert_raises;

#[test]
fn every_kind_of_call_awaits() {
    each_tier(|vm, _| {
        let script = vm.compile("later(1) + later(2)", "sum.rb").unwrap();
        assert_eq!(block_on(vm.run_async::<i64>(&script)).unwrap(), 3);
        let label: Value =
            eval(vm, "def label(name, unit:) = yield(later(name) + later(unit)); method(:label).to_proc");
        let args = || ("a", Keyword("unit", "b"), Block(Symbol("upcase".into())));
        assert_eq!(block_on(vm.call_function_async::<String>("label", args())).unwrap(), "AB");
        assert_eq!(block_on(vm.call_proc_async::<String>(&label, args())).unwrap(), "AB");
        assert_eq!(block_on(vm.call_async::<String>(1, "label", args())).unwrap(), "AB");
        assert_eq!(eval::<i64>(vm, "(1..400).sum { later(it) }"), 80200);
    });
}

#[test]
fn errors_cross_in_both_directions() {
    each_tier(|vm, _| {
        let parse = |_: &Vm, text: String| async move {
            pause().await;
            text.parse::<u8>().map_err(Error::host)
        };
        vm.define_async_function("parse", parse).unwrap();
        assert_eq!(eval::<String>(vm, "parse('x') rescue $!.message"), "invalid digit found in string");
        assert_eq!(eval::<String>(vm, "parse(1) rescue $!.class.name"), "TypeError");
        let error = block_on(vm.eval_async::<()>("parse('300')")).unwrap_err();
        assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
        assert_eq!(error.backtrace(), ["(eval):1:in 'Object#parse'", "(eval):1:in '<main>'"]);
    });
}

#[test]
fn other_threads_run_while_one_awaits() {
    each_tier(|vm, _| {
        let barrier = Arc::new(Barrier::new(20));
        let meet = move |_: &Vm, ()| {
            let barrier = barrier.clone();
            async move { Ok(barrier.wait().await.is_leader()) }
        };
        vm.define_async_function("meet", meet).unwrap();
        assert_eq!(eval::<i64>(vm, "20.times.map { Thread.new { meet } }.count(&:value)"), 1);
        assert_eq!(eval::<i64>(vm, "done = nil; Thread.new { done = later(5) }; nil until done; done"), 5);
    });
}

#[test]
fn fibers_and_enumerators_await() {
    each_tier(|vm, _| {
        let fiber = "f = Fiber.new { Fiber.yield(later(1)); Fiber.new { later(2) }.resume }; [f.resume, f.resume]";
        assert_eq!(eval::<Vec<i64>>(vm, fiber), [1, 2]);
        eval::<()>(vm, "$pages = Enumerator.new { |out| 1.step { out << later(it) } }");
        for page in 1..4 {
            assert_eq!(eval::<i64>(vm, "$pages.next"), page);
        }
        assert_eq!(eval::<i64>(vm, "Thread.new { [7].each.lazy.map { later(it) }.next }.value"), 7);
    });
}

#[test]
fn values_survive_collections_around_an_await() {
    let (mut vm, _) = furnish(Vm::builder().gc_stress(20)).unwrap();
    let source = "4.times.map { |n| Thread.new { 10.times.map { 'a' * n + later('b' * it) }.join.size } }.sum(&:value)";
    assert_eq!(eval::<i64>(&mut vm, source), 240);
}

#[test]
fn a_kill_or_a_timeout_drops_the_future() {
    each_tier(|vm, log| {
        eval::<()>(vm, "t = Thread.new { never }; Thread.pass until t.stop?; t.wakeup; Thread.pass; t.kill.join");
        assert_eq!(log.take(), "never;dropped;");
        eval::<()>(
            vm,
            "require 'timeout'; begin; Timeout.timeout(0.2) { never }; rescue Timeout::Error; note 'late'; end",
        );
        assert_eq!(log.take(), "never;dropped;late;");
    });
}

#[test]
fn a_thread_goes_on_awaiting_in_the_next_async_call() {
    each_tier(|vm, _| {
        eval::<()>(vm, "$t = Thread.new { $result = later(5) }; Thread.pass");
        assert!(vm.eval::<bool>("$t.wakeup; $t.join(0.02).nil?").unwrap());
        assert_eq!(eval::<i64>(vm, "nil until $result; $result"), 5);
    });
}

#[test]
fn dropping_the_vm_drops_the_futures_of_its_threads() {
    let (mut vm, log) = furnish(Vm::builder()).unwrap();
    eval::<()>(&mut vm, "t = Thread.new { never }; Thread.pass until t.stop?");
    drop(vm);
    assert_eq!(log.take(), "never;dropped;");
}

#[test]
fn awaiting_is_refused_where_it_would_block_the_executor() {
    each_tier(|vm, log| {
        assert_raises(vm, "never", "RuntimeError", "attempt to await outside an async call");
        for source in ["plainly { never }", "plainly { Fiber.new { never }.resume }"] {
            let error = block_on(vm.eval_async::<()>(source)).unwrap_err();
            assert_eq!(error.message(), "attempt to await across a host function");
        }
        assert_eq!(log.take(), "");
        assert_eq!(eval::<i64>(vm, "plainly { Thread.new { later(5) }.value }"), 5);
    });
}

#[test]
fn a_vm_that_waits_does_not_wake_its_task() {
    let (mut vm, _) = furnish(Vm::builder()).unwrap();
    vm.set_time_slice(Duration::MAX);
    let (executor, mut call) = (Executor::new(), pin!(vm.eval_async::<()>("never")));
    assert!(executor.poll(call.as_mut()).is_pending());
    assert!(executor.wakes.recv_timeout(Duration::from_millis(50)).is_err());
}

struct Account(i64);

impl HostClass for Account {
    const NAME: &'static str = "Account";

    fn define(class: &mut ClassBuilder<Self>) {
        class.method_mut("add", |_, this, amount: i64| {
            this.0 += amount;
            Ok(this.0)
        });
        class.async_method("copy", |_, this, ()| {
            let balance = this.0;
            async move {
                pause().await;
                Ok(Account(balance))
            }
        });
    }
}

#[test]
fn an_object_is_not_borrowed_while_its_method_awaits() {
    each_tier(|vm, _| {
        vm.set_global("$account", Account(1)).unwrap();
        let source = "t = Thread.new { $account.copy }; Thread.pass; [$account.add(10), t.value.add(1)]";
        assert_eq!(eval::<Vec<i64>>(vm, source), [11, 2]);
    });
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn one_vm_awaits_another_on_tokio() -> Result<()> {
    let mut vm = Vm::builder().memory_limit(32 << 20).build()?;
    vm.define_async_function("elsewhere", |_, source: String| async move {
        tokio::time::sleep(Duration::from_millis(1)).await;
        Vm::new()?.eval_async::<i64>(&source).await
    })?;
    let task =
        tokio::spawn(
            async move { vm.eval_async::<i64>("elsewhere('sleep 0.01; (1..300_000).count { it.odd? }')").await },
        );
    assert_eq!(task.await.unwrap()?, 150_000);
    Ok(())
}
