//! Reads the collector's flags, and prints its counters.

use std::io::Write;

use lazuli_interp::Cx;

/// The value of `--gc-stress` or `--gc-threads`.
pub fn parse_count(name: &str, value: Option<&str>) -> Result<usize, String> {
    let count = value.and_then(|count| count.parse().ok()).filter(|&count| count > 0);
    count.ok_or_else(|| format!("--{name} needs a positive number, as in --{name}=4"))
}

/// The value of `--max-heap`: bytes, or with a suffix KiB, MiB or GiB.
pub fn parse_size(value: Option<&str>) -> Result<usize, String> {
    let text = value.unwrap_or_default().to_ascii_lowercase();
    let (digits, unit) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let scale = match unit {
        "" | "b" => 1,
        "k" | "kb" | "kib" => 1 << 10,
        "m" | "mb" | "mib" => 1 << 20,
        "g" | "gb" | "gib" => 1 << 30,
        _ => 0,
    };
    let bytes = digits.parse().ok().and_then(|count: usize| count.checked_mul(scale)).filter(|&bytes| bytes > 0);
    bytes.ok_or_else(|| "--max-heap needs a positive size in bytes, K, M or G, as in --max-heap=64M".into())
}

pub fn report(cx: &Cx) {
    let stats = cx.heap.stats();
    let mut text = String::new();
    let mut add = |name: &str, count: u64| text += &format!("{:<24}{count:>16}\n", format!("{name}:"));
    add("minor_gc_count", stats.minor_count);
    add("major_gc_count", stats.full_count);
    add("total_pause_us", stats.total_pause.as_micros() as u64);
    for (kind, pauses) in [("minor", &stats.minor_pauses), ("major", &stats.full_pauses)] {
        for (label, percent) in [("p50", 50), ("p90", 90), ("p99", 99), ("max", 100)] {
            add(&format!("{kind}_pause_{label}_us"), pauses.percentile(percent).as_micros() as u64);
        }
    }
    add("total_allocated_bytes", stats.allocated_bytes);
    add("heap_live_bytes", stats.live_bytes as u64);
    add("heap_bytes", stats.heap_bytes as u64);
    add("heap_peak_bytes", stats.peak_bytes as u64);
    let marked = stats.workers.iter().map(|worker| worker.marked).sum::<u64>().max(1);
    for (index, worker) in stats.workers.iter().enumerate() {
        add(&format!("worker_{index}_marked"), worker.marked);
        add(&format!("worker_{index}_share_percent"), (200 * worker.marked / marked).div_ceil(2));
        add(&format!("worker_{index}_steals"), worker.steals);
    }
    _ = std::io::stderr().write_all(text.as_bytes());
}
