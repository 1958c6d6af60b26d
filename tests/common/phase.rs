//! A stretch of a trace with one direction, one shape of keys and one set of features in use.

use super::dice::Dice;
use super::keys::{Keys, Shape};

/// The part of the API that a trace keeps to, since the library has a path of its own for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Profile {
    Plain,
    /// Ids, own sequences, and replacing by id.
    Ids,
    /// Tenants, weights, quotas of entries and changing limits.
    Mixed,
    /// Also time, keys, quotas of weight and fairness.
    Full,
}

/// A kind of call, before its arguments are chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    PushBatch,
    PopWith,
    Replace,
    Probe,
    CountTimeout,
    RemoveTenant,
    Find,
    SetWeightQuota,
    SetShare,
    Tick,
    Expire,
}

use Kind::*;

impl Profile {
    /// The calls that any phase may make now and then.
    pub fn everyday(self) -> &'static [Kind] {
        #[rustfmt::skip]
        const ALL: [Kind; 24] = [
            Push, PushMany, PushBatch, Pop, PopWorst, PopMany, PopWith, Peek, List,
            Get, Cancel, Reprioritize, PutBack, Replace,
            PopWait, SetQuota, Probe, CountTimeout, Misuse,
            Find, SetWeightQuota, SetShare, Tick, Expire,
        ];
        &ALL[..[9, 14, 19, 24][self as usize]]
    }

    /// The calls that take O(n) or can undo a phase's work.
    pub fn upheavals(self) -> &'static [Kind] {
        match self {
            Self::Plain | Self::Ids => &[Trim, Trim, Reserve, Reserve, Clear],
            Self::Mixed | Self::Full => &[
                RemoveIf,
                RemoveIf,
                RemoveIf,
                RemoveTenant,
                RemoveTenant,
                SetLimit,
                SetLimit,
                SetLimit,
                SetLimit,
                LiftLimit,
                Reserve,
                Reserve,
                Trim,
                Trim,
                Clear,
                Close,
            ],
        }
    }

    /// The usual calls of each direction.
    fn motions(self) -> &'static [&'static [Kind]] {
        &MOTIONS[..[11, 17, 17, 23][self as usize]]
    }
}

pub const GROW: &[Kind] = &[Push];
pub const THIN: &[Kind] = &[Cancel];

const MOTIONS: [&[Kind]; 23] = [
    GROW,
    GROW,
    &[Push, Push, Push, PushMany],
    &[Push, Push, Pop, PushBatch],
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
    &[Replace, Replace, Push],
    &[Push, Push, Tick],
    &[Push, Push, Push, Tick, Pop],
    &[Push, Push, Push, Tick, PopWith],
    &[Push, Replace, Cancel, Reprioritize, Tick],
    &[Push, Push, Push, Push, Pop, Pop, SetShare],
    &[Push, Push, Push, Push, Pop, SetWeightQuota],
];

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

/// How long the entries that expire live.
#[derive(Clone, Copy, Debug)]
pub enum Lives {
    /// One timeout for all.
    Fixed,
    Random,
    /// A few times, each shared by many.
    Tied,
}

#[derive(Clone, Debug)]
pub struct Phase {
    pub profile: Profile,
    pub motion: &'static [Kind],
    pub keys: Keys,
    pub aim: Aim,
    pub tenants: Tenants,
    pub weights: Weights,
    /// Out of 4 pushes, how many ask for an id, name their sequence, have a key, and expire.
    pub ids: usize,
    pub own_sequences: usize,
    pub keyed: usize,
    pub expiring: usize,
    pub lives: Lives,
    /// One call in this many strays from the motion.
    pub calm: usize,
}

impl Phase {
    pub fn draw(dice: &mut Dice, profile: Profile) -> Self {
        let shape = dice.pick(&Shape::ALL);
        let mut phase = Self {
            profile,
            motion: dice.pick(profile.motions()),
            keys: Keys::new(shape, dice),
            aim: Aim::Anywhere,
            tenants: Tenants::Zero,
            weights: Weights::One,
            ids: 0,
            own_sequences: 0,
            keyed: 0,
            expiring: 0,
            lives: Lives::Fixed,
            calm: dice.pick(&[1, 4, 30, 250]),
        };
        if profile >= Profile::Ids {
            let hole = Aim::After(dice.any() >> dice.pick(&[0, 32, 61]));
            phase.aim = dice.pick(&[phase.aim, phase.aim, Aim::NearBest, Aim::NearWorst, hole]);
            phase.ids = dice.pick(&[4, 4, 4, 2, 0]);
            phase.own_sequences = dice.pick(&[0, 0, 0, 1, 4]);
        }
        // Some mixed phases stay simple, so that features also arrive in a queue that is large.
        if profile >= Profile::Mixed && !dice.one_in(4) {
            use {Tenants::*, Weights::*};
            phase.tenants = dice.pick(&[Zero, UpTo(1), UpTo(3), UpTo(3), UpTo(200), OneOff]);
            phase.weights = dice.pick(&[One, One, One, Small, Small, Skewed, Skewed, Huge]);
        }
        if profile == Profile::Full {
            phase.keyed = dice.pick(&[0, 0, 1, 4]);
            phase.expiring = dice.pick(&[0, 0, 1, 3, 4]);
            phase.lives = dice.pick(&[Lives::Fixed, Lives::Random, Lives::Tied]);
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
