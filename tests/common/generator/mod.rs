//! Chooses the arguments of each call, looking at the model to land them on its boundaries.

mod pushes;

use sbpq::capi::*;

use super::dice::Dice;
use super::keys::{EDGES, queued_priority};
use super::misuse::MISUSES;
use super::model::{IMPOSSIBLE_RESERVE, Model};
use super::op::{Clock, End, Filter, Item, Op, PopWith};
use super::phase::{Aim, Kind, Phase, Tenants};

pub struct Generator {
    pub dice: Dice,
    pub phase: Phase,
    /// About the most entries that the trace is meant to hold.
    pub size: usize,
    /// Closing ends all pushes, so it waits for the end of a trace.
    pub may_close: bool,
    pub payloads: usize,
}

impl Generator {
    pub fn next(&mut self, model: &Model) -> Op {
        let kind = self.phase.kind(&mut self.dice, self.size);
        self.op(kind, model)
    }

    /// The call that a callback makes. A long run of drops makes only a few.
    pub fn reaction(&mut self, model: &Model, to_come: usize) -> Option<Op> {
        self.dice.one_in(4 + to_come).then(|| {
            // Rare chances, such as a clear's callbacks, are spent on the calls that stir most.
            let rarity = if to_come > 8 { 3 } else { 4 + self.size / 8 };
            let kind = self.phase.stray_kind(&mut self.dice, rarity);
            self.op(kind, model)
        })
    }

    pub fn op(&mut self, kind: Kind, model: &Model) -> Op {
        match kind {
            Kind::Push => Op::Push(self.push(model)),
            Kind::PushMany | Kind::PushBatch => {
                let length = self.batch_length();
                self.push_many(model, length, kind == Kind::PushBatch)
            }
            Kind::Replace => Op::Push(self.replace(model)),
            Kind::Probe => Op::Probe(self.any_push(model)),
            Kind::CountTimeout => Op::CountTimeout(self.any_push(model)),
            Kind::PutBack => Op::Push(self.put_back(model)),
            Kind::Pop => Op::Pop(End::Best),
            Kind::PopWorst => Op::Pop(End::Worst),
            Kind::PopWait => Op::PopWait {
                timeout: self.timeout(model),
            },
            Kind::PopMany => Op::PopMany {
                limit: self.dice.one_in(2).then(|| self.landmark(model)),
                max: self.batch_length(),
            },
            Kind::PopWith => Op::PopWith {
                options: self.pop_options(model),
                max: self.batch_length() + usize::from(!self.dice.one_in(8)),
            },
            Kind::Peek => Op::Peek(self.dice.pick(&[End::Best, End::Worst])),
            Kind::List => Op::List {
                after: (!self.dice.one_in(5)).then(|| (self.landmark(model), self.sequence(model))),
                max: self.batch_length(),
            },
            Kind::Get => Op::Get(self.id(model)),
            Kind::Cancel => Op::Cancel {
                id: self.id(model),
                hand_back: self.dice.one_in(2),
            },
            Kind::Find => Op::Find(self.key(model)),
            Kind::Reprioritize => {
                let both = SBPQ_IF_BETTER | SBPQ_KEEP_SEQUENCE;
                let flags = self
                    .dice
                    .pick(&[0, SBPQ_IF_BETTER, SBPQ_KEEP_SEQUENCE, both]);
                let flags = self.dice.one_in(3).then_some(flags);
                Op::Reprioritize(self.id(model), self.priority(model), flags)
            }
            Kind::RemoveTenant => Op::RemoveTenant(self.tenant(model)),
            Kind::SetWeightQuota => self.set_weight_quota(model),
            Kind::SetShare => {
                let shares = [0, 1, 1, 1, 2, 2, 3, 4, 7, 1_000, u32::MAX - 1, u32::MAX];
                Op::SetShare(self.tenant(model), self.dice.pick(&shares))
            }
            Kind::Tick => self.tick(model),
            Kind::Expire => Op::Expire,
            Kind::RemoveIf => Op::RemoveIf(self.filter(model)),
            Kind::SetQuota => self.set_quota(model),
            Kind::SetLimit => self.set_limit(model),
            Kind::LiftLimit => match self.dice.below(4) {
                0 => Op::SetCapacity(self.size),
                1 => Op::SetMaxWeight(u64::MAX),
                2 => Op::SetDefaultWeightQuota(u64::MAX),
                _ => Op::SetDefaultQuota(usize::MAX),
            },
            Kind::Reserve if self.dice.one_in(8) => {
                Op::Reserve(self.dice.pick(&[IMPOSSIBLE_RESERVE, usize::MAX]))
            }
            Kind::Reserve => Op::Reserve(self.dice.below(self.size + 3)),
            Kind::Close if self.may_close => Op::Close,
            Kind::Trim | Kind::Close => Op::Trim,
            Kind::Clear => Op::Clear,
            Kind::Misuse => Op::Misuse(self.dice.below(MISUSES)),
        }
    }

