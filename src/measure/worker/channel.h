/* Whole messages over a stream socket. Start from `{.socket = descriptor}`. */
#pragma once

#include "measure/worker/wire.h"

struct channel {
    int socket;
    struct strbuf incoming, outgoing;
    size_t taken, sent; /* bytes at the front of each that are done with */
    bool closed;        /* by the other end */
};

struct message {
    unsigned kind;
    struct wire body; /* valid until the channel is next filled */
};

/* Queues a message and sends what the socket takes: on a blocking socket, all. Empties `body`. */
void channel_send(struct channel *channel, unsigned kind, struct strbuf *body);
void channel_flush(struct channel *channel);

/* Reads once; on a blocking socket, that waits. False if nothing came. */
bool channel_fill(struct channel *channel);

/* The next message that has arrived whole. */
bool channel_take(struct channel *channel, struct message *message);

void channel_close(struct channel *channel);
