//! What each call does.

use std::ops::Bound;

use sbpq::capi::*;

use super::{Dropped, IMPOSSIBLE_RESERVE, Model, Outcome};
use crate::common::op::{Clock, End, Item, Op, PopWith, Push};

impl Model {
    /// The first step of a call, which stands whatever comes of the second.
    pub fn begin(&mut self, op: &Op) -> Vec<Dropped> {
        if !op.expires_first() || self.is_invalid(op) {
            return Vec::new();
        } else if let Op::SetTime(time) = *op {
            self.now = self.now.max(time);
        }
        self.expire()
    }

    /// The second step of any call but a valid batch push, whose items are applied one by one.
    pub fn apply(&mut self, op: &Op) -> Outcome {
        match self.is_invalid(op) {
            true => Outcome::of(SBPQ_INVALID_ARGUMENT),
            false => self.apply_valid(op).unwrap_or_else(Outcome::of),
        }
    }

    pub fn is_invalid(&self, op: &Op) -> bool {
        (op.timeout() != 0 && !self.setup.thread_safe)
            || match op {
                Op::Misuse(_) | Op::SetShare(_, 0) | Op::PopWith { max: 0, .. } => true,
                Op::SetTime(_) => self.setup.clock != Clock::Manual,
                Op::PushMany {
                    reports, payloads, ..
                } => !reports && !payloads.is_empty() && self.setup.hears_drops(),
                Op::Push(push) | Op::Probe(push) | Op::CountTimeout(push) => {
                    self.has_invalid_options(push)
                }
                _ => false,
            }
    }

    fn has_invalid_options(&self, push: &Push) -> bool {
        let too_high = |own| own > SBPQ_MAX_SEQUENCE && own >= self.sequence_floor;
        let keeps_sequence = push.flags & SBPQ_KEEP_SEQUENCE != 0;
        (push.sequence).is_some_and(|own| keeps_sequence || too_high(own))
            || match (push.key, push.replaces) {
                (None, 0) => push.flags != 0,
                (key, replaces) => key.is_some() && replaces != 0,
            }
    }

    /// Whether the call would go to sleep, once it has dropped what has expired.
    pub fn would_sleep(&self, op: &Op) -> bool {
        op.timeout() != 0
            && !self.is_invalid(op)
            && match op {
                Op::Push(push) => self.judge(push).err() == Some(SBPQ_TIMEOUT),
                Op::PopWith { options, .. } => !self.closed && self.next_for(options).is_none(),
                _ => !self.closed && self.entries.is_empty(),
            }
    }

    /// Whether a failed allocation may turn this call into `SBPQ_NO_MEMORY`.
    pub fn may_need_memory(&self, op: &Op) -> bool {
        !self.is_invalid(op)
            && match op {
                Op::Push(push) => self.judge(push).is_ok(),
                Op::Reprioritize(id, ..) => self.with_id(*id).is_some(),
                Op::SetQuota(_, Some(_)) | Op::SetWeightQuota(_, Some(_)) | Op::SetShare(..) => {
                    true
                }
                _ => matches!(op, Op::RemoveIf(_) | Op::RemoveTenant(_) | Op::Reserve(_)),
            }
    }

    fn apply_valid(&mut self, op: &Op) -> Result<Outcome, Status> {
        let nothing = if self.closed && self.entries.is_empty() {
            SBPQ_CLOSED
        } else {
            SBPQ_EMPTY
        };
        let found = |item: Option<&Item>| item.copied().ok_or(SBPQ_NOT_FOUND);
        Ok(match *op {
            Op::Push(ref push) => self.push(push)?,
            Op::Probe(ref push) => self.probe(push),
            Op::Peek(end) | Op::Pop(end) => {
                let (item, by_turns) = match end {
                    End::Best => (self.next_to_pop(true), true),
                    End::Worst => (self.end(end).copied(), false),
                };
                Outcome::writing(vec![match op {
                    Op::Pop(_) => self.pop(item.ok_or(nothing)?, by_turns),
                    _ => item.ok_or(nothing)?,
                }])
            }
            Op::PopWait { .. } if self.entries.is_empty() && !self.closed => Err(SBPQ_TIMEOUT)?,
            Op::PopWait { .. } => self.apply_valid(&Op::Pop(End::Best))?,
            Op::PopMany { limit, max } => {
                self.next_up_to(limit).ok_or(nothing)?;
                self.pop_many(limit, max, u64::MAX)
            }
            Op::PopWith { options, max } => self.pop_with(&options, max)?,
            Op::List { after, max } => {
                let start = after.map_or(Bound::Unbounded, Bound::Excluded);
                let rest = self.entries.range((start, Bound::Unbounded));
                Outcome::writing(rest.take(max).map(|(_, item)| *item).collect())
            }
            Op::Get(id) => Outcome::writing(vec![found(self.with_id(id))?]),
            Op::Find(key) => Outcome::writing(vec![found(self.with_key(key))?]),
            Op::Cancel { id, hand_back } => {
                let dropped = self.drop_one(found(self.with_id(id))?.place(), SBPQ_DROP_CANCELLED);
                match hand_back {
                    true => Outcome::writing(vec![dropped.item]),
                    false => Outcome::dropping(vec![dropped]),
                }
            }
            Op::Reprioritize(id, priority, flags) => {
                self.reprioritize(found(self.with_id(id))?, priority, flags.unwrap_or(0))?
            }
            Op::RemoveIf(filter) => self.drop_if(|item| filter.matches(item), SBPQ_DROP_REMOVED),
            Op::RemoveTenant(tenant) => {
                let places = self.tenants.get(tenant).places.iter().copied().collect();
                Outcome::dropping(self.drop_all(places, SBPQ_DROP_REMOVED))
            }
            Op::Clear | Op::Free => {
                self.closed |= matches!(op, Op::Free);
                self.drop_if(|_| true, SBPQ_DROP_CLEARED)
            }
            Op::Close => Outcome {
                ready: !std::mem::replace(&mut self.closed, true),
                ..Outcome::default()
            },
            Op::Expire => Outcome {
                next: Some(self.next_expiry().unwrap_or(0)),
                ..Outcome::default()
            },
            Op::Reserve(IMPOSSIBLE_RESERVE..) => Err(SBPQ_NO_MEMORY)?,
            _ => {
                self.configure(op);
                self.meet_limits()
            }
        })
    }

