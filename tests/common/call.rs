//! Makes the C call that an [`Op`] describes, and checks what it wrote.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use sbpq::*;

use super::misuse::misuse;
use super::op::{End, Item, Key, Op, Push, Via};

/// Fills outputs beforehand, to show whether a call wrote them.
const UNWRITTEN: u8 = 0xEE;

pub type Predicate = unsafe extern "C" fn(*mut c_void, *const Entry) -> i32;

/// An all-zero struct of the C API with its `struct_size` set, and any fields given.
macro_rules! sized {
    ($type:ident $(, $field:ident: $value:expr)*) => {
        $type {
            $($field: $value,)*
            ..$type { struct_size: size_of::<$type>() as u32, ..Default::default() }
        }
    };
}
pub(crate) use sized;

pub fn entry_at((priority, sequence): Key) -> Entry {
    Entry {
        priority,
        sequence,
        ..Entry::default()
    }
}

fn unwritten_entry() -> Entry {
    entry_at((UNWRITTEN.into(), u64::MAX))
}

/// Where a call writes. These are cells because callbacks read them while the call runs.
pub struct Outputs {
    entries: Vec<Cell<Entry>>,
    count: Cell<usize>,
    id: Cell<Id>,
    admitted: Vec<Cell<u8>>,
}

impl Outputs {
    /// Arrays have exactly the length that the call is told, so a sanitizer sees any overrun.
    pub fn new(op: &Op) -> Self {
        let (entries, admitted) = match op {
            Op::PopMany { max, .. } | Op::List { max, .. } => (*max, 0),
            Op::PushMany {
                payloads, reports, ..
            } => (0, if *reports { payloads.len() } else { 0 }),
            _ => (1, 0),
        };
        Self {
            entries: vec![Cell::new(unwritten_entry()); entries],
            count: Cell::new(usize::MAX),
            id: Cell::new(0),
            admitted: vec![Cell::new(UNWRITTEN); admitted],
        }
    }

    /// Checks that the call wrote these entries, this count and this id (0 for none), and no more.
    pub fn check(&self, op: &Op, status: Status, written: &[Item], count: usize, id: Id) {
        let item = |cell: &Cell<Entry>| Item::from(&cell.get());
        for (index, expected) in written.iter().enumerate() {
            assert_eq!(item(&self.entries[index]), *expected, "output {index}");
        }
        if status != SBPQ_OK && !matches!(op, Op::List { .. }) {
            let unwritten = Item::from(&unwritten_entry());
            let is_intact = self.entries.iter().all(|cell| item(cell) == unwritten);
            assert!(is_intact, "an output was written on status {status}");
        }
        let counts = match op {
            Op::Push(push) => push.via == Via::Displace,
            _ => matches!(op, Op::PopMany { .. } | Op::List { .. } | Op::RemoveIf(_)),
        };
        if counts && status != SBPQ_INVALID_ARGUMENT {
            assert_eq!(self.count.get(), count, "*count");
        }
        assert_eq!(self.id.get(), id, "*id");
    }

    /// Checks one flag of a batch, if the call was given the array.
    pub fn check_admitted(&self, index: usize, admitted: bool) {
        if let Some(flag) = self.admitted.get(index) {
            assert_eq!(flag.get(), u8::from(admitted), "admitted[{index}]");
        }
    }
}

/// The contract lets an empty array be NULL.
fn array<T, U>(items: &[T]) -> *mut U {
    if items.is_empty() {
        null_mut()
    } else {
        items.as_ptr().cast_mut().cast()
    }
}

