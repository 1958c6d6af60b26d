//! The arguments of `push_many`: checked as a whole, then given to the core's typed batch.
//!
//! A column whose type the core has goes to it in place. Any other is turned into keys a chunk at a
//! time, and a chunk fits the first-level cache.

mod items;
mod keys;

use std::ops::Range;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sbpq::{Direction, Pushed, Values};

use crate::column::{Column, Flags, Native, Strip, has_rows, objects_of};
use crate::errors::{exception, no_memory, raise};
use crate::number::Kind;
use crate::payload::Payload;
use crate::priority::{MISSING, PriorityType, Scale, time};
use items::Items;
use keys::{Keys, at_index, convert};

const CHUNK: usize = 1024;
/// The most numbers that the core gets at once, so that waiters and signals are seen to.
const TURN: usize = 1 << 16;

/// The queue that a batch goes to.
pub trait Target {
    /// Reserves the exclusive keys for this kind, unless the queue holds one of the other.
    fn claim(&self, kind: Kind) -> bool;

    /// One call of the core's batch, which may stop early. Python code runs only after it.
    fn push_numbers<N: sbpq::Number>(
        &self,
        py: Python<'_>,
        numbers: &[N],
        direction: Direction,
        values: &mut impl Values<Payload>,
    ) -> PyResult<Pushed>;
}

fn chunks(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len)
        .step_by(size)
        .map(move |start| start..len.min(start + size))
}

fn scratch<T: Clone + Default>(len: usize) -> PyResult<Vec<T>> {
    let mut scratch = Vec::new();
    scratch.try_reserve_exact(len).map_err(no_memory)?;
    scratch.resize(len, T::default());
    Ok(scratch)
}

enum Priorities {
    Column(Column),
    Keys(Keys),
}

impl Priorities {
    fn new(object: &Bound<'_, PyAny>, scale: Scale) -> PyResult<Self> {
        let wants_rows = matches!(scale.of, PriorityType::Fields(_));
        if !wants_rows {
            // A column of the wrong sort is iterated, so that its first value gets the error.
            let suits = |column: &Column| column.moments.is_none() == scale.is_number();
            let column = match Column::of_sequence(object)? {
                None => Column::new(object)?,
                listed => listed,
            };
            if let Some(column) = column.filter(suits) {
                return Ok(Self::Column(column));
            }
            if has_rows(object)? {
                return Err(raise::<PyValueError>(
                    "the priorities must have one dimension; pass priorities.ravel()",
                ));
            }
        }
        let listed = objects_of(object, "priorities", wants_rows)?;
        Keys::new(listed.as_ref().unwrap_or(object), scale, listed.is_some()).map(Self::Keys)
    }

    fn len(&self) -> usize {
        match self {
            Self::Column(column) => column.len(),
            Self::Keys(keys) => keys.bits.len(),
        }
    }
}

/// The kinds of a stretch of priorities.
#[derive(Clone, Copy)]
enum Kinds<'a> {
    All(Kind),
    /// All but those whose key is that of a missing one.
    Present(Kind, &'a [u64]),
    Each(&'a [Kind]),
}

/// The payloads of a stretch that starts at item `first`.
struct Stretch<'a, 'py> {
    batch: &'a Batch<'py>,
    first: usize,
    kinds: Kinds<'a>,
}

impl Values<Payload> for Stretch<'_, '_> {
    #[inline]
    fn value(&mut self, index: usize) -> Payload {
        let kind = match self.kinds {
            Kinds::Present(_, keys) if keys[index] == MISSING.bits => MISSING.kind,
            Kinds::All(kind) | Kinds::Present(kind, _) => kind,
            Kinds::Each(kinds) => kinds[index],
        };
        self.batch.items.payload(self.first + index, kind)
    }

    #[inline]
    fn admitted(&mut self, index: usize) {
        if let Some(flags) = &self.batch.admitted {
            flags.set(self.first + index);
        }
    }
}

pub struct Batch<'py> {
    py: Python<'py>,
    scale: Scale,
    priorities: Priorities,
    items: Items<'py>,
    admitted: Option<Flags>,
}

