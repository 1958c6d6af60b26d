//! The jobs with ids or tags.

use std::ptr::null_mut;

use super::api::{
    FAIR_EVICTS, FAIR_POPS, IF_BETTER, KEYED, MANUAL_CLOCK, OK, PushOptions, QUOTA_EVICTS,
};
use super::{Api, Sbpq, take};
use crate::jobs::Item;
use crate::jobs::features::{Addressable, Admission, ById, Feature, Limits, Replayer, key_of};
use crate::jobs::plain::Queue;

impl Sbpq {
    pub fn replayer(
        api: &'static Api,
        Limits {
            feature,
            size,
            limit,
        }: Limits,
    ) -> Box<dyn Replayer> {
        let by_tenant = |options: &mut PushOptions, tenant| options.tenant = tenant;
        match feature {
            Feature::Ids => Box::new(ById::new(Self::new(api, size), size)),
            Feature::Weights => {
                let queue = Self::new(api, usize::MAX);
                assert_eq!(call!(queue, set_max_weight(limit)), OK);
                Box::new(Tagged::new(queue, |options, weight| {
                    options.weight = weight
                }))
            }
            Feature::QuotaRefuses | Feature::QuotaEvicts => {
                let flags = if feature == Feature::QuotaEvicts {
                    QUOTA_EVICTS
                } else {
                    0
                };
                let queue = Self::with_flags(api, size, flags);
                assert_eq!(call!(queue, set_default_quota(limit as usize)), OK);
                Box::new(Tagged::new(queue, by_tenant))
            }
            Feature::Expiry => {
                let queue = Self::with_flags(api, usize::MAX, MANUAL_CLOCK);
                Box::new(Expiring {
                    tagged: Tagged::new(queue, |options, time| options.expires = time),
                    now: 0,
                })
            }
            Feature::Keys => Box::new(Tagged::new(Self::new(api, usize::MAX), |options, tag| {
                (options.flags, options.key) = (KEYED | IF_BETTER, key_of(tag));
            })),
            Feature::Fair => {
                let queue = Self::with_flags(api, size, FAIR_POPS | FAIR_EVICTS);
                // An idle tenant may be forgotten, and its start with it, which would leave the order
                // of pops open. One with a quota of its own stays known, as all do in the rivals.
                for tenant in 1..=limit {
                    assert_eq!(call!(queue, set_quota(tenant, usize::MAX)), OK);
                }
                Box::new(Tagged::new(queue, by_tenant))
            }
        }
    }
}

impl Addressable for Sbpq {
    type Id = u64;

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> u64 {
        let mut id = 0;
        call!(self, push_with(priority, payload, None, &mut id));
        id
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        Queue::pop(self)
    }

    #[inline(always)]
    fn cancel(&mut self, id: u64) -> u64 {
        take(|out| call!(self, cancel(id, out)))
            .unwrap_or_default()
            .payload
    }

    #[inline(always)]
    fn reprioritize(&mut self, id: &mut u64, priority: u64) {
        call!(self, reprioritize(*id, priority));
    }
}

/// A queue that puts the tag of each push into its options.
struct Tagged<F> {
    queue: Sbpq,
    options: PushOptions,
    set_tag: F,
}

impl<F: Fn(&mut PushOptions, u64)> Tagged<F> {
    fn new(queue: Sbpq, set_tag: F) -> Self {
        Self {
            options: queue.api.push_options(),
            queue,
            set_tag,
        }
    }
}

impl<F: Fn(&mut PushOptions, u64)> Admission for Tagged<F> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, tag: u64) -> u64 {
        (self.set_tag)(&mut self.options, tag);
        u64::from(call!(
            self.queue,
            push_with(priority, payload, Some(&self.options), null_mut())
        ) as u32)
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        Queue::pop(&mut self.queue)
    }
}

struct Expiring<F> {
    tagged: Tagged<F>,
    now: u64,
}

impl<F: Fn(&mut PushOptions, u64)> Admission for Expiring<F> {
    #[inline(always)]
    fn offer(&mut self, priority: u64, payload: u64, lifetime: u64) -> u64 {
        self.tagged.offer(priority, payload, self.now + lifetime)
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.now += 1;
        call!(self.tagged.queue, set_time?(self.now));
        self.tagged.pop()
    }
}
