//! Gives each queued key a 64-bit *token* of its own, under which the rules index its entry.
//!
//! A key's token is its hash, unless another queued key has that token. Then it gets a free one, and
//! an alias leads from the hash to it. An alias is only a hint, since keys are always compared, so one
//! whose entry has left can stay until the next sweep.

use super::{EntryRef, Queue};
use crate::rules::{Outcome, Refusal};
use foldhash::fast::FixedState;
use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash, RandomState};

#[derive(Clone, Default)]
pub struct Keys {
    hasher: FixedState,
    /// (hash, token), sorted.
    aliases: Vec<(u64, u64)>,
}

/// What a key's token is or would be.
#[derive(Clone, Copy)]
pub(super) struct Token {
    pub number: u64,
    /// The hash, if an alias must lead from it before the token is used.
    lacks_alias_from: Option<u64>,
}

impl Keys {
    pub fn seeded() -> Self {
        Self {
            hasher: FixedState::with_seed(RandomState::new().hash_one(())),
            aliases: Vec::new(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.aliases.capacity() * size_of::<(u64, u64)>()
    }

    #[inline]
    fn tokens(&self, hash: u64) -> impl Iterator<Item = u64> {
        let first = self.aliases.partition_point(|alias| alias.0 < hash);
        let aliases = self.aliases[first..].iter();
        let aliased = aliases.map_while(move |&(from, token)| (from == hash).then_some(token));
        std::iter::once(hash).chain(aliased)
    }
}

impl<T, K> Queue<T, K> {
    /// The entry with this key. O(1) on average.
    ///
    /// ```
    /// use sbpq::{Push, Queue};
    ///
    /// let mut frontier = Queue::keyed(1000);
    /// for depth in [3, 1, 2] {
    ///     let push = Push::new().key("/about".to_string()).replace_if_better();
    ///     _ = frontier.push_with(depth, (), push);
    /// }
    /// assert_eq!((frontier.len(), frontier.find("/about").unwrap().priority), (1, 1));
    /// ```
    pub fn find<Q>(&self, key: &Q) -> Option<EntryRef<'_, T, K>>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ?Sized,
    {
        self.find_by(key, |queued| queued.borrow() == key)
    }

    /// The first entry for whose key `is_it` holds. It is asked about every key that hashes as
    /// `hashed_like` does, and about few others. O(1) on average.
    pub fn find_by<Q: Hash + ?Sized>(
        &self,
        hashed_like: &Q,
        mut is_it: impl FnMut(&K) -> bool,
    ) -> Option<EntryRef<'_, T, K>> {
        let tokens = self.keys.tokens(self.keys.hasher.hash_one(hashed_like));
        tokens
            .filter_map(|token| self.holder_of(token))
            .find(|entry| entry.key.is_some_and(&mut is_it))
    }

    /// Takes out the entry with this key, as [`cancel`](Self::cancel) does.
    pub fn remove<Q>(&mut self, key: &Q) -> Option<super::Entry<T, K>>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ?Sized,
    {
        self.cancel(self.find(key)?.id?)
    }

    pub(super) fn sweep_aliases(&mut self) {
        let rules = &self.rules;
        self.keys
            .aliases
            .retain(|alias| rules.view_by_key(alias.1).is_some());
    }

    #[cold]
    fn add_alias(&mut self, alias: (u64, u64)) -> Outcome {
        if self.keys.aliases.len() == self.keys.aliases.capacity() {
            self.sweep_aliases();
            // Leaves half free, so that sweeps are rare.
            let more = self.keys.aliases.len() + 1;
            (self.keys.aliases.try_reserve(more)).map_err(|_| Refusal::NoMemory)?;
        }
        if let Err(place) = self.keys.aliases.binary_search(&alias) {
            self.keys.aliases.insert(place, alias);
        }
        Ok(())
    }
}

impl<T, K: Hash + Eq> Queue<T, K> {
    /// The token of the entry with this key, or else one that no entry has.
    #[inline]
    pub(super) fn token_for(&self, key: &K) -> Token {
        let hash = self.keys.hasher.hash_one(key);
        let usable = |number| Token {
            number,
            lacks_alias_from: None,
        };
        let mut free = None;
        for token in self.keys.tokens(hash) {
            match self.holder_of(token) {
                Some(holder) if holder.key == Some(key) => return usable(token),
                Some(_) => {}
                None => free = free.or(Some(token)),
            }
        }
        free.map_or_else(|| self.new_token(hash), usable)
    }

    #[cold]
    fn new_token(&self, hash: u64) -> Token {
        let mut number = self
            .keys
            .hasher
            .hash_one((hash, self.rules.next_sequence()));
        while self.holder_of(number).is_some() {
            number = number.wrapping_add(1);
        }
        Token {
            number,
            lacks_alias_from: Some(hash),
        }
    }

    /// As `token_for`, for a key that may now be queued.
    #[inline]
    pub(super) fn claim_token(&mut self, key: Option<&K>) -> Outcome<Option<u64>> {
        let Some(key) = key else { return Ok(None) };
        let token = self.token_for(key);
        if let Some(hash) = token.lacks_alias_from {
            self.add_alias((hash, token.number))?;
        }
        Ok(Some(token.number))
    }
}
