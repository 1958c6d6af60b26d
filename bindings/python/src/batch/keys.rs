//! Makes keys of the priorities for which the core has no map.

use pyo3::prelude::*;

use crate::column::{Class, Column, Moments, Strip};
use crate::errors::no_memory;
use crate::number::Kind;
use crate::objects::text;
use crate::priority::{Key, MISSING, PriorityType, Scale, time};
use crate::simd::vectorize;

/// NumPy's NaT.
const NOT_A_TIME: i64 = i64::MIN;

/// Adds the position to the message, or else as a note.
#[cold]
pub fn at_index(py: Python<'_>, index: usize, error: PyErr) -> PyErr {
    use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
    let (class, value) = (error.get_type(py), error.value(py));
    let plain = [
        py.get_type::<PyTypeError>(),
        py.get_type::<PyValueError>(),
        py.get_type::<PyOverflowError>(),
    ];
    let amend = || {
        if plain.iter().any(|it| it.is(&class)) {
            let message = text(py, format_args!("at priorities[{index}]: {}", value.str()?))?;
            return value.setattr(
                text(py, "args")?,
                crate::objects::tuple(py, [message.into_any()])?,
            );
        }
        let note = text(py, format_args!("at priorities[{index}]"))?;
        value.call_method1(text(py, "add_note")?, (note,)).map(drop)
    };
    amend().err().unwrap_or(error)
}

/// The keys of priorities that came as objects.
#[derive(Default)]
pub struct Keys {
    pub bits: Vec<u64>,
    pub kinds: Vec<Kind>,
    /// The kind of the exclusive ones, and the index of the first.
    pub exclusive: Option<(Kind, usize)>,
}

impl Keys {
    /// With `has_gaps`, `None` stands for a missing priority.
    pub fn new(priorities: &Bound<'_, PyAny>, scale: Scale, has_gaps: bool) -> PyResult<Self> {
        let py = priorities.py();
        let mut keys = Self::default();
        let add = |keys: &mut Self, priority: Bound<'_, PyAny>| {
            let key = match scale.usual_key(&priority) {
                Some(key) => Ok(key),
                None if has_gaps && priority.is_none() => scale.missing_key(),
                None => scale.key(&priority),
            };
            let index = keys.bits.len();
            match key {
                Ok(key) if keys.agrees(scale, key, index) => keys.push(key),
                Ok(_) => Err(at_index(py, index, scale.clash())),
                Err(error) => Err(at_index(py, index, error)),
            }
        };
        priorities
            .try_iter()?
            .try_for_each(|priority| add(&mut keys, priority?))?;
        Ok(keys)
    }

    /// Whether the key can be queued with those before it.
    #[inline(always)]
    fn agrees(&mut self, scale: Scale, key: Key, index: usize) -> bool {
        !scale.is_exclusive(key.bits)
            || self.exclusive.get_or_insert((key.kind, index)).0 == key.kind
    }

    fn push(&mut self, key: Key) -> PyResult<()> {
        self.bits.try_reserve(1).map_err(no_memory)?;
        self.kinds.try_reserve(1).map_err(no_memory)?;
        self.bits.push(key.bits);
        self.kinds.push(key.kind);
        Ok(())
    }
}

/// Replaces each by its key, and says whether all have one.
#[inline(always)]
fn map_all(wide: &mut [u64], key: impl Fn(u64) -> Option<u64>) -> bool {
    let mut failures = 0;
    for slot in wide {
        let key = key(*slot);
        failures |= u64::from(key.is_none());
        *slot = key.unwrap_or(0);
    }
    failures == 0
}

/// One loop for each map and class, with no choice left inside it.
#[inline(always)]
fn map_numbers(wide: &mut [u64], scale: Scale, class: Class) -> bool {
    macro_rules! for_each_of {
        ($value:expr, [$($case:path),*], |$name:ident| $body:expr) => {
            match $value {
                $($case => { let $name = $case; $body })*
                #[allow(unreachable_patterns)]
                _ => false,
            }
        };
    }
    for_each_of!(
        scale.of,
        [
            PriorityType::Mixed,
            PriorityType::Int64,
            PriorityType::Uint64
        ],
        |of| {
            for_each_of!(
                class,
                [Class::Signed, Class::Unsigned, Class::Float],
                |class| {
                    map_all(wide, |it| {
                        Scale { of, ..scale }.usual_bits(class.number(it))
                    })
                }
            )
        }
    )
}

/// Maps those that lie where every nanosecond has a key.
#[inline(always)]
fn map_moments(wide: &mut [u64], scale: Scale, tick: i64) -> bool {
    let usual = time::FIRST_FINE as i64 / tick..=time::LAST_FINE as i64 / tick;
    map_all(wide, |it| match it as i64 {
        NOT_A_TIME => Some(MISSING.bits),
        ticks => usual
            .contains(&ticks)
            .then_some(scale.oriented(time::fine_bits(ticks.wrapping_mul(tick)))),
    })
}

/// Fills `keys` from `start` on in a strip of the column, whose first number has the index `first`.
pub fn convert(
    py: Python<'_>,
    (column, scale): (&Column, Scale),
    (first, strip): (usize, &Strip),
    start: usize,
    keys: &mut [u64],
) -> PyResult<()> {
    let class = column.element.class();
    strip.widen(start, keys);
    let all_usual = vectorize(
        #[inline(always)]
        || {
            // What lies under a gap may be anything.
            let has_gaps = strip.fill_gaps(start, keys, 0);
            let all_mapped = match column.moments {
                Some(moments) => map_moments(keys, scale, moments.tick),
                None => map_numbers(keys, scale, class),
            };
            all_mapped
                && (!has_gaps
                    || scale.has_missing_key() && strip.fill_gaps(start, keys, MISSING.bits))
        },
    );
    if all_usual {
        return Ok(());
    }
    for (index, bits) in (start..).zip(keys) {
        let mut wide = [0];
        strip.widen(index, &mut wide);
        let key = match (column.moments, wide[0] as i64) {
            _ if strip.fill_gaps(index, &mut [0], 0) => scale.missing_key(),
            (Some(_), NOT_A_TIME) => Ok(MISSING),
            (Some(Moments { tick, kind }), ticks) => {
                scale.moment_key(py, i128::from(ticks) * i128::from(tick), kind)
            }
            (None, _) => scale.number_key(class.number(wide[0])),
        };
        *bits = key
            .map_err(|error| at_index(py, first + index, error))?
            .bits;
    }
    Ok(())
}
