//! What embedding costs. Name the parts to run, or none for all:
//!
//! ```sh
//! cargo bench -p lazuli-bench --features mlua --bench embedding -- calls async tenants start warm crowd
//! ```

#[path = "embedding/futures.rs"]
mod futures;
#[path = "embedding/warm.rs"]
mod warm;

use std::hint::black_box;
use std::time::{Duration, Instant};

use lazuli::{Block, ErrorKind, JitOptions, Result, Value, Vm};

type Part = fn() -> Result<()>;

const PARTS: &[(&str, Part)] = &[
    ("calls", calls),
    ("async", futures::calls),
    ("tenants", futures::tenants),
    ("start", start),
    ("warm", warm::warm),
    ("crowd", warm::crowd),
    ("churn", churn),
    ("memory", memory),
    ("threads", threads),
    ("deadlines", deadlines),
];

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    if let Some(unknown) = chosen.iter().find(|word| PARTS.iter().all(|(name, _)| name != word)) {
        return Err(lazuli::Error::host(format!("there is no part named {unknown}")));
    }
    PARTS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name)).try_for_each(|it| it.1())
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let (start, result) = (Instant::now(), work());
    (start.elapsed(), result)
}

const CALLS: i64 = 1_000_000;

/// `work` makes `CALLS` calls that each add one, and gives the sum. The best of nine rounds counts.
fn show_calls(title: &str, work: impl Fn() -> i64) {
    let best = (0..9).map(|_| timed(&work)).inspect(|it| assert_eq!(it.1, CALLS)).map(|it| it.0).min();
    println!("{title:44}{:6.1} ns", best.unwrap_or_default().as_nanos() as f64 / CALLS as f64);
}

fn repeated(step: impl Fn(i64) -> i64) -> impl Fn() -> i64 {
    move || (0..CALLS).fold(0, |sum, _| step(black_box(sum)))
}

fn calls() -> Result<()> {
    let vm = Vm::new()?;
    vm.define_function("host_add", |_, (a, b): (i64, i64)| Ok(a + b))?;
    vm.define_function("host_size", |_, text: String| Ok(text.len()))?;
    let add: Value = vm.eval("def add(a, b) = a + b; ->(a, b) { a + b }")?;
    show_calls("Lazuli: host to script, by handle", repeated(|sum| vm.call_proc(&add, (sum, 1)).unwrap()));
    show_calls("Lazuli: host to script, by name", repeated(|sum| vm.call_function("add", (sum, 1)).unwrap()));
    for (kind, step) in [("integers", "host_add(sum, 1)"), ("a string", "sum + host_size(text)")] {
        let run: Value = vm.eval(&format!("->(n, text) {{ sum = 0; n.times {{ sum = {step} }}; sum }}"))?;
        show_calls(&format!("Lazuli: script to host, {kind}"), || vm.call_proc(&run, (CALLS, "x")).unwrap());
    }
    vm.set_time_limit(Some(Duration::from_secs(1)))?;
    show_calls("Lazuli: host to script, with a time limit", repeated(|sum| vm.call_proc(&add, (sum, 1)).unwrap()));
    #[cfg(feature = "mlua")]
    lua_calls().expect("the Lua programs run");
    Ok(())
}

#[cfg(feature = "mlua")]
fn lua_calls() -> mlua::Result<()> {
    use mlua::{Function, ObjectLike};
    let lua = mlua::Lua::new();
    let globals = lua.globals();
    globals.set("host_add", lua.create_function(|_, (a, b): (i64, i64)| Ok(a + b))?)?;
    globals.set("host_size", lua.create_function(|_, text: String| Ok(text.len()))?)?;
    let add: Function = lua.load("function add(a, b) return a + b end; return add").eval()?;
    show_calls("mlua: host to script, by handle", repeated(|sum| add.call((sum, 1)).unwrap()));
    show_calls("mlua: host to script, by name", repeated(|sum| globals.call_function("add", (sum, 1)).unwrap()));
    for (kind, step) in [("integers", "host_add(sum, 1)"), ("a string", "sum + host_size(text)")] {
        let source =
            format!("return function(n, text) local sum = 0; for _ = 1, n do sum = {step} end; return sum end");
        let run: Function = lua.load(source).eval()?;
        show_calls(&format!("mlua: script to host, {kind}"), || run.call((CALLS, "x")).unwrap());
    }
    Ok(())
}

fn started() -> Result<Vm> {
    let vm = Vm::new()?;
    assert_eq!(vm.eval::<i64>("1 + 1")?, 2);
    Ok(vm)
}

