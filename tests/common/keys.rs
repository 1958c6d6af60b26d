//! Streams of priorities, in the shapes that are hard on pivots, narrowing and ties.

use sbpq::capi::sbpq_priority_from_f64;

use super::column::Format;
use super::dice::Dice;
use super::model::Model;
use super::op::End;

pub const EDGES: [u64; 10] = [
    0,
    1,
    u32::MAX as u64,
    1 << 32,
    1 << 53,
    i64::MAX as u64,
    1 << 63,
    u64::MAX - 1,
    u64::MAX,
    u64::MAX,
];

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Uniform32,
    Uniform64,
    Levels,
    Equal,
    LongTies,
    Edges,
    Rising,
    Falling,
    /// From both sides towards one point, so that each key lands in the middle of the order.
    Converging,
    Clusters,
    Floats,
    LowBits,
    HighBits,
    Magnitudes,
    /// A little after the best entry, as timers are.
    AfterBest,
    /// At or beside the best or the worst entry.
    AtEnds,
    /// At or beside any entry.
    AtEntries,
    /// Times around the present, some of them due.
    AroundNow,
    /// At or beside what the numbers of one type of batch stand for.
    Typed,
}

impl Shape {
    pub const ALL: [Self; 19] = {
        use Shape::*;
        [
            Uniform32, Uniform64, Levels, Equal, LongTies, Edges, Rising, Falling, Converging,
            Clusters, Floats, LowBits, HighBits, Magnitudes, AfterBest, AtEnds, AtEntries,
            AroundNow, Typed,
        ]
    };
}

#[derive(Clone, Debug)]
pub struct Keys {
    shape: Shape,
    base: u64,
    /// The shape's one parameter: its spread, step or number of levels.
    spread: u64,
    drawn: u64,
    /// The format of typed batches.
    pub format: Format,
}

impl Keys {
    pub fn new(shape: Shape, dice: &mut Dice) -> Self {
        Self {
            shape,
            base: match dice.below(3) {
                0 => dice.pick(&EDGES),
                1 => dice.up_to(u32::MAX.into()),
                _ => dice.any(),
            },
            spread: dice.pick(&[1, 2, 7, 40, 300, 70_000, 1 << 33]),
            drawn: 0,
            format: Format::numbered(dice.below(Format::COUNT)),
        }
    }

    pub fn next(&mut self, dice: &mut Dice, model: &Model) -> u64 {
        self.drawn += 1;
        let (base, spread, drawn) = (self.base, self.spread, self.drawn);
        let end = |end| model.end(end).map_or(base, |item| item.priority);
        let beside = |dice: &mut Dice, key: u64| key.wrapping_add(dice.pick(&[0, 0, 1, u64::MAX]));
        match self.shape {
            Shape::Uniform32 => dice.up_to(u32::MAX.into()),
            Shape::Uniform64 => dice.any(),
            Shape::Levels => dice.up_to(spread.min(15)),
            Shape::Equal => base,
            Shape::LongTies => {
                if dice.one_in(150) {
                    self.base = base.rotate_left(7) ^ dice.up_to(spread);
                }
                base
            }
            Shape::Edges => dice.pick(&EDGES),
            // A spread under 7 gives short ties, and a larger one nearly sorted keys.
            Shape::Rising => base.wrapping_add(drawn * spread / 7 + dice.up_to(spread / 8)),
            Shape::Falling => base.wrapping_sub(drawn * spread / 7 + dice.up_to(spread / 8)),
            Shape::Converging if drawn % 2 == 0 => base.wrapping_add(drawn),
            Shape::Converging => base.wrapping_add(1 << 40).wrapping_sub(drawn),
            Shape::Clusters => (base ^ dice.up_to(4) << 59).wrapping_add(dice.up_to(spread)),
            Shape::Floats => {
                let value = (dice.up_to(1 << 20) as f64 - 500_000.0) / dice.up_to(spread) as f64;
                sbpq_priority_from_f64(value)
            }
            Shape::LowBits => base ^ dice.up_to(spread.min(1023)),
            Shape::HighBits => base ^ dice.up_to(spread.min(1023)).reverse_bits(),
            Shape::Magnitudes => dice.any() >> dice.below(64),
            Shape::AfterBest => end(End::Best).saturating_add(dice.up_to(spread)),
            Shape::AroundNow => {
                (model.now.saturating_sub(spread / 4)).saturating_add(dice.up_to(spread))
            }
            Shape::Typed => {
                let bits = match dice.one_in(8) {
                    true => self.format.extreme(dice),
                    false => base
                        .wrapping_add(dice.up_to(spread))
                        .wrapping_sub(spread / 2),
                };
                beside(dice, self.format.priority(bits))
            }
            Shape::AtEnds => {
                let key = end(dice.pick(&[End::Best, End::Worst]));
                beside(dice, key)
            }
            Shape::AtEntries => {
                let key = queued_priority(dice, model);
                beside(dice, key)
            }
        }
    }
}

/// The priority of some entry, or 0 if there is none.
pub fn queued_priority(dice: &mut Dice, model: &Model) -> u64 {
    let (Some(best), Some(worst)) = (model.end(End::Best), model.end(End::Worst)) else {
        return 0;
    };
    let part = u128::from(worst.priority - best.priority) * u128::from(dice.up_to(0xFFFF)) / 0xFFFF;
    let mut rest = model.entries.range((best.priority + part as u64, 0)..);
    rest.next().unwrap().1.priority
}
