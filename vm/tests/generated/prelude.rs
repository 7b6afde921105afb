//! Picks the sections of `prelude.rb` that a program needs, which keeps it quick to run and to read.

use std::collections::HashSet;

/// The methods that print what happened. Compiling them would take longer than compiling the program.
pub const OBSERVERS: [&str; 5] = ["note", "show", "parts_of", "explain", "drive"];

/// The methods that decide on a surprise.
pub const CHOOSERS: [&str; 2] = ["either", "later"];

pub fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|it: char| !it.is_alphanumeric() && !matches!(it, '_' | '$' | '@'))
}

pub fn needed_by(program: &str) -> String {
    let (mut used, mut sections) = (words(program).collect::<HashSet<_>>(), Vec::new());
    let all: Vec<_> = include_str!("prelude.rb").split("\n\n# ").skip(1).collect();
    let mut is_taken = vec![false; all.len()];
    let heading = |index: usize| all[index].split_once('\n').expect("a section has a body");
    while let Some(index) =
        (0..all.len()).find(|&it| !is_taken[it] && words(heading(it).0).any(|word| used.contains(word)))
    {
        is_taken[index] = true;
        used.extend(words(heading(index).1));
        sections.push(index);
    }
    sections.sort_unstable();
    sections.into_iter().flat_map(|index| [heading(index).1, "\n\n"]).collect()
}
