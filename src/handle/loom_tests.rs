//! Runs the real locking and waiting code under every interleaving. A lost wake-up shows as a deadlock.
//!
//! Loom has no clock, so timeouts other than 0 are raced in `c_tests/threads_waiting.c`.

use super::{Callbacks, Handle, Settings};
use crate::order::End;
use crate::queue::{Outcome, Refusal, Request};
use crate::types::*;
use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

#[derive(Clone, Copy)]
struct Shared(NonNull<Handle>);

// SAFETY: the queue is thread-safe, and `check` frees it after its threads are joined.
unsafe impl Send for Shared {}

impl std::ops::Deref for Shared {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        // SAFETY: as for `Send`.
        unsafe { self.0.as_ref() }
    }
}

impl Shared {
    fn spawn<T: Send + 'static>(self, work: fn(Self) -> T) -> impl FnOnce() -> T {
        // Loom's own stacks are too small for an unoptimized push.
        let builder = loom::thread::Builder::new().stack_size(1 << 16);
        let thread = builder.spawn(move || work(self)).unwrap();
        || thread.join().unwrap()
    }

    fn put(self, priority: u64) {
        assert_eq!(self.push(priority, null_mut()), SBPQ_OK);
    }

    fn take(self, timeout: u64) -> Outcome<u64> {
        self.pop_wait(timeout).map(|entry| entry.priority)
    }

    fn put_waiting(self, priority: u64, tenant: u64, weight: u64) -> Outcome {
        let request = Request {
            tenant,
            weight,
            ..Request::plain(priority, null_mut())
        };
        self.push_wait(&request, SBPQ_FOREVER, |_| {})
    }

    fn set_max_weight(self, limit: u64) {
        self.change_and_drop(SBPQ_DROP_EVICTED, |queue, victims| {
            queue.set_max_weight(limit, victims)
        })
        .unwrap();
    }
}

fn check_with(capacity: usize, callbacks: fn() -> Callbacks, scenario: fn(Shared)) {
    loom::model(move || {
        let builder = loom::thread::Builder::new().stack_size(1 << 16);
        let main = builder.spawn(move || {
            let settings = Settings {
                thread_safe: true,
                callbacks: callbacks(),
                ..Settings::default()
            };
            // SAFETY: the callbacks are sound, and each scenario joins its threads.
            unsafe {
                let handle = Handle::create(capacity, &settings).unwrap();
                scenario(Shared(handle));
                crate::check_invariants(handle.as_ptr());
                Handle::destroy(handle);
            }
        });
        main.unwrap().join().unwrap();
    });
}

fn check(capacity: usize, scenario: fn(Shared)) {
    check_with(capacity, Callbacks::default, scenario);
}

#[test]
fn each_push_wakes_a_pop() {
    check(4, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take(SBPQ_FOREVER).unwrap()));
        queue.put(1);
        queue.put(2);
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3);
    });
}

#[test]
fn one_batch_wakes_every_pop() {
    check(4, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take(SBPQ_FOREVER).unwrap()));
        queue.push_many(&[1, 2], &[null_mut(); 2], |_| {}).unwrap();
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3);
    });
}

#[test]
fn a_pop_that_was_overtaken_is_woken_again() {
    check(4, |queue| {
        let pop = queue.spawn(|queue| queue.take(SBPQ_FOREVER));
        queue.put(1);
        let overtook = queue.take(0).is_ok();
        queue.put(2);
        assert_eq!(pop(), Ok(if overtook { 2 } else { 1 }));
    });
}

#[test]
fn close_wakes_pops_after_the_last_entry() {
    check(4, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take(SBPQ_FOREVER)));
        queue.put(1);
        queue.close().unwrap();
        let outcomes = pops.map(|pop| pop());
        assert!(outcomes.contains(&Ok(1)) && outcomes.contains(&Err(Refusal::Closed)));
    });
}

#[test]
fn close_wakes_a_push() {
    check(1, |queue| {
        queue.put(1);
        let push = queue.spawn(|queue| queue.put_waiting(2, 0, 1));
        queue.close().unwrap();
        assert_eq!(push(), Err(Refusal::Closed));
    });
}

