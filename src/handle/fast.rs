//! The hot calls. Each reaches a shortcut of the rules with one test, or, where it needs vector code,
//! with one jump that stands for the vector level and the locking mode together.
//!
//! On that way there is no lock, no `Victims` and no stack frame: whatever a shortcut leaves undecided
//! is a tail call, with its arguments still in registers, to the general code. Nothing here marks the
//! queue as in use, so every entry is unsafe, with one condition: **this thread must not be inside
//! another call on the handle**, unless it is in a callback or a predicate.

use super::mode::Mode;
use super::{Handle, Out, OutArray, Settings, status_of};
use crate::kernels::{Level, call_on_level, compile_for_level};
use crate::order::{End, Key, Word};
use crate::rules::{Entry, Id, Move, Queue, Reason, Request, Shortcut};
use crate::types::{SBPQ_EMPTY, SBPQ_FULL, SBPQ_OK, Status};

/// Unsafe also because they may need instructions of the queue's vector level.
#[derive(Clone, Copy)]
pub struct Entrances {
    push: unsafe fn(&Handle, u64, Word) -> Status,
    push_for_id: unsafe fn(&Handle, u64, Word, Out<Id>) -> Status,
    reprioritize: unsafe fn(&Handle, Id, u64) -> Status,
}

impl Entrances {
    /// Right in every mode.
    pub const GENERAL: Self = Self {
        push: push_in_general,
        push_for_id: push_for_id_in_general,
        reprioritize: reprioritize_in_general,
    };

    pub fn choose(level: Level, settings: &Settings) -> Self {
        if settings.callbacks.on_ready.is_some() {
            return Self::GENERAL;
        }
        if settings.thread_safe {
            return Self {
                push: push_locked,
                push_for_id: Handle::push_for_id_locked,
                ..Self::GENERAL
            };
        }
        Self {
            push: compile_for_level!(level, |simd| fn(handle: &Handle, priority: u64, payload: Word) -> Status {
                // SAFETY: this entrance is open only on an unlocked queue.
                if unsafe { handle.unlocked() }.try_push_cheaply(simd, priority, payload) {
                    return SBPQ_OK;
                }
                // SAFETY: as above.
                unsafe { push_with_effort(Level::of(simd), handle, priority, payload) }
            }),
            push_for_id: compile_for_level!(level, |simd| fn(handle: &Handle, priority: u64, payload: Word, id: Out<Id>) -> Status {
                // SAFETY: as above.
                match unsafe { handle.unlocked() }.try_push_with_id(simd, priority, payload) {
                    Some(admitted) => id.set(admitted.id),
                    None => return push_for_id_in_general(handle, priority, payload, id),
                }
                SBPQ_OK
            }),
            reprioritize: compile_for_level!(level, |simd| fn(handle: &Handle, id: Id, priority: u64) -> Status {
                // SAFETY: as above.
                match unsafe { handle.unlocked() }.try_reprioritize(simd, id, priority) {
                    true => SBPQ_OK,
                    false => reprioritize_in_general(handle, id, priority),
                }
            }),
        }
    }
}

