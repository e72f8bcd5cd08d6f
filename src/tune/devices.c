#include "tune/devices.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "plan/plan.h"

static const double LISTING_SECONDS = 120;

bool devices_list(enum backend_kind backend, int stash, const volatile sig_atomic_t *stop,
                  struct link *link, struct device_info **devices, size_t *count,
                  struct error *error)
{
    if (!link_start(link, stash, error))
        return false;
    struct strbuf text = {0};
    wire_put_number(&text, backend);
    link_send(link, MESSAGE_LIST, &text, LISTING_SECONDS);
    struct message reply;
    enum link_news news;
    while ((news = link_receive(link, &reply)) == LINK_QUIET && !*stop)
        link_poll(&link, 1, 0.1);
    if (news == LINK_MESSAGE && reply.kind == MESSAGE_DEVICES) {
        struct blob list = wire_blob(&reply.body);
        *devices = xmemdup(list.bytes, list.size);
        *count = list.size / sizeof **devices;
        return true;
    }
    if (news == LINK_MESSAGE)
        protocol_get_error(&reply.body, error);
    link_stop(link, &text);
    if (news == LINK_DIED)
        error_set(error, ERROR_MACHINE, "the process that lists its devices %s", text.data);
    else if (news != LINK_MESSAGE)
        error_set(error, ERROR_MACHINE, "its driver has not answered");
    strbuf_release(&text);
    return false;
}

bool devices_parse_backend(const char *name, enum backend_kind *backend, struct error *error)
{
    if (backend_from_name(name, backend))
        return true;
    struct suggestion suggestion = {.typed = name};
    for (int k = 0; k < BACKEND_COUNT; k++)
        suggestion_offer(&suggestion, backend_name((enum backend_kind)k));
    return error_set(error, ERROR_INPUT, "--backend: '%s' is not cuda, opencl or vulkan%s", name,
                     suggestion_hint(&suggestion));
}

/* Up to two digits are an index; more, such as 4090, are part of a name. */
static bool matches(const struct device_info *device, const char *selector)
{
    if (!selector)
        return true;
    size_t length = strlen(selector);
    if (length && length <= 2 && strspn(selector, "0123456789") == length)
        return strtoul(selector, NULL, 10) == device->index;
    const char *uuid = strncasecmp(selector, "GPU-", 4) == 0 ? selector + 4 : selector;
    return strcasestr(device->name, selector) ||
           (strlen(uuid) >= 8 && strncasecmp(device->uuid, uuid, strlen(uuid)) == 0);
}

static bool is_better(const struct device_info *a, const struct device_info *b)
{
    if (a->is_gpu != b->is_gpu)
        return a->is_gpu;
    return a->backend == b->backend && a->compute_units > b->compute_units;
}

struct hunt {
    const struct spec *spec;
    const char *selector;
    bool found, unfit;
    struct device_info best;
    struct error lack; /* of a feature, if `unfit` */
    struct strbuf reasons;
};

/* Whether one of these is the best so far. */
static bool consider(struct hunt *hunt, const struct device_info *devices, size_t count)
{
    bool improved = false;
    for (const struct device_info *device = devices; device < devices + count; device++) {
        if (!matches(device, hunt->selector)) {
            strbuf_printf(&hunt->reasons, "\n  %s: device %u is %s", backend_name(device->backend),
                          device->index, device->name);
        } else if (!plan_check_features(hunt->spec, device, &hunt->lack)) {
            hunt->unfit = true;
        } else if (!hunt->found || is_better(device, &hunt->best)) {
            hunt->best = *device;
            hunt->found = improved = true;
        }
    }
    return improved;
}

bool devices_choose(const struct spec *spec, struct device_choice choice, int stash,
                    const volatile sig_atomic_t *stop, struct device_info *chosen,
                    struct link *link, struct error *error)
{
    enum backend_kind only = BACKEND_CUDA;
    if (choice.backend && !devices_parse_backend(choice.backend, &only, error))
        return false;
    if (choice.backend && !spec->has_backend[only])
        return error_set(error, ERROR_INPUT, "%s: not every kernel has a source for %s", spec->path,
                         backend_name(only));
    struct hunt hunt = {.spec = spec, .selector = choice.device};
    for (int k = 0; k < BACKEND_COUNT && !(hunt.found && hunt.best.is_gpu); k++) {
        enum backend_kind backend = (enum backend_kind)k;
        if (!spec->has_backend[backend] || (choice.backend && backend != only))
            continue;
        struct link probe = {0};
        struct device_info *devices = NULL;
        size_t count;
        if (!devices_list(backend, stash, stop, &probe, &devices, &count, error)) {
            strbuf_printf(&hunt.reasons, "\n  %s: %s", backend_name(backend), error->message);
        } else if (consider(&hunt, devices, count)) {
            link_stop(link, NULL);
            *link = probe;
        } else {
            link_stop(&probe, NULL);
        }
        free(devices);
    }
    *chosen = hunt.best;
    if (!hunt.found && hunt.unfit)
        *error = hunt.lack;
    else if (!hunt.found && choice.device)
        error_set(error, ERROR_MACHINE, "no device for %s matches '%s':%s", spec->path,
                  choice.device, strbuf_text(&hunt.reasons));
    else if (!hunt.found)
        error_set(error, ERROR_MACHINE, "no device can run %s:%s", spec->path,
                  strbuf_text(&hunt.reasons));
    strbuf_release(&hunt.reasons);
    return hunt.found;
}
