//! Pushes a column of numbers as one plain push for each would, but refuses the hopeless ones a block
//! at a time.
//!
//! The filter only ever skips pushes that the rules are sure to refuse, and those are counted, so the
//! entries and the counters end as they would without it.

#![forbid(unsafe_code)]

mod filter;
mod number;
#[cfg(test)]
mod tests;

pub use number::{Direction, Number};

use crate::kernels::{SLOTS, Simd, dispatch, slots_of};
use crate::memory::{NoMemory, prefetch};
use crate::order::Word;
use crate::rules::{Outcome, Queue as Rules, Refusal, Victims};
use filter::{Block, Filter};
use std::ops::Range;

/// How many blocks ahead the numbers are fetched while admissions are made. A stretch of refusals is
/// left to the CPU's own prefetcher, which such hints slow down.
const READ_AHEAD: usize = 8;
/// How many blocks are tested together where hopefuls are rare.
const SPAN: usize = 4;
/// After so many blocks without one, they count as rare.
const PATIENCE: usize = 16;
/// With more hopefuls than this in a block, payloads are worth fetching ahead.
const DENSE: u32 = 2;

/// The payloads of a batch.
pub trait Items {
    /// Is followed by `admitted` or by `refused`.
    fn word(&mut self, index: usize) -> Result<Word, NoMemory>;

    fn admitted(&mut self, index: usize);

    /// The last word is not in the queue.
    fn refused(&mut self, _word: Word) {}

    /// The block of payloads from this index on, which may be past the end, will be asked for.
    fn prefetch(&self, _index: usize) {}
}

/// Pushes the items in `range`, and gives the index that it reached: the end, unless `victims`, which
/// must start empty, has entries to drop first. An error is `Closed` or `NoMemory`.
pub fn push<N: Number>(
    rules: &mut Rules,
    numbers: &[N],
    range: Range<usize>,
    direction: Direction,
    items: &mut impl Items,
    victims: &mut Victims,
) -> Outcome<usize> {
    let mut reached = range.start;
    let numbers = &numbers[..range.end];
    push_from(rules, numbers, &mut reached, direction, items, victims).map(|()| reached)
}

/// As [`push`], to the end of `numbers`. After an error, `reached` is the item that met it.
pub fn push_from<N: Number>(
    rules: &mut Rules,
    numbers: &[N],
    reached: &mut usize,
    direction: Direction,
    items: &mut impl Items,
    victims: &mut Victims,
) -> Outcome {
    dispatch!(rules.level(), simd => {
        push_blocks(simd, rules, (numbers, direction), reached, items, victims)
    })
}

#[inline(always)]
fn push_blocks<S: Simd, N: Number>(
    simd: S,
    rules: &mut Rules,
    (numbers, direction): (&[N], Direction),
    reached: &mut usize,
    items: &mut impl Items,
    victims: &mut Victims,
) -> Outcome {
    let mut singly = 0;
    // How many more pushes may share `victims`.
    let mut allowance = SLOTS;
    while *reached < numbers.len() && allowance > 0 {
        let threshold = rules.refusal_threshold();
        let (start, hopefuls) =
            next_hopefuls(simd, numbers, *reached, direction, threshold, singly);
        singly = PATIENCE;
        if hopefuls.count_ones() as usize > allowance {
            rules.count_refused((start - *reached) as u64);
            *reached = start;
            break;
        }
        if hopefuls.count_ones() > DENSE {
            items.prefetch(start + 2 * SLOTS);
        }
        let (mut pushed, mut end) = (0, numbers.len().min(start + SLOTS));
        for index in slots_of(hopefuls).map(|slot| start + slot) {
            let priority = numbers[index].to_priority(direction);
            if rules.refusal_threshold().is_some_and(|it| priority >= it) {
                continue;
            }
            if let Err(failure) = push_one(simd, rules, priority, index, items, victims) {
                rules.count_refused((index - *reached - pushed) as u64);
                *reached = index;
                return Err(failure);
            }
            pushed += 1;
            if !rules.evicts_only_the_worst() && !victims.is_empty() {
                (end, allowance) = (index + 1, pushed);
                break;
            }
        }
        rules.count_refused((end - *reached - pushed) as u64);
        *reached = end;
        if !victims.is_empty() {
            allowance -= pushed;
        }
    }
    Ok(())
}

#[inline(always)]
fn push_one<S: Simd>(
    simd: S,
    rules: &mut Rules,
    priority: u64,
    index: usize,
    items: &mut impl Items,
    victims: &mut Victims,
) -> Outcome {
    let word = items.word(index)?;
    // A copy of the push in each batch saves a sixth of the time, but is slow to compile with assertions.
    let shortcut = match cfg!(debug_assertions) {
        true => rules.try_push_plain_on_any_level(priority, word),
        false => rules.try_push_plain(simd, priority, word),
    };
    match rules.finish_plain_push(shortcut, priority, word, victims) {
        Ok(()) => items.admitted(index),
        Err(refusal) => {
            items.refused(word);
            if !matches!(refusal, Refusal::Full | Refusal::OverQuota) {
                return Err(refusal);
            }
        }
    }
    Ok(())
}

/// Skips the blocks from `start` on in which nothing beats the threshold. Gives where the next block
/// starts, and a bit for each of its numbers that may. It tests `singly` blocks one by one before it
/// turns to spans.
#[inline(always)]
fn next_hopefuls<S: Simd, N: Number>(
    simd: S,
    numbers: &[N],
    mut start: usize,
    direction: Direction,
    threshold: Option<u64>,
    mut singly: usize,
) -> (usize, u64) {
    let missing = |start: usize| SLOTS.saturating_sub(numbers.len() - start) as u32;
    let window = threshold.and_then(|threshold| N::window(threshold, direction));
    let (Some(window), Some(last)) = (window, numbers.last_chunk()) else {
        return (start, u64::MAX.unbounded_shr(missing(start)));
    };
    let filter = Filter::<S, N>::new(simd, window);
    loop {
        let blocks = numbers[start..].as_chunks().0;
        for block in blocks.iter().take(singly) {
            if filter.has_hopefuls(std::array::from_ref(block)) {
                let ahead = std::ptr::from_ref::<Block<N>>(block).wrapping_add(READ_AHEAD);
                prefetch(ahead, size_of::<Block<N>>());
                return (start, filter.hopefuls(block));
            }
            start += SLOTS;
        }
        let Some(rest) = blocks.get(singly..).filter(|rest| !rest.is_empty()) else {
            break;
        };
        for span in rest.as_chunks::<SPAN>().0 {
            if filter.has_hopefuls(span) {
                break;
            }
            start += SPAN * SLOTS;
        }
        singly = SPAN;
    }
    // The last block overlaps numbers that are done.
    (start, filter.hopefuls(last).unbounded_shr(missing(start)))
}
