//! The calls that put entries in, or move them.

use std::ffi::c_void;
use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;
use sbpq::{Entry, Id, PushOptions, SBPQ_OK, Status};

use super::Store;
use crate::errors::check;
use crate::number::Number;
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
        push: impl FnOnce(*mut c_void) -> Status,
    ) -> Status {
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
        self.offer(key, item, false, |payload| unsafe {
            sbpq::sbpq_push(self.handle, key.bits, payload)
        })
    }

    /// A plain push that hands back the entry that it evicts.
    pub fn push_displace<'py>(
        &self,
        key: Key,
        item: &Bound<'py, PyAny>,
    ) -> (Status, Option<Held<'py>>) {
        let (mut evicted, mut count) = (Entry::default(), 0);
        // SAFETY: see `handle`.
        let status = self.offer(key, item, false, |payload| unsafe {
            sbpq::sbpq_push_displace(self.handle, key.bits, payload, &mut evicted, &mut count)
        });
        // SAFETY: a count of 1 hands `evicted` over to us.
        (
            status,
            (count == 1).then(|| unsafe { self.claim(item.py(), &evicted) }),
        )
    }

    /// Any push. One that may not evict gives `SBPQ_TIMEOUT` when there is no room now.
    pub fn push(
        &self,
        key: Key,
        item: &Bound<'_, PyAny>,
        extras: Extras,
        may_evict: bool,
    ) -> (Status, Id) {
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
        let status = self.offer(key, item, extras.with_id, |payload| unsafe {
            if may_evict {
                sbpq::sbpq_push_with(self.handle, key.bits, payload, &options, id_out)
            } else {
                sbpq::sbpq_push_wait(self.handle, key.bits, payload, &options, id_out, 0)
            }
        });
        (status, id)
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
