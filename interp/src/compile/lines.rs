//! The line of each node. Prism would search all lines for it, where nearly each node is on the line of the last one.

use std::cell::Cell;

use ruby_prism::Location;

pub(super) struct Lines {
    /// The offset at which each line starts.
    starts: Vec<u32>,
    first_number: i32,
    last_index: Cell<usize>,
}

impl Lines {
    pub fn new(text: &[u8], first_number: i32) -> Lines {
        let after_breaks = memchr::memchr_iter(b'\n', text).map(|at| at as u32 + 1);
        Lines { starts: std::iter::once(0).chain(after_breaks).collect(), first_number, last_index: Cell::new(0) }
    }

    /// The number of the line that it starts on.
    pub fn of(&self, location: &Location) -> i32 {
        let (offset, last) = (location.start(), self.last_index.get());
        let holds_it = |&index: &usize| {
            self.starts.get(index).is_some_and(|&start| start <= offset)
                && self.starts.get(index + 1).is_none_or(|&next| offset < next)
        };
        let search = || self.starts.partition_point(|&start| start <= offset) - 1;
        let index = [last, last + 1].into_iter().find(holds_it).unwrap_or_else(search);
        self.last_index.set(index);
        self.first_number.wrapping_add(index as i32)
    }
}
