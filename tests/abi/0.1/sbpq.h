/* sbpq: a stable bounded priority queue. Generated from the Rust source by `make header`.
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
 *   still the caller's, and no entry has changed. An owned payload leaves exactly once. Either it is
 *   handed back, by a pop, sbpq_cancel or sbpq_push_displace, or it is dropped: on_drop is called,
 *   then the destructor, each if set. The queue never reads through a payload, so NULL and integers
 *   will do, and are dropped like the rest. A payload seen by a peek, sbpq_get or sbpq_list is on
 *   loan until its entry leaves, which another thread may bring about at once.
 *
 * Callbacks
 *   A call first takes out all the entries that it drops, at one instant, and writes its outputs.
 *   Then it drops them, on its own thread, with the queue consistent and unlocked. Evicted entries
 *   are dropped worst first, after the one evicted for a quota, if any. on_drop, on_ready and the
 *   destructor may make any call on the queue but sbpq_free. So they can nest, and on a thread-safe
 *   queue several threads can be in them. They should not wait. No callback may throw or longjmp.
 *
 * Errors
 *   SBPQ_INVALID_ARGUMENT answers a NULL queue, an unknown flag, and any NULL pointer that is not
 *   said to be allowed; an array of length 0 may be NULL. Outputs are written only with SBPQ_OK,
 *   but `count` and `admitted` are right after any status other than SBPQ_INVALID_ARGUMENT.
 *   SBPQ_NO_MEMORY comes only from making a queue, pushes, sbpq_reprioritize, sbpq_remove_if,
 *   sbpq_set_quota and sbpq_reserve, and changes no entry or counter. No argument makes the library
 *   abort. If it ever finds its own structure broken, it prints a message and aborts.
 *
 * Threads
 *   A queue made with SBPQ_THREAD_SAFE takes calls from any threads, and each takes effect at one
 *   instant. Calls on any other queue must not overlap, unless they all take it as const. The
 *   library starts no thread.
 *
 * Waiting
 *   A timeout is in nanoseconds from now, on the monotonic clock. 0 never blocks, and is the only
 *   valid one without SBPQ_THREAD_SAFE; SBPQ_FOREVER never runs out. Waiters go on in no promised
 *   order, and other calls can get ahead of them, but none is held up by another that is stuck.
 *
 * Batches
 *   For all these rules, each item of sbpq_push_many is a call of its own.
 *
 * Memory and cost
 *   Capacity is only a limit. Memory grows with the most entries held or reserved at one time and
 *   with the quotas set, and not with the number of calls. Costs are for the worst case, with n
 *   entries queued; finding a tenant, by a hash with a secret key, is O(1) on average.
 *
 * Later versions
 *   A struct that starts with struct_size may get more fields at its end. Set struct_size to its
 *   sizeof, and zero the fields that you do not use. The library leaves struct_size as it is, and
 *   rejects one above 4096 or below the size in version 0.1. Bytes past the fields that it knows
 *   must be zero in an input, and are zeroed in an output. Expect new statuses, flags and drop
 *   reasons.
 */

#ifndef SBPQ_H
#define SBPQ_H

#include <stddef.h>
#include <stdint.h>

// Major version of this header.
#define SBPQ_VERSION_MAJOR 0

// Minor version of this header.
#define SBPQ_VERSION_MINOR 1

// Patch version of this header.
#define SBPQ_VERSION_PATCH 0

// Flag of sbpq_options: any thread may call the queue, and calls may wait.
#define SBPQ_THREAD_SAFE 1

// Flag of sbpq_options: a tenant at its quota may push an entry better than its own worst, which is
// then evicted.
#define SBPQ_QUOTA_EVICTS 2

// Flag of sbpq_push_options: the entry takes the given sequence.
#define SBPQ_AT_SEQUENCE 65536

// Every sequence up to this one may be given to a push.
#define SBPQ_MAX_SEQUENCE 4611686018427387903

