#include <string.h>
#include <unistd.h>

#include "choose/fallback.h"
#include "choose/recorded_problem.h"
#include "cli/query.h"
#include "spec/range.h"
#include "tune/devices.h"

/* The stored devices that the options let through. */
struct candidates {
    const struct stored_target *first; /* or NULL */
    bool has_several_devices, has_several_backends;
};

/* A stored problem of each device that has some result of this spec's. */
struct stored_devices {
    struct stored_device {
        const struct stored_target *target;
        bool has_spec;
    } * items;
    size_t count;
};

/* It judges a device's problems only until one will do. A replay's dispatch hides an import. */
static bool find_devices(struct results *results, struct stored_devices *devices,
                         struct error *error)
{
    struct shipping *shipping = &results->shipping;
    struct stored_target *targets;
    struct stored_dispatch *replayed;
    size_t count, replayed_count;
    bool ok = catalog_dispatches(&shipping->catalog, shipping->store, results->filter.name,
                                 BACKEND_OF_REPLAY, &replayed, &replayed_count, error) &&
              catalog_targets(&shipping->catalog, shipping->store, &results->filter, &targets,
                              &count, error);
    for (size_t k = 0; ok && k < count; k++) {
        if ((replayed_count && strcmp(targets[k].backend, BACKEND_OF_IMPORT) == 0) ||
            (devices->count &&
             stored_targets_share_device(&targets[k], devices->items[devices->count - 1].target)))
            continue;
        struct standing standing;
        ok = standing_judge(&standing, shipping, &targets[k], error);
        struct stored_device device = {&targets[k], standing.version};
        if (ok && standing_searched(&standing))
            ARENA_PUSH(&results->arena, devices->items, devices->count, device);
        standing_release(&standing);
    }
    return ok;
}

