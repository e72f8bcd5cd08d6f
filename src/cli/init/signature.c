#include "cli/init/signature.h"

#include "device/package.h"

enum { MEMBER_LIMIT = 64, EXTENT_LIMIT = 1024 };

static const char *type_text(struct draft *draft, struct element element)
{
    if (!element.width)
        return NULL;
    struct strbuf text = {0};
    /* The std140 layout gives every item of an array the room of four numbers. */
    size_t room = element.size / number_info(element.number)->size;
    if (element.width < 3 && room > element.width)
        element.width = (unsigned)room;
    element_print(&text, element);
    const char *name = arena_take_text(draft->unit.arena, &text);
    /* As the kernel's author would write them. */
    return word_in(name, "int32 uint32") ? (*name == 'u' ? "uint" : "int")
           : type_name_is_known(name)    ? name
                                         : NULL;
}

static struct formal make_formal(struct draft *draft, struct kernel_parameter parameter)
{
    if (!parameter.name || !*parameter.name || strpbrk(parameter.name, "$@ "))
        parameter.name = "argument";
    if (parameter.kind == PARAMETER_UNKNOWN)
        parameter.kind = PARAMETER_BUFFER;
    bool is_any_image = parameter.kind == PARAMETER_IMAGE && !parameter.element.width;
    return (struct formal){parameter,
                           .type = is_any_image ? "float4" : type_text(draft, parameter.element)};
}

struct formal *signature_from_package(struct draft *draft, const struct strbuf *binary,
                                      struct tokens declarations, size_t *count)
{
    struct package package;
    struct error damaged;
    if (!package_read(draft->unit.arena, binary->data, binary->length, &package, &damaged) ||
        !package.entry_count || !package.entries->kernel.signature_known)
        return NULL;
    const struct kernel *kernel = &package.entries->kernel;
    struct formal *formals =
        arena_alloc(draft->unit.arena, kernel->parameter_count, sizeof *formals);
    for (*count = 0; *count < kernel->parameter_count; ++*count) {
        struct kernel_parameter parameter = kernel->parameters[*count];
        struct tokens part;
        const struct token *name =
            tokens_split_list(&declarations, &part) ? declared_name(part) : NULL;
        if (!parameter.name && name && !type_name_is_known(name->text))
            parameter.name = name->text;
        struct formal *formal = &formals[*count];
        *formal = make_formal(draft, parameter);
        formal->declaration = part;
        for (EACH_VARIABLE(draft, variable))
            if (variable->role == ROLE_TYPE && tokens_find(part, variable->written))
                formal->type = variable->name;
    }
    return formals;
}

struct tokens signature_list_members(struct draft *draft, struct tokens declaration, long **extents)
{
    struct tokens body = {0}, statement, part;
    size_t count = 0;
    for (size_t k = 0; k < draft->definitions.count; k++) {
        struct tokens tokens = draft->definitions.items[k].tokens;
        const struct token *brace = tokens_find(tokens, "{");
        if (brace && word_in(tokens.begin->text, "struct typedef") &&
            ((!token_is(brace - 1, "struct") && tokens_find(declaration, brace[-1].text)) ||
             (token_skip(brace)->is_word && tokens_find(declaration, token_skip(brace)->text))))
            body = token_inside(brace);
    }
    struct strbuf list = {0};
    while (tokens_split(&body, ";", &statement)) {
        struct tokens type = {0};
        while (tokens_split(&statement, ",", &part)) {
            const struct token *name = type.begin ? part.begin : declared_name(part);
            type = type.begin ? type : (struct tokens){part.begin, name ? name : part.begin};
            long extent = 0;
            if (name && token_is(name + 1, "["))
                amount_read_number(draft, name + 2, &extent);
            strbuf_puts(&list, list.length ? ", " : "");
            tokens_print(&list, type);
            strbuf_printf(&list, " %s", name ? name->text : "");
            ARENA_PUSH(draft->unit.arena, *extents, count, extent);
        }
    }
    return tokens_scan(draft->unit.arena, arena_take_text(draft->unit.arena, &list));
}

