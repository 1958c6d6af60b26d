//! The default map, which takes ints and floats together.
//!
//! Every float has the core's priority for it, and every int up to 2^53 that of the float that equals
//! it. Beyond 2^53 the two kinds cannot both fit, so they take turns at the same *wide* keys: there a
//! key means the next float or the next int, as the entry's `Kind` says, and a queue holds wide entries
//! of one kind at a time. No key ever changes, and the map is symmetric about 0.

use std::ops::Range;

use sbpq::{Direction::LowestFirst, Number as _};

use crate::number::{Kind, Number};

/// Up to this magnitude every int is also a float.
const NARROW: u64 = 1 << 53;
/// Up to this magnitude every int has a key: nanoseconds from 1970 until 2108.
const DENSE: u64 = 4_380_000_000_000_000_000;
/// Beyond `DENSE`, the ends of the 64-bit types have keys too: programs use them as sentinels.
const SENTINELS: [u64; 3] = [i64::MAX as u64, 1 << 63, u64::MAX];
// Each sign has as many wide keys as there are floats between 2^53 and infinity.
const _: () = assert!(
    DENSE - NARROW + (SENTINELS.len() as u64) < f64::INFINITY.to_bits() - (NARROW as f64).to_bits()
);

#[inline(always)]
fn float_bits(float: f64) -> u64 {
    float.to_priority(LowestFirst)
}

#[inline(always)]
fn dense_bits(int: i64) -> Option<u64> {
    let narrow = int.clamp(-(NARROW as i64), NARROW as i64);
    let bits = float_bits(narrow as f64).wrapping_add_signed(int - narrow);
    (int.unsigned_abs() <= DENSE).then_some(bits)
}

/// As `bits`, but without the sentinels, so that a loop over it can be vectorized.
#[inline(always)]
pub fn usual_bits(number: Number, is_negated: bool) -> Option<u64> {
    match number {
        Number::Float(float) => Some(float_bits(if is_negated { -float } else { float })),
        Number::Int(int) => {
            let int = i64::try_from(int).ok()?;
            dense_bits(if is_negated { int.wrapping_neg() } else { int })
        }
    }
}

/// The key that means exactly `number`, if there is one.
pub fn bits(number: Number) -> Option<u64> {
    usual_bits(number, false).or_else(|| {
        let Number::Int(int) = number else {
            return None;
        };
        let place = SENTINELS
            .iter()
            .position(|&it| u128::from(it) == int.unsigned_abs())?;
        let sign = int.signum() as i64;
        dense_bits(sign * DENSE as i64)?.checked_add_signed(sign * (place as i64 + 1))
    })
}

#[inline(always)]
pub fn number(bits: u64, kind: Kind) -> Number {
    let float = f64::from_priority(bits, LowestFirst);
    if kind == Kind::Float {
        return Number::Float(float);
    }
    let (low, high) = (float_bits(-(NARROW as f64)), float_bits(NARROW as f64));
    if (low..=high).contains(&bits) {
        return Number::Int((float as i64).into());
    }
    let (sign, steps) = if bits < low {
        (-1, low - bits)
    } else {
        (1, bits - high)
    };
    let magnitude = match NARROW + steps {
        magnitude @ ..=DENSE => magnitude,
        beyond => SENTINELS[(beyond - DENSE - 1) as usize],
    };
    Number::Int(sign * i128::from(magnitude))
}

/// The negative ones and the positive ones.
#[inline(always)]
pub fn wide_keys() -> [Range<u64>; 2] {
    let narrow = NARROW as f64;
    [
        float_bits(f64::NEG_INFINITY) + 1..float_bits(-narrow),
        float_bits(narrow) + 1..float_bits(f64::INFINITY),
    ]
}

/// The greatest key whose number is at most `limit`, where wide keys are of the kind `wide`. `limit`
/// need not have a key of its own, but is not NaN.
pub fn floor(limit: Number, wide: Kind) -> Option<u64> {
    let is_wide = |float| {
        wide_keys()
            .iter()
            .any(|keys| keys.contains(&float_bits(float)))
    };
    let int = match limit {
        Number::Float(float) if wide == Kind::Float || !is_wide(float) => {
            return Some(float_bits(float));
        }
        Number::Float(float) => float as i128,
        Number::Int(int) => int,
    };
    if wide == Kind::Float {
        let near = int as f64;
        return Some(float_bits(if near as i128 > int {
            near.next_down()
        } else {
            near
        }));
    }
    bits(Number::Int(int)).or_else(|| {
        let magnitudes = SENTINELS.into_iter().chain([DENSE]).map(i128::from);
        let below = magnitudes
            .flat_map(|each| [each, -each])
            .filter(|&each| each < int);
        below
            .max()
            .map_or(Some(float_bits(f64::NEG_INFINITY)), |int| {
                bits(Number::Int(int))
            })
    })
}
