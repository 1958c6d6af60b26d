//! Buckets on their way between the middle and the runs.

use super::inbox::COLD_HEIGHT;
use super::middle::{Middle, prefetch_records, present};
use super::records::note_move;
use super::run::Run;
use super::shelf::Rows;
use super::{End, Key, Order};
use crate::kernels::{SLOTS, Simd, dispatch, lowest, slots_of};
use crate::memory::NoMemory;

impl Order {
    /// Hands a full run's bucket to the tree, to make room for the key. If traffic is growing the order at
    /// this end, the outermost rows stay a run.
    #[inline(never)]
    pub(super) fn shelve_run(&mut self, end: End, key: Key) -> Result<(), NoMemory> {
        self.ensure_middle()?;
        present(&mut self.middle).tree.ensure_room()?;
        let (rows, bound) = if self.runs[end as usize].is_growing_toward(end, key) {
            let empty = self.new_rows()?;
            self.runs[end as usize].spill(empty, &mut self.records)
        } else {
            (
                self.runs[end as usize].unload(),
                [Key::MIN, Key::MAX][end as usize],
            )
        };
        let Middle { tree, shelf, .. } = present(&mut self.middle);
        // A bucket may be thin only while it is the only one.
        let only = (tree.height() == 0).then(|| tree.leaf_at(end)).flatten();
        let in_only = only.and_then(|leaf| {
            let (bucket, live) = shelf.contents(leaf.number);
            slots_of(live).next().map(|slot| bucket.key(slot))
        });
        let old_bound = std::mem::replace(&mut self.bounds[end as usize], bound);
        tree.attach(self.level, end, old_bound, shelf.put(rows));
        self.worst_run = End::Worst;
        in_only.inspect(|&key| self.mend(key));
        Ok(())
    }

    /// Forgets this many of the worst items, which must all be plain. Whole buckets go unsorted.
    pub fn discard_worst(&mut self, count: usize) {
        debug_assert!(count <= self.len && self.records.len() == 0);
        let kept = self.len.saturating_sub(count);
        while self.len > kept {
            self.refill(End::Worst, self.len - kept);
            let (is_lone, run) = (self.is_lone(), &mut self.runs[self.worst_run as usize]);
            let (len, unwanted) = (run.len(), run.len().min(self.len - kept));
            run.drop_places(if is_lone {
                0..unwanted
            } else {
                len - unwanted..len
            });
            self.len -= unwanted;
        }
    }

    /// Makes the nearest rows the run at this end, if that is empty. It cannot fail, and whenever the run
    /// had a bucket, it leaves one spare: piles count on that. On the way it may forget `unwanted` items.
    #[inline(never)]
    pub(super) fn refill(&mut self, end: End, unwanted: usize) {
        let kept = self.len - unwanted;
        dispatch!(self.level, simd => while !self.is_lone() && self.runs[end as usize].len() == 0 {
            self.refill_once(simd, end, self.len - kept);
        });
    }

