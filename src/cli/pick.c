#include "choose/pick.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/query.h"
#include "measure/plan/launches.h"
#include "output/text/format.h"
#include "tune/devices.h"

static const struct {
    const char *name, *meaning;
} MATCHES[] = {
    [MATCH_NONE] = {"none", "no device like this one has any that fits, so this is the safest"},
    [MATCH_VENDOR] = {"same_vendor", "from a device of this vendor"},
    [MATCH_ARCH] = {"same_arch", "from a device of this architecture"},
    [MATCH_NEAREST_PROBLEM] = {"nearest_problem", "from the nearest problem on this device"},
    [MATCH_EXACT] = {"exact", "the winner of this problem on this device"},
};

/* The stored devices that the options let through. */
struct candidates {
    const struct stored_target *first; /* or NULL */
    bool has_several_devices, has_several_backends;
};

/* Recordings count only if no spec has results under the name. */
static struct candidates find_candidates(const struct standings *all, const char *device)
{
    struct candidates found = {0};
    bool has_spec = false;
    for (size_t k = 0; k < all->count; k++)
        has_spec |= all->items[k].version || all->items[k].shipping->present;
    for (const struct standing *standing = all->items; standing < all->items + all->count;
         standing++) {
        const struct stored_target *target = standing->target;
        if ((has_spec && !standing->version) || !standing_searched(standing) ||
            (device && !strcasestr(target->device, device)))
            continue;
        found.first = found.first ? found.first : target;
        found.has_several_backends |= strcmp(target->backend, found.first->backend) != 0;
        found.has_several_devices |=
            found.has_several_backends ||
            !stored_target_is_on(target, found.first->device, found.first->info);
    }
    return found;
}

static bool is_index(const char *device)
{
    return device && strlen(device) <= 2 && !device[strspn(device, "0123456789")];
}

/*
 * The one stored device that --device names; else a device of this machine, as the library finds
 * it; else the only stored one; else one that is known by no more than the name that --device
 * gives.
 */
static bool choose_device(const struct query *query, const struct options *options,
                          const struct spec *spec, struct candidates all, struct device_info *local,
                          struct pick_request *request, struct console *console,
                          struct error *error)
{
    struct candidates named = is_index(options->device)
                                  ? (struct candidates){0}
                                  : find_candidates(&query->selection.all, options->device);
    bool is_clear = named.first && !named.has_several_devices;
    struct device_choice choice = {all.has_several_backends ? NULL : all.first->backend,
                                   options->device};
    struct link link = {0};
    bool is_local = !(is_clear && options->device) && all.first->info && spec &&
                    devices_choose(spec, choice, -1, console->stop, local, &link, error);
    link_stop(&link, NULL);
    if (is_local)
        *request =
            (struct pick_request){.backend = backend_name(local->backend), local->name, local};
    else if (is_clear)
        *request = (struct pick_request){
            .backend = named.first->backend, named.first->device, named.first->info};
    else if (!named.first && !is_index(options->device) && !all.has_several_backends)
        *request = (struct pick_request){.backend = all.first->backend, options->device};
    else
        return error_set(error, ERROR_INPUT,
                         "cannot tell which device is meant; name it with --backend and --device");
    request->name = query->filter.name;
    return true;
}

static bool choose_problem(struct arena *arena, const struct version *version,
                           const struct device_info *device, const struct problem **problem,
                           struct error *error)
{
    size_t count;
    return problem_list(arena, version->with_sets ? version->with_sets : version->spec, device,
                        problem, &count, error) &&
           (count == 1 || error_set(error, ERROR_INPUT, "%s has %zu problems; pick one with --set",
                                    version->path, count));
}

static void describe_extents(struct strbuf *out, const json_t *launch, const char *key)
{
    const json_t *extents = json_object_get(launch, key);
    for (size_t k = 0; k < json_array_size(extents); k++)
        strbuf_printf(out, "%s%s%s%" PRId64, k ? "" : "  ", k ? "" : key, k ? "x" : " ",
                      (int64_t)json_integer_value(json_array_get(extents, k)));
}

static void describe_part(struct strbuf *out, const json_t *launch, const char *key)
{
    const json_t *part = json_object_get(launch, key);
    if (!json_object_size(part) && !json_array_size(part) && !json_integer_value(part) &&
        !json_string_length(part) && !json_is_true(part))
        return;
    strbuf_printf(out, "    %s: ", key);
    if (json_is_object(part))
        format_assignments(out, part);
    else if (!json_is_array(part))
        format_value(out, part);
    for (size_t k = 0; k < json_array_size(part); k++) {
        strbuf_puts(out, k ? " " : "");
        format_value(out, json_array_get(part, k));
    }
    strbuf_putc(out, '\n');
}

static void describe(struct strbuf *out, const json_t *document, const struct pick *pick)
{
    static const char *const PARTS[] = {"defines",     "options",        "shared_memory", "arch",
                                        "cooperative", "specialization", "subgroup_size"};
    format_heading(out, document);
    strbuf_puts(out, "\n  ");
    format_config(out, pick->row.config);
    strbuf_printf(out, "%s%s", pick->row.config->count ? "\n  " : "", MATCHES[pick->match].meaning);
    if (pick->match != MATCH_EXACT) {
        strbuf_puts(out, ": ");
        format_heading(out, json_object_get(document, "tuned_for"));
    }
    strbuf_putc(out, '\n');
    const json_t *launches = json_object_get(document, "launches");
    for (size_t k = 0; k < json_array_size(launches); k++) {
        const json_t *launch = json_array_get(launches, k);
        strbuf_puts(out, "  launch ");
        format_value(out, json_object_get(launch, "entry"));
        describe_extents(out, launch, "block");
        describe_extents(out, launch,
                         json_is_array(json_object_get(launch, "grid")) ? "grid" : "threads");
        strbuf_putc(out, '\n');
        for (size_t at = 0; at < COUNT_OF(PARTS); at++)
            describe_part(out, launch, PARTS[at]);
    }
}