impl<'py> Batch<'py> {
    pub fn new(
        scale: Scale,
        priorities: &Bound<'py, PyAny>,
        items: Option<&Bound<'py, PyAny>>,
        admitted: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Self> {
        let py = priorities.py();
        let priorities = Priorities::new(priorities, scale)?;
        let len = priorities.len();
        let (items, item_count) = items.map_or(Ok((Items::POSITIONS, len)), Items::new)?;
        if item_count != len {
            return Err(raise::<PyValueError>(format_args!(
                "got {len} priorities but {item_count} items"
            )));
        }
        let admitted = admitted.map(|object| Flags::new(object, len)).transpose()?;
        Ok(Self {
            py,
            scale,
            priorities,
            items,
            admitted,
        })
    }

    /// Returns how many were admitted.
    pub fn push(&self, target: &impl Target) -> PyResult<usize> {
        let mut run = Run {
            batch: self,
            target,
            admitted: 0,
        };
        match &self.priorities {
            Priorities::Keys(keys) => run.push_keys(keys)?,
            Priorities::Column(column) => run.push_column(column)?,
        }
        Ok(run.admitted)
    }
}

/// A batch on its way into a queue. Python code runs between its steps, and may change the queue.
struct Run<'a, 'py, T> {
    batch: &'a Batch<'py>,
    target: &'a T,
    admitted: usize,
}

impl<T: Target> Run<'_, '_, T> {
    /// An error can end the batch early, and the flags must be true then too.
    fn clear_flags(&self) {
        self.batch.admitted.iter().for_each(Flags::clear);
    }

    fn clash(&self, index: usize) -> PyErr {
        at_index(self.batch.py, index, self.batch.scale.clash())
    }

    /// Pushes some of the numbers, which are those from item `first` on, and says how many.
    fn step<N: sbpq::Number>(
        &mut self,
        first: usize,
        numbers: &[N],
        direction: Direction,
        kinds: Kinds<'_>,
    ) -> PyResult<usize> {
        let (py, batch) = (self.batch.py, self.batch);
        let numbers = &numbers[..numbers.len().min(TURN)];
        let pushed = self.target.push_numbers(
            py,
            numbers,
            direction,
            &mut Stretch {
                batch,
                first,
                kinds,
            },
        )?;
        self.admitted += pushed.admitted;
        py.check_signals()?;
        pushed
            .stopped
            .map_or(Ok(pushed.done), |refusal| Err(exception(refusal)))
    }

    fn push_keys(&mut self, keys: &Keys) -> PyResult<()> {
        let claim = |run: &Self| match keys.exclusive {
            Some((kind, index)) if !run.target.claim(kind) => Err(run.clash(index)),
            _ => Ok(()),
        };
        claim(self)?;
        self.clear_flags();
        let mut done = 0;
        while done < keys.bits.len() {
            claim(self)?;
            let kinds = Kinds::Each(&keys.kinds[done..]);
            done += self.step(done, &keys.bits[done..], Direction::LowestFirst, kinds)?;
        }
        Ok(())
    }

    fn push_column(&mut self, column: &Column) -> PyResult<()> {
        let mut keys = scratch(CHUNK.min(column.len()))?;
        self.validate(column, &mut keys)?;
        self.clear_flags();
        for (first, strip) in column.strips() {
            let mut done = 0;
            while done < strip.len() {
                done += match self.step_in_place(column, (first, strip), done) {
                    Some(count) => count?,
                    None => {
                        let keys = &mut keys[..CHUNK.min(strip.len() - done)];
                        convert(
                            self.batch.py,
                            (column, self.batch.scale),
                            (first, strip),
                            done,
                            keys,
                        )?;
                        self.push_converted(first + done, keys, kind_of(column))?;
                        keys.len()
                    }
                };
            }
        }
        Ok(())
    }