    fn priority(&mut self, model: &Model) -> u64 {
        self.phase.keys.next(&mut self.dice, model)
    }

    /// A priority at which to start or stop.
    fn landmark(&mut self, model: &Model) -> u64 {
        match self.dice.below(4) {
            0 => self.dice.pick(&EDGES),
            1 => self.priority(model),
            _ => queued_priority(&mut self.dice, model),
        }
    }

    fn batch_length(&mut self) -> usize {
        // Even a tiny queue must meet batches of several vectors.
        let least = if self.dice.one_in(16) { 300 } else { 20 };
        self.dice.skewed((self.size / 4).clamp(least, 400))
    }

    /// A nanosecond ends at once on a thread-safe queue, and is invalid on any other. But it would
    /// never end on the simulated clock.
    fn timeout(&mut self, model: &Model) -> u64 {
        let would_hang = model.setup.thread_safe && model.setup.clock == Clock::Simulated;
        (self.dice.one_in(16) && !would_hang).into()
    }

    fn pop_options(&mut self, model: &Model) -> PopWith {
        let first_few = model.entries.values().take(1 + self.dice.below(4));
        let exact: u64 = first_few.map(|item| item.weight).sum();
        let any = self.dice.skewed(200) as u64;
        PopWith {
            due: model.setup.clock != Clock::Real && self.dice.one_in(2),
            max_weight: self
                .dice
                .pick(&[0, 0, 0, 1, any, exact, exact.wrapping_sub(1), u64::MAX]),
            timeout: self.timeout(model),
        }
    }

    /// Mostly a small step, or one just to or short of the next expiry.
    fn tick(&mut self, model: &Model) -> Op {
        let (now, near) = (model.now, model.now.saturating_add(self.size as u64 + 10));
        let next = model
            .next_expiry()
            .filter(|&next| next < near)
            .unwrap_or(now);
        let time = match self.dice.below(32) {
            0..20 => now.saturating_add(self.dice.up_to(3)),
            20..24 => next,
            24..28 => next.saturating_sub(1),
            28 => self.dice.up_to(now),
            29 if self.may_close && model.setup.clock == Clock::Manual => self.dice.pick(&EDGES),
            29 if self.dice.one_in(1 + self.size / 16) => now.saturating_add(1 << 33),
            _ => now.saturating_add(self.dice.skewed(self.size / 2) as u64),
        };
        match model.setup.clock == Clock::Simulated && !self.dice.one_in(50) {
            true => Op::Tick(time.max(now)),
            false => Op::SetTime(time),
        }
    }

    /// One of about as many keys as the queue holds entries, or one that is queued.
    fn key(&mut self, model: &Model) -> u64 {
        let number = self.dice.up_to(2 * self.size as u64 + 3);
        let key = match number % 3 {
            0 => number / 3,
            1 => (number / 3).reverse_bits(),
            _ => !(number / 3),
        };
        let queued = model.places_by_key.range(key..).next();
        queued
            .filter(|_| self.dice.one_in(4))
            .map_or(key, |(key, _)| *key)
    }

    fn sequence(&mut self, model: &Model) -> u64 {
        let floor = model.sequence_floor;
        match self.dice.below(64) {
            0..30 => self.dice.up_to(floor),
            30..50 => floor.saturating_sub(self.dice.skewed(self.size) as u64),
            50..58 => self.dice.up_to(255),
            58..63 => floor + self.dice.up_to(2),
            // Just short of where a field might overflow, or past what is allowed.
            _ => {
                let edges = [1 << 28, 1 << 32, 1 << 48, SBPQ_MAX_SEQUENCE + 2, u64::MAX];
                self.dice.pick(&edges) - self.dice.up_to(4)
            }
        }
    }

