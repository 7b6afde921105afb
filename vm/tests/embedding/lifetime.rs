//! Dropping a VM gives everything back.

use lazuli::{Grant, Result};

use crate::{scratch, tiers};

/// The process's mappings, descriptors, and resident pages.
fn footprint() -> Result<[usize; 3]> {
    let resident = std::fs::read_to_string("/proc/self/statm")?.split(' ').nth(1).unwrap().parse().unwrap();
    Ok([
        std::fs::read_to_string("/proc/self/maps")?.lines().count(),
        std::fs::read_dir("/proc/self/fd")?.count(),
        resident,
    ])
}

#[test]
#[ignore = "it needs a process of its own, which the next test starts"]
fn churn() -> Result<()> {
    let file = scratch("churn").join("log");
    let round = |_| {
        let [.., eager] = tiers();
        let vm = eager.grant(Grant::Files).time_limit(std::time::Duration::from_secs(120)).build()?;
        vm.set_global("$path", file.to_str())?;
        vm.eval::<()>(
            "($file = File.open($path, 'w')).print 'buffered'; IO.sysopen($path); $pipe = IO.pipe; $text = 'x' * 999_999
             9.times { 'abc' =~ /b+/ }; $fiber = Fiber.new { Fiber.yield }.tap(&:resume); Thread.new { sleep }; Thread.pass",
        )?;
        assert!(vm.jit_counters()["compiled_iseq_count"] > 0);
        drop(vm);
        assert_eq!(std::fs::read(&file)?, b"buffered");
        Result::<()>::Ok(())
    };
    (0..20).try_for_each(round)?;
    let before = footprint()?;
    (0..100).try_for_each(round)?;
    let after = footprint()?;
    assert!(
        after[0] <= before[0] + 20 && after[1] == before[1] && after[2] <= before[2] + 1000,
        "{before:?} {after:?}"
    );
    Ok(())
}

#[test]
fn dropped_vms_leave_no_mappings_files_or_memory() -> Result<()> {
    let run = std::process::Command::new(std::env::current_exe()?).args(["--ignored", "lifetime::churn"]).output()?;
    let report = String::from_utf8_lossy(&run.stdout);
    assert!(run.status.success() && report.contains("1 passed"), "{report}");
    Ok(())
}
