/* The ABI of major version 0. Lines are only ever added, and a struct with struct_size may grow. */
#include <sbpq.h>
#include <stddef.h>

#define P sizeof(void *)
/* Where a uint64_t lands after `offset` bytes: 32-bit x86 Linux aligns it to 4, the others to 8. */
#define ALIGN_U64(offset) (((offset) + _Alignof(uint64_t) - 1) / _Alignof(uint64_t) * _Alignof(uint64_t))

#define SAME(actual, expected) _Static_assert((actual) == (expected), #actual " changed")
#define TYPE(value, ...) _Static_assert(_Generic(value, __VA_ARGS__: 1, default: 0), #value " changed type")
#define FIELD(type, name, offset, ...) \
    SAME(offsetof(type, name), offset); \
    TYPE(((type *)0)->name, __VA_ARGS__)

SAME(SBPQ_VERSION_MAJOR, 0);
TYPE((sbpq_status)0, int32_t);
TYPE((sbpq_id)0, uint64_t);
TYPE((sbpq_drop_reason)0, uint32_t);
TYPE((sbpq_obstacle)0, uint32_t);
TYPE((sbpq_destructor)0, void (*)(void *));

SAME(SBPQ_OK, 0);
SAME(SBPQ_FULL, 1);
SAME(SBPQ_EMPTY, 2);
SAME(SBPQ_OVER_QUOTA, 3);
SAME(SBPQ_NOT_FOUND, 4);
SAME(SBPQ_TIMEOUT, 5);
SAME(SBPQ_CLOSED, 6);
SAME(SBPQ_DUPLICATE, 7);
SAME(SBPQ_EXPIRED, 8);
SAME(SBPQ_TOO_HEAVY, 9);
SAME(SBPQ_INVALID_ARGUMENT, -1);
SAME(SBPQ_NO_MEMORY, -2);
SAME(SBPQ_BUSY, -3);
SAME(SBPQ_DROP_EVICTED, 1);
SAME(SBPQ_DROP_CANCELLED, 2);
SAME(SBPQ_DROP_REMOVED, 3);
SAME(SBPQ_DROP_CLEARED, 4);
SAME(SBPQ_DROP_EXPIRED, 5);
SAME(SBPQ_DROP_REPLACED, 6);
SAME(SBPQ_THREAD_SAFE, 1);
SAME(SBPQ_QUOTA_EVICTS, 2);
SAME(SBPQ_FAIR_POPS, 4);
SAME(SBPQ_FAIR_EVICTS, 8);
SAME(SBPQ_MANUAL_CLOCK, 16);
SAME(SBPQ_AT_SEQUENCE, 0x10000);
SAME(SBPQ_KEYED, 0x20000);
SAME(SBPQ_REPLACE, 0x40000);
SAME(SBPQ_IF_BETTER, 0x80000);
SAME(SBPQ_KEEP_SEQUENCE, 0x100000);
SAME(SBPQ_DUE, 0x1000000);
SAME(SBPQ_HIGHEST_FIRST, 0x10000000);
SAME(SBPQ_U64, 0);
SAME(SBPQ_I64, 1);
SAME(SBPQ_F64, 2);
SAME(SBPQ_U32, 3);
SAME(SBPQ_I32, 4);
SAME(SBPQ_F32, 5);
SAME(SBPQ_OBSTACLE_NONE, 0);
SAME(SBPQ_OBSTACLE_ROOM, 1);
SAME(SBPQ_OBSTACLE_QUOTA, 2);
SAME(SBPQ_MAX_SEQUENCE, 0x3FFFFFFFFFFFFFFF);
SAME(SBPQ_FOREVER, UINT64_MAX);
_Static_assert(SBPQ_FOREVER > 0, "SBPQ_FOREVER must be unsigned");

FIELD(sbpq_entry, priority, 0, uint64_t);
FIELD(sbpq_entry, sequence, 8, uint64_t);
FIELD(sbpq_entry, payload, 16, void *);
FIELD(sbpq_entry, id, ALIGN_U64(16 + P), uint64_t);
FIELD(sbpq_entry, tenant, ALIGN_U64(16 + P) + 8, uint64_t);
FIELD(sbpq_entry, weight, ALIGN_U64(16 + P) + 16, uint64_t);
SAME(sizeof(sbpq_entry), ALIGN_U64(16 + P) + 24);