fn start() -> Result<()> {
    let round = |_| {
        let (time, vm) = timed(started);
        vm.map(|_| time)
    };
    let mut times = (0..1000).map(round).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!("a new VM and 1 + 1: median {} us", times[500].as_micros());
    Ok(())
}

fn footprint() -> Result<String> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim();
    let mappings = std::fs::read_to_string("/proc/self/maps")?.lines().count();
    Ok(format!("{} resident, {} threads, {mappings} mappings", field("VmRSS:"), field("Threads:")))
}

fn memory() -> Result<()> {
    let live = (0..1000).map(|_| started()).collect::<Result<Vec<_>>>()?;
    println!("{} live VMs: {}", live.len(), footprint()?);
    Ok(())
}

fn churn() -> Result<()> {
    let mut eager = JitOptions::default();
    eager.eager = true;
    for count in 1..=10_000 {
        let vm = Vm::builder().jit(eager.clone()).build()?;
        vm.eval::<()>("def twice(n) = n * 2; twice(twice(twice(twice(twice(twice(1))))))")?;
        assert!(vm.jit_counters()["compiled_iseq_count"] > 0);
        drop(vm);
        if [100, 1000, 10_000].contains(&count) {
            println!("after {count} VMs with compiled code: {}", footprint()?);
        }
    }
    Ok(())
}

/// How often `count` VMs, each on a thread of its own, run a warm benchmark in a second.
fn throughput(source: &str, count: usize) -> Result<f64> {
    let ready = std::sync::Barrier::new(count);
    let work = || {
        let vm = Vm::builder().loader(|name| Ok((name == "harness").then(String::new))).build()?;
        vm.define_function("run_benchmark", |_, Block(block): Block| Ok(block))?;
        let block: Result<Value> = vm.eval(source);
        let rate = |seconds| {
            let (start, mut runs) = (Instant::now(), 0.0);
            while start.elapsed().as_secs() < seconds {
                vm.call_proc::<()>(block.as_ref().map_err(Clone::clone)?, ())?;
                runs += 1.0;
            }
            Result::<f64>::Ok(runs / start.elapsed().as_secs_f64())
        };
        let warm = rate(1);
        ready.wait();
        warm.and_then(|_| rate(2))
    };
    std::thread::scope(|threads| {
        let workers: Vec<_> = (0..count).map(|_| threads.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("no worker panics")).sum()
    })
}

fn threads() -> Result<()> {
    for name in ["raytracer", "regexp_match"] {
        let source = std::fs::read_to_string(format!("{}/programs/{name}.rb", env!("CARGO_MANIFEST_DIR")))?;
        let mut best = [0.0_f64; 2];
        for index in [0, 1].repeat(3) {
            best[index] = best[index].max(throughput(&source, index + 1)?);
        }
        println!("{name}: two VMs do {:.2} times the work of one", best[1] / best[0]);
    }
    Ok(())
}

/// Looks at all that it is given, since the script that writes too much would end at once on `io::sink`.
struct Reader;

impl std::io::Write for Reader {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        black_box(bytes.iter().max());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// How long after its deadline each runaway script of the tests returns.
fn deadlines() -> Result<()> {
    let table = include_str!("../../vm/tests/embedding/runaways.tsv");
    let mut worst = Vec::new();
    for (name, source) in table.lines().filter_map(|line| line.strip_prefix("time\t")?.split_once('\t')) {
        let delay = |limit| {
            let vm = Vm::builder().memory_limit(64 << 20).stdout(Reader).time_limit(limit).build()?;
            let (time, outcome) = timed(|| vm.eval::<()>(source));
            assert_eq!(outcome.map_err(|it| it.kind()), Err(ErrorKind::TimeLimit), "{name}");
            Ok(time.saturating_sub(limit).as_secs_f64() * 1e3)
        };
        let mut delays =
            [20, 45, 70, 95, 120].map(Duration::from_millis).map(delay).into_iter().collect::<Result<Vec<_>>>()?;
        delays.sort_by(f64::total_cmp);
        println!("{name:20} median {:6.2} ms late, at most {:6.2}", delays[2], delays[4]);
        worst.push(delays[4]);
    }
    worst.sort_by(f64::total_cmp);
    let (count, timely) = (worst.len(), worst.iter().filter(|&&it| it <= 10.0).count());
    println!("{timely} of {count} always stop within 10 ms; the slowest took {:.2} ms", worst[count - 1]);
    Ok(())
}