impl Handle {
    /// # Safety
    /// The queue must have no lock, and no other reference to it may be live.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    unsafe fn unlocked(&self) -> &mut Queue {
        // SAFETY: promised by the caller.
        unsafe { &mut *self.monitor.as_ptr() }
    }

    /// # Safety
    /// The shortcut must not use the handle.
    #[inline(always)]
    unsafe fn if_direct<T>(&self, shortcut: impl FnOnce(&mut Queue) -> Option<T>) -> Option<T> {
        match self.mode.is(Mode::Direct) {
            // SAFETY: in this mode there is no lock and no access.
            true => shortcut(unsafe { self.unlocked() }),
            false => None,
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn push(&self, priority: u64, payload: Word) -> Status {
        // SAFETY: the entrance was chosen for a level that the CPU has.
        unsafe { (self.entrances.get().push)(self, priority, payload) }
    }

    #[inline(always)]
    pub(crate) unsafe fn push_for_id(&self, priority: u64, payload: Word, id: Out<Id>) -> Status {
        // SAFETY: as for `push`.
        unsafe { (self.entrances.get().push_for_id)(self, priority, payload, id) }
    }

    #[inline(always)]
    pub(crate) unsafe fn reprioritize(&self, id: Id, priority: u64) -> Status {
        // SAFETY: as for `push`.
        unsafe { (self.entrances.get().reprioritize)(self, id, priority) }
    }

    #[inline(always)]
    pub(crate) unsafe fn pop(&self, end: End, out: Out<Entry>) -> Status {
        // SAFETY: the shortcut uses only the queue.
        let popped = unsafe {
            self.if_direct(
                #[inline(always)]
                |queue| queue.try_pop_plain(end),
            )
        };
        match (popped, end) {
            (Some(entry), _) => out.set(entry),
            (None, End::Best) => return pop_again::<false>(self, out),
            (None, End::Worst) => return pop_again::<true>(self, out),
        }
        SBPQ_OK
    }

    #[inline(always)]
    pub(crate) unsafe fn pop_up_to(
        &self,
        limit: u64,
        out: OutArray<Entry>,
        count: Out<usize>,
    ) -> Status {
        let mut popped = 0;
        // The general code is made for long runs, and knows what a `max` of 0 gives.
        let is_short = (1..=SHORT_RUN).contains(&out.len());
        while is_short
            // SAFETY: the shortcut uses only the queue.
            && let Some(next) = unsafe { self.if_direct(#[inline(always)] |queue| queue.try_pop_bare_up_to(limit)) }
        {
            if let Some(entry) = next {
                out.set(popped, entry);
                popped += 1;
            }
            if next.is_none() || popped == out.len() {
                count.set(popped);
                return if popped == 0 { SBPQ_EMPTY } else { SBPQ_OK };
            }
        }
        pop_up_to_in_general(self, limit, out, count, popped)
    }

    /// Without `out`, the entry is dropped.
    #[inline(always)]
    pub(crate) unsafe fn cancel(&self, id: Id, out: Option<Out<Entry>>) -> Status {
        let is_quiet = out.is_some() || !self.hears_drops();
        // SAFETY: the shortcut uses only the queue.
        let level = unsafe { self.if_direct(|queue| is_quiet.then(|| queue.level())) };
        let (handle, Some(level)) = (self, level) else {
            return cancel_in_general(self, id, out);
        };
        call_on_level!(level, |simd,
                               handle: &Handle,
                               id: Id,
                               out: Option<Out<Entry>>|
         -> Status {
            // SAFETY: the mode is `Direct`.
            match unsafe { handle.unlocked() }.try_cancel_bare_with(simd, id) {
                Some(entry) => Out::set_if_wanted(out, entry),
                None => return cancel_in_general(handle, id, out),
            }
            SBPQ_OK
        })
    }
}

/// The largest `max` for which entries are popped one by one.
const SHORT_RUN: usize = 64;

#[inline(always)]
fn follow(
    handle: &Handle,
    shortcut: Shortcut,
    priority: u64,
    payload: Word,
    otherwise: fn(&Handle, u64, Word) -> Status,
) -> Status {
    match shortcut {
        Shortcut::Evicted(key, payload) if handle.hears_drops() => {
            drop_evicted(handle, key.priority(), payload, key.sequence())
        }
        Shortcut::Admitted | Shortcut::Evicted(..) => SBPQ_OK,
        Shortcut::Refused => SBPQ_FULL,
        Shortcut::Undecided => otherwise(handle, priority, payload),
    }
}

/// A function of its own, so that the cheapest pushes save no registers for it.
///
/// # Safety
/// As for `Handle::unlocked`.
#[inline(always)]
unsafe fn push_with_effort(level: Level, handle: &Handle, priority: u64, payload: Word) -> Status {
    let push: unsafe fn(&Handle, u64, Word) -> Status = compile_for_level!(level, |simd| fn(handle: &Handle, priority: u64, payload: Word) -> Status {
        // SAFETY: promised by the caller.
        let shortcut = unsafe { handle.unlocked() }.try_push_plain(simd, priority, payload);
        follow(handle, shortcut, priority, payload, push_again)
    });
    // SAFETY: the CPU has the level's instructions. The volatile read keeps the function from being inlined.
    unsafe { (&raw const push).read_volatile()(handle, priority, payload) }
}

#[inline(never)]
fn push_again(handle: &Handle, priority: u64, payload: Word) -> Status {
    match handle.change(|queue| Ok(queue.retry_push_plain(priority, payload))) {
        Ok(shortcut) => follow(handle, shortcut, priority, payload, push_in_general),
        Err(refusal) => refusal as Status,
    }
}

fn push_locked(handle: &Handle, priority: u64, payload: Word) -> Status {
    match handle.change(|queue| Ok(queue.try_push_plain_on_any_level(priority, payload))) {
        Ok(shortcut) => follow(handle, shortcut, priority, payload, push_again),
        Err(refusal) => refusal as Status,
    }
}

#[inline(never)]
fn drop_evicted(handle: &Handle, priority: u64, payload: Word, sequence: u64) -> Status {
    let entry = Entry::plain(Key::new(priority, sequence), payload);
    handle.drop_victim((entry, Reason::Evicted));
    // A result that the compiler knew would turn the tail call into a real one.
    std::hint::black_box(SBPQ_OK)
}

fn push_in_general(handle: &Handle, priority: u64, payload: Word) -> Status {
    push_bare(handle, priority, payload, None)
}

fn push_for_id_in_general(handle: &Handle, priority: u64, payload: Word, id: Out<Id>) -> Status {
    push_bare(handle, priority, payload, Some(id))
}

#[inline(never)]
fn push_bare(handle: &Handle, priority: u64, payload: Word, id: Option<Out<Id>>) -> Status {
    let request = Request {
        wants_id: id.is_some(),
        ..Request::plain(priority, payload)
    };
    status_of(handle.push_by(&request, id, |queue, victims| queue.push(&request, victims)))
}

#[inline(never)]
fn reprioritize_in_general(handle: &Handle, id: Id, priority: u64) -> Status {
    status_of(handle.reprioritize_with(id, priority, Move::default()))
}

// These are `extern "C"` so that they cannot unwind, which would also need a frame.

/// Apart from the plain pop, which then needs few registers.
#[inline(never)]
extern "C" fn pop_again<const WORST: bool>(handle: &Handle, out: Out<Entry>) -> Status {
    let end = if WORST { End::Worst } else { End::Best };
    // SAFETY: the shortcut uses only the queue.
    let popped = unsafe {
        handle.if_direct(
            #[inline(always)]
            |queue| queue.try_pop_bare(end),
        )
    };
    match popped {
        Some(entry) => out.set(entry),
        None => return pop_in_general::<WORST>(handle, out),
    }
    std::hint::black_box(SBPQ_OK)
}

#[inline(never)]
extern "C" fn pop_in_general<const WORST: bool>(handle: &Handle, out: Out<Entry>) -> Status {
    handle.pop_one::<WORST>(out)
}

#[inline(never)]
extern "C" fn pop_up_to_in_general(
    handle: &Handle,
    limit: u64,
    out: OutArray<Entry>,
    count: Out<usize>,
    popped: usize,
) -> Status {
    status_of(handle.pop_rest_up_to(limit, out, count, popped))
}

#[inline(never)]
extern "C" fn cancel_in_general(handle: &Handle, id: Id, out: Option<Out<Entry>>) -> Status {
    status_of(handle.take(id, out))
}
