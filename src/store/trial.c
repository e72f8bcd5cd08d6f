#include "store/trial.h"

#include <string.h>

static const struct {
    const char *name, *description;
} TRIALS[] = {
    [TRIAL_SURROUNDINGS] = {"surroundings", "other values around its buffers and in local memory"},
    [TRIAL_FRESH] = {"fresh", "other random inputs"},
    [TRIAL_SMALL] = {"small", "far smaller random inputs"},
    [TRIAL_TINY] = {"tiny", "tiny random inputs"},
    [TRIAL_LARGE] = {"large", "larger random inputs"},
    [TRIAL_HUGE] = {"huge", "far larger random inputs"},
    [TRIAL_POSITIVE] = {"positive", "random inputs that are all positive"},
    [TRIAL_NEGATIVE] = {"negative", "large random inputs that are all negative"},
    [TRIAL_OUTLIERS] = {"outliers", "a few far larger values among random inputs"},
    [TRIAL_LARGE_INTEGERS] = {"large-integers", "random integers of up to 16 bits"},
    [TRIAL_ANY_INTEGERS] = {"any-integers", "random integers from their type's whole range"},
    [TRIAL_SANITIZER] = {"sanitizer", "the back end's race and memory checker"},
};

const char *trial_name(enum trial trial)
{
    return TRIALS[trial].name;
}

enum trial trial_from_name(const char *name)
{
    for (enum trial trial = TRIAL_SURROUNDINGS; name && trial <= TRIAL_SANITIZER; trial++)
        if (strcmp(name, TRIALS[trial].name) == 0)
            return trial;
    return TRIAL_NONE;
}

const char *trial_description(enum trial trial)
{
    return TRIALS[trial].description;
}

void trials_print(struct strbuf *out, unsigned set)
{
    const char *before = "";
    for (enum trial trial = TRIAL_SURROUNDINGS; trial <= TRIAL_SANITIZER; trial++)
        if (set & 1u << trial) {
            strbuf_printf(out, "%s%s", before, TRIALS[trial].name);
            before = ", ";
        }
}

json_t *trials_to_json(unsigned set)
{
    json_t *names = json_array();
    for (enum trial trial = TRIAL_SURROUNDINGS; trial <= TRIAL_SANITIZER; trial++)
        if (set & 1u << trial)
            json_array_append_new(names, json_string(TRIALS[trial].name));
    return names;
}
