//! One tenant's entries with the worst on top: a leftist heap, linked through their records.
//!
//! It needs no memory of its own, so a tenant with one entry stays small and no removal can fail.
//! A record's `distance` is the length of its rightmost path, which is never longer on the right
//! child than on the left. That bounds each call by O(log n).

use super::records::Records;
use crate::memory::{Index, NONE};

#[derive(Clone, Copy, Default)]
pub struct Links {
    parent: Index,
    left: Index,
    right: Index,
}

#[inline(always)]
fn distance(records: &Records, index: Index) -> u8 {
    if index == NONE {
        0
    } else {
        records[index].distance
    }
}

/// Puts a record's children in order, and says whether its distance changed.
#[inline(always)]
fn adopt(records: &mut Records, parent: Index, children: [Index; 2]) -> bool {
    let [a, b] = children.map(|child| (distance(records, child), child));
    let (left, right) = std::hint::select_unpredictable(a.0 >= b.0, (a, b), (b, a));
    let record = &mut records[parent];
    (record.links.left, record.links.right) = (left.1, right.1);
    std::mem::replace(&mut record.distance, right.0 + 1) != right.0 + 1
}

/// Makes one heap of two, under `parent`.
fn meld(records: &mut Records, parent: Index, a: Index, b: Index) -> Index {
    if a == NONE || b == NONE {
        let only = a.min(b);
        if only != NONE {
            records[only].links.parent = parent;
        }
        return only;
    }
    let a_is_worse = records[a].key > records[b].key;
    let (top, other) = std::hint::select_unpredictable(a_is_worse, (a, b), (b, a));
    let links = &mut records[top].links;
    links.parent = parent;
    let Links { left, right, .. } = *links;
    let right = meld(records, top, right, other);
    adopt(records, top, [left, right]);
    top
}

pub fn insert(records: &mut Records, worst: &mut Index, index: Index) {
    let record = &mut records[index];
    (record.links.left, record.links.right, record.distance) = (NONE, NONE, 1);
    *worst = meld(records, NONE, *worst, index);
}

pub fn remove(records: &mut Records, worst: &mut Index, index: Index) {
    let Links {
        mut parent,
        left,
        right,
    } = records[index].links;
    let (mut old, mut new) = (index, meld(records, parent, left, right));
    if parent == NONE {
        *worst = new;
    }
    while parent != NONE {
        let links = records[parent].links;
        if !adopt(records, parent, [links.left ^ links.right ^ old, new]) {
            break;
        }
        (old, new, parent) = (parent, parent, links.parent);
    }
}

/// Gives the number of records in the heap.
pub fn check_invariants(records: &Records, worst: Index) -> usize {
    let (mut count, mut to_visit) = (0, vec![(NONE, worst)]);
    while let Some((parent, index)) = to_visit.pop() {
        if index == NONE {
            continue;
        }
        let Links { left, right, .. } = records[index].links;
        assert_eq!(records[index].links.parent, parent);
        assert!(parent == NONE || records[parent].key > records[index].key);
        assert!(distance(records, left) >= distance(records, right));
        assert_eq!(records[index].distance, distance(records, right) + 1);
        to_visit.extend([(index, left), (index, right)]);
        count += 1;
    }
    count
}
