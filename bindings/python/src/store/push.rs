//! The calls that put entries in, or move them.

use std::ffi::c_void;
use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;
use sbpq::{Entry, Id, PushOptions, SBPQ_OK, Status};

use super::Store;
use super::take::{End, identity};
use crate::errors::check;
use crate::number::Number;
use crate::objects::{self, CollectorPause};
use crate::payload::{Item, Word};
use crate::priority::Key;
use crate::records::Held;

/// What a push can give besides a priority and an item.
#[derive(Clone, Copy, PartialEq)]
pub struct Extras {
    pub tenant: u64,
    pub weight: u64,
    pub sequence: Option<u64>,
    pub with_id: bool,
}

impl Extras {
    pub const NONE: Self = Self {
        tenant: 0,
        weight: 1,
        sequence: None,
        with_id: false,
    };
}

/// One int of each size that a 64-bit number takes. Freed just before a number must be made, they
/// leave the allocator a block for it.
fn spare_ints(py: Python<'_>) -> PyResult<[Bound<'_, PyAny>; 2]> {
    Ok([
        Number::Int(1 << 40).to_object(py)?,
        Number::from(u64::MAX).to_object(py)?,
    ])
}

impl Store {
    /// Gives the queue its reference to an item that it has admitted.
    ///
    /// # Safety
    /// Attached, and the word's object is alive.
    #[inline(always)]
    unsafe fn retain(&self, word: Word) {
        let Item::Object(object) = word.item() else {
            return;
        };
        // SAFETY: the caller's promise.
        unsafe {
            ffi::Py_INCREF(object);
            if ffi::PyType_IS_GC(ffi::Py_TYPE(object)) != 0 {
                self.has_containers.set(true);
            }
        }
    }

    /// Makes the payload for `push`, and settles who owns it afterwards.
    #[inline(always)]
    fn offer(
        &self,
        key: Key,
        item: &Bound<'_, PyAny>,
        with_id: bool,
        most_evictions: usize,
        push: impl FnOnce(*mut c_void) -> Status,
    ) -> Status {
        if self.dropped.make_room(most_evictions).is_err() {
            return sbpq::SBPQ_NO_MEMORY;
        }
        let word = Word::object(item).with_kind(key.kind);
        let Some(payload) = word.into_payload(item.py(), with_id) else {
            return sbpq::SBPQ_NO_MEMORY;
        };
        let status = push(payload);
        // SAFETY: `item` is alive, and a refused payload is still ours.
        unsafe {
            if status == SBPQ_OK {
                self.retain(word);
            } else if with_id {
                Word::free_box(payload);
            }
        }
        status
    }

    #[inline(always)]
    pub fn push_plain(&self, key: Key, item: &Bound<'_, PyAny>) -> Status {
        // SAFETY: see `handle`.
        self.offer(key, item, false, 1, |payload| unsafe {
            sbpq::sbpq_push(self.handle, key.bits, payload)
        })
    }

