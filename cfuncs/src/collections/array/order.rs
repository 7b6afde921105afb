//! Putting an Array in order, or out of it.

use std::cmp::Ordering as Order;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Array, Core, Cx, Result, Str, Value, methods, raise, sym};

use crate::numeric::{order, random_index};

/// The first bytes as a number in the same order, which settles most comparisons.
fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_be_bytes(word),
        None => bytes.iter().zip((0..8).rev()).fold(0, |word, (&byte, place)| word | u64::from(byte) << (8 * place)),
    }
}

/// The positions of `keys` in ascending order, if they are all of one kind whose comparison needs no call.
fn plain_ranking(cx: &Cx, keys: &[Value]) -> Option<Vec<u32>> {
    fn rank<K: Ord + Copy>(
        cx: &Cx,
        keys: &[Value],
        bytes: usize,
        read: impl Fn(Value) -> Option<K>,
    ) -> Option<Vec<u32>> {
        let mut ranked = keys.iter().zip(0..).map(|(&key, at)| Some((read(key)?, at))).collect::<Option<Vec<_>>>()?;
        cx.pace().sort(&mut ranked, bytes, |&entry| entry);
        Some(ranked.into_iter().map(|(_, at)| at).collect())
    }
    let first = *keys.first()?;
    if !cx.is_builtin_method(cx.lookup_class(first), sym::COMPARE) {
        return None;
    }
    match first.class_key() {
        ClassKey::FIXNUM => rank(cx, keys, 8, Value::as_fixnum),
        ClassKey::FLOAT => rank(cx, keys, 8, |key| {
            let number = key.as_float().filter(|number| !number.is_nan())?;
            Some(number.abs().to_bits() as i64 * if number < 0.0 { -1 } else { 1 })
        }),
        ClassKey::STRING => {
            let encoding = first.as_str()?.encoding();
            let is_alike =
                |text: &Str| text.encoding() == encoding || text.is_ascii() && encoding.is_ascii_compatible();
            let longest = keys.iter().filter_map(|key| key.as_str()).map(Str::len).max()?;
            rank(cx, keys, longest, |key| {
                key.as_str()
                    .filter(|text| key.class_key() == ClassKey::STRING && is_alike(text))
                    .map(|text| (first_word(text.as_bytes(cx)), text.as_bytes(cx)))
            })
        }
        _ => None,
    }
}

