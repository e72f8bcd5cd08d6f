/* A compute shader's interface: its buffers by binding, and then its push constants. */
#include "cli/init/kernels.h"

enum { BINDING_LIMIT = 64 };

struct shader {
    const struct unit *unit;
    struct signature *kernel;
    struct formal bindings[BINDING_LIMIT];
    long binding_count;
    struct tokens push_constants;
};

/* What follows `key =` in a statement's layout; empty if it has none. */
static struct tokens layout_value(struct tokens head, const char *key)
{
    const struct token *found = tokens_find(head, key), *end;
    if (!found || !token_is(found + 1, "="))
        return (struct tokens){0};
    for (end = found + 2; end < head.end && !word_in(end->text, ", )"); end = token_skip(end))
        continue;
    return (struct tokens){found + 2, end < head.end ? end : head.end};
}

static bool layout_number(const struct unit *unit, struct tokens head, const char *key,
                          long *number)
{
    struct tokens value = layout_value(head, key);
    if (value.begin >= value.end)
        return false;
    const struct macro *macro = unit_macro(unit, value.begin->text);
    return token_integer(macro ? macro->body.begin : value.begin, number);
}

static void add_constant(struct shader *shader, struct constant constant)
{
    struct signature *kernel = shader->kernel;
    for (size_t k = 0; k < kernel->constant_count; k++)
        if (kernel->constants[k].id == constant.id)
            return;
    if (kernel->constant_count < BINDING_LIMIT)
        ARENA_PUSH(shader->unit->arena, kernel->constants, kernel->constant_count, constant);
}

static void read_settings(struct shader *shader, struct tokens statement)
{
    const struct unit *unit = shader->unit;
    long id;
    for (int k = 0; k < DIMENSIONS; k++) {
        const char *key = arena_printf(unit->arena, "local_size_%c", "xyz"[k]);
        struct tokens extent = layout_value(statement, key);
        if (extent.begin)
            shader->kernel->block[k] = extent;
        if (layout_number(unit, statement, arena_printf(unit->arena, "%s_id", key), &id))
            add_constant(shader, (struct constant){.id = id, .dimension = k});
    }
    const struct token *keyword = tokens_find(statement, "const");
    if (keyword && keyword[2].is_word && token_is(keyword + 3, "=") &&
        layout_number(unit, statement, "constant_id", &id))
        add_constant(shader,
                     (struct constant){id, keyword[2].text, 0, {keyword + 4, statement.end}});
}

static void read_binding(struct shader *shader, struct tokens head, const struct token *brace)
{
    const struct unit *unit = shader->unit;
    size_t count;
    long binding = shader->binding_count;
    const struct declaration *members = declaration_read_members(unit, token_inside(brace), &count);
    layout_number(unit, head, "binding", &binding);
    if (!count || binding >= BINDING_LIMIT)
        return;
    const struct token *after = token_skip(brace);
    struct formal formal = {.declaration = members[count - 1]};
    struct declaration *declaration = &formal.declaration;
    if (after->is_word)
        declaration->name = after->text;
    if (!declaration->extent) {
        formal.members = members;
        formal.member_count = count;
        declaration->type = declaration_struct(unit, token_inside(brace));
        declaration->written = brace[-1].is_word ? brace[-1].text : "a block";
        formal.comment = "set the values";
    } else if (count > 1) {
        formal.comment = "other members come before the array";
    }
    declaration->is_pointer = true;
    declaration->is_const = tokens_find(head, "readonly uniform");
    formal.usage = usage_of((struct tokens){after + 1, unit->code.end}, declaration->name);
    shader->bindings[binding] = formal;
    if (binding >= shader->binding_count)
        shader->binding_count = binding + 1;
}

static void list_formals(struct shader *shader)
{
    static const struct formal UNUSED = {
        .declaration = {.name = "unused", .type = "int", .is_pointer = true, .is_const = true},
        .comment = "the shader skips this binding",
    };
    struct signature *kernel = shader->kernel;
    struct arena *arena = shader->unit->arena;
    for (long k = 0; k < shader->binding_count; k++)
        ARENA_PUSH(arena, kernel->formals, kernel->formal_count,
                   shader->bindings[k].declaration.name ? shader->bindings[k] : UNUSED);
    size_t count;
    struct declaration *members =
        declaration_read_members(shader->unit, shader->push_constants, &count);
    for (size_t k = 0; k < count; k++)
        ARENA_PUSH(arena, kernel->formals, kernel->formal_count,
                   (struct formal){.declaration = members[k]});
}

struct signature *shader_find(const struct unit *unit)
{
    struct shader shader = {.unit = unit,
                            .kernel = arena_alloc(unit->arena, 1, sizeof *shader.kernel)};
    const struct token *start = unit->code.begin;
    for (const struct token *token = start; token < unit->code.end; token = token_skip(token)) {
        struct tokens head = {start, token};
        if (token_is(token, "main") && token_is(token + 1, "("))
            shader.kernel->name = "main";
        if (!word_in(token->text, "; {"))
            continue;
        if (token_is(token, ";"))
            read_settings(&shader, head);
        else if (tokens_find(head, "push_constant"))
            shader.push_constants = token_inside(token);
        else if (tokens_find(head, "buffer uniform"))
            read_binding(&shader, head, token);
        start = token_skip(token);
    }
    shader.kernel->body = unit->code;
    shader.kernel->fixes_block = true;
    list_formals(&shader);
    return shader.kernel->name ? shader.kernel : NULL;
}
