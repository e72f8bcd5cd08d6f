/* Resolves the names in a parsed expression: variables, slots, constants and functions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/expr/function.h"
#include "base/suggest.h"

static const struct function *const TABLES[] = {LIST_FUNCTIONS, NUMBER_FUNCTIONS,
                                                COMPLEX_FUNCTIONS};

static const struct {
    const char *name;
    double real;
} CONSTANTS[] = {{"pi", M_PI}, {"e", M_E}, {"tau", 2 * M_PI}, {"inf", INFINITY}, {"nan", NAN}};

static const char *without_prefix(const char *name)
{
    static const char PREFIX[] = "math.";
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 ? name + strlen(PREFIX) : name;
}

static const struct function *find_exactly(const char *name)
{
    for (size_t k = 0; k < COUNT_OF(TABLES); k++)
        for (const struct function *function = TABLES[k]; function->name; function++)
            if (strcmp(function->name, name) == 0)
                return function;
    return NULL;
}

/* This and find_constant() take a name with "math." before it as well. */
static const struct function *find_function(const char *name)
{
    const struct function *function = find_exactly(name);
    return function ? function : find_exactly(without_prefix(name));
}

static bool find_constant(const char *name, struct value *constant)
{
    for (size_t k = 0; k < COUNT_OF(CONSTANTS); k++)
        if (strcmp(CONSTANTS[k].name, without_prefix(name)) == 0) {
            *constant = value_real(CONSTANTS[k].real);
            return true;
        }
    return false;
}

bool expr_is_builtin(const char *name)
{
    struct value constant;
    return expr_is_keyword(name) || find_function(name) || find_constant(name, &constant);
}

/* A `for` whose body is being bound. */
struct enclosing {
    const struct expr *loop;
    const struct enclosing *outer;
};

struct binder {
    struct arena *arena;
    const struct expr_scope *scope;
    const struct enclosing *enclosing;
    size_t *error_offset;
    struct error *error;
};

#define refuse(binder, node, ...)                                                                  \
    (*(binder)->error_offset = (node)->offset,                                                     \
     error_format((binder)->error, ERROR_INPUT, __VA_ARGS__), NULL)

static size_t variable_count(const struct expr *loop)
{
    return loop->unpacked ? loop->unpacked : 1;
}

static const struct expr *find_local(struct binder *binder, const char *word)
{
    unsigned distance = 0;
    for (const struct enclosing *at = binder->enclosing; at; at = at->outer, distance++)
        for (size_t k = variable_count(at->loop); k--;) {
            if (strcmp(at->loop->variables[k], word) != 0)
                continue;
            const struct expr *local =
                node_make(binder->arena, &(struct expr){NODE_LOCAL, .distance = distance}, NULL, 0);
            if (!at->loop->unpacked)
                return local;
            const struct expr *parts[] = {local,
                                          expr_constant(binder->arena, value_int((int64_t)k))};
            return node_make(binder->arena, &(struct expr){.kind = NODE_INDEX}, parts, 2);
        }
    return NULL;
}

static const struct expr *find_name(struct binder *binder, const char *word)
{
    const struct expr *local = find_local(binder, word);
    if (local)
        return local;
    for (size_t slot = 0; slot < binder->scope->count; slot++) {
        const struct expr_name *name = &binder->scope->names[slot];
        if (name->name && strcmp(name->name, word) == 0)
            return node_make(binder->arena, &(struct expr){NODE_SLOT, .slot = slot, .name = name},
                             NULL, 0);
    }
    struct value constant;
    return find_constant(word, &constant) ? expr_constant(binder->arena, constant) : NULL;
}

static const struct expr *refuse_name(struct binder *binder, const struct expr *node,
                                      const char *word)
{
    struct suggestion suggestion = {.typed = word};
    for (const struct enclosing *at = binder->enclosing; at; at = at->outer)
        for (size_t k = 0; k < variable_count(at->loop); k++)
            suggestion_offer(&suggestion, at->loop->variables[k]);
    for (size_t slot = 0; slot < binder->scope->count; slot++)
        if (binder->scope->names[slot].name)
            suggestion_offer(&suggestion, binder->scope->names[slot].name);
    if (!suggestion.nearest && find_function(word))
        return refuse(binder, node, "unknown name '%s'; to use the function, write %s(...)", word,
                      word);
    suggestion_offer(&suggestion, "true");
    suggestion_offer(&suggestion, "false");
    suggestion.typed = without_prefix(word);
    for (size_t k = 0; k < COUNT_OF(CONSTANTS); k++)
        suggestion_offer(&suggestion, CONSTANTS[k].name);
    return refuse(binder, node, "unknown name '%s'%s", word, suggestion_hint(&suggestion));
}