    /// A plain push that hands back the pair that it evicts.
    pub fn push_displace<'py>(
        &self,
        key: Key,
        item: &Bound<'py, PyAny>,
        quota_evicts: bool,
    ) -> PyResult<(Status, Option<Bound<'py, PyAny>>)> {
        let py = item.py();
        let _pause = CollectorPause::new(py);
        let worst = self
            .at_end(End::Worst)
            .filter(|worst| key.bits < worst.priority);
        let foreseen = match worst {
            // SAFETY: the entry is queued.
            Some(worst) => Some((
                identity(&worst),
                unsafe { self.share(py, &worst) }.into_pair(py)?,
            )),
            None => None,
        };
        // A quota evicts the tenant's own worst entry, which the library does not show beforehand.
        let spare = if quota_evicts && foreseen.is_some() {
            Some((objects::tuple(py, spare_ints(py)?)?, spare_ints(py)?))
        } else {
            None
        };
        let (mut evicted, mut count) = (Entry::default(), 0);
        // SAFETY: see `handle`.
        let status = self.offer(key, item, false, 1, |payload| unsafe {
            sbpq::sbpq_push_displace(self.handle, key.bits, payload, &mut evicted, &mut count)
        });
        drop(spare);
        if count == 0 {
            return Ok((status, None));
        }
        let pair = match foreseen {
            Some((worst, pair)) if worst == identity(&evicted) => pair,
            // SAFETY: the entry's box and reference are still whole.
            _ => unsafe { self.present(py, &evicted, Held::into_pair) }
                .inspect_err(|_| self.dropped.add(evicted, sbpq::SBPQ_DROP_EVICTED))?,
        };
        // SAFETY: a count of 1 hands `evicted` over to us.
        drop(unsafe { self.claim(py, &evicted) });
        Ok((status, Some(pair)))
    }

    /// Any push, and the id if it asks for one. One that may not evict gives `SBPQ_TIMEOUT` when there
    /// is no room now.
    pub fn push<'py>(
        &self,
        priority: Number,
        item: &Bound<'py, PyAny>,
        extras: Extras,
        may_evict: bool,
    ) -> PyResult<(Status, Option<Bound<'py, PyAny>>)> {
        let (py, key) = (item.py(), self.key(priority)?);
        // The id is not known until the push is over.
        let spare = extras.with_id.then(|| spare_ints(py)).transpose()?;
        let most_evictions = if may_evict {
            self.most_evictions(extras.weight)
        } else {
            0
        };
        let options = PushOptions {
            struct_size: size_of::<PushOptions>() as u32,
            flags: if extras.sequence.is_some() {
                sbpq::SBPQ_AT_SEQUENCE
            } else {
                0
            },
            tenant: extras.tenant,
            weight: extras.weight,
            sequence: extras.sequence.unwrap_or(0),
        };
        let mut id = 0;
        let id_out = if extras.with_id {
            &raw mut id
        } else {
            null_mut()
        };
        // SAFETY: see `handle`.
        let status = self.offer(
            key,
            item,
            extras.with_id,
            most_evictions,
            |payload| unsafe {
                if may_evict {
                    sbpq::sbpq_push_with(self.handle, key.bits, payload, &options, id_out)
                } else {
                    sbpq::sbpq_push_wait(self.handle, key.bits, payload, &options, id_out, 0)
                }
            },
        );
        drop(spare);
        if status != SBPQ_OK || !extras.with_id {
            return Ok((status, None));
        }
        let object = Number::from(id)
            .to_object(py)
            .inspect_err(|_| drop(self.cancel(py, id)))?;
        Ok((status, Some(object)))
    }

    /// Any one eviction frees a place, and each frees a weight of at least 1.
    fn most_evictions(&self, weight: u64) -> usize {
        if weight <= 1 {
            return 1;
        }
        let all = self.stats();
        if weight > all.max_weight {
            return 0;
        }
        let lacking = weight.saturating_sub(all.max_weight - all.weight);
        lacking.min(all.len).max(1) as usize
    }

    /// How many plain pushes are sure to evict nothing.
    fn plain_room(&self) -> usize {
        if self.has_quotas.get() {
            return 0;
        }
        let all = self.stats();
        (all.capacity - all.len).min(all.max_weight - all.weight) as usize
    }

    /// Pushes each key with its word, sets `admitted` to 0 or 1 for each, and counts the ones.
    ///
    /// # Safety
    /// Attached, and the words' objects are alive.
    pub unsafe fn push_many(
        &self,
        keys: &[u64],
        words: &[Word],
        admitted: &mut [u8],
    ) -> (Status, usize) {
        assert!(words.len() == keys.len() && admitted.len() == keys.len());
        let most_evictions = keys.len().saturating_sub(self.plain_room());
        if self.dropped.make_room(most_evictions).is_err() {
            admitted.fill(0);
            return (sbpq::SBPQ_NO_MEMORY, 0);
        }
        let (payloads, flags) = (words.as_ptr().cast(), admitted.as_mut_ptr());
        // SAFETY: see `handle`. The arrays are equally long, and a `Word` is a payload.
        let status = unsafe {
            sbpq::sbpq_push_many(self.handle, keys.as_ptr(), payloads, keys.len(), flags)
        };
        let mut count = 0;
        // Whole blocks are tested at once, since a top-k refuses nearly everything.
        for (words, flags) in words.chunks(64).zip(admitted.chunks(64)) {
            if flags.iter().fold(0, |any, flag| any | flag) != 0 {
                for (&word, _) in words.iter().zip(flags).filter(|(_, flag)| **flag != 0) {
                    // SAFETY: the caller's promise. If it was evicted since, it is only set aside.
                    unsafe { self.retain(word) };
                    count += 1;
                }
            }
        }
        (status, count)
    }

    /// Whether the entry was found.
    pub fn reprioritize(&self, id: Id, priority: Number) -> PyResult<bool> {
        let key = self.key(priority)?;
        let mut entry = Entry::default();
        // SAFETY: see `handle`. An entry that is found is queued and has an id.
        unsafe {
            if sbpq::sbpq_get(self.handle, id, &mut entry) != SBPQ_OK {
                return Ok(false);
            }
            check(sbpq::sbpq_reprioritize(self.handle, id, key.bits))?;
            Word::set_kind(&entry, key.kind);
        }
        Ok(true)
    }
}
