//! `=~`, `match`, `match?` and `===`.

use lazuli_interp::position::{Unit, char_index};
use lazuli_interp::{Args, Block, Cx, Gc, Mutable, Result, Str, Value, methods, raise, sym};
use lazuli_regexp::{Options, Search};

use super::class::to_operand;
use super::search::is_match;
use super::{MatchData, Pattern, Regexp, as_regexp, find_and_record, new_regexp, set_last_match};

/// Searches from a character index, and sets `$~`.
fn match_from(cx: &mut Cx, regexp: Gc<Regexp>, text: Value, index: i64) -> Result<Option<Mutable<MatchData>>> {
    if text.is_nil() {
        return Ok(set_last_match(cx, None));
    }
    let text = to_operand(cx, text)?;
    match Unit::Char.offset(cx, text, index).or((index > 0).then_some(text.len())) {
        Some(start) => find_and_record(cx, regexp, text, Search::Forward(start)),
        None => Ok(set_last_match(cx, None)),
    }
}

fn index_of_match(cx: &mut Cx, regexp: Gc<Regexp>, text: Value) -> Result<Option<usize>> {
    Ok(match_from(cx, regexp, text, 0)?
        .map(|found| found.read(cx))
        .map(|found| char_index(cx, found.text(), found.range().start)))
}

#[inline(always)]
fn matches_from(cx: &mut Cx, regexp: Gc<Regexp>, text: Str, index: Option<i64>) -> Result<bool> {
    let start = index.map_or(Some(0), |index| Unit::Char.offset(cx, text, index));
    start.map_or(Ok(false), |start| is_match(cx, regexp, text, Search::Forward(start)))
}

/// A String stands for the regexp with that source.
#[inline]
fn to_regexp(cx: &mut Cx, pattern: Pattern) -> Result<Gc<Regexp>> {
    match pattern {
        Pattern::Regexp(regexp) => Ok(regexp),
        Pattern::Text(source) => new_regexp(cx, &source.snapshot(cx), source.encoding(), Options::NONE),
    }
}

#[methods("Regexp")]
impl Regexps {
    #[method("match?")]
    fn matches(cx: &mut Cx, this: Gc<Regexp>, text: Value, index: Option<i64>) -> Result<bool> {
        if text.is_nil() {
            return Ok(false);
        }
        let text = to_operand(cx, text)?;
        matches_from(cx, this, text, index)
    }

    #[method("match")]
    fn match_data(
        cx: &mut Cx,
        this: Gc<Regexp>,
        text: Value,
        index: Option<i64>,
        block: Option<Block>,
    ) -> Result<Value> {
        let Some(found) = match_from(cx, this, text, index.unwrap_or(0))? else { return Ok(Value::NIL) };
        block.map_or(Ok(found.value()), |block| cx.yield_to(block, &[found.value()]))
    }

    #[method("=~")]
    fn match_index(cx: &mut Cx, this: Gc<Regexp>, text: Value) -> Result<Option<usize>> {
        index_of_match(cx, this, text)
    }

    #[method("===")]
    fn case_equals(cx: &mut Cx, this: Gc<Regexp>, value: Value) -> Result<bool> {
        let text = if value.as_symbol().is_some() { Some(value) } else { cx.try_to_str(value)?.map(Str::value) };
        Ok(match_from(cx, this, text.unwrap_or_default(), 0)?.is_some())
    }

    /// `===` for a caller that does not want `$~`.
    #[method("accepts?", primitive)]
    fn accepts(cx: &mut Cx, this: Gc<Regexp>, value: Value) -> Result<bool> {
        let test = cx.method_of(this.value(), sym::CASE_EQUAL);
        match value.as_str() {
            Some(text) if test.is_some_and(|it| it.is_builtin() && it.original_name == sym::CASE_EQUAL) => {
                matches_from(cx, this, text, None)
            }
            _ => Ok(cx.call(this.value(), sym::CASE_EQUAL, &[value])?.is_truthy()),
        }
    }

    #[method("~")]
    fn match_last_line(cx: &mut Cx, this: Gc<Regexp>) -> Result<Option<usize>> {
        let line = cx.global("$_")?.as_str();
        index_of_match(cx, this, line.map_or(Value::NIL, Str::value))
    }

    #[method(singleton)]
    fn last_match(cx: &mut Cx, _: Value, group: Option<Value>) -> Result<Value> {
        let Some((found, group)) = MatchData::of(cx, cx.last_match()).zip(group) else {
            return Ok(cx.last_match());
        };
        let number = found.group_number(cx, group)?;
        Ok(found.capture_at(cx, number))
    }
}

#[methods("String")]
impl Strings {
    #[method("=~")]
    fn match_index(cx: &mut Cx, this: Str, other: Value) -> Result<Value> {
        match as_regexp(other) {
            Some(regexp) => {
                Ok(index_of_match(cx, regexp, this.value())?.map_or(Value::NIL, |it| Value::fixnum(it as i64)))
            }
            None if other.as_str().is_some() => raise!(cx, TypeError, "type mismatch: String given"),
            None => cx.call(other, sym::MATCH, &[this.value()]),
        }
    }

    #[method("match")]
    fn match_data(cx: &mut Cx, this: Str, pattern: Pattern, rest: Args, block: Option<Block>) -> Result<Value> {
        let regexp = to_regexp(cx, pattern)?.value();
        let found = cx.send(regexp, cx.intern("match"), rest.prepend(cx, this.value()), None)?;
        block.filter(|_| !found.is_nil()).map_or(Ok(found), |block| cx.yield_to(block, &[found]))
    }

    #[method("match?")]
    fn matches(cx: &mut Cx, this: Str, pattern: Pattern, index: Option<i64>) -> Result<bool> {
        let regexp = to_regexp(cx, pattern)?;
        matches_from(cx, regexp, this, index)
    }
}