// A timeout that never ends.
#define SBPQ_FOREVER 18446744073709551615ull

// A queue. Make one with sbpq_new or sbpq_new_with, and end it with sbpq_free.
typedef struct sbpq_queue sbpq_queue;

// The result of a call: 0 for success, above 0 for an ordinary outcome, below 0 for an error.
typedef int32_t sbpq_status;

// Names an entry for as long as it is queued. Never 0, and not a secret.
//
// The id of an entry that has left gives SBPQ_NOT_FOUND. Only after 2^32 more pushes can it match
// again, with a chance of 1 in 2^32, which is also the chance that another queue's id matches.
typedef uint64_t sbpq_id;

// A copy of one entry. This struct will never grow.
typedef struct sbpq_entry {
  // Lower is better.
  uint64_t priority;
  // Breaks ties: lower is better.
  uint64_t sequence;
  // As it was pushed.
  void *payload;
  // 0 if the push did not ask for an id.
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
  // SBPQ_THREAD_SAFE and SBPQ_QUOTA_EVICTS, or 0.
  uint32_t flags;
  // Called with each dropped payload, after on_drop.
  sbpq_destructor destructor;
  // Called with each dropped entry, which is valid until it returns.
  void (*on_drop)(void *context, const struct sbpq_entry *entry, sbpq_drop_reason reason);
  // Wakes an event loop, and should do no more than that. It is called with the queue unlocked
  // when a push or sbpq_reprioritize makes its entry the best, and by the first sbpq_close. It may
  // be spurious. Entries that are merely left over do not call it, so pop until SBPQ_EMPTY, or
  // wake the loop again yourself.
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

// What a push can say beyond priority and payload. Zero it, then set struct_size and what you need.
typedef struct sbpq_push_options {
  // sizeof(sbpq_push_options).
  uint32_t struct_size;
  // SBPQ_AT_SEQUENCE, or 0.
  uint32_t flags;
  // Whose quota the entry counts against. Plain pushes are tenant 0's, which has a quota too.
  uint64_t tenant;
  // What the entry counts against the maximum weight. 0 stands for 1.
  uint64_t weight;
  // Must be 0 without SBPQ_AT_SEQUENCE. With it, pass a popped entry's sequence to put that entry
  // back in its place, which is a new push and can be refused; or give every push a key of your
  // own to break ties by. A value above SBPQ_MAX_SEQUENCE is invalid, unless the queue has held
  // one at least as high. SBPQ_DUPLICATE if a queued entry has this priority and sequence.
  uint64_t sequence;
} sbpq_push_options;

// A queue's state and counters. Counters are never reset, and at every instant
// admitted == len + popped + evicted + cancelled + removed + cleared.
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
  // Entries taken by sbpq_remove_if.
  uint64_t removed;
  // Entries taken by sbpq_clear.
  uint64_t cleared;
  // Calls of sbpq_reprioritize that changed a priority.
  uint64_t reprioritized;
  // Bytes that the queue now holds from its allocator.
  uint64_t memory_bytes;
} sbpq_stats;

// One tenant's share of sbpq_stats.
//
// Tenant 0 is always known. Any other is forgotten, with its counters, when a call leaves it with
// neither entries nor a quota of its own, so one-off tenants use no lasting memory. Give a tenant a
// quota to keep its counters.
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
  // Its pushes refused for its quota.
  uint64_t rejected_quota;
  // Its entries evicted.
  uint64_t evicted;
} sbpq_tenant_stats;

// The call did what was asked.
#define SBPQ_OK 0

// There is no room, and evicting worse entries cannot make any.
#define SBPQ_FULL 1

// There is no entry to give.
#define SBPQ_EMPTY 2

// The tenant has as many entries as its quota allows.
#define SBPQ_OVER_QUOTA 3

// No queued entry has the id.
#define SBPQ_NOT_FOUND 4

