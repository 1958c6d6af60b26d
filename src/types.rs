//! The types and constants of the C interface, which every layer may name. The doc comments become
//! the header's. Constants are literals, because cbindgen copies expressions as C `int`s.

use std::ffi::c_void;

/// Major version of this header.
pub const SBPQ_VERSION_MAJOR: u32 = 0;
/// Minor version of this header.
pub const SBPQ_VERSION_MINOR: u32 = 1;
/// Patch version of this header.
pub const SBPQ_VERSION_PATCH: u32 = 0;

/// The result of a call: 0 for success, above 0 for an ordinary outcome, below 0 for an error.
pub type Status = i32;
/// The call did what was asked.
pub const SBPQ_OK: Status = 0;
/// There is no room, and evicting worse entries cannot make any.
pub const SBPQ_FULL: Status = 1;
/// There is no entry to give.
pub const SBPQ_EMPTY: Status = 2;
/// The tenant has as many entries as its quota allows.
pub const SBPQ_OVER_QUOTA: Status = 3;
/// No queued entry has the id.
pub const SBPQ_NOT_FOUND: Status = 4;
/// The wait ran out of time.
pub const SBPQ_TIMEOUT: Status = 5;
/// The queue is closed to pushes; from a pop or a peek, it is also empty.
pub const SBPQ_CLOSED: Status = 6;
/// An entry with the same priority and sequence is queued.
pub const SBPQ_DUPLICATE: Status = 7;
/// A pointer is NULL, or a flag, size or value is not allowed.
pub const SBPQ_INVALID_ARGUMENT: Status = -1;
/// An allocation failed. No entry or counter has changed.
pub const SBPQ_NO_MEMORY: Status = -2;
/// The call came from the predicate of sbpq_remove_if on the same queue.
pub const SBPQ_BUSY: Status = -3;

/// Names an entry for as long as it is queued. Never 0, and not a secret.
///
/// The id of an entry that has left gives SBPQ_NOT_FOUND. Only after 2^32 more pushes can it match
/// again, with a chance of 1 in 2^32, which is also the chance that another queue's id matches.
pub type Id = u64;

/// A copy of one entry. This struct will never grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Entry {
    /// Lower is better.
    pub priority: u64,
    /// Breaks ties: lower is better.
    pub sequence: u64,
    /// As it was pushed.
    pub payload: *mut c_void,
    /// 0 if the push did not ask for an id.
    pub id: Id,
    /// 0 after a plain push.
    pub tenant: u64,
    /// 1 after a plain push.
    pub weight: u64,
}

/// Why on_drop is called.
pub type DropReason = u32;
/// A better entry or a lowered limit took its place.
pub const SBPQ_DROP_EVICTED: DropReason = 1;
/// sbpq_cancel was called without `out`.
pub const SBPQ_DROP_CANCELLED: DropReason = 2;
/// The predicate of sbpq_remove_if chose it.
pub const SBPQ_DROP_REMOVED: DropReason = 3;
/// sbpq_clear or sbpq_free was called.
pub const SBPQ_DROP_CLEARED: DropReason = 4;

/// Releases a dropped payload. The C library's `free` can be passed.
pub type Destructor = Option<unsafe extern "C" fn(payload: *mut c_void)>;

/// Flag of sbpq_options: any thread may call the queue, and calls may wait.
pub const SBPQ_THREAD_SAFE: u32 = 1;
/// Flag of sbpq_options: a tenant at its quota may push an entry better than its own worst, which is
/// then evicted.
pub const SBPQ_QUOTA_EVICTS: u32 = 2;

/// How sbpq_new_with makes a queue. Zero it, then set struct_size and what you need.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Options {
    /// sizeof(sbpq_options).
    pub struct_size: u32,
    /// SBPQ_THREAD_SAFE and SBPQ_QUOTA_EVICTS, or 0.
    pub flags: u32,
    /// Called with each dropped payload, after on_drop.
    pub destructor: Destructor,
    /// Called with each dropped entry, which is valid until it returns.
    pub on_drop:
        Option<unsafe extern "C" fn(context: *mut c_void, entry: *const Entry, reason: DropReason)>,
    /// Wakes an event loop, and should do no more than that. It is called with the queue unlocked
    /// when a push or sbpq_reprioritize makes its entry the best, and by the first sbpq_close. It may
    /// be spurious. Entries that are merely left over do not call it, so pop until SBPQ_EMPTY, or
    /// wake the loop again yourself.
    pub on_ready: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Passed to on_drop and on_ready.
    pub context: *mut c_void,
    /// Gives all of the queue's memory, the handle too, aligned as by malloc, or NULL to fail. `size`
    /// is never 0. Set both hooks or neither. A queue never calls them from two threads at once, and
    /// they must not call the queue.
    pub allocate: Option<unsafe extern "C" fn(allocator: *mut c_void, size: usize) -> *mut c_void>,
    /// Takes back what allocate gave, with the size that was asked for.
    pub deallocate:
        Option<unsafe extern "C" fn(allocator: *mut c_void, memory: *mut c_void, size: usize)>,
    /// Passed to allocate and deallocate.
    pub allocator: *mut c_void,
}

