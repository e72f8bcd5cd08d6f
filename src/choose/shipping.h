/*
 * A database beside the specs that its results must answer to. This finds the spec as it now
 * stands, and compares it with the stored ones, each once. standing.h has the rule for what ships.
 */
#pragma once

#include "choose/version.h"

/* Start from the first three members. */
struct shipping {
    struct store *store;
    struct version *present; /* the spec that the user named, which this owns; or NULL */
    struct spec_texts sets;  /* --set options that narrow what is to ship */

    struct catalog catalog;
    struct table known; /* indices into the arrays below, by what they were made for */
    struct version **versions;
    size_t version_count;
    const char **differences;
    size_t difference_count;
    struct history **histories;
    size_t history_count;
    bool has_failed; /* the functions below then give nothing, and shipping_check() tells why */
    struct error failure;
};

void shipping_release(struct shipping *shipping);

/* False if the database has failed since the shipping was started. */
bool shipping_check(struct shipping *shipping, struct error *error);

/*
 * The spec as it now stands: the present one; else the file that the name was last used with, if it
 * is still there; else the database's copy of that. NULL if there is none, as for a recording.
 */
struct version *shipping_spec(struct shipping *shipping, const char *name, const char *backend);

/* The spec and sources of a stored run; NULL if they cannot be loaded. */
struct version *shipping_restore(struct shipping *shipping, const struct stored_build *build);

/* As version_difference(), from a stored run to `now`, and for the files that are not kept too. */
const char *shipping_difference(struct shipping *shipping, const struct stored_build *build,
                                struct version *now, const char *backend);

/* Each distinct text that a name's spec has had, with each `--set`; the latest first. */
struct version *const *shipping_history(struct shipping *shipping, const char *name,
                                        const char *backend, size_t *count);

/* Whether some --set gives a value of the problem. `spec` was loaded with them, or is NULL. */
bool shipping_sets_problem(const struct shipping *shipping, const struct spec *spec);

/* Whether `spec` lists a target's problem, or has it in its ranges, on its device. */
bool shipping_lists(struct shipping *shipping, const struct spec *spec,
                    const struct stored_target *target);

/*
 * The name that the present spec's results have in this database. If the spec is named after its
 * file, and another spec has taken that name, folders are put in front: "mul/spec".
 */
const char *shipping_name(struct shipping *shipping);
