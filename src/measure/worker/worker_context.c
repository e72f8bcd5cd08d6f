#include "measure/worker/worker_context.h"

#include <stdarg.h>
#include <stdio.h>

void worker_announce(struct worker_context *worker, enum activity_kind activity, double seconds)
{
    worker->activity.kind = activity;
    worker->activity.seconds = seconds;
    struct strbuf body = {0};
    WIRE_PUT(&body, worker->activity);
    channel_send(worker->channel, MESSAGE_ACTIVITY, &body);
}

void worker_note(struct worker_context *worker, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct strbuf body = {0};
    wire_put_text(&body, text);
    channel_send(worker->channel, MESSAGE_NOTE, &body);
}

bool worker_wait_idle(struct worker_context *worker, struct error *error)
{
    const struct span *spans;
    size_t count;
    return worker->backend->finish(worker->device, &spans, &count, error);
}

bool worker_upload(struct worker_context *worker, struct cached_buffer *cached, const void *bytes,
                   struct error *error)
{
    inspector_begin(&worker->inspector);
    size_t sum = inspector_checksum(&worker->inspector, cached_view(cached));
    if (!worker->backend->upload(worker->device, cached_view(cached), bytes, error) ||
        !inspector_run(&worker->inspector, error))
        return false;
    cached->checksum = worker->inspector.findings[sum].checksum;
    cached->ready = true;
    return true;
}