void signature_type_struct(struct draft *draft, struct formal *formal)
{
    struct arena *arena = draft->unit.arena;
    const char *list = NULL, **names = NULL;
    struct type *fields = NULL, field;
    size_t count = 0, name_count = 0;
    struct error unknown;
    for (size_t k = 0; k < formal->member_count; k++) {
        const struct formal *member = &formal->members[k];
        const char *name = member->parameter.name;
        if (k == MEMBER_LIMIT || member->extent > EXTENT_LIMIT || !member->type ||
            member->parameter.kind != PARAMETER_SCALAR ||
            !type_from_name(arena, member->type, draft->layout, &field, &unknown))
            return;
        for (size_t at = 0; at < k; at++)
            if (strcmp(formal->members[at].parameter.name, name) == 0)
                return;
        for (long at = 0; !at || at < member->extent; at++) {
            ARENA_PUSH(arena, fields, count, field);
            ARENA_PUSH(arena, names, name_count, name);
        }
        draft_append(draft, &list, ", ",
                     member->extent
                         ? DRAFT_TEXT(draft, "%s: \"%s[%ld]\"", name, member->type, member->extent)
                         : DRAFT_TEXT(draft, "%s: %s", name, member->type));
    }
    struct type type = count ? type_struct(arena, names, fields, count) : (struct type){0};
    size_t size = formal->parameter.element.size;
    /* A shader's block has no padding at its end. */
    if (count && (type.size == size || (formal->is_single && type.size - size < type.alignment)))
        formal->type = DRAFT_TEXT(draft, "{struct: {%s}}", list);
}

static long integer_at(const json_t *object, const char *key)
{
    return (long)json_integer_value(json_object_get(object, key));
}

static const char *name_at(struct draft *draft, const json_t *object, const char *otherwise)
{
    const char *name = json_string_value(json_object_get(object, "name"));
    return name && *name ? arena_strdup(draft->unit.arena, name) : otherwise;
}

static struct formal *read_formals(struct draft *draft, const json_t *list, size_t *count)
{
    *count = json_array_size(list);
    struct formal *formals = arena_alloc(draft->unit.arena, *count, sizeof *formals);
    for (size_t k = 0; k < *count; k++) {
        const json_t *item = json_array_get(list, k);
        struct kernel_parameter parameter = {
            .kind = (enum parameter_kind)integer_at(item, "kind"),
            .name = name_at(draft, item, "unused"),
            .element = element_from_code((uint64_t)integer_at(item, "element")),
            .dimensions = (unsigned)integer_at(item, "dimensions"),
        };
        formals[k] = make_formal(draft, parameter);
        formals[k].type = json_is_null(item) ? "int" : formals[k].type;
        formals[k].is_normalized = json_is_true(json_object_get(item, "is_normalized"));
        formals[k].is_single = json_is_true(json_object_get(item, "is_single"));
        formals[k].members =
            read_formals(draft, json_object_get(item, "members"), &formals[k].member_count);
        signature_type_struct(draft, &formals[k]);
    }
    return formals;
}

/* An id that gives an extent of the block has a nameless constant, and perhaps a named one too. */
static void add_constant(struct draft *draft, const json_t *item)
{
    struct variable *variable = NULL;
    long id = integer_at(item, "id"), axis = integer_at(item, "axis");
    for (EACH_VARIABLE(draft, known))
        variable = known->origin == FROM_CONSTANT && known->constant_id == id ? known : variable;
    const char *name = name_at(draft, item, NULL);
    long given = name ? integer_at(item, "value") : -1;
    if (!variable && (given >= 0 || axis >= 0))
        variable = variable_add(draft, name ? name : DRAFT_TEXT(draft, "BLOCK_%c", "XYZ"[axis]),
                                FROM_CONSTANT, given);
    if (!variable)
        return;
    variable->constant_id = id;
    variable->axis = axis >= 0 ? (int)axis : variable->axis;
    variable->compared_count = json_is_true(json_object_get(item, "is_boolean"));
}

void signature_from_interface(struct draft *draft, const struct strbuf *text)
{
    json_t *json = json_loadb(text->data, text->length, 0, NULL);
    const json_t *constants = json_object_get(json, "constants");
    draft->formals = read_formals(draft, json_object_get(json, "arguments"), &draft->formal_count);
    for (size_t k = 0; k < DIMENSIONS; k++)
        draft->fixed_block[k] =
            json_integer_value(json_array_get(json_object_get(json, "block"), k));
    for (int is_named = 1; is_named >= 0; is_named--)
        for (size_t k = 0; k < json_array_size(constants); k++)
            if (json_is_string(json_object_get(json_array_get(constants, k), "name")) == is_named)
                add_constant(draft, json_array_get(constants, k));
    json_decref(json);
}
