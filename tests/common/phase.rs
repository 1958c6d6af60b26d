//! A stretch of a trace with one direction, one shape of keys and one set of features in use.

use super::dice::Dice;
use super::keys::{Keys, Shape};

/// The part of the API that a trace keeps to, since the library has a path of its own for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Profile {
    Plain,
    /// Ids and own sequences.
    Ids,
    Mixed,
}

/// A kind of call, before its arguments are chosen.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Push,
    PushMany,
    PutBack,
    Pop,
    PopWorst,
    PopMany,
    PopWait,
    Peek,
    List,
    Get,
    Cancel,
    Reprioritize,
    SetQuota,
    Misuse,
    RemoveIf,
    SetLimit,
    LiftLimit,
    Reserve,
    Trim,
    Clear,
    Close,
}

use Kind::*;

impl Profile {
    /// The calls that any phase may make now and then.
    fn everyday(self) -> &'static [Kind] {
        const ALL: [Kind; 14] = [
            Push,
            PushMany,
            Pop,
            PopWorst,
            PopMany,
            Peek,
            List,
            Get,
            Cancel,
            Reprioritize,
            PutBack,
            PopWait,
            SetQuota,
            Misuse,
        ];
        &ALL[..[7, 11, 14][self as usize]]
    }

    /// The calls that take O(n) or can undo a phase's work.
    fn upheavals(self) -> &'static [Kind] {
        match self {
            Self::Plain | Self::Ids => &[Trim, Trim, Reserve, Reserve, Clear],
            Self::Mixed => &[
                RemoveIf, RemoveIf, RemoveIf, SetLimit, SetLimit, SetLimit, SetLimit, LiftLimit,
                Reserve, Reserve, Trim, Trim, Clear, Close,
            ],
        }
    }
}

pub const GROW: &[Kind] = &[Push];
pub const THIN: &[Kind] = &[Cancel];

/// The usual calls of each direction. Those from `PLAIN_MOTIONS` on need ids.
const MOTIONS: [&[Kind]; 15] = [
    GROW,
    GROW,
    &[Push, Push, Push, PushMany],
    &[Pop],
    &[PopWorst],
    &[Pop, PopWorst, PopMany],
    &[Push, Pop],
    &[Push, PopWorst],
    &[Push, Push, Pop],
    &[Push, Push, Pop, PopWorst],
    THIN,
    &[Push, Cancel],
    &[Reprioritize],
    &[Pop, PopWorst, Cancel, PutBack, PutBack, PutBack],
    &[Push, Push, Cancel, Reprioritize, Pop],
];
const PLAIN_MOTIONS: usize = 10;

/// Which entry a cancel or a reprioritize is aimed at.
#[derive(Clone, Copy, Debug)]
pub enum Aim {
    Anywhere,
    NearBest,
    NearWorst,
    /// The next after this priority, which opens one wide hole.
    After(u64),
}

#[derive(Clone, Copy, Debug)]
pub enum Tenants {
    Zero,
    /// Skewed, up to this number.
    UpTo(usize),
    OneOff,
}

#[derive(Clone, Copy, Debug)]
pub enum Weights {
    One,
    Small,
    /// Mostly light, with a few that evict many.
    Skewed,
    /// Sums that would wrap.
    Huge,
}

#[derive(Clone, Debug)]
pub struct Phase {
    pub profile: Profile,
    pub motion: &'static [Kind],
    pub keys: Keys,
    pub aim: Aim,
    pub tenants: Tenants,
    pub weights: Weights,
    /// Out of 4 pushes, how many ask for an id, and how many name their sequence.
    pub ids: usize,
    pub own_sequences: usize,
    /// One call in this many strays from the motion.
    pub calm: usize,
}

impl Phase {
    pub fn draw(dice: &mut Dice, profile: Profile) -> Self {
        let shape = dice.pick(&Shape::ALL);
        let mut phase = Self {
            profile,
            motion: dice.pick(&MOTIONS[..PLAIN_MOTIONS]),
            keys: Keys::new(shape, dice),
            aim: Aim::Anywhere,
            tenants: Tenants::Zero,
            weights: Weights::One,
            ids: 0,
            own_sequences: 0,
            calm: dice.pick(&[1, 4, 30, 250]),
        };
        if profile >= Profile::Ids {
            let hole = Aim::After(dice.any() >> dice.pick(&[0, 32, 61]));
            phase.motion = dice.pick(&MOTIONS);
            phase.aim = dice.pick(&[phase.aim, phase.aim, Aim::NearBest, Aim::NearWorst, hole]);
            phase.ids = dice.pick(&[4, 4, 4, 2, 0]);
            phase.own_sequences = dice.pick(&[0, 0, 0, 1, 4]);
        }
        // Some mixed phases stay simple, so that features also arrive in a queue that is large.
        if profile == Profile::Mixed && !dice.one_in(4) {
            use {Tenants::*, Weights::*};
            phase.tenants = dice.pick(&[Zero, UpTo(1), UpTo(3), UpTo(3), UpTo(200), OneOff]);
            phase.weights = dice.pick(&[One, One, One, Small, Small, Skewed, Skewed, Huge]);
        }
        phase
    }

    /// The next call of a trace whose queue holds about `size` entries.
    pub fn kind(&self, dice: &mut Dice, size: usize) -> Kind {
        if !dice.one_in(self.calm) {
            dice.pick(self.motion)
        } else {
            let rarity = 4 + size / self.calm / 2;
            self.stray_kind(dice, rarity)
        }
    }

    /// Any call of the profile, one in `rarity` of them an upheaval.
    pub fn stray_kind(&self, dice: &mut Dice, rarity: usize) -> Kind {
        match dice.one_in(rarity) {
            true => dice.pick(self.profile.upheavals()),
            false => dice.pick(self.profile.everyday()),
        }
    }
}
