#include "cli/init/kernels.h"

enum { HEAD_LIMIT = 256, FORMAL_LIMIT = 256 };

static const char BOUNDS[] = "__launch_bounds__ KT_LAUNCH_BOUNDS";
static const char DECORATIONS[] = "__attribute__ __launch_bounds__ KT_LAUNCH_BOUNDS __declspec "
                                  "__cluster_dims__ __maxnreg__";

static bool marks_kernel(const struct unit *unit, const struct token *token)
{
    const char *marks = unit->language->kernel_marks;
    const struct macro *macro = token->is_word ? unit_macro(unit, token->text) : NULL;
    return macro ? tokens_find(macro->body, marks) != NULL : word_in(token->text, marks);
}

static struct tokens find_templates(struct tokens head)
{
    const struct token *keyword = tokens_find(head, "template");
    if (!keyword || !token_is(keyword + 1, "<"))
        return (struct tokens){0};
    const struct token *end = keyword + 2;
    for (int depth = 1; end < head.end; end = token_skip(end))
        if (!(depth += token_is(end, "<") - token_is(end, ">")))
            return (struct tokens){keyword + 2, end};
    return (struct tokens){0};
}

static void read_head(struct signature *kernel, struct tokens head)
{
    kernel->templates = find_templates(head);
    const struct token *required = tokens_find(head, "reqd_work_group_size");
    const struct token *bounds = tokens_find(head, BOUNDS);
    if (required) {
        struct tokens extents = token_inside(required + 1);
        for (int k = 0; k < DIMENSIONS; k++)
            kernel->fixes_block |= tokens_split(&extents, ",", &kernel->block[k]);
    }
    if (bounds) {
        struct tokens arguments = token_inside(bounds + 1);
        tokens_split(&arguments, ",", &kernel->most_threads);
    }
}

static void read_formals(const struct unit *unit, struct signature *kernel, struct tokens list)
{
    struct tokens part;
    if (list.begin + 1 == list.end && token_is(list.begin, "void"))
        return;
    while (kernel->formal_count < FORMAL_LIMIT && tokens_split(&list, ",", &part)) {
        struct formal formal = {.declaration = declaration_read(unit, kernel->templates, part)};
        formal.declaration.is_pointer |= formal.declaration.extent != 0;
        formal.usage = usage_of(kernel->body, formal.declaration.name);
        ARENA_PUSH(unit->arena, kernel->formals, kernel->formal_count, formal);
    }
}

static const struct token *statement_start(const struct unit *unit, const struct token *token)
{
    const struct token *start = token;
    while (start > unit->code.begin && token - start < HEAD_LIMIT &&
           !word_in(start[-1].text, "; { }"))
        start--;
    return start;
}

/* False for a prototype, and for anything else that defines no function. */
static bool read_kernel(const struct unit *unit, const struct token *mark, struct signature *kernel)
{
    const struct token *start = statement_start(unit, mark), *name = NULL, *token = mark + 1;
    for (int steps = 0;
         token < unit->code.end && !word_in(token->text, "; { }") && steps < HEAD_LIMIT;
         token = token_skip(token), steps++)
        if (token->is_word && token_is(token + 1, "(") && !word_in(token->text, DECORATIONS))
            name = token;
    if (!name || !token_is(token, "{"))
        return false;
    *kernel = (struct signature){.name = name->text, .body = token_inside(token)};
    if (!token->span)
        kernel->body.end = unit->code.end;
    read_head(kernel, (struct tokens){start, token});
    read_formals(unit, kernel, token_inside(name + 1));
    return true;
}

bool opens_host_function(const struct unit *unit, const struct token *brace)
{
    if (!unit->language->host_code_advice || !token_is(brace, "{") || !token_is(brace - 1, ")"))
        return false;
    const struct token *start = statement_start(unit, brace);
    for (const struct token *token = start; token < brace; token++)
        if (marks_kernel(unit, token) || token_is(token, "__device__"))
            return false;
    for (const struct token *token = brace; token < brace + brace->span; token++)
        if (token_is(token, "<<") && token_is(token + 1, "<"))
            return true;
    return tokens_find((struct tokens){start, brace}, "main");
}

struct signature *kernels_find(const struct unit *unit, size_t *count)
{
    struct signature *kernels = NULL, kernel;
    *count = 0;
    for (const struct token *token = unit->code.begin;
         token < unit->code.end && *count < KERNEL_LIMIT; token++) {
        if (!marks_kernel(unit, token) || !read_kernel(unit, token, &kernel))
            continue;
        bool is_new = true;
        for (size_t k = 0; k < *count; k++)
            is_new &= strcmp(kernels[k].name, kernel.name) != 0;
        if (is_new)
            ARENA_PUSH(unit->arena, kernels, *count, kernel);
        token = kernel.body.begin - 1;
    }
    return kernels;
}