    fn tenant(&mut self, model: &Model) -> u64 {
        // The model's fair choices look at every tenant, so a large queue must not have one an entry.
        let is_fair = model.setup.fair_pops || model.setup.fair_evicts;
        let tenants = match self.phase.tenants {
            Tenants::OneOff if is_fair && self.size > 500 => Tenants::UpTo(100),
            tenants => tenants,
        };
        match tenants {
            Tenants::Zero => 0,
            // Odd tenants differ only in their high bits.
            Tenants::UpTo(last) => match self.dice.skewed(last) as u64 {
                3 => u64::MAX,
                odd if odd % 2 == 1 => odd << 48,
                even => even,
            },
            Tenants::OneOff => self.dice.any(),
        }
    }

    fn entry<'a>(&mut self, model: &'a Model) -> Option<&'a Item> {
        let start = (queued_priority(&mut self.dice, model), 0);
        let rest = model.entries.range(start..).take(1 + self.dice.below(8));
        rest.last().map(|(_, item)| item)
    }

    fn id(&mut self, model: &Model) -> Id {
        let skip = self.dice.skewed(70);
        let has_id = |item: &&Item| item.id != 0;
        let all = model.entries.values();
        let aimed = match self.phase.aim {
            Aim::Anywhere => None,
            Aim::NearBest => all.skip(skip).take(8).find(has_id),
            Aim::NearWorst => all.rev().skip(skip).take(8).find(has_id),
            Aim::After(priority) => {
                let rest = model.entries.range((priority, 0)..).map(|(_, item)| item);
                rest.take(8).find(has_id)
            }
        };
        let live = aimed.map(|item| item.id).unwrap_or_else(|| {
            let start = (self.dice.up_to(0xFFFF) as usize).reverse_bits();
            let ids = &model.ids_by_payload;
            ids.range(start..)
                .chain(ids)
                .next()
                .map_or(0, |(_, id)| *id)
        });
        match self.dice.below(32) {
            29 => self.dice.pick(&EDGES),
            30 | 31 => (model.departed.get(self.dice.below(16))).map_or(0, |item| item.id),
            _ => live,
        }
    }

    fn filter(&mut self, model: &Model) -> Filter {
        match self.dice.below(4) {
            0 => Filter::Tenant(self.tenant(model)),
            1 => {
                let (one, other) = (self.landmark(model), self.landmark(model));
                Filter::Between(one.min(other), one.max(other))
            }
            _ => Filter::Share(self.dice.pick(&[0, 2, 20, 128, 240, 254, 256])),
        }
    }

    fn set_quota(&mut self, model: &Model) -> Op {
        let tenant = self.tenant(model);
        let held = model.tenants.get(tenant).places.len();
        let any = self.dice.skewed(self.size);
        let quota = (self.dice).pick(&[any, held / 2, held, held + 1, held * 2 + 9, usize::MAX]);
        match self.dice.below(8) {
            0..3 => Op::SetQuota(tenant, Some(quota)),
            3 => Op::SetDefaultQuota(quota),
            4 => Op::SetDefaultQuota(usize::MAX),
            5 => Op::SetQuota(0, None),
            _ => Op::SetQuota(tenant, None),
        }
    }

    fn set_weight_quota(&mut self, model: &Model) -> Op {
        let tenant = self.tenant(model);
        let (held, any) = (
            model.tenants.get(tenant).weight,
            self.dice.skewed(3 * self.size) as u64,
        );
        let above = held.saturating_add(self.dice.skewed(30) as u64);
        let quota = self
            .dice
            .pick(&[any, held / 2, held, above, above, u64::MAX]);
        match self.dice.below(8) {
            0..3 => Op::SetWeightQuota(tenant, Some(quota)),
            3 => Op::SetDefaultWeightQuota(quota),
            4 => Op::SetDefaultWeightQuota(u64::MAX),
            5 => Op::SetWeightQuota(0, None),
            _ => Op::SetWeightQuota(tenant, None),
        }
    }

    fn set_limit(&mut self, model: &Model) -> Op {
        let is_capacity = self.dice.one_in(2);
        let (used, scale) = match is_capacity {
            true => (model.entries.len() as u64, 1),
            false => (model.weight, 3),
        };
        let limit = match self.dice.below(8) {
            0 => self.dice.up_to(2),
            1 | 2 => self.dice.up_to(used),
            3 | 4 => used.saturating_sub(self.dice.skewed(100) as u64),
            5 => used.saturating_add(self.dice.up_to(2)),
            6 => self.dice.up_to(scale * self.size as u64),
            _ => u64::MAX - self.dice.up_to(1),
        };
        match is_capacity {
            true => Op::SetCapacity(limit as usize),
            false => Op::SetMaxWeight(limit),
        }
    }
}
