/*
 * ktune-mpi: the only process that loads an MPI library. It carries its ktune's messages to and
 * from the other ranks, and reads none of them. Blocking MPI calls spin, so it sleeps between
 * tests.
 */
#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measure/worker/channel.h"
#include "tune/mpi/relay.h"

enum { TAG = 1, MOST_BYTES_IN_FLIGHT = 32 << 20 };

/* It sleeps briefly while messages flow, and for longer once they have stopped. */
enum { SHORT_SLEEP_MS = 1, LONG_SLEEP_MS = 10, SHORT_SLEEPS = 50 };

struct pending_send {
    MPI_Request request;
    void *bytes;
    size_t size;
};

struct relay {
    struct channel channel;
    int rank, size;
    struct pending_send *sends; /* on their way out */
    size_t send_count, bytes_in_flight;
    int ranks_to_end;
    unsigned sleeps; /* since anything happened */
};

static void send_to(struct relay *relay, int rank, const void *bytes, size_t size)
{
    struct pending_send pending = {MPI_REQUEST_NULL, xmemdup(bytes, size), size};
    MPI_Isend(pending.bytes, (int)size, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &pending.request);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): forget_sent() completes it */
    ARRAY_PUSH(relay->sends, relay->send_count, pending);
    relay->bytes_in_flight += size;
    relay->sleeps = 0;
}

static void forget_sent(struct relay *relay)
{
    size_t kept = 0;
    for (size_t k = 0; k < relay->send_count; k++) {
        struct pending_send *pending = &relay->sends[k];
        int sent;
        MPI_Test(&pending->request, &sent, MPI_STATUS_IGNORE);
        if (sent) {
            relay->bytes_in_flight -= pending->size;
            free(pending->bytes);
        } else {
            relay->sends[kept++] = *pending;
        }
    }
    relay->send_count = kept;
}

static bool has_room(const struct relay *relay)
{
    return !relay->channel.closed && relay->bytes_in_flight < MOST_BYTES_IN_FLIGHT;
}

/* Rank 0 talks with every other, and they only with it. */
static void send_end(struct relay *relay)
{
    for (int rank = 0; rank < relay->size; rank++)
        if ((rank == 0) != (relay->rank == 0))
            send_to(relay, rank, "", 0);
}

static void carry_out(struct relay *relay)
{
    if (!has_room(relay))
        return;
    struct message message;
    while (has_room(relay) && channel_fill(&relay->channel))
        while (channel_take(&relay->channel, &message))
            send_to(relay, (int)message.kind, message.body.at,
                    (size_t)(message.body.end - message.body.at));
    if (relay->channel.closed)
        send_end(relay);
}

static bool carry_in(struct relay *relay)
{
    int waiting, size;
    MPI_Status status;
    /* A probe that finds nothing may be what brings a message in, for the next one to find. */
    MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &waiting, &status);
    if (!waiting)
        MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &waiting, &status);
    if (!waiting)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    struct strbuf body = {0};
    MPI_Recv(strbuf_reserve(&body, (size_t)size), size, MPI_BYTE, status.MPI_SOURCE, TAG,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    strbuf_set_length(&body, (size_t)size);
    relay->ranks_to_end -= size == 0;
    channel_send(&relay->channel, (unsigned)status.MPI_SOURCE, &body);
    relay->sleeps = 0;
    return true;
}

static void sleep_briefly(struct relay *relay)
{
    short events =
        (short)((has_room(relay) ? POLLIN : 0) | (relay->channel.outgoing.length ? POLLOUT : 0));
    struct pollfd socket = {events ? RELAY_SOCKET : -1, events, 0};
    poll(&socket, 1,
         relay->sleeps++ < SHORT_SLEEPS || relay->send_count ? SHORT_SLEEP_MS : LONG_SLEEP_MS);
    channel_flush(&relay->channel);
}

int main(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[1], KTUNE_VERSION) != 0 ||
        fcntl(RELAY_SOCKET, F_SETFL, O_NONBLOCK) != 0) {
        fputs("ktune-mpi is started by a ktune of the same version, and by nothing else\n", stderr);
        return 2;
    }
    fcntl(RELAY_SOCKET, F_SETFD, FD_CLOEXEC);
    struct relay relay = {.channel = {.socket = RELAY_SOCKET}};
    MPI_Init(&argc, &argv);
    /* Its ktune gets these too, and its last messages must still be sent. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    MPI_Comm_rank(MPI_COMM_WORLD, &relay.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &relay.size);
    relay.ranks_to_end = relay.rank == 0 ? relay.size - 1 : 1;
    struct strbuf greeting = {0};
    wire_put_number(&greeting, (uint64_t)relay.rank);
    wire_put_number(&greeting, (uint64_t)relay.size);
    channel_send(&relay.channel, 0, &greeting);
    while (!relay.channel.closed || relay.ranks_to_end || relay.send_count) {
        sleep_briefly(&relay);
        carry_out(&relay);
        while (carry_in(&relay))
            continue;
        forget_sent(&relay);
    }
    free(relay.sends);
    channel_close(&relay.channel);
    MPI_Finalize();
    _exit(0); /* MPI libraries leak, and a leak checker's report would be taken for ktune's */
}
