//! Pushes and changes of priority, in full. These are the calls that on_ready hears of.

use super::{Handle, Out, OutArray, status_of};
use crate::batch::{self, Direction, Items, Number};
use crate::kernels::SLOTS;
use crate::memory::{NoMemory, prefetch};
use crate::order::Word;
use crate::rules::{
    Admitted, Entry, Id, Move, Outcome, Queue, Reason, Refusal, Request, Shortcut, Ticket, Victims,
};
use crate::sync::{Guarded, ITEMS_PER_TURN, Locked, Pusher};
use crate::types::Status;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

impl Guarded for Queue {
    type Victims = Victims;
    type Victim = (Entry, Reason);

    #[inline]
    fn rules(&self) -> &Self {
        self
    }

    fn next_turn(&mut self) -> Option<usize> {
        // SAFETY: `Push::join` made the word from a pointer.
        self.next_turn()
            .map(|(_, token)| unsafe { token.pointer() }.addr())
    }

    fn leave_line(&mut self, ticket: Ticket, timed_out: bool) {
        self.leave_line(ticket, timed_out);
    }

    #[inline]
    fn has_victims(victims: &Victims) -> bool {
        !victims.is_empty()
    }

    #[inline]
    fn next_victim(&mut self, victims: &mut Victims) -> Option<Self::Victim> {
        self.next_victim(victims)
    }
}

type Turn<'a> = dyn FnMut(&mut Queue, Range<usize>, &mut Victims) -> Outcome<usize> + 'a;

/// One push, and what its caller must be told.
struct Push<'a> {
    request: &'a Request,
    id: Option<Out<Id>>,
    hears_ready: bool,
    is_ready: bool,
}

impl Push<'_> {
    /// Before the queue is unlocked, since the id's place may be in the payload.
    #[inline]
    fn note(&mut self, queue: &mut Queue, admitted: Admitted) {
        Out::set_if_wanted(self.id, admitted.id);
        self.is_ready = self.hears_ready && queue.calls_for_ready(self.request, admitted);
    }
}

// SAFETY: both calls go straight to the rules, which panic only if their structure is broken. Under an
// exported function that aborts.
unsafe impl Pusher<Queue> for Push<'_> {
    #[inline]
    fn attempt(
        &mut self,
        queue: &mut Queue,
        ticket: Option<Ticket>,
        victims: &mut Victims,
    ) -> Outcome {
        let admitted = match ticket {
            None => queue.push_in_turn(self.request, victims),
            Some(ticket) => queue.retry(ticket, victims),
        };
        admitted.map(|admitted| self.note(queue, admitted))
    }

    fn join(&mut self, queue: &mut Queue, token: usize) -> Outcome<Ticket> {
        queue.join_line(
            self.request,
            Word::from_pointer(ptr::without_provenance_mut(token)),
        )
    }

    fn count_timeout(&mut self, queue: &mut Queue) {
        // The attempt has found the request valid.
        _ = queue.count_timeout(self.request);
    }
}

/// The payloads of a batch, and where to say who owns them.
pub struct Payloads<'a> {
    pub array: Option<&'a [*mut c_void]>,
    /// Without an array, the payload of the first item.
    pub first: usize,
    pub admitted: Option<OutArray<u8>>,
}

impl Items for Payloads<'_> {
    #[inline]
    fn word(&mut self, index: usize) -> Result<Word, NoMemory> {
        Ok(Word::from_pointer(match self.array {
            Some(array) => array[index],
            None => ptr::with_exposed_provenance_mut(self.first.wrapping_add(index)),
        }))
    }

    #[inline]
    fn admitted(&mut self, index: usize) {
        if let Some(admitted) = self.admitted {
            admitted.set(index, 1);
        }
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        if let Some(array) = self.array {
            prefetch(
                array.as_ptr().wrapping_add(index),
                size_of::<[Word; SLOTS]>(),
            );
        }
    }
}

