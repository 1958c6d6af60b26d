/* Loads the example server for two seconds, and reports what a noisy and a quiet tenant each got.
 *
 *     load PORT
 *
 * It talks only to 127.0.0.1. Each client sends one request at a time, and pauses after each answer. */
#define _POSIX_C_SOURCE 200809L
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <sbpq.h>

enum { NOISY_CLIENTS = 48, QUIET_CLIENTS = 2, CLIENTS = NOISY_CLIENTS + QUIET_CLIENTS };
enum { RUN_MS = 2000, TIMEOUT_S = 10, MAX_BODY = 2600 };

typedef struct {
    const char *name, *number, *priority, *deadline_ms;
    int pause_ms;
    int sent, served, over_quota, no_room, expired, failed;
    double ms_to_serve; /* the sum over those served */
} tenant;

typedef struct {
    tenant *owner;
    struct evhttp_connection *connection;
    struct event *pause;
    double sent_at;
} client;

static struct event_base *loop;
static double stop_at;
static int running = CLIENTS;

static void fail(const char *reason) {
    fprintf(stderr, "load: %s\n", reason);
    exit(1);
}

static double now_ms(void) { return (double)sbpq_now(NULL) / 1e6; }

static void pause_client(client *self) {
    if (evtimer_add(self->pause, &(struct timeval){.tv_usec = self->owner->pause_ms * 1000}))
        fail("cannot set a timer");
}

static void on_answer(struct evhttp_request *request, void *context) {
    client *self = context;
    tenant *owner = self->owner;
    switch (request ? evhttp_request_get_response_code(request) : 0) {
    case 200: owner->served++, owner->ms_to_serve += now_ms() - self->sent_at; break;
    case 429: owner->over_quota++; break;
    case 503: owner->no_room++; break;
    case 504: owner->expired++; break;
    default: owner->failed++;
    }
    if (now_ms() < stop_at && !owner->failed) pause_client(self);
    else if (--running == 0) event_base_loopbreak(loop);
}

static void send_request(evutil_socket_t unused, short events, void *context) {
    static const char body[MAX_BODY];
    client *self = context;
    (void)unused, (void)events;
    struct evhttp_request *request = evhttp_request_new(on_answer, self);
    if (!request) fail("out of memory");
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    self->sent_at = now_ms();
    self->owner->sent++;
    if (evhttp_add_header(headers, "Host", "127.0.0.1") ||
        evhttp_add_header(headers, "X-Tenant", self->owner->number) ||
        evhttp_add_header(headers, "X-Priority", self->owner->priority) ||
        evhttp_add_header(headers, "X-Deadline-Ms", self->owner->deadline_ms) ||
        evbuffer_add(evhttp_request_get_output_buffer(request), body, (size_t)rand() % MAX_BODY) ||
        evhttp_make_request(self->connection, request, EVHTTP_REQ_POST, "/"))
        fail("cannot send a request");
}

static void report(const tenant *about) {
    printf("%-6s %6d %6d %10d %7d %7d %6d %11.1f\n", about->name, about->sent, about->served,
           about->over_quota, about->no_room, about->expired, about->failed,
           about->served ? about->ms_to_serve / about->served : 0);
}

int main(int argc, char **argv) {
    char *end = NULL;
    long port = argc == 2 ? strtol(argv[1], &end, 10) : 0;
    if (port < 1 || port > UINT16_MAX || *end) {
        fputs("usage: load PORT, where PORT is the one that the server printed\n", stderr);
        return 2;
    }
    /* The noisy tenant also claims the better priority. */
    tenant noisy = {.name = "noisy", .number = "1", .priority = "0", .deadline_ms = "150", .pause_ms = 5};
    tenant quiet = {.name = "quiet", .number = "2", .priority = "9", .deadline_ms = "1000", .pause_ms = 40};

    signal(SIGPIPE, SIG_IGN);
    if (!(loop = event_base_new())) fail("cannot start libevent");
    client clients[CLIENTS];
    for (client *next = clients; next < clients + CLIENTS; next++) {
        next->owner = next < clients + NOISY_CLIENTS ? &noisy : &quiet;
        next->connection = evhttp_connection_base_new(loop, NULL, "127.0.0.1", (uint16_t)port);
        next->pause = evtimer_new(loop, send_request, next);
        if (!next->connection || !next->pause) fail("out of memory");
        evhttp_connection_set_timeout(next->connection, TIMEOUT_S);
        pause_client(next);
    }
    stop_at = now_ms() + RUN_MS;
    event_base_dispatch(loop);
    for (client *done = clients; done < clients + CLIENTS; done++) {
        evhttp_connection_free(done->connection);
        event_free(done->pause);
    }
    event_base_free(loop);

    puts("tenant   sent served over-quota no-room expired failed ms-to-serve");
    report(&noisy);
    report(&quiet);
    if (noisy.failed || quiet.failed) fail("some requests got no proper answer; is the server on that port?");
    return 0;
}
