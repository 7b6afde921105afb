//! Versions of gems, and conditions on them.

use std::cmp::Ordering;

/// A word marks a prerelease, and sorts before any number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'a> {
    Word(&'a str),
    /// The count of its digits and the digits, with no zero in front, so that it may have any size.
    Number(usize, &'a str),
}

const ZERO: Segment = Segment::Number(0, "");

/// The numbers before the first word, and the rest.
fn segments(mut text: &str) -> (Vec<Segment<'_>>, Vec<Segment<'_>>) {
    let (mut release, mut rest) = (Vec::new(), Vec::new());
    while let Some(start) = text.find(|it: char| it.is_ascii_alphanumeric()) {
        text = &text[start..];
        let is_number = text.as_bytes()[0].is_ascii_digit();
        let continues = |it: char| if is_number { it.is_ascii_digit() } else { it.is_ascii_alphabetic() };
        let part;
        (part, text) = text.split_at(text.find(|it| !continues(it)).unwrap_or(text.len()));
        let digits = part.trim_start_matches('0');
        let segment = if is_number { Segment::Number(digits.len(), digits) } else { Segment::Word(part) };
        if is_number && rest.is_empty() { release.push(segment) } else { rest.push(segment) }
    }
    (release, rest)
}

fn compare_padded(left: &[Segment], right: &[Segment]) -> Ordering {
    let order_at = |index| left.get(index).unwrap_or(&ZERO).cmp(right.get(index).unwrap_or(&ZERO));
    (0..left.len().max(right.len())).map(order_at).find(|it| it.is_ne()).unwrap_or(Ordering::Equal)
}

pub fn compare(left: &str, right: &str) -> Ordering {
    let (left, right) = (segments(left), segments(right));
    compare_padded(&left.0, &right.0).then_with(|| compare_padded(&left.1, &right.1))
}

pub fn is_prerelease(version: &str) -> bool {
    version.contains(|it: char| it.is_ascii_alphabetic())
}

/// Whether `version` meets a condition such as `~> 1.2`.
pub fn satisfies(version: &str, condition: &str) -> bool {
    let (operator, bound) = condition.split_at(condition.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
    let order = compare(version, bound);
    match operator.trim() {
        "!=" => order.is_ne(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        "~>" => {
            let (own, bound) = (segments(version).0, segments(bound).0);
            let fixed = bound.iter().take(bound.len().max(2) - 1);
            order.is_ge() && fixed.enumerate().all(|(index, segment)| own.get(index).unwrap_or(&ZERO) == segment)
        }
        _ => order.is_eq(),
    }
}
