//! Doubly linked lists. A list is its `[first, last]`, and a member has `[previous, next]`.
//!
//! Short lists make the ends hard to predict, so no branch asks for them: a write to a neighbor that
//! is missing goes to the member itself.

use crate::memory::{Index, NONE, Table};
use std::hint::select_unpredictable;

pub type Links = [Index; 2];
pub const EMPTY: Links = [NONE; 2];

pub trait Linked: Default {
    fn links(&mut self) -> &mut Links;
}

/// Gives the links that the new member must then be given.
#[inline]
#[must_use]
pub fn push_last<T: Linked>(ends: &mut Links, members: &mut Table<T>, index: Index) -> Links {
    let last = std::mem::replace(&mut ends[1], index);
    ends[0] = select_unpredictable(last == NONE, index, ends[0]);
    members[select_unpredictable(last == NONE, index, last)].links()[1] = index;
    [last, NONE]
}

/// Takes out a member that has these links, and may spoil them.
#[inline]
pub fn unlink<T: Linked>(ends: &mut Links, members: &mut Table<T>, index: Index, links: Links) {
    for side in 0..2 {
        let (near, far) = (links[side], links[side ^ 1]);
        ends[side] = select_unpredictable(near == NONE, far, ends[side]);
        members[select_unpredictable(near == NONE, index, near)].links()[side ^ 1] = far;
    }
}

/// Panics if the list is broken. Gives its members, first to last.
pub fn check_invariants(ends: Links, links_of: impl Fn(Index) -> Links) -> Vec<Index> {
    let (mut members, mut previous, mut index) = (Vec::new(), NONE, ends[0]);
    while index != NONE {
        assert_eq!(links_of(index)[0], previous);
        members.push(index);
        (previous, index) = (index, links_of(index)[1]);
    }
    assert_eq!(ends[1], previous);
    members
}
