//! Runs the real locking and waiting code under every interleaving with up to three preemptions. A lost
//! wake-up shows as a deadlock.
//!
//! The clock stands still, except that a sleep shorter than a second can run out at any point.

use crate::{Direction, Id, Options, Push, Refusal, SharedQueue};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

const BRIEFLY: Option<Duration> = Some(Duration::from_millis(1));
const AT_ONCE: Option<Duration> = Some(Duration::ZERO);
const MILLISECOND: u64 = 1_000_000;
const HOUR: u64 = 3_600_000 * MILLISECOND;

#[derive(Clone)]
struct Shared(Arc<SharedQueue<()>>);

impl std::ops::Deref for Shared {
    type Target = SharedQueue<()>;

    fn deref(&self) -> &SharedQueue<()> {
        &self.0
    }
}

/// Loom's own stacks are too small for an unoptimized push.
fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> impl FnOnce() -> T {
    let builder = loom::thread::Builder::new().stack_size(1 << 16);
    let thread = builder.spawn(work).unwrap();
    || thread.join().unwrap()
}

impl Shared {
    fn spawn<T: Send + 'static>(&self, work: fn(&Self) -> T) -> impl FnOnce() -> T + use<T> {
        let queue = self.clone();
        spawn(move || work(&queue))
    }

    /// Returns once the push is in the line.
    fn spawn_in_line<T: Send + 'static>(
        &self,
        work: fn(&Self) -> T,
    ) -> impl FnOnce() -> T + use<T> {
        let waiters = || self.inspect(|queue| queue.waiters());
        let (before, thread) = (waiters(), self.spawn(work));
        while waiters() == before {
            loom::thread::yield_now();
        }
        thread
    }

    fn put(&self, priority: u64) {
        self.push(priority, ()).unwrap();
    }

    fn put_with(&self, priority: u64, push: Push) -> Id {
        self.push_with(priority, (), push.with_id())
            .unwrap()
            .unwrap()
    }

    fn wait_to_put(
        &self,
        priority: u64,
        push: Push,
        timeout: Option<Duration>,
    ) -> Result<(), Refusal> {
        Ok(self.push_wait(priority, (), push, timeout).map(drop)?)
    }

    fn take(&self, timeout: Option<Duration>) -> Result<u64, Refusal> {
        self.pop_wait(timeout).map(|entry| entry.priority)
    }

    fn take_due(&self, timeout: Option<Duration>) -> Result<u64, Refusal> {
        let entry = self.pop_due(timeout)?;
        assert!(entry.priority <= self.now());
        Ok(entry.priority)
    }
}

fn check_made(
    make: impl Fn() -> Arc<SharedQueue<()>> + Copy + Send + Sync + 'static,
    scenario: fn(&Shared),
) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(3);
    model.check(move || {
        spawn(move || {
            crate::clock::reset();
            let queue = Shared(make());
            scenario(&queue);
            let mut queue = Arc::into_inner(queue.0).unwrap().into_inner();
            queue.check_invariants();
            assert!(!queue.has_waiters());
        })();
    });
}

fn check(capacity: usize, scenario: fn(&Shared)) {
    check_made(move || Arc::new(SharedQueue::new(capacity)), scenario);
}

fn check_on_manual_clock(capacity: usize, scenario: fn(&Shared)) {
    let options = Options::new().manual_clock(true);
    check_made(
        move || Arc::new(SharedQueue::with_options(capacity, options)),
        scenario,
    );
}

#[test]
fn each_push_wakes_a_pop() {
    check(4, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take(None).unwrap()));
        queue.put(1);
        queue.put(2);
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3);
    });
}

#[test]
fn one_batch_wakes_every_pop() {
    check(4, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take(None).unwrap()));
        queue.push_batch(&[1_u64, 2], Direction::LowestFirst, |_| ());
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3);
    });
}

#[test]
fn a_pop_that_was_overtaken_is_woken_again() {
    check(4, |queue| {
        let pop = queue.spawn(|queue| queue.take(None));
        queue.put(1);
        let overtook = queue.take(AT_ONCE).is_ok();
        queue.put(2);
        assert_eq!(pop(), Ok(if overtook { 2 } else { 1 }));
    });
}

#[test]
fn a_pop_that_times_out_takes_no_wake_up_with_it() {
    check(4, |queue| {
        let patient = queue.spawn(|queue| queue.take(None));
        let impatient = queue.spawn(|queue| queue.take(BRIEFLY));
        queue.put(1);
        if impatient().is_ok() {
            queue.put(1);
        }
        assert_eq!((patient(), queue.len()), (Ok(1), 0));
    });
}