    fn configure(&mut self, op: &Op) {
        let tenants = &mut self.tenants;
        match *op {
            Op::SetCapacity(capacity) => self.capacity = capacity,
            Op::SetMaxWeight(weight) => self.max_weight = weight,
            Op::SetDefaultQuota(quota) => tenants.default_quota = quota,
            Op::SetDefaultWeightQuota(quota) => tenants.default_weight_quota = quota,
            Op::SetQuota(number, quota) => tenants.change(number, |own| own.quota = quota),
            Op::SetWeightQuota(number, quota) => {
                tenants.change(number, |own| own.weight_quota = quota);
            }
            Op::SetShare(number, share) => tenants.change(number, |own| own.share = share),
            Op::CountTimeout(ref push) => self.count_timeout(push),
            Op::SetTime(_) => {}
            Op::Reserve(entries) => self.reserved = self.reserved.max(entries),
            Op::Trim => {
                self.reserved = 0;
                tenants.keep_idle(|_| false);
            }
            _ => unreachable!("{op:?} is not a setting"),
        }
    }

    /// Pops with a limit on the priority go by priority, and the others by turns.
    fn next_up_to(&self, limit: Option<u64>) -> Option<Item> {
        let next = self.next_to_pop(limit.is_none());
        next.filter(|item| limit.is_none_or(|limit| item.priority <= limit))
    }

    fn next_for(&self, options: &PopWith) -> Option<Item> {
        self.next_up_to(options.due.then_some(self.now))
    }

    fn pop_many(&mut self, limit: Option<u64>, max: usize, mut budget: u64) -> Outcome {
        let pop_next = |_| {
            let item = self.next_up_to(limit)?;
            budget = budget.checked_sub(item.weight)?;
            Some(self.pop(item, limit.is_none()))
        };
        Outcome::writing((0..max).map_while(pop_next).collect())
    }

    fn pop_with(&mut self, options: &PopWith, max: usize) -> Result<Outcome, Status> {
        let budget = match options.max_weight {
            0 => u64::MAX,
            budget => budget,
        };
        match self.next_for(options) {
            Some(item) if item.weight > budget => Err(SBPQ_TOO_HEAVY),
            Some(_) => Ok(self.pop_many(options.due.then_some(self.now), max, budget)),
            None if self.closed => Err(SBPQ_CLOSED),
            None if options.timeout == 0 => Err(SBPQ_EMPTY),
            None => Err(SBPQ_TIMEOUT),
        }
    }

    fn reprioritize(&mut self, old: Item, priority: u64, flags: u32) -> Result<Outcome, Status> {
        let mut outcome = Outcome::default();
        if priority == old.priority || (flags & SBPQ_IF_BETTER != 0 && priority > old.priority) {
            return Ok(outcome);
        }
        let sequence = match flags & SBPQ_KEEP_SEQUENCE {
            0 => self.stand_in_sequence(),
            _ if self.entries.contains_key(&(priority, old.sequence)) => Err(SBPQ_DUPLICATE)?,
            _ => old.sequence,
        };
        let (mut item, hidden) = self.unlink(old.place());
        (item.priority, item.sequence) = (priority, sequence);
        outcome.ready = self.place(item, hidden);
        self.counters.reprioritized += 1;
        Ok(outcome)
    }

    fn drop_if(&mut self, chosen: impl Fn(&Item) -> bool, reason: DropReason) -> Outcome {
        let places = self.entries.values().filter(|item| chosen(item));
        Outcome::dropping(self.drop_all(places.map(Item::place).collect(), reason))
    }
}
