//! Pushes. The plain one is reached through one pointer, which stands for the vector level and the
//! locking mode together.

use super::access::Access;
use super::{Handle, Settings};
use crate::kernels::{Level, compile_for_level, dispatch};
use crate::order::Word;
use crate::queue::{Admitted, Outcome, Refusal, Request, Shortcut, Victims, plain_entry};
use crate::types::{Entry, Id, SBPQ_DROP_EVICTED, SBPQ_FULL, SBPQ_OK, Status};

/// Unsafe because it may need instructions of the queue's vector level.
pub type PlainPush = unsafe fn(&Handle, u64, Word) -> Status;

/// The most items of a batch that are pushed in one turn at the lock.
const ITEMS_PER_TURN: usize = 4096;

pub fn choose(level: Level, settings: &Settings) -> PlainPush {
    if settings.callbacks.on_ready.is_some() {
        return push_by_the_rules;
    }
    if settings.thread_safe {
        return push_locked;
    }
    compile_for_level!(level, |simd| fn(handle: &Handle, priority: u64, payload: Word) -> Status {
        let shortcut = handle.enter_directly().try_push_plain(simd, priority, payload);
        handle.follow_shortcut(shortcut, priority, payload)
    })
}

fn push_locked(handle: &Handle, priority: u64, payload: Word) -> Status {
    let shortcut = match handle.enter() {
        Ok(mut queue) => {
            let shortcut = queue.try_push_plain_on_any_level(priority, payload);
            queue.changed = matches!(shortcut, Shortcut::Admitted | Shortcut::Evicted(_));
            shortcut
        }
        Err(refusal) => return refusal as Status,
    };
    handle.follow_shortcut(shortcut, priority, payload)
}

#[inline(never)]
pub fn push_by_the_rules(handle: &Handle, priority: u64, payload: Word) -> Status {
    let outcome = handle.push_with(&Request::plain(priority, payload), |_| {});
    outcome.map_or_else(|refusal| refusal as Status, |()| SBPQ_OK)
}

/// Out of line and in registers, so that the shortcut needs no stack frame.
#[inline(never)]
fn drop_evicted(handle: &Handle, priority: u64, payload: Word, sequence: u64) -> Status {
    let entry = Entry {
        priority,
        sequence,
        payload,
        id: 0,
        tenant: 0,
        weight: 1,
    };
    handle.drop_entry(&entry, SBPQ_DROP_EVICTED);
    std::hint::black_box(SBPQ_OK)
}

impl Handle {
    #[inline(always)]
    pub(crate) fn push(&self, priority: u64, payload: Word) -> Status {
        // SAFETY: the function was chosen for a level that the CPU has.
        unsafe { self.push.get()(self, priority, payload) }
    }

    #[inline(always)]
    fn follow_shortcut(&self, shortcut: Shortcut, priority: u64, payload: Word) -> Status {
        match shortcut {
            Shortcut::Evicted(old) if self.hears_drops() => {
                let old = plain_entry(old);
                drop_evicted(self, old.priority, old.payload, old.sequence)
            }
            Shortcut::Admitted | Shortcut::Evicted(_) => SBPQ_OK,
            Shortcut::Refused => SBPQ_FULL,
            Shortcut::Undecided => push_by_the_rules(self, priority, payload),
        }
    }

    /// `give_id` is called before the queue is unlocked.
    #[inline(always)]
    pub fn push_with(&self, request: &Request, give_id: impl FnOnce(Id)) -> Outcome {
        let mut queue = self.enter()?;
        let mut victims = self.new_victims();
        let admitted = queue.push(request, &mut victims)?;
        give_id(admitted.id);
        self.finish_push(queue, admitted, &mut victims);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn finish_push(
        &self,
        mut queue: Access<'_>,
        admitted: Admitted,
        victims: &mut Victims,
    ) {
        queue.changed = true;
        let ready = self.has_new_best(&mut queue, |best| best == admitted.sequence);
        self.leave(queue, victims, SBPQ_DROP_EVICTED);
        self.signal_ready(ready);
    }

    /// `give_evicted` is called, if there is such an entry, before any callback.
    #[inline(always)]
    pub fn push_displace(
        &self,
        priority: u64,
        payload: Word,
        give_evicted: impl FnOnce(Entry),
    ) -> Outcome {
        let mut queue = self.enter()?;
        let mut victims = Victims::new(true);
        let sequence = queue.next_sequence();
        let shortcut = queue.try_push_plain_on_any_level(priority, payload);
        queue.finish_plain_push(shortcut, priority, payload, &mut victims)?;
        // An entry of weight 1 never needs more than one other to leave.
        queue.next_victim(&mut victims).map(give_evicted);
        self.finish_push(queue, Admitted { sequence, id: 0 }, &mut victims);
        Ok(())
    }

    /// Tells `admit` the index of each item that gets in.
    #[inline(always)]
    pub fn push_many(
        &self,
        priorities: &[u64],
        payloads: &[Word],
        admit: impl Fn(usize),
    ) -> Outcome {
        let turn = if self.monitor.is_some() {
            ITEMS_PER_TURN
        } else {
            usize::MAX
        };
        let mut done = 0;
        loop {
            let mut queue = self.enter()?;
            let mut victims = self.new_victims();
            let end = done + turn.min(priorities.len() - done);
            let items = (&priorities[done..end], &payloads[done..end]);
            let (first, admit) = (queue.next_sequence(), |index| admit(done + index));
            let pushed: Result<usize, Refusal> =
                dispatch!(queue.level(), simd => queue.push_many(simd, items, admit, &mut victims));
            queue.changed = queue.next_sequence() != first;
            let ready = queue.changed && self.has_new_best(&mut queue, |best| best >= first);
            self.leave(queue, &mut victims, SBPQ_DROP_EVICTED);
            self.signal_ready(ready);
            done += pushed?;
            if done == priorities.len() {
                return Ok(());
            }
        }
    }
}
