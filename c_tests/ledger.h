/* Allocator hooks that keep accounts, fail on request and check the hooks' side of the contract. */
#ifndef LEDGER_H
#define LEDGER_H

#include "check.h"

typedef struct {
    uint64_t bytes;       /* held now */
    uint64_t calls;       /* of either hook */
    uint64_t allocations; /* asked for, failed ones included */
    uint64_t fail_from;   /* allocation numbers, from 1, that fail; 0 for none */
    uint64_t limit;       /* most bytes to hand out; 0 for no limit */
    int in_call;
} ledger;

/* Room for the block's size. It also leaves blocks no better aligned than malloc promises. */
#define LEDGER_PREFIX 16

static inline void ledger_enter(ledger *accounts) {
    CHECK(!__atomic_exchange_n(&accounts->in_call, 1, __ATOMIC_RELAXED));
    accounts->calls++;
}

static inline void ledger_leave(ledger *accounts) {
    __atomic_store_n(&accounts->in_call, 0, __ATOMIC_RELAXED);
}

static inline void *ledger_allocate(void *allocator, size_t size) {
    ledger *accounts = allocator;
    char *memory = NULL;
    ledger_enter(accounts);
    CHECK(size != 0);
    accounts->allocations++;
    int fails = (accounts->fail_from && accounts->allocations >= accounts->fail_from) ||
                (accounts->limit && size > accounts->limit - accounts->bytes);
    if (!fails) {
        memory = malloc(LEDGER_PREFIX + size);
        CHECK(memory != NULL);
        memcpy(memory, &size, sizeof size);
        memory = memset(memory + LEDGER_PREFIX, 0xA5, size); /* the hooks do not promise zeros */
        accounts->bytes += size;
    }
    ledger_leave(accounts);
    return memory;
}

static inline void ledger_deallocate(void *allocator, void *memory, size_t size) {
    ledger *accounts = allocator;
    char *block = (char *)memory - LEDGER_PREFIX;
    size_t allocated_size;
    ledger_enter(accounts);
    memcpy(&allocated_size, block, sizeof allocated_size);
    CHECK_EQ(size, allocated_size);
    accounts->bytes -= size;
    free(block);
    ledger_leave(accounts);
}

static inline void ledger_fail_from_now(ledger *accounts) {
    accounts->fail_from = accounts->allocations + 1;
}

static inline sbpq_options ledger_options(ledger *accounts, uint32_t flags) {
    return (sbpq_options){.struct_size = sizeof(sbpq_options),
                          .flags = flags,
                          .allocate = ledger_allocate,
                          .deallocate = ledger_deallocate,
                          .allocator = accounts};
}

#endif
