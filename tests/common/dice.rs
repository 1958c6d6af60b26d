//! The source of every choice in a trace: a seed, or a fuzzer's bytes.

pub enum Dice {
    Seeded(fastrand::Rng),
    /// Reads as zeros once it is spent.
    Bytes(std::vec::IntoIter<u8>),
}

impl Dice {
    pub fn seeded(seed: u64) -> Self {
        Self::Seeded(fastrand::Rng::with_seed(seed))
    }

    pub fn is_spent(&self) -> bool {
        matches!(self, Self::Bytes(bytes) if bytes.len() == 0)
    }

    /// A number from 0 to `max`. It uses no more bytes than it needs, so a mutation stays local.
    pub fn up_to(&mut self, max: u64) -> u64 {
        match self {
            Self::Seeded(rng) => rng.u64(..=max),
            Self::Bytes(bytes) => {
                let needed = (u64::BITS - max.leading_zeros()).div_ceil(8) as usize;
                let number = (bytes.take(needed)).fold(0, |sum, byte| sum << 8 | u64::from(byte));
                max.checked_add(1).map_or(number, |bound| number % bound)
            }
        }
    }

    pub fn any(&mut self) -> u64 {
        self.up_to(u64::MAX)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.up_to(bound as u64 - 1) as usize
    }

    /// Never true on spent bytes, unless `times` is 1, so that a loop on it ends.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    /// A number from 0 to `max`, with every order of magnitude about as likely.
    pub fn skewed(&mut self, max: usize) -> usize {
        let shift = self.up_to((max | 1).ilog2().into());
        self.up_to(max as u64 >> shift) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
