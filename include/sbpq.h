/* sbpq: a stable bounded priority queue. This header needs C99 or C++11, or later.
 * It is generated from the Rust source by `make header`.
 *
 * Order
 *   The best entry has the lowest priority, and among equals the lowest sequence. Any uint64_t is a
 *   priority. An entry's sequence is above all that the queue has ever held, though not always by
 *   one, so ties leave first in, first out. A push may name a sequence of its own instead.
 *
 * Admission
 *   An entry that fits is admitted. Otherwise entries worse than it are evicted, worst first, until
 *   it fits. If those would not be enough, it is refused and none is evicted.
 *
 * Ownership
 *   The queue owns a payload from a push that gives SBPQ_OK. After any other status the payload is
 *   still the caller's, and no entry has changed but by expiring. An owned payload leaves exactly
 *   once. Either it is handed back, by a pop, sbpq_cancel or sbpq_push_displace, or it is dropped:
 *   on_drop is called, then the destructor, each if set. The queue never reads through a payload, so
 *   NULL and integers will do, and are dropped like the rest. A payload seen by a peek, sbpq_get,
 *   sbpq_find or sbpq_list is on loan until its entry leaves, which another thread may bring about
 *   at once.
 *
 * Callbacks
 *   A call first takes out all the entries that it drops, at one instant, and writes its outputs.
 *   Then it drops them, on its own thread, with the queue consistent and unlocked: first the expired,
 *   then the one it replaced, then those evicted for a quota, then those evicted for room. on_drop,
 *   on_ready and the destructor may make any call on the queue but sbpq_free. So they can nest, and
 *   on a thread-safe queue several threads can be in them. They should not wait. No callback may
 *   throw or longjmp.
 *
 * Errors
 *   SBPQ_INVALID_ARGUMENT answers a NULL queue, an unknown flag, and any NULL pointer that is not
 *   said to be allowed; an array of length 0 may be NULL. Outputs are written only with SBPQ_OK,
 *   but `count` and `admitted` are right after any status other than SBPQ_INVALID_ARGUMENT.
 *   SBPQ_NO_MEMORY comes only from making a queue, pushes, changes of priority, sbpq_remove_if,
 *   sbpq_remove_tenant, sbpq_reserve, and setting a tenant's quota, weight quota or share. Other
 *   calls, pops among them, may call the allocator, but never fail because of it.
 *
 *   No value of an argument makes the library abort. It prints a message and aborts if it finds its
 *   own structure broken, or notices overlapping calls on a queue without SBPQ_THREAD_SAFE, or a call
 *   on a freed queue. Those two are undefined behaviour, and it does not always notice.
 *
 * Quotas
 *   A push gets SBPQ_OVER_QUOTA if its tenant is at or over its quota of entries, or if the entry
 *   would take the tenant's weight over its weight quota. With SBPQ_QUOTA_EVICTS the tenant's own
 *   entries that are worse than the new one are evicted instead, worst first: one for the quota of
 *   entries, and as many as it takes for the weight quota. If those would not be enough, or the quota
 *   is 0, the push is still refused and none is evicted.
 *
 * Replacing
 *   The predecessor of a push is the entry whose id is in `replaces`, or, with SBPQ_KEYED, the entry
 *   that has the same key. A push that may replace it is judged with the predecessor's room and quota
 *   free. If it gets in, the predecessor is dropped with SBPQ_DROP_REPLACED; if it is refused, the
 *   predecessor stays. The new entry has only what its own push gives it: it does not inherit the id,
 *   key, tenant, weight or expiry, and the sequence only with SBPQ_KEEP_SEQUENCE.
 *
 * Time
 *   A queue's clock counts monotonic nanoseconds, which on Linux are those of CLOCK_MONOTONIC. With
 *   SBPQ_MANUAL_CLOCK it is a number of yours, in any unit, from 0 up. Timeouts are real nanoseconds
 *   on either. No clock is read unless an expiry, SBPQ_DUE or a timeout calls for it.
 *
 *   An entry has expired when the clock is at or past its `expires`. Pushes, pops, sbpq_screen,
 *   sbpq_expire, sbpq_set_time, sbpq_set_capacity and sbpq_set_max_weight begin by taking out every
 *   such entry, and drop them with SBPQ_DROP_EXPIRED, earliest first, with ties in no promised order.
 *   They do so even if they then fail, unless with SBPQ_INVALID_ARGUMENT or SBPQ_BUSY, and a call
 *   that waits does so before it sleeps. So an expired entry is never popped, and never keeps a push
 *   out. Until one of those calls comes, the others still see and count it; for prompt drops on an
 *   idle queue, see sbpq_expire.
 *
 * Fair evictions
 *   With SBPQ_FAIR_EVICTS a tenant may fill room that others leave unused, and is the first to lose
 *   it. A tenant's load is what it holds divided by its share, with no rounding: it holds entries
 *   while the queue is over its capacity, and weight after that. When a push or a lowered limit needs
 *   room, the most loaded tenant loses its worst entry, again and again, and they are dropped in that
 *   order. Between equal loads the worse entry goes. Loads include the new entry, and not those that
 *   it replaces or evicts for a quota. If the turn would come to the new entry, it gets SBPQ_FULL
 *   and none is evicted.
 *
 * Fair pops
 *   With SBPQ_FAIR_POPS the weight popped is divided among the tenants that have entries, by their
 *   shares, and priority decides only within a tenant. This holds for sbpq_pop, sbpq_pop_wait,
 *   sbpq_pop_many, sbpq_pop_with without SBPQ_DUE, and what sbpq_peek shows. Other calls go by
 *   priority and take nobody's turn. It does not stop a flood from evicting a quiet tenant's
 *   entries: for that, add SBPQ_FAIR_EVICTS or a quota.
 *
 *   The method is weighted fair queueing, on 128-bit integers that begin at 0: a `start` for each
 *   known tenant, and one `mark`. With cost(weight, share) = weight * 2^32 / share, rounded down:
 *     - A push that is admitted for a tenant that had no entries, before it replaced or evicted any,
 *       sets start = max(start, mark).
 *     - A pop serves the tenant with the lowest finish = start + cost(its best entry's weight, its
 *       share), or on a tie the one whose best entry is better, and sets start = max(finish, mark).
 *     - It then adds cost(that weight, the total share of the tenants that had entries) to the mark,
 *       and clamps the mark between that tenant's old and new start.
 *
 * Threads
 *   A queue made with SBPQ_THREAD_SAFE takes calls from any threads, and each takes effect at one
 *   instant. Calls on any other queue must not overlap, unless they all take it as const. The
 *   library starts no thread. No call is safe in a signal handler.
 *
 *   After fork, the child may make new queues as far as it may call malloc. It may use its copy of a
 *   queue if no other thread was in a call on it, waiting included, when the process forked.
 *   Otherwise it must leave that copy alone, and not even free it.
 *
 * Waiting
 *   A timeout is in nanoseconds from now, on the monotonic clock. 0 never blocks, and is the only
 *   valid one without SBPQ_THREAD_SAFE; SBPQ_FOREVER never runs out. A signal does not end a wait,
 *   and a wait is not a cancellation point: end it with sbpq_close or a timeout.
 *
 *   Waiting pushes form a line, and are admitted first come, first served, as soon as there is room,
 *   whatever made it. Each new sbpq_push_wait goes to the back, even with timeout 0, so a heavy one
 *   holds up lighter ones, and timing out behind others counts as a refusal for room. But one that is
 *   held by its tenant's quota holds up only that tenant's, and one that replaces an entry and fits
 *   skips the line. Pushes that cannot wait are not in the line, and can take room ahead of it. Fair
 *   evictions make no room for a waiter. A waiter whose `expires` comes gives SBPQ_EXPIRED then.
 *
 *   Waiting pops are served in no promised order, and other pops can get ahead of them.
 *
 * Batches
 *   For all these rules, each item of sbpq_push_many or sbpq_push_batch is a call of its own.
 *
 * Memory and cost
 *   Capacity is only a limit. Memory grows with the most entries held or reserved at one time, the
 *   most pushes waiting and the tenants known, and not with the number of calls. Costs are for the
 *   worst case, with n entries queued, and no table is ever rebuilt in one call. On top of its own
 *   cost, a call pays O(log n) for each entry that has expired, O(log w) if w pushes wait, and a
 *   push and a wake-up for each waiter that it lets in. A push with a key also pays O(log w) for each
 *   waiter that has that key. With SBPQ_FAIR_EVICTS, the first call that limits the number of entries,
 *   and the first that limits their weight, each rank all t tenants, in O(t log t): set limits early.
 *
 *   Tenants and keys are found through a hash table, in O(1) on average. Each queue seeds its hash at
 *   random, which defeats a fixed list of colliding numbers. The hash is not cryptographic: a client
 *   who chooses the numbers and can time calls may find collisions, and slow the queue down. Pass
 *   such numbers through a keyed permutation, such as a block cipher, first.
 *
 * Later versions
 *   A struct that starts with struct_size may get more fields at its end. Set struct_size to its
 *   sizeof, and zero the fields that you do not use. The library leaves struct_size as it is, and
 *   rejects one above 4096 or below the size that the struct first had. It touches nothing past
 *   struct_size, and takes the fields that lie there for zero, so programs built with an older header
 *   keep working. Bytes past the fields that it knows must be zero in an input, and are zeroed in an
 *   output. Expect new statuses, flags and drop reasons.
 */