#[test]
fn close_wakes_pops_after_the_last_entry() {
    check(4, |queue| {
        let any = queue.spawn(|queue| queue.take(None));
        let due = queue.spawn(|queue| queue.take_due(None));
        queue.put(0);
        queue.close();
        let outcomes = [any(), due()];
        assert!(outcomes.contains(&Ok(0)) && outcomes.contains(&Err(Refusal::Closed)));
    });
}

#[test]
fn close_wakes_a_push() {
    check(1, |queue| {
        queue.put(1);
        let push = queue.spawn(|queue| queue.wait_to_put(2, Push::new(), None));
        queue.close();
        assert_eq!(push(), Err(Refusal::Closed));
    });
}

#[test]
fn producers_and_a_consumer_take_turns_at_one_place() {
    check(1, |queue| {
        let first = queue.spawn(|queue| queue.wait_to_put(1, Push::new(), None));
        let second = queue.spawn(|queue| queue.wait_to_put(2, Push::new(), None));
        let taken = [(); 2].map(|()| queue.take(None).unwrap());
        assert_eq!((first(), second()), (Ok(()), Ok(())));
        assert_eq!(taken.iter().sum::<u64>(), 3);
    });
}

#[test]
fn a_pop_lets_in_a_push_that_wakes_another_pop() {
    check(1, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take(None).unwrap()));
        queue.put(1);
        queue.wait_to_put(2, Push::new(), None).unwrap();
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3);
    });
}

#[test]
fn a_waiting_push_is_not_overtaken() {
    check(1, |queue| {
        queue.put(1);
        let first = queue.spawn_in_line(|queue| queue.wait_to_put(3, Push::new(), None));
        let second = queue.spawn(|queue| queue.wait_to_put(2, Push::new(), None));
        assert_eq!([(); 3].map(|()| queue.take(None).unwrap()), [1, 3, 2]);
        assert_eq!((first(), second()), (Ok(()), Ok(())));
    });
}

#[test]
fn a_push_that_times_out_is_admitted_or_counted() {
    check(1, |queue| {
        queue.put(1);
        let push = queue.spawn(|queue| queue.wait_to_put(2, Push::new(), BRIEFLY));
        assert_eq!(queue.take(AT_ONCE), Ok(1));
        let (outcome, stats) = (push(), queue.stats());
        let expected = [(Ok(()), 1, 0), (Err(Refusal::Timeout), 0, 1)];
        assert!(expected.contains(&(outcome, stats.len, stats.rejected_full)));
    });
}

#[test]
fn a_heavy_push_that_gives_up_lets_a_light_one_in() {
    check(9, |queue| {
        queue.set_max_weight(3);
        queue.put(1);
        let heavy = queue.spawn(|queue| queue.wait_to_put(7, Push::new().weight(3), BRIEFLY));
        assert_eq!(queue.wait_to_put(8, Push::new(), None), Ok(()));
        assert_eq!(heavy(), Err(Refusal::Timeout));
    });
}

#[test]
fn a_push_does_not_wait_behind_another_tenants_quota() {
    check(9, |queue| {
        queue.set_default_quota(1);
        queue.put_with(1, Push::new().tenant(1));
        queue.put_with(2, Push::new().tenant(2));
        let stuck = queue.spawn(|queue| queue.wait_to_put(7, Push::new().tenant(2), None));
        let freed = queue.spawn(|queue| queue.wait_to_put(8, Push::new().tenant(1), None));
        assert_eq!(queue.take(AT_ONCE), Ok(1));
        assert_eq!(freed(), Ok(()));
        queue.close();
        assert_eq!(stuck(), Err(Refusal::Closed));
    });
}

#[test]
fn every_source_of_room_lets_a_push_in() {
    fn after(queue: &Shared, make_room: fn(&Shared, Id)) {
        queue.set_max_weight(3);
        let id = queue.put_with(5, Push::new().weight(3).expires_at_time(10));
        let push = queue.spawn(|queue| queue.wait_to_put(9, Push::new(), None));
        make_room(queue, id);
        assert_eq!(push(), Ok(()));
    }
    let check = |scenario| check_on_manual_clock(9, scenario);
    check(|queue| after(queue, |queue, _| queue.put(1)));
    check(|queue| after(queue, |queue, _| queue.set_max_weight(4)));
    check(|queue| after(queue, |queue, id| assert!(queue.cancel(id).is_some())));
    check(|queue| {
        after(queue, |queue, _| {
            assert_eq!(queue.remove_if(|_| true), Ok(1))
        })
    });
    check(|queue| after(queue, |queue, _| queue.clear()));
    check(|queue| after(queue, |queue, _| queue.set_time(10).unwrap()));
    check(|queue| {
        after(queue, |queue, id| {
            _ = queue.put_with(5, Push::new().replaces(id))
        })
    });
}