#[test]
fn producers_and_a_consumer_take_turns_at_one_place() {
    check(1, |queue| {
        let first = queue.spawn(|queue| queue.put_waiting(1, 0, 1));
        let second = queue.spawn(|queue| queue.put_waiting(2, 0, 1));
        let taken = [(); 2].map(|()| queue.take(SBPQ_FOREVER).unwrap());
        assert_eq!((first(), second()), (Ok(()), Ok(())));
        assert_eq!(taken.iter().sum::<u64>(), 3);
    });
}

#[test]
fn a_pop_wakes_a_push_while_another_pop_sleeps() {
    check(1, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take(SBPQ_FOREVER).unwrap()));
        queue.put(1);
        queue.put_waiting(2, 0, 1).unwrap();
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3);
    });
}

#[test]
fn a_light_push_does_not_wait_behind_a_heavy_one() {
    check(9, |queue| {
        queue.set_max_weight(3);
        (1..=3).for_each(|priority| queue.put(priority));
        let heavy = queue.spawn(|queue| queue.put_waiting(7, 0, 3));
        let light = queue.spawn(|queue| queue.put_waiting(8, 0, 1));
        queue.change(|queue| queue.pop(End::Best, 1)).unwrap();
        assert_eq!(light(), Ok(()));
        queue.close().unwrap();
        assert_eq!(heavy(), Err(Refusal::Closed));
    });
}

#[test]
fn a_push_does_not_wait_behind_another_tenants() {
    check(9, |queue| {
        let quota = queue.change(|queue| {
            queue.set_default_quota(1);
            Ok(())
        });
        quota.unwrap();
        queue.put_waiting(1, 1, 1).unwrap();
        queue.put_waiting(2, 2, 1).unwrap();
        let stuck = queue.spawn(|queue| queue.put_waiting(7, 2, 1));
        let freed = queue.spawn(|queue| queue.put_waiting(8, 1, 1));
        assert_eq!(queue.take(0), Ok(1));
        assert_eq!(freed(), Ok(()));
        queue.close().unwrap();
        assert_eq!(stuck(), Err(Refusal::Closed));
    });
}

#[test]
fn every_source_of_room_wakes_a_push() {
    fn after(make_room: fn(Shared, Id)) -> impl Fn(Shared) {
        move |queue| {
            queue.set_max_weight(3);
            let mut id = 0;
            let heavy = Request {
                weight: 3,
                wants_id: true,
                ..Request::plain(5, null_mut())
            };
            queue.push_with(&heavy, |given| id = given).unwrap();
            let push = queue.spawn(|queue| queue.put_waiting(9, 0, 1));
            make_room(queue, id);
            assert_eq!(push(), Ok(()));
        }
    }
    check(9, |queue| after(|queue, _| queue.put(1))(queue));
    check(9, |queue| after(|queue, _| queue.set_max_weight(4))(queue));
    check(9, |queue| {
        after(|queue, id| queue.cancel(id, Some(drop)).unwrap())(queue)
    });
    check(9, |queue| {
        after(|queue, _| queue.remove_if(|_| true, drop).unwrap())(queue)
    });
    check(9, |queue| {
        let clear = |queue: Shared, _| {
            let cleared = queue.change_and_drop(SBPQ_DROP_CLEARED, |queue, all| queue.clear(all));
            cleared.unwrap();
        };
        after(clear)(queue)
    });
}

#[test]
fn a_destructor_that_pushes_wakes_a_pop() {
    /// A payload that is not NULL is the queue.
    unsafe extern "C" fn push_again(payload: *mut c_void) {
        if let Some(handle) = NonNull::new(payload.cast()) {
            Shared(handle).put(2);
        }
    }
    let callbacks = || Callbacks {
        destructor: Some(push_again),
        ..Callbacks::default()
    };
    check_with(4, callbacks, |queue| {
        assert_eq!(queue.push(1, queue.0.as_ptr().cast()), SBPQ_OK);
        let pop = queue.spawn(|queue| queue.take(SBPQ_FOREVER));
        let removed = queue.remove_if(|entry| entry.priority == 1, drop);
        let dropped = queue.stats().unwrap().removed;
        assert_eq!((removed, pop()), (Ok(()), Ok(1 + dropped)));
    });
}
