//! The benchmark's own loops around `sbpq::Queue<u64>`, for its `rust-api` suite to load.

#[expect(dead_code, reason = "the benchmark uses the rest")]
#[path = "../../src/jobs"]
mod jobs {
    pub mod plain;
    mod types;
    pub use types::*;
}

use jobs::plain::{Queue, View};
use jobs::{Checksum, Item};
use sbpq::Direction;

pub struct Player(sbpq::Queue<u64>);

impl Queue for Player {
    fn another(&self) -> Self {
        Self(sbpq::Queue::new(self.0.capacity()))
    }

    #[inline(always)]
    fn push(&mut self, priority: u64, payload: u64) -> bool {
        self.0.push(priority, payload).is_ok()
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        self.0
            .pop()
            .map(|entry| (entry.priority, entry.value).into())
    }

    fn push_many(&mut self, priorities: &[u64], payloads: &[u64]) {
        _ = self
            .0
            .push_batch(priorities, Direction::LowestFirst, |index: usize| {
                payloads[index]
            });
    }
}

#[unsafe(no_mangle)]
extern "C" fn player_new(capacity: usize) -> Box<Player> {
    Box::new(Player(sbpq::Queue::new(capacity)))
}

#[unsafe(no_mangle)]
extern "C" fn player_play(player: &mut Player, script: &View) -> Checksum {
    script.play_on(player)
}
