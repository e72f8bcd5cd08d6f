/*
 * The spec's part of a revision. Databases hold what this computes, so no change here may alter the
 * digest of a spec that loads today. A key that is left out adds nothing, so adding a key is safe.
 */
#include "base/c_lines.h"
#include "base/characters.h"
#include "spec/reader.h"

/* Entries whose order means nothing are summed. */
static void add_unordered(struct hash *sum, const char *name, struct hash value)
{
    struct hash entry = {0};
    hash_add_text(&entry, name);
    hash_add_hash(&entry, value);
    hash_add_unordered(sum, entry);
}

/* Outside strings, a space counts only between two words. */
static void add_expression(struct hash *hash, const char *text)
{
    struct strbuf bare = {0};
    for (size_t length; *text; text += length) {
        length = is_one_of(*text, "'\"") ? c_literal_length(text) : 1;
        if (!is_space(*text))
            strbuf_add(&bare, text, length);
        else if (bare.length && is_word_part(bare.data[bare.length - 1]) && is_word_part(text[1]))
            strbuf_putc(&bare, ' ');
    }
    hash_add_text(hash, strbuf_text(&bare));
    strbuf_release(&bare);
}

static struct hash digest_node(const struct node *node, bool is_unordered);

static struct hash digest_entries(const struct node *map)
{
    struct hash sum = {0};
    for (size_t k = 0; k < map->count; k++) {
        const char *name = map->keys[k]->text;
        unsigned flags = map->table ? keys_find(map->table, name)->flags : 0;
        if (!(flags & KEY_NOT_DIGESTED) && map->items[k]->kind != NODE_NULL &&
            !map->items[k]->is_implied)
            add_unordered(&sum, name, digest_node(map->items[k], flags & KEY_UNORDERED));
    }
    return sum;
}

static struct hash digest_node(const struct node *node, bool is_unordered)
{
    struct hash hash = {0};
    if (node->kind == NODE_MAP && (node->table || is_unordered)) {
        hash_add_text(&hash, "keys");
        hash_add_hash(&hash, digest_entries(node));
    } else if (node->kind == NODE_MAP || node->kind == NODE_LIST) {
        hash_add_text(&hash, node->kind == NODE_MAP ? "map" : "list");
        for (size_t k = 0; k < node->count; k++) {
            hash_add_text(&hash, node->kind == NODE_MAP ? node->keys[k]->text : "");
            hash_add_hash(&hash, digest_node(node->items[k], false));
        }
    } else if (node->is_expression) {
        hash_add_text(&hash, "expression");
        add_expression(&hash, node->text);
    } else {
        hash_add_text(&hash, "text");
        hash_add_text(&hash, node->is_given ? "given" : node->text);
    }
    return hash;
}

/* Nine digits, so that 1.1h and 66m agree although their doubles differ. */
static void add_setting(struct hash *sum, const char *name, double value, double default_value)
{
    char text[32];
    snprintf(text, sizeof text, "%.9g", value);
    if (value != default_value)
        add_unordered(sum, name, hash_of_text(text));
}

static struct hash digest_timing(const struct spec_timing *timing)
{
    struct hash sum = {0};
    add_setting(&sum, "warmup", timing->warmup, DEFAULT_TIMING.warmup);
    add_setting(&sum, "samples", timing->samples, DEFAULT_TIMING.samples);
    add_setting(&sum, "precision", timing->precision, DEFAULT_TIMING.precision);
    add_setting(&sum, "timeout", timing->timeout, DEFAULT_TIMING.timeout);
    add_setting(&sum, "compile_timeout", timing->compile_timeout, DEFAULT_TIMING.compile_timeout);
    if (timing->mode == TIMING_SUSTAINED)
        add_unordered(&sum, "mode", hash_of_text("sustained"));
    if (timing->cache != CACHE_DEFAULT)
        add_unordered(&sum, "cache", hash_of_text(timing->cache == CACHE_COLD ? "cold" : "warm"));
    return sum;
}

/* `energy` is hashed once, not for each reading, so that a new reading changes no digest. */
static struct hash digest_observed(const struct spec *spec)
{
    struct hash sum = {0};
    for (size_t k = 0; k < spec->observed_count; k++) {
        const struct spec_observed *observed = &spec->observed[k];
        if (observed->counter)
            add_unordered(&sum, "counter", hash_of_text(observed->counter));
        else if (strcmp(observed->name, reading_name(READING_ENERGY)) == 0)
            add_unordered(&sum, "energy", hash_of_text(""));
    }
    return sum;
}

struct hash digest_spec(const struct reader *reader, const struct node *root)
{
    const struct spec *spec = reader->spec;
    /* What stands for the kernels of a spec that has none. */
    static const struct hash NO_KERNELS = {.low = 0x7d795947cfae19d3, .high = 0x1e69db61895d9622};
    struct hash derived = {0}, parameters = {0}, digest = {0}, sections = digest_entries(root);
    if (spec->lacks_kernels)
        add_unordered(&sections, "kernels", NO_KERNELS);
    hash_add_text(&digest, "keys");
    hash_add_hash(&digest, sections);
    for (size_t slot = 0; slot < spec->scope.count; slot++) {
        const struct name *name = &reader->names[slot];
        if (name->kind == NAME_DERIVED && name->is_digested)
            add_unordered(&derived, spec->scope.names[slot].name,
                          digest_node(name->written, false));
    }
    for (size_t k = 0; k < spec->parameter_count; k++)
        add_unordered(&parameters, spec->parameters[k].name,
                      hash_of_text(spec->parameters[k].define ? "macro" : "no macro"));
    hash_add_hash(&digest, derived);
    hash_add_hash(&digest, parameters);
    hash_add_hash(&digest, digest_timing(&spec->timing));
    if (spec->observed_count)
        hash_add_hash(&digest, digest_observed(spec));
    return digest;
}

/* It is built with the baseline, which three sections decide. */
struct hash digest_yardstick(const struct node *root, size_t kernel)
{
    static const char *const SECTIONS[] = {"parameters", "derived", "constraints"};
    struct hash digest = digest_node(node_get(root, "kernels")->items[kernel], false);
    for (size_t k = 0; k < COUNT_OF(SECTIONS); k++)
        if (node_get(root, SECTIONS[k]))
            hash_add_hash(&digest, digest_node(node_get(root, SECTIONS[k]), false));
    return digest;
}
