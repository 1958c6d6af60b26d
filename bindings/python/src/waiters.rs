//! The threads and asyncio tasks that sleep on one queue, and which of them to wake.
//!
//! Whose turn it is to push, the core's line decides. A waiter is only ever told to try again, so
//! no entry changes hands while it sleeps, and a cancellation loses nothing.
//!
//! Waiters with the same need and the same *runner* (an event loop, or the threads) form a group,
//! so that a loop that has stopped holds up no other runner. The first of a group of consumers is
//! woken when it can go on, and wakes the next by leaving. The last of each group keeps its
//! `Watch`. A call therefore costs the same however many wait.
//!
//! Nothing here runs Python code: wakers are returned, not called or dropped.

use std::collections::TryReserveError;
use std::thread::Thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use sbpq::Ticket;

use crate::keys::Core;
use crate::lists::{List, Lists, Place};
use crate::process::forks;

/// A runner that leaves a producer's turn unused for this long loses its places in the line.
pub const STALL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Entry,
    /// An entry that is due by the clock at this address.
    Due(usize),
    Room,
    /// The line to stop moving. A producer with ample room waits for that before it rejoins.
    Calm,
}

impl Need {
    pub fn is_a_producers(self) -> bool {
        matches!(self, Self::Room | Self::Calm)
    }
}

pub enum Waker {
    Thread(Thread),
    /// The future that the task waits for.
    Task(Py<PyAny>),
}

impl Waker {
    pub fn clone_ref(&self, py: Python<'_>) -> Self {
        match self {
            Self::Thread(thread) => Self::Thread(thread.clone()),
            Self::Task(wait) => Self::Task(wait.clone_ref(py)),
        }
    }
}

pub struct WakeUp {
    pub place: Place,
    pub waker: Waker,
    /// Once it is sent, the waiter must be made to `leave`.
    pub dismisses: bool,
}

/// What no call will announce, so that a sleeper must set an alarm for it.
#[derive(Clone, Copy, Default)]
pub struct Watch {
    /// The tick at which the next entry expires.
    pub expiry: Option<u64>,
    /// Another runner has producers in the line, and may stall.
    pub stalls: bool,
}

impl Watch {
    fn covers(self, wanted: Self) -> bool {
        let tick = |watch: Self| watch.expiry.unwrap_or(u64::MAX);
        tick(self) <= tick(wanted) && self.stalls >= wanted.stalls
    }
}

struct Waiter {
    need: Need,
    runner: usize,
    waker: Waker,
    /// It has been woken, or has yet to make its try.
    is_awake: bool,
    /// The line has named it, and it has not tried since.
    has_turn: bool,
    /// `None` until it sets its alarm.
    watch: Option<Watch>,
    /// The priority whose time the first of a `Due` group waits for.
    awaited: Option<u64>,
    ticket: Option<Ticket>,
}

struct Group {
    need: Need,
    runner: usize,
    /// Never empty.
    members: List,
    /// When a member got the turn that it has not used yet.
    called_at: Option<Instant>,
    is_stalled: bool,
}

#[derive(Default)]
pub struct Waiters {
    all: Lists<Waiter>,
    groups: Vec<Group>,
    asleep: usize,
    /// The thread or task that last got in from the line with room to spare.
    pub last_admitted: Option<usize>,
    forks: u64,
}

impl Waiters {
    #[inline]
    pub fn any(&self) -> bool {
        !self.groups.is_empty()
    }

    /// If not, a change has nobody to wake, and each waiter will see it at its next try.
    #[inline]
    pub fn any_asleep(&self) -> bool {
        self.asleep > 0
    }

    /// False once the waiter has left or been sent away. It may then join again.
    pub fn holds(&self, place: Place) -> bool {
        self.all.holds(place)
    }