/// Flag of sbpq_push_options: the entry takes the given sequence.
pub const SBPQ_AT_SEQUENCE: u32 = 0x10000;
/// Every sequence up to this one may be given to a push.
pub const SBPQ_MAX_SEQUENCE: u64 = 0x3FFF_FFFF_FFFF_FFFF;
/// A timeout that never ends.
pub const SBPQ_FOREVER: u64 = 0xFFFF_FFFF_FFFF_FFFF;

/// What a push can say beyond priority and payload. Zero it, then set struct_size and what you need.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct PushOptions {
    /// sizeof(sbpq_push_options).
    pub struct_size: u32,
    /// SBPQ_AT_SEQUENCE, or 0.
    pub flags: u32,
    /// Whose quota the entry counts against. Plain pushes are tenant 0's, which has a quota too.
    pub tenant: u64,
    /// What the entry counts against the maximum weight. 0 stands for 1.
    pub weight: u64,
    /// Must be 0 without SBPQ_AT_SEQUENCE. With it, pass a popped entry's sequence to put that entry
    /// back in its place, which is a new push and can be refused; or give every push a key of your
    /// own to break ties by. A value above SBPQ_MAX_SEQUENCE is invalid, unless the queue has held
    /// one at least as high. SBPQ_DUPLICATE if a queued entry has this priority and sequence.
    pub sequence: u64,
}

/// A queue's state and counters. Counters are never reset, and at every instant
/// admitted == len + popped + evicted + cancelled + removed + cleared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Stats {
    /// Set this to sizeof(sbpq_stats) before the call.
    pub struct_size: u32,
    /// 1 once the queue is closed, else 0.
    pub closed: u32,
    /// Entries queued.
    pub len: u64,
    /// The highest len so far.
    pub peak_len: u64,
    /// The limit on len.
    pub capacity: u64,
    /// The sum of the queued entries' weights.
    pub weight: u64,
    /// The limit on weight.
    pub max_weight: u64,
    /// Pushes that gave the queue an entry.
    pub admitted: u64,
    /// Pushes refused for lack of room.
    pub rejected_full: u64,
    /// Pushes refused for a quota.
    pub rejected_quota: u64,
    /// Entries handed back by any kind of pop.
    pub popped: u64,
    /// Entries evicted, also those that sbpq_push_displace handed back.
    pub evicted: u64,
    /// Entries taken by sbpq_cancel, whether handed back or dropped.
    pub cancelled: u64,
    /// Entries taken by sbpq_remove_if.
    pub removed: u64,
    /// Entries taken by sbpq_clear.
    pub cleared: u64,
    /// Calls of sbpq_reprioritize that changed a priority.
    pub reprioritized: u64,
    /// Bytes that the queue now holds from its allocator.
    pub memory_bytes: u64,
}

/// One tenant's share of sbpq_stats.
///
/// Tenant 0 is always known. Any other is forgotten, with its counters, when a call leaves it with
/// neither entries nor a quota of its own, so one-off tenants use no lasting memory. Give a tenant a
/// quota to keep its counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct TenantStats {
    /// Set this to sizeof(sbpq_tenant_stats) before the call.
    pub struct_size: u32,
    /// 1 if the quota comes from sbpq_set_quota, 0 if it is the default.
    pub has_own_quota: u32,
    /// The tenant's entries.
    pub len: u64,
    /// The limit on len.
    pub quota: u64,
    /// The sum of their weights.
    pub weight: u64,
    /// The tenant's pushes that gave the queue an entry.
    pub admitted: u64,
    /// Its pushes refused for lack of room.
    pub rejected_full: u64,
    /// Its pushes refused for its quota.
    pub rejected_quota: u64,
    /// Its entries evicted.
    pub evicted: u64,
}
