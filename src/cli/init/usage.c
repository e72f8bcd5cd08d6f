/* How a kernel's body uses its buffers and its indices. */
#include "cli/init/kernels.h"

static const struct {
    const char *words;
    int kind;
} INDICES[] = {
    {"get_global_id gl_GlobalInvocationID", INDEX_GLOBAL},
    {"get_group_id gl_WorkGroupID blockIdx", INDEX_BLOCK},
    {"get_local_id gl_LocalInvocationID threadIdx", INDEX_LOCAL},
};

bool usage_index_at(const struct token *token, struct index_use *use)
{
    for (size_t k = 0; token->is_word && k < COUNT_OF(INDICES); k++) {
        if (!word_in(token->text, INDICES[k].words))
            continue;
        const char *which = token[2].text;
        use->kind = INDICES[k].kind;
        use->dimension = word_in(which, "2 z xyz") ? 2 : word_in(which, "1 y xy");
        use->next = token_is(token + 1, ".") ? token + 3 : token_skip(token + 1);
        return true;
    }
    return false;
}

static bool is_atomic_target(const struct token *name)
{
    const struct token *before = name - 1 - token_is(name - 1, "&");
    return token_is(before, "(") && strncmp(before[-1].text, "atom", strlen("atom")) == 0;
}

struct usage usage_of(struct tokens body, const char *name)
{
    struct usage usage = {0};
    bool otherwise_indexed = false, has_one_index = true;
    for (const struct token *token = body.begin; token < body.end; token++) {
        if (!token_is(token, name) || word_in(token[-1].text, ". ->"))
            continue;
        const struct token *after = token + 1, *subscript = NULL;
        bool in_part = false;
        while (after < body.end && word_in(after->text, "[ . ->")) {
            bool is_member = !token_is(after, "[");
            in_part |= is_member && subscript;
            subscript = is_member ? subscript : after;
            after = is_member ? after + 2 : token_skip(after);
        }
        struct index_use use;
        if (subscript && usage_index_at(subscript + 1, &use) && use.kind == INDEX_BLOCK &&
            token_is(use.next, "]"))
            usage.per_block = true;
        else
            otherwise_indexed = true;
        bool is_sum = subscript && subscript->span == 4 && token_is(subscript + 2, "+");
        bool is_shifted = is_sum && subscript[3].is_word &&
                          (!usage.shift || token_is(subscript + 3, usage.shift));
        usage.shift = is_shifted ? subscript[3].text : usage.shift;
        bool by_variable =
            subscript && (subscript->span == 2 || is_shifted) && subscript[1].is_word;
        has_one_index &= by_variable && (!usage.index || token_is(subscript + 1, usage.index));
        usage.index = has_one_index ? subscript[1].text : NULL;
        usage.reads_next |= is_sum && token_is(subscript + 3, "1");
        bool assigned = token_is(after, "=");
        bool updated = word_in(after->text, "+= -= *= /= %= &= |= ^= ++ --");
        usage.accumulates |= is_atomic_target(token);
        usage.writes |= assigned || updated || usage.accumulates;
        usage.reads |= !assigned || in_part;
    }
    usage.per_block &= !otherwise_indexed;
    return usage;
}
