//! What a push can say besides a priority and an item.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString};
use sbpq::{Id, Push};

use crate::clock::{Clock, Seconds};
use crate::errors::raise;
use crate::keys::{Core, Name};

pub const MAX_SEQUENCE: u64 = (1 << 62) - 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Replace {
    Never,
    Always,
    IfBetter,
}

impl FromPyObject<'_, '_> for Replace {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(flag) = object.cast::<PyBool>() {
            return Ok(if flag.is_true() {
                Self::Always
            } else {
                Self::Never
            });
        }
        match object.cast::<PyString>() {
            Ok(name) if name == "if_better" => Ok(Self::IfBetter),
            _ => Err(raise::<PyValueError>(
                "replace must be True, False or 'if_better'",
            )),
        }
    }
}

/// The keywords of a push, but for its key, as Python gave them. Copying them stalls the
/// processor, so they go by reference.
#[derive(Clone)]
pub struct Keywords {
    pub tenant: u64,
    pub weight: u64,
    pub sequence: Option<u64>,
    pub ttl: Option<Seconds>,
    pub replace: Replace,
    pub replaces: Option<u64>,
    pub keep_sequence: bool,
    pub with_id: bool,
    /// The tick at which the `ttl` ends, once the push has begun.
    pub expires: Option<u64>,
}

impl Keywords {
    pub const NONE: Self = Self {
        tenant: 0,
        weight: 1,
        sequence: None,
        ttl: None,
        replace: Replace::Never,
        replaces: None,
        keep_sequence: false,
        with_id: false,
        expires: None,
    };

    #[inline(always)]
    pub fn are_defaults(&self) -> bool {
        (self.tenant, self.weight, self.sequence, self.replaces) == (0, 1, None, None)
            && self.ttl.is_none()
            && self.replace == Replace::Never
            && !(self.keep_sequence || self.with_id)
    }

    /// Names what the core would only call an invalid argument, and starts the entry's life, once.
    #[inline]
    pub fn begin(&mut self, has_key: bool, clock: &Clock) -> PyResult<()> {
        let is_replacing = self.replace != Replace::Never || self.keep_sequence;
        let mistake = if self.sequence > Some(MAX_SEQUENCE) {
            "a sequence must be below 2**62"
        } else if self.replaces == Some(0) {
            "replaces must be an id, and no id is 0"
        } else if has_key && self.replaces.is_some() {
            "pass key or replaces, not both"
        } else if is_replacing && !has_key && self.replaces.is_none() {
            "replace and keep_sequence need a key, or replaces=id"
        } else if self.keep_sequence && self.sequence.is_some() {
            "pass sequence or keep_sequence, not both"
        } else {
            if let Some(ttl) = self.ttl.take() {
                self.expires = clock.expiry(ttl);
            }
            return Ok(());
        };
        Err(raise::<PyValueError>(mistake))
    }

    /// Which of its two meanings the core's `Duplicate` had. The other, a sequence that is taken,
    /// is the caller's mistake.
    pub fn is_kept_out_by_predecessor(&self, core: &Core, bits: u64, name: Option<&Name>) -> bool {
        let by_id = || core.get(Id::new(self.replaces?)?);
        let predecessor = name.and_then(|name| core.find(name)).or_else(by_id);
        predecessor.is_some_and(|queued| match self.replace {
            Replace::Never => name.is_some(),
            Replace::Always => false,
            Replace::IfBetter => queued.priority <= bits,
        })
    }

    #[inline(always)] // The result is then not copied.
    pub fn to_push(&self, name: Option<Name>) -> Push<Name> {
        let mut push = Push::new().tenant(self.tenant).weight(self.weight);
        if let Some(sequence) = self.sequence {
            push = push.sequence(sequence);
        }
        if let Some(tick) = self.expires {
            push = push.expires_at_time(tick);
        }
        if let Some(name) = name {
            push = push.key(name);
        }
        if let Some(id) = self.replaces.and_then(Id::new) {
            push = push.replaces(id);
        }
        if self.keep_sequence {
            push = push.keep_sequence();
        }
        if self.with_id {
            push = push.with_id();
        }
        match self.replace {
            Replace::Never => push,
            Replace::Always => push.replace(),
            Replace::IfBetter => push.replace_if_better(),
        }
    }
}
