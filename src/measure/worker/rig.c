#include "measure/worker/rig.h"

#include <stdarg.h>
#include <stdio.h>

void rig_watch(struct rig *rig, enum activity_kind activity, double seconds)
{
    rig->activity.kind = activity;
    rig->activity.seconds = seconds;
    struct strbuf body = {0};
    WIRE_PUT(&body, rig->activity);
    channel_send(rig->channel, MESSAGE_ACTIVITY, &body);
}

void rig_note(struct rig *rig, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct strbuf body = {0};
    wire_put_text(&body, text);
    channel_send(rig->channel, MESSAGE_NOTE, &body);
}

bool rig_settle(struct rig *rig, struct error *error)
{
    const struct span *spans;
    size_t count;
    return rig->backend->finish(rig->device, &spans, &count, error);
}

bool rig_fill_stock(struct rig *rig, struct stock *stock, const void *bytes, struct error *error)
{
    inspector_begin(&rig->inspector);
    size_t sum = inspector_checksum(&rig->inspector, stock_view(stock));
    if (!rig->backend->upload(rig->device, stock_view(stock), bytes, error) ||
        !inspector_run(&rig->inspector, error))
        return false;
    stock->checksum = rig->inspector.findings[sum].checksum;
    stock->ready = true;
    return true;
}
