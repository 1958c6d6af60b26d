//! A slice of any type of number, so that one copy of the batch's loop serves all six. Which one it
//! is, the CPU predicts.

use super::filter::{self, Window};
use super::{Direction, Number};
use crate::kernels::Simd;

#[derive(Clone, Copy)]
pub enum Column<'a> {
    U64(&'a [u64]),
    I64(&'a [i64]),
    F64(&'a [f64]),
    U32(&'a [u32]),
    I32(&'a [i32]),
    F32(&'a [f32]),
}

/// What a batch needs of a number type. It cannot be named outside the crate, which seals `Number`.
pub trait Element: Sized {
    fn column(numbers: &[Self]) -> Column<'_>;

    /// Holds every number whose priority is below `bound`. `None` if that is all of them.
    fn window(bound: u64, direction: Direction) -> Option<Window>;
}

macro_rules! with_slice {
    ($column:expr, $numbers:ident => $body:expr) => {
        match $column {
            Column::U64($numbers) => $body,
            Column::I64($numbers) => $body,
            Column::F64($numbers) => $body,
            Column::U32($numbers) => $body,
            Column::I32($numbers) => $body,
            Column::F32($numbers) => $body,
        }
    };
}

fn window_for<N: Element>(_: &[N], bound: u64, direction: Direction) -> Option<Window> {
    N::window(bound, direction)
}

/// The bits of the numbers, as numbers of another type with their layout.
fn bits_of<N: Number, B: Number>(numbers: &[N]) -> &[B] {
    const { assert!(size_of::<N>() == size_of::<B>() && align_of::<N>() == align_of::<B>()) };
    // SAFETY: both are among the six plain number types, which have no padding and take any bits.
    unsafe { std::slice::from_raw_parts(numbers.as_ptr().cast(), numbers.len()) }
}

impl Column<'_> {
    #[inline]
    pub fn len(self) -> usize {
        with_slice!(self, numbers => numbers.len())
    }

    #[inline(always)] // Once for each admission.
    pub fn priority(self, index: usize, direction: Direction) -> u64 {
        with_slice!(self, numbers => numbers[index].to_priority(direction))
    }

    #[inline(always)] // As often.
    pub fn window(self, bound: u64, direction: Direction) -> Option<Window> {
        with_slice!(self, numbers => window_for(numbers, bound, direction))
    }

    /// As [`filter::next_hopefuls`], which knows only the width of a number.
    #[inline(always)] // For the token.
    pub fn next_hopefuls<S: Simd>(
        self,
        simd: S,
        start: usize,
        window: Option<Window>,
        singly: usize,
    ) -> (usize, u64) {
        let bits = match self {
            Self::U64(numbers) => Self::I64(bits_of(numbers)),
            Self::F64(numbers) => Self::I64(bits_of(numbers)),
            Self::U32(numbers) => Self::I32(bits_of(numbers)),
            Self::F32(numbers) => Self::I32(bits_of(numbers)),
            Self::I64(_) | Self::I32(_) => self,
        };
        match bits {
            Self::I64(bits) => {
                filter::next_hopefuls::<S, S::i64s>(simd, bits, start, window, singly)
            }
            Self::I32(bits) => {
                filter::next_hopefuls::<S, S::i32s>(simd, bits, start, window, singly)
            }
            _ => unreachable!("bits are signed integers"),
        }
    }
}
