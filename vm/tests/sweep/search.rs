//! Choosing the calls of one method.
//!
//! Random arguments seldom get past a method's first check. So the search looks for calls that return, and then changes
//! one thing in them at a time: first in order, then at random. A call with a new outcome is changed further.

use std::collections::{HashMap, HashSet};

use crate::call::{Argument, Call, MISCHIEFS, Role};
use crate::random::Random;
use crate::tables::{KINDS, POOLS, Shape, Slot, Source, large_of_kind};
use crate::worker::{Outcome, Stop, Worker};

const MOST_ARGUMENTS: usize = 4;
/// A method that seems to take more ignores those that it does not know.
const MOST_PLANNED_KEYWORDS: usize = 10;
/// After this many repeated calls in a row, there is little left to try.
const MOST_REPEATS: usize = 60;

pub struct Search<'a> {
    worker: &'a Worker<'a>,
    random: Random,
    shapes: Vec<Shape>,
    keywords: Vec<Source>,
    tried: HashSet<Call>,
    repeats: usize,
    errors: HashSet<String>,
    /// How many calls with each value a limit has cut, and how many it has not.
    fates: HashMap<Source, (usize, usize)>,
    /// Those that raised TypeError.
    refused: HashSet<Call>,
    returned: Vec<Call>,
    raised: Vec<Call>,
}

impl<'a> Search<'a> {
    pub fn new(worker: &'a Worker, seed: u64) -> Search<'a> {
        let (tried, errors, fates, refused, returned, raised) = Default::default();
        Search {
            worker,
            random: Random(seed),
            shapes: vec![],
            keywords: vec![],
            tried,
            repeats: 0,
            errors,
            fates,
            refused,
            returned,
            raised,
        }
    }

    pub fn run(&mut self) -> Result<(), Stop> {
        self.find_shapes()?;
        self.find_keywords()?;
        let widest = self.shapes.iter().map(Vec::len).max().unwrap_or(0);
        let end = self.worker.job.calls_for(widest + self.planned_keywords().len());
        let mut planned = self.plan()?;
        while self.worker.calls() < end && !planned.is_empty() {
            let call = planned.swap_remove(self.random.below(planned.len()));
            self.attempt(call)?;
        }
        let end = end.max(self.worker.calls() + end / 4);
        self.repeats = 0;
        while self.worker.calls() < end && self.repeats < MOST_REPEATS {
            let mut call = self.base();
            (0..=self.random.below(3)).for_each(|_| self.change(&mut call));
            self.attempt(call)?;
        }
        let mut planned = self.plan_large();
        for _ in 0..planned.len().min(self.worker.job.effort) {
            self.worker.make(&planned.swap_remove(self.random.below(planned.len())), None)?;
        }
        Ok(())
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.random.below(all.len())].clone()
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }

    fn attempt(&mut self, mut call: Call) -> Result<Option<Outcome>, Stop> {
        if !call.can_meddle() {
            (call.mischief, call.delay) = (MISCHIEFS[0], 0);
        }
        // Calls that reach a limit take most of the time, and soon show nothing new.
        let is_endless = |source: Source| self.fates.get(source).is_some_and(|&(cut, others)| cut > 1 + others);
        if call.sources().any(is_endless) || !self.tried.insert(call.clone()) {
            self.repeats += 1;
            return Ok(None);
        }
        self.repeats = 0;
        let probe = self.one_in(3).then(|| self.random.below(1 << 16));
        let outcome = self.worker.make(&call, probe)?;
        for source in call.sources() {
            let (cut, others) = self.fates.entry(source).or_default();
            *(if matches!(outcome, Outcome::Cut) { cut } else { others }) += 1;
        }
        if matches!(&outcome, Outcome::Raised(error) if error.starts_with("TypeError")) {
            self.refused.insert(call.clone());
        }
        match &outcome {
            Outcome::Returned => self.returned.push(call),
            Outcome::Raised(error) if self.errors.insert(gist(error)) => self.raised.push(call),
            _ => {}
        }
        Ok(Some(outcome))
    }

    /// A call with the values that are most likely to be taken, which come first in their pools.
    fn plain_call(&mut self, shape: &Shape, round: usize) -> Call {
        let argument = |slot: &Slot| {
            let pool = &POOLS[if slot.pool == "any" { "plain" } else { slot.pool }];
            let source = if round == 0 { pool[0] } else { self.pick(pool) };
            Argument {
                role: if slot.is_keywords { Role::Keywords } else { Role::Positional },
                pool: slot.pool,
                source,
                is_sly: false,
            }
        };
        let mut arguments: Vec<_> = shape.iter().map(argument).collect();
        // Many methods take several of one type.
        if let Some(&source) = ["twin", "\"a\""].get(round.wrapping_sub(2) / 2) {
            arguments.iter_mut().filter(|it| it.pool == "any").for_each(|it| it.source = source);
        }
        let receivers = &self.worker.job.receivers;
        let receiver = if round < 2 || self.one_in(2) { receivers[0] } else { self.pick(receivers) };
        let mut call = Call { receiver, is_frozen: false, lie: None, arguments, mischief: MISCHIEFS[0], delay: 0 };
        if round % 2 == 1 {
            call.set_block(Some(Argument {
                role: Role::Block,
                pool: "blocks",
                source: POOLS["blocks"][0],
                is_sly: false,
            }));
        }
        call
    }

