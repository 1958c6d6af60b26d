//! The arguments of each kind of push.

use sbpq::capi::*;

use super::Generator;
use crate::common::column::Column;
use crate::common::model::Model;
use crate::common::op::{Clock, Op, Push, Via};
use crate::common::phase::{Lives, Profile, Weights};

impl Generator {
    /// Distinct, starting at NULL, and using every bit.
    fn payload(&mut self) -> usize {
        self.payloads += 1;
        (self.payloads - 1).wrapping_mul(0x9E37_79B9_7F4A_7C15_u64 as usize)
    }

    pub(super) fn push(&mut self, model: &Model) -> Push {
        let mut push = Push::plain(self.priority(model), self.payload());
        if self.phase.profile != Profile::Plain {
            push.wants_id = self.dice.below(4) < self.phase.ids;
            let names_sequence = self.dice.below(4) < self.phase.own_sequences;
            push.sequence = names_sequence.then(|| self.sequence(model));
            (push.tenant, push.weight) = (self.tenant(model), self.weight(model));
        }
        if self.phase.profile == Profile::Full {
            if self.dice.below(4) < self.phase.expiring && model.setup.clock != Clock::Real {
                push.expires = self.expires(model);
            }
            if self.dice.below(4) < self.phase.keyed {
                (push.key, push.flags) = (Some(self.key(model)), self.replacing_flags(&push));
            }
        }
        push.via = if self.phase.profile >= Profile::Mixed && self.dice.one_in(12) {
            let timeout = self.timeout(model);
            Via::Wait { timeout }
        } else if push.has_options() || push.wants_id {
            Via::With
        } else {
            (self.dice).pick(&[Via::Push, Via::Push, Via::Push, Via::Displace, Via::With])
        };
        push
    }

    /// A push by a function that takes options.
    fn push_with(&mut self, model: &Model) -> Push {
        let mut push = self.push(model);
        if !matches!(push.via, Via::Wait { .. }) {
            push.via = Via::With;
        }
        push
    }

    /// A push that all worse entries can only just make room for, or, if `too_heavy`, only just not.
    pub fn heavy_push(&mut self, model: &Model, too_heavy: bool) -> Push {
        let priority = self.landmark(model);
        let kept = model.entries.range(..=(priority, u64::MAX));
        let room = model.max_weight - kept.map(|(_, item)| item.weight).sum::<u64>();
        Push {
            via: Via::With,
            weight: room.saturating_add(too_heavy.into()),
            ..Push::plain(priority, self.payload())
        }
    }

    pub(super) fn any_push(&mut self, model: &Model) -> Push {
        match self.dice.below(4) {
            0 => self.replace(model),
            1 => self.put_back(model),
            _ => self.push(model),
        }
    }

    /// Names the place of an entry that has left, or of one that is still there.
    pub(super) fn put_back(&mut self, model: &Model) -> Push {
        let push = self.push_with(model);
        let original = match self.dice.one_in(6) {
            true => self.entry(model),
            false => model.departed.get(self.dice.skewed(15)),
        };
        original.map_or(push, |item| Push {
            priority: item.priority,
            sequence: Some(item.sequence),
            tenant: item.tenant,
            weight: item.weight,
            ..push
        })
    }

    /// Names a predecessor by its id, and often takes over its tenant or its very place.
    pub(super) fn replace(&mut self, model: &Model) -> Push {
        let mut push = self.push_with(model);
        (push.replaces, push.flags) = (self.id(model), self.replacing_flags(&push));
        push.key = push.key.filter(|_| self.dice.one_in(30));
        if let Some(old) = model.with_id(push.replaces) {
            push.tenant = self.dice.pick(&[push.tenant, old.tenant]);
            if self.dice.one_in(6) {
                push.priority = old.priority;
                push.sequence = push.sequence.and(Some(old.sequence));
            }
        }
        push
    }

    fn replacing_flags(&mut self, push: &Push) -> u32 {
        let both = SBPQ_REPLACE | SBPQ_IF_BETTER;
        let when = self
            .dice
            .pick(&[0, SBPQ_REPLACE, SBPQ_REPLACE, SBPQ_IF_BETTER, both]);
        // With a sequence of its own, it is invalid.
        let keeps = self
            .dice
            .one_in(if push.sequence.is_some() { 30 } else { 3 });
        when | if keeps { SBPQ_KEEP_SEQUENCE } else { 0 }
    }

    fn expires(&mut self, model: &Model) -> u64 {
        let (now, span) = (model.now, self.size as u64 + 10);
        let life = match self.phase.lives {
            _ if self.dice.one_in(24) => {
                let next = model.next_expiry().unwrap_or(now);
                let edges = [
                    1,
                    now.wrapping_sub(1),
                    now,
                    now.wrapping_add(1),
                    next,
                    u64::MAX,
                ];
                return self.dice.pick(&edges);
            }
            Lives::Fixed => span,
            Lives::Random => 1 + self.dice.up_to(2 * span),
            Lives::Tied => span - now % span + span * self.dice.up_to(2),
        };
        now.saturating_add(life)
    }

    fn weight(&mut self, model: &Model) -> u64 {
        let room = model.max_weight - model.weight;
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

    pub fn push_many(&mut self, model: &Model, length: usize, is_typed: bool) -> Op {
        let mut priorities: Vec<_> = (0..length).map(|_| self.priority(model)).collect();
        let format = self.phase.keys.format;
        let column = is_typed.then(|| Column::near(&mut priorities, format, &mut self.dice));
        let odds_of_no_report = if model.setup.hears_drops() { 30 } else { 2 };
        Op::PushMany {
            payloads: match column.as_ref().is_some_and(|column| column.counts_up) {
                true => (self.payload()..).take(length).collect(),
                false => (0..length).map(|_| self.payload()).collect(),
            },
            priorities,
            reports: !self.dice.one_in(odds_of_no_report),
            column,
        }
    }
}
