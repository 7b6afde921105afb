//! Profiles that a host or a guest takes.

use std::time::Duration;

use lazuli::{ErrorKind, Grant, ProfileMode, Vm};

use crate::{assert_raises, each_tier, failure, scratch};

/// Keeps the given line busy.
fn busy(line: usize) -> String {
    let cpu = "Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)";
    format!("{}stop = {cpu} + 0.05; 1000.times {{ }} while {cpu} < stop", "\n".repeat(line - 1))
}

fn hot_lines(vm: &Vm) -> Vec<i32> {
    let lines = vm.stop_profile().unwrap().lines().into_iter();
    let mut numbers: Vec<_> = lines.filter(|it| it.weight > 20_000_000).map(|it| it.line).collect();
    numbers.sort_unstable();
    numbers
}

#[test]
fn each_vm_has_its_own_profile_on_whichever_thread_it_runs() {
    let workers = [2, 5].map(|line| {
        std::thread::spawn(move || {
            let vm = Vm::new().unwrap();
            vm.start_profile(ProfileMode::Cpu).unwrap();
            vm.eval::<()>(&busy(line)).unwrap();
            let moved = std::thread::spawn(move || vm.eval::<()>(&busy(line + 1)).map(|()| vm));
            hot_lines(&moved.join().unwrap().unwrap())
        })
    });
    assert_eq!(workers.map(|worker| worker.join().unwrap()), [[2, 3], [5, 6]]);
}

#[test]
fn a_host_function_may_start_and_stop_one() {
    each_tier(|vm| {
        vm.define_function("start", |vm, (): ()| vm.start_profile(ProfileMode::Cpu))?;
        vm.define_function("finish", |vm, (): ()| Ok(hot_lines(vm)))?;
        assert_eq!(vm.eval::<Vec<i32>>(&format!("{}; start{}; finish", busy(1), busy(3)))?, [3]);
        assert!(vm.stop_profile().is_none());
        Ok(())
    });
}

#[test]
fn a_host_function_that_blocks_is_wall_time() {
    let vm = Vm::new().unwrap();
    let nap = |_: &Vm, (): ()| {
        std::thread::sleep(Duration::from_millis(100));
        Ok(())
    };
    vm.define_function("nap", nap).unwrap();
    vm.start_profile(ProfileMode::Wall).unwrap();
    assert!(vm.start_profile(ProfileMode::Cpu).is_err());
    vm.eval::<()>("1\nnap").unwrap();
    let hottest = vm.stop_profile().unwrap().lines().remove(0);
    assert!(hottest.line == 2 && hottest.builtin.is_some_and(|it| it.ends_with("nap")));
}

#[test]
fn a_script_needs_the_grant_for_files() {
    let path = scratch("profile").join("out.html");
    let source = format!("Lazuli.profile({path:?}) {{ 42 }}");
    assert_raises(&Vm::new().unwrap(), &source, "SecurityError", "the host does not grant Files");
    assert!(!path.exists());
    assert_eq!(Vm::builder().grant(Grant::Files).build().unwrap().eval::<i64>(&source).unwrap(), 42);
    assert!(std::fs::read_to_string(path).unwrap().starts_with("<!doctype html>"));
}

#[test]
fn a_script_cannot_have_a_file_read_by_naming_it_as_its_own() {
    let path = scratch("profile_source").join("private.txt");
    std::fs::write(&path, "not for scripts").unwrap();
    let (vm, mut page) = (Vm::new().unwrap(), Vec::new());
    vm.start_profile(ProfileMode::Allocations).unwrap();
    vm.eval::<()>(&format!("eval('100.times {{ ?x * 99_999 }}', nil, {path:?})")).unwrap();
    vm.stop_profile().unwrap().write_html(&mut page).unwrap();
    let page = String::from_utf8(page).unwrap();
    assert!(page.contains("private.txt") && !page.contains("not for scripts"));
}

#[test]
fn one_that_a_limit_ends_or_a_script_abandons_does_no_harm() {
    let path = scratch("profile_abandoned").join("out.json");
    let vm = Vm::builder().grant(Grant::Files).build().unwrap();
    vm.set_time_limit(Some(Duration::from_millis(50))).unwrap();
    assert_eq!(failure(&vm, &format!("Lazuli.profile({path:?}) {{ loop {{ }} }}")).kind(), ErrorKind::TimeLimit);
    vm.set_time_limit(None).unwrap();
    vm.eval::<()>(&format!(
        "Fiber.new {{ Lazuli.profile({path:?}, mode: :wall) {{ Fiber.yield }} }}.resume; Thread.new {{ sleep }}"
    ))
    .unwrap();
    std::thread::spawn(move || vm.eval::<()>(&format!("GC.start; {}", busy(1)))).join().unwrap().unwrap();
}
