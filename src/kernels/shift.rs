//! Opening and closing gaps in short arrays.
//!
//! Vectors are loaded and stored whole, so that the CPU can hand one call's stores straight to the
//! next call's loads. A narrower store would stall those loads.

use super::search::scalar_mask_where;
use super::{Keys, SLOTS, above, is_scalar, lanes, load, opaque, store};
use fearless_simd::{i8x16, i8x32, prelude::*};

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

/// Replaces the list with what the body makes of it, of its places, and of the list moved one place up
/// and down. No vector is wider than 32 bytes, since a single byte is slow to load from a wider store.
macro_rules! rewrite {
    ($simd:ident, $list:ident, $width:ident, |$this:ident, $places:ident, $up:pat_param, $down:pat_param| $body:expr) => {{
        macro_rules! part {
            ($Vector:ident, $bytes:expr, $lists:expr) => {{
                let [below, $this, above]: [$Vector<S>; 3] = $lists;
                let $places = $Vector::from_slice($simd, &BYTE_NUMBERS.0[$bytes]);
                let $up =
                    below.slide::<{ size_of::<$Vector<fearless_simd::Fallback>>() - 1 }>($this);
                let $down = $this.slide::<1>(above);
                $body.store_slice(&mut $list.0[$bytes]);
            }};
        }
        if $width <= 16 {
            part!(i8x16, ..16, [i8x16::from_slice($simd, &$list.0[..16]); 3]);
        } else {
            let low = i8x32::from_slice($simd, &$list.0[..32]);
            if $width <= 32 {
                part!(i8x32, ..32, [low; 3]);
            } else {
                // Or the two loads would become one, which neither store could be handed to.
                let high = i8x32::from_slice($simd, &$list.0[opaque(32) as usize & 32..][..32]);
                part!(i8x32, ..32, [low, low, high]);
                part!(i8x32, 32.., [low, high, high]);
            }
        }
    }};
}

impl SlotList {
    pub const EMPTY: Self = Self([0; SLOTS]);