    /// Keeps the shapes that have a number of arguments that the method takes.
    fn find_shapes(&mut self) -> Result<(), Stop> {
        let job = self.worker.job;
        let counts = usize::try_from(job.method.arity).map_or(0..=MOST_ARGUMENTS, |count| count..=count);
        let any = |count| vec![Slot { pool: "any", is_keywords: false }; count];
        let shapes = job.shapes().map_or_else(|| counts.map(any).collect(), <[_]>::to_vec);
        for shape in &shapes {
            let (mut successes, mut fits) = (0, true);
            for round in 0..2 + shape.len() * job.effort / 6 {
                let call = self.plain_call(shape, round);
                match self.attempt(call)? {
                    Some(Outcome::Returned) => successes += 1,
                    Some(Outcome::Raised(error)) if round == 0 => {
                        fits = !error.contains(&format!("wrong number of arguments (given {},", shape.len()));
                    }
                    _ => {}
                }
                if !fits || successes > 2 + shape.len() {
                    break;
                }
            }
            self.shapes.extend(fits.then(|| shape.clone()));
        }
        if self.shapes.is_empty() {
            self.shapes = shapes;
        }
        Ok(())
    }

    /// A method that names the keywords that it does not know takes the others.
    fn find_keywords(&mut self) -> Result<(), Stop> {
        if self.worker.job.shapes().is_none() && self.worker.job.method.arity < 0 {
            let (all, call) = (&POOLS["keywords"], self.base());
            let complaint = self.worker.try_keywords(&call, all)?;
            let named: Vec<_> = complaint.split([' ', ',', '"']).collect();
            if !["wrong number", "conversion of Hash"].iter().any(|it| complaint.contains(it)) {
                self.keywords = all.iter().copied().filter(|name| !named.contains(name)).collect();
            }
        }
        Ok(())
    }

    fn planned_keywords(&self) -> Vec<Source> {
        if self.keywords.len() <= MOST_PLANNED_KEYWORDS { self.keywords.clone() } else { Vec::new() }
    }

    fn base(&mut self) -> Call {
        if !self.returned.is_empty() && (self.raised.is_empty() || !self.one_in(4)) {
            self.returned[self.random.below(self.returned.len())].clone()
        } else if !self.raised.is_empty() && !self.one_in(4) {
            self.raised[self.random.below(self.raised.len())].clone()
        } else {
            let (at, round) = (self.random.below(self.shapes.len()), self.random.below(9));
            self.plain_call(&self.shapes[at].clone(), round)
        }
    }

    /// Every receiver, every lie, every mischief from a block, and all that `plan_place` has for each argument.
    fn plan(&mut self) -> Result<Vec<Call>, Stop> {
        let (mut planned, receivers) = (Vec::new(), &self.worker.job.receivers);
        let mut bases: Vec<_> = (0..40).map(|_| self.base()).collect();
        bases.sort_by_key(|it| (!self.returned.contains(it), it.receiver != receivers[0]));
        for place in 0..bases.iter().map(|it| it.arguments.len()).max().unwrap_or(0) {
            let has_place = |call: &&Call| call.arguments.get(place).is_some_and(|it| it.role == Role::Positional);
            if let Some(base) = bases.iter().find(has_place) {
                self.plan_place(base, place, &mut planned)?;
            }
        }
        for name in self.planned_keywords() {
            let mut base = bases[0].clone();
            base.arguments.push(Argument { role: Role::Keyword(name), pool: "any", source: "nil", is_sly: false });
            self.plan_place(&base, base.arguments.len() - 1, &mut planned)?;
        }
        let shortest = self.returned.iter().min_by_key(|it| it.arguments.len()).unwrap_or(&bases[0]).clone();
        for &receiver in receivers {
            planned.push(Call { receiver, ..shortest.clone() });
            planned.push(Call { receiver, is_frozen: self.one_in(2), ..self.base() });
        }
        planned.extend(self.lies().iter().map(|&lie| Call { lie: Some(lie), ..self.base() }));
        for mischief in MISCHIEFS.repeat(2) {
            let mut call = Call { mischief, receiver: self.pick(receivers), ..self.base() };
            call.set_block(Some(self.block()));
            planned.push(call);
        }
        Ok(planned)
    }