    pub fn join(
        &mut self,
        need: Need,
        runner: usize,
        waker: Waker,
    ) -> Result<Place, TryReserveError> {
        self.all.reserve()?;
        self.groups.try_reserve(1)?;
        self.forks = forks();
        let group = self.position(need, runner).unwrap_or_else(|| {
            self.groups.push(Group {
                need,
                runner,
                members: List::default(),
                called_at: None,
                is_stalled: false,
            });
            self.groups.len() - 1
        });
        let waiter = Waiter {
            need,
            runner,
            waker,
            is_awake: need != Need::Calm,
            has_turn: false,
            watch: None,
            awaited: None,
            ticket: None,
        };
        self.asleep += usize::from(!waiter.is_awake);
        Ok(self.all.push(&mut self.groups[group].members, waiter))
    }

    /// Also takes the waiter out of the core's line.
    pub fn leave(&mut self, place: Place, core: &mut Core) -> Option<Waker> {
        self.holds(place).then(|| {
            self.set_awake(place.index, true);
            let group = self.use_turn(place.index);
            let waiter = self
                .all
                .remove(&mut self.groups[group].members, place.index);
            if self.groups[group].members.first.is_none() {
                self.groups.remove(group);
            }
            if let Some(ticket) = waiter.ticket {
                core.leave_line(ticket, false);
            }
            waiter.waker
        })
    }

    /// Sends away one of the waiters of a parent process, where their threads stayed.
    pub fn forget_inherited(&mut self, core: &mut Core) -> Option<Waker> {
        let first = self.groups.first()?.members.first?;
        if self.forks == forks() {
            return None;
        }
        self.leave(self.all.place(first), core)
    }

    /// The place in the core's line of a waiter that is held.
    pub fn ticket(&mut self, place: Place) -> &mut Option<Ticket> {
        &mut self.all[place.index].ticket
    }

    /// Notes that a waiter that is held has tried in vain, so that any later change can wake it.
    pub fn rest(&mut self, place: Place, core: &Core) {
        let group = self.use_turn(place.index);
        let is_first = self.groups[group].members.first == Some(place.index);
        self.set_awake(place.index, false);
        let waiter = &mut self.all[place.index];
        (waiter.watch, waiter.awaited) = (None, None);
        if is_first && matches!(waiter.need, Need::Due(_)) {
            waiter.awaited = core.next_due();
        }
    }

    /// Whether the waiter keeps the time for its group's next due entry.
    pub fn awaits_an_entry(&self, place: Place) -> bool {
        self.holds(place) && self.all[place.index].awaited.is_some()
    }

    /// Whether a waiter that is held is first, with the other side about to run on its runner.
    pub fn is_served_next(&self, place: Place) -> bool {
        let own = &self.groups[self.group_of(place.index)];
        let will_run = |other: &Group| {
            other.runner == own.runner
                && other.need.is_a_producers() != own.need.is_a_producers()
                && other.members.first.is_some_and(|it| self.all[it].is_awake)
        };
        own.members.first == Some(place.index) && self.groups.iter().any(will_run)
    }

    /// What the waiter must set its alarm for, or `None` if it must not sleep at all.
    pub fn set_watch(&mut self, place: Place, core: &Core) -> Option<Watch> {
        if !self.holds(place) || self.all[place.index].is_awake {
            return None;
        }
        let group = &self.groups[self.group_of(place.index)];
        let watch = match group.members.last == Some(place.index) {
            true => self.wanted_watch(group, core),
            false => Watch::default(),
        };
        self.all[place.index].watch = Some(watch);
        Some(watch)
    }

    /// A manual clock has moved, so entries may have become due.
    pub fn note_new_time(&mut self) {
        for first in self.groups.iter().filter_map(|group| group.members.first) {
            self.all[first].awaited = None;
        }
    }

    /// Lets the line go on without the other runners that have stopped, or are blocked.
    pub fn note_stalls(&mut self, own_runner: usize) {
        for group in self.groups.iter_mut().filter(|it| it.runner != own_runner) {
            group.is_stalled |= group.called_at.is_some_and(|at| at.elapsed() >= STALL);
        }
    }

