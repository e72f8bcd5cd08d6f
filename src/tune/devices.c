#include "tune/devices.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "measure/plan/plan.h"
#include "measure/worker/memory_limit.h"

static const double LISTING_SECONDS = 120;

bool devices_list(enum backend_kind backend, int reference_cache, const atomic_int *stop,
                  struct link *link, struct device_info **devices, size_t *count,
                  struct error *error)
{
    if (!link_start(link, reference_cache, error))
        return false;
    struct strbuf request = {0};
    struct wire reply;
    wire_put_number(&request, backend);
    enum link_event event =
        link_ask(link, MESSAGE_LIST, &request, LISTING_SECONDS, stop, &reply, error);
    *count = 0;
    if (event == LINK_MESSAGE)
        *devices = wire_carry_items(&reply, NULL, count, sizeof **devices);
    else if (event == LINK_DIED)
        error_format_prefix(error, "the process that lists its devices ");
    else if (event != LINK_FAILED)
        error_format(error, ERROR_MACHINE, "its driver has not answered");
    return event == LINK_MESSAGE;
}

bool devices_parse_backend(const char *name, enum backend_kind *backend, struct error *error)
{
    if (backend_from_name(name, backend))
        return true;
    struct suggestion suggestion = {.typed = name};
    for (int k = 0; k < BACKEND_COUNT; k++)
        if (!backend_describe(k)->is_for_tests)
            suggestion_offer(&suggestion, backend_name((enum backend_kind)k));
    return error_set(error, ERROR_INPUT, "--backend: '%s' is not %s%s", name,
                     backend_names(NULL).text, suggestion_hint(&suggestion));
}

/* Up to two digits are an index; more, such as 4090, are part of a name. */
static bool matches_item(const struct device_info *device, const char *selector)
{
    if (strcmp(selector, "all") == 0)
        return true;
    size_t length = strlen(selector);
    if (length && length <= 2 && strspn(selector, "0123456789") == length)
        return strtoul(selector, NULL, 10) == device->index;
    const char *uuid = strncasecmp(selector, "GPU-", 4) == 0 ? selector + 4 : selector;
    return strcasestr(device->name, selector) ||
           (strlen(uuid) >= 8 && strncasecmp(device->uuid, uuid, strlen(uuid)) == 0);
}

/* A comma within brackets is part of a name, as in "llvmpipe (LLVM 15.0.6, 256 bits)". */
static size_t item_length(const char *list)
{
    size_t length = 0;
    for (int depth = 0; list[length] && (depth || list[length] != ','); length++)
        depth += (list[length] == '(') - (list[length] == ')');
    return length;
}

/* Moves `*list` past the item, or sets it to NULL after the last. The caller frees the item. */
static char *next_item(const char **list)
{
    size_t length = item_length(*list);
    char *item = xasprintf("%.*s", (int)length, *list);
    *list = (*list)[length] ? *list + length + 1 + strspn(*list + length + 1, " ") : NULL;
    return item;
}

static bool matches(const struct device_info *device, const char *list)
{
    bool found = !list;
    while (list && !found) {
        char *item = next_item(&list);
        found = matches_item(device, item);
        free(item);
    }
    return found;
}

bool devices_are_several(struct device_choice choice)
{
    return choice.device &&
           (strcmp(choice.device, "all") == 0 || choice.device[item_length(choice.device)]);
}

bool devices_cover(struct device_choice choice, const struct device_info *devices, size_t count,
                   struct error *error)
{
    bool ok = true;
    for (const char *list = choice.device; ok && list;) {
        char *item = next_item(&list);
        size_t k = 0;
        while (k < count && !matches_item(&devices[k], item))
            k++;
        if (!*item)
            ok = error_set(error, ERROR_INPUT, "--device: '%s' has an empty item", choice.device);
        else if (k == count)
            ok = error_set(error, ERROR_MACHINE, "--device: no usable %s device matches '%s'",
                           backend_name(devices->backend), item);
        free(item);
    }
    return ok;
}

