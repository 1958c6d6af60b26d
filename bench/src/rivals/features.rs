//! Ids, tenants and weights, as one would build them on a B-tree or on the `priority-queue` crate.

use std::cmp::Reverse;

use priority_queue::PriorityQueue;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bounded::{Sequencer, Tracked, priority_of};
use super::trees::{Keyed, Tree};
use crate::jobs::Item;
use crate::jobs::features::outcome::{ADMITTED, FULL, OVER_QUOTA};
use crate::jobs::features::{Addressable, Admission, ById, Feature, Limits, Replayer};

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Tagged {
    pub payload: u64,
    pub tag: u64,
}

/// Builds a job on one kind of tree, keyed by sequence only where entries must leave its middle.
pub fn on_trees<Ids, Plain, ByKey, Own>(limits: Limits) -> Box<dyn Replayer>
where
    Ids: Keyed<Value = u64> + 'static,
    Plain: Tree<Value = Tagged> + 'static,
    ByKey: Keyed<Value = Tagged> + 'static,
    Own: Tree<Value = u128> + 'static,
{
    match limits.feature {
        Feature::Ids => Box::new(ById::new(TreeIds(Ids::default()), limits.size)),
        Feature::QuotaRefuses => Box::new(Rules::<Plain, Counts>::new(limits)),
        Feature::QuotaEvicts => Box::new(Rules::<ByKey, OwnOrders<Own>>::new(limits)),
        Feature::Weights => Box::new(Rules::<Plain, HeldWeight>::new(limits)),
        Feature::Expiry | Feature::Keys | Feature::Fair => {
            unreachable!("these are built on `maps`")
        }
    }
}

struct TreeIds<T>(T);

impl<T: Keyed<Value = u64>> Addressable for TreeIds<T> {
    type Id = u128;

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> u128 {
        self.0.add(priority, payload)
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        Some(self.0.pop_best().into())
    }

    #[inline(always)]
    fn cancel(&mut self, id: u128) -> u64 {
        self.0.remove(id)
    }

    #[inline(always)]
    fn reprioritize(&mut self, id: &mut u128, priority: u64) {
        let payload = self.0.remove(*id);
        *id = self.0.add(priority, payload);
    }
}

/// The `priority-queue` crate. Queued payloads are distinct, so they serve as ids.
#[derive(Default)]
pub struct HashedHeap(PriorityQueue<u64, Reverse<u128>, FxBuildHasher>, Sequencer);

impl Addressable for HashedHeap {
    type Id = u64;

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> u64 {
        self.0.push(payload, Reverse(self.1.key(priority)));
        payload
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.0.pop().map(|(payload, key)| Item {
            priority: priority_of(key.0),
            payload,
        })
    }

    #[inline(always)]
    fn cancel(&mut self, id: u64) -> u64 {
        self.0.remove(&id).unwrap().0
    }

    #[inline(always)]
    fn reprioritize(&mut self, id: &mut u64, priority: u64) {
        self.0.change_priority(id, Reverse(self.1.key(priority)));
    }
}

impl<T: Tree> Tracked<T> {
    #[inline(always)]
    fn pop_worst(&mut self) -> T::Value {
        let victim;
        (victim, self.worst) = self.order.pop_worst();
        self.len -= 1;
        victim
    }
}

/// All the entries, and the `ledger` that one rule of admission needs beside them.
struct Rules<T, L> {
    limits: Limits,
    all: Tracked<T>,
    ledger: L,
}

type Counts = FxHashMap<u64, u64>;
/// Each tenant's own order, holding its entries' keys in the common one.
#[derive(Default)]
struct OwnOrders<T>(FxHashMap<u64, Tracked<T>>);
type HeldWeight = u64;

impl<T: Tree<Value = Tagged>, L: Default> Rules<T, L> {
    fn new(limits: Limits) -> Self {
        Self {
            limits,
            all: Tracked::default(),
            ledger: L::default(),
        }
    }

    #[inline(always)]
    fn pop_and(&mut self, release: impl FnOnce(&mut L, u64)) -> Option<Item> {
        let (priority, Tagged { payload, tag }) = self.all.pop_best()?;
        release(&mut self.ledger, tag);
        Some(Item { priority, payload })
    }
}

impl<T: Tree<Value = Tagged>> Admission for Rules<T, Counts> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        let (count, full) = (
            self.ledger.entry(tag).or_default(),
            self.all.len == self.limits.size,
        );
        if *count == self.limits.limit {
            return OVER_QUOTA;
        }
        if full && priority >= self.all.worst {
            return FULL;
        }
        *count += 1;
        if full {
            *self.ledger.get_mut(&self.all.pop_worst().tag).unwrap() -= 1;
        }
        self.all.insert(priority, Tagged { payload, tag });
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.pop_and(|counts, tenant| *counts.get_mut(&tenant).unwrap() -= 1)
    }
}

impl<T: Keyed<Value = Tagged>, Own: Tree<Value = u128>> Admission for Rules<T, OwnOrders<Own>> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        let (all, own) = (&mut self.all, self.ledger.0.entry(tag).or_default());
        if own.len as u64 == self.limits.limit {
            if priority >= own.worst {
                return OVER_QUOTA;
            }
            let victim = own.pop_worst();
            all.order.remove(victim);
            if priority_of(victim) == all.worst {
                all.worst = all.order.worst_first().next().map_or(0, |(worst, _)| worst);
            }
            all.len -= 1;
        } else if all.len == self.limits.size && priority >= all.worst {
            return FULL;
        }
        own.insert(priority, all.order.add(priority, Tagged { payload, tag }));
        all.count_in(priority);
        if all.len > self.limits.size {
            self.ledger
                .0
                .get_mut(&all.pop_worst().tag)
                .unwrap()
                .pop_worst();
        }
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.pop_and(|tenants, tenant| _ = tenants.0.get_mut(&tenant).unwrap().pop_best())
    }
}

impl<T: Tree<Value = Tagged>> Admission for Rules<T, HeldWeight> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        let most_kept = self.limits.limit - tag;
        if self.ledger > most_kept {
            if priority >= self.all.worst {
                return FULL;
            }
            let mut kept = self.ledger;
            let fits = (self.all.order.worst_first())
                .take_while(|&(victim, _)| victim > priority)
                .any(|(_, victim)| {
                    kept -= victim.tag;
                    kept <= most_kept
                });
            if !fits {
                return FULL;
            }
            while self.ledger > kept {
                self.ledger -= self.all.pop_worst().tag;
            }
        }
        self.ledger += tag;
        self.all.insert(priority, Tagged { payload, tag });
        ADMITTED
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.pop_and(|held, weight| *held -= weight)
    }
}
