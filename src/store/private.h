/* What the files behind store.h and read.h share. */
#pragma once

#include "base/table.h"
#include "store/connection.h"

/* How this process scores the rows that it adds to a revision. */
struct scorer {
    struct hash scoring;
    const char *objective;
    bool maximize;
};

struct store {
    struct arena arena; /* holds the path and the arrays below */
    struct connection connection;
    struct database *database; /* the connection's */
    struct scorer *scorers;
    size_t scorer_count;
    struct table scorer_places;  /* by revision, for those that this process has begun */
    struct table known_columns;  /* spares a query for each value of each row */
    struct table viewed_columns; /* this and the next are for columns_update_view() */
    int64_t *unsettled_names;
    size_t unsettled_count;
};

/* Lets a store be written to, in whichever mode it was opened. See store_score_again(). */
void store_prepare_change(struct store *store);

/* As database_commit(), and forgets what a rollback undoes. */
bool store_commit(struct store *store, struct error *error);
