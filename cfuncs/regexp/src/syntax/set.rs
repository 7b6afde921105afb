//! Sets of character codes.

/// Inclusive ranges, in order, that neither overlap nor touch.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub(crate) struct Set(Vec<(u32, u32)>);

impl Set {
    pub fn new(ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self(ranges)
    }

    pub fn range(low: u32, high: u32) -> Self {
        Self(vec![(low, high)])
    }

    pub fn one(code: u32) -> Self {
        Self::range(code, code)
    }

    pub fn all() -> Self {
        Self::range(0, u32::MAX)
    }

    /// From the two ends of each range: `b"09af"`.
    pub fn from_pairs(ends: &[u8]) -> Self {
        Self::new(ends.chunks_exact(2).map(|pair| (pair[0].into(), pair[1].into())))
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < code)).is_some_and(|range| range.0 <= code)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.0.iter().chain(&other.0).copied())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let (mut left, mut right, mut common) = (&self.0[..], &other.0[..], Vec::new());
        while let ([one, later_left @ ..], [other, later_right @ ..]) = (left, right) {
            let (low, high) = (one.0.max(other.0), one.1.min(other.1));
            if low <= high {
                common.push((low, high));
            }
            if one.1 < other.1 { left = later_left } else { right = later_right }
        }
        Self(common)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.intersection(&other.complement())
    }

    pub fn complement(&self) -> Self {
        let mut gaps = Vec::with_capacity(self.0.len() + 1);
        let mut from = Some(0);
        for &(low, high) in &self.0 {
            gaps.extend(from.filter(|&from| from < low).map(|from| (from, low - 1)));
            from = high.checked_add(1);
        }
        gaps.extend(from.map(|from| (from, u32::MAX)));
        Self(gaps)
    }

    pub fn complement_if(self, negated: bool) -> Self {
        if negated { self.complement() } else { self }
    }
}