    /// Tries a value of each kind as one argument. For a kind that is taken, it plans all values and all mischiefs.
    fn plan_place(&mut self, base: &Call, place: usize, planned: &mut Vec<Call>) -> Result<(), Stop> {
        let with = |source| {
            let mut call = base.clone();
            call.arguments[place].source = source;
            call
        };
        let pool = base.arguments[place].pool;
        for kind in if pool == "any" { &KINDS[..] } else { std::slice::from_ref(&pool) } {
            let values = &POOLS[kind];
            self.attempt(with(values[0]))?;
            if pool == "any" && self.refused.contains(&with(values[0])) {
                planned.extend([(); 3].map(|()| with(self.pick(values))));
                continue;
            }
            planned.extend(values.iter().copied().map(with));
            for mischief in MISCHIEFS {
                let mut call = Call { mischief, ..with(values[0]) };
                call.arguments[place].is_sly = true;
                planned.push(Call { receiver: self.pick(&self.worker.job.receivers), ..call.clone() });
                planned.push(call);
            }
        }
        if pool != "any" {
            return Ok(());
        }
        planned.extend(MISCHIEFS.map(|mischief| Call { mischief, ..with("liar(0)") }));
        let Some(next) = base.arguments.get(place + 1).filter(|it| it.role == Role::Positional && it.pool == "any")
        else {
            return Ok(());
        };
        for mischief in &MISCHIEFS[..3] {
            let mut call = Call { mischief, ..with("itself") };
            call.arguments[place + 1].is_sly = true;
            planned.push(call);
        }
        if [&base.arguments[place], next].map(kind_of) == [Some("numbers"); 2] {
            for (&first, &second) in POOLS["edges"].iter().flat_map(|it| std::iter::repeat(it).zip(&POOLS["edges"])) {
                let mut call = with(first);
                call.arguments[place + 1].source = second;
                planned.push(call);
            }
        }
        Ok(())
    }

    fn plan_large(&mut self) -> Vec<Call> {
        let bases: Vec<_> = (0..self.returned.len().min(3))
            .map(|_| self.returned[self.random.below(self.returned.len())].clone())
            .collect();
        let mut planned = Vec::new();
        for (base, receiver) in bases
            .iter()
            .flat_map(|base| self.worker.job.large.iter().chain([&base.receiver]).map(move |&it| (base, it)))
        {
            let base = Call { receiver, lie: None, ..base.clone() };
            for (place, argument) in base.arguments.iter().enumerate().filter(|it| it.1.role == Role::Positional) {
                for &source in kind_of(argument).map_or(&[][..], large_of_kind) {
                    let mut call = base.clone();
                    call.arguments[place].source = source;
                    planned.push(call);
                }
            }
            planned.push(base);
        }
        let mut seen = HashSet::new();
        planned.retain(|call| seen.insert(call.sources().filter(|it| it.starts_with("large ")).collect::<Vec<_>>()));
        planned
    }

    fn value(&mut self, role: Role, pool: &'static str) -> Argument {
        let job = self.worker.job;
        let source = match self.random.below(8) {
            0 if pool == "any" && job.shapes().is_none() => self.pick(&job.receivers),
            1 if pool == "any" => self.pick(&POOLS["plain"]),
            _ => self.pick(&POOLS[pool]),
        };
        Argument { role, pool, source, is_sly: !matches!(role, Role::Keywords | Role::Block) && self.one_in(6) }
    }

    /// A receiver that reaches outside must keep to its own paths and addresses.
    fn lies(&self) -> &'static [Source] {
        if self.worker.job.method.rule.is_none() { &POOLS["lies"] } else { &[] }
    }

    fn block(&mut self) -> Argument {
        if self.one_in(2) { self.value(Role::Block, "blocks") } else { self.value(Role::BlockResult, "any") }
    }

    fn change(&mut self, call: &mut Call) {
        let place = (!call.arguments.is_empty()).then(|| self.random.below(call.arguments.len()));
        match (self.random.below(16), place) {
            (0..=6, Some(place)) => {
                let old = call.arguments[place];
                call.arguments[place] = match kind_of(&old).filter(|_| !self.one_in(3)) {
                    Some(kind) => Argument { source: self.pick(&POOLS[kind]), ..old },
                    None => self.value(old.role, old.pool),
                };
            }
            (7, Some(place)) => call.arguments[place].is_sly ^= call.arguments[place].role == Role::Positional,
            (8, _) => call.set_block((!self.one_in(4)).then(|| self.block())),
            (9 | 10, _) if !self.keywords.is_empty() => {
                let role = Role::Keyword(self.keywords[self.random.below(self.keywords.len())]);
                call.arguments.retain(|it| it.role != role);
                call.arguments.push(self.value(role, "any"));
            }
            (11, _) if !self.lies().is_empty() => call.lie = call.lie.xor(Some(self.pick(self.lies()))),
            _ => (call.receiver, call.is_frozen) = (self.pick(&self.worker.job.receivers), self.one_in(8)),
        }
        (call.mischief, call.delay) = (self.random.pick(&MISCHIEFS), self.random.pick(&[0, 0, 0, 1, 1, 2, 5]));
    }
}

fn kind_of(argument: &Argument) -> Option<&'static str> {
    KINDS.into_iter().find(|kind| argument.pool == "any" && POOLS[kind].contains(&argument.source))
}

/// An error without the values that it quotes.
fn gist(error: &str) -> String {
    error.split(' ').take(4).flat_map(str::chars).filter(char::is_ascii_alphabetic).collect()
}