/// A stable sort that, unlike the library's, lets a comparison fail or contradict another.
fn merge_sort(cx: &mut Cx, keys: Array, positions: &mut [u32], spare: &mut Vec<u32>) -> Result<()> {
    let middle = positions.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(cx, keys, &mut positions[..middle], spare)?;
    merge_sort(cx, keys, &mut positions[middle..], spare)?;
    spare.clear();
    spare.extend_from_slice(&positions[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        cx.check_halt()?;
        let takes_right = right < positions.len()
            && order(cx, keys.at(spare[left].into()), keys.at(positions[right].into()))?.is_gt();
        positions[left + right - middle] = if takes_right { positions[right] } else { spare[left] };
        *(if takes_right { &mut right } else { &mut left }) += 1;
    }
    Ok(())
}

/// `None` unless all are small Integers. Their tags do not change their order.
fn fold_fixnums(values: &[Value], pick: impl Fn(i64, i64) -> i64) -> Option<i64> {
    let step = |best, value: &Value| value.is_fixnum().then(|| pick(best, value.bits() as i64));
    values.iter().try_fold(values.first()?.bits() as i64, step).map(|tagged| tagged >> 1)
}

fn extreme(cx: &mut Cx, array: Array, wanted: Order) -> Result<Value> {
    let mut best = array.at(0);
    if best.is_fixnum() && cx.is_builtin_method(cx.core(Core::Integer), sym::COMPARE) {
        let values = array.as_slice(cx);
        let found = if wanted == Order::Less { fold_fixnums(values, i64::min) } else { fold_fixnums(values, i64::max) };
        if let Some(number) = found {
            return Ok(Value::fixnum(number));
        }
    }
    for value in array.iter().skip(1) {
        cx.check_halt()?;
        // Which side is asked shows in the error. A pair is mostly a literal, which CRuby compares the other way round.
        let found = if array.len() == 2 { order(cx, value, best)? } else { order(cx, best, value)?.reverse() };
        if found == wanted {
            best = value;
        }
    }
    Ok(best)
}

fn generator_in(cx: &mut Cx, keywords: Keywords) -> Result<Option<Value>> {
    keywords.only(cx, ["random"]).map(|[generator]| generator)
}

#[methods("Array")]
impl Ordering {
    /// A new Array in the order of `keys`. Ruby code can reach neither of the two meanwhile.
    #[method(primitive)]
    fn sorted_by(cx: &mut Cx, this: Array, keys: Array) -> Result<Array> {
        let positions = match plain_ranking(cx, keys.as_slice(cx)) {
            Some(positions) => cx.paced(|_| positions)?,
            None => {
                let mut positions: Vec<u32> = (0..keys.len() as u32).collect();
                merge_sort(cx, keys, &mut positions, &mut Vec::new())?;
                positions
            }
        };
        Ok(cx.array_from(positions.into_iter().map(|at| this.at(at.into()))))
    }

    #[method(primitive)]
    fn sorted(cx: &mut Cx, this: Array) -> Result<Array> {
        let copy = cx.array(this.as_slice(cx));
        if copy.iter().all(Value::is_fixnum) && cx.is_builtin_method(cx.core(Core::Integer), sym::COMPARE) {
            copy.reorder(cx, |values| cx.pace().sort(values, 8, |value| value.bits() as i64));
            return cx.paced(|_| copy);
        }
        Self::sorted_by(cx, copy, copy)
    }

    #[method(primitive)]
    fn least(cx: &mut Cx, this: Array) -> Result<Value> {
        extreme(cx, this, Order::Less)
    }

    #[method(primitive)]
    fn greatest(cx: &mut Cx, this: Array) -> Result<Value> {
        extreme(cx, this, Order::Greater)
    }

    #[method]
    fn shuffle(cx: &mut Cx, this: Array, keywords: Keywords) -> Result<Array> {
        Self::shuffle_in_place(cx, cx.array(this.as_slice(cx)), keywords)
    }

    #[method("shuffle!")]
    fn shuffle_in_place(cx: &mut Cx, this: Array, keywords: Keywords) -> Result<Array> {
        let (generator, len) = (generator_in(cx, keywords)?, this.len());
        cx.check_mutable(this.value())?;
        for last in (1..len).rev() {
            cx.check_halt()?;
            let chosen = random_index(cx, generator, last + 1)?;
            if this.len() != len {
                raise!(cx, RuntimeError, "modified during shuffle");
            }
            this.reorder(cx, |values| values.swap(last, chosen));
        }
        Ok(this)
    }

    #[method]
    fn sample(cx: &mut Cx, this: Array, count: Option<i64>, keywords: Keywords) -> Result<Value> {
        let (generator, len) = (generator_in(cx, keywords)?, this.len());
        let Some(count) = count else {
            return Ok(this.at(if len < 2 { 0 } else { random_index(cx, generator, len)? as i64 }));
        };
        let Ok(count) = usize::try_from(count) else { raise!(cx, ArgumentError, "negative sample number") };
        let draws = (0..count.min(len)).map(|taken| random_index(cx, generator, len - taken)).collect::<Result<_>>()?;
        Ok(cx.array_from(distinct_indices(draws).into_iter().filter_map(|index| this.get(index))).value())
    }
}

/// Turns draws from ever smaller ranges into indices that all differ. A seed gives CRuby's sample only if
/// a few count through the indices that are left, while many swap places as a shuffle does.
fn distinct_indices(mut draws: Vec<usize>) -> Vec<usize> {
    if draws.len() <= 10 {
        let mut taken = std::collections::BTreeSet::new();
        for draw in &mut draws {
            taken.iter().for_each(|&earlier| *draw += usize::from(earlier <= *draw));
            taken.insert(*draw);
        }
        return draws;
    }
    let mut moved = rustc_hash::FxHashMap::default();
    for (front, draw) in draws.iter_mut().enumerate() {
        let displaced = moved.get(&front).copied().unwrap_or(front);
        *draw = moved.insert(front + *draw, displaced).unwrap_or(front + *draw);
    }
    draws
}