#ifndef SBPQ_H
#define SBPQ_H

#include <stddef.h>
#include <stdint.h>

// Major version of this header.
#define SBPQ_VERSION_MAJOR 0

// Minor version of this header.
#define SBPQ_VERSION_MINOR 2

// Patch version of this header.
#define SBPQ_VERSION_PATCH 0

// Flag of sbpq_options: any thread may call the queue, and calls may wait.
#define SBPQ_THREAD_SAFE 1

// Flag of sbpq_options: a tenant at a quota may evict its own worse entries. See "Quotas".
#define SBPQ_QUOTA_EVICTS 2

// Flag of sbpq_options: tenants take turns at pops. See "Fair pops".
#define SBPQ_FAIR_POPS 4

// Flag of sbpq_options: the tenant that holds the most gives up room first. See "Fair evictions".
#define SBPQ_FAIR_EVICTS 8

// Flag of sbpq_options: the queue's clock moves only by sbpq_set_time. See "Time".
#define SBPQ_MANUAL_CLOCK 16

// Flag of sbpq_push_options: the entry takes the given sequence.
#define SBPQ_AT_SEQUENCE 65536

// Flag of sbpq_push_options: the entry has `key`, and an id. If that key is queued and neither of the
// next two flags is set, the push gets SBPQ_DUPLICATE. See "Replacing".
#define SBPQ_KEYED 131072

// Flag of sbpq_push_options: replace the predecessor, if any. Setting `replaces` implies it.
#define SBPQ_REPLACE 262144

