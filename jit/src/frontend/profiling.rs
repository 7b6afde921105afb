//! Quick code goes on counting the calls that the full optimizer will have to decide about.

use lazuli_interp::abi::ClassKey;

use super::Builder;
use super::inlining::is_simple;
use crate::hir::{Op, Rep};
use crate::profile::{Counts, SiteProfile};

impl Builder<'_> {
    /// Those that have had several classes, and those of Ruby code that the quick tier does not inline.
    fn is_worth_counting(&self, site: &SiteProfile, key: ClassKey) -> bool {
        let callee = || self.vm.resolve(site.code, site.index, key, site.name).found?.code();
        site.receivers.items.len() > 1 || callee().is_some_and(|code| !is_simple(code))
    }

    /// At the entry of a whole body.
    pub(super) fn start_profiling(&mut self) {
        if !self.request.is_quick() {
            return;
        }
        let profile = self.frame().info.profile.clone();
        let sites = (0..profile.code.body().ops.len() as u32).filter_map(|pc| profile.call_by_class_at(pc));
        let calls = sites.map(|site| site.likely_keys().filter(|&key| self.is_worth_counting(site, key)).count()).sum();
        if calls > 0 {
            self.tables.counts = Counts::with_room(calls);
            let count = self.tables.counts.of_entry();
            self.emit_count(count);
        }
    }

    pub(super) fn profile_call(&mut self, site: &SiteProfile, key: ClassKey) {
        let is_own = self.request.is_quick() && self.state.frames.len() == 1 && self.is_alive();
        if is_own && site.likely_keys().any(|seen| seen == key) && self.is_worth_counting(site, key) {
            let count = self.tables.counts.of_call(site.index, key);
            self.emit_count(count);
        }
    }

    fn emit_count(&mut self, address: Option<usize>) {
        if let Some(address) = address {
            self.emit(Op::Profile(address), Rep::None, &[]);
        }
    }
}
