//! Exact copies of a queue, for clones and pickles. What is restored may come from anywhere, so it is
//! checked for all that the rules rely on.

use super::books::own_id;
use super::details::IdKind;
use super::tenants::{OwnLimits, Tally};
use super::{
    Counters, Entry, Outcome, Predecessor, Queue, Refusal, Request, Settings, Stats, TenantStats,
};
use crate::kernels::Level;
use crate::memory::Heap;
use crate::order::Key;

/// No queue lives long enough to count or number this far, and one that starts here cannot overflow.
const MAX_COUNT: u64 = 3 << 61;

/// A queue, less its tenants and entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SavedQueue {
    /// How it was made.
    pub settings: Settings,
    /// A restore ignores `len`, `weight`, `popped` and `memory_bytes`.
    pub stats: Stats,
    /// For tenants with no quota of their own.
    pub default_quota: usize,
    /// The same for weight.
    pub default_weight_quota: u64,
    /// On the manual clock.
    pub time: u64,
    /// Above every sequence that it has held.
    pub next_sequence: u64,
    /// What the next id is made from.
    pub next_tag: u32,
    /// Where fair pops have got to.
    pub mark: u128,
}

/// A tenant, less its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SavedTenant {
    /// Its number.
    pub tenant: u64,
    /// A restore ignores `weight`, and asks of `len` only whether it is 0.
    pub stats: TenantStats,
    /// Where its fair pops have got to.
    pub start: u128,
}

#[derive(Clone, Copy)]
pub struct SavedEntry {
    pub entry: Entry,
    /// Only an entry with an id can have one.
    pub key: Option<u64>,
    /// 0 is never.
    pub expires: u64,
}

fn require(condition: bool) -> Outcome {
    condition.then_some(()).ok_or(Refusal::InvalidArgument)
}

fn as_size(number: u64) -> usize {
    usize::try_from(number).unwrap_or(usize::MAX)
}

impl Queue {
    pub fn save(&self) -> SavedQueue {
        SavedQueue {
            settings: self.settings,
            stats: self.stats(),
            default_quota: self.default_quota,
            default_weight_quota: self.default_weight_quota,
            time: self.manual_time,
            next_sequence: self.next_sequence,
            next_tag: self.next_tag,
            mark: (self.books.details.as_deref()).map_or(0, |details| details.fairness.mark),
        }
    }

    pub fn saved_tenants(&self) -> impl Iterator<Item = SavedTenant> {
        self.tenants().1.map(|tenant| {
            let place = self.books.details.as_deref().zip(self.account(tenant).slot);
            SavedTenant {
                tenant,
                stats: self.tenant_stats(tenant),
                start: place.map_or(0, |(details, slot)| details.fairness.start_of(slot)),
            }
        })
    }

    /// Makes an empty queue, for `restore_tenant` and then `restore_entry` to fill.
    pub fn restore(heap: Heap, level: Level, saved: &SavedQueue) -> Outcome<Self> {
        let stats = &saved.stats;
        let left = [stats.evicted, stats.cancelled, stats.removed, stats.cleared];
        let left = left.into_iter().chain([stats.expired, stats.replaced]);
        require(left.map(u128::from).sum::<u128>() <= stats.admitted.into())?;
        let rejected = [
            stats.rejected_full,
            stats.rejected_quota,
            stats.rejected_expired,
        ];
        let others = [stats.admitted, stats.reprioritized, saved.next_sequence];
        require(rejected.iter().chain(&others).all(|&it| it <= MAX_COUNT))?;

        let mut queue = Self::new(heap, level, as_size(stats.capacity), saved.settings);
        (queue.closed, queue.peak_len) = (stats.closed, as_size(stats.peak_len));
        (queue.max_weight, queue.manual_time) = (stats.max_weight, saved.time);
        queue.default_quota = saved.default_quota;
        queue.default_weight_quota = saved.default_weight_quota;
        (queue.next_sequence, queue.next_tag) = (saved.next_sequence, saved.next_tag);
        queue.tally = Tally {
            admitted: stats.admitted,
            rejected_full: stats.rejected_full,
            rejected_quota: stats.rejected_quota,
            evicted: stats.evicted,
        };
        queue.counters = Counters {
            cancelled: stats.cancelled,
            removed: stats.removed,
            cleared: stats.cleared,
            expired: stats.expired,
            replaced: stats.replaced,
            reprioritized: stats.reprioritized,
            rejected_expired: stats.rejected_expired,
        };
        if saved.mark != 0 {
            queue.use_details()?.fairness.mark = saved.mark;
        }
        queue.update_plain_limits();
        Ok(queue)
    }