// Flag of sbpq_push_options: replace the predecessor only with a lower priority than it has, and else
// give SBPQ_DUPLICATE, with or without SBPQ_REPLACE. Also a flag of sbpq_reprioritize_with.
#define SBPQ_IF_BETTER 524288

// Flag of sbpq_push_options: inherit the sequence of the predecessor, if any. SBPQ_DUPLICATE if a
// third entry has it at the new priority. Not valid with SBPQ_AT_SEQUENCE. Also a flag of
// sbpq_reprioritize_with.
#define SBPQ_KEEP_SEQUENCE 1048576

// Every sequence up to this one may be given to a push.
#define SBPQ_MAX_SEQUENCE 4611686018427387903

// A timeout that never ends.
#define SBPQ_FOREVER 18446744073709551615ull

// Flag of sbpq_pop_options: read priorities as times on the queue's clock, and pop only those that it
// has reached.
#define SBPQ_DUE 16777216

// Flag of sbpq_batch: higher numbers are better.
#define SBPQ_HIGHEST_FIRST 268435456

// Type of sbpq_batch: uint64_t.
#define SBPQ_U64 0

// Type of sbpq_batch: int64_t.
#define SBPQ_I64 1

// Type of sbpq_batch: double.
#define SBPQ_F64 2

// Type of sbpq_batch: uint32_t.
#define SBPQ_U32 3

// Type of sbpq_batch: int32_t.
#define SBPQ_I32 4

// Type of sbpq_batch: float.
#define SBPQ_F32 5

// Unsafe also because they may need instructions of the queue's vector level.
typedef struct Entrances Entrances;

// A queue. Make one with sbpq_new or sbpq_new_with, and end it with sbpq_free.
typedef struct sbpq_queue sbpq_queue;

// The result of a call: 0 for success, above 0 for an ordinary outcome, below 0 for an error.
typedef int32_t sbpq_status;

// A column of numbers for sbpq_push_batch. Zero it, then set struct_size and what you need.
typedef struct sbpq_batch {
  // sizeof(sbpq_batch).
  uint32_t struct_size;
  // SBPQ_HIGHEST_FIRST, or 0.
  uint32_t flags;
  // One of the six types above.
  uint64_t type;
  // How many items there are.
  size_t length;
  // One number for each item, aligned as its type requires.
  const void *numbers;
  // One payload for each item, or NULL to number the items from first_payload on.
  void *const *payloads;
  // Without `payloads`, item i has the payload first_payload + i, which may wrap. Else must be 0.
  size_t first_payload;
  // Says who owns each item, as for sbpq_push_many, and may be NULL in the same cases.
  uint8_t *admitted;
} sbpq_batch;

// Names an entry for as long as it is queued. Never 0, and not a secret.
//
// The id of an entry that has left gives SBPQ_NOT_FOUND. Only after 2^32 more pushes can it match
// again, with a chance of 1 in 2^32, which is also the chance that another queue's id matches.
typedef uint64_t sbpq_id;

// A copy of one entry, without its key and its `expires`. This struct will never grow.
typedef struct sbpq_entry {
  // Lower is better.
  uint64_t priority;
  // Breaks ties: lower is better.
  uint64_t sequence;
  // As it was pushed.
  void *payload;
  // 0 if the push had no key and did not ask for an id.
  sbpq_id id;
  // 0 after a plain push.
  uint64_t tenant;
  // 1 after a plain push.
  uint64_t weight;
} sbpq_entry;

// Releases a dropped payload. The C library's `free` can be passed.
typedef void (*sbpq_destructor)(void *payload);

// Why on_drop is called.
typedef uint32_t sbpq_drop_reason;

// How sbpq_new_with makes a queue. Zero it, then set struct_size and what you need.
typedef struct sbpq_options {
  // sizeof(sbpq_options).
  uint32_t struct_size;
  // Any of the five flags above, or 0.
  uint32_t flags;
  // Called with each dropped payload, after on_drop.
  sbpq_destructor destructor;
  // Called with each dropped entry, which is valid until it returns.
  void (*on_drop)(void *context, const struct sbpq_entry *entry, sbpq_drop_reason reason);
  // Wakes an event loop, and should do no more than that. It is called with the queue unlocked
  // when a push or a change of priority makes its entry the best, when a push's `expires` is the
  // earliest, and by the first sbpq_close. It may be spurious. Entries that are merely left over
  // do not call it, so pop until SBPQ_EMPTY, or wake the loop again yourself.
  void (*on_ready)(void *context);
  // Passed to on_drop and on_ready.
  void *context;
  // Gives all of the queue's memory, the handle too, aligned as by malloc, or NULL to fail. `size`
  // is never 0. Set both hooks or neither. A queue never calls them from two threads at once, and
  // they must not call the queue.
  void *(*allocate)(void *allocator, size_t size);
  // Takes back what allocate gave, with the size that was asked for.
  void (*deallocate)(void *allocator, void *memory, size_t size);
  // Passed to allocate and deallocate.
  void *allocator;
} sbpq_options;

// Which entries sbpq_pop_with takes. Zero it, then set struct_size and what you need.
typedef struct sbpq_pop_options {
  // sizeof(sbpq_pop_options).
  uint32_t struct_size;
  // SBPQ_DUE, or 0.
  uint32_t flags;
  // A limit on the total weight of the entries popped; 0 for none.
  uint64_t max_weight;
  // How long the call may wait for its first entry. See "Waiting".
  uint64_t timeout_ns;
} sbpq_pop_options;