    /// The first `len` slots, rising or falling.
    #[inline(always)]
    pub fn count(&mut self, len: usize, descending: bool) {
        let (first, flip) = if descending { (len as i8, -1) } else { (0, 0) };
        self.0 = BYTE_NUMBERS
            .0
            .map(|place| (place ^ flip).wrapping_add(first));
    }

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
        rewrite!(simd, self, width, |this, places, up, _| {
            let kept = places
                .simd_eq(place as i8)
                .select((slot as i8).simd_into(simd), this);
            places.simd_gt(place as i8).select(up, kept)
        });
    }

    /// Moves the first slot, which is given, to this place. Those up to there move down.
    #[inline(always)]
    pub fn move_first_to<S: Simd>(&mut self, simd: S, width: usize, place: usize, slot: usize) {
        if is_scalar(simd) {
            self.0.copy_within(1..=place, 0);
            return self.set(place, slot);
        }
        rewrite!(simd, self, width, |this, places, _, down| {
            let kept = places
                .simd_eq(place as i8)
                .select((slot as i8).simd_into(simd), this);
            places.simd_lt(place as i8).select(down, kept)
        });
    }

    /// A mask of the places that hold this number.
    #[inline(always)]
    pub fn places_of<S: Simd>(&self, simd: S, slot: usize) -> u64 {
        if is_scalar(simd) {
            return scalar_mask_where(SLOTS, &|place| self.0[place] == slot as i8);
        }
        let low = i8x32::from_slice(simd, &self.0[..32]).simd_eq(slot as i8);
        let high = i8x32::from_slice(simd, &self.0[32..]).simd_eq(slot as i8);
        low.to_bitmask() | opaque(high.to_bitmask()) << 32
    }

    /// How many of the first `len` listed keys are above the pivot. They lie in the mask's slots, within
    /// `width`.
    #[inline(always)]
    pub fn count_above<S: Simd>(
        &self,
        simd: S,
        (keys, mask): (&Keys, u64),
        (len, width): (usize, usize),
        pivot: i64,
    ) -> usize {
        if is_scalar(simd) {
            let is_above = |&slot: &i8| usize::from(keys[slot as usize % SLOTS] > pivot);
            return self.0[..len].iter().map(is_above).sum();
        }
        (mask & above(simd, keys, width, pivot)).count_ones() as usize
    }

    /// Takes out the first mention of the slot. Those after it move down.
    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, slot: usize) {
        if is_scalar(simd) {
            let place = self.0.iter().position(|&listed| listed == slot as i8);
            return place.map_or((), |place| self.0.copy_within(place + 1.., place));
        }
        let place = self.places_of(simd, slot).trailing_zeros();
        rewrite!(simd, self, SLOTS, |this, places, _, down| {
            // One plain select would become a masked store, as in `store_key`.
            let kept = places
                .simd_gt(opaque(place.into()) as i8)
                .select(down, this);
            places.simd_eq(place as i8).select(down, kept)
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
    let changed = lane.select(S::i64s::splat(simd, key), load(simd, keys, vector));
    // The compiler must not see that this is the same vector, or it would make a masked store, which
    // the next load has to wait for.
    store::<S, SLOTS>(keys, opaque(vector as u64) as usize, changed);
}

/// Puts a value at this place. Those from there on move up, and the last is lost.
#[inline(always)]
pub fn open_gap<S: Simd>(simd: S, column: &mut [i64; 16], place: usize, value: i64) {
    if is_scalar(simd) {
        column.copy_within(place..15, place + 1);
        return column[place] = value;
    }
    let new = S::i64s::splat(simd, value);
    let mut previous = new;
    for vector in 0..16 / lanes::<S>() {
        let (this, places) = (
            load(simd, column, vector),
            load(simd, &WORD_NUMBERS.0, vector),
        );
        let below = one_back::<S>(previous, this);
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
    if is_scalar(simd) {
        column.copy_within(place + 1.., place);
        return column[15] = last;
    }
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

/// So few keys are quicker to keep in order than to count.
pub const SHORT: usize = 16;

/// The vector with this number, with the lowest key in the places from `len` on.
#[inline(always)]
fn load_first<S: Simd>(simd: S, keys: &[i64; SHORT], len: usize, vector: usize) -> S::i64s {
    let in_use = load(simd, &WORD_NUMBERS.0, vector).simd_lt(len as i64);
    in_use.select(load(simd, keys, vector), S::i64s::splat(simd, i64::MIN))
}

/// Adds a key to the first `len`, which fall, after the higher ones. Gives its place.
#[inline(always)]
pub fn insert_falling<S: Simd>(simd: S, keys: &mut [i64; SHORT], len: usize, key: i64) -> usize {
    let (new, mut previous) = (S::i64s::splat(simd, key), S::i64s::splat(simd, i64::MAX));
    let mut higher = 0;
    for vector in 0..SHORT / lanes::<S>() {
        let this = load_first(simd, keys, len, vector);
        let changed = one_back::<S>(previous, this).min(new).max(this);
        higher |= opaque(this.simd_gt(new).to_bitmask()) << (vector * lanes::<S>());
        store::<S, SHORT>(keys, vector, changed);
        previous = this;
    }
    higher.count_ones() as usize
}

/// The same, in place of the first key, which must be higher.
#[inline(always)]
pub fn replace_highest<S: Simd>(simd: S, keys: &mut [i64; SHORT], len: usize, key: i64) -> usize {
    let (new, mut next) = (S::i64s::splat(simd, key), S::i64s::splat(simd, i64::MIN));
    let mut higher = 0;
    for vector in (0..SHORT / lanes::<S>()).rev() {
        let this = load_first(simd, keys, len, vector);
        let changed = this.slide::<1>(next).max(new).min(this);
        higher |= opaque(this.simd_gt(new).to_bitmask()) << (vector * lanes::<S>());
        store::<S, SHORT>(keys, vector, changed);
        next = this;
    }
    higher.count_ones() as usize - 1
}

/// The vector that starts one key before `this`.
#[inline(always)]
fn one_back<S: Simd>(previous: S::i64s, this: S::i64s) -> S::i64s {
    match lanes::<S>() {
        8 => previous.slide::<7>(this),
        4 => previous.slide::<3>(this),
        _ => previous.slide::<1>(this),
    }
}
