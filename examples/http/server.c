/* An HTTP server on libevent that stays fair under overload. Its only structure is one queue, whose
 * payloads are the waiting requests.
 *
 *     server PORT [--unfair]
 *
 * It listens on 127.0.0.1 and prints its port, which the system chooses if PORT is 0. A request may
 * have the headers X-Tenant, X-Priority and X-Deadline-Ms; a real server would take the first two
 * from its own records, not from the client. The answers are:
 *
 *     200 served   400 a bad header   429 over the byte quota   503 no room   504 past the deadline */
#define _POSIX_C_SOURCE 200809L
#include <ctype.h>
#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <sbpq.h>

enum {
    MAX_REQUESTS = 32,
    MAX_BYTES = 128 << 10,
    BYTES_PER_TENANT = 72 << 10,
    BYTES_PER_REQUEST = 1 << 10, /* added to its body, so that an empty request is not free */
    DEFAULT_DEADLINE_MS = 1000,
    MAX_DEADLINE_MS = 60000,
};

typedef struct {
    sbpq_queue *backlog;
    struct evhttp_request *serving; /* or NULL */
    struct event *work_timer, *expiry_timer;
} server;

static void fail(const char *reason) {
    fprintf(stderr, "server: %s\n", reason);
    exit(1);
}

/* Also frees the request, even if its client has gone. */
static void answer(struct evhttp_request *request, int code, const char *reason) {
    evhttp_send_reply(request, code, reason, NULL);
}

static void start_timer(struct event *timer, uint64_t ns) {
    uint64_t us = (ns + 999) / 1000;
    struct timeval delay = {.tv_sec = (time_t)(us / 1000000), .tv_usec = (suseconds_t)(us % 1000000)};
    if (evtimer_add(timer, &delay)) fail("cannot set a timer");
}

static void on_drop(void *context, const sbpq_entry *entry, sbpq_drop_reason reason) {
    (void)context;
    if (reason == SBPQ_DROP_EXPIRED) answer(entry->payload, 504, "Deadline Passed");
    else answer(entry->payload, 503, "Overloaded");
}

/* Runs after every event: starts the next request, and sets the timer for the next deadline. */
static void advance(server *self) {
    sbpq_entry next;
    if (!self->serving && sbpq_pop(self->backlog, &next) == SBPQ_OK) {
        self->serving = next.payload;
        start_timer(self->work_timer, next.weight * 1000); /* the "work": a microsecond a byte */
    }
    uint64_t deadline;
    sbpq_expire(self->backlog, NULL, &deadline);
    uint64_t now = sbpq_now(self->backlog);
    if (deadline) start_timer(self->expiry_timer, deadline > now ? deadline - now : 0);
}

static void on_work_done(evutil_socket_t unused, short events, void *context) {
    server *self = context;
    (void)unused, (void)events;
    answer(self->serving, 200, "OK");
    self->serving = NULL;
    advance(self);
}

static void on_deadline(evutil_socket_t unused, short events, void *context) {
    (void)unused, (void)events;
    advance(context);
}

static bool parse_number(const char *text, uint64_t max, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno && *number <= max;
}

/* Leaves `*number` as it is if the header is missing. */
static bool read_header(struct evhttp_request *request, const char *name, uint64_t max, uint64_t *number) {
    const char *text = evhttp_find_header(evhttp_request_get_input_headers(request), name);
    return !text || parse_number(text, max, number);
}

static void admit(server *self, struct evhttp_request *request, uint64_t tenant, uint64_t priority,
                  uint64_t deadline_ms) {
    sbpq_push_options options = {
        .struct_size = sizeof options,
        .tenant = tenant,
        .weight = BYTES_PER_REQUEST + evbuffer_get_length(evhttp_request_get_input_buffer(request)),
        .expires = sbpq_now(self->backlog) + deadline_ms * 1000000};
    sbpq_status status = sbpq_push_with(self->backlog, priority, request, &options, NULL);
    if (status == SBPQ_OVER_QUOTA) answer(request, 429, "Over Quota");
    else if (status == SBPQ_EXPIRED) answer(request, 504, "Deadline Passed");
    else if (status != SBPQ_OK) answer(request, 503, "Overloaded");
    advance(self);
}

static void on_request(struct evhttp_request *request, void *context) {
    uint64_t tenant = 0, priority = 5, deadline_ms = DEFAULT_DEADLINE_MS;
    if (!read_header(request, "X-Tenant", UINT64_MAX, &tenant))
        answer(request, 400, "X-Tenant must be a whole number");
    else if (!read_header(request, "X-Priority", UINT64_MAX, &priority))
        answer(request, 400, "X-Priority must be a whole number");
    else if (!read_header(request, "X-Deadline-Ms", MAX_DEADLINE_MS, &deadline_ms))
        answer(request, 400, "X-Deadline-Ms must be a whole number up to 60000");
    else
        admit(context, request, tenant, priority, deadline_ms);
}

static void on_signal(evutil_socket_t number, short events, void *loop) {
    (void)number, (void)events;
    event_base_loopbreak(loop);
}

static sbpq_queue *new_backlog(bool fair) {
    sbpq_options options = {.struct_size = sizeof options,
                            .flags = fair ? SBPQ_FAIR_POPS | SBPQ_FAIR_EVICTS : 0,
                            .on_drop = on_drop};
    sbpq_queue *backlog;
    sbpq_status status = sbpq_new_with(MAX_REQUESTS, &options, &backlog);
    if (status == SBPQ_OK) status = sbpq_set_max_weight(backlog, MAX_BYTES);
    if (status == SBPQ_OK) status = sbpq_set_default_weight_quota(backlog, BYTES_PER_TENANT);
    if (status != SBPQ_OK) fail(sbpq_status_message(status));
    return backlog;
}

static void listen_on(struct evhttp *http, uint16_t port) {
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", port);
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    if (!bound || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &size))
        fail(strerror(errno));
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
}

int main(int argc, char **argv) {
    uint64_t port;
    bool unfair = argc == 3 && !strcmp(argv[2], "--unfair");
    if (argc != 2 + unfair || !parse_number(argv[1], UINT16_MAX, &port)) {
        fputs("usage: server PORT [--unfair], where PORT is from 0 (any) to 65535\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    struct event_base *loop = event_base_new();
    if (!loop) fail("cannot start libevent");
    server self = {.backlog = new_backlog(!unfair),
                   .work_timer = evtimer_new(loop, on_work_done, &self),
                   .expiry_timer = evtimer_new(loop, on_deadline, &self)};
    struct event *stop = evsignal_new(loop, SIGTERM, on_signal, loop);
    struct evhttp *http = evhttp_new(loop);
    if (!self.work_timer || !self.expiry_timer || !stop || !http || evsignal_add(stop, NULL))
        fail("cannot start libevent");
    evhttp_set_max_headers_size(http, 8 << 10);
    evhttp_set_max_body_size(http, MAX_BYTES);
    evhttp_set_gencb(http, on_request, &self);
    listen_on(http, (uint16_t)port);
    event_base_dispatch(loop);

    /* Answer all that still wait, and give the answers a moment to leave. */
    sbpq_close(self.backlog);
    sbpq_clear(self.backlog);
    event_base_loopexit(loop, &(struct timeval){.tv_usec = 200000});
    event_base_dispatch(loop);
    if (self.serving) answer(self.serving, 503, "Overloaded");
    sbpq_free(self.backlog);
    evhttp_free(http);
    event_free(stop);
    event_free(self.work_timer);
    event_free(self.expiry_timer);
    event_base_free(loop);
    return 0;
}
