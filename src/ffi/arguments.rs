//! Turns C's arguments into things that safe code can use. `growable` does the structs.

use super::growable;
use crate::handle::{Handle, Out, OutArray, status_of};
use crate::order::Word;
use crate::rules::{
    self, Outcome, Predecessor, Queue, Refusal, Replace, Request, Sequence, Victims,
};
use crate::types::*;
use std::ffi::c_void;

#[inline]
pub fn status(call: impl FnOnce() -> Outcome) -> Status {
    status_of(call())
}

#[inline]
pub fn require(condition: bool) -> Outcome {
    condition.then_some(()).ok_or(Refusal::InvalidArgument)
}

/// # Safety
/// The queue must be NULL or live.
#[inline]
pub unsafe fn handle<'a>(queue: *const Handle) -> Outcome<&'a Handle> {
    // SAFETY: promised by the caller.
    unsafe { queue.as_ref() }.ok_or(Refusal::InvalidArgument)
}

/// A whole call that is rare, or does much at once. These share one copy of the way in and out.
///
/// # Safety
/// As for `handle`.
#[inline(never)]
unsafe fn change(
    queue: *mut Handle,
    change: &dyn Fn(&mut Queue, &mut Victims) -> Outcome,
) -> Status {
    // SAFETY: promised by the caller.
    status(|| unsafe { handle(queue) }?.change_and_drop(change))
}

/// A call that changes a setting.
///
/// # Safety
/// As for `handle`.
pub unsafe fn set(queue: *mut Handle, set: impl Fn(&mut Queue) -> Outcome) -> Status {
    // SAFETY: promised by the caller.
    unsafe { change(queue, &|queue, _| set(queue)) }
}

/// The same for a change that cannot fail, and may drop entries.
///
/// # Safety
/// As for `handle`.
pub unsafe fn set_and_drop(queue: *mut Handle, set: impl Fn(&mut Queue, &mut Victims)) -> Status {
    let set = |queue: &mut Queue, victims: &mut Victims| {
        set(queue, victims);
        Ok(())
    };
    // SAFETY: promised by the caller.
    unsafe { change(queue, &set) }
}

/// # Safety
/// As for `Out::new`.
#[inline]
pub unsafe fn entry_out(out: *mut Entry) -> Outcome<Out<rules::Entry>> {
    // SAFETY: promised by the caller; the two types have one layout.
    unsafe { Out::new(out.cast()) }
}

/// # Safety
/// As for `OutArray::new`.
#[inline]
pub unsafe fn entries_out(out: *mut Entry, max: usize) -> Outcome<OutArray<rules::Entry>> {
    // SAFETY: promised by the caller; the two types have one layout.
    unsafe { OutArray::new(out.cast(), max) }
}

/// # Safety
/// The pointer must be NULL, misaligned, or point to `len` values that do not change during the call.
#[inline]
pub unsafe fn array<'a, T>(start: *const T, len: usize) -> Outcome<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    require(!start.is_null() && start.is_aligned() && len <= isize::MAX as usize / size_of::<T>())?;
    // SAFETY: promised by the caller.
    Ok(unsafe { std::slice::from_raw_parts(start, len) })
}

/// # Safety
/// As for `growable::read`.
#[inline(always)] // Out of line, the request would be built in memory twice.
pub unsafe fn request(
    priority: u64,
    payload: *mut c_void,
    options: *const PushOptions,
    wants_id: bool,
) -> Outcome<Request> {
    let plain = Request {
        wants_id,
        ..Request::plain(priority, Word::from_pointer(payload))
    };
    if options.is_null() {
        return Ok(plain);
    }
    // SAFETY: promised by the caller.
    let options = unsafe { growable::read(options) }?;
    let mut request = Request {
        tenant: options.tenant,
        weight: options.weight.max(1),
        expires: options.expires,
        ..plain
    };
    if u64::from(options.flags) | options.sequence | options.key | options.replaces == 0 {
        return Ok(request);
    }

    const KNOWN: u32 =
        SBPQ_AT_SEQUENCE | SBPQ_KEYED | SBPQ_REPLACE | SBPQ_IF_BETTER | SBPQ_KEEP_SEQUENCE;
    require(options.flags & !KNOWN == 0)?;
    let has = |flag| options.flags & flag != 0;
    request.sequence = match (
        has(SBPQ_AT_SEQUENCE),
        has(SBPQ_KEEP_SEQUENCE),
        options.sequence,
    ) {
        (true, false, sequence) => Sequence::At(sequence),
        (false, true, 0) => Sequence::Keep,
        (false, false, 0) => Sequence::Next,
        _ => return Err(Refusal::InvalidArgument),
    };
    request.predecessor = match (has(SBPQ_KEYED), options.key, options.replaces) {
        (true, key, 0) => Predecessor::Key(key),
        (false, 0, 0) if options.flags & !SBPQ_AT_SEQUENCE == 0 => Predecessor::None,
        (false, 0, id @ 1..) => Predecessor::Id(id),
        _ => return Err(Refusal::InvalidArgument),
    };
    request.replace = match (has(SBPQ_IF_BETTER), has(SBPQ_REPLACE)) {
        (true, _) => Replace::IfBetter,
        (false, true) => Replace::Always,
        (false, false) => Replace::Never,
    };
    Ok(request)
}
