//! Makes the C call that an [`Op`] describes, and checks what it wrote.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::offset_of;
use std::ptr::{null, null_mut};

use sbpq::capi::*;

use super::column::Column;
use super::misuse::misuse;
use super::model::Outcome;
use super::op::{End, Item, Op, Place, PopWith, Push, Via};

/// Fills outputs beforehand, to show whether a call wrote them.
const UNWRITTEN: u8 = 0xEE;
const UNWRITTEN_TIME: u64 = 0xEEEE_EEEE_EEEE_EEEE;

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

pub fn entry_at((priority, sequence): Place) -> Entry {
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
    next: Cell<u64>,
    obstacle: Cell<Obstacle>,
    admitted: Vec<Cell<u8>>,
}

impl Outputs {
    /// Arrays have exactly the length that the call is told, so a sanitizer sees any overrun.
    pub fn new(op: &Op) -> Self {
        let (entries, admitted) = match op {
            Op::PopMany { max, .. } | Op::PopWith { max, .. } | Op::List { max, .. } => (*max, 0),
            Op::PushMany {
                payloads, reports, ..
            } => (0, if *reports { payloads.len() } else { 0 }),
            _ => (1, 0),
        };
        Self {
            entries: vec![Cell::new(unwritten_entry()); entries],
            count: Cell::new(usize::MAX),
            id: Cell::new(UNWRITTEN.into()),
            next: Cell::new(UNWRITTEN_TIME),
            obstacle: Cell::new(UNWRITTEN.into()),
            admitted: vec![Cell::new(UNWRITTEN); admitted],
        }
    }

    /// Checks that the call wrote what `outcome` says and no more, after it `expired` some entries.
    pub fn check(&self, op: &Op, outcome: &Outcome, expired: usize) {
        let status = outcome.status;
        let item = |cell: &Cell<Entry>| Item::from(&cell.get());
        for (index, expected) in outcome.written.iter().enumerate() {
            assert_eq!(item(&self.entries[index]), *expected, "output {index}");
        }
        if status != SBPQ_OK && !matches!(op, Op::List { .. }) {
            let unwritten = Item::from(&unwritten_entry());
            let is_intact = self.entries.iter().all(|cell| item(cell) == unwritten);
            assert!(is_intact, "an output was written on status {status}");
        }
        let count = match op {
            _ if status == SBPQ_INVALID_ARGUMENT => usize::MAX,
            Op::Push(push) if push.via == Via::Displace => outcome.written.len(),
            Op::PopMany { .. } | Op::PopWith { .. } | Op::List { .. } => outcome.written.len(),
            Op::RemoveIf(_) | Op::RemoveTenant(_) => outcome.dropped.len(),
            Op::Expire => expired,
            _ => usize::MAX,
        };
        assert_eq!(self.count.get(), count, "*count, with status {status}");
        assert_eq!(
            self.next.get(),
            outcome.next.unwrap_or(UNWRITTEN_TIME),
            "*next"
        );
        let (id, obstacle) = (self.id.get(), self.obstacle.get());
        if !outcome.obstacles.is_empty() {
            let is_right = outcome.obstacles.contains(&obstacle);
            assert!(is_right, "*obstacle is {obstacle}, in {outcome:?}");
            // A push that fails before its predecessor counts need not name it.
            let has_looked = !matches!(status, SBPQ_CLOSED | SBPQ_EXPIRED | SBPQ_DUPLICATE);
            assert!(
                id == outcome.id || (id == 0 && !has_looked),
                "*replaces is {id}, in {outcome:?}"
            );
        } else if !matches!((op, status), (Op::Probe(_), SBPQ_BUSY)) {
            let expected = Some(outcome.id).filter(|&id| id != 0);
            assert_eq!(
                id,
                expected.unwrap_or(UNWRITTEN.into()),
                "*id, with status {status}"
            );
            assert_eq!(obstacle, UNWRITTEN.into(), "*obstacle");
        }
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
                ref column,
                ..
            } => {
                let (length, admitted) = (payloads.len(), array(&outputs.admitted));
                match column {
                    Some(column) => sbpq_push_batch(queue, &batch(column, payloads, admitted)),
                    None => {
                        sbpq_push_many(queue, array(priorities), array(payloads), length, admitted)
                    }
                }
            }
            Op::Probe(ref push) => with_options(push, |options| {
                let (obstacle, id) = (outputs.obstacle.as_ptr(), outputs.id.as_ptr());
                sbpq_probe(queue, push.priority, options, obstacle, id)
            }),
            Op::CountTimeout(ref push) => with_options(push, |options| {
                sbpq_count_timeout(queue, push.priority, options)
            }),
            Op::PopWith { options, max } if options == PopWith::default() && max % 2 == 1 => {
                sbpq_pop_with(queue, null(), out, max, count)
            }
            Op::PopWith { options, max } => {
                let options = sized!(PopOptions,
                    flags: if options.due { SBPQ_DUE } else { 0 },
                    max_weight: options.max_weight,
                    timeout_ns: options.timeout
                );
                sbpq_pop_with(queue, &options, out, max, count)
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
            Op::Find(key) => sbpq_find(queue, key, out),
            Op::Reprioritize(id, priority, None) => sbpq_reprioritize(queue, id, priority),
            Op::Reprioritize(id, priority, Some(flags)) => {
                sbpq_reprioritize_with(queue, id, priority, flags)
            }
            Op::RemoveTenant(tenant) => sbpq_remove_tenant(queue, tenant, count),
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
            Op::SetQuota(tenant, Some(quota)) => sbpq_set_quota(queue, tenant, quota),
            Op::SetQuota(tenant, None) => sbpq_unset_quota(queue, tenant),
            Op::SetDefaultWeightQuota(quota) => sbpq_set_default_weight_quota(queue, quota),
            Op::SetWeightQuota(tenant, Some(quota)) => sbpq_set_weight_quota(queue, tenant, quota),
            Op::SetWeightQuota(tenant, None) => sbpq_unset_weight_quota(queue, tenant),
            Op::SetShare(tenant, share) => sbpq_set_share(queue, tenant, share),
            Op::SetTime(time) => sbpq_set_time(queue, time),
            Op::Expire => sbpq_expire(queue, count, outputs.next.as_ptr()),
            Op::Tick(_) => unreachable!("it is no call"),
            Op::Reserve(entries) => sbpq_reserve(queue, entries),
            Op::Trim => sbpq_trim(queue),
            Op::Misuse(number) => misuse(queue, number, out, predicate),
        }
    }
}

