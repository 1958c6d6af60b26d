//! Pushes. Each stores its value first, and takes it back if the rules refuse it.

use super::sink::Sink;
use super::{Entry, Id, Push, PushError, Queue, Refusal, Reporting, Ticket};
use crate::kernels::call_on_level;
use crate::order::Word;
use crate::rules::{self, Admitted, Outcome, Predecessor, Queue as Rules, Request, Shortcut};
use std::hash::Hash;

/// Each side has its own code, and where there is room the answer comes back in a register.
#[inline(always)]
fn try_push_plain(rules: &mut Rules, priority: u64, word: Word) -> Shortcut {
    if !rules.has_plain_room() {
        return try_push_when_full(rules, priority, word);
    }
    match try_push_into_room(rules, priority, word) {
        true => Shortcut::Admitted,
        false => Shortcut::Undecided,
    }
}

#[inline]
fn try_push_into_room(rules: &mut Rules, priority: u64, word: Word) -> bool {
    call_on_level!(rules.level(), |simd,
                                   rules: &mut Rules,
                                   priority: u64,
                                   word: Word|
     -> bool {
        matches!(
            rules.try_push_into(simd, priority, word),
            Shortcut::Admitted
        )
    })
}

#[inline]
fn try_push_when_full(rules: &mut Rules, priority: u64, word: Word) -> Shortcut {
    call_on_level!(rules.level(), |simd,
                                   rules: &mut Rules,
                                   priority: u64,
                                   word: Word|
     -> Shortcut {
        rules.try_push_when_full(simd, priority, word)
    })
}

#[inline]
fn try_push_with_id(rules: &mut Rules, priority: u64, word: Word) -> Option<Id> {
    call_on_level!(rules.level(), |simd,
                                   rules: &mut Rules,
                                   priority: u64,
                                   word: Word|
     -> Option<Id> {
        Id::new(rules.try_push_with_id(simd, priority, word)?.id)
    })
}

impl<T, K> Queue<T, K> {
    /// Turns what the rules said to a word into what the caller is told.
    ///
    /// # Safety
    /// The word was put with this `has_id`, and `outcome` says whether the rules took it.
    #[inline]
    pub(super) unsafe fn settle<R>(
        &mut self,
        outcome: Outcome<R>,
        word: Word,
        has_id: bool,
    ) -> Result<R, PushError<T, K>> {
        // SAFETY: a word that the rules did not take is still live.
        outcome.map_err(|reason| PushError::new(unsafe { self.store.take(word, has_id) }, reason))
    }

    /// Ends a push that could not be put to the rules.
    #[cold]
    fn refuse(&mut self, unstored: (T, Option<K>), reason: Refusal) -> PushError<T, K> {
        if reason == Refusal::Expired {
            self.rules.count_expired_push();
        }
        PushError::new(unstored, reason)
    }
}