    /// `None` unless the core has the strip's type and the scale's map for it.
    fn step_in_place(
        &mut self,
        column: &Column,
        strip: (usize, &Strip),
        start: usize,
    ) -> Option<PyResult<usize>> {
        match self.batch.scale.of {
            PriorityType::Mixed
                if column.element.kind() == Kind::Float && self.target.claim(Kind::Float) =>
            {
                self.step_as::<f64>(strip, start, Kind::Float)
                    .or_else(|| self.step_as::<f32>(strip, start, Kind::Float))
            }
            PriorityType::Int64 => self
                .step_as::<i64>(strip, start, Kind::Int)
                .or_else(|| self.step_as::<i32>(strip, start, Kind::Int)),
            PriorityType::Uint64 => self
                .step_as::<u64>(strip, start, Kind::Int)
                .or_else(|| self.step_as::<u32>(strip, start, Kind::Int)),
            _ => None,
        }
    }

    fn step_as<N: Native>(
        &mut self,
        (first, strip): (usize, &Strip),
        start: usize,
        kind: Kind,
    ) -> Option<PyResult<usize>> {
        // SAFETY: a step has done with the numbers before it runs any Python code.
        let numbers = unsafe { strip.as_slice::<N>() }?;
        Some(self.step(
            first + start,
            &numbers[start..],
            self.batch.scale.direction,
            Kinds::All(kind),
        ))
    }

    fn push_converted(&mut self, first: usize, keys: &[u64], kind: Kind) -> PyResult<()> {
        let mut done = 0;
        while let keys @ [_, ..] = &keys[done..] {
            self.claim_for(first + done, keys, kind)?;
            let kinds = match self.batch.scale.has_missing_key() {
                true => Kinds::Present(kind, keys),
                false => Kinds::All(kind),
            };
            done += self.step(first + done, keys, Direction::LowestFirst, kinds)?;
        }
        Ok(())
    }

    fn claim_for(&self, first: usize, keys: &[u64], kind: Kind) -> PyResult<()> {
        if self.target.claim(kind) {
            return Ok(());
        }
        let exclusive = keys
            .iter()
            .position(|&key| self.batch.scale.is_exclusive(key));
        exclusive.map_or(Ok(()), |place| Err(self.clash(first + place)))
    }

    /// Raises now what any step would. Most columns pass by their type alone, without being read.
    fn validate(&self, column: &Column, keys: &mut [u64]) -> PyResult<()> {
        let (py, scale, kind) = (self.batch.py, self.batch.scale, kind_of(column));
        // The default map has keys for the ends of the 64-bit types, but not for their neighbours.
        let fits = |bound| {
            scale
                .bits(bound)
                .is_some_and(|bits| !scale.is_exclusive(bits))
        };
        let type_fits = column.element.bounds().into_iter().all(fits) && self.target.claim(kind);
        let mut may_be_fine = column
            .moments
            .is_some_and(|it| i128::from(it.tick) % time::MICROSECOND != 0)
            && time::prepare_fine(py, kind).is_err();
        for (first, strip) in column.strips() {
            if type_fits && (scale.has_missing_key() || !strip.has_gaps()) {
                continue;
            }
            for chunk in chunks(strip.len(), CHUNK) {
                let keys = &mut keys[..chunk.len()];
                convert(py, (column, scale), (first, strip), chunk.start, keys)?;
                self.claim_for(first + chunk.start, keys, kind)?;
                let is_fine = |&key: &u64| {
                    key != MISSING.bits
                        && time::moment(scale.oriented(key)) % time::MICROSECOND != 0
                };
                if may_be_fine && let Some(place) = keys.iter().position(is_fine) {
                    time::prepare_fine(py, kind)
                        .map_err(|error| at_index(py, first + chunk.start + place, error))?;
                    may_be_fine = false;
                }
            }
        }
        Ok(())
    }
}

fn kind_of(column: &Column) -> Kind {
    column
        .moments
        .map_or(column.element.kind(), |moments| moments.kind)
}
