//! Doubly linked lists. A list is its `[first, last]`, and a member has `[previous, next]`.

use crate::memory::{Index, NONE};
use std::ops::IndexMut;

pub type Links = [Index; 2];
pub const EMPTY: Links = [NONE; 2];

pub trait Linked {
    fn links(&mut self) -> &mut Links;
}

#[inline]
pub fn push_last<T: Linked>(
    ends: &mut Links,
    members: &mut impl IndexMut<Index, Output = T>,
    index: Index,
) {
    let last = std::mem::replace(&mut ends[1], index);
    *members[index].links() = [last, NONE];
    match last {
        NONE => ends[0] = index,
        _ => members[last].links()[1] = index,
    }
}

/// Takes out the member that has these links.
#[inline]
pub fn unlink<T: Linked>(
    ends: &mut Links,
    members: &mut impl IndexMut<Index, Output = T>,
    [previous, next]: Links,
) {
    match previous {
        NONE => ends[0] = next,
        _ => members[previous].links()[1] = next,
    }
    match next {
        NONE => ends[1] = previous,
        _ => members[next].links()[0] = previous,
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