#[allow(missing_docs)]
impl<T, K, S: Sink<T, K>> Reporting<'_, T, K, S> {
    #[inline(always)] // The result then stays in registers.
    pub fn push(mut self, priority: u64, value: T) -> Result<(), PushError<T, K>> {
        let Queue { rules, store, .. } = &mut *self.queue;
        if rules.refusal_threshold().is_some_and(|it| priority >= it) {
            rules.count_refused(1);
            return Err(PushError::new((value, None), Refusal::Full));
        }
        let word = match store.put_plain(value) {
            Ok(word) => word,
            Err(value) => {
                return Err(
                    self.refuse_unstored(&Request::plain(priority, Word::default()), (value, None))
                );
            }
        };
        match try_push_plain(rules, priority, word) {
            Shortcut::Admitted => Ok(()),
            Shortcut::Evicted(key, word) => {
                // SAFETY: the shortcut has taken it out.
                unsafe { self.sink.evicted(self.queue, key, word) };
                Ok(())
            }
            // SAFETY: the word is plain, and was refused.
            Shortcut::Refused => unsafe { self.queue.settle(Err(Refusal::Full), word, false) },
            // SAFETY: the word is plain, and nothing has changed.
            Shortcut::Undecided => unsafe { self.push_word(priority, word) },
        }
    }

    /// Ends a push whose value found no memory. Any other reason to refuse it comes first.
    #[cold]
    fn refuse_unstored(mut self, request: &Request, unstored: (T, Option<K>)) -> PushError<T, K> {
        self.run(|queue, victims| {
            let refusal = queue.rules.screen(request, victims).err();
            PushError::new(unstored, refusal.unwrap_or(Refusal::NoMemory))
        })
    }

    /// # Safety
    /// The word is live and plain, and no entry has it.
    #[inline(never)]
    unsafe fn push_word(mut self, priority: u64, word: Word) -> Result<(), PushError<T, K>> {
        self.run(|queue, victims| {
            let shortcut = Shortcut::Undecided;
            let outcome = queue
                .rules
                .finish_plain_push(shortcut, priority, word, victims);
            // SAFETY: promised by the caller.
            unsafe { queue.settle(outcome, word, false) }
        })
    }

    pub fn push_displace(
        mut self,
        priority: u64,
        value: T,
    ) -> Result<Option<Entry<T, K>>, PushError<T, K>> {
        let word = match self.queue.store.put_plain(value) {
            Ok(word) => word,
            Err(value) => {
                return Err(
                    self.refuse_unstored(&Request::plain(priority, Word::default()), (value, None))
                );
            }
        };
        self.run(|queue, victims| {
            let evicted = match try_push_plain(&mut queue.rules, priority, word) {
                Shortcut::Evicted(key, word) => Ok(Some(rules::Entry::plain(key, word))),
                shortcut => (queue
                    .rules
                    .finish_plain_push(shortcut, priority, word, victims))
                .map(|()| queue.rules.take_first_evicted(victims)),
            };
            // SAFETY: the word is plain, and an evicted entry has left the rules for good.
            unsafe {
                let evicted = queue.settle(evicted, word, false)?;
                Ok(evicted.map(|entry| queue.store.take_entry(entry)))
            }
        })
    }
}

#[allow(missing_docs)]
impl<T, K: Hash + Eq, S: Sink<T, K>> Reporting<'_, T, K, S> {
    #[inline(always)] // What `push` says is mostly known to the compiler.
    pub fn push_with(
        self,
        priority: u64,
        mut value: T,
        push: Push<K>,
    ) -> Result<Option<Id>, PushError<T, K>> {
        match push.wants_id_if_bare() {
            None => {}
            Some(false) => return self.push(priority, value).map(|()| None),
            Some(true) => {
                let Queue { rules, store, .. } = &mut *self.queue;
                (value, _) = match store.put(value, None, true) {
                    Ok(word) => match try_push_with_id(rules, priority, word) {
                        Some(id) => return Ok(Some(id)),
                        // SAFETY: it was put just now, and nothing has changed.
                        None => unsafe { store.take(word, true) },
                    },
                    Err(unstored) => unstored,
                };
            }
        }
        self.push_by_the_rules(priority, value, push)
    }

    #[inline(always)] // `push` is then not copied.
    fn push_by_the_rules(
        mut self,
        priority: u64,
        value: T,
        push: Push<K>,
    ) -> Result<Option<Id>, PushError<T, K>> {
        let token = self.queue.claim_token(push.key.as_ref());
        let request = token.and_then(|token| push.request(&self.queue.rules, priority, token));
        let request = match request {
            Ok(request) => match self.queue.store.put(value, push.key, request.wants_id) {
                Ok(payload) => Request { payload, ..request },
                Err(unstored) => return Err(self.refuse_unstored(&request, unstored)),
            },
            Err(reason) => return Err(self.queue.refuse((value, push.key), reason)),
        };
        self.run(|queue, victims| {
            let outcome = queue.rules.push_inline(&request, victims).map(id_of);
            // SAFETY: the word was put for this request.
            unsafe { queue.settle(outcome, request.payload, request.wants_id) }
        })
    }

    pub fn push_in_turn(
        mut self,
        priority: u64,
        value: T,
        push: &mut Push<K>,
        ticket: Option<Ticket>,
    ) -> Result<Option<Id>, PushError<T, K>> {
        let token = self.queue.claim_token(push.key.as_ref());
        let request = token.and_then(|token| match ticket {
            None => push.request(&self.queue.rules, priority, token),
            Some(ticket) => waiting_request(&mut self.queue.rules, ticket, token),
        });
        let key = push.key.take();
        let stored = match request {
            Ok(request) => (self.queue.store.put(value, key, request.wants_id))
                .map(|payload| Request { payload, ..request })
                .map_err(|unstored| PushError::new(unstored, Refusal::NoMemory)),
            Err(reason) => Err(self.queue.refuse((value, key), reason)),
        };
        let pushed = stored.and_then(|request| {
            self.run(|queue, victims| {
                let outcome = match ticket {
                    None => queue.rules.push_in_turn(&request, victims),
                    Some(ticket) => {
                        queue.rules.set_waiting_payload(ticket, request.payload);
                        queue.rules.retry(ticket, victims)
                    }
                };
                // SAFETY: the word was put for this request. The copy that may stay in the line
                // is overwritten before the next retry.
                unsafe { queue.settle(outcome.map(id_of), request.payload, request.wants_id) }
            })
        });
        pushed.map_err(|mut error| {
            if let Some(ticket) = ticket.filter(|_| error.reason != Refusal::Timeout) {
                self.queue.rules.leave_line(ticket, false);
            }
            push.key = error.key.take();
            error
        })
    }
}

