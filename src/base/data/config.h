/*
 * A configuration: a value for each of some parameters. It never changes once it is made, so those
 * who hold one share it by counting references, on any thread. It is JSON only where it enters or
 * leaves the program.
 */
#pragma once

#include <stdatomic.h>

#include "base/expr/value.h"

struct config_item {
    const char *name;
    struct value value;
};

struct config {
    atomic_size_t references;
    struct arena lists; /* holds the values that are lists */
    size_t count;
    struct config_item items[]; /* in the order of the spec */
};

/* Copies all that the items point to. */
struct config *config_create(const struct config_item *items, size_t count);

/* These two take NULL. The first gives its argument, with one more reference. */
struct config *config_keep(const struct config *config);
void config_release(struct config *config);

/* Unset if it has no such parameter, or is NULL. The value lasts as long as the configuration. */
struct value config_get(const struct config *config, const char *name);

/* The same, and at once if the parameter is at `position`, as it usually is. */
struct value config_get_at(const struct config *config, size_t position, const char *name);

/* Whether they have the same names, in any order, with value_same() values. NULL equals nothing. */
bool config_equal(const struct config *a, const struct config *b);

/* A new one with the parameters of `base`, and with the values of `changes` where that has them. */
struct config *config_update(const struct config *base, const struct config *changes);

/* Each gives a new reference, and NULL for NULL. */
json_t *config_to_json(const struct config *config);
struct config *config_from_json(const json_t *object);

/* Configurations in the order of adding, none twice. A zeroed list is empty. */
struct config_list {
    struct config **items;
    size_t count;
};

bool config_list_has(const struct config_list *list, const struct config *config);
void config_list_add(struct config_list *list, const struct config *config);
void config_list_release(struct config_list *list);