static const struct expr *bind(struct binder *binder, const struct expr *node);

/* `a.b` is one name where the scope has such a name, and otherwise a field of `a`. */
static const struct expr *bind_field(struct binder *binder, const struct expr *node)
{
    const struct expr *owner = node->operands[0], *bound;
    if (owner->kind == NODE_WORD && !find_local(binder, owner->word)) {
        const char *dotted = arena_printf(binder->arena, "%s.%s", owner->word, node->word);
        bound = find_name(binder, dotted);
        if (bound)
            return bound;
        if (!find_name(binder, owner->word))
            return refuse_name(binder, owner, dotted);
    }
    bound = bind(binder, owner);
    struct expr field = {NODE_FIELD, .word = arena_strdup(binder->arena, node->word)};
    return bound ? node_make(binder->arena, &field, &bound, 1) : NULL;
}

static const struct function *resolve_call(struct binder *binder, const struct expr *call)
{
    const struct function *function = find_function(call->word);
    if (!function) {
        struct suggestion suggestion = {.typed = without_prefix(call->word)};
        for (size_t k = 0; k < COUNT_OF(TABLES); k++)
            for (function = TABLES[k]; function->name; function++)
                suggestion_offer(&suggestion, function->name);
        return refuse(binder, call, "unknown function '%s'%s", call->word,
                      suggestion_hint(&suggestion));
    }
    if (call->count >= function->fewest && call->count <= function->most)
        return function;
    bool too_few = call->count < function->fewest;
    size_t bound = too_few ? function->fewest : function->most;
    const char *qualifier = too_few ? "at least " : "at most ";
    return refuse(binder, call, "%s() takes %s%zu argument%s, not %zu", call->word,
                  function->fewest == function->most ? "" : qualifier, bound, bound == 1 ? "" : "s",
                  call->count);
}

static const struct expr *assemble(struct arena *arena, struct expr *shape,
                                   const struct expr **operands, size_t count)
{
    if (shape->kind == NODE_LIST)
        return expr_list(arena, operands, count);
    if (shape->kind == NODE_CONSTANT)
        shape->constant = value_copy(arena, shape->constant);
    if (shape->kind == NODE_CHAIN)
        shape->links = arena_copy(arena, shape->links, (count - 1) * sizeof *shape->links);
    if (shape->kind == NODE_FOR)
        shape->variables = NULL;
    if (shape->kind == NODE_CALL && shape->function->reads_all_items && count > 0 &&
        operands[0]->kind == NODE_COMPREHENSION)
        operands[0] =
            node_make(arena, &(struct expr){.kind = NODE_GENERATOR}, operands[0]->operands, 1);
    return node_make(arena, shape, operands, count);
}

static const struct expr *bind(struct binder *binder, const struct expr *node)
{
    if (node->kind == NODE_FIELD)
        return bind_field(binder, node);
    if (node->kind == NODE_WORD) {
        const struct expr *name = find_name(binder, node->word);
        return name ? name : refuse_name(binder, node, node->word);
    }
    struct expr shape = *node;
    if (node->kind == NODE_CALL) {
        shape.function = resolve_call(binder, node);
        if (!shape.function)
            return NULL;
    }
    const struct expr **operands = xcalloc(node->count, sizeof *operands), *bound = NULL;
    const struct enclosing *outer = binder->enclosing, inner = {node, outer};
    bool ok = true;
    for (size_t k = 0; ok && k < node->count; k++) {
        binder->enclosing = node->kind == NODE_FOR && k == 1 ? &inner : outer;
        ok = (operands[k] = bind(binder, node->operands[k]));
    }
    binder->enclosing = outer;
    if (ok)
        bound = assemble(binder->arena, &shape, operands, node->count);
    free(operands);
    return bound;
}

const struct expr *bind_names(struct arena *arena, const struct expr *parsed,
                              const struct expr_scope *scope, size_t *error_offset,
                              struct error *error)
{
    static const struct expr_scope EMPTY = {0};
    struct binder binder = {arena, scope ? scope : &EMPTY, NULL, error_offset, error};
    return bind(&binder, parsed);
}
