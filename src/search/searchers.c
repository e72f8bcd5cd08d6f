/* The searchers that a user can name. */
#include <string.h>

#include "base/suggest.h"
#include "search/searcher.h"

static const struct {
    const char *name;
    const struct searcher *searcher;
} SEARCHERS[] = {
    {"auto", &auto_searcher},       {"exhaustive", &exhaustive_searcher},
    {"random", &random_searcher},   {"annealing", &annealing_searcher},
    {"genetic", &genetic_searcher}, {"local", &local_searcher},
    {"model", &model_searcher},     {"command", &command_searcher},
};

const struct searcher *searcher_find(const char *name, struct error *error)
{
    for (size_t k = 0; k < COUNT_OF(SEARCHERS); k++)
        if (strcmp(name, SEARCHERS[k].name) == 0)
            return SEARCHERS[k].searcher;

    struct suggestion suggestion = {.typed = name};
    struct strbuf names = {0};
    for (size_t k = 0; k < COUNT_OF(SEARCHERS); k++) {
        suggestion_offer(&suggestion, SEARCHERS[k].name);
        strbuf_printf(&names, "%s%s", k ? ", " : "", SEARCHERS[k].name);
    }
    error_format(error, ERROR_INPUT, "unknown searcher '%s' (there are %s)%s", name,
                 strbuf_text(&names), suggestion_hint(&suggestion));
    strbuf_release(&names);
    return NULL;
}

bool search_check_name(const char *searcher, struct error *error)
{
    return searcher_find(searcher, error);
}