fn id_of(admitted: Admitted) -> Option<Id> {
    Id::new(admitted.id)
}

/// What a waiter asked for, with the token that its key has now.
fn waiting_request(rules: &mut Rules, ticket: Ticket, token: Option<u64>) -> Outcome<Request> {
    let request = *rules
        .waiting_request(ticket)
        .ok_or(Refusal::InvalidArgument)?;
    match (request.predecessor, token) {
        (Predecessor::Key(_), Some(token)) => rules.set_waiting_key(ticket, token),
        (Predecessor::Key(_), None) | (_, Some(_)) => return Err(Refusal::InvalidArgument),
        (_, None) => {}
    }
    Ok(request)
}

impl<T, K> Queue<T, K> {
    /// Pushes a plain entry: tenant 0, weight 1, no id. If the queue is full, a better entry evicts the
    /// worst, and an equal or worse one is refused. O(log n).
    ///
    /// ```
    /// use sbpq::{Queue, Refusal};
    ///
    /// let mut queue = Queue::new(1);
    /// queue.push(5, "first").unwrap();
    /// let refused = queue.push(5, "second").unwrap_err();
    /// assert_eq!((refused.value, refused.reason), ("second", Refusal::Full));
    /// ```
    #[inline(always)] // The result then stays in registers.
    pub fn push(&mut self, priority: u64, value: T) -> Result<(), PushError<T, K>> {
        self.dropping().push(priority, value)
    }

    /// Pushes as [`push`](Self::push) does, but hands back the entry that it evicts. Should a weight
    /// quota make it evict several, the others are dropped.
    pub fn push_displace(
        &mut self,
        priority: u64,
        value: T,
    ) -> Result<Option<Entry<T, K>>, PushError<T, K>> {
        self.reporting(|_, _| {}).push_displace(priority, value)
    }
}

impl<T, K: Hash + Eq> Queue<T, K> {
    /// Pushes with a tenant, a weight, an expiry, a key or whatever else `push` says, and gives the
    /// entry's id if it has one. Worse entries are evicted until it fits. If those would not be enough,
    /// it is refused and none is evicted.
    ///
    /// O(log n) for the entry, and for each that it evicts or has to weigh.
    #[inline(always)] // What `push` says is mostly known to the compiler.
    pub fn push_with(
        &mut self,
        priority: u64,
        value: T,
        push: Push<K>,
    ) -> Result<Option<Id>, PushError<T, K>> {
        self.dropping().push_with(priority, value, push)
    }

    /// One try of a push that would rather wait than evict: of a newcomer, who goes behind all that
    /// wait, or of the holder of `ticket`, whose priority and options are those that it joined with.
    ///
    /// [`Refusal::Timeout`] means "not yet", and is not counted. After any other result the ticket is
    /// spent. A refusal leaves the key in `push`. See [`join_line`](Self::join_line).
    pub fn push_in_turn(
        &mut self,
        priority: u64,
        value: T,
        push: &mut Push<K>,
        ticket: Option<Ticket>,
    ) -> Result<Option<Id>, PushError<T, K>> {
        self.dropping().push_in_turn(priority, value, push, ticket)
    }
}