/* Recordings count only if no spec has results under the name. */
static struct candidates find_candidates(const struct results *results, struct stored_devices all,
                                         const char *device)
{
    struct candidates found = {0};
    bool has_spec = results->shipping.present;
    for (size_t k = 0; k < all.count; k++)
        has_spec |= all.items[k].has_spec;
    for (size_t k = 0; k < all.count; k++) {
        const struct stored_target *target = all.items[k].target;
        if ((has_spec && !all.items[k].has_spec) || (device && !strcasestr(target->device, device)))
            continue;
        found.first = found.first ? found.first : target;
        found.has_several_backends |= strcmp(target->backend, found.first->backend) != 0;
        found.has_several_devices |= !stored_targets_share_device(target, found.first);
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
static bool choose_device(const struct results *results, struct stored_devices stored,
                          struct candidates all, const struct spec *spec, struct device_info *local,
                          struct pick_request *request, struct console *console,
                          struct error *error)
{
    const struct options *options = console->options;
    struct candidates named = is_index(options->device)
                                  ? (struct candidates){0}
                                  : find_candidates(results, stored, options->device);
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
    const struct spec *spec = version_spec_with_sets(version);
    return range_require_none(spec, error) &&
           problem_list(arena, spec, device, problem, &count, error) &&
           (count == 1 || error_set(error, ERROR_INPUT, "%s has %zu problems; pick one with --set",
                                    version->path, count));
}

static void report_pick(struct results *results, const struct pick_request *request,
                        const struct config *values, const struct pick *pick,
                        struct pick_report *report)
{
    struct heading heading = {request->name, request->backend, request->device, values};
    if (pick->row.id)
        *report = (struct pick_report){heading, results_heading(results, pick->target), &pick->row,
                                       pick->match, .variant = pick->variant};
}

/* Without a spec or a dispatch, nothing says which other problems a winner would fit. */
static bool pick_recorded_winner(struct results *results, const struct pick_request *request,
                                 struct pick_report *report, struct error *error)
{
    struct spec_texts sets = results->shipping.sets;
    if (!results_ignore_sets(results, error))
        return false;
    for (size_t k = 0; k < results->selection.all.count; k++) {
        const struct standing *standing = &results->selection.all.items[k];
        struct heading heading = results_heading(results, standing->target);
        if (!standing->winner.id || strcmp(heading.backend, request->backend) != 0 ||
            !stored_target_is_on(standing->target, request->device, request->info) ||
            !query_has_set_values(&results->arena, heading.problem, sets))
            continue;
        if (report->row)
            return error_set(error, ERROR_INPUT, "%s has several problems; pick one with --set",
                             request->name);
        *report = (struct pick_report){heading, heading, &standing->winner, MATCH_EXACT,
                                       .variant = DISPATCH_NO_VARIANT};
    }
    return true;
}

static bool pick_recorded(struct results *results, struct pick_request request, struct pick *pick,
                          struct pick_report *report, struct error *error)
{
    struct config *values;
    if (!recorded_problem(&results->shipping, &request, &values, error))
        return false;
    if (!values)
        return pick_recorded_winner(results, &request, report, error);
    json_auto_t *object = config_to_json(values);
    request.values = values;
    bool ok = pick_find(&results->shipping, &request, pick, error);
    report_pick(results, &request, values_from_json(&results->arena, object), pick, report);
    config_release(values);
    return ok;
}

/* Sets the report's row if something may ship. The report points into `local` and `pick`. */
static bool pick_for(struct results *results, struct console *console, struct device_info *local,
                     struct pick *pick, struct pick_report *report, struct error *error)
{
    struct stored_devices stored = {0};
    if (!find_devices(results, &stored, error))
        return false;
    struct candidates all = find_candidates(results, stored, NULL);
    if (!all.first)
        return true;
    struct shipping *shipping = &results->shipping;
    struct version *version = shipping_spec(shipping, all.first->name, all.first->backend);
    struct pick_request request;
    if (!choose_device(results, stored, all, version ? version->spec : NULL, local, &request,
                       console, error))
        return false;
    if (!(version = shipping_spec(shipping, request.name, request.backend)))
        return pick_recorded(results, request, pick, report, error);
    if (!version->spec)
        return true;

    /* As in a header, device.NAME keeps a stored device's values for a device that is unknown. */
    struct arena *arena = &results->arena;
    const struct device_info *device = request.info ? request.info : all.first->info;
    if (!choose_problem(arena, version, device, &request.problem, error) ||
        !pick_find(shipping, &request, pick, error))
        return false;
    if (pick->awaits_sizes)
        console_say(console, "note: " FALLBACK_AWAITS_SIZES);
    if (pick->row.id && pick->variant == DISPATCH_NO_VARIANT &&
        request.problem->spec->dispatch.variants)
        console_say(console, "note: there is no dispatch yet, so this is what won at one size; "
                             "`ktune tune` makes one");
    report_pick(results, &request, problem_values(arena, request.problem), pick, report);
    if (pick->row.id && !request.info)
        device = pick->target->info;
    /* If nothing fits, the baseline's launches show whether the problem itself is at fault. */
    struct config *config = pick->row.id ? config_keep(pick->row.config)
                                         : allowed_baseline(allowed_for(arena, request.problem));
    struct measurement row = {.config = config, .observed = pick->row.observed};
    bool ok = !config || launches_describe_row(arena, request.problem, device,
                                               version_sources(version, request.backend), &row,
                                               &report->launches, error);
    config_release(config);
    return ok;
}

int command_pick(const struct options *options, struct console *console)
{
    if (access(options->db, F_OK) != 0) {
        console_say(console, "ktune: there is no database %s, so nothing may ship", options->db);
        return EXIT_NONE_PASSED;
    }
    struct results results;
    struct device_info local;
    struct pick pick = {0};
    struct pick_report report = {0};
    struct error error;
    int code = EXIT_DONE;
    /* Other devices may have what this one lacks, so --device leaves none out. */
    if (!query_prepare(&results, NULL, console, &error) || !results_begin(&results, &error) ||
        !pick_for(&results, console, &local, &pick, &report, &error)) {
        code = console_fail(console, &error);
    } else if (report.row) {
        console->printer->pick(&report, &console->output);
    } else {
        if (results_ignore_sets(&results, &error))
            query_explain_gaps(&results, console);
        code = query_found_none(&results, "configuration that may ship with this problem", console);
    }
    measurement_release(&pick.row);
    results_close(&results);
    return code;
}