// What a push can say beyond priority and payload. Zero it, then set struct_size and what you need.
typedef struct sbpq_push_options {
  // sizeof(sbpq_push_options).
  uint32_t struct_size;
  // Any of the five flags above, or 0. The last three need SBPQ_KEYED or `replaces`.
  uint32_t flags;
  // Whose quotas the entry counts against. Plain pushes are tenant 0's, which has quotas too.
  uint64_t tenant;
  // What the entry counts against the maximum weight. 0 stands for 1.
  uint64_t weight;
  // Must be 0 without SBPQ_AT_SEQUENCE. With it, pass a popped entry's sequence to put that entry
  // back in its place, which is a new push and can be refused; or give every push a number of your
  // own to break ties by. A value above SBPQ_MAX_SEQUENCE is invalid, unless the queue has held
  // one at least as high. SBPQ_DUPLICATE if a queued entry has this priority and sequence.
  uint64_t sequence;
  // When the entry expires, on the queue's clock; 0 for never. See "Time".
  uint64_t expires;
  // Must be 0 without SBPQ_KEYED. With it, any value is a key.
  uint64_t key;
  // The entry to replace, or 0. SBPQ_NOT_FOUND if it has left. Must be 0 with SBPQ_KEYED.
  sbpq_id replaces;
} sbpq_push_options;

// What keeps a push waiting.
typedef uint32_t sbpq_obstacle;

// A queue's state and counters. Counters are never reset, and at every instant
// admitted == len + popped + evicted + cancelled + removed + cleared + expired + replaced.
typedef struct sbpq_stats {
  // Set this to sizeof(sbpq_stats) before the call.
  uint32_t struct_size;
  // 1 once the queue is closed, else 0.
  uint32_t closed;
  // Entries queued.
  uint64_t len;
  // The highest len so far.
  uint64_t peak_len;
  // The limit on len.
  uint64_t capacity;
  // The sum of the queued entries' weights.
  uint64_t weight;
  // The limit on weight.
  uint64_t max_weight;
  // Pushes that gave the queue an entry.
  uint64_t admitted;
  // Pushes refused for lack of room.
  uint64_t rejected_full;
  // Pushes refused for a quota.
  uint64_t rejected_quota;
  // Entries handed back by any kind of pop.
  uint64_t popped;
  // Entries evicted, also those that sbpq_push_displace handed back.
  uint64_t evicted;
  // Entries taken by sbpq_cancel, whether handed back or dropped.
  uint64_t cancelled;
  // Entries taken by sbpq_remove_if and sbpq_remove_tenant.
  uint64_t removed;
  // Entries taken by sbpq_clear.
  uint64_t cleared;
  // Calls of sbpq_reprioritize and sbpq_reprioritize_with that changed a priority.
  uint64_t reprioritized;
  // Bytes that the queue now holds from its allocator.
  uint64_t memory_bytes;
  // Entries that expired while queued.
  uint64_t expired;
  // Entries that a push replaced.
  uint64_t replaced;
  // Pushes refused with SBPQ_EXPIRED. No tenant counts them, or becomes known by them.
  uint64_t rejected_expired;
} sbpq_stats;

// One tenant's part of sbpq_stats.
//
// A tenant is known from its first setting, admission, or refusal for room or quota; if that refusal
// finds no memory for it, only the totals count it. It is idle while it has no entries, and no quota,
// weight quota or share of its own. Idle tenants keep their counters until sbpq_trim, or until more
// than 1,024 are idle: then any of them may be forgotten, and at most 4,096 are kept. Tenant 0 is
// always known.
typedef struct sbpq_tenant_stats {
  // Set this to sizeof(sbpq_tenant_stats) before the call.
  uint32_t struct_size;
  // 1 if the quota comes from sbpq_set_quota, 0 if it is the default.
  uint32_t has_own_quota;
  // The tenant's entries.
  uint64_t len;
  // The limit on len.
  uint64_t quota;
  // The sum of their weights.
  uint64_t weight;
  // The tenant's pushes that gave the queue an entry.
  uint64_t admitted;
  // Its pushes refused for lack of room.
  uint64_t rejected_full;
  // Its pushes refused for one of its quotas.
  uint64_t rejected_quota;
  // Its entries evicted.
  uint64_t evicted;
  // Its entries that expired while queued.
  uint64_t expired;
  // The limit on weight.
  uint64_t weight_quota;
  // 1 if that comes from sbpq_set_weight_quota, 0 if it is the default.
  uint32_t has_own_weight_quota;
  // From sbpq_set_share, or 1.
  uint32_t share;
} sbpq_tenant_stats;

// The call did what was asked.
#define SBPQ_OK 0

// There is no room, and evicting worse entries cannot make any.
#define SBPQ_FULL 1

// There is no entry to give.
#define SBPQ_EMPTY 2

// The tenant's quota, of entries or of weight, leaves no room for this entry.
#define SBPQ_OVER_QUOTA 3

// No queued entry has the id or the key.
#define SBPQ_NOT_FOUND 4

// The wait ran out of time.
#define SBPQ_TIMEOUT 5

// The queue is closed to pushes; from a pop or a peek, it also has no entry to give.
#define SBPQ_CLOSED 6

// An entry with this priority and sequence is queued, or one that the push may not replace.
#define SBPQ_DUPLICATE 7

// The clock has already reached the push's `expires`.
#define SBPQ_EXPIRED 8