// The wait ran out of time.
#define SBPQ_TIMEOUT 5

// The queue is closed to pushes; from a pop or a peek, it is also empty.
#define SBPQ_CLOSED 6

// An entry with the same priority and sequence is queued.
#define SBPQ_DUPLICATE 7

// A pointer is NULL, or a flag, size or value is not allowed.
#define SBPQ_INVALID_ARGUMENT -1

// An allocation failed. No entry or counter has changed.
#define SBPQ_NO_MEMORY -2

// The call came from the predicate of sbpq_remove_if on the same queue.
#define SBPQ_BUSY -3

// A better entry or a lowered limit took its place.
#define SBPQ_DROP_EVICTED 1

// sbpq_cancel was called without `out`.
#define SBPQ_DROP_CANCELLED 2

// The predicate of sbpq_remove_if chose it.
#define SBPQ_DROP_REMOVED 3

// sbpq_clear or sbpq_free was called.
#define SBPQ_DROP_CLEARED 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Copies the entry with this id and leaves it queued, or gives SBPQ_NOT_FOUND. O(1).
sbpq_status sbpq_get(const struct sbpq_queue *queue, sbpq_id id, struct sbpq_entry *out);

// Takes out the entry with this id, and hands it back in `*out`, or drops it if `out` is NULL.
//
// SBPQ_NOT_FOUND says only that it has left: another thread may still be using or dropping its
// payload. O(log n), however many entries have its priority.
sbpq_status sbpq_cancel(struct sbpq_queue *queue, sbpq_id id, struct sbpq_entry *out);

// Moves the entry with this id behind all that have the new priority. It gets a new sequence, and
// keeps its id, tenant and weight. Nothing is evicted. If the priority is the one it has, nothing
// changes and nothing is counted.
//
// Can give SBPQ_NOT_FOUND and SBPQ_NO_MEMORY. O(log n).
sbpq_status sbpq_reprioritize(struct sbpq_queue *queue, sbpq_id id, uint64_t priority);

// Calls `predicate` once for each entry, and drops those for which it returns non-zero, neither in
// any promised order. `*count` says how many; `count` may be NULL.
//
// The predicate runs with the queue locked, and must not free the payload. From it, sbpq_len and
// sbpq_capacity answer as they did before this call, and any other valid call on this queue gives
// SBPQ_BUSY.
//
// Can give SBPQ_NO_MEMORY. O(n), and O(log n) for each entry dropped.
sbpq_status sbpq_remove_if(struct sbpq_queue *queue,
                           int32_t (*predicate)(void *context, const struct sbpq_entry *entry),
                           void *context,
                           size_t *count);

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
// Every other call on the queue must have returned: close it, join the threads, then free it. O(n).
void sbpq_free(struct sbpq_queue *queue);

// Drops the entries that are queued at this instant, best first. Those that the callbacks push stay.
//
// O(n), or O(n log n) with SBPQ_QUOTA_EVICTS.
sbpq_status sbpq_clear(struct sbpq_queue *queue);

// Ends pushes, which give SBPQ_CLOSED from now on, and wakes every waiter. Pops and peeks still give
// what is queued, and then SBPQ_CLOSED in place of SBPQ_EMPTY. Other calls work as before. Closing
// again does nothing. O(1) for each waiter.
sbpq_status sbpq_close(struct sbpq_queue *queue);

// Sets the most entries that the queue holds, and evicts, worst first, until it holds no more. With
// 0 it admits nothing. O(log n) for each entry evicted.
sbpq_status sbpq_set_capacity(struct sbpq_queue *queue, size_t capacity);

// Sets the most that the entries weigh together, at first UINT64_MAX, and evicts, worst first, until
// they weigh no more. With 0 the queue admits nothing. O(log n) for each entry evicted.
sbpq_status sbpq_set_max_weight(struct sbpq_queue *queue,
                                uint64_t max_weight);

