#include "measure/worker/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 18 };

void channel_send(struct channel *channel, unsigned kind, struct strbuf *body)
{
    wire_put_number(&channel->outgoing, kind);
    wire_put_blob(&channel->outgoing, body->data, body->length);
    strbuf_release(body);
    channel_flush(channel);
}

void channel_flush(struct channel *channel)
{
    while (channel->sent < channel->outgoing.length) {
        ssize_t sent = send(channel->socket, channel->outgoing.data + channel->sent,
                            channel->outgoing.length - channel->sent, MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN)
            return;
        if (sent < 0 && errno != EINTR)
            break; /* the other end has closed, which reading finds after its last messages */
        channel->sent += sent > 0 ? (size_t)sent : 0;
    }
    channel->sent = 0;
    strbuf_set_length(&channel->outgoing, 0);
}

bool channel_fill(struct channel *channel)
{
    struct strbuf *incoming = &channel->incoming;
    if (channel->taken) {
        memmove(incoming->data, incoming->data + channel->taken, incoming->length - channel->taken);
        strbuf_set_length(incoming, incoming->length - channel->taken);
        channel->taken = 0;
    }
    ssize_t got = recv(channel->socket, strbuf_reserve(incoming, READ_SIZE), READ_SIZE, 0);
    if (got > 0)
        strbuf_set_length(incoming, incoming->length + (size_t)got);
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        channel->closed = true;
    return got > 0;
}

bool channel_take(struct channel *channel, struct message *message)
{
    const char *start = strbuf_text(&channel->incoming);
    struct wire in = {start + channel->taken, .end = start + channel->incoming.length};
    unsigned kind = (unsigned)wire_number(&in);
    struct blob body = wire_blob(&in);
    if (in.broken)
        return false;
    *message = (struct message){kind, {body.bytes, .end = in.at}};
    channel->taken = (size_t)(in.at - start);
    return true;
}

void channel_close(struct channel *channel)
{
    close(channel->socket);
    strbuf_release(&channel->incoming);
    strbuf_release(&channel->outgoing);
    *channel = (struct channel){.socket = -1, .closed = true};
}
