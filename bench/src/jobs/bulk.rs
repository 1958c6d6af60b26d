//! Calls that touch many entries at once.

use super::Checksum;

/// The layout of `sbpq_entry`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub priority: u64,
    pub sequence: u64,
    pub payload: u64,
    pub id: u64,
    pub tenant: u64,
    pub weight: u64,
}

/// The entries that one `pop_many` or `list` asks for.
const PAGE: usize = 256;

pub trait Bulk {
    fn pop_many(&mut self, out: &mut [Entry]) -> usize;
    fn list(&mut self, after: Option<&Entry>, out: &mut [Entry]) -> usize;
    fn remove_odd_payloads(&mut self);
    fn clear(&mut self);
    fn shrink(&mut self, capacity: usize);
}

#[derive(Clone, Copy)]
pub enum Operation {
    PopMany,
    List,
    RemoveIf,
    Clear,
    /// Halves the capacity of a full queue.
    SetCapacity,
}

impl Operation {
    pub fn apply(self, queue: &mut dyn Bulk, size: usize) -> Checksum {
        match self {
            Self::PopMany => return by_pages(|_, out| queue.pop_many(out)),
            Self::List => return by_pages(|after, out| queue.list(after, out)),
            Self::RemoveIf => queue.remove_odd_payloads(),
            Self::Clear => queue.clear(),
            Self::SetCapacity => queue.shrink(size / 2),
        }
        Checksum::default()
    }

    /// How many of `size` entries the call deals with.
    pub fn entries(self, size: usize) -> usize {
        if matches!(self, Self::SetCapacity) {
            size / 2
        } else {
            size
        }
    }
}

/// Digests only each page's length and last entry: reading them all would cost as much as the call.
fn by_pages(mut fill: impl FnMut(Option<&Entry>, &mut [Entry]) -> usize) -> Checksum {
    let (mut sum, mut page, mut last) = (Checksum::default(), [Entry::default(); PAGE], None);
    loop {
        let count = fill(last.as_ref(), &mut page);
        let Some(&entry) = page[..count].last() else {
            return sum;
        };
        sum.add((entry.priority, entry.payload).into());
        sum.outcomes += count as u64;
        last = Some(entry);
    }
}
