#include "cli/init/draft.h"

#include <ctype.h>

#include "base/data/type.h"
#include "base/expr/expr.h"

static const char RESERVED[] = "i device backend status time_ms true false True False TRUE FALSE "
                               "null Null NULL random auto ceil_div";
static const char SIZE_PARTS[] =
    "n m k w h nx ny nz size count len length width height depth rows cols columns num number dim "
    "dims elements elems numel nrows ncols total";

struct shared_argument {
    const struct declaration *declaration;
    const char *name;
    const struct signature *last_user;
};

const char *draft_unique_name(struct draft *draft, const char *name)
{
    const char *unique = name;
    for (int k = 2;
         word_in(unique, RESERVED) || expr_is_keyword(unique) || type_name_is_known(unique) ||
         !table_add(&draft->taken, hash_of_text(unique), 0);
         k++)
        unique = DRAFT_TEXT(draft, "%s_%d", name, k);
    return unique;
}

void draft_append(struct draft *draft, const char **list, const char *separator, const char *item)
{
    *list = *list ? DRAFT_TEXT(draft, "%s%s%s", *list, separator, item) : item;
}

const char *draft_join(struct draft *draft, const char *const *texts, size_t count,
                       const char *separator)
{
    struct strbuf text = {0};
    for (size_t k = 0; k < count; k++)
        strbuf_printf(&text, "%s%s", k ? separator : "", texts[k]);
    return arena_take_text(draft->unit->arena, &text);
}

bool name_has_part(const char *name, const char *parts)
{
    char part[16];
    size_t length = 0;
    for (const char *at = name;; at++) {
        bool turns = at > name && isupper((unsigned char)*at) && islower((unsigned char)at[-1]);
        if (!isalpha((unsigned char)*at) || turns) {
            part[length] = '\0';
            length = 0;
            if (word_in(part, parts))
                return true;
        }
        if (!*at)
            return false;
        if (isalpha((unsigned char)*at) && length + 1 < sizeof part)
            part[length++] = (char)tolower((unsigned char)*at);
    }
}

bool name_is_size(const char *name)
{
    return name_has_part(name, SIZE_PARTS) &&
           !name_has_part(name, "block tile filter kernel window radius steps iterations iters "
                                "threads group local wg vector vec unroll per chunk warp warps");
}

/* The names k, m, w and h have other uses too, so they count only where they act as a size. */
bool declares_size(const struct signature *kernel, const struct declaration *declaration)
{
    if (!declaration->is_integer || declaration->is_pointer || !name_is_size(declaration->name))
        return false;
    for (const struct token *token = kernel->body.begin; token < kernel->body.end; token++)
        if (token_is(token, declaration->name) &&
            word_in(token[token_is(token - 1, ".") ? -3 : -1].text, "< <= > >= * / %"))
            return true;
    return !word_in(declaration->name, "k m w h");
}

struct size *draft_find_size(const struct draft *draft, const char *written)
{
    for (size_t k = 0; k < draft->size_count; k++)
        if (strcmp(draft->sizes[k].written, written) == 0)
            return &draft->sizes[k];
    return NULL;
}

struct size *draft_add_size(struct draft *draft, const char *written, bool is_macro)
{
    struct size *known = draft_find_size(draft, written);
    if (known)
        return known;
    struct size size = {draft_unique_name(draft, written), written, is_macro, false};
    ARENA_PUSH(draft->unit->arena, draft->sizes, draft->size_count, size);
    return &draft->sizes[draft->size_count - 1];
}

static const char *describe_members(struct draft *draft, const struct formal *formal)
{
    const char *values = NULL;
    bool are_numbers = formal->declaration.type;
    for (size_t k = 0; k < formal->member_count; k++) {
        const struct declaration *member = &formal->members[k];
        const struct size *size = draft_find_size(draft, member->name);
        draft_append(draft, &values, ", ",
                     size                        ? size->name
                     : formal->usage.accumulates ? "0"
                                                 : "1");
        are_numbers &= member->is_number && !member->extent;
    }
    return are_numbers ? DRAFT_TEXT(draft, "size: 1, fill: [%s]", values) : "size: 1, fill: 1";
}

