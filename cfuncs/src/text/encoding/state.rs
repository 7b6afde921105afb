//! What an `Encoding::Converter` keeps between calls, and how far one call gets.

use std::collections::VecDeque;

use lazuli_interp::{Array, Cx, Encoding, FromValue, Native, Result, Sym, Trace, Tracer, raise};
use lazuli_text::transcode::{self, Failure, FailureKind, Options};

use super::encoding_value;
use super::options::{End, add_decorator, decorators, no_converter};

/// When one call stops.
#[derive(Clone, Copy)]
pub struct Pacing {
    /// The most bytes of output.
    pub limit: usize,
    /// More input may come.
    pub is_partial: bool,
    pub stops_after_output: bool,
}

#[derive(Clone)]
pub enum Status {
    SourceEmpty,
    DestinationFull,
    AfterOutput,
    Finished,
    Failed(Box<Failure>),
}

impl Status {
    pub fn name(&self, cx: &Cx) -> Sym {
        cx.intern(match self {
            Status::SourceEmpty => "source_buffer_empty",
            Status::DestinationFull => "destination_buffer_full",
            Status::AfterOutput => "after_output",
            Status::Finished => "finished",
            Status::Failed(failure) => match failure.kind {
                FailureKind::Invalid => "invalid_byte_sequence",
                FailureKind::Incomplete => "incomplete_input",
                FailureKind::Undefined => "undefined_conversion",
            },
        })
    }
}

pub struct State {
    pub engine: transcode::Converter,
    /// `None` for a converter that only decorates.
    pub ends: Option<(Encoding, Encoding)>,
    /// Input that was read past an invalid sequence.
    pub read_again: Vec<u8>,
    /// Output that has not been handed over, and the failure that follows it.
    pub surplus: VecDeque<u8>,
    postponed: Option<Box<Failure>>,
    pub status: Status,
    /// For a converter made from a path, the decorators before its first step and those after.
    placed_decorators: Option<[Vec<&'static str>; 2]>,
}

// SAFETY: it holds no cells.
unsafe impl Trace for State {
    fn trace(&self, _: &mut Tracer) {}
}

impl Native for State {}

impl State {
    pub fn new(cx: &mut Cx, from: End, mut to: End, mut options: Options) -> Result<State> {
        if from.name.is_empty() && add_decorator(&mut options, &to.name).is_some() {
            to.name.clear();
        }
        let ends = from.encoding.zip(to.encoding).filter(|(source, destination)| source != destination);
        let only_decorates =
            (from.name.is_empty() && to.name.is_empty()).then_some((Encoding::BINARY, Encoding::BINARY));
        let engine =
            ends.or(only_decorates).and_then(|(from, to)| transcode::Converter::new(from, to, options.clone()));
        let engine = engine.ok_or_else(|| no_converter(cx, &from, &to, &options))?;
        Ok(State {
            engine,
            ends,
            read_again: Vec::new(),
            surplus: VecDeque::new(),
            postponed: None,
            status: Status::SourceEmpty,
            placed_decorators: None,
        })
    }

    /// From what `convpath` returns.
    pub fn from_path(cx: &mut Cx, path: Array) -> Result<State> {
        let (mut ends, mut options, mut placed) = (Vec::new(), Options::default(), [Vec::new(), Vec::new()]);
        for step in path.iter() {
            match cx.try_to_ary(step)? {
                Some(pair) if pair.len() == 2 => {
                    ends.extend([End::from_value(cx, pair.at(0))?, End::from_value(cx, pair.at(1))?])
                }
                Some(_) => raise!(cx, ArgumentError, "not a 2-element array"),
                None => {
                    let name = cx.to_str(step)?.lossy();
                    let Some(name) = add_decorator(&mut options, &name) else {
                        raise!(cx, ArgumentError, "decoration failed: {name}");
                    };
                    placed[usize::from(!ends.is_empty())].push(name);
                }
            }
        }
        let [from, to] =
            [ends.first(), ends.last()].map(|end| end.cloned().unwrap_or(End { encoding: None, name: String::new() }));
        Ok(State { placed_decorators: Some(placed), ..State::new(cx, from, to, options)? })
    }

    /// Converts `input`, and gives the output and the number of input bytes left.
    pub fn step(&mut self, input: &[u8], pacing: Pacing) -> (Vec<u8>, usize) {
        let Pacing { limit, is_partial, stops_after_output } = pacing;
        // A conversion finds the output full only when one more character does not fit. A plain copy knows sooner.
        let only_copies = self.ends.is_none() && decorators(&self.engine.options).is_empty();
        let wanted = limit.saturating_add(usize::from(!only_copies));
        let enough = if stops_after_output { wanted.min(1) } else { wanted }.saturating_sub(self.surplus.len());
        let mut left = input.len();
        if self.postponed.is_none() && enough > 0 {
            let joined = (!self.read_again.is_empty()).then(|| [&std::mem::take(&mut self.read_again), input].concat());
            let (mut rest, mut out) = (joined.as_deref().unwrap_or(input), Vec::new());
            self.postponed = self.engine.convert_until(enough, &mut rest, &mut out, is_partial).err();
            let again = self.postponed.as_ref().map_or(0, |failure| failure.read_again.len());
            left = rest.len().saturating_sub(again).min(input.len());
            self.read_again = rest[..rest.len() - left].to_vec();
            self.surplus.extend(out);
        }
        let out: Vec<_> = self.surplus.drain(..limit.min(self.surplus.len())).collect();
        self.status = match self.postponed.take_if(|_| self.surplus.is_empty()) {
            Some(failure) => Status::Failed(failure),
            None if !self.surplus.is_empty() => Status::DestinationFull,
            None if stops_after_output && !out.is_empty() => Status::AfterOutput,
            None if left > 0 => Status::DestinationFull,
            None if is_partial => Status::SourceEmpty,
            None => Status::Finished,
        };
        (out, left)
    }

    pub fn path(&self, cx: &Cx) -> Array {
        let pair = |(from, to)| cx.array(&[encoding_value(cx, from), encoding_value(cx, to)]).value();
        let path = cx.array_from(self.engine.path().map(pair));
        let insert = |at: usize, names: &[&str]| {
            let names = cx.array_from(names.iter().map(|name| cx.string(name)));
            path.splice(cx, at..at, names.as_slice(cx));
        };
        if let Some([before, after]) = &self.placed_decorators {
            insert(path.len(), after);
            insert(0, before);
        } else {
            // Decorators work on ASCII, so they come before a last step that leaves it.
            let leaves_ascii = self.ends.is_some_and(|(_, destination)| !destination.is_ascii_compatible());
            insert(path.len() - usize::from(leaves_ascii), &decorators(&self.engine.options));
        }
        path
    }
}
