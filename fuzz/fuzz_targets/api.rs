//! Drives the whole C API against the model, with failing allocations and callbacks that call it.
//!
//! The input chooses how the queue is made and then a series of phases. A phase either takes each of
//! its calls from the input, or is a seeded burst, by which a few bytes grow or thin a deep tree.
//! `SBPQ_LOG=1` prints the calls of an input.

#![no_main]

#[allow(dead_code, reason = "some of it serves only the seeded traces")]
#[path = "../../tests/common/mod.rs"]
mod common;

use std::mem::replace;

use common::dice::Dice;
use common::heap::Faults;
use common::phase::Profile::{Full, Ids, Mixed, Plain};
use common::trace::{Plan, Trace};

const LARGEST: usize = 2_000;

libfuzzer_sys::fuzz_target!(
    init: eprintln!("vector level: {}", common::audit::level()),
    |input: &[u8]| run(input)
);

fn run(input: &[u8]) {
    let mut dice = Dice::Bytes(Vec::from(input).into_iter());
    let profile = dice.pick(&[Full, Full, Full, Mixed, Ids, Plain]);
    let size = dice.skewed(LARGEST);
    let trace = Trace::start(Plan::draw(&mut dice, profile, size), dice);
    let mut steps_left = 200 + 3 * size;
    while steps_left > 0 && !trace.generator().dice.is_spent() {
        trace.turn();
        steps_left -= run_phase(&trace, steps_left);
    }
    trace.finish();
}

/// Makes between 1 and `most` calls, and says how many.
fn run_phase(trace: &Trace, most: usize) -> usize {
    let mut generator = trace.generator();
    generator.may_close = generator.dice.one_in(8);
    let dice = &mut generator.dice;
    if dice.one_in(4) {
        let bits = dice.any();
        let faults = dice.pick(&[Faults::None, Faults::Pattern(bits), Faults::Pattern(!0)]);
        trace.driver.heap.faults.set(faults);
    }
    let is_burst = dice.one_in(2);
    let steps = 1 + dice.below(if is_burst { most } else { most.min(16) });
    let burst = is_burst.then(|| Dice::seeded(dice.up_to(255)));
    let input = burst.map(|seeded| replace(dice, seeded));
    drop(generator);
    trace.run(steps);
    if let Some(input) = input {
        trace.generator().dice = input;
    }
    steps
}
