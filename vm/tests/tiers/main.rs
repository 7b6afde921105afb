//! Calls each core method cold, in a VM with no JIT, and hot, from compiled code, and compares what came of it: the
//! result, the receiver, what the block was given, `$~` and `$_`.
//!
//! `LAZULI_TIERS=String` chooses the receivers whose source contains that text.

use std::time::Duration;

use lazuli::{Builder, Bytes, JitOptions, Vm};

/// Enough for a probe to be compiled, to meet a failed guess, and to be compiled again.
const HOT_ROUNDS: usize = 8;

/// A line for each call that was made: its source, a tab, and what came of the last of its rounds.
fn transcript(builder: Builder, rounds: usize) -> (Vec<String>, u64) {
    let builder = builder.time_limit(Duration::from_secs(600)).stdout(std::io::sink()).stderr(std::io::sink());
    let vm = builder.build().expect("a VM starts");
    let driver = vm.compile(include_str!("driver.rb"), "driver.rb").expect("the driver compiles");
    vm.run::<()>(&driver).expect("the driver loads");
    let chosen = std::env::var("LAZULI_TIERS").unwrap_or_default();
    let text: Bytes = vm.call_function("transcript", (chosen, rounds)).expect("every call ends");
    let lines = String::from_utf8_lossy(&text.0).lines().map(String::from).collect();
    (lines, vm.global("$compiled_probes").expect("the driver counts"))
}

#[test]
fn core_methods_do_the_same_cold_and_hot() {
    let mut jit = JitOptions::default();
    (jit.threads, jit.call_threshold, jit.promotion_threshold, jit.verify) = (0, 3, 0, true);
    let ((cold, _), (hot, compiled)) = std::thread::scope(|scope| {
        let cold = scope.spawn(|| transcript(Vm::builder().no_jit(), 1));
        let hot = transcript(Vm::builder().jit(jit), HOT_ROUNDS);
        (cold.join().expect("the cold run ends"), hot)
    });
    eprintln!("{} calls, {compiled} of them from compiled code", hot.len());

    let differing = cold.iter().zip(&hot).filter(|(cold, hot)| cold != hot);
    let shown: Vec<_> = differing.take(20).map(|(cold, hot)| format!("cold: {cold}\nhot:  {hot}\n")).collect();
    assert!(shown.is_empty(), "{}", shown.join("\n"));
    assert_eq!(cold.len(), hot.len());
    assert!(!hot.is_empty() && compiled == hot.len() as u64, "only {compiled} of {} were compiled", hot.len());
}
