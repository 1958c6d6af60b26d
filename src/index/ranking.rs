//! Knows which member has the lowest rank: a heap with four children to a node, and each member's
//! position in it. Where only the first is ever wanted, a change costs a third of a tree's.

use crate::memory::{Heap, Index, NONE, NoMemory, Table};
use std::hint::select_unpredictable;

const WIDTH: Index = 4;
/// The top is the last of the first group, so that each node's children are one whole group.
const TOP: Index = WIDTH - 1;

/// Sorted by `major`, which must be below `u128::MAX`, and then by `minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    pub major: u128,
    pub minor: u128,
}

impl Rank {
    pub const MAX_MAJOR: u128 = u128::MAX - 1;

    /// One chain of subtractions, and no branch.
    #[inline]
    pub fn is_below(&self, other: &Self) -> bool {
        self.major < other.major + u128::from(self.minor < other.minor)
    }
}

#[derive(Clone, Copy)]
struct Group {
    ranks: [Rank; WIDTH as usize],
    members: [Index; WIDTH as usize],
}

/// No member's rank is above it.
const VACANT: Rank = Rank {
    major: Rank::MAX_MAJOR,
    minor: u128::MAX,
};

impl Default for Group {
    fn default() -> Self {
        let (ranks, members) = ([VACANT; _], [NONE; _]);
        Self { ranks, members }
    }
}

impl Group {
    #[inline]
    fn lowest(&self) -> usize {
        let lower =
            |a: usize, b: usize| select_unpredictable(self.ranks[b].is_below(&self.ranks[a]), b, a);
        lower(lower(0, 1), lower(2, 3))
    }
}

pub struct Ranking {
    groups: Table<Group>,
    /// 0 for a member that is not ranked.
    positions: Table<Index>,
    /// The first vacant position.
    end: Index,
}

fn parent_of(position: Index) -> Index {
    position / WIDTH + TOP - 1
}

impl Ranking {
    pub fn new(heap: Heap) -> Self {
        Self {
            groups: Table::new(heap),
            positions: Table::new(heap),
            end: TOP,
        }
    }

    /// Takes the memory to rank a new member beside so many others, for which this was called too.
    pub fn make_room(&mut self, member: Index, others: usize) -> Result<(), NoMemory> {
        let last = Index::try_from(others + TOP as usize).map_err(|_| NoMemory)?;
        self.groups.ensure(last / WIDTH)?;
        self.positions.ensure(member)
    }

    #[inline]
    fn at(&self, position: Index) -> (Index, &Rank) {
        let (group, lane) = (&self.groups[position / WIDTH], (position % WIDTH) as usize);
        (group.members[lane], &group.ranks[lane])
    }

    #[inline]
    fn put(&mut self, position: Index, member: Index, rank: Rank) {
        let (group, lane) = (
            &mut self.groups[position / WIDTH],
            (position % WIDTH) as usize,
        );
        (group.members[lane], group.ranks[lane]) = (member, rank);
        self.positions[member] = position;
    }

    #[inline]
    pub fn first(&self) -> Option<(Index, &Rank)> {
        (self.end > TOP).then(|| self.at(TOP))
    }

    /// Gives the member this rank, or with `None` takes it out, whether it was ranked or not.
    #[inline(always)] // With its parts, so that the rank stays in registers.
    pub fn set(&mut self, member: Index, rank: Option<Rank>) {
        let mut position = self.positions[member];
        let (member, rank) = match rank {
            Some(rank) => (member, rank),
            None if position == 0 => return,
            None => {
                self.positions[member] = 0;
                let last = self.take_last();
                if last.0 == member {
                    return;
                }
                last
            }
        };
        if position == 0 {
            (position, self.end) = (self.end, self.end + 1);
        } else if self.at(position).1.is_below(&rank) {
            position = self.sink(position, &rank);
            return self.put(position, member, rank);
        }
        position = self.rise(position, &rank);
        self.put(position, member, rank);
    }

    #[inline]
    fn take_last(&mut self) -> (Index, Rank) {
        self.end -= 1;
        let (group, lane) = (
            &mut self.groups[self.end / WIDTH],
            (self.end % WIDTH) as usize,
        );
        (
            group.members[lane],
            std::mem::replace(&mut group.ranks[lane], VACANT),
        )
    }

    /// Moves a gap towards the top until the rank belongs there, and gives its position.
    #[inline(always)]
    fn rise(&mut self, mut position: Index, rank: &Rank) -> Index {
        while position > TOP {
            let (parent, &parents_rank) = self.at(parent_of(position));
            if !rank.is_below(&parents_rank) {
                break;
            }
            self.put(position, parent, parents_rank);
            position = parent_of(position);
        }
        position
    }

    /// The same, away from the top.
    #[inline(always)]
    fn sink(&mut self, mut position: Index, rank: &Rank) -> Index {
        let groups = self.end.div_ceil(WIDTH);
        while let children = position + 1 - TOP
            && children < groups
        {
            let group = &self.groups[children];
            let lane = group.lowest();
            if !group.ranks[lane].is_below(rank) {
                break;
            }
            self.put(position, group.members[lane], group.ranks[lane]);
            position = children * WIDTH + lane as Index;
        }
        position
    }

    pub fn bytes(&self) -> usize {
        self.groups.bytes() + self.positions.bytes()
    }

    /// Keeps room for so many members, whose indexes are in the pages that `has_page_of` names.
    pub fn shrink(&mut self, members: usize, has_page_of: impl Fn(Index) -> bool) {
        let groups = (members + TOP as usize).div_ceil(WIDTH as usize);
        self.groups.shrink(|page, _| (page.start as usize) < groups);
        self.positions.shrink(|page, _| has_page_of(page.start));
    }

    /// Panics if it is broken. Gives its members, in the order of their indexes.
    pub fn check_invariants(&self) -> Vec<(Index, Rank)> {
        for position in TOP + 1..self.end {
            assert!(!self.at(position).1.is_below(self.at(parent_of(position)).1));
        }
        let ranked = self
            .positions
            .iter()
            .filter(|(_, position)| **position != 0);
        let ranks: Vec<_> = ranked
            .inspect(|&(member, &position)| assert_eq!(self.at(position).0, member))
            .map(|(member, &position)| (member, *self.at(position).1))
            .collect();
        assert_eq!(ranks.len(), (self.end - TOP) as usize);
        ranks
    }
}
