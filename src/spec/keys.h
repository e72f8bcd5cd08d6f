/*
 * One table for each kind of map with fixed keys. It drives reading, the errors for keys that are
 * unknown, missing or out of place, and the digest.
 *
 * Some maps have several forms: an argument is a buffer if it has `size`, and a scalar if it has
 * `value`. Such a key selects the form, and other keys may belong to some forms only.
 */
#pragma once

#include "spec/node.h"

struct reader;

/* Reads `node` into `field`, whose type each function states. */
typedef bool key_reader(struct reader *reader, struct node *node, void *field);

enum key_flag {
    KEY_REQUIRED = 1 << 0,     /* in the forms that it belongs to */
    KEY_SELECTS = 1 << 1,      /* it decides the map's form; a map has at most one such key */
    KEY_MAY_BE_NULL = 1 << 2,  /* then it counts as left out */
    KEY_NOT_DIGESTED = 1 << 3, /* no measurement depends on it, or it is hashed some other way */
    KEY_UNORDERED = 1 << 4,    /* its value is a map of users' names whose order means nothing */
};

#define FORM(form) (1u << (form))
#define WHOLE .offset = 0 /* the key's function takes the whole struct, not one field */

struct key {
    const char *name;
    key_reader *read; /* NULL if other code reads the value */
    size_t offset;    /* of the field, in the struct that the map is read into */
    unsigned flags;
    unsigned forms;                /* the FORM() of each form that allows the key; 0 for all */
    const struct key_table *table; /* in place of `read`, for a value that is a map of fixed keys */
};

struct key_table {
    const char *what; /* "a kernel" */
    const struct key *keys;
    size_t count;
    unsigned default_forms; /* FORM() of a map without a selecting key; 0 if it needs one */
};

const struct key *keys_find(const struct key_table *table, const char *name);

/* Checks the keys, notes the table and the form in `map`, and reads no value. */
bool keys_check(struct reader *reader, struct node *map, const struct key_table *table);

/* Checks the keys, and reads their values in the table's order. */
bool keys_read(struct reader *reader, struct node *map, const struct key_table *table,
               void *target);