FIELD(sbpq_options, struct_size, 0, uint32_t);
FIELD(sbpq_options, flags, 4, uint32_t);
FIELD(sbpq_options, destructor, 8, sbpq_destructor);
FIELD(sbpq_options, on_drop, 8 + P, void (*)(void *, const sbpq_entry *, sbpq_drop_reason));
FIELD(sbpq_options, on_ready, 8 + 2 * P, void (*)(void *));
FIELD(sbpq_options, context, 8 + 3 * P, void *);
FIELD(sbpq_options, allocate, 8 + 4 * P, void *(*)(void *, size_t));
FIELD(sbpq_options, deallocate, 8 + 5 * P, void (*)(void *, void *, size_t));
FIELD(sbpq_options, allocator, 8 + 6 * P, void *);
SAME(sizeof(sbpq_options), 8 + 7 * P);

FIELD(sbpq_push_options, struct_size, 0, uint32_t);
FIELD(sbpq_push_options, flags, 4, uint32_t);
FIELD(sbpq_push_options, tenant, 8, uint64_t);
FIELD(sbpq_push_options, weight, 16, uint64_t);
FIELD(sbpq_push_options, sequence, 24, uint64_t);
FIELD(sbpq_push_options, expires, 32, uint64_t);
FIELD(sbpq_push_options, key, 40, uint64_t);
FIELD(sbpq_push_options, replaces, 48, uint64_t);
SAME(sizeof(sbpq_push_options), 56);

FIELD(sbpq_pop_options, struct_size, 0, uint32_t);
FIELD(sbpq_pop_options, flags, 4, uint32_t);
FIELD(sbpq_pop_options, max_weight, 8, uint64_t);
FIELD(sbpq_pop_options, timeout_ns, 16, uint64_t);
SAME(sizeof(sbpq_pop_options), 24);

FIELD(sbpq_batch, struct_size, 0, uint32_t);
FIELD(sbpq_batch, flags, 4, uint32_t);
FIELD(sbpq_batch, type, 8, uint64_t);
FIELD(sbpq_batch, length, 16, size_t);
FIELD(sbpq_batch, numbers, 16 + P, const void *);
FIELD(sbpq_batch, payloads, 16 + 2 * P, void *const *);
FIELD(sbpq_batch, first_payload, 16 + 3 * P, uintptr_t);
FIELD(sbpq_batch, admitted, 16 + 4 * P, uint8_t *);
SAME(sizeof(sbpq_batch), ALIGN_U64(16 + 5 * P));

FIELD(sbpq_stats, struct_size, 0, uint32_t);
FIELD(sbpq_stats, closed, 4, uint32_t);
FIELD(sbpq_stats, len, 8, uint64_t);
FIELD(sbpq_stats, peak_len, 16, uint64_t);
FIELD(sbpq_stats, capacity, 24, uint64_t);
FIELD(sbpq_stats, weight, 32, uint64_t);
FIELD(sbpq_stats, max_weight, 40, uint64_t);
FIELD(sbpq_stats, admitted, 48, uint64_t);
FIELD(sbpq_stats, rejected_full, 56, uint64_t);
FIELD(sbpq_stats, rejected_quota, 64, uint64_t);
FIELD(sbpq_stats, popped, 72, uint64_t);
FIELD(sbpq_stats, evicted, 80, uint64_t);
FIELD(sbpq_stats, cancelled, 88, uint64_t);
FIELD(sbpq_stats, removed, 96, uint64_t);
FIELD(sbpq_stats, cleared, 104, uint64_t);
FIELD(sbpq_stats, reprioritized, 112, uint64_t);
FIELD(sbpq_stats, memory_bytes, 120, uint64_t);
FIELD(sbpq_stats, expired, 128, uint64_t);
FIELD(sbpq_stats, replaced, 136, uint64_t);
FIELD(sbpq_stats, rejected_expired, 144, uint64_t);
SAME(sizeof(sbpq_stats), 152);

FIELD(sbpq_tenant_stats, struct_size, 0, uint32_t);
FIELD(sbpq_tenant_stats, has_own_quota, 4, uint32_t);
FIELD(sbpq_tenant_stats, len, 8, uint64_t);
FIELD(sbpq_tenant_stats, quota, 16, uint64_t);
FIELD(sbpq_tenant_stats, weight, 24, uint64_t);
FIELD(sbpq_tenant_stats, admitted, 32, uint64_t);
FIELD(sbpq_tenant_stats, rejected_full, 40, uint64_t);
FIELD(sbpq_tenant_stats, rejected_quota, 48, uint64_t);
FIELD(sbpq_tenant_stats, evicted, 56, uint64_t);
FIELD(sbpq_tenant_stats, expired, 64, uint64_t);
FIELD(sbpq_tenant_stats, weight_quota, 72, uint64_t);
FIELD(sbpq_tenant_stats, has_own_weight_quota, 80, uint32_t);
FIELD(sbpq_tenant_stats, share, 84, uint32_t);
SAME(sizeof(sbpq_tenant_stats), 88);