// The next entry is heavier by itself than the pop's max_weight.
#define SBPQ_TOO_HEAVY 9

// A pointer is NULL, or a flag, size or value is not allowed.
#define SBPQ_INVALID_ARGUMENT -1

// An allocation failed. Expiry aside, no entry or counter has changed.
#define SBPQ_NO_MEMORY -2

// The call came from the predicate of sbpq_remove_if on the same queue.
#define SBPQ_BUSY -3

// A better entry or a lowered limit took its place.
#define SBPQ_DROP_EVICTED 1

// sbpq_cancel was called without `out`.
#define SBPQ_DROP_CANCELLED 2

// sbpq_remove_if or sbpq_remove_tenant took it.
#define SBPQ_DROP_REMOVED 3

// sbpq_clear or sbpq_free was called.
#define SBPQ_DROP_CLEARED 4

// The clock reached its `expires`.
#define SBPQ_DROP_EXPIRED 5

// A push replaced it.
#define SBPQ_DROP_REPLACED 6

// Neither room nor a quota is in the way.
#define SBPQ_OBSTACLE_NONE 0

// The capacity or the maximum weight is in the way, and no quota is.
#define SBPQ_OBSTACLE_ROOM 1

// One of the tenant's quotas is in the way.
#define SBPQ_OBSTACLE_QUOTA 2



#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Does what sbpq_push would with each of `length` items in turn, and refuses most hopeless ones a
// vector at a time.
//
// `admitted[i]` becomes 1 if the queue took item i, even if a later item evicted it, and 0 if the
// caller still owns it. The status does not say who owns what. `admitted` may be NULL only if the
// queue has no destructor and no on_drop.
//
// Refusals for room or quota leave the status SBPQ_OK, and so does an empty batch, even on a closed
// queue. SBPQ_CLOSED or SBPQ_NO_MEMORY stops the batch, and the items admitted until then stay.
// Callbacks run between items or after the last, and must leave the three arrays as they are. Other
// threads get the lock at least every 4,096 items.
//
// O(1) for each item that is refused for being no better than the worst, and O(log n) for each other.
sbpq_status sbpq_push_many(struct sbpq_queue *queue,
                           const uint64_t *priorities,
                           void *const *payloads,
                           size_t length,
                           uint8_t *admitted);

// sbpq_push_many for a column of integers or floats, which are filtered as they are, with no copy.
//
// An unsigned number is its own priority; a signed one is converted as by sbpq_priority_from_i64, and a
// float as by sbpq_priority_from_f64. SBPQ_HIGHEST_FIRST inverts (~) an integer's priority, and negates
// a float before it is converted, so that NaN stays last. A misaligned array is invalid.
//
// Statuses and costs are those of sbpq_push_many.
sbpq_status sbpq_push_batch(struct sbpq_queue *queue,
                            const struct sbpq_batch *batch);

// Takes out the entry with this id, and hands it back in `*out`, or drops it if `out` is NULL.
//
// SBPQ_NOT_FOUND says only that it has left: another thread may still be using or dropping its
// payload. O(log n), however many entries have its priority.
sbpq_status sbpq_cancel(struct sbpq_queue *queue, sbpq_id id, struct sbpq_entry *out);

// Moves the entry with this id behind all that have the new priority. It gets a new sequence, and
// keeps its id, tenant, weight, key and expiry. Nothing is evicted. If the priority is the one it has,
// nothing changes and nothing is counted.
//
// Can give SBPQ_NOT_FOUND and SBPQ_NO_MEMORY. O(log n).
sbpq_status sbpq_reprioritize(struct sbpq_queue *queue,
                              sbpq_id id,
                              uint64_t priority);

// sbpq_reprioritize with either or both of two flags. With SBPQ_IF_BETTER only a lower priority moves
// the entry; any other still gives SBPQ_OK. With SBPQ_KEEP_SEQUENCE the entry keeps its sequence, or
// stays where it is with SBPQ_DUPLICATE if another has that sequence at the new priority. O(log n).
sbpq_status sbpq_reprioritize_with(struct sbpq_queue *queue,
                                   sbpq_id id,
                                   uint64_t priority,
                                   uint32_t flags);

// Calls `predicate` once for each entry, and drops those for which it returns non-zero, neither in
// any promised order. `*count` says how many; `count` may be NULL.
//
// The predicate runs with the queue locked, and must not free the payload. From it, sbpq_len and
// sbpq_capacity answer as they did before this call, sbpq_now works, and any other valid call on this
// queue gives SBPQ_BUSY.
//
// Can give SBPQ_NO_MEMORY. O(n), and O(log n) for each entry dropped.
sbpq_status sbpq_remove_if(struct sbpq_queue *queue,
                           int32_t (*predicate)(void *context, const struct sbpq_entry *entry),
                           void *context,
                           size_t *count);

// Drops every entry of a tenant with SBPQ_DROP_REMOVED, in no promised order. Its quotas and share
// stay. `*count` says how many; `count` may be NULL.
//
// Can give SBPQ_NO_MEMORY. O(log n) for each entry dropped, and for tenant 0 also O(n).
sbpq_status sbpq_remove_tenant(struct sbpq_queue *queue, uint64_t tenant, size_t *count);

// The priority that sorts as this signed integer does. For highest first, push `~priority`. O(1).
uint64_t sbpq_priority_from_i64(int64_t value);

// Undoes sbpq_priority_from_i64. O(1).
int64_t sbpq_priority_to_i64(uint64_t priority);

