//! The methods that put many entries in.

use pyo3::prelude::*;
use sbpq::{Direction, Pushed, Values};

use super::Queue;
use super::push::admitted;
use crate::batch::{Batch, Target};
use crate::number::{Kind, Number};
use crate::payload::Payload;
use crate::records::key_of;
use crate::request::Keywords;

/// How many items `extend` takes between two looks for a signal.
const SIGNAL_STRIDE: usize = 4096;

#[pymethods]
impl Queue {
    /// Pushes each priority in turn with its item, and returns how many were admitted.
    ///
    /// `priorities` is an array, a column of a data frame or any iterable; the items default to the
    /// positions 0, 1, 2... If a priority is invalid, nothing is pushed. `admitted`, a bytearray or
    /// an array of bools, is set to 1 for each item that was admitted and to 0 for the others.
    #[pyo3(signature = (priorities, items=None, *, admitted=None))]
    fn push_many(
        &self,
        priorities: &Bound<'_, PyAny>,
        items: Option<&Bound<'_, PyAny>>,
        admitted: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Number> {
        let count = Batch::new(self.scale, priorities, items, admitted)?.push(self)?;
        Ok(Number::from(count as u64))
    }

    /// Pushes each item with the priority `key(item)`, or with itself as its priority, and returns
    /// how many were admitted. It holds on to no item that is not queued, so the stream may be of
    /// any length. After an error, the items before it stay pushed.
    #[pyo3(signature = (iterable, /, key=None))]
    fn extend(
        &self,
        iterable: &Bound<'_, PyAny>,
        key: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Number> {
        let mut count = 0;
        for (index, item) in iterable.try_iter()?.enumerate() {
            let item = item?;
            count += u64::from(match key {
                Some(key) => self.push_plain(&key.call1((&item,))?, &item)?,
                None => self.push_plain(&item, &item)?,
            });
            if index % SIGNAL_STRIDE == 0 {
                item.py().check_signals()?;
            }
        }
        Ok(Number::from(count))
    }

    /// Pushes the entries of `other`, best first, with their tenants, weights, keys and remaining
    /// life, and returns how many were admitted. `other` is unchanged.
    ///
    /// They go behind their equals here, unless `keep_sequences` leaves ties to their sequences.
    #[pyo3(signature = (other, *, keep_sequences=false))]
    fn merge(&self, other: &Bound<'_, Self>, keep_sequences: bool) -> PyResult<Number> {
        let (py, other) = (other.py(), other.get());
        let (entries, now) = (other.snapshot()?, self.clock.tick());
        let key = |entry| self.key(&other.scale.object(py, key_of(entry))?);
        for (entry, _) in &entries {
            self.claimed(key(entry)?)?;
        }
        let mut count = 0;
        for (entry, life) in &entries {
            let mut keywords = Keywords {
                tenant: entry.tenant,
                weight: entry.weight,
                sequence: keep_sequences.then_some(entry.sequence),
                ..Keywords::NONE
            };
            keywords.begin(false, &self.clock)?;
            keywords.expires = life.and_then(|life| now.checked_add(life));
            let name = entry.key.as_ref().map(|name| name.object.to_object(py));
            let (name, item) = (name.transpose()?, entry.value.to_object(py)?);
            let verdict = self.push_begun(key(entry)?, &item, name.as_ref(), &keywords)?;
            count += u64::from(admitted(verdict)?);
        }
        Ok(Number::from(count))
    }
}

/// Shows the queue each payload that a batch makes.
struct Noting<'a, V>(&'a Queue, &'a mut V);

impl<V: Values<Payload>> Values<Payload> for Noting<'_, V> {
    #[inline]
    fn value(&mut self, index: usize) -> Payload {
        let payload = self.1.value(index);
        self.0.note(&payload);
        payload
    }

    #[inline]
    fn admitted(&mut self, index: usize) {
        self.1.admitted(index);
    }
}

impl Target for Queue {
    fn claim(&self, kind: Kind) -> bool {
        self.claim(kind)
    }

    fn push_numbers<N: sbpq::Number>(
        &self,
        py: Python<'_>,
        numbers: &[N],
        direction: Direction,
        values: &mut impl Values<Payload>,
    ) -> PyResult<Pushed> {
        self.change_now(py, |core, departures| {
            let values = Noting(self, values);
            core.deferring(departures)
                .push_batch(numbers, direction, values)
        })
    }
}
