//! The core's queue, with Python's hashables as its keys.
//!
//! `__hash__` and `__eq__` may run any code, so the queue calls neither: it knows a key by a stored
//! hash and by identity. `Name::resolve` first swaps a key for the equal one that is queued.

use std::cell::RefCell;
use std::collections::TryReserveError;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::ptr::NonNull;

use pyo3::prelude::*;

use crate::errors::no_memory;
use crate::number::Kind;
use crate::payload::Payload;

pub type Core = sbpq::Queue<Payload, Name>;

/// The core is aligned for vectors, which a Python object is not. `Box::new` could only abort, and
/// an aligned allocation takes several times as long as a slightly larger plain one.
pub struct Boxed {
    core: NonNull<RefCell<Core>>,
    /// The core lies in its spare capacity.
    _memory: Vec<u8>,
}

impl Boxed {
    #[inline(always)] // The core is then made in its place.
    pub fn new(make: impl FnOnce() -> Core) -> PyResult<Self> {
        const ALIGN: usize = align_of::<RefCell<Core>>();
        let mut memory = Vec::<u8>::new();
        let room = memory.try_reserve_exact(size_of::<RefCell<Core>>() + ALIGN);
        room.map_err(no_memory)?;
        let start = memory.as_mut_ptr();
        let place = start.map_addr(|address| address.next_multiple_of(ALIGN));
        // SAFETY: the place is aligned, and the allocation reaches past the core's end.
        let core = unsafe {
            let core = NonNull::new_unchecked(place.cast::<RefCell<Core>>());
            core.write(RefCell::new(make()));
            core
        };
        Ok(Self {
            core,
            _memory: memory,
        })
    }
}

impl Deref for Boxed {
    type Target = RefCell<Core>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        // SAFETY: `new` wrote it, and its memory lasts as long as `self`.
        unsafe { self.core.as_ref() }
    }
}

impl Drop for Boxed {
    fn drop(&mut self) {
        // SAFETY: as in `deref`, and nothing uses it afterwards.
        unsafe { self.core.drop_in_place() };
    }
}

#[derive(Clone)]
pub struct Name {
    hash: isize,
    pub object: Payload,
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.hash.hash(hasher);
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.object.identity() == other.object.identity()
    }
}

impl Eq for Name {}

impl Name {
    /// The name under which `key` is queued, or would be. It holds until Python code next runs.
    pub fn resolve(key: &Bound<'_, PyAny>, core: &RefCell<Core>) -> PyResult<Self> {
        let own = Self {
            hash: key.hash()?,
            object: Payload::object(key, Kind::Int),
        };
        let (mut compared, mut equal) = (Vec::new(), None);
        // A comparison may change the queue, so it counts only if the rivals are the same after it.
        loop {
            let rivals = own.rivals(&core.borrow());
            let rivals = rivals.map_err(no_memory)?;
            if rivals == compared {
                return Ok(equal.map_or(own, |place| compared.swap_remove(place)));
            }
            (compared, equal) = (rivals, None);
            for (place, rival) in compared.iter().enumerate() {
                if rival.object.to_object(key.py())?.eq(key)? {
                    equal = Some(place);
                    break;
                }
            }
        }
    }

    /// The queued keys with this hash. None need comparing if this very one is queued.
    fn rivals(&self, core: &Core) -> Result<Vec<Self>, TryReserveError> {
        let (mut rivals, mut room) = (Vec::new(), Ok(()));
        let itself = core.find_by(self, |queued| {
            if queued != self && queued.hash == self.hash {
                room = room.clone().and_then(|()| rivals.try_reserve(1));
                if room.is_ok() {
                    rivals.push(queued.clone());
                }
            }
            queued == self
        });
        if itself.is_some() {
            rivals.clear();
        }
        room.map(|()| rivals)
    }
}
