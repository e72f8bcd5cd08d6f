#include <string.h>
#include <unistd.h>

#include "cli/query.h"
#include "output/text/format.h"
#include "tune/devices.h"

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
 * The first that applies: the one stored device that --device names; a device of this machine, as
 * the library would choose it; the only stored device; an unknown device that has just the name
 * given by --device.
 */
static bool choose_device(const struct results *results, const struct options *options,
                          const struct spec *spec, struct candidates all, struct device_info *local,
                          struct pick_request *request, struct console *console,
                          struct error *error)
{
    struct candidates named = is_index(options->device)
                                  ? (struct candidates){0}
                                  : find_candidates(&results->selection.all, options->device);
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
    request->name = results->filter.name;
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

static struct heading heading_of_target(const struct stored_target *target)
{
    return (struct heading){target->name, target->backend, target->device,
                            config_from_json(target->problem)};
}

/* Releases the report's headings. */
static void show(struct pick_report report, struct console *console)
{
    console->printer->pick(&report, &console->output);
    config_release(report.heading.problem);
    config_release(report.tuned_for.problem);
}

static bool has_set_values(const struct stored_target *target, const struct words *sets)
{
    struct config *problem = config_from_json(target->problem);
    size_t matched = 0;
    for (size_t at = 0; at < problem->count; at++) {
        struct strbuf text = {0};
        strbuf_printf(&text, "%s=", problem->items[at].name);
        format_value(&text, problem->items[at].value);
        for (size_t k = 0; k < sets->count; k++)
            matched += strcmp(sets->items[k], text.data) == 0;
        strbuf_release(&text);
    }
    config_release(problem);
    return matched == sets->count;
}

/* Without a spec, nothing says which other problems a winner would fit. */
static bool pick_recorded(const struct results *results, const struct options *options,
                          const struct pick_request *request, bool *found, struct console *console,
                          struct error *error)
{
    const struct standing *chosen = NULL;
    for (size_t k = 0; k < results->selection.all.count; k++) {
        const struct standing *standing = &results->selection.all.items[k];
        const struct stored_target *target = standing->target;
        if (!standing->winner.id || strcmp(target->backend, request->backend) != 0 ||
            !stored_target_is_on(target, request->device, request->info) ||
            !has_set_values(target, &options->sets))
            continue;
        if (chosen)
            return error_set(error, ERROR_INPUT, "%s has several problems; pick one with --set",
                             request->name);
        chosen = standing;
    }
    if ((*found = chosen))
        show((struct pick_report){heading_of_target(chosen->target),
                                  heading_of_target(chosen->target), &chosen->winner,
                                  .match = MATCH_EXACT},
             console);
    return true;
}

static bool pick_for(struct results *results, const struct options *options, bool *found,
                     struct console *console, struct error *error)
{
    struct candidates all = find_candidates(&results->selection.all, NULL);
    if (!all.first)
        return true;
    struct shipping *shipping = &results->shipping;
    struct version *version = shipping_spec(shipping, all.first->name, all.first->backend);
    struct device_info local;
    struct pick_request request;
    if (!choose_device(results, options, version ? version->spec : NULL, all, &local, &request,
                       console, error))
        return false;
    if (!(version = shipping_spec(shipping, request.name, request.backend)))
        return pick_recorded(results, options, &request, found, console, error);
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
    if ((*found = ok && pick.row.id))
        show((struct pick_report){{request.name, request.backend, request.device,
                                   problem_values(request.problem)},
                                  heading_of_target(pick.target),
                                  &pick.row,
                                  pick.match,
                                  launches},
             console);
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
    struct results results;
    struct error error;
    bool found = false;
    int code = EXIT_DONE;
    /* Other devices may have what this one lacks, so --device leaves none out. */
    if (!query_open(&results, options, NULL, console, &error) ||
        !pick_for(&results, options, &found, console, &error)) {
        code = console_fail(console, &error);
    } else if (!found) {
        if (results_ignore_sets(&results, &error))
            query_explain_gaps(&results, options, console);
        code = query_found_none(&results, options, "configuration that may ship with this problem",
                                console);
    }
    query_close(&results);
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
