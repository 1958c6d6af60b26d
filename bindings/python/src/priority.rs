//! The exact, order-keeping maps between numbers and the library's 64-bit keys.
//!
//! The default map gives every float the key of `sbpq_priority_from_f64`, and every int up to 2^53
//! the key of the float that equals it. Beyond 2^53 the two kinds cannot both fit, so they take
//! turns at the same *wide* keys: there a key means the next float or the next int, as the entry's
//! `Kind` says, and a queue holds wide entries of one kind at a time. No key ever changes.

use std::ops::Range;

use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use sbpq::{
    sbpq_priority_from_f64 as from_f64, sbpq_priority_from_i64 as from_i64,
    sbpq_priority_to_f64 as to_f64, sbpq_priority_to_i64 as to_i64,
};

use crate::errors::raise;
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

#[derive(Clone, Copy)]
pub struct Key {
    pub bits: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PriorityType {
    Mixed,
    Int64,
    Uint64,
}

impl PriorityType {
    pub fn parse(name: &str) -> PyResult<Self> {
        let known = [Self::Mixed, Self::Int64, Self::Uint64];
        known
            .into_iter()
            .find(|each| each.name() == name)
            .ok_or_else(|| {
                raise::<PyValueError>(format_args!(
                    "priority_type must be 'mixed', 'int64' or 'uint64', not '{name}'"
                ))
            })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Mixed => "mixed",
            Self::Int64 => "int64",
            Self::Uint64 => "uint64",
        }
    }

    /// The key that means exactly `number`, if there is one.
    pub fn bits(self, number: Number) -> Option<u64> {
        self.usual_bits(number).or_else(|| match (self, number) {
            (Self::Mixed, Number::Int(int)) => sentinel_bits(int),
            _ => None,
        })
    }

    /// As `bits`, but without the sentinels, so that a loop over it can be vectorized.
    #[inline(always)]
    pub fn usual_bits(self, number: Number) -> Option<u64> {
        let int = match number {
            Number::Float(float) if self == Self::Mixed => return Some(from_f64(float)),
            Number::Float(float) => (float.fract() == 0.0).then_some(float as i128)?,
            Number::Int(int) => int,
        };
        match self {
            Self::Mixed => dense_bits(i64::try_from(int).ok()?),
            Self::Int64 => i64::try_from(int).ok().map(|int| from_i64(int)),
            Self::Uint64 => u64::try_from(int).ok(),
        }
    }

    pub fn key(self, number: Number) -> PyResult<Key> {
        let bits = self.bits(number).ok_or_else(|| self.misfit(number))?;
        Ok(Key {
            bits,
            kind: number.kind(),
        })
    }

    /// A shortcut to `key` for nearly every priority. Its result stays in registers, where a
    /// `PyResult` goes through memory and doubles the cost of a push.
    #[inline(always)]
    pub fn usual_key(self, priority: &Bound<'_, PyAny>) -> Option<Key> {
        let number = Number::from_usual(priority)?;
        Some(Key {
            bits: self.usual_bits(number)?,
            kind: number.kind(),
        })
    }

    #[inline(always)]
    pub fn number(self, key: Key) -> Number {
        let int = match self {
            Self::Mixed if key.kind == Kind::Float => return Number::Float(to_f64(key.bits)),
            Self::Mixed => mixed_int(key.bits),
            Self::Int64 => to_i64(key.bits).into(),
            Self::Uint64 => key.bits.into(),
        };
        match key.kind {
            Kind::Int => Number::Int(int),
            Kind::Float => Number::Float(int as f64),
        }
    }

    #[inline]
    pub fn is_wide(self, bits: u64) -> bool {
        self == Self::Mixed && wide_keys().iter().any(|keys| keys.contains(&bits))
    }

    /// The greatest key whose number is at most `limit`, where wide keys are of the kind `wide`.
    /// `limit` need not have a key of its own, but is not NaN.
    pub fn floor(self, limit: Number, wide: Kind) -> Option<u64> {
        let int = match limit {
            Number::Int(int) => int,
            Number::Float(float) => float.floor() as i128,
        };
        match (self, limit, wide) {
            (Self::Int64, ..) => self.bits(Number::Int(int.min(i64::MAX.into()))),
            (Self::Uint64, ..) => self.bits(Number::Int(int.min(u64::MAX.into()))),
            (_, Number::Float(float), _)
                if wide == Kind::Float || !self.is_wide(from_f64(float)) =>
            {
                Some(from_f64(float))
            }
            (_, _, Kind::Float) => {
                let near = int as f64;
                Some(from_f64(if near as i128 > int {
                    near.next_down()
                } else {
                    near
                }))
            }
            (_, _, Kind::Int) => self.bits(Number::Int(int)).or_else(|| {
                let magnitudes = SENTINELS.into_iter().chain([DENSE]).map(i128::from);
                let below = magnitudes
                    .flat_map(|each| [each, -each])
                    .filter(|&each| each < int);
                below
                    .max()
                    .map_or(Some(from_f64(f64::NEG_INFINITY)), |int| {
                        self.bits(Number::Int(int))
                    })
            }),
        }
    }

    #[cold]
    fn misfit(self, number: Number) -> PyErr {
        let name = self.name();
        let start = format_args!("the priority {number} does not fit priority_type='{name}'");
        let Number::Int(_) = number else {
            return raise::<PyValueError>(format_args!(
                "{start}; round it to an int in range, or create the queue with priority_type='mixed'"
            ));
        };
        let fitting = [Self::Int64, Self::Uint64]
            .into_iter()
            .find(|it| it.bits(number).is_some());
        let range = if self == Self::Mixed {
            ", whose ints reach +/-4.38e18"
        } else {
            ""
        };
        match fitting.map(Self::name) {
            Some(other) => raise::<PyOverflowError>(format_args!(
                "{start}{range}; create the queue with priority_type='{other}'"
            )),
            None => raise::<PyOverflowError>(format_args!(
                "{start}{range}; scale it down, or pass float(priority) to a 'mixed' queue"
            )),
        }
    }
}

/// The wide keys of the default map: the negative ones and the positive ones.
#[inline]
pub fn wide_keys() -> [Range<u64>; 2] {
    let narrow = NARROW as f64;
    [
        from_f64(f64::NEG_INFINITY) + 1..from_f64(-narrow),
        from_f64(narrow) + 1..from_f64(f64::INFINITY),
    ]
}

#[cold]
pub fn wide_clash() -> PyErr {
    raise::<PyValueError>(
        "ints beyond 2**53 and finite floats beyond 2**53 cannot be queued together exactly; \
         make these priorities all int(priority) or all float(priority), and use math.inf for 'last'",
    )
}

#[inline(always)]
fn dense_bits(int: i64) -> Option<u64> {
    let narrow = int.clamp(-(NARROW as i64), NARROW as i64);
    let bits = from_f64(narrow as f64).wrapping_add_signed(int - narrow);
    (int.unsigned_abs() <= DENSE).then_some(bits)
}

fn sentinel_bits(int: i128) -> Option<u64> {
    let place = SENTINELS
        .iter()
        .position(|&it| u128::from(it) == int.unsigned_abs())?;
    let sign = int.signum() as i64;
    dense_bits(sign * DENSE as i64)?.checked_add_signed(sign * (place as i64 + 1))
}

#[inline(always)]
fn mixed_int(bits: u64) -> i128 {
    let (low, high) = (from_f64(-(NARROW as f64)), from_f64(NARROW as f64));
    if (low..=high).contains(&bits) {
        return (to_f64(bits) as i64).into();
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
    sign * i128::from(magnitude)
}
