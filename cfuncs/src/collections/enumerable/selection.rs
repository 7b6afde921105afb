//! Finds the best few of many items by quickselect, for `min(n)`, `max_by(n)` and their kin.
//!
//! Which of several equal items survive depends on the pivot and on each swap. Both are chosen so that ties come out as
//! they do in CRuby, where programs have come to expect them.

use std::cmp::Ordering;

use lazuli_interp::{Array, Block, Cx, Result, Value, methods};

use crate::numeric::{order, order_from};

/// Items and their keys, side by side. No script can reach either Array.
struct Candidates {
    items: Array,
    keys: Array,
    wants_greatest: bool,
    compare: Option<Block>,
}

impl Candidates {
    fn key(&self, index: usize) -> Value {
        self.keys.at(index as i64)
    }

    fn swap(&self, cx: &Cx, one: usize, other: usize) {
        for array in [self.items, self.keys] {
            array.reorder(cx, |values| values.swap(one, other));
        }
    }

    /// `Less` if the first is the better.
    fn rank(&self, cx: &mut Cx, one: Value, other: Value) -> Result<Ordering> {
        cx.check_halt()?;
        let ascending = match self.compare {
            Some(block) => cx.yield_to(block, &[one, other]).and_then(|result| order_from(cx, result, one, other))?,
            None => order(cx, one, other)?,
        };
        Ok(if self.wants_greatest { ascending.reverse() } else { ascending })
    }

    /// Puts those that are better than the middle one first, and then its equals. Gives the places of those.
    fn partition(&self, cx: &mut Cx, part: std::ops::Range<usize>) -> Result<std::ops::Range<usize>> {
        let last = part.end - 1;
        self.swap(cx, part.start.midpoint(last), last);
        let (mut better_end, mut next, mut equal_start) = (part.start, part.start, last);
        while next < equal_start {
            match self.rank(cx, self.key(next), self.key(last))? {
                Ordering::Equal => {
                    equal_start -= 1;
                    self.swap(cx, next, equal_start);
                }
                Ordering::Less => {
                    self.swap(cx, next, better_end);
                    better_end += 1;
                    next += 1;
                }
                Ordering::Greater => next += 1,
            }
        }
        for (front, back) in (better_end..).zip((equal_start..part.end).rev()).take_while(|(front, back)| front < back)
        {
            self.swap(cx, front, back);
        }
        Ok(better_end..better_end + (part.end - equal_start))
    }
}

#[methods("Array")]
impl Selection {
    /// Leaves it and its `keys` with the best `count`, which are fewer than there are. Gives a key that a later item
    /// must beat.
    #[method(primitive)]
    fn keep_best(
        cx: &mut Cx,
        this: Array,
        keys: Array,
        count: i64,
        direction: i64,
        compare: Option<Block>,
    ) -> Result<Value> {
        let candidates = Candidates { items: this, keys, wants_greatest: direction > 0, compare };
        let (count, mut part) = (count as usize, 0..this.len());
        loop {
            let equal = candidates.partition(cx, part.clone())?;
            if count < equal.start {
                part.end = equal.start;
            } else if count > equal.end {
                part.start = equal.end;
            } else {
                let limit = candidates.key(equal.start);
                this.truncate(count);
                keys.truncate(count);
                return Ok(limit);
            }
        }
    }
}