fn batch(column: &Column, payloads: &[usize], admitted: *mut u8) -> Batch {
    let first_payload = payloads.first().filter(|_| column.counts_up);
    sized!(Batch,
        flags: if column.format.highest_first { SBPQ_HIGHEST_FIRST } else { 0 },
        r#type: column.format.number_type,
        length: payloads.len(),
        numbers: if payloads.is_empty() { null() } else { column.numbers() },
        payloads: if column.counts_up { null() } else { array(payloads) },
        first_payload: first_payload.copied().unwrap_or(0),
        admitted: admitted
    )
}

/// Gives `call` the options of a push: none, those of version 0.1, or today's.
fn with_options(push: &Push, call: impl FnOnce(*const PushOptions) -> Status) -> Status {
    let mut options = sized!(PushOptions,
        flags: push.flags | push.sequence.map_or(0, |_| SBPQ_AT_SEQUENCE)
            | push.key.map_or(0, |_| SBPQ_KEYED),
        tenant: push.tenant,
        weight: push.weight,
        sequence: push.sequence.unwrap_or(0),
        expires: push.expires,
        key: push.key.unwrap_or(0),
        replaces: push.replaces
    );
    let toss = push.payload.count_ones() % 4;
    if push.is_of_first_version() && toss % 2 == 1 {
        options.struct_size = offset_of!(PushOptions, expires) as u32;
        (options.expires, options.key, options.replaces) = (1, 1, 1);
    }
    call(if push.has_options() || toss < 2 {
        &options
    } else {
        null()
    })
}

unsafe fn call_push(queue: *mut Handle, push: &Push, outputs: &Outputs) -> Status {
    let (priority, payload) = (push.priority, push.payload as *mut c_void);
    let id = match push.wants_id {
        true => outputs.id.as_ptr(),
        false => null_mut(),
    };
    let (out, count) = (array(&outputs.entries), outputs.count.as_ptr());
    // SAFETY: as in `call`.
    with_options(push, |options| unsafe {
        match push.via {
            Via::Push => sbpq_push(queue, priority, payload),
            Via::Displace => sbpq_push_displace(queue, priority, payload, out, count),
            Via::With => sbpq_push_with(queue, priority, payload, options, id),
            Via::Wait { timeout } => sbpq_push_wait(queue, priority, payload, options, id, timeout),
        }
    })
}