// Sets the most entries, whatever their weight, of each tenant that has no quota of its own; at first
// SIZE_MAX. With 0 such tenants are refused. Lowering a quota evicts nothing. O(1).
sbpq_status sbpq_set_default_quota(struct sbpq_queue *queue,
                                   size_t quota);

// Gives a tenant a quota of its own, which counts as the default one does. Can give SBPQ_NO_MEMORY.
// O(1).
sbpq_status sbpq_set_quota(struct sbpq_queue *queue, uint64_t tenant, size_t quota);

// Puts a tenant back on the default quota. SBPQ_OK also if it was on it. O(1).
sbpq_status sbpq_unset_quota(struct sbpq_queue *queue, uint64_t tenant);

// Takes now the memory for `entries` entries of tenant 0 and weight 1, with or without ids: about 170
// bytes each, since it must do for the worst pattern of calls. Pages are not touched until needed.
//
// Until sbpq_trim, no push, pop, cancel, reprioritize or clear of such entries calls the allocator,
// as long as the queue holds no more than that, those still to be dropped included.
//
// Gives SBPQ_NO_MEMORY if the number is too large. O(log entries).
sbpq_status sbpq_reserve(struct sbpq_queue *queue,
                         size_t entries);

// Gives spare memory back to the allocator, and ends a reservation. It allocates nothing. Ids stay
// valid, so an entry with an id, a tenant or a weight may keep some spare memory held.
//
// O(m log m), where m is the most entries held since the last trim.
sbpq_status sbpq_trim(struct sbpq_queue *queue);

// Hands back the best entry, or gives SBPQ_EMPTY, or SBPQ_CLOSED if the queue is also closed.
// O(log n).
sbpq_status sbpq_pop(struct sbpq_queue *queue, struct sbpq_entry *out);

// Hands back the worst entry, otherwise as sbpq_pop. O(log n).
sbpq_status sbpq_pop_worst(struct sbpq_queue *queue, struct sbpq_entry *out);

// Pops as sbpq_pop does, but waits up to `timeout_ns` for an entry, and then gives SBPQ_TIMEOUT. It
// never gives SBPQ_EMPTY. See "Waiting". O(log n).
sbpq_status sbpq_pop_wait(struct sbpq_queue *queue, struct sbpq_entry *out, uint64_t timeout_ns);

// Pops up to `max` entries whose priority is at most `limit`, best first: the timers that are due.
//
// Gives SBPQ_EMPTY if there is none, or SBPQ_CLOSED if the queue is closed and empty. After SBPQ_OK,
// `*count` is above 0 unless `max` is 0. O(log n) for each entry.
sbpq_status sbpq_pop_up_to(struct sbpq_queue *queue,
                           uint64_t limit,
                           struct sbpq_entry *out,
                           size_t max,
                           size_t *count);

// Pops up to `max` entries of any priority, otherwise as sbpq_pop_up_to. O(log n) for each entry.
sbpq_status sbpq_pop_many(struct sbpq_queue *queue,
                          struct sbpq_entry *out,
                          size_t max,
                          size_t *count);

// Copies the best entry and leaves it queued, otherwise as sbpq_pop. O(log n).
sbpq_status sbpq_peek(const struct sbpq_queue *queue, struct sbpq_entry *out);

// Copies the worst entry and leaves it queued, otherwise as sbpq_pop. O(log n).
sbpq_status sbpq_peek_worst(const struct sbpq_queue *queue, struct sbpq_entry *out);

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

// Pushes a plain entry: tenant 0, weight 1, no id. If the queue is full, a better entry evicts the
// worst; an equal or worse one gets SBPQ_FULL.
//
// The queue owns the payload only after SBPQ_OK. Every push checks in this order:
// SBPQ_INVALID_ARGUMENT, SBPQ_CLOSED, SBPQ_DUPLICATE, SBPQ_OVER_QUOTA, SBPQ_FULL, SBPQ_NO_MEMORY.
// O(log n).
sbpq_status sbpq_push(struct sbpq_queue *queue, uint64_t priority, void *payload);