static void show(const struct options *options, const struct pick_request *request,
                 const json_t *problem, const struct pick *pick, const struct launches *launches,
                 struct console *console)
{
    const struct stored_target *tuned = pick->target;
    json_t *document = make_heading(request->name, problem, request->device, request->backend);
    json_object_update_new(
        document,
        json_pack("{s:o, s:s, s:o, s:o, s:o}", "config", config_to_json(pick->row.config), "match",
                  MATCHES[pick->match].name, "tuned_for",
                  make_heading(tuned->name, tuned->problem, tuned->device, tuned->backend),
                  "time_ms",
                  pick->match == MATCH_EXACT ? json_real(pick->row.time_ms) : json_null(),
                  "launches", launches_json(launches)));
    if (options->json)
        console_json(console, json_incref(document));
    else
        describe(&console->results, document, pick);
    json_decref(document);
}

static bool has_set_values(const json_t *problem, const struct words *sets)
{
    size_t matched = 0;
    for (void *at = json_object_iter((json_t *)problem); at;
         at = json_object_iter_next((json_t *)problem, at)) {
        struct strbuf text = {0};
        strbuf_printf(&text, "%s=", json_object_iter_key(at));
        format_value(&text, json_object_iter_value(at));
        for (size_t k = 0; k < sets->count; k++)
            matched += strcmp(sets->items[k], text.data) == 0;
        strbuf_release(&text);
    }
    return matched == sets->count;
}

/* Without a spec, nothing says which other problems a winner would fit. */
static bool pick_recorded(const struct query *query, const struct options *options,
                          const struct pick_request *request, bool *found, struct console *console,
                          struct error *error)
{
    const struct standing *chosen = NULL;
    for (size_t k = 0; k < query->selection.all.count; k++) {
        const struct standing *standing = &query->selection.all.items[k];
        const struct stored_target *target = standing->target;
        if (!standing->winner.id || strcmp(target->backend, request->backend) != 0 ||
            !stored_target_is_on(target, request->device, request->info) ||
            !has_set_values(target->problem, &options->sets))
            continue;
        if (chosen)
            return error_set(error, ERROR_INPUT, "%s has several problems; pick one with --set",
                             request->name);
        chosen = standing;
    }
    if ((*found = chosen))
        show(options, request, chosen->target->problem,
             &(struct pick){chosen->winner, MATCH_EXACT, .target = chosen->target},
             &(struct launches){0}, console);
    return true;
}

static bool pick_for(struct query *query, const struct options *options, bool *found,
                     struct console *console, struct error *error)
{
    struct candidates all = find_candidates(&query->selection.all, NULL);
    if (!all.first)
        return true;
    struct shipping *shipping = &query->shipping;
    struct version *version = shipping_spec(shipping, all.first->name, all.first->backend);
    struct device_info local;
    struct pick_request request;
    if (!choose_device(query, options, version ? version->spec : NULL, all, &local, &request,
                       console, error))
        return false;
    if (!(version = shipping_spec(shipping, request.name, request.backend)))
        return pick_recorded(query, options, &request, found, console, error);
    if (!version->spec)
        return true;

    /* As in a header, device.NAME keeps a stored device's values for a device that is unknown. */
    struct arena arena = {0};
    struct pick pick = {0};
    struct launches launches;
    const struct device_info *device = request.info ? request.info : all.first->info;
    bool ok = choose_problem(&arena, version, device, &request.problem, error) &&
              pick_find(shipping, &request, &pick, error);
    /* If nothing fits, the baseline's launches show whether the problem itself is at fault. */
    struct config *config = !ok           ? NULL
                            : pick.row.id ? config_keep(pick.row.config)
                                          : allowed_baseline(allowed_for(&arena, request.problem));
    if (config)
        ok = launches_describe(&arena, request.problem,
                               pick.row.id && !request.info ? pick.target->info : device,
                               version_sources(version, request.backend), config, &launches, error);
    if ((*found = ok && pick.row.id)) {
        json_t *problem = problem_to_json(request.problem);
        show(options, &request, problem, &pick, &launches, console);
        json_decref(problem);
    }
    config_release(config);
    measurement_release(&pick.row);
    arena_release(&arena);
    return ok;
}

static int run(const struct options *options, struct console *console)
{
    if (access(options->db, F_OK) != 0) {
        console_say(console, "ktune: there is no database %s, so nothing may ship", options->db);
        return EXIT_NONE_PASSED;
    }
    /* Other devices and problems may have what this one lacks, so none is left out. */
    struct options for_all = *options;
    for_all.device = NULL;
    struct query query;
    struct error error;
    bool found = false;
    int code = EXIT_DONE;
    if (!query_open(&query, &for_all, console, &error) ||
        !pick_for(&query, options, &found, console, &error)) {
        code = console_fail(console, &error);
    } else if (!found) {
        query.shipping.sets.count = 0;
        selection_release(&query.selection);
        if (selection_read(&query.selection, &query.shipping, &query.filter, &error))
            query_explain_gaps(&query, console);
        code = query_found_none(&query, "configuration that may ship with this problem", console);
    }
    query_close(&query);
    return code;
}

const struct command pick_command = {
    .name = "pick",
    .operands = "SPEC",
    .summary = "show what ships for one problem, tuned or not",
    .fewest = 1,
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_JSON,
    .run = run,
};
