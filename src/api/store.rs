//! Turns values into the words that the rules carry, and back.
//!
//! What fits a word is the word, and anything else lies in an arena, whose index is the word. In a
//! queue with keys, an entry with an id is stored as its value and its key together.
//!
//! A word is *live* from the `put` that made it until the `take` that ends it. All unsafe code in this
//! layer rests on one invariant: each entry in the rules, queued or waiting to be dropped, has a live
//! word of its queue's store, which no other entry has, and has an id exactly if it was put with one.

use super::arena::Arena;
use super::{Entry, EntryRef, Id};
use crate::memory::NoMemory;
use crate::order::Word;
use crate::rules::{self, View};
use std::mem::{MaybeUninit, needs_drop};
use std::ptr::{self, NonNull};

struct Shelf<V>(Arena<V>);

impl<V> Shelf<V> {
    /// Alignment needs no check: only a type of size 0 can be aligned beyond its size.
    const INLINE: bool = size_of::<V>() <= size_of::<Word>();

    /// Where an inline value lies in the word at this address.
    #[inline]
    fn within<W>(word: NonNull<W>) -> NonNull<V> {
        const { assert!(align_of::<W>() == size_of::<Word>() && size_of::<W>() == size_of::<Word>()) };
        match size_of::<V>() {
            0 => NonNull::dangling(),
            _ => word.cast(),
        }
    }

    /// # Safety
    /// The word is live, and `V` is not inline.
    #[inline]
    unsafe fn index(word: Word) -> usize {
        // SAFETY: `put` made the word from a pointer.
        unsafe { word.pointer() }.addr()
    }

    #[inline]
    fn put(&mut self, value: V) -> Result<Word, V> {
        if !Self::INLINE {
            let index = self.0.insert(value)?;
            return Ok(Word::from_pointer(ptr::without_provenance_mut(index)));
        }
        // The bits may stay uninitialized where `V` has padding, so they are never read as a number.
        let mut bits = MaybeUninit::zeroed();
        // SAFETY: the place is large enough and aligned.
        unsafe { Self::within(NonNull::from(&mut bits)).write(value) };
        Ok(Word::from_bits(bits))
    }

    /// # Safety
    /// The word is live and from this shelf.
    #[inline]
    unsafe fn take(&mut self, word: Word) -> V {
        // SAFETY: `put` wrote a `V` or an index, and it has not been taken.
        unsafe {
            match Self::INLINE {
                true => Self::within(NonNull::from(&word.bits())).read(),
                false => self.0.remove(Self::index(word)),
            }
        }
    }

    /// An inline value is lent where the rules keep it and never as a copy, since it may hold a `Cell`.
    ///
    /// # Safety
    /// `home` holds a live word from this shelf, and stays in place for as long as the result is used.
    #[inline]
    unsafe fn lend(&self, home: NonNull<Word>) -> &V {
        // SAFETY: `put` wrote a `V` or an index there.
        unsafe {
            match Self::INLINE {
                true => Self::within(home).as_ref(),
                false => self.0.get(Self::index(home.read())),
            }
        }
    }

    /// # Safety
    /// As for `lend`, and nothing else reads the word meanwhile.
    #[inline]
    unsafe fn lend_mut(&mut self, home: NonNull<Word>) -> &mut V {
        // SAFETY: as in `lend`, and the caller keeps all others away.
        unsafe {
            match Self::INLINE {
                true => Self::within(home).as_mut(),
                false => self.0.get_mut(Self::index(home.read())),
            }
        }
    }
}

pub struct Store<T, K> {
    values: Shelf<T>,
    pairs: Shelf<(T, Option<K>)>,
}

impl<T, K> Store<T, K> {
    /// False if no `K` can exist.
    pub const HAS_KEYS: bool = size_of::<Option<K>>() > 0;
    pub const NEEDS_DROP: bool = needs_drop::<(T, K)>();
    /// Whether forgetting a word would leak anything.
    pub const NEEDS_TAKING: bool =
        Self::NEEDS_DROP || !Shelf::<T>::INLINE || !Shelf::<(T, Option<K>)>::INLINE;

    pub const fn new() -> Self {
        Self {
            values: Shelf(Arena::new()),
            pairs: Shelf(Arena::new()),
        }
    }

    #[inline]
    pub fn put_plain(&mut self, value: T) -> Result<Word, T> {
        self.values.put(value)
    }

    /// An entry with a key has an id. Gives both back if memory has run out.
    #[inline]
    pub fn put(&mut self, value: T, key: Option<K>, has_id: bool) -> Result<Word, (T, Option<K>)> {
        debug_assert!(has_id || key.is_none());
        match Self::HAS_KEYS && has_id {
            true => self.pairs.put((value, key)),
            false => self.values.put(value).map_err(|value| (value, key)),
        }
    }

    /// # Safety
    /// The word is live and from this store, and was put with this `has_id`.
    #[inline(always)] // The result then stays in registers.
    pub unsafe fn take(&mut self, word: Word, has_id: bool) -> (T, Option<K>) {
        // SAFETY: `put` chose the same shelf.
        unsafe {
            match Self::HAS_KEYS && has_id {
                true => self.pairs.take(word),
                false => (self.values.take(word), None),
            }
        }
    }

    /// # Safety
    /// The entry has just left this store's rules, and is taken once.
    #[inline(always)] // The result then stays in registers.
    pub unsafe fn take_entry(&mut self, entry: rules::Entry) -> Entry<T, K> {
        // SAFETY: its word was live, by the invariant.
        let (value, key) = unsafe { self.take(entry.payload, entry.id != 0) };
        describe(&entry, value, key)
    }

    /// # Safety
    /// The view is from this store's rules, which move no entry for as long as the result is used.
    #[inline]
    pub unsafe fn lend(&self, view: &View) -> EntryRef<'_, T, K> {
        if Self::HAS_KEYS && view.entry.id != 0 {
            // SAFETY: its word is live, and `put` chose this shelf.
            let (value, key) = unsafe { self.pairs.lend(view.home) };
            return describe(&view.entry, value, key.as_ref());
        }
        // SAFETY: the same.
        describe(&view.entry, unsafe { self.values.lend(view.home) }, None)
    }

    /// # Safety
    /// As for `lend`, and nothing reads the rules either.
    #[inline]
    pub unsafe fn lend_mut(&mut self, view: &View) -> &mut T {
        // SAFETY: its word is live, and `put` chose this shelf.
        unsafe {
            match Self::HAS_KEYS && view.entry.id != 0 {
                true => &mut self.pairs.lend_mut(view.home).0,
                false => self.values.lend_mut(view.home),
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.values.0.bytes() + self.pairs.0.bytes()
    }

    /// For values without keys.
    pub fn reserve(&mut self, len: usize) -> Result<(), NoMemory> {
        match Shelf::<T>::INLINE {
            true => Ok(()),
            // A push stores its value before the one that it evicts has left.
            false => self.values.0.reserve(len.saturating_add(1)),
        }
    }

    pub fn shrink(&mut self) {
        self.values.0.shrink();
        self.pairs.0.shrink();
    }
}

#[inline]
fn describe<T, K>(entry: &rules::Entry, value: T, key: Option<K>) -> Entry<T, K> {
    Entry {
        priority: entry.priority,
        value,
        sequence: entry.sequence,
        id: Id::new(entry.id),
        tenant: entry.tenant,
        weight: entry.weight,
        key,
    }
}
