//! The types and constants of the C interface, which every layer may name. The doc comments become
//! the header's. Constants are literals, because cbindgen copies expressions as C `int`s.

use std::ffi::c_void;

/// Major version of this header.
pub const SBPQ_VERSION_MAJOR: u32 = 0;
/// Minor version of this header.
pub const SBPQ_VERSION_MINOR: u32 = 2;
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
/// The tenant's quota, of entries or of weight, leaves no room for this entry.
pub const SBPQ_OVER_QUOTA: Status = 3;
/// No queued entry has the id or the key.
pub const SBPQ_NOT_FOUND: Status = 4;
/// The wait ran out of time.
pub const SBPQ_TIMEOUT: Status = 5;
/// The queue is closed to pushes; from a pop or a peek, it also has no entry to give.
pub const SBPQ_CLOSED: Status = 6;
/// An entry with this priority and sequence is queued, or one that the push may not replace.
pub const SBPQ_DUPLICATE: Status = 7;
/// The clock has already reached the push's `expires`.
pub const SBPQ_EXPIRED: Status = 8;
/// The next entry is heavier by itself than the pop's max_weight.
pub const SBPQ_TOO_HEAVY: Status = 9;
/// A pointer is NULL, or a flag, size or value is not allowed.
pub const SBPQ_INVALID_ARGUMENT: Status = -1;
/// An allocation failed. Expiry aside, no entry or counter has changed.
pub const SBPQ_NO_MEMORY: Status = -2;
/// The call came from the predicate of sbpq_remove_if on the same queue.
pub const SBPQ_BUSY: Status = -3;

/// Names an entry for as long as it is queued. Never 0, and not a secret.
///
/// The id of an entry that has left gives SBPQ_NOT_FOUND. Only after 2^32 more pushes can it match
/// again, with a chance of 1 in 2^32, which is also the chance that another queue's id matches.
pub type Id = u64;

/// A copy of one entry, without its key and its `expires`. This struct will never grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Entry {
    /// Lower is better.
    pub priority: u64,
    /// Breaks ties: lower is better.
    pub sequence: u64,
    /// As it was pushed.
    pub payload: *mut c_void,
    /// 0 if the push had no key and did not ask for an id.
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
/// sbpq_remove_if or sbpq_remove_tenant took it.
pub const SBPQ_DROP_REMOVED: DropReason = 3;
/// sbpq_clear or sbpq_free was called.
pub const SBPQ_DROP_CLEARED: DropReason = 4;
/// The clock reached its `expires`.
pub const SBPQ_DROP_EXPIRED: DropReason = 5;
/// A push replaced it.
pub const SBPQ_DROP_REPLACED: DropReason = 6;

/// Releases a dropped payload. The C library's `free` can be passed.
pub type Destructor = Option<unsafe extern "C" fn(payload: *mut c_void)>;

/// Flag of sbpq_options: any thread may call the queue, and calls may wait.
pub const SBPQ_THREAD_SAFE: u32 = 1;
/// Flag of sbpq_options: a tenant at a quota may evict its own worse entries. See "Quotas".
pub const SBPQ_QUOTA_EVICTS: u32 = 2;
/// Flag of sbpq_options: tenants take turns at pops. See "Fair pops".
pub const SBPQ_FAIR_POPS: u32 = 4;
/// Flag of sbpq_options: the tenant that holds the most gives up room first. See "Fair evictions".
pub const SBPQ_FAIR_EVICTS: u32 = 8;
/// Flag of sbpq_options: the queue's clock moves only by sbpq_set_time. See "Time".
pub const SBPQ_MANUAL_CLOCK: u32 = 16;

/// How sbpq_new_with makes a queue. Zero it, then set struct_size and what you need.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Options {
    /// sizeof(sbpq_options).
    pub struct_size: u32,
    /// Any of the five flags above, or 0.
    pub flags: u32,
    /// Called with each dropped payload, after on_drop.
    pub destructor: Destructor,
    /// Called with each dropped entry, which is valid until it returns.
    pub on_drop:
        Option<unsafe extern "C" fn(context: *mut c_void, entry: *const Entry, reason: DropReason)>,
    /// Wakes an event loop, and should do no more than that. It is called with the queue unlocked
    /// when a push or a change of priority makes its entry the best, when a push's `expires` is the
    /// earliest, and by the first sbpq_close. It may be spurious. Entries that are merely left over
    /// do not call it, so pop until SBPQ_EMPTY, or wake the loop again yourself.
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
/// Flag of sbpq_push_options: the entry has `key`, and an id. If that key is queued and neither of the
/// next two flags is set, the push gets SBPQ_DUPLICATE. See "Replacing".
pub const SBPQ_KEYED: u32 = 0x20000;
/// Flag of sbpq_push_options: replace the predecessor, if any. Setting `replaces` implies it.
pub const SBPQ_REPLACE: u32 = 0x40000;
/// Flag of sbpq_push_options: replace the predecessor only with a lower priority than it has, and else
/// give SBPQ_DUPLICATE, with or without SBPQ_REPLACE. Also a flag of sbpq_reprioritize_with.
pub const SBPQ_IF_BETTER: u32 = 0x80000;
/// Flag of sbpq_push_options: inherit the sequence of the predecessor, if any. SBPQ_DUPLICATE if a
/// third entry has it at the new priority. Not valid with SBPQ_AT_SEQUENCE. Also a flag of
/// sbpq_reprioritize_with.
pub const SBPQ_KEEP_SEQUENCE: u32 = 0x10_0000;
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
    /// Any of the five flags above, or 0. The last three need SBPQ_KEYED or `replaces`.
    pub flags: u32,
    /// Whose quotas the entry counts against. Plain pushes are tenant 0's, which has quotas too.
    pub tenant: u64,
    /// What the entry counts against the maximum weight. 0 stands for 1.
    pub weight: u64,
    /// Must be 0 without SBPQ_AT_SEQUENCE. With it, pass a popped entry's sequence to put that entry
    /// back in its place, which is a new push and can be refused; or give every push a number of your
    /// own to break ties by. A value above SBPQ_MAX_SEQUENCE is invalid, unless the queue has held
    /// one at least as high. SBPQ_DUPLICATE if a queued entry has this priority and sequence.
    pub sequence: u64,
    /// When the entry expires, on the queue's clock; 0 for never. See "Time".
    pub expires: u64,
    /// Must be 0 without SBPQ_KEYED. With it, any value is a key.
    pub key: u64,
    /// The entry to replace, or 0. SBPQ_NOT_FOUND if it has left. Must be 0 with SBPQ_KEYED.
    pub replaces: Id,
}

