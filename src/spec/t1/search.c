/* Search and Budget. */
#include "spec/t1/translator.h"

static const struct {
    const char *written, *searcher;
} SEARCHERS[] = {
    {"Deterministic", "exhaustive"},
    {"brute_force", "exhaustive"},
    {"Random", "random"},
    {"random_sample", "random"},
    {"MCMC", "annealing"},
    {"simulated_annealing", "annealing"},
    {"dual_annealing", "annealing"},
    {"genetic_algorithm", "genetic"},
    {"mls", "local"},
    {"greedy_mls", "local"},
    {"ordered_greedy_mls", "local"},
    {"greedy_ils", "local"},
    {"bayes_opt", "auto"},
};

/* A setting as a Budget's Type, as a Search's attribute, and as a key of `search`. */
static const struct setting {
    const char *budget, *attribute, *key;
    bool is_fraction;
} SETTINGS[] = {
    {"ConfigurationCount", "max_fevals", "evaluations", false},
    {"ConfigurationFraction", "fraction", "evaluations", true},
    {"TuningDuration", "time_limit", "time", false},
    {NULL, "seed", "seed", false},
};

static void add_setting(struct translator *t1, const struct node *object, const char *field,
                        const struct setting *setting, struct node *search)
{
    struct node *value = field_required(t1, object, field, NODE_SCALAR);
    double number = field_number(t1, value);
    const struct node *earlier = node_get(search, setting->key);
    if (earlier)
        field_warn(t1, object, "this is ignored; line %u already sets the search's '%s'",
                   earlier->place.line, setting->key);
    else if (!setting->is_fraction)
        emit_entry(t1, search, setting->key, value);
    else if (number > 0 && number <= 1)
        emit_entry(t1, search, setting->key, emit_text(t1, value, "%.12g%%", 100 * number));
    else
        t1_refuse(t1, value, "a fraction must be above 0 and at most 1");
}

static void translate_budget(struct translator *t1, const struct node *object, struct node *search)
{
    const char *types[] = {SETTINGS[0].budget, SETTINGS[1].budget, SETTINGS[2].budget};
    field_required(t1, object, "Type", NODE_SCALAR);
    int type = field_choice(t1, object, "Type", types, COUNT_OF(types), 0);
    add_setting(t1, object, "BudgetValue", &SETTINGS[type], search);
}

static void translate_attribute(struct translator *t1, const struct node *object,
                                struct node *search)
{
    const struct node *name = field_required(t1, object, "Name", NODE_SCALAR);
    for (size_t k = 0; k < COUNT_OF(SETTINGS); k++)
        if (node_is_text(name, SETTINGS[k].attribute)) {
            add_setting(t1, object, "Value", &SETTINGS[k], search);
            return;
        }
    field_warn(t1, object, "the attribute '%.80s' is ignored", name->text);
}

static void translate_searcher(struct translator *t1, const struct node *name, struct node *search)
{
    for (size_t k = 0; k < COUNT_OF(SEARCHERS); k++)
        if (node_is_text(name, SEARCHERS[k].written)) {
            emit_entry(t1, search, "searcher", emit_text(t1, name, "%s", SEARCHERS[k].searcher));
            return;
        }
    field_warn(t1, name, "ktune has no searcher like '%.80s'; the default is 'auto'", name->text);
}

void t1_search(struct translator *t1, const struct node *document)
{
    struct node *search = emit_child(t1, t1->root, "search", NODE_MAP, document);
    const struct node *written = field_optional(t1, document, "Search", NODE_MAP);
    const struct node *name = field_optional(t1, written, "Name", NODE_SCALAR);
    const struct node *attributes = field_objects(t1, written, "Attributes");
    const struct node *budgets = field_objects(t1, document, "Budget");
    if (name)
        translate_searcher(t1, name, search);
    for (size_t k = 0; k < budgets->count; k++)
        translate_budget(t1, budgets->items[k], search);
    for (size_t k = 0; k < attributes->count; k++)
        translate_attribute(t1, attributes->items[k], search);
}
