//! Removes chosen items from the whole order, a bucket at a time.

use super::bucket::{Bucket, MIN_LEN};
use super::{Item, Order, Pile, Run};
use crate::memory::NoMemory;

impl Order {
    /// Asks about each item once, in no order, and moves the chosen to an empty pile, if one is given.
    /// Gives their number. A failure removes none.
    #[inline(always)]
    pub fn remove_if(
        &mut self,
        mut chosen: impl FnMut(Item) -> bool,
        pile: Option<&mut Pile>,
    ) -> Result<usize, NoMemory> {
        let mut count = 0;
        let mut mark = |bucket: &mut Bucket, slots| count += bucket.mark(slots, &mut chosen);
        for (bucket, slots) in self.runs.iter_mut().filter_map(Run::bucket_mut) {
            mark(bucket, slots);
        }
        self.tree.change_buckets(&mut |bucket, len, _| {
            mark(bucket, 0..len);
            len
        });
        if count > 0 {
            let pages = pile.as_ref().map_or(0, |_| Pile::pages_for(count));
            self.tree.buckets.ensure_spare(pages)?;
            self.remove_marked(pile);
            self.len -= count;
        }
        Ok(count)
    }

    fn remove_marked(&mut self, mut pile: Option<&mut Pile>) {
        for run in &mut self.runs {
            run.sweep(
                pile.as_mut()
                    .map(|pile| |item| pile.push_from(&self.tree.buckets, item)),
            );
        }
        self.tree.change_buckets(&mut |bucket, len, pool| {
            bucket.sweep(
                0..len,
                pile.as_mut().map(|pile| |item| pile.push_from(pool, item)),
            )
        });
        let mut key = self.bounds[0];
        while self.tree.has_nodes() && key < self.bounds[1] {
            let leaf = self.leaf_for(key);
            match leaf.len {
                ..MIN_LEN => self.tree.mend_thin_bucket(key),
                _ => key = leaf.range.end,
            }
        }
    }
}
