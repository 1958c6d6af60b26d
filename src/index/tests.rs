//! Each index against the standard library's.

use super::*;
use crate::memory::{Heap, Index, Table};
use std::collections::{BTreeMap, BTreeSet};

#[test]
fn a_tree_orders_as_a_btree_does() {
    let mut dice = fastrand::Rng::with_seed(1);
    for size in [1, 2, 7, 40, 600] {
        let (mut tree, mut nodes) = (Tree::default(), Table::new(Heap::SYSTEM));
        let mut model = BTreeMap::<Index, (u32, Index)>::new();
        for step in 0..4000 {
            let index = dice.u32(..size);
            let rank = [dice.u32(..50), step, u32::MAX - step][step as usize / 500 % 3];
            let key = (dice.u32(..1000) > step % 1000).then_some((rank, index));
            assert!(nodes.ensure(index).is_ok());
            tree.set(&mut nodes, index, key);
            match key {
                Some(key) => model.insert(index, key),
                None => model.remove(&index),
            };
            let sorted: BTreeSet<_> = model.values().copied().collect();
            let members = tree.check_invariants(&nodes);
            assert!(members.into_iter().eq(sorted.iter().map(|key| key.1)));
            let from = (dice.u32(..60), 0);
            let expected = sorted.range(from..).next().map(|key| key.1);
            assert_eq!(tree.first_from(&nodes, from), expected);
        }
    }
}

#[test]
fn a_ranking_knows_its_lowest() {
    let mut dice = fastrand::Rng::with_seed(3);
    for size in [1, 2, 5, 6, 22, 300] {
        let (mut ranking, mut model) = (Ranking::new(Heap::SYSTEM), BTreeMap::new());
        assert!((0..size).all(|member| ranking.make_room(member, member as usize).is_ok()));
        for step in 0..4000 {
            let member = dice.u32(..size);
            let major = [
                dice.u128(..4),
                dice.u128(..Rank::MAX_MAJOR),
                Rank::MAX_MAJOR,
            ][dice.usize(..3)];
            let minor = dice.u128(..);
            let rank = (dice.u32(..1000) > step % 1000).then_some(Rank { major, minor });
            ranking.set(member, rank);
            match rank {
                Some(rank) => model.insert(member, rank),
                None => model.remove(&member),
            };
            assert!(model.clone().into_iter().eq(ranking.check_invariants()));
            let lowest = model
                .iter()
                .min_by_key(|(_, rank)| (rank.major, rank.minor));
            assert_eq!(
                ranking.first(),
                lowest.map(|(&member, rank)| (member, rank))
            );
        }
    }
}

#[test]
fn a_hash_index_finds_its_keys_as_it_grows_and_shrinks() {
    let mut dice = fastrand::Rng::with_seed(2);
    let (mut hashed, mut links) = (
        HashIndex::new(Heap::SYSTEM, 100),
        Table::<Link>::new(Heap::SYSTEM),
    );
    let mut model = BTreeMap::<Index, u64>::new();
    for step in 0..40_000 {
        let (index, key) = (dice.u32(..1500), dice.u64(..700) << 40);
        if let Some(key) = model.remove(&index) {
            assert_eq!(hashed.find(&links, key).map(|it| links[it].key), Some(key));
            hashed.remove(&mut links, index);
        } else if step / 10_000 % 2 == 0 {
            assert!(links.ensure(index).is_ok() && hashed.make_room(&mut links).is_ok());
            hashed.insert(index, &mut links[index], key);
            model.insert(index, key);
        }
        if step % 333 == 0 {
            hashed.shrink(&mut links);
            hashed.check_invariants(&links);
            let is_held = model.values().any(|&held| held == key);
            assert_eq!(hashed.find(&links, key).is_some(), is_held);
        }
    }
    (model.into_keys()).for_each(|index| hashed.remove(&mut links, index));
    hashed.shrink(&mut links);
    assert_eq!((hashed.len(), hashed.bytes()), (0, 0));
}