// The priority that sorts as this double does. -0.0 ties with 0.0, and any NaN gives UINT64_MAX, the
// worst. For highest first, pass `-value`. O(1).
uint64_t sbpq_priority_from_f64(double value);

// Undoes sbpq_priority_from_f64. UINT64_MAX gives a NaN. O(1).
double sbpq_priority_to_f64(uint64_t priority);

// A short English text for any status. It is static, and never NULL. O(1).
const char *sbpq_status_message(sbpq_status status);

// The version of the library that is loaded, as a static "major.minor.patch". O(1).
const char *sbpq_version(void);

// The vector instructions in use, for diagnosis: a static "avx512", "avx2", "neon" or "portable".
//
// It is the best that the CPU has, unless the environment variable SBPQ_SIMD, which is read once,
// names a lower one. Any other value has no effect. O(1).
const char *sbpq_simd(void);

// Makes a queue for one thread at a time that keeps the best `capacity` entries. With 0 it refuses
// every push, and with SIZE_MAX it is unbounded. `destructor` may be NULL.
//
// Returns NULL only if memory has run out. O(1), whatever the capacity.
struct sbpq_queue *sbpq_new(size_t capacity, sbpq_destructor destructor);

// Makes a queue as sbpq_new does, with `options`, which may be NULL, and stores it in `*queue`.
//
// Can give SBPQ_NO_MEMORY. O(1).
sbpq_status sbpq_new_with(size_t capacity,
                          const struct sbpq_options *options,
                          struct sbpq_queue **queue);

// Drops all entries, best first, and frees the queue. The callbacks find it empty and closed, and
// on_ready is not called. Does nothing with NULL.
//
// Every other call on the queue must have returned: close it, join the threads, then free it. It
// costs what sbpq_clear does.
void sbpq_free(struct sbpq_queue *queue);

// Drops the entries that are queued at this instant, best first. Those that the callbacks push stay.
//
// O(n) for entries of tenant 0 without keys, expiry or fairness, and otherwise O(n log n).
sbpq_status sbpq_clear(struct sbpq_queue *queue);

// Ends pushes, which give SBPQ_CLOSED from now on, and wakes every waiter. Pops and peeks still give
// what is queued, and then SBPQ_CLOSED in place of SBPQ_EMPTY. Other calls work as before. Closing
// again does nothing. O(log w) for each of w waiters.
sbpq_status sbpq_close(struct sbpq_queue *queue);

// Sets the most entries that the queue holds, and evicts until it holds no more: worst first, or see
// "Fair evictions". With 0 it admits nothing. O(log n) for each entry evicted.
sbpq_status sbpq_set_capacity(struct sbpq_queue *queue,
                              size_t capacity);

// Sets the most that the entries weigh together, at first UINT64_MAX, and evicts as sbpq_set_capacity
// does until they weigh no more. With 0 the queue admits nothing. O(log n) for each entry evicted.
sbpq_status sbpq_set_max_weight(struct sbpq_queue *queue,
                                uint64_t max_weight);

// Sets the most entries, whatever their weight, of each tenant that has no quota of its own; at first
// SIZE_MAX. With 0 such tenants are refused. Lowering a quota evicts nothing. O(1), and O(log w) for
// each of w waiting pushes.
sbpq_status sbpq_set_default_quota(struct sbpq_queue *queue,
                                   size_t quota);

// Gives a tenant a quota of its own, which counts as the default one does. Can give SBPQ_NO_MEMORY.
// O(1).
sbpq_status sbpq_set_quota(struct sbpq_queue *queue, uint64_t tenant, size_t quota);

// Puts a tenant back on the default quota. SBPQ_OK also if it was on it. O(1).
sbpq_status sbpq_unset_quota(struct sbpq_queue *queue, uint64_t tenant);

// Sets the most that one tenant's entries weigh together, for each tenant that has no weight quota of
// its own; at first UINT64_MAX, for no limit. Otherwise as sbpq_set_default_quota, and at its cost.
sbpq_status sbpq_set_default_weight_quota(struct sbpq_queue *queue,
                                          uint64_t weight);

// Gives a tenant a weight quota of its own. Can give SBPQ_NO_MEMORY. O(1).
sbpq_status sbpq_set_weight_quota(struct sbpq_queue *queue, uint64_t tenant, uint64_t weight);

// Puts a tenant back on the default weight quota. SBPQ_OK also if it was on it. O(1).
sbpq_status sbpq_unset_weight_quota(struct sbpq_queue *queue, uint64_t tenant);

// Sets a tenant's share. Beside a tenant with share 1, one with share 3 has three times the weight
// popped under SBPQ_FAIR_POPS, and keeps three times the room under SBPQ_FAIR_EVICTS. Shares start at
// 1, which does not count as a share of its own, and cannot be 0. Nothing is evicted.
//
// Can give SBPQ_NO_MEMORY. O(log n).
sbpq_status sbpq_set_share(struct sbpq_queue *queue,
                           uint64_t tenant,
                           uint32_t share);

// Takes now the memory for `entries` entries of tenant 0 and weight 1, with or without ids, but with
// no key and no expiry: about 175 bytes each, since it must do for the worst pattern of calls. Pages
// are not touched until needed.
//
// Until sbpq_trim, no push, pop, cancel, reprioritize or clear of such entries calls the allocator,
// as long as the queue holds no more than that, those still to be dropped included, and no more than 32
// pushes wait at once.
//
// Gives SBPQ_NO_MEMORY if the number is too large. O(log entries).
sbpq_status sbpq_reserve(struct sbpq_queue *queue,
                         size_t entries);

