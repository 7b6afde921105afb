//! Whether samples land where the time or the memory went.

use crate::{TIERS, line_shares, profile, weight};

#[test]
fn a_known_split_of_cpu_time_is_found_in_each_tier() {
    let program = "TEXT = 'abc' * 200_000
        def arithmetic = (i = x = 0; x = (x * 31 + i) % 1009 while (i += 1) < 20_000)
        def builtin = TEXT.count('b-c')
        def allocation = 2000.times { $kept = [it, it.to_s] }
        spent = [0, 0, 0]
        10.times do
          times = [cpu]
          for_cpu(0.05) { arithmetic }; times << cpu
          for_cpu(0.03) { builtin }; times << cpu
          for_cpu(0.02) { allocation }; times << cpu
          3.times { spent[it] += times[it + 1] - times[it] }
        end
        puts spent.map { 100 * it / spent.sum }";
    for (tier, flags) in TIERS {
        let (samples, printed) = profile(&format!("split_{tier}"), flags, program);
        let found = ["Object#arithmetic", "Object#builtin", "Object#allocation"]
            .map(|name| weight(&samples, |it| it.has(name)));
        for (weight, expected) in found.iter().zip(printed.lines()) {
            let share = 100.0 * weight / found.iter().sum::<f64>();
            assert!((share - expected.parse::<f64>().unwrap()).abs() < 5.0, "{tier}: {found:?}, not {printed}");
        }
        let in_tier = weight(&samples, |it| {
            it.frames.first().is_some_and(|it| it.name == "Object#arithmetic" && it.tier == tier)
        });
        assert!(in_tier > 0.8 * found[0], "{tier}: {in_tier} of {found:?}");
    }
}

#[test]
fn a_loop_without_calls_is_charged_to_its_slow_line_and_not_to_its_poll() {
    let program = format!(
        "def spin(x)
          i = 0
          while i < 5000
            i += 1
            {}
          end
          x
        end
        for_cpu(0.4) {{ $kept = spin(7) }}",
        "x = (x * 31 + i) % (i + 1009); ".repeat(12)
    );
    for (tier, flags) in TIERS {
        let shares = line_shares(&format!("loop_{tier}"), flags, &program);
        assert!(shares[&6] > 70.0, "{tier}: {shares:?}");
    }
}

#[test]
fn a_builtin_that_saves_no_pc_is_charged_to_its_own_line() {
    let program = "A, B = Array.new(2) { 'x' * 2_000_000 }
        def same(one, other)
          count = 1
          count += 1 if one == other
          count + 1
        end
        for_cpu(0.4) { $kept = same(A, B) }";
    for (tier, flags) in TIERS {
        let shares = line_shares(&format!("leaf_{tier}"), flags, program);
        assert!(shares[&5] > 60.0, "{tier}: {shares:?}");
    }
}

#[test]
fn a_collection_is_charged_to_the_allocation_that_made_it_due() {
    let program = "def litter = ($kept[($next += 1) % 50_000] = ['x' * 40, 'y' * 40])
        def innocent = (i = 0; i += 1 while i < 3)
        $kept, $next = [], 0
        for_cpu(0.6) { 100.times { litter; innocent } }";
    for (tier, flags) in TIERS {
        let (samples, _) = profile(&format!("collector_{tier}"), flags, program);
        let collecting = weight(&samples, |it| it.has("(collector)"));
        let blamed = weight(&samples, |it| it.has("(collector)") && it.has("Object#litter"));
        assert!(blamed > 0.7 * collecting, "{tier}: {blamed} of {collecting}");
    }
}

#[test]
fn allocations_of_one_size_in_a_fixed_rhythm_get_their_true_shares() {
    let program = "def make(n)
          $a = [n, 1]
          $b = [n, 2]; $c = [n, 3]; $d = [n, 4]
        end
        300_000.times { make(it) }";
    for (tier, flags) in TIERS {
        let shares =
            line_shares(&format!("rhythm_{tier}"), &[flags, &["--profile-mode=allocations"]].concat(), program);
        assert!((shares[&3] - 25.0).abs() < 5.0 && (shares[&4] - 75.0).abs() < 5.0, "{tier}: {shares:?}");
    }
}

