//! The profile that quick code goes on keeping: how often it is entered, and how often each call has each class.

use std::sync::atomic::{AtomicU64, Ordering};

use lazuli_interp::abi::ClassKey;

use super::SiteProfile;

/// Stands for the entry among the sites.
const ENTRY: u32 = u32::MAX;
/// Fewer say less than the interpreter's own counts.
const LEAST_ENTRIES: u64 = 200;
/// A call is rare if it is made in less than one of so many calls of its code.
pub const RARE: u32 = 16;

struct Count {
    site: u32,
    key: ClassKey,
    count: AtomicU64,
}

/// Machine code has their addresses built in, so there is room for all from the start.
#[derive(Default)]
pub struct Counts(Vec<Count>);

impl Counts {
    pub fn with_room(counts: usize) -> Counts {
        Counts(Vec::with_capacity(counts + 1))
    }

    /// The address of the count for a site and a class, if there is room.
    pub fn of_call(&mut self, site: u32, key: ClassKey) -> Option<usize> {
        if self.0.len() == self.0.capacity() {
            return None;
        }
        self.0.push(Count { site, key, count: AtomicU64::new(0) });
        self.0.last().map(|it| it.count.as_ptr() as usize)
    }

    pub fn of_entry(&mut self) -> Option<usize> {
        self.of_call(ENTRY, ClassKey::NONE)
    }

    fn sum(&self, site: u32, key: Option<ClassKey>) -> Option<u64> {
        let own = self.0.iter().filter(|it| it.site == site && key.is_none_or(|key| key == it.key));
        own.map(|it| it.count.load(Ordering::Relaxed)).reduce(|sum, count| sum + count)
    }

    /// Puts what it has counted in place of what the interpreter saw in its first calls.
    pub(super) fn update(&self, sites: &mut [SiteProfile]) {
        let Some(entries) = self.sum(ENTRY, None).filter(|&entries| entries >= LEAST_ENTRIES) else { return };
        for group in self.0.chunk_by(|one, other| one.site == other.site) {
            let Some(site) = sites.get_mut(group[0].site as usize) else { continue };
            site.is_rare = self.sum(site.index, None).is_some_and(|calls| calls * u64::from(RARE) < entries);
            if !site.receivers.has_overflowed {
                site.receivers.items.sort_by_key(|&(key, _)| std::cmp::Reverse(self.sum(site.index, Some(key))));
            }
        }
    }
}
