//! A stretch of numbers in somebody else's memory, and how to read it.

use crate::number::{Kind, Number};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

impl Class {
    /// The number whose bits `Strip::widen` gave.
    #[inline(always)]
    pub fn number(self, wide: u64) -> Number {
        match self {
            Self::Signed => Number::Int((wide as i64).into()),
            Self::Unsigned => Number::Int(wide.into()),
            Self::Float => Number::Float(f64::from_bits(wide)),
        }
    }
}

/// A type of number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    class: Class,
    size: usize,
    is_swapped: bool,
}

impl Element {
    pub fn new(class: Class, size: usize, is_swapped: bool) -> Option<Self> {
        let is_known = matches!(size, 2 | 4 | 8) || size == 1 && class != Class::Float;
        is_known.then_some(Self {
            class,
            size,
            is_swapped,
        })
    }

    pub fn class(self) -> Class {
        self.class
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn kind(self) -> Kind {
        self.class.number(0).kind()
    }

    /// The least and greatest numbers that it can hold.
    pub fn bounds(self) -> [Number; 2] {
        let span = 1_i128 << (8 * self.size);
        match self.class {
            Class::Float => [f64::NEG_INFINITY, f64::INFINITY].map(Number::Float),
            Class::Signed => [-span / 2, span / 2 - 1].map(Number::Int),
            Class::Unsigned => [0, span - 1].map(Number::Int),
        }
    }
}

/// Which numbers are missing.
#[derive(Clone, Copy)]
pub enum Gaps {
    None,
    /// NumPy's way: a byte for each, which is not 0 for a gap.
    Bytes {
        first: *const u8,
        stride: isize,
    },
    /// Arrow's way: a bit for each, from bit `offset` on, which is 0 for a gap.
    Bits {
        bytes: *const u8,
        offset: usize,
    },
}

pub struct Strip {
    element: Element,
    first: *const u8,
    stride: isize,
    len: usize,
    gaps: Gaps,
}

/// A type that the core's batch takes, for which any bits are valid.
pub trait Native: sbpq::Number {
    const CLASS: Class;
}

macro_rules! native {
    ($($type:ty: $class:ident),*) => {
        $(impl Native for $type {
            const CLASS: Class = Class::$class;
        })*
    };
}
native!(i32: Signed, i64: Signed, u32: Unsigned, u64: Unsigned, f32: Float, f64: Float);

impl Strip {
    /// # Safety
    /// `len` elements, and their gaps, can be read there for as long as the strip lives.
    pub unsafe fn new(
        element: Element,
        first: *const u8,
        stride: isize,
        len: usize,
        gaps: Gaps,
    ) -> Self {
        Self {
            element,
            first,
            stride,
            len,
            gaps,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn has_gaps(&self) -> bool {
        !matches!(self.gaps, Gaps::None)
    }

    /// The numbers in place, if they are just a slice of `N`.
    ///
    /// # Safety
    /// No Python code, which could write to them, runs until the result has been read.
    pub unsafe fn as_slice<N: Native>(&self) -> Option<&[N]> {
        let first = self.first.cast::<N>();
        let is_slice = Some(self.element) == Element::new(N::CLASS, size_of::<N>(), false)
            && self.stride == size_of::<N>() as isize
            && first.is_aligned()
            && !first.is_null()
            && !self.has_gaps();
        // SAFETY: they are readable, packed and aligned, and any bits are a valid `N`.
        is_slice.then(|| unsafe { std::slice::from_raw_parts(first, self.len) })
    }

    /// Sets `out` to `filler` where the numbers from `start` on have gaps, and says whether they do.
    #[inline(always)]
    pub fn fill_gaps(&self, start: usize, out: &mut [u64], filler: u64) -> bool {
        #[inline(always)]
        fn fill(
            start: usize,
            out: &mut [u64],
            filler: u64,
            is_gap: impl Fn(usize) -> bool,
        ) -> bool {
            let mut found = false;
            for (index, slot) in out.iter_mut().enumerate() {
                let is_gap = is_gap(start + index);
                *slot = std::hint::select_unpredictable(is_gap, filler, *slot);
                found |= is_gap;
            }
            found
        }
        assert!(start + out.len() <= self.len);
        match self.gaps {
            Gaps::None => false,
            Gaps::Bytes { first, stride } => fill(start, out, filler, |index| {
                // SAFETY: the index is below `len`.
                unsafe { *first.offset(index as isize * stride) != 0 }
            }),
            Gaps::Bits { bytes, offset } => fill(start + offset, out, filler, |bit| {
                // SAFETY: the bit is that of an index below `len`.
                unsafe { *bytes.add(bit / 8) >> (bit % 8) & 1 == 0 }
            }),
        }
    }

    /// Copies the numbers from `start` on as the bits of an `i64`, a `u64` or an `f64`, by their class.
    pub fn widen(&self, start: usize, out: &mut [u64]) {
        macro_rules! read {
            ($bits:ty, $widen:expr) => {
                match self.element.is_swapped {
                    true => self.read(start, out, |it: $bits| $widen(it.swap_bytes())),
                    false => self.read::<$bits>(start, out, $widen),
                }
            };
        }
        match (self.element.class, self.element.size) {
            (Class::Signed, 1) => read!(i8, |it| it as u64),
            (Class::Signed, 2) => read!(i16, |it| it as u64),
            (Class::Signed, 4) => read!(i32, |it| it as u64),
            (Class::Unsigned, 1) => read!(u8, u64::from),
            (Class::Unsigned, 2) => read!(u16, u64::from),
            (Class::Unsigned, 4) => read!(u32, u64::from),
            (Class::Float, 2) => read!(u16, |it| widen_half(it).to_bits()),
            (Class::Float, 4) => read!(u32, |it| f64::from(f32::from_bits(it)).to_bits()),
            _ => read!(u64, |it| it),
        }
    }

    /// `E` is an integer of the element's size.
    #[inline(always)]
    fn read<E>(&self, start: usize, out: &mut [u64], widen: impl Fn(E) -> u64) {
        assert!(start + out.len() <= self.len && size_of::<E>() == self.element.size);
        let mut copy = |stride: isize| {
            for (index, slot) in out.iter_mut().enumerate() {
                // SAFETY: the index is below `len`, and any bits are a valid `E`.
                *slot = widen(unsafe {
                    self.first
                        .offset((start + index) as isize * stride)
                        .cast::<E>()
                        .read_unaligned()
                });
            }
        };
        // A constant stride lets the loop be vectorized.
        let packed = size_of::<E>() as isize;
        if self.stride == packed {
            copy(packed)
        } else {
            copy(self.stride)
        }
    }
}

/// The value of a `float16`.
#[inline(always)]
fn widen_half(bits: u16) -> f64 {
    const LEAST: f32 = 1.0 / (1 << 24) as f32;
    let (sign, magnitude) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7fff));
    let magnitude = match magnitude {
        ..0x400 => (magnitude as i32 as f32 * LEAST).to_bits(),
        0x7c00.. => magnitude << 13 | f32::INFINITY.to_bits(),
        _ => (magnitude << 13) + ((127 - 15) << 23),
    };
    f32::from_bits(sign | magnitude).into()
}
