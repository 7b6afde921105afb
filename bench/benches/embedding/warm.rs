//! What a tenant's VM costs: to start with its libraries, and to keep.

use std::time::Duration;

use lazuli::{JitOptions, Result, Vm};

use crate::timed;

const LIBRARIES: &str = "%w[json yaml date erb bigdecimal time].each { require it }";
const FIRST_USE: &str = r#"
    order = YAML.safe_load("price: '19.99'\nday: '2026-03-01'")
    line = ERB.new("<%= price.to_s('F') %> on <%= day %>")
      .result_with_hash(price: BigDecimal(order["price"]) * 3, day: Date.parse(order["day"]) + 1)
    JSON.generate([line, Time.iso8601("2026-03-01T12:00:00Z").hour])
"#;
const COUNT: usize = 1000;

/// A field of the process's status, in KiB if it is a size.
fn status(name: &str) -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    Ok(value.expect("Linux has the field"))
}

fn median(mut times: Vec<Duration>) -> u128 {
    times.sort();
    times[times.len() / 2].as_micros()
}

/// Makes `count` VMs that all stay alive, so each has to get its memory from the system.
fn show_kept(title: &str, count: usize, start: impl Fn() -> Result<Vm>) -> Result<Vec<Vm>> {
    let before = status("VmRSS:")?;
    let (times, vms): (Vec<_>, Vec<_>) = (0..count).map(|_| timed(&start)).unzip();
    let size = status("VmRSS:")?.saturating_sub(before) / count;
    println!("{title}, {count} kept alive: median {} us and {size} KiB each", median(times));
    vms.into_iter().collect()
}

pub fn warm() -> Result<()> {
    let template = Vm::new()?.prepare(|vm| vm.eval(LIBRARIES))?;
    let warm = || Vm::new().and_then(|vm| vm.warm_up(&template).map(|()| vm));
    let cold = || Vm::new().and_then(|vm| vm.eval(LIBRARIES).map(|()| vm));

    let times = (0..COUNT).map(|_| timed(warm)).map(|(time, vm)| vm.map(|_| time)).collect::<Result<_>>()?;
    println!("a warm VM with six libraries, each dropped before the next: median {} us", median(times));
    let tenants = show_kept("a warm VM with six libraries", COUNT, warm)?;
    let _cold = show_kept("the same without a template", COUNT / 10, cold)?;

    let first_use = |vm: &Vm| {
        let (time, answer) = timed(|| vm.eval::<String>(FIRST_USE));
        assert_eq!(answer?, r#"["59.97 on 2026-03-02",12]"#);
        Ok(time)
    };
    let times = tenants.iter().map(first_use).collect::<Result<_>>()?;
    println!("a warm VM's first script, which uses all six: median {} us", median(times));
    Ok(())
}

/// VMs that have compiled code and made garbage, and are then idle.
pub fn crowd() -> Result<()> {
    let show = |title: &str| {
        let (size, resident, threads) = (status("VmSize:")? >> 10, status("VmRSS:")? >> 10, status("Threads:")?);
        println!("{title}: {size} MiB of address space, {resident} MiB resident, {threads} threads");
        Ok(())
    };
    let mut waiting = JitOptions::default();
    waiting.threads = 0;
    let start = |_| {
        let vm = Vm::builder().jit(waiting.clone()).build()?;
        vm.eval::<()>("def label(n) = \"item #{n}\"; 100_000.times { label(it) }")?;
        assert!(vm.jit_counters()["compiled_iseq_count"] > 0);
        Ok(vm)
    };
    let vms = (0..COUNT).map(start).collect::<Result<Vec<_>>>()?;
    show(&format!("{COUNT} VMs with compiled code"))?;
    vms.iter().try_for_each(Vm::release_memory)?;
    std::thread::sleep(Duration::from_secs(3));
    show("after release_memory and three idle seconds")
}
