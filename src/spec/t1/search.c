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

enum { BUDGET_TYPE_COUNT = 3 }; /* the first settings */

static bool add_setting(struct translator *t1, const struct node *object, const char *field,
                        const struct setting *setting, struct node *search)
{
    struct node *value;
    double number;
    if (!field_required(t1, object, field, NODE_SCALAR, &value) ||
        !field_number(t1, value, &number))
        return false;
    const struct node *earlier = node_get(search, setting->key);
    if (earlier) {
        field_warn(t1, object, "this is ignored; line %u already sets the search's '%s'",
                   earlier->place.line, setting->key);
        return true;
    }
    if (setting->is_fraction && !(number > 0 && number <= 1))
        return refuse(t1, value, "a fraction must be above 0 and at most 1");
    emit_entry(t1, search, setting->key,
               setting->is_fraction ? emit_text(t1, value, "%.12g%%", 100 * number) : value);
    return true;
}

static bool translate_budget(struct translator *t1, const struct node *object, struct node *search)
{
    const char *types[BUDGET_TYPE_COUNT];
    for (size_t k = 0; k < COUNT_OF(types); k++)
        types[k] = SETTINGS[k].budget;
    struct node *written;
    int type = 0;
    return field_required(t1, object, "Type", NODE_SCALAR, &written) &&
           field_choice(t1, object, "Type", types, COUNT_OF(types), &type) &&
           add_setting(t1, object, "BudgetValue", &SETTINGS[type], search);
}

static bool translate_attribute(struct translator *t1, const struct node *object,
                                struct node *search)
{
    struct node *name;
    if (!field_required(t1, object, "Name", NODE_SCALAR, &name))
        return false;
    for (size_t k = 0; k < COUNT_OF(SETTINGS); k++)
        if (node_is_text(name, SETTINGS[k].attribute))
            return add_setting(t1, object, "Value", &SETTINGS[k], search);
    field_warn(t1, object, "the attribute '%.80s' is ignored", name->text);
    return true;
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

bool t1_search(struct translator *t1, const struct node *document)
{
    struct node *search = emit_child(t1, t1->root, "search", NODE_MAP, document);
    struct node *written, *name, *attributes, *budgets;
    if (!field_optional(t1, document, "Search", NODE_MAP, &written) ||
        !field_optional(t1, written, "Name", NODE_SCALAR, &name) ||
        !field_objects(t1, written, "Attributes", &attributes) ||
        !field_objects(t1, document, "Budget", &budgets))
        return false;
    if (name)
        translate_searcher(t1, name, search);
    for (size_t k = 0; k < budgets->count; k++)
        if (!translate_budget(t1, budgets->items[k], search))
            return false;
    for (size_t k = 0; k < attributes->count; k++)
        if (!translate_attribute(t1, attributes->items[k], search))
            return false;
    return true;
}
