//! A call's arguments, and their binding to the parameters of Ruby code.

use lazuli_interp::abi::{BodyKind, CallInfo, ClassKey, KeywordRest, Kind, Params, Sym, Value};

use super::blocks::BlockSource;
use super::{Builder, DEAD};
use crate::hir::frame_state::Reason;
use crate::hir::{Id, Op, Regions, Relation, types};
use crate::profile::{Code, SiteProfile};
use crate::runtime::function;

#[derive(Clone)]
pub struct Arguments {
    /// The positional ones, and then the keywords' values.
    pub values: Vec<Id>,
    pub keywords: Vec<Sym>,
    /// The last positional one is an Array of further arguments.
    pub has_splat: bool,
    /// The last value is a Hash of keywords.
    pub has_hash: bool,
    /// The call ended with a `**` that is known to be empty.
    pub had_empty_hash: bool,
    pub block: BlockSource,
}

impl Arguments {
    /// The positional ones, and the keywords.
    pub fn split(&self) -> (&[Id], Vec<(Sym, Id)>) {
        let (given, named) = self.values.split_at(self.values.len() - self.keywords.len());
        (given, self.keywords.iter().copied().zip(named.iter().copied()).collect())
    }

    pub fn is_plain(&self) -> bool {
        self.keywords.is_empty() && !self.has_splat && !self.has_hash
    }
}

