//! Chooses the arguments of each call, looking at the model to land them on its boundaries.

use sbpq::{Id, SBPQ_MAX_SEQUENCE};

use super::dice::Dice;
use super::keys::{EDGES, queued_priority};
use super::misuse::MISUSES;
use super::model::{IMPOSSIBLE_RESERVE, Model};
use super::op::{End, Filter, Item, Op, Push, Via};
use super::phase::{Aim, Kind, Phase, Profile, Tenants, Weights};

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
            Kind::PushMany => {
                let length = self.batch_length();
                self.push_many(model, length)
            }
            Kind::PutBack => Op::Push(self.put_back(model)),
            Kind::Pop => Op::Pop(End::Best),
            Kind::PopWorst => Op::Pop(End::Worst),
            Kind::PopWait => Op::PopWait {
                timeout: self.timeout(),
            },
            Kind::PopMany => Op::PopMany {
                limit: self.dice.one_in(2).then(|| self.landmark(model)),
                max: self.batch_length(),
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
            Kind::Reprioritize => Op::Reprioritize(self.id(model), self.priority(model)),
            Kind::RemoveIf => Op::RemoveIf(self.filter(model)),
            Kind::SetQuota => self.set_quota(model),
            Kind::SetLimit => self.set_limit(model),
            Kind::LiftLimit => match self.dice.below(3) {
                0 => Op::SetCapacity(self.size),
                1 => Op::SetMaxWeight(u64::MAX),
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

    /// Distinct, starting at NULL, and using every bit.
    fn payload(&mut self) -> usize {
        self.payloads += 1;
        (self.payloads - 1).wrapping_mul(0x9E37_79B9_7F4A_7C15_u64 as usize)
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

    /// A nanosecond ends at once on a thread-safe queue, and is invalid on any other.
    fn timeout(&mut self) -> u64 {
        self.dice.one_in(16).into()
    }

    fn push(&mut self, model: &Model) -> Push {
        let mut push = Push::plain(self.priority(model), self.payload());
        if self.phase.profile != Profile::Plain {
            push.wants_id = self.dice.below(4) < self.phase.ids;
            let names_sequence = self.dice.below(4) < self.phase.own_sequences;
            push.sequence = names_sequence.then(|| self.sequence(model));
            (push.tenant, push.weight) = (self.tenant(), self.weight(model));
        }
        let has_options = push.sequence.is_some() || push.tenant != 0 || push.weight != 0;
        push.via = if self.phase.profile == Profile::Mixed && self.dice.one_in(12) {
            let timeout = self.timeout();
            Via::Wait { timeout }
        } else if has_options || push.wants_id {
            Via::With
        } else {
            (self.dice).pick(&[Via::Push, Via::Push, Via::Push, Via::Displace, Via::With])
        };
        push
    }

    /// Names the place of an entry that has left, or of one that is still there.
    fn put_back(&mut self, model: &Model) -> Push {
        let push = self.push(model);
        let original = match self.dice.one_in(6) {
            true => self.entry(model),
            false => model.departed.get(self.dice.skewed(15)),
        };
        original.map_or(push, |item| Push {
            via: match push.via {
                Via::Wait { .. } => push.via,
                _ => Via::With,
            },
            priority: item.priority,
            sequence: Some(item.sequence),
            tenant: item.tenant,
            weight: item.weight,
            ..push
        })
    }

    pub fn push_many(&mut self, model: &Model, length: usize) -> Op {
        let odds_of_no_report = if model.setup.hears_drops() { 30 } else { 2 };
        Op::PushMany {
            priorities: (0..length).map(|_| self.priority(model)).collect(),
            payloads: (0..length).map(|_| self.payload()).collect(),
            reports: !self.dice.one_in(odds_of_no_report),
        }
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

    fn tenant(&mut self) -> u64 {
        match self.phase.tenants {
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

    fn weight(&mut self, model: &Model) -> u64 {
        let room = model.max_weight - model.counters.traffic.weight;
        match self.phase.weights {
            Weights::One => self.dice.one_in(8).into(),
            Weights::Small => self.dice.up_to(5),
            Weights::Skewed if self.dice.one_in(20) => self.dice.skewed(4 * self.size) as u64,
            Weights::Skewed => self.dice.up_to(2),
            Weights::Huge => {
                let near = [3, 1 << 58, 1 << 63, u64::MAX, model.max_weight, room];
                let near = self.dice.pick(&near);
                near.wrapping_add(self.dice.pick(&[0, 1, u64::MAX]))
            }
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
            0 => Filter::Tenant(self.tenant()),
            1 => {
                let (one, other) = (self.landmark(model), self.landmark(model));
                Filter::Between(one.min(other), one.max(other))
            }
            _ => Filter::Share(self.dice.pick(&[0, 2, 20, 128, 240, 254, 256])),
        }
    }

    fn set_quota(&mut self, model: &Model) -> Op {
        let tenant = self.tenant();
        let held = model.tenants.get(&tenant).map_or(0, |own| own.keys.len());
        let any = self.dice.skewed(self.size);
        let quota = (self.dice).pick(&[any, held / 2, held, held + 1, held * 2 + 9, usize::MAX]);
        match self.dice.below(8) {
            0..3 => Op::SetQuota(tenant, quota),
            3 => Op::SetDefaultQuota(quota),
            4 => Op::SetDefaultQuota(usize::MAX),
            5 => Op::UnsetQuota(0),
            _ => Op::UnsetQuota(tenant),
        }
    }

    fn set_limit(&mut self, model: &Model) -> Op {
        let is_capacity = self.dice.one_in(2);
        let (used, scale) = match is_capacity {
            true => (model.entries.len() as u64, 1),
            false => (model.counters.traffic.weight, 3),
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
