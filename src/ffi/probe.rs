//! Questions about a push, so that no binding has to restate the rules of admission.

use super::arguments::{handle, request, set, status};
use crate::handle::{Handle, Out};
use crate::rules::Refusal;
use crate::types::*;
use std::ptr::null_mut;

/// Asks whether sbpq_push_with would admit an entry, for callers whose payloads are costly to make.
/// `options` may be NULL.
///
/// It drops what has expired. If the push would be refused, it gives that status and counts it as the
/// push would have. SBPQ_OK admits, evicts and counts nothing, and holds no room: make the payload and
/// push it, and check that push's status too. It costs what a refused push does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_screen(
    queue: *mut Handle,
    priority: u64,
    options: *const PushOptions,
) -> Status {
    status(|| {
        // SAFETY: the caller's contract.
        let (queue, request) = unsafe {
            (
                handle(queue)?,
                request(priority, null_mut(), options, false)?,
            )
        };
        queue.change_and_drop(|queue, victims| queue.screen(&request, victims))
    })
}

/// Says what sbpq_push_wait would meet if no other push were waiting, for bindings and event loops that
/// keep their own line. It changes and counts nothing, and entries that have expired still take room,
/// so call sbpq_expire first.
///
/// SBPQ_OK: the entry fits now. SBPQ_TIMEOUT: it may fit later. Any other status is the one that the
/// push would give at once. `*obstacle` says what is in the way, and `*replaces` becomes the id of the
/// push's predecessor, or 0. Both are written after any status but SBPQ_INVALID_ARGUMENT. They and
/// `options` may be NULL. O(log n).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_probe(
    queue: *const Handle,
    priority: u64,
    options: *const PushOptions,
    obstacle: *mut Obstacle,
    replaces: *mut Id,
) -> Status {
    // SAFETY: the caller's contract.
    status(|| unsafe {
        let (queue, request) = (
            handle(queue)?,
            request(priority, null_mut(), options, false)?,
        );
        let (outcome, in_the_way, predecessor) = match queue.read(|queue| Ok(queue.probe(&request)))
        {
            Ok(probe) => (probe.outcome, probe.obstacle as Obstacle, probe.replaces),
            Err(refusal) => (Err(refusal), SBPQ_OBSTACLE_NONE, 0),
        };
        if outcome != Err(Refusal::InvalidArgument) {
            Out::set_if_wanted(Out::optional(obstacle), in_the_way);
            Out::set_if_wanted(Out::optional(replaces), predecessor);
        }
        outcome
    })
}

/// Counts one rejection for a push that has waited in the caller's own line and given up, as
/// sbpq_push_wait would: for a quota if one is in the way, else for room. `options` may be NULL. O(1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sbpq_count_timeout(
    queue: *mut Handle,
    priority: u64,
    options: *const PushOptions,
) -> Status {
    // SAFETY: the caller's contract.
    unsafe {
        match request(priority, null_mut(), options, false) {
            Ok(request) => set(queue, |queue| queue.count_timeout(&request)),
            Err(refusal) => refusal as Status,
        }
    }
}