static bool is_better(const struct device_info *a, const struct device_info *b)
{
    if (a->is_gpu != b->is_gpu)
        return a->is_gpu;
    return a->backend == b->backend && a->compute_units > b->compute_units;
}

struct device_search {
    const struct spec *spec;
    const char *selector;
    bool found, unfit;
    struct device_info best;
    struct error lack; /* of a feature, if `unfit` */
    struct strbuf reasons;
};

/* Whether one of these is the best so far. */
static bool consider(struct device_search *search, const struct device_info *devices, size_t count)
{
    bool improved = false;
    for (const struct device_info *device = devices; device < devices + count; device++) {
        if (!matches(device, search->selector)) {
            strbuf_printf(&search->reasons, "\n  %s: device %u is %s",
                          backend_name(device->backend), device->index, device->name);
        } else if (!plan_check_features(search->spec, device, &search->lack)) {
            search->unfit = true;
        } else if (!search->found || is_better(device, &search->best)) {
            search->best = *device;
            search->found = improved = true;
        }
    }
    return improved;
}

static bool find_best(const struct spec *spec, struct device_choice choice, int reference_cache,
                      const atomic_int *stop, struct device_info *chosen, struct link *link,
                      struct error *error)
{
    /* Check the limit first, or a worker that cannot start would be reported as no device. */
    if (!memory_limit_get(&(struct memory_limit){0}, error))
        return false;
    enum backend_kind only = 0;
    if (choice.backend && !devices_parse_backend(choice.backend, &only, error))
        return false;
    if (choice.backend && !spec->has_backend[only])
        return error_set(error, ERROR_INPUT, "%s: not every kernel has a source for %s", spec->path,
                         backend_name(only));
    struct device_search search = {.spec = spec, .selector = choice.device};
    for (int k = 0; k < BACKEND_COUNT && !(search.found && search.best.is_gpu); k++) {
        enum backend_kind backend = (enum backend_kind)k;
        if (choice.backend ? backend != only : !spec_is_for(spec, backend))
            continue;
        struct link lister = {0};
        struct device_info *devices = NULL;
        size_t count;
        if (!devices_list(backend, reference_cache, stop, &lister, &devices, &count, error)) {
            strbuf_printf(&search.reasons, "\n  %s: %s", backend_name(backend), error->message);
        } else if (consider(&search, devices, count)) {
            link_stop(link, NULL);
            *link = lister;
        } else {
            link_stop(&lister, NULL);
        }
        free(devices);
    }
    *chosen = search.best;
    if (!search.found && search.unfit)
        *error = search.lack;
    else if (!search.found && choice.device)
        error_set(error, ERROR_MACHINE, "no device for %s matches '%s':%s", spec->path,
                  choice.device, strbuf_text(&search.reasons));
    else if (!search.found)
        error_set(error, ERROR_MACHINE, "no device can run %s:%s", spec->path,
                  strbuf_text(&search.reasons));
    strbuf_release(&search.reasons);
    return search.found;
}

bool devices_choose(const struct spec *spec, struct device_choice choice, int reference_cache,
                    const atomic_int *stop, struct device_info *chosen, struct link *link,
                    struct error *error)
{
    if (devices_are_several(choice))
        return error_set(error, ERROR_INPUT,
                         "--device %s: this command takes one device; only tuning takes several",
                         choice.device);
    return find_best(spec, choice, reference_cache, stop, chosen, link, error);
}

bool devices_choose_all(const struct spec *spec, struct device_choice choice,
                        const atomic_int *stop, struct device_info **devices, size_t *count,
                        struct error *error)
{
    struct device_info best;
    struct link link = {0};
    size_t listed = 0;
    bool ok = find_best(spec, choice, -1, stop, &best, &link, error);
    link_stop(&link, NULL);
    ok = ok && devices_list(best.backend, -1, stop, &link, devices, &listed, error);
    link_stop(&link, NULL);
    *count = 0;
    for (size_t k = 0; k < listed; k++)
        if (matches(&(*devices)[k], choice.device) &&
            plan_check_features(spec, &(*devices)[k], error))
            (*devices)[(*count)++] = (*devices)[k];
    return ok;
}
