/*
 * Removing results. Between store_prune_begin() and store_prune(), in one transaction, the caller
 * says what the specs need. The store adds what it can tell by itself: see prune.sql.
 */
#pragma once

#include "store/store.h"

/* How much stays of a revision. Each includes those before it. prune.sql holds these numbers. */
enum retention {
    KEEP_NOTHING,
    KEEP_WINNERS,        /* its sources, its failures, and the rows that lead or could ship */
    KEEP_BINARIES,       /* of those */
    KEEP_CONFIGURATIONS, /* the row that counts for each; only the leaders keep their samples */
    KEEP_EVERYTHING,
};

enum pruned_kind {
    PRUNED_REVISIONS,
    PRUNED_MEASUREMENTS,
    PRUNED_SAMPLES,
    PRUNED_LOGS,
    PRUNED_SOURCES,
    PRUNED_BINARIES,
    PRUNED_RUNS,
    PRUNED_OTHER, /* the rows that describe or link those */
    PRUNED_KIND_COUNT,
};

/* Its memory is the store's. */
struct pruning {
    struct {
        int64_t count, bytes; /* the bytes are of the values, without indexes and unused room */
    } kinds[PRUNED_KIND_COUNT];
    struct pruned_group {
        const char *name;
        enum retention retention;
        const char *reason;                 /* "" for KEEP_NOTHING */
        const char *first_used, *last_used; /* by a run; "" if that is unknown */
        const char *ids;                    /* of its revisions, as a JSON array */
        size_t id_count;
    } * groups;
    size_t group_count;
    int64_t bytes_before, bytes_after; /* of the file and its log */
};

/* True, with `pruning` set, if nothing was ever stored. Opening it to write would add the tables.
 */
bool store_prune_is_needless(struct store *store, struct pruning *pruning);

/* It keeps other writers out until the end. Closing the store before that changes nothing. */
bool store_prune_begin(struct store *store, struct error *error);

/* The most that is asked for a revision counts, with the first reason that was given for that. */
void store_keep(struct store *store, int64_t revision, enum retention retention,
                const char *reason);

/* Keeps the spec and sources that a run read, with the winners of their revision. */
void store_keep_build(struct store *store, int64_t build, const char *reason);

/* Removes the rest of what one name has, or of all if that is NULL, and then shrinks the file. */
bool store_prune(struct store *store, const char *name, struct pruning *pruning,
                 struct error *error);