impl Builder<'_> {
    pub(super) fn arguments(&mut self, site: &SiteProfile, values: Vec<Id>, block: BlockSource) -> Arguments {
        let (has_splat, has_hash) = (site.has(CallInfo::SPLAT), site.has(CallInfo::KEYWORD_SPLAT));
        let mut arguments =
            Arguments { values, keywords: site.keywords.to_vec(), has_splat, has_hash, had_empty_hash: false, block };
        let at = arguments.values.len().wrapping_sub(1 + site.keywords.len() + usize::from(has_hash));
        if let Some(spread) = has_splat.then(|| self.elements_of(arguments.values[at])).flatten()
            && spread.last().is_none_or(|&last| self.require_unflagged(last))
        {
            arguments.values.splice(at..=at, spread);
            arguments.has_splat = false;
        }
        if let Some(entries) =
            arguments.values.last().filter(|_| has_hash).and_then(|&hash| self.keywords_in(site, hash))
        {
            arguments.values.pop();
            arguments.had_empty_hash = entries.is_empty();
            arguments.values.extend(entries.iter().map(|&(_, value)| value));
            (arguments.keywords, arguments.has_hash) = (entries.iter().map(|&(name, _)| name).collect(), false);
        }
        arguments
    }

    /// The entries of a `**`, if they are known, or are guessed to be none as they have been.
    fn keywords_in(&mut self, site: &SiteProfile, hash: Id) -> Option<Vec<(Sym, Id)>> {
        if let Some(entries) = self.entries_of(hash) {
            return Some(entries);
        }
        let is_none = self.is_kind(hash, types::NIL);
        let is_likely = site.calls > 0 && !site.has_passed_keywords && !self.is_careful();
        if !self.truth_of(is_none).unwrap_or(is_likely) {
            return None;
        }
        self.check(is_none, Reason::Arguments);
        Some(Vec::new())
    }

    /// The values, with any keywords as one Hash at their end.
    pub(super) fn with_keywords_as_hash(&mut self, arguments: &Arguments) -> Vec<Id> {
        let (given, entries) = arguments.split();
        given.iter().copied().chain((!entries.is_empty()).then(|| self.new_record(&entries))).collect()
    }

    /// A Hash at the end of a splat may be flagged as keywords. Checks that this is none, unless that has failed here.
    fn require_unflagged(&mut self, last: Id) -> bool {
        match self.key_of(last) {
            Some(key) => key.kind() != Kind::Hash || self.form_of(last).is_some(),
            None if !self.type_of(last).may_be(types::CELL) => true,
            None if self.is_careful() => false,
            None => {
                let is_cell = self.test(Op::IsCell, last);
                let is_no_hash = |this: &mut Self| {
                    let is_hash = this.test(Op::HasLayoutKind(Kind::Hash), last);
                    let test = this.not(is_hash);
                    this.check(test, Reason::Arguments);
                    DEAD
                };
                self.choose(is_cell, is_no_hash, |_| DEAD);
                true
            }
        }
    }

    /// A value for each parameter, where that can be settled now. Unless `is_strict` is known, they must fit both ways.
    pub(super) fn bind(&mut self, code: Code, is_strict: Option<bool>, arguments: &Arguments) -> Option<Vec<Id>> {
        let params = &code.body().params;
        let (given, keywords) = arguments.split();
        // A rest parameter could be made to flag the Hash, by `ruby2_keywords`.
        let takes_hash = is_strict == Some(true) && !params.has_rest && params.keyword_rest != KeywordRest::Refused;
        if !keywords.is_empty() && !params.takes_keywords() && takes_hash && !arguments.has_splat {
            let values = self.with_keywords_as_hash(arguments);
            return self.bind(code, is_strict, &Arguments { values, keywords: Vec::new(), ..*arguments });
        }
        if arguments.has_hash
            || !keywords.is_empty() && !params.takes_keywords()
            || code.body().is_symbol_block
                && (given.len() != 1 || arguments.has_splat || arguments.block != BlockSource::None)
        {
            return None;
        }
        let is_lenient = is_strict == Some(false) && code.body().kind == BodyKind::Block;
        let spreads = params.spreads && (!arguments.had_empty_hash || params.spreads_before_empty_keywords());
        let given = match *given {
            [ref before @ .., spread] if arguments.has_splat && params.has_rest => {
                let is_plain =
                    is_strict == Some(true) && params.optional == 0 && params.post == 0 && keywords.is_empty();
                if !is_plain || self.is_careful() || self.form_of(spread).is_some() {
                    return None;
                }
                let mut bound = self.spread_into_rest(before, spread, params.required.into());
                self.bind_keywords(code, keywords, &mut bound)?;
                return Some(bound);
            }
            [ref before @ .., spread] if arguments.has_splat => {
                [before, &self.spread_exactly(spread, params, before.len())?].concat()
            }
            [lone] if spreads && keywords.is_empty() && is_strict != Some(true) => {
                self.spread_leniently(lone, params, is_lenient)?
            }
            _ => given.to_vec(),
        };
        if !is_lenient && (given.len() < params.least() || params.most().is_some_and(|most| given.len() > most)) {
            return None;
        }
        let (nil, unset, required) =
            (self.constant(Value::NIL), self.constant(Value::UNSET), usize::from(params.required));
        let (spare, at) =
            (given.len().saturating_sub(params.least()), |index: usize| given.get(index).copied().unwrap_or(nil));
        let mut next = required + spare.min(params.optional.into());
        let mut bound: Vec<_> = (0..required + usize::from(params.optional))
            .map(|index| if index < next { at(index) } else { unset })
            .collect();
        if params.has_rest {
            bound.push(self.new_array(given.get(next..required + spare).unwrap_or_default().to_vec()));
            next = required + spare;
        }
        bound.extend((0..params.post.into()).map(|index: usize| at(next + index)));
        self.bind_keywords(code, keywords, &mut bound)?;
        Some(bound)
    }

    fn bind_keywords(&mut self, code: Code, mut given: Vec<(Sym, Id)>, bound: &mut Vec<Id>) -> Option<()> {
        let params = &code.body().params;
        for (name, (_, is_required)) in code.keywords().iter().zip(&params.keywords) {
            let value = given.iter().position(|(other, _)| other == name).map(|at| given.remove(at).1);
            bound.push(value.or_else(|| (!is_required).then(|| self.constant(Value::UNSET)))?);
        }
        if params.keyword_rest == KeywordRest::Collected {
            let is_nil = given.is_empty() && params.has_anonymous_keyword_rest;
            bound.push(if is_nil { self.constant(Value::NIL) } else { self.new_record(&std::mem::take(&mut given)) });
        }
        given.is_empty().then_some(())
    }

    /// The values for `required` parameters and a rest, guessed to be enough.
    fn spread_into_rest(&mut self, before: &[Id], splat: Id, required: usize) -> Vec<Id> {
        let (leading, extra) = before.split_at(required.min(before.len()));
        let taken = required - leading.len();
        let splat = self.tagged(splat);
        let arguments = [self.outgoing(extra), self.word(extra.len()), splat, self.word(taken)];
        let array = self.type_for(ClassKey::ARRAY);
        let rest = self.call_quick(function!(rest_of_splat), Regions::empty(), array, &arguments);
        let elements = (0..taken).map(|index| self.element(splat, index));
        leading.iter().copied().chain(elements).chain([rest]).collect()
    }

    /// The elements of a splat, guessed to be as many as a callee with only required parameters needs.
    fn spread_exactly(&mut self, array: Id, params: &Params, before: usize) -> Option<Vec<Id>> {
        let count = usize::from(params.required).checked_sub(before)?;
        if self.is_careful()
            || params.count() != params.required.into()
            || params.required == 1 && params.spreads
            || self.form_of(array).is_some()
        {
            return None;
        }
        let (length, expected) = (self.array_length(array), self.fixnum(count as i64));
        let test = self.compare(Relation::Equal, length, expected);
        self.check(test, Reason::Arguments);
        let elements: Vec<_> = (0..count).map(|index| self.element(array, index)).collect();
        elements.last().is_none_or(|&last| self.require_unflagged(last)).then_some(elements)
    }

    /// What a block makes of a lone argument, guessed to be an Array.
    fn spread_leniently(&mut self, lone: Id, params: &Params, is_lenient: bool) -> Option<Vec<Id>> {
        is_lenient.then_some(())?;
        if let Some(elements) = self.elements_of(lone) {
            return Some(elements);
        }
        if self.is_careful()
            || params.positional() != params.required.into()
            || self.key_of(lone).is_some_and(|key| key != ClassKey::ARRAY)
        {
            return None;
        }
        self.require_key(lone, ClassKey::ARRAY);
        Some((0..params.required.into()).map(|index| self.element(lone, index)).collect())
    }
}