#[test]
fn a_sleeping_push_hears_of_an_earlier_expiry() {
    check(1, |queue| {
        queue.put_with(5, Push::new().expires_at_time(HOUR));
        let push = queue.spawn(|queue| queue.wait_to_put(9, Push::new(), None));
        queue.put_with(1, Push::new().expires_in(Duration::from_millis(1)));
        assert_eq!((push(), queue.stats().expired), (Ok(()), 1));
    });
}

#[test]
fn the_next_in_line_takes_over_the_watch_for_an_expiry() {
    check(1, |queue| {
        queue.put_with(5, Push::new().expires_in(Duration::from_millis(5)));
        let impatient = queue.spawn(|queue| {
            // If it does get in, it makes room again.
            (queue.wait_to_put(1, Push::new(), BRIEFLY)).map(|()| queue.pop())
        });
        assert_eq!(queue.wait_to_put(9, Push::new(), None), Ok(()));
        _ = impatient();
        assert_eq!(queue.take(AT_ONCE), Ok(9));
    });
}

#[test]
fn a_waiting_push_expires_on_the_manual_clock() {
    check_on_manual_clock(1, |queue| {
        queue.put(1);
        let push = queue.spawn(|queue| queue.wait_to_put(2, Push::new().expires_at_time(7), None));
        queue.set_time(7).unwrap();
        assert_eq!(push(), Err(Refusal::Expired));
    });
}

#[test]
fn a_sleeping_consumer_hears_of_an_earlier_timer() {
    check(4, |queue| {
        queue.put(HOUR);
        let pop = queue.spawn(|queue| queue.take_due(None));
        queue.put(MILLISECOND);
        assert_eq!(pop(), Ok(MILLISECOND));
    });
}

#[test]
fn consumers_pass_the_alarm_on() {
    check(4, |queue| {
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take_due(None).unwrap()));
        queue.put(2 * MILLISECOND);
        queue.put(MILLISECOND);
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3 * MILLISECOND);
    });
}

#[test]
fn a_consumer_that_times_out_passes_the_alarm_on() {
    check(4, |queue| {
        let patient = queue.spawn(|queue| queue.take_due(None));
        let impatient = queue.spawn(|queue| queue.take_due(BRIEFLY));
        queue.put(5 * MILLISECOND);
        if impatient().is_ok() {
            queue.put(5 * MILLISECOND);
        }
        assert_eq!(patient(), Ok(5 * MILLISECOND));
    });
}

#[test]
fn one_step_of_the_manual_clock_wakes_a_consumer_for_each_timer() {
    check_on_manual_clock(4, |queue| {
        queue.put(1);
        queue.put(2);
        let pops = [(); 2].map(|()| queue.spawn(|queue| queue.take_due(None).unwrap()));
        queue.set_time(2).unwrap();
        assert_eq!(pops.map(|pop| pop()).iter().sum::<u64>(), 3);
    });
}

/// Each entry that is dropped comes back at the next priority.
fn queue_that_pushes_again() -> Arc<SharedQueue<()>> {
    let itself = Arc::new(OnceLock::<Weak<SharedQueue<()>>>::new());
    let known = Arc::clone(&itself);
    let queue = Arc::new(SharedQueue::new(1).on_drop(move |entry, _| {
        let queue = known.get().and_then(Weak::upgrade).unwrap();
        _ = queue.push(entry.priority + 1, ());
    }));
    itself.set(Arc::downgrade(&queue)).unwrap();
    queue
}

#[test]
fn a_listener_that_pushes_wakes_a_pop() {
    check_made(queue_that_pushes_again, |queue| {
        queue.put(1);
        let pop = queue.spawn(|queue| queue.take(None));
        let removed = queue.remove_if(|entry| entry.priority == 1).unwrap();
        assert_eq!(pop(), Ok(1 + removed as u64));
    });
}

#[test]
fn a_waiting_pop_drops_what_has_expired_before_it_sleeps() {
    check_made(queue_that_pushes_again, |queue| {
        queue.put_with(1, Push::new().expires_in(Duration::from_millis(1)));
        crate::clock::advance(MILLISECOND);
        assert_eq!(queue.take(None), Ok(2));
    });
}
