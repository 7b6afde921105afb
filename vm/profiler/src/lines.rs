//! Charges each sample to a line that the user can edit, and reads the source of such lines.

use std::collections::BTreeMap;
use std::io::Read;

use rustc_hash::FxHashMap;

use crate::profile::Profile;
use crate::stacks::{ByTier, Tier, heaviest_tier};

/// No more of a file is read.
const MOST_SOURCE_BYTES: u64 = 32 << 20;
/// A generated file may be one line.
const MOST_LINE_CHARS: usize = 300;

/// A line of the program or of a gem, with what the core and the standard library did for it.
#[derive(Clone)]
pub struct HotLine {
    pub path: String,
    pub line: i32,
    pub weight: u64,
    /// The builtin that has the most of that weight, if that is more than the line's own code has.
    pub builtin: Option<String>,
    pub(crate) method: String,
    /// That of the line's own code.
    pub(crate) tier: Tier,
    pub(crate) collecting: u64,
    pub(crate) waiting: u64,
    real_path: Option<String>,
}

impl HotLine {
    /// Such as `String#+, 40% collecting`.
    pub(crate) fn cause(&self) -> String {
        let note = |weight: u64, what: &str| {
            (weight >= self.weight.div_ceil(10))
                .then(|| format!("{:.0}% {what}", 100.0 * weight as f64 / self.weight as f64))
        };
        let parts = [self.builtin.clone(), note(self.collecting, "collecting"), note(self.waiting, "waiting")];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

#[derive(Default)]
struct Tally {
    by_tier: ByTier,
    by_newest_tier: ByTier,
    by_function: BTreeMap<u32, u64>,
    /// By the function that the line called, if it is built in.
    by_builtin: BTreeMap<Option<u32>, u64>,
}

fn heaviest<K: Copy>(weights: &BTreeMap<K, u64>) -> Option<K> {
    weights.iter().max_by_key(|&(_, weight)| weight).map(|(&key, _)| key)
}

impl Profile {
    /// Hottest first.
    pub fn hot_lines(&self) -> Vec<HotLine> {
        let (stacks, mut tallies) = (&self.stacks, BTreeMap::<(&str, i32), Tally>::new());
        for (stack, weight) in (0..).zip(self.own_weights()).filter(|&(_, weight)| weight > 0) {
            let mut builtin = None;
            for frame in stacks.frames(stack) {
                let path = &stacks.function(frame).path;
                if !stacks.is_own_path(path) {
                    if frame.tier <= Tier::Builtin {
                        builtin = Some(frame.function);
                    }
                    continue;
                }
                let tally = tallies.entry((path, frame.line)).or_default();
                tally.by_tier[frame.tier as usize] += weight;
                tally.by_newest_tier[stacks.node(stack).frame.tier as usize] += weight;
                *tally.by_function.entry(frame.function).or_default() += weight;
                *tally.by_builtin.entry(builtin).or_default() += weight;
                break;
            }
        }
        let lines = tallies.into_iter().filter_map(|((path, line), tally)| {
            let function = &stacks.functions[heaviest(&tally.by_function)? as usize];
            Some(HotLine {
                path: path.into(),
                line,
                weight: tally.by_tier.iter().sum(),
                builtin: heaviest(&tally.by_builtin)?.map(|index| stacks.functions[index as usize].name.clone()),
                method: function.name.clone(),
                tier: heaviest_tier(&tally.by_tier),
                collecting: tally.by_newest_tier[Tier::Collector as usize],
                waiting: tally.by_newest_tier[Tier::Waiting as usize],
                real_path: function.real_path.clone(),
            })
        });
        let mut lines: Vec<_> = lines.collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.weight));
        lines
    }
}

/// Reads each file once.
pub struct Sources<'a> {
    profile: &'a Profile,
    files: FxHashMap<String, Vec<String>>,
}

fn read(path: &str) -> Option<String> {
    // Opening a named pipe would block.
    if !std::fs::metadata(path).ok()?.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(MOST_SOURCE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

impl Sources<'_> {
    pub fn of(profile: &Profile) -> Sources<'_> {
        Sources { profile, files: FxHashMap::default() }
    }

    /// The line with this number, in the file of `place`.
    pub fn line(&mut self, place: &HotLine, number: i32) -> Option<&str> {
        let lines = self.files.entry(place.path.clone()).or_insert_with(|| {
            let program = self.profile.program.as_ref().filter(|(path, _)| *path == place.path);
            let text =
                program.map(|(_, text)| text.clone()).or_else(|| read(place.real_path.as_ref()?)).unwrap_or_default();
            text.trim_start_matches('\u{feff}')
                .lines()
                .map(|line| line.chars().take(MOST_LINE_CHARS).collect())
                .collect()
        });
        lines.get(usize::try_from(number).ok()?.checked_sub(1)?).map(String::as_str)
    }
}
