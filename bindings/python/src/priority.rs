//! The exact, order-keeping maps between Python's priorities and the core's 64-bit keys.
//!
//! Where the core has a map for a type of number, a scale uses the same, so that a column of that type
//! can go to the core as it is.

mod fields;
mod mixed;
pub mod time;

use std::ops::Range;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use sbpq::{Direction, Number as _};

use crate::errors::raise;
use crate::number::{Kind, Number};
use crate::objects::{Made, none, text};
use fields::{FIELDS, Layout};

#[derive(Clone, Copy)]
pub struct Key {
    pub bits: u64,
    pub kind: Kind,
}

/// The key of NaN, and of a missing priority: last in both directions.
pub const MISSING: Key = Key {
    bits: u64::MAX,
    kind: Kind::Float,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PriorityType {
    Mixed,
    Int64,
    Uint64,
    Datetime,
    Fields(Layout),
}
use PriorityType::{Datetime, Fields, Int64, Mixed, Uint64};

const NAMED: [(&str, PriorityType); 4] = [
    ("mixed", Mixed),
    ("int64", Int64),
    ("uint64", Uint64),
    ("datetime", Datetime),
];

impl PriorityType {
    fn parse(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let expected =
            "priority_type must be 'mixed', 'int64', 'uint64', 'datetime' or an sbpq.Fields";
        if let Ok(name) = object.cast::<PyString>() {
            let name = name.to_str()?;
            let known = NAMED.iter().find(|known| known.0 == name);
            return known
                .map(|known| known.1)
                .ok_or_else(|| raise::<PyValueError>(format_args!("{expected}, not '{name}'")));
        }
        match object.is_instance(FIELDS.get(object.py())?)? {
            true => Layout::of(object).map(Fields),
            false => Err(raise::<PyTypeError>(format_args!(
                "{expected}, not {object:?}"
            ))),
        }
    }

    fn name(self) -> &'static str {
        NAMED
            .iter()
            .find(|known| known.1 == self)
            .map_or("Fields", |known| known.0)
    }
}

/// A queue's type of priority, and which end of it is the best.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scale {
    pub of: PriorityType,
    pub direction: Direction,
}

impl Scale {
    pub fn new(priority_type: Option<&Bound<'_, PyAny>>, reverse: bool) -> PyResult<Self> {
        let of = priority_type.map_or(Ok(Mixed), PriorityType::parse)?;
        if let (Datetime, Some(object)) = (of, priority_type) {
            time::prepare(object.py())?;
        }
        let direction = if reverse {
            Direction::HighestFirst
        } else {
            Direction::LowestFirst
        };
        Ok(Self { of, direction })
    }

