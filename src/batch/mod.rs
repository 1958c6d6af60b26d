//! Pushes a column of numbers as one plain push for each would, but refuses the hopeless ones a block
//! at a time.
//!
//! The filter only ever skips pushes that the rules are sure to refuse, and those are counted, so the
//! entries and the counters end as they would without it.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod column;
mod filter;
mod number;
#[cfg(test)]
mod tests;

pub use number::{Direction, Number};

use crate::kernels::{SLOTS, Simd, dispatch, slots_of};
use crate::memory::NoMemory;
use crate::order::Word;
use crate::rules::{Outcome, Queue as Rules, Refusal, Victims};
use column::Column;
use std::ops::Range;

/// After so many blocks without a hopeful, hopefuls count as rare.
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
    let column = N::column(numbers);
    Batch {
        rules,
        column,
        direction,
        reached,
        items,
        victims,
    }
    .push()
}

/// Its loop has the whole push inside it, so there is one copy for all types of number.
struct Batch<'a, I> {
    rules: &'a mut Rules,
    column: Column<'a>,
    direction: Direction,
    reached: &'a mut usize,
    items: &'a mut I,
    victims: &'a mut Victims,
}

impl<I: Items> Batch<'_, I> {
    #[inline(never)]
    fn push(&mut self) -> Outcome {
        dispatch!(self.rules.level(), simd => self.push_blocks(simd))
    }

    #[inline(always)] // For the token.
    fn push_blocks<S: Simd>(&mut self, simd: S) -> Outcome {
        let (column, direction, len) = (self.column, self.direction, self.column.len());
        let (rules, reached) = (&mut *self.rules, &mut *self.reached);
        let (items, victims) = (&mut *self.items, &mut *self.victims);
        let mut singly = 0;
        // How many more pushes may share `victims`.
        let mut allowance = SLOTS;
        while *reached < len && allowance > 0 {
            let window = match rules.refusal_threshold() {
                Some(threshold) => column.window(threshold, direction),
                None => None,
            };
            let (start, hopefuls) = column.next_hopefuls(simd, *reached, window, singly);
            singly = PATIENCE;
            if hopefuls.count_ones() as usize > allowance {
                rules.count_refused((start - *reached) as u64);
                *reached = start;
                break;
            }
            if hopefuls.count_ones() > DENSE {
                items.prefetch(start + 2 * SLOTS);
            }
            let (mut pushed, mut end) = (0, len.min(start + SLOTS));
            for index in slots_of(hopefuls).map(|slot| start + slot) {
                let priority = column.priority(index, direction);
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
}

#[inline(always)] // For the token.
fn push_one<S: Simd>(
    simd: S,
    rules: &mut Rules,
    priority: u64,
    index: usize,
    items: &mut impl Items,
    victims: &mut Victims,
) -> Outcome {
    let word = items.word(index)?;
    // A copy of the push in the loop saves a sixth of the time, but is large as scalar code, and slow to
    // compile with assertions.
    let is_scalar = matches!(simd.level(), fearless_simd::Level::Fallback(_));
    let shortcut = match is_scalar || cfg!(debug_assertions) || rules.has_plain_room() {
        true => rules.try_push_plain_on_any_level(priority, word),
        false => rules.try_push_when_full(simd, priority, word),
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