#[test]
fn the_bytes_of_a_profile_are_those_that_were_allocated() {
    let (samples, _) =
        profile("bytes", &["--profile-mode=allocations"], "def big = 'x' * 1_000_000\n100.times { big }");
    let bytes = weight(&samples, |it| it.has("Object#big"));
    assert!((1e8..1.1e8).contains(&bytes), "{bytes}");
}

#[test]
fn inlined_frames_are_there_and_marked() {
    let program = "def inner(x) = (x * 31 + 7) % 1009 * x % 997 * x % 991\ndef outer(x) = inner(x) + 1
        for_cpu(0.3) { x = 1; 10_000.times { x = outer(x) } }";
    let (samples, _) = profile("inlined", TIERS[2].1, program);
    let is_inlined = |it: &crate::Sample| matches!(&it.frames[..], [inner, outer, ..] if inner.name == "Object#inner" && inner.is_inlined && outer.name == "Object#outer");
    assert!(weight(&samples, is_inlined) > 0.4 * weight(&samples, |_| true));
}

const WAITS: &str = "def nap = sleep(0.3)
    def stuck = Queue.new.pop
    def busy = for_cpu(0.1) {}
    Thread.new { Thread.current.name = 'never woken'; stuck }
    Thread.pass
    Thread.new { busy }.join
    Fiber.new { nap }.resume";

#[test]
fn wall_time_has_the_waits_of_each_thread() {
    let (samples, _) = profile("wall", &["--profile-mode=wall"], WAITS);
    let waited = |thread: &str, name| weight(&samples, |it| it.thread == thread && it.has(name) && it.has("(waiting)"));
    assert!(waited("main", "Object#nap") > 290.0 && waited("main", "Thread#join") > 90.0);
    assert!(waited("never woken", "Object#stuck") > 390.0);
    assert!(weight(&samples, |it| it.thread == "unnamed threads" && it.has("Object#busy")) > 80.0);
}

#[test]
fn cpu_time_has_no_waits() {
    let (samples, _) = profile("cpu", &[], WAITS);
    assert!(weight(&samples, |it| it.has("Object#nap") || it.has("Object#stuck")) < 20.0);
    assert!(weight(&samples, |it| it.has("Object#busy")) > 80.0);
}

#[test]
fn wall_time_has_the_fibers_that_wait_for_a_scheduler() {
    let program = "class Turns
          def initialize = @due = []
          def fiber(&) = Fiber.new(blocking: false, &).tap(&:resume)
          def kernel_sleep(time) = (@due << [time, Fiber.current]; Fiber.yield)
          def close = @due.each { |time, fiber| sleep(time); fiber.resume }
          %i[block unblock io_wait fiber_interrupt].each { |name| define_method(name) { |*| raise name.to_s } }
        end
        def first = sleep(0.1)
        def second = sleep(0.1)
        Fiber.set_scheduler(Turns.new)
        Fiber.schedule { first }
        Fiber.schedule { second }";
    let (samples, _) = profile("fibers", &["--profile-mode=wall"], program);
    let [first, second] = ["Object#first", "Object#second"].map(|name| weight(&samples, |it| it.has(name)));
    assert!(first > 95.0 && second > first + 90.0, "{first} and {second}");
}

#[test]
fn sampling_survives_switches_exits_collections_and_deep_stacks() {
    let program = "def deep(n) = n == 0 ? (1..30).map(&:to_s).size : deep(n - 1)
        threads = Array.new(2) { Thread.new { loop { Fiber.new { Fiber.yield deep(3) }.resume; Thread.pass } } }
        for_cpu(0.5) do
          eval('Class.new { def go = [1, 2].each.next + (Integer(\"x\") rescue 0) }').new.then { |it| 8.times { |_| it.go } }
          deep(1500)
          Thread.pass
        end";
    for mode in ["cpu", "wall", "allocations"] {
        let flags = [
            "--jit-eager",
            "--jit-exit-every=13",
            "--gc-stress=3000",
            "--gc-verify",
            &format!("--profile-mode={mode}"),
        ];
        let (samples, _) = profile(&format!("stress_{mode}"), &flags, program);
        assert!(samples.iter().any(|it| it.has("Object#deep")), "{mode}");
        assert!(samples.iter().all(|it| it.frames.len() < 10_000), "{mode}");
    }
}
