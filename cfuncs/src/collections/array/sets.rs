//! Arrays as sets, whose members are told apart by `eql?`.

use lazuli_interp::{Array, Cx, Hash, Result, Value, methods};

/// Up to this many members are searched one by one, which never calls their `hash`.
const FEW: usize = 16;

#[derive(Clone, Copy)]
enum Members {
    Few(Array),
    Many(Hash),
}

impl Members {
    fn empty(cx: &Cx, expected: usize) -> Members {
        if expected <= FEW { Members::Few(cx.array(&[])) } else { Members::Many(cx.hash()) }
    }

    /// To be asked about `questions` values.
    fn of(cx: &mut Cx, values: Array, questions: usize) -> Result<Members> {
        if values.len().min(questions) <= FEW {
            return Ok(Members::Few(values));
        }
        let members = Members::Many(cx.hash_with_capacity(values.len()));
        values.iter().try_for_each(|value| members.add(cx, value).map(drop)).map(|()| members)
    }

    fn contains(self, cx: &mut Cx, value: Value) -> Result<bool> {
        cx.check_halt()?;
        match self {
            Members::Many(hash) => Ok(hash.get(cx, value)?.is_some()),
            Members::Few(array) => {
                for member in array.iter() {
                    cx.check_halt()?;
                    if cx.is_eql(value, member)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
        }
    }

    /// Says whether the value is new.
    fn add(self, cx: &mut Cx, value: Value) -> Result<bool> {
        cx.check_halt()?;
        match self {
            Members::Many(hash) => {
                let before = hash.len();
                hash.insert(cx, value, Value::TRUE).map(|()| hash.len() > before)
            }
            Members::Few(_) if self.contains(cx, value)? => Ok(false),
            Members::Few(array) => {
                array.push(cx, value);
                Ok(true)
            }
        }
    }
}

fn filter(cx: &mut Cx, array: Array, mut keeps: impl FnMut(&mut Cx, Value) -> Result<bool>) -> Result<Array> {
    let kept = cx.array(&[]);
    for value in array.iter() {
        if keeps(cx, value)? {
            kept.push(cx, value);
        }
    }
    Ok(kept)
}

fn fold(cx: &mut Cx, this: Array, others: &[Value], step: fn(&mut Cx, Array, Array) -> Result<Array>) -> Result<Array> {
    let start = cx.array(this.as_slice(cx));
    others.iter().try_fold(start, |result, &other| cx.to_ary(other).and_then(|other| step(cx, result, other)))
}

#[methods("Array")]
impl SetOperations {
    #[method("-")]
    fn minus(cx: &mut Cx, this: Array, other: Array) -> Result<Array> {
        let unwanted = Members::of(cx, other, this.len())?;
        filter(cx, this, |cx, value| Ok(!unwanted.contains(cx, value)?))
    }

    #[method("&")]
    fn and(cx: &mut Cx, this: Array, other: Array) -> Result<Array> {
        let (wanted, seen) = (Members::of(cx, other, this.len())?, Members::empty(cx, this.len().min(other.len())));
        filter(cx, this, |cx, value| Ok(wanted.contains(cx, value)? && seen.add(cx, value)?))
    }

    #[method("|")]
    fn or(cx: &mut Cx, this: Array, other: Array) -> Result<Array> {
        Self::union(cx, this, &[other.value()])
    }

    #[method]
    fn difference(cx: &mut Cx, this: Array, others: &[Value]) -> Result<Array> {
        fold(cx, this, others, Self::minus)
    }

    #[method]
    fn intersection(cx: &mut Cx, this: Array, others: &[Value]) -> Result<Array> {
        fold(cx, this, others, Self::and)
    }

    #[method]
    fn union(cx: &mut Cx, this: Array, others: &[Value]) -> Result<Array> {
        let all = fold(cx, this, others, |cx, all, other| {
            cx.check_array_size(all.len() + other.len())?;
            all.extend(cx, other.as_slice(cx));
            Ok(all)
        })?;
        let seen = Members::empty(cx, all.len());
        filter(cx, all, |cx, value| seen.add(cx, value))
    }

    #[method("intersect?")]
    fn intersects(cx: &mut Cx, this: Array, other: Array) -> Result<bool> {
        let members = Members::of(cx, other, this.len())?;
        for value in this.iter() {
            if members.contains(cx, value)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `uniq` without a block.
    #[method(primitive)]
    fn distinct(cx: &mut Cx, this: Array) -> Result<Array> {
        let seen = Members::Many(cx.hash());
        filter(cx, this, |cx, value| Ok(this.len() == 1 || seen.add(cx, value)?))
    }
}
