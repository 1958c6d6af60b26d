//! All that is known of entries outside the order. An entry with details joins it in one place,
//! `join`, and every entry with a record leaves it in one, `depart`.
//!
//! An id is a tag from a counter above the record's index plus one. The counter starts at random,
//! so that another queue's ids do not match.

use super::details::{Detail, Details, IdKind};
use super::line::Line;
use super::tenants::{SLOT_ZERO, Tally};
use super::terms::{Entry, Id, Reason, Request};
use crate::memory::{Boxed, Index};
use crate::order::{Content, Item, Key, Order, Record, Word};

#[inline]
pub fn own_id(index: Index, tag: u32) -> Id {
    Id::from(tag) << 32 | Id::from(index + 1)
}

/// The queued record whose own id this is.
#[inline]
pub fn record_with_own_id(order: &Order, id: Id) -> Option<(Index, &Record)> {
    let index = (id as Index).wrapping_sub(1);
    let record = order.queued(index)?;
    (record.tag == (id >> 32) as u32).then_some((index, record))
}

/// The entry of a record that has no details.
#[inline]
pub fn id_only_entry(index: Index, record: &Record) -> Entry {
    Entry {
        id: own_id(index, record.tag),
        ..Entry::plain(record.key(), record.word())
    }
}

/// The counts of all tenants but 0, the forgotten ones too. Tenant 0 has what these leave of the
/// totals, so that plain entries need no tenant.
#[derive(Clone, Copy, Default)]
pub struct Others {
    pub tally: Tally,
    pub expired: u64,
}

#[derive(Default)]
pub struct Books {
    /// Records with details, queued or not, and waiters that name an id. While there are none, a
    /// record can come and go without a word to the books.
    pub complications: u32,
    /// Queued entries that expire.
    pub expiring: u32,
    /// The total weight less the length, so that plain entries do not change it. Like the other
    /// weights, it wraps while a push has added its entry and not yet evicted for it.
    pub extra_weight: u64,
    pub others: Others,
    pub details: Option<Boxed<Details>>,
    pub line: Option<Boxed<Line>>,
}

impl Books {
    /// Whether details are worth fetching ahead.
    #[inline]
    pub fn outgrows_cache(&self) -> bool {
        self.complications > 20_000
    }

    /// For callers that know of an entry with details, or of a tenant's slot.
    #[inline]
    pub fn details(&self) -> &Details {
        self.details.as_deref().expect("details are in use")
    }

    #[inline]
    pub fn details_mut(&mut self) -> &mut Details {
        self.details.as_deref_mut().expect("details are in use")
    }

    #[inline]
    pub fn detail(&self, index: Index) -> Option<&Detail> {
        self.details.as_deref()?.get(index)
    }

    #[inline]
    pub fn weight_of(&self, index: Index) -> u64 {
        self.detail(index).map_or(1, |detail| detail.weight)
    }

    #[inline]
    pub fn slot_of(&self, index: Index) -> Index {
        self.detail(index).map_or(SLOT_ZERO, |detail| detail.slot)
    }

    pub fn key_of(&self, index: Index) -> Option<u64> {
        (self.detail(index)?.has_key).then(|| self.details().keys.name_of(index))
    }

    pub fn expiry_of(&self, index: Index) -> Option<u64> {
        (self.detail(index)?.expires).then(|| self.details().expiries.time_of(index))
    }

    /// The queued record that an id names.
    #[inline]
    pub fn find(&self, order: &Order, id: Id) -> Option<Index> {
        let own = record_with_own_id(order, id).map(|(index, _)| index);
        own.filter(|&index| self.detail(index).is_none_or(|it| it.id == IdKind::Own))
            .or_else(|| self.details.as_deref()?.aliases.find(id))
    }

    #[inline]
    fn describe(
        &self,
        (index, record): (Index, &Record),
        payload: Word,
        detail: &Detail,
        tenant: u64,
    ) -> Entry {
        let id = match detail.id {
            IdKind::None => 0,
            IdKind::Own => own_id(index, record.tag),
            IdKind::Alias => self.details().aliases.name_of(index),
        };
        Entry {
            id,
            tenant,
            weight: detail.weight,
            ..Entry::plain(record.key(), payload)
        }
    }

    /// The entry of a record that has not left the books.
    #[inline]
    pub fn entry_at(&self, order: &Order, index: Index) -> Entry {
        let record = order.record(index);
        self.entry_with(index, record, record.word())
    }

    #[inline]
    pub fn entry_with(&self, index: Index, record: &Record, payload: Word) -> Entry {
        let Some(detail) = self.detail(index) else {
            let id = own_id(index, record.tag);
            return Entry {
                id,
                ..Entry::plain(record.key(), payload)
            };
        };
        let tenant = self.details().tenants.slots[detail.slot].number();
        self.describe((index, record), payload, detail, tenant)
    }