// Gives spare memory back to the allocator, ends a reservation, and forgets idle tenants. It allocates
// nothing. Ids stay valid, so an entry that is not plain may keep some spare memory held.
//
// O(m log m), where m is the most entries held since the last trim.
sbpq_status sbpq_trim(struct sbpq_queue *queue);

// Copies the entry that sbpq_pop would take, unless it has expired by then, and leaves it queued. The
// statuses are those of sbpq_pop. O(log n).
sbpq_status sbpq_peek(const struct sbpq_queue *queue,
                      struct sbpq_entry *out);

// Copies the worst entry and leaves it queued, otherwise as sbpq_peek. O(log n).
sbpq_status sbpq_peek_worst(const struct sbpq_queue *queue, struct sbpq_entry *out);

// Copies the entry with this id and leaves it queued, or gives SBPQ_NOT_FOUND. O(1).
sbpq_status sbpq_get(const struct sbpq_queue *queue, sbpq_id id, struct sbpq_entry *out);

// Copies the entry with this key and leaves it queued, or gives SBPQ_NOT_FOUND. The copy has the id,
// for sbpq_cancel and sbpq_reprioritize. O(1) on average.
sbpq_status sbpq_find(const struct sbpq_queue *queue,
                      uint64_t key,
                      struct sbpq_entry *out);

// Copies up to `max` entries, best first, and leaves them queued. Gives SBPQ_OK even for none.
//
// It starts past the priority and sequence of `*after`, or at the best entry if `after` is NULL.
// `*after` need not be queued and may be in `out`, so pass the last entry of one page to get the
// next. O(log n) for each few dozen entries.
sbpq_status sbpq_list(const struct sbpq_queue *queue,
                      const struct sbpq_entry *after,
                      struct sbpq_entry *out,
                      size_t max,
                      size_t *count);

// Hands back the best entry, or with SBPQ_FAIR_POPS the one whose turn it is. Gives SBPQ_EMPTY if
// there is none, or SBPQ_CLOSED if the queue is also closed. O(log n).
sbpq_status sbpq_pop(struct sbpq_queue *queue, struct sbpq_entry *out);

// Hands back the worst entry, otherwise as sbpq_pop. O(log n).
sbpq_status sbpq_pop_worst(struct sbpq_queue *queue, struct sbpq_entry *out);

// Pops as sbpq_pop does, but waits up to `timeout_ns` for an entry, and then gives SBPQ_TIMEOUT. It
// never gives SBPQ_EMPTY. See "Waiting". O(log n).
sbpq_status sbpq_pop_wait(struct sbpq_queue *queue, struct sbpq_entry *out, uint64_t timeout_ns);

// Pops up to `max` entries whose priority is at most `limit`, best first: the timers that are due.
//
// Gives SBPQ_EMPTY if there is none, or SBPQ_CLOSED if the queue is closed and empty. After SBPQ_OK,
// `*count` is above 0 unless `max` is 0. All of them have left, so if handling one may cancel another,
// pop one at a time. O(log n) for each entry.
sbpq_status sbpq_pop_up_to(struct sbpq_queue *queue,
                           uint64_t limit,
                           struct sbpq_entry *out,
                           size_t max,
                           size_t *count);

// Pops the next `max` entries that sbpq_pop would, or as many as there are, at one instant. The status
// and `*count` are as for sbpq_pop_up_to. O(log n) for each entry.
sbpq_status sbpq_pop_many(struct sbpq_queue *queue,
                          struct sbpq_entry *out,
                          size_t max,
                          size_t *count);

// Pops between 1 and `max` entries at one instant, and can wait for the first. It stops short of an
// entry that is not due, with SBPQ_DUE, or that would take the total over max_weight. `max` must not be
// 0. `options` may be NULL.
//
// If it pops nothing, `*count` is 0 and the status is the first of these that applies:
// - SBPQ_TOO_HEAVY, without waiting: only its own weight keeps the next entry from being popped.
// - SBPQ_CLOSED, without waiting: the queue is closed. Entries that are not yet due may be left.
// - SBPQ_EMPTY: timeout_ns is 0.
// - SBPQ_TIMEOUT: timeout_ns has passed.
//
// With SBPQ_DUE it goes by priority even under SBPQ_FAIR_POPS, and wakes for whichever entry is due
// first, including those pushed or moved while it sleeps. O(log n) for each entry.
sbpq_status sbpq_pop_with(struct sbpq_queue *queue,
                          const struct sbpq_pop_options *options,
                          struct sbpq_entry *out,
                          size_t max,
                          size_t *count);

// Asks whether sbpq_push_with would admit an entry, for callers whose payloads are costly to make.
// `options` may be NULL.
//
// It drops what has expired. If the push would be refused, it gives that status and counts it as the
// push would have. SBPQ_OK admits, evicts and counts nothing, and holds no room: make the payload and
// push it, and check that push's status too. It costs what a refused push does.
sbpq_status sbpq_screen(struct sbpq_queue *queue,
                        uint64_t priority,
                        const struct sbpq_push_options *options);