/// # Safety
/// `queue` is live, `outputs` was made for `op`, and `predicate` accepts `context`.
pub unsafe fn call(
    queue: *mut Handle,
    op: &Op,
    outputs: &Outputs,
    (predicate, context): (Predicate, *mut c_void),
) -> Status {
    let out: *mut Entry = array(&outputs.entries);
    let count = outputs.count.as_ptr();
    // SAFETY: the caller vouches for the queue, and each array is as long as the call is told.
    unsafe {
        match *op {
            Op::Push(ref push) => call_push(queue, push, outputs),
            Op::PushMany {
                ref priorities,
                ref payloads,
                ..
            } => {
                let (length, admitted) = (payloads.len(), array(&outputs.admitted));
                sbpq_push_many(queue, array(priorities), array(payloads), length, admitted)
            }
            Op::Pop(End::Best) => sbpq_pop(queue, out),
            Op::Pop(End::Worst) => sbpq_pop_worst(queue, out),
            Op::Peek(End::Best) => sbpq_peek(queue, out),
            Op::Peek(End::Worst) => sbpq_peek_worst(queue, out),
            Op::PopWait { timeout } => sbpq_pop_wait(queue, out, timeout),
            Op::PopMany { limit, max } => match limit {
                Some(limit) => sbpq_pop_up_to(queue, limit, out, max, count),
                None => sbpq_pop_many(queue, out, max, count),
            },
            Op::List { after, max } => match after {
                None => sbpq_list(queue, null(), out, max, count),
                // `after` may point into `out`.
                Some(key) if max % 2 == 1 => {
                    out.add(max / 2).write(entry_at(key));
                    sbpq_list(queue, out.add(max / 2), out, max, count)
                }
                Some(key) => sbpq_list(queue, &entry_at(key), out, max, count),
            },
            Op::Get(id) => sbpq_get(queue, id, out),
            Op::Cancel { id, hand_back } => {
                sbpq_cancel(queue, id, if hand_back { out } else { null_mut() })
            }
            Op::Reprioritize(id, priority) => sbpq_reprioritize(queue, id, priority),
            Op::RemoveIf(_) => sbpq_remove_if(queue, Some(predicate), context, count),
            Op::Clear => sbpq_clear(queue),
            Op::Close => sbpq_close(queue),
            Op::Free => {
                sbpq_free(queue);
                SBPQ_OK
            }
            Op::SetCapacity(capacity) => sbpq_set_capacity(queue, capacity),
            Op::SetMaxWeight(weight) => sbpq_set_max_weight(queue, weight),
            Op::SetDefaultQuota(quota) => sbpq_set_default_quota(queue, quota),
            Op::SetQuota(tenant, quota) => sbpq_set_quota(queue, tenant, quota),
            Op::UnsetQuota(tenant) => sbpq_unset_quota(queue, tenant),
            Op::Reserve(entries) => sbpq_reserve(queue, entries),
            Op::Trim => sbpq_trim(queue),
            Op::Misuse(number) => misuse(queue, number, out, predicate),
        }
    }
}

unsafe fn call_push(queue: *mut Handle, push: &Push, outputs: &Outputs) -> Status {
    let (priority, payload) = (push.priority, push.payload as *mut c_void);
    let options = sized!(PushOptions,
        flags: push.sequence.map_or(0, |_| SBPQ_AT_SEQUENCE),
        tenant: push.tenant,
        weight: push.weight,
        sequence: push.sequence.unwrap_or(0)
    );
    let options = match (push.tenant, push.weight, push.sequence) {
        (0, 0, None) => null(),
        _ => &raw const options,
    };
    let id = match push.wants_id {
        true => outputs.id.as_ptr(),
        false => null_mut(),
    };
    let (out, count) = (array(&outputs.entries), outputs.count.as_ptr());
    // SAFETY: as in `call`.
    unsafe {
        match push.via {
            Via::Push => sbpq_push(queue, priority, payload),
            Via::Displace => sbpq_push_displace(queue, priority, payload, out, count),
            Via::With => sbpq_push_with(queue, priority, payload, options, id),
            Via::Wait { timeout } => sbpq_push_wait(queue, priority, payload, options, id, timeout),
        }
    }
}
