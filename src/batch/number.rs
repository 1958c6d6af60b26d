//! The maps between numbers and priorities, and back from a priority to the numbers that beat it.
//!
//! Floats are handled by their bits, since the caller may have told the CPU to take subnormal
//! numbers for zero.

use super::column::{Column, Element};
use super::filter::Window;

const SIGN: u64 = 1 << 63;
const INFINITY: u64 = f64::INFINITY.to_bits();

/// Which numbers are the best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The lowest number is the best, as the lowest priority is.
    #[default]
    LowestFirst,
    /// The highest number is the best. Ties are still first in, first out, and NaN is still last.
    HighestFirst,
}

impl Direction {
    /// All ones for `HighestFirst`, and else 0.
    #[inline]
    fn mask(self) -> u64 {
        match self {
            Self::LowestFirst => 0,
            Self::HighestFirst => u64::MAX,
        }
    }
}

/// A number that can stand for a priority: `u64`, `i64`, `f64`, `u32`, `i32` or `f32`.
///
/// A narrow type has the priorities of its wide one, so the two can share a queue.
///
/// ```
/// use sbpq::{Direction::HighestFirst, Number, Queue};
///
/// let mut scores = Queue::new(2);
/// for (score, name) in [(0.5, "b"), (f64::NAN, "c"), (2.5, "a")] {
///     _ = scores.push(score.to_priority(HighestFirst), name);
/// }
/// let best = scores.pop().unwrap();
/// assert_eq!((f64::from_priority(best.priority, HighestFirst), best.value), (2.5, "a"));
/// ```
pub trait Number: Copy + Element {
    /// The priority that sorts as this number does. -0.0 ties with 0.0, and any NaN gives
    /// `u64::MAX`, the worst, in both directions.
    fn to_priority(self, direction: Direction) -> u64;

    /// Undoes [`to_priority`](Self::to_priority).
    fn from_priority(priority: u64, direction: Direction) -> Self;
}

macro_rules! element {
    ($number:ty, $variant:ident, $window:ident) => {
        impl Element for $number {
            #[inline]
            fn column(numbers: &[Self]) -> Column<'_> {
                Column::$variant(numbers)
            }

            #[inline]
            fn window(bound: u64, direction: Direction) -> Option<Window> {
                $window(bound, direction)
            }
        }
    };
}

macro_rules! integer {
    ($number:ty, $variant:ident, $offset:expr) => {
        impl Number for $number {
            #[inline]
            fn to_priority(self, direction: Direction) -> u64 {
                self as u64 ^ $offset ^ direction.mask()
            }

            #[inline]
            fn from_priority(priority: u64, direction: Direction) -> Self {
                (priority ^ $offset ^ direction.mask()) as Self
            }
        }

        const _: () = {
            #[inline]
            fn window(bound: u64, direction: Direction) -> Option<Window> {
                let best = match direction {
                    Direction::LowestFirst => <$number>::MIN,
                    Direction::HighestFirst => <$number>::MAX,
                };
                let len = bound.saturating_sub(best.to_priority(direction));
                // Past the highest integer, the bits wrap to the lowest.
                let start = (<$number>::MIN as u64).wrapping_sub(len & direction.mask());
                (len.unbounded_shr(<$number>::BITS) == 0).then_some(Window { start, len })
            }
            element!($number, $variant, window);
        };
    };
}

integer!(u64, U64, 0);
integer!(i64, I64, SIGN);
integer!(u32, U32, 0);
integer!(i32, I32, SIGN);
element!(f64, F64, f64_window);
element!(f32, F32, f32_window);

impl Number for f64 {
    #[inline]
    fn to_priority(self, direction: Direction) -> u64 {
        let bits = self.to_bits() ^ direction.mask() & SIGN;
        let magnitude = bits & !SIGN;
        if magnitude > INFINITY {
            return u64::MAX;
        }
        std::hint::select_unpredictable(bits > SIGN, !bits, magnitude | SIGN)
    }

    #[inline]
    fn from_priority(priority: u64, direction: Direction) -> Self {
        Self::from_bits(match priority {
            SIGN => 0,
            _ if priority > SIGN => priority ^ SIGN ^ direction.mask() & SIGN,
            _ => !priority ^ direction.mask() & SIGN,
        })
    }
}

impl Number for f32 {
    #[inline]
    fn to_priority(self, direction: Direction) -> u64 {
        const LEAST: f64 = f32::from_bits(1) as f64;
        let magnitude = self.abs().to_bits();
        let wide = if (1..Self::MIN_POSITIVE.to_bits()).contains(&magnitude) {
            f64::from(magnitude)
                * if self.is_sign_negative() {
                    -LEAST
                } else {
                    LEAST
                }
        } else {
            self.into()
        };
        wide.to_priority(direction)
    }

    #[inline]
    fn from_priority(priority: u64, direction: Direction) -> Self {
        f64::from_priority(priority, direction) as Self
    }
}

/// The window of a float type with this sign bit and infinity. `above` and `below` take the bits of
/// a positive `f64` to those of a number of the type that is no lower, and no higher.
#[inline]
fn float_window(
    (bound, direction): (u64, Direction),
    (sign, infinity): (u64, u64),
    above: impl Fn(u64) -> u64,
    below: impl Fn(u64) -> u64,
) -> Option<Window> {
    let (start, len) = if bound > SIGN {
        // All that are negative, and from there the bits wrap to zero and the small positive ones.
        let end = match bound - SIGN {
            limit @ ..=INFINITY => above(limit).min(infinity),
            _ => infinity + 1,
        };
        (sign, sign + end)
    } else {
        let limit = match (SIGN - 1).saturating_sub(bound) {
            limit @ ..INFINITY => below(limit).min(infinity - 1),
            _ => infinity,
        };
        (sign + limit + 1, infinity - limit)
    };
    let start = start ^ sign & direction.mask();
    Some(Window { start, len })
}

#[inline]
fn f64_window(bound: u64, direction: Direction) -> Option<Window> {
    float_window((bound, direction), (SIGN, INFINITY), |it| it, |it| it)
}

#[inline]
fn f32_window(bound: u64, direction: Direction) -> Option<Window> {
    const EXTRA_DIGITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    const EXTRA_BIAS: u64 = ((f64::MAX_EXP - f32::MAX_EXP) as u64) << (f64::MANTISSA_DIGITS - 1);
    const LEAST_NORMAL: u64 = f32::MIN_POSITIVE.to_bits() as u64;
    // Exact for normal numbers. Subnormal ones come out too low, which `above` must make up for.
    let rebias = |wide: u64| wide.saturating_sub(EXTRA_BIAS);
    float_window(
        (bound, direction),
        (1 << 31, f32::INFINITY.to_bits().into()),
        |wide| rebias(wide).div_ceil(1 << EXTRA_DIGITS).max(LEAST_NORMAL),
        |wide| rebias(wide) >> EXTRA_DIGITS,
    )
}
