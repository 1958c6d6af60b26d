//! A queue's whole life, from creation to free, as a series of phases.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use super::dice::Dice;
use super::driver::{Driver, Reach};
use super::generator::Generator;
use super::heap::Faults;
use super::op::{Op, Setup};
use super::phase::{Kind, Phase, Profile};

/// All that is fixed for a trace.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub profile: Profile,
    /// About the most entries that the queue is meant to hold.
    pub size: usize,
    pub setup: Setup,
    /// Whether callbacks call the queue.
    pub reenters: bool,
    pub faults: Faults,
}

impl Plan {
    pub fn draw(dice: &mut Dice, profile: Profile, size: usize) -> Self {
        let has_callbacks = !dice.one_in(3);
        let mut setup = Setup {
            capacity: dice.pick(&[size, size, size, usize::MAX]),
            thread_safe: dice.one_in(3),
            quota_evicts: profile == Profile::Mixed && dice.one_in(2),
            destructor: has_callbacks && !dice.one_in(3),
            on_drop: has_callbacks && dice.one_in(2),
            on_ready: has_callbacks && dice.one_in(3),
            hooks: !dice.one_in(4),
            ..Setup::default()
        };
        if profile == Profile::Full {
            setup.combine(dice.up_to(Setup::COMBINATIONS - 1));
        }
        Self {
            profile,
            size,
            setup,
            reenters: dice.one_in(2),
            faults: match dice.one_in(4) {
                // The gap lets a queue be created in the end.
                true => Faults::Pattern(dice.any() & dice.any() & !0xF0),
                false => Faults::None,
            },
        }
    }
}

pub struct Trace {
    pub driver: Rc<Driver>,
    generator: Rc<RefCell<Generator>>,
}

impl Trace {
    pub fn start(plan: Plan, mut dice: Dice) -> Self {
        let generator = Rc::new(RefCell::new(Generator {
            phase: Phase::draw(&mut dice, plan.profile),
            dice,
            size: plan.size,
            may_close: false,
            payloads: 0,
        }));
        let shared = Rc::clone(&generator);
        let driver = Driver::new(
            plan.setup,
            plan.faults,
            Box::new(move |model, to_come| {
                (plan.reenters).then(|| shared.borrow_mut().reaction(model, to_come))?
            }),
        );
        Self { driver, generator }
    }

    pub fn generator(&self) -> RefMut<'_, Generator> {
        self.generator.borrow_mut()
    }

    /// Begins a new phase.
    pub fn turn(&self) {
        let (profile, lifts) = {
            let generator = &mut *self.generator();
            generator.phase = Phase::draw(&mut generator.dice, generator.phase.profile);
            (generator.phase.profile, generator.dice.below(6))
        };
        // Otherwise one low limit would keep the rest of the trace small.
        if profile >= Profile::Mixed {
            (0..lifts).for_each(|_| self.make(Kind::LiftLimit));
        }
    }

    pub fn make(&self, kind: Kind) {
        let op = (self.driver).with_model(|model| self.generator().op(kind, model));
        self.driver.apply(op);
    }

    /// Goes on with the phase for `steps` calls, where a batch counts as a few.
    pub fn run(&self, steps: usize) {
        let mut done = 0;
        while done < steps {
            let op = self.driver.with_model(|model| self.generator().next(model));
            done += match &op {
                Op::PushMany { payloads, .. } => 1 + payloads.len() / 2,
                Op::PopMany { max, .. } | Op::PopWith { max, .. } | Op::List { max, .. } => {
                    1 + max / 4
                }
                _ => 1,
            };
            self.driver.apply(op);
        }
    }

    pub fn finish(self) -> Reach {
        self.driver.free()
    }
}
