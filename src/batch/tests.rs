//! The filter against the plain comparison that it stands for, on every vector level.

use super::filter::Window;
use super::{Column, Direction, Number};
use crate::kernels::{Level, SLOTS, dispatch};
use std::fmt::Debug;

/// Bit patterns at and beside every edge of a type with this width and this many fraction bits.
fn edges(width: u32, fraction: u32) -> Vec<u64> {
    let sign = 1_u64 << (width - 1);
    let infinity = (sign - 1) >> fraction << fraction;
    let mut dice = fastrand::Rng::with_seed(width.into());
    let random = [(); 6].map(|()| dice.u64(..sign));
    let centres = [0, 1 << (fraction - 1), 1 << fraction, infinity];
    let magnitudes = centres.into_iter().chain(random);
    magnitudes
        .flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1])
        .flat_map(|bits| [bits, bits ^ sign])
        .collect()
}

fn bounds() -> Vec<u64> {
    let mut bounds = edges(64, 52);
    for direction in [Direction::LowestFirst, Direction::HighestFirst] {
        for bits in edges(32, 23) {
            let bits = bits as u32;
            let priorities = [
                bits.to_priority(direction),
                (bits as i32).to_priority(direction),
                f32::from_bits(bits).to_priority(direction),
            ];
            bounds.extend(
                priorities
                    .iter()
                    .flat_map(|it| [it.wrapping_sub(1), *it, it.wrapping_add(1)]),
            );
        }
        bounds.extend(
            edges(64, 52)
                .iter()
                .map(|&it| f64::from_bits(it).to_priority(direction)),
        );
    }
    bounds
}

fn next_hopefuls(level: Level, column: Column<'_>, window: Option<Window>) -> (usize, u64) {
    dispatch!(level, simd => column.next_hopefuls(simd, 0, window, 0))
}

/// `may_pass` names the numbers that the filter may let through although they are hopeless.
fn check<N: Number + Debug>(numbers: impl Iterator<Item = N>, may_pass: impl Fn(N) -> bool) {
    let numbers: Vec<N> = numbers.collect();
    let block: [N; SLOTS] = std::array::from_fn(|slot| numbers[slot % numbers.len()]);
    assert!(numbers.len() <= SLOTS);
    for direction in [Direction::LowestFirst, Direction::HighestFirst] {
        for (bound, level) in bounds()
            .into_iter()
            .flat_map(|it| Level::available().map(move |level| (it, level)))
        {
            let window = N::window(bound, direction);
            let (start, hopefuls) = next_hopefuls(level, N::column(&block), window);
            assert_eq!(start, if hopefuls == 0 { SLOTS } else { 0 });
            for (slot, &number) in block.iter().enumerate() {
                let (passes, beats) = (
                    hopefuls >> slot & 1 == 1,
                    number.to_priority(direction) < bound,
                );
                assert!(
                    passes == beats || passes && may_pass(number),
                    "{number:?} against {bound:#x}, {direction:?}, {level:?}"
                );
            }
        }
    }
}

#[test]
fn integers_pass_exactly_if_they_beat_the_bound() {
    check(edges(64, 52).into_iter(), |_| false);
    check(edges(64, 52).into_iter().map(|it| it as i64), |_| false);
    check(edges(32, 23).into_iter().map(|it| it as u32), |_| false);
    check(edges(32, 23).into_iter().map(|it| it as i32), |_| false);
}

#[test]
fn floats_that_beat_the_bound_pass_and_few_others() {
    check(edges(64, 52).into_iter().map(f64::from_bits), f64::is_nan);
    let narrow = edges(32, 23)
        .into_iter()
        .map(|it| f32::from_bits(it as u32));
    check(narrow, |it| it.is_nan() || it.is_subnormal());
}

#[test]
fn priorities_sort_as_floats_do_and_lead_back() {
    let floats: Vec<f64> = edges(64, 52).into_iter().map(f64::from_bits).collect();
    for &a in &floats {
        let [up, down] =
            [Direction::LowestFirst, Direction::HighestFirst].map(|it| a.to_priority(it));
        if a.is_nan() {
            assert_eq!([up, down], [u64::MAX; 2]);
            assert!(f64::from_priority(down, Direction::HighestFirst).is_nan());
            continue;
        }
        assert_eq!(f64::from_priority(up, Direction::LowestFirst), a);
        assert_eq!(f64::from_priority(down, Direction::HighestFirst), a);
        assert_eq!(down, (-a).to_priority(Direction::LowestFirst));
        for b in floats.iter().filter(|it| !it.is_nan()) {
            assert_eq!(
                up.partial_cmp(&b.to_priority(Direction::LowestFirst)),
                a.partial_cmp(b)
            );
        }
    }
    for narrow in edges(32, 23)
        .into_iter()
        .map(|it| f32::from_bits(it as u32))
    {
        let priority = f64::from(narrow).to_priority(Direction::LowestFirst);
        assert_eq!(narrow.to_priority(Direction::LowestFirst), priority);
    }
}