// Says what sbpq_push_wait would meet if no other push were waiting, for bindings and event loops that
// keep their own line. It changes and counts nothing, and entries that have expired still take room,
// so call sbpq_expire first.
//
// SBPQ_OK: the entry fits now. SBPQ_TIMEOUT: it may fit later. Any other status is the one that the
// push would give at once. `*obstacle` says what is in the way, and `*replaces` becomes the id of the
// push's predecessor, or 0. Both are written after any status but SBPQ_INVALID_ARGUMENT. They and
// `options` may be NULL. O(log n).
sbpq_status sbpq_probe(const struct sbpq_queue *queue,
                       uint64_t priority,
                       const struct sbpq_push_options *options,
                       sbpq_obstacle *obstacle,
                       sbpq_id *replaces);

// Counts one rejection for a push that has waited in the caller's own line and given up, as
// sbpq_push_wait would: for a quota if one is in the way, else for room. `options` may be NULL. O(1).
sbpq_status sbpq_count_timeout(struct sbpq_queue *queue,
                               uint64_t priority,
                               const struct sbpq_push_options *options);

// Pushes a plain entry: tenant 0, weight 1, no id. If the queue is full, a better entry evicts the
// worst; an equal or worse one gets SBPQ_FULL.
//
// The queue owns the payload only after SBPQ_OK. Every push checks in this order:
// SBPQ_INVALID_ARGUMENT, SBPQ_CLOSED, SBPQ_EXPIRED, SBPQ_NOT_FOUND, SBPQ_DUPLICATE, SBPQ_OVER_QUOTA,
// SBPQ_FULL, SBPQ_NO_MEMORY. O(log n).
sbpq_status sbpq_push(struct sbpq_queue *queue,
                      uint64_t priority,
                      void *payload);

// Pushes with a tenant, a weight, a sequence, an expiry or a predecessor from `options`, and stores an
// id in `*id`. Either may be NULL, and the call is fastest if `options` is. The id is stored before
// another thread can see the entry, so it may be in the payload.
//
// See "Quotas", "Replacing" and "Time". O(log n) for the entry, and for each one that it evicts or has
// to weigh before a refusal.
sbpq_status sbpq_push_with(struct sbpq_queue *queue,
                           uint64_t priority,
                           void *payload,
                           const struct sbpq_push_options *options,
                           sbpq_id *id);

// Pushes as sbpq_push_with does, but waits in line for room and never evicts. See "Waiting".
//
// It returns once the entry is admitted; or with SBPQ_CLOSED, SBPQ_EXPIRED, SBPQ_NOT_FOUND or
// SBPQ_DUPLICATE, which are checked again at each try; or with SBPQ_OVER_QUOTA or SBPQ_FULL if even an
// empty queue would not take it. If `timeout_ns`, 0 included, runs out first it gives SBPQ_TIMEOUT, and
// counts a rejection: for a quota if one was in the way, else for room. The entry gets its sequence
// when it is admitted, and another thread may store `*id`.
//
// A place in line takes memory, so this can give SBPQ_NO_MEMORY before it waits; see sbpq_reserve.
// O(log n + log w), with w pushes waiting.
sbpq_status sbpq_push_wait(struct sbpq_queue *queue,
                           uint64_t priority,
                           void *payload,
                           const struct sbpq_push_options *options,
                           sbpq_id *id,
                           uint64_t timeout_ns);

// Pushes as sbpq_push does, but hands an evicted entry back in `*evicted` and does not drop it.
// `*count` says whether there was one: 1 or 0. This spares other languages a callback.
//
// If a weight quota makes it evict several, the first is handed back and the rest are dropped, as are
// entries that have expired. O(log n).
sbpq_status sbpq_push_displace(struct sbpq_queue *queue,
                               uint64_t priority,
                               void *payload,
                               struct sbpq_entry *evicted,
                               size_t *count);

// The number of queued entries, or 0 for NULL. O(1).
size_t sbpq_len(const struct sbpq_queue *queue);

// The most entries that the queue holds, or 0 for NULL. O(1).
size_t sbpq_capacity(const struct sbpq_queue *queue);

// Fills `*stats`, whose struct_size must be set, with the values of one instant. O(1).
sbpq_status sbpq_get_stats(const struct sbpq_queue *queue, struct sbpq_stats *stats);

// Fills `*stats`, whose struct_size must be set, for one tenant. One that the queue does not know has
// zeros, the default quotas and share 1. O(1).
sbpq_status sbpq_get_tenant_stats(const struct sbpq_queue *queue,
                                  uint64_t tenant,
                                  struct sbpq_tenant_stats *stats);

// Copies the numbers of up to `max` known tenants to `out`, in no promised order, and stores in
// `*total` how many are known. O(t), where t is the most tenants known at once.
sbpq_status sbpq_list_tenants(const struct sbpq_queue *queue,
                              uint64_t *out,
                              size_t max,
                              size_t *total);

// The time on the queue's clock, or on the monotonic clock if `queue` is NULL. See "Time". O(1).
uint64_t sbpq_now(const struct sbpq_queue *queue);

// Moves the clock of a queue with SBPQ_MANUAL_CLOCK forward to `now`; an earlier time does not move it
// back. Then it drops the entries that have expired, and wakes whoever can go on. It works on a closed
// queue, and is invalid on the monotonic clock. O(log n) for each entry dropped.
sbpq_status sbpq_set_time(struct sbpq_queue *queue,
                          uint64_t now);

// Drops the entries that have expired, also on a closed queue, and stores their number in `*count`.
// `*next` becomes the time when the next one will, or 0 if none will: set an event loop's timer to it,
// and call this again after on_ready. Either may be NULL. O(log n) for each entry dropped.
sbpq_status sbpq_expire(struct sbpq_queue *queue,
                        size_t *count,
                        uint64_t *next);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SBPQ_H */
