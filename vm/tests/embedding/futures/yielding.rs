//! Giving the native thread back: after a slice of time, and for what scripts wait for themselves.

use std::io::Write;
use std::net::TcpListener;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Poll;
use std::time::Duration;

use lazuli::{ProfileMode, Vm};

use super::{Executor, each_tier, eval, furnish};

/// The script must not end before its future has been pending that often.
#[track_caller]
fn assert_yields(vm: &mut Vm, source: &str, times: usize) {
    let mut polls = 1..;
    let outcome = Executor::new().run_until(pin!(vm.eval_async::<()>(source)), || polls.next() == Some(times));
    assert!(outcome.is_pending(), "{source}: {outcome:?}");
}

#[test]
fn a_busy_script_yields_wherever_it_is() {
    let endless = [
        "nil while true",
        "loop {}",
        "def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2); fib(200)",
        "Fiber.new { loop {} }.resume",
        "Enumerator.new { loop {} }.next",
        "2.times.map { Thread.new { loop {} } }.each(&:join)",
        "[1].cycle.count { true }",
        "loop { plainly { 10_000.times {} } }",
        "/^(a*)*\\1b\\1$/.match?('a' * 5000 + 'bc')",
        "3.pow(7**30_000, 11**30_000)",
        "def TypeError.new(*) = loop {}; note(1)",
    ];
    each_tier(|vm, _| {
        vm.set_time_limit(Some(Duration::from_secs(60))).unwrap();
        for source in endless {
            assert_yields(vm, source, 10);
        }
    });
}

#[test]
fn slices_do_not_change_a_result() {
    let source = "
        numbers = Array.new(200_000) { it * 7919 % 100_003 }.sort
        [numbers.each_slice(1000).sum(&:first), (7**200_000).to_s.sum, ('ab' * 200_000).scan(/a(?=b)/).size]
    ";
    each_tier(|vm, _| {
        vm.set_time_slice(Duration::ZERO);
        assert_eq!(eval::<Vec<i64>>(vm, source), vm.eval::<Vec<i64>>(source).unwrap());
    });
}

#[test]
fn a_plain_host_function_stays_on_its_thread() {
    each_tier(|vm, _| {
        let busy = "stop = Time.now + 0.02; nil until Time.now > stop";
        assert_eq!(eval::<i64>(vm, &format!("plainly {{ {busy}; sleep 0.01; 1 }}")), 1);
        let beside =
            format!("t = Thread.new {{ plainly {{ sleep 0.05; 2 }} }}; Thread.pass; {busy}; later(1) + t.value");
        assert_eq!(eval::<i64>(vm, &beside), 3);
    });
}

#[tokio::test]
async fn a_busy_script_shares_one_thread_with_other_tasks() {
    let (mut vm, is_told) = (Vm::new().unwrap(), Arc::new(AtomicBool::new(false)));
    let seen = is_told.clone();
    vm.define_function("told?", move |_, ()| Ok(seen.load(SeqCst))).unwrap();
    vm.set_time_limit(Some(Duration::from_secs(60))).unwrap();
    tokio::spawn(async move { is_told.store(true, SeqCst) });
    vm.eval_async::<()>("nil until told?").await.unwrap();
}

#[test]
fn sleeping_suspends_the_call() {
    each_tier(|vm, _| {
        assert_yields(vm, "sleep", 1);
        assert_yields(vm, "loop { sleep 0.001 }", 5);
        assert!(eval::<bool>(vm, "start = Time.now; sleep 0.02; Time.now - start >= 0.02"));
    });
}

#[test]
fn a_socket_wakes_the_task() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let (mut vm, log) = furnish(Vm::builder().grant_host("127.0.0.1", port..=port)).unwrap();
    vm.set_time_slice(Duration::MAX);
    let source = format!("require 'socket'; s = TCPSocket.new('127.0.0.1', {port}); note 'open'; s.gets");
    let (executor, mut call) = (Executor::new(), pin!(vm.eval_async::<String>(&source)));
    assert!(executor.run_until(call.as_mut(), || log.take() == "open;").is_pending());
    server.accept().unwrap().0.write_all(b"hello\n").unwrap();
    executor.wait();
    assert!(matches!(executor.run_until(call, || false), Poll::Ready(Ok(line)) if line == "hello\n"));
}

#[test]
fn a_profile_follows_the_call_from_thread_to_thread() {
    let (mut vm, _) = furnish(Vm::builder()).unwrap();
    vm.set_time_slice(Duration::from_millis(20));
    vm.start_profile(ProfileMode::Cpu).unwrap();
    eval::<()>(&mut vm, "later(1)\nstop = Time.now + 0.3; nil until Time.now > stop");
    assert_eq!(vm.stop_profile().unwrap().lines()[0].line, 2);
}