/// What keeps a push waiting.
pub type Obstacle = u32;
/// Neither room nor a quota is in the way.
pub const SBPQ_OBSTACLE_NONE: Obstacle = 0;
/// The capacity or the maximum weight is in the way, and no quota is.
pub const SBPQ_OBSTACLE_ROOM: Obstacle = 1;
/// One of the tenant's quotas is in the way.
pub const SBPQ_OBSTACLE_QUOTA: Obstacle = 2;

/// Flag of sbpq_pop_options: read priorities as times on the queue's clock, and pop only those that it
/// has reached.
pub const SBPQ_DUE: u32 = 0x100_0000;

/// Which entries sbpq_pop_with takes. Zero it, then set struct_size and what you need.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct PopOptions {
    /// sizeof(sbpq_pop_options).
    pub struct_size: u32,
    /// SBPQ_DUE, or 0.
    pub flags: u32,
    /// A limit on the total weight of the entries popped; 0 for none.
    pub max_weight: u64,
    /// How long the call may wait for its first entry. See "Waiting".
    pub timeout_ns: u64,
}

/// Flag of sbpq_batch: higher numbers are better.
pub const SBPQ_HIGHEST_FIRST: u32 = 0x1000_0000;
/// Type of sbpq_batch: uint64_t.
pub const SBPQ_U64: u64 = 0;
/// Type of sbpq_batch: int64_t.
pub const SBPQ_I64: u64 = 1;
/// Type of sbpq_batch: double.
pub const SBPQ_F64: u64 = 2;
/// Type of sbpq_batch: uint32_t.
pub const SBPQ_U32: u64 = 3;
/// Type of sbpq_batch: int32_t.
pub const SBPQ_I32: u64 = 4;
/// Type of sbpq_batch: float.
pub const SBPQ_F32: u64 = 5;

/// A column of numbers for sbpq_push_batch. Zero it, then set struct_size and what you need.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Batch {
    /// sizeof(sbpq_batch).
    pub struct_size: u32,
    /// SBPQ_HIGHEST_FIRST, or 0.
    pub flags: u32,
    /// One of the six types above.
    pub r#type: u64,
    /// How many items there are.
    pub length: usize,
    /// One number for each item, aligned as its type requires.
    pub numbers: *const c_void,
    /// One payload for each item, or NULL to number the items from first_payload on.
    pub payloads: *const *mut c_void,
    /// Without `payloads`, item i has the payload first_payload + i, which may wrap. Else must be 0.
    pub first_payload: usize,
    /// Says who owns each item, as for sbpq_push_many, and may be NULL in the same cases.
    pub admitted: *mut u8,
}

/// A queue's state and counters. Counters are never reset, and at every instant
/// admitted == len + popped + evicted + cancelled + removed + cleared + expired + replaced.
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
    /// Entries taken by sbpq_remove_if and sbpq_remove_tenant.
    pub removed: u64,
    /// Entries taken by sbpq_clear.
    pub cleared: u64,
    /// Calls of sbpq_reprioritize and sbpq_reprioritize_with that changed a priority.
    pub reprioritized: u64,
    /// Bytes that the queue now holds from its allocator.
    pub memory_bytes: u64,
    /// Entries that expired while queued.
    pub expired: u64,
    /// Entries that a push replaced.
    pub replaced: u64,
    /// Pushes refused with SBPQ_EXPIRED. No tenant counts them, or becomes known by them.
    pub rejected_expired: u64,
}

/// One tenant's part of sbpq_stats.
///
/// A tenant is known from its first setting, admission, or refusal for room or quota; if that refusal
/// finds no memory for it, only the totals count it. It is idle while it has no entries, and no quota,
/// weight quota or share of its own. Idle tenants keep their counters until sbpq_trim, or until more
/// than 1,024 are idle: then any of them may be forgotten, and at most 4,096 are kept. Tenant 0 is
/// always known.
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
    /// Its pushes refused for one of its quotas.
    pub rejected_quota: u64,
    /// Its entries evicted.
    pub evicted: u64,
    /// Its entries that expired while queued.
    pub expired: u64,
    /// The limit on weight.
    pub weight_quota: u64,
    /// 1 if that comes from sbpq_set_weight_quota, 0 if it is the default.
    pub has_own_weight_quota: u32,
    /// From sbpq_set_share, or 1.
    pub share: u32,
}
