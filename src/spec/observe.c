/* The `observe` section, and the names that it gives to formulas. */
#include "base/characters.h"
#include "base/suggest.h"
#include "spec/reader.h"

#define COUNTER_PREFIX "counter:"

const char *reading_name(enum reading reading)
{
    static const char *const NAMES[READING_COUNT] = {"energy_j", "power_w", "clock_mhz",
                                                     "memory_clock_mhz", "temperature_c"};
    return NAMES[reading];
}

static bool declare(struct reader *reader, const struct node *item, const char *name,
                    const char *counter)
{
    struct spec *spec = reader->spec;
    if (!names_declare(reader, node_new_scalar(reader->arena, name, item->place), NAME_MEASURED))
        return false;
    struct spec_observed observed = {name, spec_find(spec, name), counter, item->place};
    ARENA_PUSH(reader->arena, spec->observed, spec->observed_count, observed);
    return true;
}

static bool declare_counter(struct reader *reader, const struct node *item)
{
    const char *counter = item->text + strlen(COUNTER_PREFIX);
    char *name = arena_strdup(reader->arena, counter);
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '_';
    if (!is_identifier(name))
        return refuse(reader, item, "'%.80s' is no counter's name, as dram__bytes_read.sum is",
                      counter);
    return declare(reader, item, name, counter);
}

static bool declare_item(struct reader *reader, const struct node *item)
{
    static const char WANTED[] = "energy or \"" COUNTER_PREFIX "NAME\"";
    if (item->kind != NODE_SCALAR)
        return node_mismatch(item, WANTED, reader->error);
    if (strncmp(item->text, COUNTER_PREFIX, strlen(COUNTER_PREFIX)) == 0)
        return declare_counter(reader, item);
    if (strcmp(item->text, "energy") != 0) {
        struct suggestion suggestion = {.typed = item->text};
        suggestion_offer(&suggestion, "energy");
        return refuse(reader, item, "cannot observe '%.80s', only %s%s", item->text, WANTED,
                      suggestion_hint(&suggestion));
    }
    for (int k = 0; k < READING_COUNT; k++)
        if (!declare(reader, item, reading_name((enum reading)k), NULL))
            return false;
    return true;
}

bool observe_declare(struct reader *reader, struct node *node)
{
    for (size_t k = 0; k < node_item_count(node); k++)
        if (!declare_item(reader, node_item(node, k)))
            return false;
    return true;
}
