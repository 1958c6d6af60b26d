//! Each option reaches its rule, and the queue is a well-behaved collection.

use crate::{pairs, values};
use sbpq::{DropReason, Entry, Move, Obstacle, Options, Pop, Push, Queue, Refusal};
use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

const HOUR: Duration = Duration::from_secs(3600);

fn manual<T>(capacity: usize) -> Queue<T> {
    Queue::with_options(capacity, Options::new().manual_clock(true))
}

#[test]
fn it_is_a_collection() {
    fn has_auto_traits<
        T: Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    >(
        _: &T,
    ) {
    }
    let mut queue = Queue::from([(2, "b".to_string()), (1, "a".into()), (2, "c".into())]);
    has_auto_traits(&queue);
    assert_eq!(format!("{queue:?}"), r#"[(1, "a"), (2, "b"), (2, "c")]"#);
    let copy = queue.clone();
    assert_eq!(copy, queue);
    queue.extend([(0, "d".into())]);
    assert_ne!(copy, queue);
    assert_eq!(values(queue.iter_after(2, 0)), ["c"]);
    assert_eq!(values(queue.drain().take(1)), ["d"]);
    assert_eq!(queue, copy);
    assert_eq!(values(queue.into_iter().rev()), ["c", "b", "a"]);
    assert_eq!(Queue::<u8>::default().capacity(), usize::MAX);
}

#[test]
fn a_refusal_is_an_error_that_holds_the_value() {
    struct Opaque;
    let mut queue = Queue::new(0);
    let error: Box<dyn std::error::Error> = queue.push(1, Opaque).unwrap_err().into();
    assert_eq!(error.to_string(), "the push was refused: the queue is full");
    queue.close();
    assert_eq!(queue.push(1, Opaque).unwrap_err().reason, Refusal::Closed);
}

#[test]
fn expiry_by_duration_and_by_instant() {
    let mut queue = Queue::unbounded();
    let mut push = |push| queue.push_with(1, (), push).map_err(Refusal::from);
    assert_eq!(
        push(Push::new().expires_in(Duration::ZERO)),
        Err(Refusal::Expired)
    );
    assert_eq!(
        push(Push::new().expires_at(Instant::now() - Duration::from_millis(50))),
        Err(Refusal::Expired)
    );
    push(Push::new().expires_in(Duration::MAX)).unwrap();
    let id = push(Push::new().expires_at(Instant::now() + HOUR).with_id())
        .unwrap()
        .unwrap();
    let life = Duration::from_nanos(queue.expiry_of(id).unwrap() - queue.now());
    assert!(life.abs_diff(HOUR) < HOUR / 60);
    assert_eq!(
        (queue.expire(), queue.next_expiry()),
        (0, queue.expiry_of(id))
    );
    assert_eq!(queue.set_time(1), Err(Refusal::InvalidArgument));

    queue.clear();
    queue
        .push(queue.time_of(Instant::now() + HOUR), ())
        .unwrap();
    queue.push(queue.now(), ()).unwrap();
    assert!(queue.pop_due().is_some() && queue.pop_due().is_none());
}

#[test]
fn a_manual_clock() {
    let mut queue = manual(1);
    let refused = queue.push_with(1, 'a', Push::new().expires_at(Instant::now() + HOUR));
    assert_eq!(refused.unwrap_err().reason, Refusal::InvalidArgument);
    let refused = queue.push_with(1, 'a', Push::new().expires_in(Duration::ZERO));
    assert_eq!(refused.unwrap_err().reason, Refusal::Expired);
    assert_eq!(queue.stats().rejected_expired, 1);
    queue.set_time(10).unwrap();
    queue
        .push_with(1, 'a', Push::new().expires_in(Duration::from_nanos(5)))
        .unwrap();
    let mut heard = Vec::new();
    for now in [14, 15] {
        queue
            .reporting(|entry, reason| heard.push((now, entry.value, reason)))
            .set_time(now)
            .unwrap();
    }
    assert_eq!(heard, [(15, 'a', DropReason::Expired)]);
}

#[test]
fn pops_within_a_budget() {
    let mut queue = manual(9);
    for (priority, weight) in [(1, 4), (2, 4), (3, 9), (4, 1), (5, 1)] {
        queue
            .push_with(priority, priority, Push::new().weight(weight))
            .unwrap();
    }
    assert_eq!(values(queue.pop_many(9, Some(8)).unwrap()), [1, 2]);
    assert_eq!(queue.pop_many(9, Some(8)), Err(Refusal::TooHeavy));
    assert_eq!(queue.pop_many(0, None), Ok(vec![]));
    assert_eq!(
        queue.pop_with(Pop::new().due(), 9, drop),
        Err(Refusal::Empty)
    );
    queue.set_time(9).unwrap();
    assert_eq!(
        queue.pop_with(Pop::new().due().max_weight(9), 9, drop),
        Ok(1)
    );
    assert_eq!((queue.pop_up_to(4, 9, drop), queue.weight()), (1, 1));
}

#[test]
fn replacing_and_moving() {
    let mut queue = Queue::keyed(9);
    let keyed = Push::new().key("k");
    queue.push_with(5, 'a', keyed).unwrap();
    let other = queue
        .push_with(3, 'b', Push::new().with_id())
        .unwrap()
        .unwrap();
    let mut refusal = |priority, push| queue.push_with(priority, 'x', push).unwrap_err().reason;
    assert_eq!(
        refusal(5, keyed.replace_if_better().replace()),
        Refusal::Duplicate
    );
    assert_eq!(refusal(1, keyed.replaces(other)), Refusal::InvalidArgument);
    assert_eq!(
        refusal(1, keyed.sequence(7).keep_sequence()),
        Refusal::InvalidArgument
    );
    assert_eq!(refusal(1, Push::new().replace()), Refusal::InvalidArgument);
    assert_eq!(refusal(3, Push::new().sequence(1)), Refusal::Duplicate);

    let id = queue
        .push_with(3, 'c', keyed.replace_if_better().keep_sequence())
        .unwrap()
        .unwrap();
    assert_eq!(pairs(&queue), [(3, 'c'), (3, 'b')]);
    queue
        .reprioritize_with(id, 4, Move::new().if_better())
        .unwrap();
    queue
        .push_with(1, 'd', Push::new().replaces(other))
        .unwrap();
    assert_eq!(queue.reprioritize(other, 0), Err(Refusal::NotFound));
    queue
        .reprioritize_with(id, 1, Move::new().keep_sequence())
        .unwrap();
    assert_eq!(pairs(&queue), [(1, 'c'), (1, 'd')]);
}

#[test]
fn quotas_and_displacing() {
    let mut queue = Queue::with_options(9, Options::new().quota_evicts(true));
    queue.set_quota(0, 1).unwrap();
    queue.set_weight_quota(7, 10).unwrap();
    assert_eq!(queue.push_displace(5, 'a'), Ok(None));
    assert_eq!(
        queue.push_displace(6, 'b').unwrap_err().reason,
        Refusal::OverQuota
    );
    assert_eq!(values(queue.push_displace(4, 'c').unwrap()), ['a']);
    let heavy = Push::new().tenant(7).weight(11);
    assert_eq!(
        queue.push_with(1, 'd', heavy).unwrap_err().reason,
        Refusal::OverQuota
    );
    queue.unset_weight_quota(7);
    queue.unset_quota(0);
    queue.push_with(1, 'd', heavy).unwrap();
    queue.push(6, 'b').unwrap();
    let stats = queue.tenant_stats(7);
    assert_eq!(
        (stats.weight, stats.rejected_quota, queue.tenants().count()),
        (11, 1, 2)
    );
    assert_eq!(queue.remove_tenant(0), Ok(2));
}

#[test]
fn tenants_share_by_their_shares_also_in_a_copy() {
    let mut queue = Queue::with_options(700, Options::new().fair_pops(true).fair_evicts(true));
    assert_eq!(queue.set_share(1, 0), Err(Refusal::InvalidArgument));
    for tenant in [1, 2, 4] {
        queue.set_share(tenant, tenant as u32).unwrap();
        (0..700).for_each(|_| _ = queue.push_with(tenant, tenant, Push::new().tenant(tenant)));
    }
    assert_eq!(
        [1, 2, 4].map(|it| queue.tenant_stats(it).len),
        [100, 200, 400]
    );
    assert_eq!(
        (
            queue.peek().unwrap().value,
            queue.peek_best().unwrap().value
        ),
        (&4, &1)
    );
    let served = values(queue.drain().take(70));
    assert_eq!(
        [1, 2, 4].map(|it| served.iter().filter(|&&each| each == it).count()),
        [10, 20, 40]
    );
    queue.pop();
    assert!(queue.clone().into_iter().eq(queue));
}

#[test]
fn a_queue_is_restored_with_its_ids_keys_and_expiry() {
    let mut queue = Queue::keyed_with_options(5, Options::new().manual_clock(true));
    queue.push(3, 'a').unwrap();
    let id = queue
        .push_with(2, 'b', Push::new().key("k").tenant(4).expires_at_time(9))
        .unwrap()
        .unwrap();
    let mut copy = Queue::restore(&queue.save()).unwrap();
    queue
        .saved_tenants()
        .for_each(|tenant| copy.restore_tenant(&tenant).unwrap());
    queue.for_each_saved(|entry, expires| copy.restore_entry(entry.cloned(), expires).unwrap());
    assert!(copy.iter().eq(&queue));
    assert_eq!(
        (copy.find("k").unwrap().id, copy.expiry_of(id)),
        (Some(id), Some(9))
    );

    let mut unnamed = Entry::new(1, 'c');
    unnamed.key = Some("j");
    assert_eq!(
        copy.restore_entry(unnamed, None).unwrap_err().reason,
        Refusal::InvalidArgument
    );
}

#[test]
fn waiters_take_turns_and_their_keys_do_not_collide() {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct SameHash(char);
    impl Hash for SameHash {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }
    let mut queue = Queue::keyed(2);
    queue.extend([(1, 'x'), (1, 'y')]);
    let mut waiters = ['a', 'b'].map(|name| {
        let mut push = Push::new().key(SameHash(name)).replace();
        assert_eq!(queue.probe(0, &push).obstacle, Obstacle::Room);
        assert_eq!(
            queue
                .push_in_turn(0, name, &mut push, None)
                .unwrap_err()
                .reason,
            Refusal::Timeout
        );
        (
            name,
            queue
                .join_line(0, &push, name as usize - 'a' as usize)
                .unwrap(),
            push,
        )
    });
    assert_eq!((queue.waiters(), queue.next_turn()), (2, None));
    queue.clear();
    while let Some((ticket, waiter)) = queue.next_turn() {
        let (name, own, push) = &mut waiters[waiter];
        assert_eq!(ticket, *own);
        queue.push_in_turn(0, *name, push, Some(ticket)).unwrap();
    }
    assert_eq!(
        (pairs(&queue), queue.has_waiters()),
        (vec![(0, 'a'), (0, 'b')], false)
    );
    let spent = queue.push_in_turn(0, 'c', &mut Push::new(), Some(waiters[0].1));
    assert_eq!(spent.unwrap_err().reason, Refusal::InvalidArgument);
    queue.count_timeout(0, &Push::new());
    assert_eq!(queue.stats().rejected_full, 1);
}