    /// Tenant 0 has all the counts of a new queue until it is restored itself.
    pub fn restore_tenant(&mut self, saved: &SavedTenant) -> Outcome {
        let (tenant, stats) = (saved.tenant, &saved.stats);
        require(stats.share > 0 && self.is_empty())?;
        let tally = Tally {
            admitted: stats.admitted,
            rejected_full: stats.rejected_full,
            rejected_quota: stats.rejected_quota,
            evicted: stats.evicted,
        };
        if tenant == 0 {
            let rest = |all: u64, own| all.checked_sub(own).ok_or(Refusal::InvalidArgument);
            self.books.others.tally = Tally {
                admitted: rest(self.tally.admitted, tally.admitted)?,
                rejected_full: rest(self.tally.rejected_full, tally.rejected_full)?,
                rejected_quota: rest(self.tally.rejected_quota, tally.rejected_quota)?,
                evicted: rest(self.tally.evicted, tally.evicted)?,
            };
            self.books.others.expired = rest(self.counters.expired, stats.expired)?;
        }
        let counts = [
            tally.admitted,
            tally.rejected_full,
            tally.rejected_quota,
            tally.evicted,
        ];
        require(
            counts
                .iter()
                .chain([&stats.expired])
                .all(|&it| it <= MAX_COUNT),
        )?;
        let limits = OwnLimits {
            quota: stats.has_own_quota.then_some(as_size(stats.quota)),
            weight_quota: stats.has_own_weight_quota.then_some(stats.weight_quota),
            share: stats.share,
        };
        if tenant == 0 && saved.start == 0 && limits == OwnLimits::NONE {
            return Ok(());
        }
        let known = self.account(tenant).slot;
        let details = self.use_details()?;
        let slot = details.make_room_for_tenant(known)?;
        details.tenants.make_room_for_limits(slot)?;
        details.tenants.expired.ensure(slot)?;
        if known.is_none() {
            details.tenants.add(tenant);
        }
        details.tenants.set_limits(slot, limits);
        details.tenants.expired[slot] = stats.expired;
        details.tenants.slots[slot].tally = tally;
        details.fairness.raise_start(slot, saved.start);
        // One whose entries are still to come must not be forgotten.
        if stats.len == 0 {
            details.tenants.note_if_idle(slot);
        }
        self.update_plain_limits();
        Ok(())
    }

    /// No quota judges the entry, and nothing is evicted or expires.
    pub fn restore_entry(&mut self, saved: &SavedEntry) -> Outcome {
        let entry = &saved.entry;
        require(entry.weight > 0 && entry.sequence < self.next_sequence && self.popped() > 0)?;
        require(entry.id != 0 || saved.key.is_none())?;
        let request = Request {
            tenant: entry.tenant,
            weight: entry.weight,
            expires: saved.expires,
            predecessor: saved.key.map_or(Predecessor::None, Predecessor::Key),
            ..Request::plain(entry.priority, entry.payload)
        };
        let key = Key::new(entry.priority, entry.sequence);
        let candidate = self.candidate(key, &request, None);
        require(self.has_room_for(&candidate))?;
        let is_named_twice = self.get(entry.id).is_ok() || self.predecessor_of(&request).is_some();
        if is_named_twice || self.is_taken(key, None) {
            return Err(Refusal::Duplicate);
        }
        let tag = (entry.id >> 32) as u32;
        let mut id = IdKind::None;
        if entry.id != 0 {
            let index = self.order.next_record()?;
            id = IdKind::Own;
            if entry.id != own_id(index, tag) {
                self.use_details()?.aliases.make_room(index)?;
                id = IdKind::Alias;
            }
        }
        if let (Some(index), Some(slot)) = self.insert(&request, &candidate, (id, tag))? {
            let details = self.books.details_mut();
            if id == IdKind::Alias {
                details.aliases.insert(index, entry.id);
            }
            details.rank(slot, true);
        }
        self.peak_len = self.peak_len.max(self.len());
        self.update_plain_limits();
        Ok(())
    }
}