    pub fn priority_type(self, py: Python<'_>) -> Made<'_> {
        match self.of {
            Fields(layout) => layout.to_object(py),
            named => text(py, named.name()).map(Bound::into_any),
        }
    }

    #[inline(always)]
    pub fn is_reversed(self) -> bool {
        self.direction == Direction::HighestFirst
    }

    /// Whether priorities are ints and floats, so that making one runs no Python code.
    #[inline(always)]
    pub fn is_number(self) -> bool {
        matches!(self.of, Mixed | Int64 | Uint64)
    }

    /// Between bits that rise with the priority and a key's, both ways.
    #[inline(always)]
    pub fn oriented(self, bits: u64) -> u64 {
        bits.to_priority(self.direction)
    }

    /// Between a number and the one that the default map is given for it, both ways.
    #[inline(always)]
    fn signed(self, number: Number) -> Number {
        if self.is_reversed() {
            number.negated()
        } else {
            number
        }
    }

    /// As `bits`, but without the default map's sentinels, so that a loop over it can be vectorized.
    #[inline(always)]
    pub fn usual_bits(self, number: Number) -> Option<u64> {
        let int = match number {
            _ if self.of == Mixed => return mixed::usual_bits(number, self.is_reversed()),
            Number::Float(float) => (float.fract() == 0.0).then_some(float as i128)?,
            Number::Int(int) => int,
        };
        match self.of {
            Int64 => i64::try_from(int)
                .ok()
                .map(|int| int.to_priority(self.direction)),
            Uint64 => u64::try_from(int).ok().map(|int| self.oriented(int)),
            _ => None,
        }
    }

    /// The key that means exactly `number`, if there is one.
    pub fn bits(self, number: Number) -> Option<u64> {
        match self.of {
            Mixed => mixed::bits(self.signed(number)),
            _ => self.usual_bits(number),
        }
    }

    /// A shortcut to `key` for nearly every number, which runs no Python code. Its result stays in
    /// registers, where a `PyResult` goes through memory and doubles the cost of a push.
    #[inline(always)]
    pub fn usual_key(self, priority: &Bound<'_, PyAny>) -> Option<Key> {
        let number = Number::from_usual(priority)?;
        Some(Key {
            bits: self.usual_bits(number)?,
            kind: number.kind(),
        })
    }

    /// May run Python code.
    pub fn key(self, priority: &Bound<'_, PyAny>) -> PyResult<Key> {
        let packed = |bits| Key {
            bits: self.oriented(bits),
            kind: Kind::Int,
        };
        if let Fields(layout) = self.of
            && let Some(bits) = layout.usual_bits(priority)
        {
            return Ok(packed(bits));
        }
        match self.of {
            Datetime => match time::read(priority)? {
                Some((moment, kind)) => self.moment_key(priority.py(), moment, kind),
                None => Ok(MISSING),
            },
            _ if stands_for_missing(priority) => self.missing_key(),
            Fields(layout) => layout.bits(priority).map(packed),
            _ => self.number_key(priority.extract()?),
        }
    }

    /// The scale must be numeric.
    pub fn number_key(self, number: Number) -> PyResult<Key> {
        let bits = self.bits(number).ok_or_else(|| self.misfit(number))?;
        Ok(Key {
            bits,
            kind: number.kind(),
        })
    }

    /// The scale must be of datetimes.
    pub fn moment_key(self, py: Python<'_>, moment: i128, kind: Kind) -> PyResult<Key> {
        let bits = time::bits(moment).ok_or_else(|| time::misfit(moment))?;
        if moment % time::MICROSECOND != 0 {
            time::prepare_fine(py, kind)?;
        }
        Ok(Key {
            bits: self.oriented(bits),
            kind,
        })
    }

    pub fn has_missing_key(self) -> bool {
        matches!(self.of, Mixed | Datetime)
    }

    pub fn missing_key(self) -> PyResult<Key> {
        self.has_missing_key().then_some(MISSING).ok_or_else(|| {
            raise::<PyValueError>(format_args!(
                "a priority is missing, and priority_type {} has no place for that; fill or drop the gaps{}",
                self.of.name(),
                if self.is_number() { ", or use 'mixed', where they rank last" } else { "" }
            ))
        })
    }

    /// `None` unless the scale is numeric.
    #[inline(always)]
    pub fn number(self, key: Key) -> Option<Number> {
        let int = match self.of {
            Mixed => return Some(self.signed(mixed::number(key.bits, key.kind))),
            Int64 => i64::from_priority(key.bits, self.direction).into(),
            Uint64 => self.oriented(key.bits).into(),
            Datetime | Fields(_) => return None,
        };
        Some(match key.kind {
            Kind::Int => Number::Int(int),
            Kind::Float => Number::Float(int as f64),
        })
    }

    /// Runs no Python code if the scale is numeric.
    #[inline(always)]
    pub fn object(self, py: Python<'_>, key: Key) -> Made<'_> {
        match self.number(key) {
            Some(number) => number.to_object(py),
            None => self.other_object(py, key),
        }
    }

    #[inline(never)]
    fn other_object(self, py: Python<'_>, key: Key) -> Made<'_> {
        match self.of {
            Fields(layout) => layout.unpack(py, self.oriented(key.bits)),
            _ if key.bits == MISSING.bits => Ok(none(py)),
            _ => time::to_object(py, time::moment(self.oriented(key.bits)), key.kind),
        }
    }

    /// The worst key whose priority is at least as good as `limit`, which need not have a key of its
    /// own. `held` is the kind of the exclusive keys in the queue, and `claim` says whether they
    /// can be another's. May run Python code.
    pub fn limit(
        self,
        limit: &Bound<'_, PyAny>,
        held: Kind,
        claim: impl Fn(Kind) -> bool,
    ) -> PyResult<Option<u64>> {
        let unordered = || raise::<PyValueError>("the limit cannot be NaN or missing");
        // The greatest rising bits that are at most the limit, and the least that are at least it.
        let (floor, ceiling) = match self.of {
            Fields(_) => return self.key(limit).map(|key| Some(key.bits)),
            Datetime => {
                let (moment, kind) = time::read(limit)?.ok_or_else(unordered)?;
                if !claim(kind) {
                    return Err(self.clash());
                }
                let within_keys = |bits: i128| bits.clamp(1, (u64::MAX - 1).into());
                let (floor, ceiling) = (time::floor(moment), time::floor(moment - 1) + 1);
                (
                    within_keys(floor).min(floor),
                    within_keys(ceiling).max(ceiling),
                )
            }
            _ => {
                let zero = if self.of == Int64 { 1 << 63 } else { 0 };
                let bits = |int: i128| int.saturating_add(zero);
                match limit.extract()? {
                    Number::Float(float) if float.is_nan() => return Err(unordered()),
                    number if self.of == Mixed => {
                        return Ok(mixed::floor(self.signed(number), held));
                    }
                    Number::Float(float) => {
                        (bits(float.floor() as i128), bits(float.ceil() as i128))
                    }
                    Number::Int(int) => (bits(int), bits(int)),
                }
            }
        };
        let bits = if self.is_reversed() {
            ceiling.max(0)
        } else {
            floor.min(u64::MAX.into())
        };
        Ok(u64::try_from(bits).ok().map(|bits| self.oriented(bits)))
    }

    /// The keys at which a queue can hold entries of only one kind at a time.
    #[inline(always)]
    pub fn exclusive_ranges(self) -> [Range<u64>; 2] {
        match self.of {
            Mixed => mixed::wide_keys(),
            Datetime => [1..MISSING.bits, 1..1],
            _ => [1..1, 1..1],
        }
    }

    #[inline(always)]
    pub fn is_exclusive(self, bits: u64) -> bool {
        self.exclusive_ranges()
            .iter()
            .any(|keys| keys.contains(&bits))
    }

    /// The error for an exclusive key of the other kind.
    #[cold]
    pub fn clash(self) -> PyErr {
        match self.of {
            Datetime => raise::<PyTypeError>(
                "naive and aware datetimes cannot be compared, so a queue holds only one kind; \
                 give all of them a time zone, or none (a datetime64 has none)",
            ),
            _ => raise::<PyValueError>(
                "ints beyond 2**53 and finite floats beyond 2**53 cannot be queued together exactly; \
                 make these priorities all int(priority) or all float(priority), and use math.inf for 'last'",
            ),
        }
    }

    #[cold]
    fn misfit(self, number: Number) -> PyErr {
        let name = self.of.name();
        let start = format_args!("the priority {number} does not fit priority_type='{name}'");
        let Number::Int(_) = number else {
            return raise::<PyValueError>(format_args!(
                "{start}; round it to an int in range, or create the queue with priority_type='mixed'"
            ));
        };
        let fits = |&of: &PriorityType| Self { of, ..self }.bits(number).is_some();
        let range = if self.of == Mixed {
            ", whose ints reach +/-4.38e18"
        } else {
            ""
        };
        match [Int64, Uint64]
            .into_iter()
            .find(fits)
            .map(PriorityType::name)
        {
            Some(other) => raise::<PyOverflowError>(format_args!(
                "{start}{range}; create the queue with priority_type='{other}'"
            )),
            None => raise::<PyOverflowError>(format_args!(
                "{start}{range}; scale it down, or pass float(priority) to a 'mixed' queue"
            )),
        }
    }
}

/// Whether it is `pandas.NA` or `numpy.ma.masked`, which is what their columns give for a gap.
fn stands_for_missing(priority: &Bound<'_, PyAny>) -> bool {
    // SAFETY: the type is alive while its object is, and its name is a C string.
    let name = unsafe { std::ffi::CStr::from_ptr((*priority.get_type_ptr()).tp_name) };
    matches!(name.to_bytes(), b"NAType" | b"MaskedConstant")
}
