//! The tuples that Python sees entries as. With the collector paused, making one runs no Python code.

use std::borrow::Borrow;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;
use sbpq::{DropReason, Entry, EntryRef};

use crate::keys::Name;
use crate::number::Number;
use crate::objects::{Import, Made, none, record, tuple};
use crate::payload::Payload;
use crate::priority::{Key, Scale};

static ENTRY: Import = Import::new(c"sbpq._records", "Entry");
static KEYED_ENTRY: Import = Import::new(c"sbpq._records", "KeyedEntry");

/// An entry with references of its own, so it stays valid whatever the queue does.
pub type Owned = Entry<Payload, Name>;
pub type Queued<'q> = EntryRef<'q, Payload, Name>;

#[derive(Clone, Copy)]
pub enum Shape {
    /// `(priority, item)`.
    Pair,
    /// An `sbpq.Entry`.
    Entry,
}

impl Shape {
    #[inline(always)] // The shape is mostly a constant, and the entry stays in registers.
    pub fn make<'py>(
        self,
        py: Python<'py>,
        scale: Scale,
        entry: &Entry<impl Borrow<Payload>, impl Borrow<Name>>,
    ) -> Made<'py> {
        let priority = scale.object(py, key_of(entry))?;
        let item = entry.value.borrow().to_object(py)?;
        if let Self::Pair = self {
            return tuple(py, [priority, item]);
        }
        let int = |int: u64| Number::from(int).to_object(py);
        let id = entry.id.map_or_else(|| Ok(none(py)), |id| int(id.get()))?;
        let (tenant, weight) = (int(entry.tenant)?, int(entry.weight)?);
        let fields = [priority, item, int(entry.sequence)?, id, tenant, weight];
        let Some(name) = &entry.key else {
            return record(ENTRY.get(py)?, fields);
        };
        let keyed = record(KEYED_ENTRY.get(py)?, fields)?;
        keyed.setattr(key_attribute(py), name.borrow().object.to_object(py)?)?;
        Ok(keyed)
    }
}

#[inline]
pub fn key_of<K>(entry: &Entry<impl Borrow<Payload>, K>) -> Key {
    Key {
        bits: entry.priority,
        kind: entry.value.borrow().kind(),
    }
}

fn key_attribute(py: Python<'_>) -> &Bound<'_, PyString> {
    intern!(py, "key")
}

pub fn reason_name(py: Python<'_>, reason: DropReason) -> &Bound<'_, PyString> {
    match reason {
        DropReason::Removed => intern!(py, "removed"),
        DropReason::Cleared => intern!(py, "cleared"),
        DropReason::Expired => intern!(py, "expired"),
        DropReason::Replaced => intern!(py, "replaced"),
        _ => intern!(py, "evicted"),
    }
}

/// Makes now what would be made on first use: an import would run Python code in the middle of a
/// pop, and PyO3 would panic if memory had run out by then.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    use DropReason::{Cleared, Evicted, Expired, Removed, Replaced};
    for reason in [Evicted, Removed, Cleared, Expired, Replaced] {
        reason_name(py, reason);
    }
    key_attribute(py);
    ENTRY.get(py).and(KEYED_ENTRY.get(py)).map(drop)
}