    #[inline(always)]
    fn refill_once<S: Simd>(&mut self, simd: S, end: End, unwanted: usize) {
        let (mut is_flushed, mut overflow) = (false, 0);
        let (mut rows, bound) = loop {
            let Middle { tree, shelf, .. } = present(&mut self.middle);
            let far_bound = self.bounds[end.other() as usize];
            let Some(path) = tree.path_at(end) else {
                break (self.inbox.take(), far_bound);
            };
            let bound = match end {
                End::Best => path.leaf.keys.end.min(far_bound),
                End::Worst => path.leaf.keys.start.max(far_bound),
            };
            let mut joining = 0;
            if let Some((inbox, rows)) = self.inbox.contents() {
                joining = inbox.beyond(simd, rows, bound, end);
            }
            let room = shelf.live(path.leaf.number).count_zeros();
            if joining.count_ones() > room {
                if !std::mem::replace(&mut is_flushed, true) {
                    _ = self.flush(true);
                    continue;
                }
                overflow = joining ^ lowest(joining, room);
            }
            let mut rows = shelf.take_out(path.leaf.number);
            let [previous, next] = path.neighbours();
            path.remove(self.level);
            if let Some(upcoming) = next.or(previous).filter(|_| tree.height() >= COLD_HEIGHT) {
                shelf.prefetch_bucket(upcoming);
            }
            rows.receive(&mut self.inbox, joining ^ overflow, &mut self.records);
            break (rows, bound);
        };

        if rows.len() as usize <= unwanted && overflow == 0 {
            self.len -= rows.len() as usize;
            rows.toggle(rows.live());
        }
        let emptied = self.runs[end as usize].unload();
        // SAFETY: the rows were a run's.
        unsafe { self.free_rows(emptied) };
        let old_bound = std::mem::replace(&mut self.bounds[end as usize], bound);
        if let Some(bucket) = rows.bucket() {
            prefetch_records(&self.records, bucket, rows.live());
            let keys = if end == End::Best {
                old_bound..bound
            } else {
                bound..old_bound
            };
            self.runs[end as usize].load(self.level, end, rows, keys);
        }
        if overflow != 0 {
            self.exchange(end, overflow);
        }
        self.become_lone_if_due();
    }

    /// Without memory to split a bucket: the run is full, and these rows of the inbox belong in it too.
    /// The outermost of them all stay in the run, and its bound draws back from the rest.
    #[cold]
    fn exchange(&mut self, end: End, rows: u64) {
        let (run, bound) = (&mut self.runs[end as usize], &mut self.bounds[end as usize]);
        debug_assert_eq!(run.len(), SLOTS);
        for slot in slots_of(rows) {
            let (Some(inbox), Some(inner)) = (self.inbox.bucket(), run.at(0)) else {
                unreachable!("the inbox and the run have rows");
            };
            let (outside, mut left) = (inbox.get(slot), inner.item());
            if (outside.key() < left.key()) == (end == End::Best) {
                run.drop_inner();
                self.inbox.toggle(1 << slot);
                let in_run = run.insert(self.level, end, outside);
                for (item, to) in [(outside, in_run), (left, self.inbox.try_add(left))] {
                    note_move(&mut self.records, item, to.expect("a slot was freed"));
                }
            } else {
                left = outside;
            }
            *bound = match end {
                End::Best => left.key().min(*bound),
                End::Worst => left.key().next().max(*bound),
            };
        }
    }

    #[inline]
    fn become_lone_if_due(&mut self) {
        let is_middle_empty = self.inbox.live() == 0 && present(&mut self.middle).tree.is_empty();
        if is_middle_empty && self.runs.iter().any(Run::is_absent) {
            if self.runs[End::Best as usize].is_absent() {
                self.runs.swap(0, 1);
                self.runs[End::Best as usize].turn_around();
            }
            (self.worst_run, self.bounds) = (End::Best, [Key::MAX; 2]);
        }
    }

    /// Gives back every bucket. No record may be queued.
    pub fn clear(&mut self) {
        let [best, worst] = self.runs.each_mut().map(Run::unload);
        let held: [Rows; 3] = [best, worst, self.inbox.take()];
        // SAFETY: the rows were the runs' and the inbox's.
        held.into_iter()
            .for_each(|rows| unsafe { self.free_rows(rows) });
        if let Some(Middle { tree, shelf, .. }) = self.middle.as_deref_mut() {
            _ = tree.walk(End::Best, Key::MIN, &mut |leaf, _| {
                if let Some(bucket) = shelf.take_out(leaf.number).into_bucket() {
                    // SAFETY: the bucket is from this pool, and its holder is gone.
                    unsafe { self.buckets.give_back(bucket) };
                }
                shelf.free_number(leaf.number);
                std::ops::ControlFlow::Continue(())
            });
            tree.clear();
        }
        (self.len, self.worst_run, self.bounds) = (0, End::Best, [Key::MAX; 2]);
    }
}
