/*
 * The coordinator's connection to one worker process. Only link_poll(), link_ask() and the wait
 * for a killed process block. A worker ends itself when its link closes, even if that is because
 * the coordinator was killed. A zeroed link has no worker.
 */
#pragma once

#include <sys/types.h>

#include "measure/worker/memory_limit.h"
#include "measure/worker/protocol.h"

struct link {
    pid_t pid;
    struct channel channel;
    int output;          /* the worker's stdout and stderr */
    struct strbuf tail;  /* the last lines of that output */
    double deadline;     /* by clock_seconds(); infinite for none */
    uint64_t folder_key; /* of its temporary folder; the first bytes that it is sent */
    struct memory_limit memory_limit;
    size_t first_resident; /* at the first link_has_leaked(); zero it to start over */
};

/* The path of ktune-worker. The caller frees it. */
char *link_find_worker(void);

/* `reference_cache` is a descriptor for the worker to inherit, or -1. */
bool link_start(struct link *link, int reference_cache, struct error *error);

/*
 * Starts it under a tool. `tool` are the words that go before the worker's own, and `environment`
 * is as in struct child_options. Both end in NULL, and may be empty. `log` is inherited in the
 * reference cache's place. The link's process is then the tool, which may outlast the channel.
 */
bool link_start_under(struct link *link, const char *const *tool, const char *const *environment,
                      int log, struct error *error);

/* Signals the worker and all that it has started. */
void link_signal(const struct link *link, int number);

/*
 * Kills it, if it still runs, and gives waitpid()'s status. If `ending` is not NULL, it is told
 * how the worker ended and what it printed last.
 */
int link_stop(struct link *link, struct strbuf *ending);

void link_send(struct link *link, enum message_kind kind, struct strbuf *body, double seconds);

enum link_event { LINK_QUIET, LINK_MESSAGE, LINK_DIED, LINK_TIMED_OUT, LINK_FAILED };

/*
 * Messages come first, so a reply that was sent in time is never taken for a missed deadline. This
 * and link_poll() kill any worker that is over its memory limit, which then gives LINK_DIED like
 * one that has crashed. memory_watch_has_killed() tells the two apart, until link_stop().
 */
enum link_event link_receive(struct link *link, struct message *message);

/* Waits until one of the links may have an event, for at most `seconds`. It may return early. */
void link_poll(struct link *const *links, size_t count, double seconds);

/*
 * Sends a request and waits for its reply, which LINK_MESSAGE gives. Any other event leaves the
 * worker stopped: LINK_QUIET if `*stop` was set, and LINK_FAILED, which only this function gives,
 * with the worker's own error. After LINK_DIED, the error's message is link_stop()'s `ending`.
 */
enum link_event link_ask(struct link *link, enum message_kind kind, struct strbuf *body,
                         double seconds, const atomic_int *stop, struct wire *reply,
                         struct error *error);

/* Drivers and compilers leak. True once a worker has grown far past its size at the first call. */
bool link_has_leaked(struct link *link);
