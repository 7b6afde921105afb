//! Calls every builtin with hostile receivers, arguments and blocks. Each call must return or raise.
//!
//! `docs/internals/sweep.md` has the variables that choose how much is swept.

mod call;
mod catalog;
mod child;
mod folder;
#[path = "../generated/random.rs"]
mod random;
mod run;
mod search;
mod tables;
mod worker;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use catalog::{Method, Template};
use child::{Child, End};
use random::Random;
use tables::{Access, Source};
use worker::Job;

/// The quick slice has one method in this many.
const SLICE: usize = 10;
const QUICK_EFFORT: usize = 30;
const FULL_EFFORT: usize = 60;

type Receivers = HashMap<String, Vec<(Access, Source)>>;

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Adds the samples that each owner's methods can be called on. A child makes them, since some have threads and files.
fn survey(template: &Template, access: Access, receivers: &mut Receivers) {
    let mut child = Child::start(&template.vm, |folder| {
        let found = template
            .survey(&[access.receivers(), &tables::large().collect::<Vec<_>>()].concat())
            .expect("every receiver can be made");
        let lines = found.iter().flat_map(|(owner, all)| all.iter().map(move |it| format!("{owner}\t{it}\n")));
        std::fs::write(folder.path.join("survey"), lines.collect::<String>()).map_or(1, |()| 0)
    });
    let wait = || {
        std::thread::sleep(Duration::from_millis(2));
        child.poll(0)
    };
    let end = std::iter::repeat_with(wait).find_map(|it| it);
    assert!(matches!(end, Some(End::Exited(status)) if status.success()), "{}", child.log());
    let text = std::fs::read_to_string(child.folder.path.join("survey")).expect("the survey is readable");
    for (owner, source) in text.leak().lines().filter_map(|line| line.split_once('\t')) {
        let known = receivers.entry(owner.into()).or_default();
        if known.iter().all(|it| it.1 != source) {
            known.push((access, source));
        }
    }
}

fn is_uninitialized(source: Source) -> bool {
    source.starts_with("allocated(")
}

/// Every method is swept without grants, and one that has a grant with it too.
fn job_for(method: &Method, access: Access, receivers: &Receivers, effort: usize) -> Option<Job> {
    let granted = method.rule.map_or(Access::NONE, |it| it.access);
    let mut samples: Vec<_> = receivers.get(&method.owner)?.iter().filter(|it| access.includes(it.0)).collect();
    samples.sort_by_key(|it| (is_uninitialized(it.1), it.0 != access));
    let (large, receivers): (Vec<_>, Vec<_>) =
        samples.into_iter().map(|it| it.1).partition(|it| it.starts_with("large "));
    let effort = if access != granted || method.is_plain { effort.div_ceil(6) } else { effort };
    ([Access::NONE, granted].contains(&access) && !receivers.is_empty()).then(|| Job {
        method: method.clone(),
        access,
        receivers,
        large,
        effort,
    })
}

/// `filter` is `all`, or names such as `Array`, `Array#`, `Array.` and `Array#first`. Without it the seed chooses.
fn choose(methods: &[Method], filter: Option<&str>, seed: u64) -> Vec<Method> {
    let mut random = Random(seed);
    let is_chosen = |method: &&Method| match filter {
        None => random.below(SLICE) == 0,
        Some("all") => true,
        Some(names) => {
            let own = [&method.owner[..method.owner.len() - 1], &method.owner, &method.to_string()];
            names.split(' ').any(|name| own.contains(&name))
        }
    };
    methods.iter().filter(is_chosen).cloned().collect()
}

#[test]
fn every_builtin_returns_or_raises() -> lazuli::Result<()> {
    let (filter, seed) = (setting::<String>("LAZULI_SWEEP"), setting("LAZULI_SEED").unwrap_or(0));
    let effort = setting("LAZULI_EFFORT").unwrap_or(if filter.is_some() { FULL_EFFORT } else { QUICK_EFFORT });
    let (mut methods, mut chosen) = (Vec::new(), Vec::new());
    let (mut receivers, mut totals) = (Receivers::new(), run::Totals::default());
    // One VM at a time, since each makes forking slower.
    for access in Access::ALL {
        let template = Template::new(access)?;
        if access == Access::NONE {
            (methods, chosen) = (template.methods.clone(), choose(&template.methods, filter.as_deref(), seed));
            assert!(!chosen.is_empty(), "LAZULI_SWEEP names no method");
        }
        survey(&template, access, &mut receivers);
        let jobs: Vec<_> = chosen.iter().filter_map(|method| job_for(method, access, &receivers, effort)).collect();
        run::all(&jobs, &template, seed, setting("LAZULI_WORKERS"), &mut totals);
    }
    run::report(&format!("swept {} of {} methods: {totals}", chosen.len(), methods.len()));
    assert!(totals.faults == 0, "there were faults, which are listed above");

    let has_sample = |owner| receivers.get(owner).is_some_and(|all| all.iter().any(|it| !is_uninitialized(it.1)));
    let lacking: BTreeSet<_> = methods.iter().map(|it| &it.owner).filter(|&it| !has_sample(it)).collect();
    assert!(lacking.is_empty(), "receivers.txt needs a sample for each of {lacking:?}");
    Ok(())
}