// Pushes with a tenant, a weight or a sequence from `options`, and stores an id in `*id`. Either may
// be NULL. The id is stored before another thread can see the entry, so it may be in the payload.
//
// A tenant at or over its quota gets SBPQ_OVER_QUOTA. But with SBPQ_QUOTA_EVICTS and a quota above
// 0, if its own worst entry is worse than the new one, that entry is evicted ahead of any others.
//
// O(log n) for the entry, and for each worse one that it evicts or has to weigh before a refusal.
sbpq_status sbpq_push_with(struct sbpq_queue *queue,
                           uint64_t priority,
                           void *payload,
                           const struct sbpq_push_options *options,
                           sbpq_id *id);

// Pushes as sbpq_push_with does, but waits for room and never evicts.
//
// It returns once the entry fits; or with SBPQ_CLOSED or SBPQ_DUPLICATE; or with SBPQ_OVER_QUOTA or
// SBPQ_FULL if even an empty queue would not take it. If `timeout_ns`, 0 included, runs out first it
// gives SBPQ_TIMEOUT, and counts a rejection: for the quota if that was in the way, else for room.
// The entry gets its sequence when it is admitted. See "Waiting". O(log n) for each try.
sbpq_status sbpq_push_wait(struct sbpq_queue *queue,
                           uint64_t priority,
                           void *payload,
                           const struct sbpq_push_options *options,
                           sbpq_id *id,
                           uint64_t timeout_ns);

// Pushes as sbpq_push does, but hands an evicted entry back in `*evicted` and does not drop it.
// `*count` says whether there was one: 1 or 0. This spares other languages a callback. O(log n).
sbpq_status sbpq_push_displace(struct sbpq_queue *queue,
                               uint64_t priority,
                               void *payload,
                               struct sbpq_entry *evicted,
                               size_t *count);

// Does what sbpq_push would with each of `length` items in turn, and refuses most hopeless ones a
// vector at a time.
//
// `admitted[i]` becomes 1 if the queue took item i, even if a later item evicted it, and 0 if the
// caller still owns it. The status does not say who owns what. `admitted` may be NULL only if the
// queue has no destructor and no on_drop.
//
// Refusals for room or quota leave the status SBPQ_OK, and so does an empty batch, even on a closed
// queue. SBPQ_CLOSED or SBPQ_NO_MEMORY stops the batch, and the items admitted until then stay.
// Callbacks run between items or after the last, and must leave the three arrays as they are.
//
// O(1) for each refused item and O(log n) for each admitted one.
sbpq_status sbpq_push_many(struct sbpq_queue *queue,
                           const uint64_t *priorities,
                           void *const *payloads,
                           size_t length,
                           uint8_t *admitted);

// The number of queued entries, or 0 for NULL. O(1).
size_t sbpq_len(const struct sbpq_queue *queue);

// The most entries that the queue holds, or 0 for NULL. O(1).
size_t sbpq_capacity(const struct sbpq_queue *queue);

// Fills `*stats`, whose struct_size must be set, with the values of one instant. O(1).
sbpq_status sbpq_get_stats(const struct sbpq_queue *queue, struct sbpq_stats *stats);

// Fills `*stats`, whose struct_size must be set, for one tenant. One that the queue does not know has
// zeros and the default quota. O(1).
sbpq_status sbpq_get_tenant_stats(const struct sbpq_queue *queue,
                                  uint64_t tenant,
                                  struct sbpq_tenant_stats *stats);

// Copies the numbers of up to `max` known tenants to `out`, in no promised order, and stores in
// `*total` how many are known. O(t), where t is the most tenants known at once.
sbpq_status sbpq_list_tenants(const struct sbpq_queue *queue,
                              uint64_t *out,
                              size_t max,
                              size_t *total);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SBPQ_H */
