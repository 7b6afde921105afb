//! Runs each target on its seeds, and on the same few hundred changes to them every time.

use lazuli_fuzz::{NAMES, Target};

const CHANGED_INPUTS: usize = 300;

#[test]
fn no_target_finds_a_fault_near_its_seeds() {
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for name in NAMES {
        let [seeds, words] = Target::new(name).inputs();
        let mut target = Target::new(name);
        seeds.iter().for_each(|seed| target.run(seed));
        for _ in 0..CHANGED_INPUTS {
            let mut input = seeds[below(seeds.len())].clone();
            let start = below(input.len());
            let end = input.len().min(start + below(3));
            input.splice(start..end, words[below(words.len())].iter().copied());
            target.run(&input);
        }
    }
}
