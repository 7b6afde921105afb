//! What VMs hold of the process while they wait. Each check has a process of its own, since it looks at all of that.

use std::time::{Duration, Instant};

use lazuli::{ErrorKind, JitOptions, Result, Vm};

use crate::{failure, tiers};

fn run_alone(test: &str) -> Result<()> {
    let run = std::process::Command::new(std::env::current_exe()?).args(["--ignored", "--exact", test]).output()?;
    let report = String::from_utf8_lossy(&run.stdout);
    assert!(run.status.success() && report.contains("1 passed"), "{report}");
    Ok(())
}

/// The names of the threads that Lazuli has started.
fn threads() -> Result<Vec<String>> {
    let name = |task: std::fs::DirEntry| std::fs::read_to_string(task.path().join("comm")).ok();
    Ok(std::fs::read_dir("/proc/self/task")?.flatten().filter_map(name).filter(|it| it.starts_with("lazuli")).collect())
}

fn wait_until_no_thread_is_left() -> Result<()> {
    let patience = Instant::now() + Duration::from_secs(60);
    while !threads()?.is_empty() {
        assert!(Instant::now() < patience, "{:?}", threads()?);
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

/// The process's address space and its resident memory, in MiB.
fn sizes() -> Result<[usize; 2]> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    Ok(["VmSize:", "VmRSS:"].map(|name| field(name).map(|kib: usize| kib >> 10).unwrap()))
}

#[test]
#[ignore = "it needs a process of its own, which the next test starts"]
fn crowd() -> Result<()> {
    let limit = libc::rlimit { rlim_cur: 16_000_000_000, rlim_max: 16_000_000_000 };
    // SAFETY: the call only reads the limit.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    let mut waiting = JitOptions::default();
    (waiting.threads, waiting.call_threshold) = (0, 10);
    let start = |_| {
        let vm = Vm::builder().jit(waiting.clone()).time_limit(Duration::from_secs(120)).build()?;
        vm.eval::<()>("def twice(n) = n * 2; 20.times { twice(it) }")?;
        assert!(vm.jit_counters()["compiled_iseq_count"] > 0);
        Ok(vm)
    };
    for vm in &(0..1000).map(start).collect::<Result<Vec<_>>>()? {
        assert_eq!(vm.call_function::<i64>("twice", 21)?, 42);
    }
    Ok(())
}

#[test]
fn a_thousand_vms_with_compiled_code_fit_in_16_gb_of_address_space() -> Result<()> {
    run_alone("idle::crowd")
}

#[test]
#[ignore = "it needs a process of its own, which the next test starts"]
fn rest() -> Result<()> {
    let [.., eager] = tiers();
    let vm = eager.time_limit(Duration::from_secs(3)).build()?;
    let takes_turns = "done = false; Thread.new { done = true }; nil until done";
    vm.eval::<()>(takes_turns)?;
    vm.set_time_limit(None)?;
    vm.eval::<()>("$all = Array.new(1000) { Array.new(300) { [] } }; GC.start")?;
    assert!(!threads()?.is_empty());
    wait_until_no_thread_is_left()?;

    // Each comes back when it is needed.
    let compiled = vm.jit_counters()["compiled_iseq_count"];
    vm.eval::<()>(&format!("{takes_turns}; GC.start; def twice(n) = n * 2; 20.times {{ twice(it) }}"))?;
    assert!(vm.jit_counters()["compiled_iseq_count"] > compiled);
    vm.set_time_limit(Some(Duration::from_millis(20)))?;
    assert_eq!(failure(&vm, "loop {}").kind(), ErrorKind::TimeLimit);
    vm.set_time_limit(None)?;

    // A Ruby thread that sleeps keeps the timer until the host lets go of it, and still wakes a busy script later.
    vm.eval::<()>("Thread.new { sleep 3600 }; Thread.new { sleep 0.5; $has_woken = true }; Thread.pass")?;
    vm.release_memory()?;
    wait_until_no_thread_is_left()?;
    vm.set_time_limit(Some(Duration::from_secs(60)))?;
    vm.eval("nil until $has_woken")
}

#[test]
fn an_idle_vm_holds_no_thread() -> Result<()> {
    run_alone("idle::rest")
}

#[test]
#[ignore = "it needs a process of its own, which the next test starts"]
fn release() -> Result<()> {
    let work = "def dive(depth) = depth == 0 ? 0 : dive(depth - 1) + 1
        begin; dive(10**6); rescue SystemStackError; end
        Array.new(20) { Fiber.new { Fiber.yield }.tap(&:resume) }.each(&:resume)
        Array.new(count) { 'x' * 1000 }.size";
    let run = |vm: &Vm, count: usize| vm.eval::<usize>(&format!("count = {count}; {work}"));
    // This brings in the pages of Lazuli's own code.
    run(&Vm::builder().no_jit().build()?, 10_000)?;

    let vm = Vm::builder().no_jit().build()?;
    vm.eval::<()>("$kept = 'kept' * 100")?;
    let before = sizes()?;
    assert_eq!(run(&vm, 30_000)?, 30_000);
    let busy = sizes()?;
    vm.release_memory()?;
    let after = sizes()?;
    assert!(busy[0] > before[0] + 80 && busy[1] > before[1] + 30, "{before:?} {busy:?}");
    assert!(after[0] <= before[0] + 8 && after[1] <= before[1] + 3, "{before:?} {after:?}");
    assert_eq!((vm.eval::<usize>("$kept.size")?, run(&vm, 1000)?), (400, 1000));
    Ok(())
}

#[test]
fn a_vm_gives_its_memory_back_on_request() -> Result<()> {
    run_alone("idle::release")
}

#[test]
fn memory_can_be_released_in_the_middle_of_a_script() {
    crate::each_tier(|vm| {
        vm.define_function("release", |vm, (): ()| vm.release_memory())?;
        let source = "def dive(depth) = depth == 0 ? (release; '') : depth.to_s[-1] + dive(depth - 1)
            inner = Fiber.new { 'a1b2'.gsub(/\\d/) { dive(it.to_i) } }.resume
            [inner, dive(500).size, Thread.new { dive(3) }.value].inspect";
        assert_eq!(vm.eval::<String>(source)?, r#"["a1b21", 500, "321"]"#);
        Ok(())
    });
}