    /// Whether the line is moving, with room for all of it and for more entries of this weight.
    pub fn is_room_ample(&self, weight: u64, core: &Core) -> bool {
        const WORTHWHILE: usize = 8;
        let ample = self.all.len() + WORTHWHILE;
        self.is_line_moving()
            && core.capacity().saturating_sub(core.len()) >= ample
            && core.max_weight().saturating_sub(core.weight()) / weight.max(1) >= ample as u64
    }

    /// The next waiter to wake, until there is none.
    pub fn next_to_wake(&mut self, py: Python<'_>, core: &mut Core) -> Option<WakeUp> {
        let index = self.next_in_line(core);
        let index = index.or_else(|| self.groups.iter().find_map(|it| self.ready(it, core)))?;
        self.set_awake(index, true);
        Some(WakeUp {
            place: self.all.place(index),
            waker: self.all[index].waker.clone_ref(py),
            dismisses: self.is_dismissed(&self.groups[self.group_of(index)]),
        })
    }

    /// A wake-up could not be sent. After the next change, the whole group starts again in order.
    pub fn note_missed(&mut self, place: Place) {
        if self.holds(place) {
            let group = self.group_of(place.index);
            self.groups[group].is_stalled = true;
            self.set_awake(place.index, false);
        }
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.all.iter().try_for_each(|waiter| match &waiter.waker {
            Waker::Task(wait) => visit.call(wait),
            Waker::Thread(_) => Ok(()),
        })
    }

    pub fn shrink(&mut self) {
        self.all.shrink();
    }

    fn set_awake(&mut self, index: usize, is_awake: bool) {
        let was_awake = std::mem::replace(&mut self.all[index].is_awake, is_awake);
        self.asleep = self.asleep + usize::from(was_awake) - usize::from(is_awake);
    }

    fn position(&self, need: Need, runner: usize) -> Option<usize> {
        let is_it = |group: &Group| (group.need, group.runner) == (need, runner);
        self.groups.iter().position(is_it)
    }

    fn group_of(&self, index: usize) -> usize {
        let Waiter { need, runner, .. } = self.all[index];
        self.position(need, runner).expect("a waiter has a group")
    }

    /// Returns the waiter's group.
    fn use_turn(&mut self, index: usize) -> usize {
        let group = self.group_of(index);
        if std::mem::take(&mut self.all[index].has_turn) {
            self.groups[group].called_at = None;
        }
        group
    }

    fn next_in_line(&mut self, core: &mut Core) -> Option<usize> {
        let (_, index) = core.next_turn()?;
        let group = self.group_of(index);
        self.groups[group]
            .called_at
            .get_or_insert_with(Instant::now);
        self.all[index].has_turn = true;
        Some(index)
    }

    /// Whether a producer has its turn, and has yet to use it.
    fn is_line_moving(&self) -> bool {
        self.groups.iter().any(|group| group.called_at.is_some())
    }

    /// Whether the members are to be sent away, each to begin its wait again.
    fn is_dismissed(&self, group: &Group) -> bool {
        group.is_stalled || group.need == Need::Calm && !self.is_line_moving()
    }

    fn wanted_watch(&self, group: &Group, core: &Core) -> Watch {
        let is_rival = |other: &Group| other.need == Need::Room && other.runner != group.runner;
        Watch {
            expiry: core.next_expiry(),
            stalls: group.need.is_a_producers() && self.groups.iter().any(is_rival),
        }
    }

    /// A member that the core's line does not name, and that must wake.
    fn ready(&self, group: &Group, core: &Core) -> Option<usize> {
        let (first, last) = (group.members.first?, group.members.last?);
        let is_sooner = |best: u64| self.all[first].awaited.is_none_or(|it| best < it);
        let can_go_on = || match group.need {
            Need::Entry => core.is_closed() || !core.is_empty(),
            Need::Due(_) => core.is_closed() || core.next_due().is_some_and(is_sooner),
            Need::Room | Need::Calm => false,
        };
        if self.is_dismissed(group) || !self.all[first].is_awake && can_go_on() {
            return Some(first);
        }
        let watch = self.all[last].watch.filter(|_| !self.all[last].is_awake)?;
        (!watch.covers(self.wanted_watch(group, core))).then_some(last)
    }
}
