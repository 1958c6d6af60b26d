//! Opening and closing gaps in short arrays.
//!
//! Vectors are loaded and stored whole, so that the CPU can hand one call's stores straight to the
//! next call's loads. A narrower store would stall those loads.

use super::{Keys, SLOTS, is_scalar, lanes, load, store};
use fearless_simd::{i8x16, i8x32, i8x64, prelude::*};

#[repr(align(64))]
struct Aligned<T>(T);

static BYTE_NUMBERS: Aligned<[i8; SLOTS]> = {
    let (mut numbers, mut slot) = ([0; SLOTS], 0);
    while slot < SLOTS {
        numbers[slot] = slot as i8;
        slot += 1;
    }
    Aligned(numbers)
};

static WORD_NUMBERS: Aligned<[i64; 16]> =
    Aligned([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// Slot numbers, one byte each. Its holder knows how many of them count, and that they all lie in the
/// first `width`: 16, 32 or 64.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct SlotList(pub [i8; SLOTS]);

/// Replaces the list with what the body makes of it and of its places, as vectors of the width.
macro_rules! rewrite {
    ($simd:ident, $list:ident, $width:ident, |$this:ident, $places:ident, $Vector:ident| $body:expr) => {
        match $width {
            ..=16 => rewrite!(@as i8x16, 16, $simd, $list, $this, $places, $Vector, $body),
            17..=32 => rewrite!(@as i8x32, 32, $simd, $list, $this, $places, $Vector, $body),
            _ => rewrite!(@as i8x64, 64, $simd, $list, $this, $places, $Vector, $body),
        }
    };
    (@as $type:ident, $len:literal, $simd:ident, $list:ident, $this:ident, $places:ident, $Vector:ident, $body:expr) => {{
        use $type as $Vector;
        let $this = $Vector::from_slice($simd, &$list.0[..$len]);
        let $places = $Vector::from_slice($simd, &BYTE_NUMBERS.0[..$len]);
        $body.store_slice(&mut $list.0[..$len])
    }};
}

impl SlotList {
    pub const EMPTY: Self = Self([0; SLOTS]);

    #[inline(always)]
    pub fn get(&self, place: usize) -> usize {
        self.0[place % SLOTS] as usize % SLOTS
    }

    #[inline(always)]
    pub fn set(&mut self, place: usize, slot: usize) {
        self.0[place % SLOTS] = slot as i8;
    }

    /// The slots from this place on move up.
    #[inline(always)]
    pub fn insert<S: Simd>(&mut self, simd: S, width: usize, place: usize, slot: usize) {
        if is_scalar(simd) {
            self.0.copy_within(place..width - 1, place + 1);
            return self.set(place, slot);
        }
        rewrite!(simd, self, width, |this, places, Vector| {
            let kept = (places.simd_eq(place as i8)).select(Vector::splat(simd, slot as i8), this);
            (places.simd_gt(place as i8)).select(this.rotate_elements_right::<1>(), kept)
        });
    }

    /// Moves the first slot to this place. Those up to there move down.
    #[inline(always)]
    pub fn move_first_to<S: Simd>(&mut self, simd: S, width: usize, place: usize) {
        let slot = self.get(0);
        if is_scalar(simd) {
            self.0.copy_within(1..=place, 0);
            return self.set(place, slot);
        }
        rewrite!(simd, self, width, |this, places, Vector| {
            let kept = (places.simd_eq(place as i8)).select(Vector::splat(simd, slot as i8), this);
            (places.simd_lt(place as i8)).select(this.rotate_elements_left::<1>(), kept)
        });
    }

    /// Takes out the first mention of the slot. Those after it move down.
    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, width: usize, slot: usize) {
        if is_scalar(simd) {
            let place = self.0.iter().position(|&listed| listed == slot as i8);
            return place.map_or((), |place| self.0.copy_within(place + 1..width, place));
        }
        rewrite!(simd, self, width, |this, places, Vector| {
            let place = this.simd_eq(slot as i8).to_bitmask().trailing_zeros();
            (places.simd_lt(place as i8)).select(this, this.rotate_elements_left::<1>())
        });
    }
}

/// Sets one key that the next call may well load as part of a vector.
#[inline(always)]
pub fn store_key<S: Simd>(simd: S, keys: &mut Keys, slot: usize, key: i64) {
    if is_scalar(simd) {
        return keys[slot % SLOTS] = key;
    }
    let vector = slot / lanes::<S>();
    let lane = load(simd, &WORD_NUMBERS.0, 0).simd_eq((slot % lanes::<S>()) as i64);
    // A plain select would compile to a masked store, which the next load has to wait for.
    let old = load(simd, keys, vector);
    let change = lane.select(
        S::i64s::splat(simd, key ^ keys[slot % SLOTS]),
        S::i64s::splat(simd, 0),
    );
    store::<S, SLOTS>(keys, vector, old ^ change);
}

/// Puts a value at this place. Those from there on move up, and the last is lost.
#[inline(always)]
pub fn open_gap<S: Simd>(simd: S, column: &mut [i64; 16], place: usize, value: i64) {
    let new = S::i64s::splat(simd, value);
    let mut previous = new;
    for vector in 0..16 / lanes::<S>() {
        let (this, places) = (
            load(simd, column, vector),
            load(simd, &WORD_NUMBERS.0, vector),
        );
        let below = match lanes::<S>() {
            8 => previous.slide::<7>(this),
            4 => previous.slide::<3>(this),
            _ => previous.slide::<1>(this),
        };
        let kept = places.simd_eq(place as i64).select(new, this);
        store::<S, 16>(
            column,
            vector,
            places.simd_gt(place as i64).select(below, kept),
        );
        previous = this;
    }
}

/// Takes out the value at this place. Those after it move down, and `last` comes in.
#[inline(always)]
pub fn close_gap<S: Simd>(simd: S, column: &mut [i64; 16], place: usize, last: i64) {
    let mut next = S::i64s::splat(simd, last);
    for vector in (0..16 / lanes::<S>()).rev() {
        let (this, places) = (
            load(simd, column, vector),
            load(simd, &WORD_NUMBERS.0, vector),
        );
        let stays = places.simd_lt(place as i64);
        store::<S, 16>(column, vector, stays.select(this, this.slide::<1>(next)));
        next = this;
    }
}