static const char *describe_buffer(struct draft *draft, const struct launch_draft *launch,
                                   const struct formal *formal)
{
    struct usage usage = formal->usage;
    bool is_input = formal->declaration.is_const || usage.reads || !usage.writes;
    const char *fill = usage.accumulates ? ", fill: 0" : is_input ? ", fill: random" : "";
    bool is_partial = usage.per_block && usage.writes && launch->blocks;
    const char *length =
        is_partial ? launch->blocks : launch->lengths[formal - launch->kernel->formals];
    bool holds_offsets = formal->declaration.is_integer && usage.reads_next && !usage.writes;
    return DRAFT_TEXT(draft, "size: %s%s%s", length ? length : launch->elements,
                      holds_offsets ? " + 1" : "", fill);
}

static void add_argument(struct draft *draft, const struct launch_draft *launch,
                         const struct formal *formal, struct shared_argument *shared)
{
    const struct declaration *declaration = &formal->declaration;
    const char *type = declaration->type, *comment = formal->comment, *rest;
    const struct draft_parameter *macro =
        declaration->is_macro_type ? parameters_find(draft, declaration->written) : NULL;
    if (macro && macro->text)
        type = macro->name;
    bool is_count = declaration->is_integer && !declaration->is_pointer;
    struct size *size = is_count ? draft_find_size(draft, declaration->name) : NULL;
    bool repeats_size = size && !size->is_passed;
    shared->name = repeats_size ? size->name : draft_unique_name(draft, declaration->name);
    if (size) {
        rest = repeats_size ? NULL : DRAFT_TEXT(draft, "value: %s", size->name);
        size->is_passed = true;
    } else if (declaration->is_local) {
        rest = DRAFT_TEXT(draft, "local: %s", launch->threads_in_block);
    } else if (formal->members) {
        rest = describe_members(draft, formal);
    } else if (declaration->is_pointer) {
        rest = describe_buffer(draft, launch, formal);
    } else if (is_count && name_has_part(declaration->name, "stride pitch ld lda ldb ldc")) {
        rest = DRAFT_TEXT(draft, "value: %s", draft->factors > 1 ? launch->extents[0] : "1");
        comment = "check the value";
    } else {
        bool is_offset = name_has_part(declaration->name, "offset start first begin base");
        rest = is_offset ? "value: 0" : "value: 1";
        comment = "set the value";
    }
    if (!type)
        comment =
            DRAFT_TEXT(draft, "set the type, which the source calls %s", declaration->written);
    const char *value = DRAFT_TEXT(draft, "{type: %s%s%s}", type ? type : "float", rest ? ", " : "",
                                   rest ? rest : "");
    ARENA_PUSH(draft->unit->arena, draft->arguments.items, draft->arguments.count,
               ((struct entry){shared->name, value, comment}));
}

static bool are_alike(const struct declaration *a, const struct declaration *b)
{
    return strcmp(a->name, b->name) == 0 && a->is_pointer == b->is_pointer && !a->is_local &&
           !b->is_local &&
           strcmp(a->type ? a->type : a->written, b->type ? b->type : b->written) == 0;
}

const char *draft_arguments(struct draft *draft, const struct launch_draft *launch)
{
    const struct signature *kernel = launch->kernel;
    const char **names = arena_alloc(draft->unit->arena, kernel->formal_count, sizeof *names);
    for (size_t k = 0; k < kernel->formal_count; k++) {
        const struct declaration *declaration = &kernel->formals[k].declaration;
        size_t at = 0;
        while (at < draft->shared_count && (draft->shared[at].last_user == kernel ||
                                            !are_alike(draft->shared[at].declaration, declaration)))
            at++;
        if (at == draft->shared_count) {
            ARENA_PUSH(draft->unit->arena, draft->shared, draft->shared_count,
                       (struct shared_argument){.declaration = declaration});
            add_argument(draft, launch, &kernel->formals[k], &draft->shared[at]);
        }
        draft->shared[at].last_user = kernel;
        names[k] = draft->shared[at].name;
    }
    return DRAFT_TEXT(draft, "[%s]", draft_join(draft, names, kernel->formal_count, ", "));
}