    #[inline]
    pub fn entry(&self, order: &Order, item: Item) -> Entry {
        match item.content() {
            Content::Plain(payload) => Entry::plain(item.key(), payload),
            Content::Recorded(index) => self.entry_at(order, index),
        }
    }

    /// `Details::prepare` must come first. Gives the tenant's slot, which must then be ranked.
    #[inline(always)] // Each kind of push has its own copy.
    pub fn join(
        &mut self,
        (index, key): (Index, Key),
        request: &Request,
        known: Option<Index>,
        id: IdKind,
    ) -> Index {
        let details = self.details.as_deref_mut().expect("details are prepared");
        let slot = known.unwrap_or_else(|| details.tenants.add(request.tenant));
        let mut detail = Detail {
            weight: request.weight,
            slot,
            id,
            has_key: request.predecessor.key().is_some(),
            expires: request.expires != 0,
            ..Detail::default()
        };
        if details.is_kept(slot) {
            detail.links = details.attach((index, key), slot, request.weight);
        }
        details.entries[index] = detail;
        if let Some(key) = request.predecessor.key() {
            details.keys.insert(index, key);
            if let Some(line) = &mut self.line {
                line.key_arrived(key);
            }
        }
        self.complications += 1;
        self.expiring += u32::from(detail.expires);
        self.extra_weight = self.extra_weight.wrapping_add(request.weight - 1);
        slot
    }

    /// For a record that the order has retired. It can be read until `release`. Gives its weight.
    #[inline(never)]
    pub fn leave(&mut self, order: &Order, index: Index, reason: Reason) -> u64 {
        let Some((detail, tenant)) = self.depart(order, index, Some(reason), true) else {
            return 1;
        };
        self.details_mut().entries[index].remember_tenant(tenant);
        detail.weight
    }

    /// `leave` and `release` in one.
    #[inline(always)] // A caller then builds only as much of the entry as it wants.
    pub fn take(&mut self, order: &mut Order, index: Index, reason: Option<Reason>) -> Entry {
        let departed = self.depart(order, index, reason, false);
        let record = order.release(index);
        let Some((detail, tenant)) = departed else {
            return id_only_entry(index, &record);
        };
        self.complications -= 1;
        self.describe((index, &record), record.word(), &detail, tenant)
    }

    /// Takes a record out of every index. Gives its details, if any, and its tenant's number.
    #[inline(always)] // Each caller has constants for the last two.
    fn depart(
        &mut self,
        order: &Order,
        index: Index,
        reason: Option<Reason>,
        keeps_details: bool,
    ) -> Option<(Detail, u64)> {
        if self.line.as_ref().is_some_and(|line| !line.is_empty()) {
            self.tell_line_of_leaving(order, index);
        }
        let details = self.details.as_deref_mut()?;
        let stored = (details.entries.get_mut(index)).filter(|detail| detail.weight != 0)?;
        let detail = *stored;
        if !keeps_details {
            stored.weight = 0;
        }
        self.extra_weight = self.extra_weight.wrapping_sub(detail.weight - 1);
        if detail.has_key {
            details.keys.remove(index);
        }
        if detail.id == IdKind::Alias {
            details.aliases.remove(index);
        }
        if detail.expires {
            details.expiries.remove(index);
            self.expiring -= 1;
        }
        let slot = detail.slot;
        if details.is_kept(slot) {
            let sets_finish = details.sets_finish(slot, index);
            details.detach(index, &detail);
            details.rank(slot, sets_finish);
        }
        if slot == SLOT_ZERO {
            return Some((detail, 0));
        }
        let tenant = &mut details.tenants.slots[slot];
        let number = tenant.number();
        if reason == Some(Reason::Evicted) {
            tenant.tally.evicted += 1;
            self.others.tally.evicted += 1;
        } else if reason == Some(Reason::Expired) {
            details.tenants.expired[slot] += 1;
            self.others.expired += 1;
        }
        details.tenants.note_if_idle(slot);
        Some((detail, number))
    }

    #[inline(never)]
    fn tell_line_of_leaving(&mut self, order: &Order, index: Index) {
        let entry = self.entry_at(order, index);
        if let Some(line) = &mut self.line {
            line.entry_left(entry.tenant, entry.id);
        }
    }

    /// Frees a record that has left, and gives its entry.
    #[inline]
    pub fn release(&mut self, order: &mut Order, index: Index) -> Entry {
        let record = order.release(index);
        let Some(detail) = self.detail(index) else {
            return id_only_entry(index, &record);
        };
        let entry = self.describe(
            (index, &record),
            record.word(),
            detail,
            detail.remembered_tenant(),
        );
        self.details_mut().entries[index].weight = 0;
        self.complications -= 1;
        entry
    }

    pub fn bytes(&self) -> usize {
        let details = self.details.as_deref();
        details.map_or(0, |details| Boxed::<Details>::BYTES + details.bytes())
            + (self.line.as_deref()).map_or(0, |line| Boxed::<Line>::BYTES + line.bytes())
    }
}