impl Handle {
    #[inline]
    fn new_push<'a>(&self, request: &'a Request, id: Option<Out<Id>>) -> Push<'a> {
        Push {
            request,
            id,
            hears_ready: self.hears_ready(),
            is_ready: false,
        }
    }

    #[inline(always)] // What the caller knows of the request is then known to the rules.
    pub(crate) fn push_with(&self, request: &Request, id: Option<Out<Id>>) -> Outcome {
        self.push_by(
            request,
            id,
            #[inline(always)]
            |queue, victims| queue.push_inline(request, victims),
        )
    }

    #[inline(always)] // As `push_with`.
    pub(super) fn push_by(
        &self,
        request: &Request,
        id: Option<Out<Id>>,
        rules: impl FnOnce(&mut Queue, &mut Victims) -> Outcome<Admitted>,
    ) -> Outcome {
        let mut push = self.new_push(request, id);
        let mut queue = self.enter()?;
        let mut victims = self.new_victims();
        let admitted = rules(&mut queue, &mut victims);
        let outcome = admitted.map(|admitted| push.note(&mut queue, admitted));
        self.leave(queue, &mut victims);
        outcome?;
        self.signal_ready(push.is_ready);
        Ok(())
    }

    /// Tries the shortcut for ids under the lock. Not for a queue with on_ready.
    pub(super) fn push_for_id_locked(&self, priority: u64, payload: Word, id: Out<Id>) -> Status {
        debug_assert!(!self.hears_ready());
        status_of(self.change_and_drop(|queue, victims| {
            let shortcut = queue.try_push_with_id_on_any_level(priority, payload);
            let request = || Request {
                wants_id: true,
                ..Request::plain(priority, payload)
            };
            id.set(
                shortcut
                    .map_or_else(|| queue.push(&request(), victims), Ok)?
                    .id,
            );
            Ok(())
        }))
    }

    #[inline]
    pub(crate) fn push_wait(
        &self,
        request: &Request,
        id: Option<Out<Id>>,
        timeout: u64,
    ) -> Outcome {
        self.push_in_turn(self.lock_to_wait(timeout)?, request, id, timeout)
    }

    /// The hot call of a pipeline, which mostly finds room and nobody waiting.
    #[inline]
    pub(crate) fn push_plain_wait(&self, priority: u64, payload: Word, timeout: u64) -> Outcome {
        let mut lock = self.lock_to_wait(timeout)?;
        if let Some(queue) = &mut lock
            && !self.hears_ready()
            && queue.try_push_plain_in_turn(priority, payload)
        {
            return Ok(());
        }
        self.push_in_turn(lock, &Request::plain(priority, payload), None, timeout)
    }

    #[inline(never)]
    fn push_in_turn(
        &self,
        lock: Option<Locked<'_, Queue>>,
        request: &Request,
        id: Option<Out<Id>>,
        timeout: u64,
    ) -> Outcome {
        let mut push = self.new_push(request, id);
        if let Some(queue) = lock {
            let victims = &mut self.new_victims();
            (self.monitor).push_wait(queue, &mut push, timeout, victims, self.disposer())?;
        } else {
            self.change_and_drop(|queue, victims| {
                let outcome = push.attempt(queue, None, victims);
                if outcome == Err(Refusal::Timeout) {
                    push.count_timeout(queue);
                }
                outcome
            })?;
        }
        self.signal_ready(push.is_ready);
        Ok(())
    }

    pub(crate) fn push_displace(
        &self,
        priority: u64,
        payload: Word,
        out: Out<Entry>,
        count: Out<usize>,
    ) -> Outcome {
        count.set(0);
        let request = &Request::plain(priority, payload);
        let mut push = self.new_push(request, None);
        let mut queue = self.enter()?;
        let mut victims = Victims::new(true);
        let sequence = queue.next_sequence();
        let evicted = match queue.try_push_plain_on_any_level(priority, payload) {
            Shortcut::Admitted => Ok(None),
            Shortcut::Evicted(key, payload) => Ok(Some(Entry::plain(key, payload))),
            Shortcut::Refused => Err(Refusal::Full),
            Shortcut::Undecided => {
                (queue.push(request, &mut victims)).map(|_| queue.take_first_evicted(&mut victims))
            }
        };
        if let Ok(evicted) = evicted {
            push.note(&mut queue, Admitted { sequence, id: 0 });
            if let Some(entry) = evicted {
                out.set(entry);
                count.set(1);
            }
        }
        self.leave(queue, &mut victims);
        self.signal_ready(push.is_ready);
        evicted.map(drop)
    }

    pub(crate) fn push_batch<N: Number>(
        &self,
        numbers: &[N],
        direction: Direction,
        mut payloads: Payloads<'_>,
    ) -> Outcome {
        if payloads.admitted.is_none() && self.hears_drops() {
            return Err(Refusal::InvalidArgument);
        }
        payloads.admitted.inspect(OutArray::zero);
        self.push_in_turns(numbers.len(), &mut |queue, range, victims| {
            batch::push(queue, numbers, range, direction, &mut payloads, victims)
        })
    }

    /// One copy for all types of number. `push` gives the index that it reached.
    #[inline(never)]
    fn push_in_turns(&self, len: usize, push: &mut Turn<'_>) -> Outcome {
        let turn = if self.mode.is_shared() {
            ITEMS_PER_TURN
        } else {
            usize::MAX
        };
        let mut done = 0;
        loop {
            let mut queue = self.enter_after_others()?;
            let mut victims = self.new_victims();
            let range = done..done + turn.min(len - done);
            let first = queue.next_sequence();
            let reached = push(&mut queue, range, &mut victims);
            let is_ready = self.hears_ready() && queue.best_sequence() >= Some(first);
            self.leave(queue, &mut victims);
            self.signal_ready(is_ready);
            done = reached?;
            if done == len {
                return Ok(());
            }
        }
    }

    #[inline]
    pub(crate) fn reprioritize_with(&self, id: Id, priority: u64, how: Move) -> Outcome {
        let is_ready = self.change(|queue| {
            let moved = queue.reprioritize(id, priority, how)?;
            Ok(self.hears_ready() && moved.is_some() && queue.best_sequence() == moved)
        })?;
        self.signal_ready(is_ready);
        Ok(())
    }
}
