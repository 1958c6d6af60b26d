//! The numbers of a typed batch, and the priorities that they stand for.

use std::ffi::c_void;

use sbpq::capi::*;

use super::dice::Dice;

pub const TYPES: [u64; 6] = [SBPQ_U64, SBPQ_I64, SBPQ_F64, SBPQ_U32, SBPQ_I32, SBPQ_F32];

/// Bits that are extreme as integers. As floats: both zeros, the least and the greatest, both
/// infinities, and quiet and signalling NaNs of both signs.
const EXTREMES_32: [u32; 12] = [
    0,
    1,
    0x7F7F_FFFF,
    0x7F80_0000,
    0x7F80_0001,
    0x7FFF_FFFF,
    0x8000_0000,
    0x8000_0001,
    0xFF7F_FFFF,
    0xFF80_0000,
    0xFF80_0001,
    u32::MAX,
];
const EXTREMES_64: [u64; 12] = [
    0,
    1,
    (0x7FF << 52) - 1,
    0x7FF << 52,
    (0x7FF << 52) + 1,
    i64::MAX as u64,
    1 << 63,
    (1 << 63) + 1,
    (0xFFF << 52) - 1,
    0xFFF << 52,
    (0xFFF << 52) + 1,
    u64::MAX,
];

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub number_type: u64,
    pub highest_first: bool,
}

impl Format {
    pub const COUNT: usize = 2 * TYPES.len();

    pub fn numbered(number: usize) -> Self {
        Self {
            number_type: TYPES[number / 2 % TYPES.len()],
            highest_first: number % 2 == 1,
        }
    }

    fn is_narrow(self) -> bool {
        self.number_type >= SBPQ_U32
    }

    fn inverted(self, priority: u64) -> u64 {
        if self.highest_first {
            !priority
        } else {
            priority
        }
    }

    fn negated(self, value: f64) -> f64 {
        if self.highest_first { -value } else { value }
    }

    /// The priority of the number with these bits.
    pub fn priority(self, bits: u64) -> u64 {
        match self.number_type {
            SBPQ_U64 => self.inverted(bits),
            SBPQ_U32 => self.inverted((bits as u32).into()),
            SBPQ_I64 => self.inverted(sbpq_priority_from_i64(bits as i64)),
            SBPQ_I32 => self.inverted(sbpq_priority_from_i64((bits as i32).into())),
            SBPQ_F64 => sbpq_priority_from_f64(self.negated(f64::from_bits(bits))),
            _ => sbpq_priority_from_f64(self.negated(f32::from_bits(bits as u32).into())),
        }
    }

    /// A number that has this priority, where the type has one, or else one beside it or anywhere.
    fn number_near(self, priority: u64) -> u64 {
        let float = self.negated(sbpq_priority_to_f64(priority));
        match self.number_type {
            SBPQ_U64 | SBPQ_U32 => self.inverted(priority),
            SBPQ_I64 | SBPQ_I32 => sbpq_priority_to_i64(self.inverted(priority)) as u64,
            SBPQ_F64 if float.is_nan() => priority,
            SBPQ_F64 => float.to_bits(),
            _ if (float as f32).is_normal() => (float as f32).to_bits().into(),
            _ => priority,
        }
    }

    pub fn extreme(self, dice: &mut Dice) -> u64 {
        match self.is_narrow() {
            true => dice.pick(&EXTREMES_32).into(),
            false => dice.pick(&EXTREMES_64),
        }
    }
}

/// Exactly as long as the batch, so that a sanitizer sees any overrun.
#[derive(Clone, Debug)]
enum Bits {
    Narrow(Box<[u32]>),
    Wide(Box<[u64]>),
}

#[derive(Clone, Debug)]
pub struct Column {
    pub format: Format,
    /// Whether the payloads are left to count up from the first.
    pub counts_up: bool,
    bits: Bits,
}

impl Column {
    /// Chooses numbers near `priorities`, and some extremes, and moves the priorities onto them.
    pub fn near(priorities: &mut [u64], format: Format, dice: &mut Dice) -> Self {
        let odds_of_extreme = dice.pick(&[1, 8, 200, usize::MAX]);
        let numbers = priorities.iter_mut().map(|priority| {
            let bits = match odds_of_extreme != usize::MAX && dice.one_in(odds_of_extreme) {
                true => format.extreme(dice),
                false => format.number_near(*priority),
            };
            *priority = format.priority(bits);
            bits
        });
        Self {
            bits: match format.is_narrow() {
                true => Bits::Narrow(numbers.map(|bits| bits as u32).collect()),
                false => Bits::Wide(numbers.collect()),
            },
            format,
            counts_up: dice.one_in(2),
        }
    }

    pub fn numbers(&self) -> *const c_void {
        match &self.bits {
            Bits::Narrow(bits) => bits.as_ptr().cast(),
            Bits::Wide(bits) => bits.as_ptr().cast(),
        }
    }
}
