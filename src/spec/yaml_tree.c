/* YAML as a tree, built from the events of libyaml. */
#include <yaml.h>

#include "base/characters.h"
#include "base/encoding.h"
#include "base/suggest.h"
#include "base/table.h"
#include "spec/node.h"
#include "spec/yaml_escape.h"

enum { YAML_NODE_LIMIT = 1 << 19, YAML_TEXT_LIMIT = 4 << 20 }; /* with aliases expanded */
enum { PLACED = YAML_NODE_LIMIT };                             /* the index of no entry */

struct anchor {
    const char *name;
    const struct node *node; /* NULL until it is complete */
};

struct builder {
    struct arena *arena;
    const char *origin;
    bool is_option;
    const char **lines;
    size_t line_count;
    yaml_parser_t parser;
    yaml_event_t event;
    struct anchor *anchors;
    size_t anchor_count;
    struct table anchor_by_name;
    size_t node_count, text_size;
    struct error *error;
};

static struct place place_of(const struct builder *builder, yaml_mark_t mark)
{
    if (builder->is_option)
        return (struct place){.file = builder->origin};
    const char *line = mark.line < builder->line_count ? builder->lines[mark.line] : "";
    return (struct place){builder->origin, (unsigned)mark.line + 1, (unsigned)mark.column + 1,
                          line};
}

/* Plainer words for libyaml's common errors. `at_context` points to where the construct began. */
static const struct {
    const char *problem, *message;
    bool at_context;
} MISTAKES[] = {
    {"could not find expected ':'", "expected 'key: value'", true},
    {"did not find expected ',' or ']'", "this list lacks a comma or its closing ]", true},
    {"did not find expected ',' or '}'", "this map lacks a comma or its closing }", true},
    {"found unexpected end of stream", "this quote is never closed", true},
    {"found unknown escape character", "unknown escape; a backslash is plain in single quotes",
     false},
    {"mapping values are not allowed in this context",
     "unexpected colon; check the indentation, or quote a value that holds ': '", false},
    {"did not find expected key", "expected a key here; check the indentation", false},
    {"did not find expected '-' indicator", "expected '- ' here; check the indentation", false},
};

static bool refuse_syntax(struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory", *message = NULL;
    yaml_mark_t mark = parser->problem_mark;
    for (size_t k = 0; k < COUNT_OF(MISTAKES); k++)
        if (strcmp(problem, MISTAKES[k].problem) == 0) {
            message = MISTAKES[k].message;
            mark = MISTAKES[k].at_context ? parser->context_mark : mark;
        }
    struct place place = place_of(builder, mark);
    if (!message)
        return place_error(place, builder->error, "invalid YAML: %s", problem);
    /* A `key:value` line reads as the start of a scalar, so the parser may fail a line late. */
    for (size_t back = 0; back <= 1 && back <= mark.line; back++) {
        struct place line = place_of(builder, (yaml_mark_t){.line = mark.line - back});
        if (line.line_text && *colon_hint(line.line_text)) {
            line.column += (unsigned)strcspn(line.line_text, ":");
            return place_error(line, builder->error, "put a space after the colon");
        }
    }
    return place_error(place, builder->error, "%s", message);
}

static bool advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->parser, &builder->event) || refuse_syntax(builder);
}

static bool count_node(struct builder *builder, const struct node *node, unsigned depth)
{
    struct place place = place_of(builder, builder->event.start_mark);
    if (depth > NODE_DEPTH_LIMIT)
        return place_error(place, builder->error, "lists and maps nest more than %d deep",
                           NODE_DEPTH_LIMIT);
    builder->text_size += strlen(node->text);
    if (++builder->node_count > YAML_NODE_LIMIT || builder->text_size > YAML_TEXT_LIMIT)
        return place_error(place, builder->error,
                           "with its aliases expanded, the spec passes %d values or %d MiB",
                           YAML_NODE_LIMIT, YAML_TEXT_LIMIT >> 20);
    return true;
}

static struct node *copy_node(struct builder *builder, const struct node *node, unsigned depth)
{
    if (!count_node(builder, node, depth))
        return NULL;
    struct node *copy = node_new(builder->arena, node->kind, node->place);
    copy->style = node->style;
    copy->text = node->text;
    for (size_t k = 0; k < node->count; k++) {
        struct node *item = copy_node(builder, node->items[k], depth + 1);
        if (!item || (node->kind == NODE_MAP && !count_node(builder, node->keys[k], depth + 1)))
            return NULL;
        if (node->kind == NODE_MAP)
            node_put(builder->arena, copy, node->keys[k], item);
        else
            node_append(builder->arena, copy, item);
    }
    return copy;
}

static bool build_alias(struct builder *builder, unsigned depth, struct node **node)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    struct place place = place_of(builder, builder->event.start_mark);
    size_t index;
    if (!table_get(&builder->anchor_by_name, hash_of_text(name), &index)) {
        struct suggestion suggestion = {.typed = name};
        for (size_t k = 0; k < builder->anchor_count; k++)
            suggestion_offer(&suggestion, builder->anchors[k].name);
        return place_error(
            place, builder->error, "no anchor &%.80s comes before this alias%s", name,
            suggestion.nearest ? suggestion_hint(&suggestion) : "; quote it if it is text");
    }
    if (!builder->anchors[index].node)
        return place_error(place, builder->error, "the alias *%.80s is inside its own anchor",
                           name);
    return (*node = copy_node(builder, builder->anchors[index].node, depth));
}

static bool fill_scalar(struct builder *builder, struct node *node)
{
    static const char *const NULLS[] = {"", "~", "null", "Null", "NULL"};
    const yaml_event_t *event = &builder->event;
    char *text = arena_strdup(builder->arena, (const char *)event->data.scalar.value);
    if (strlen(text) != event->data.scalar.length)
        return place_error(node->place, builder->error, "text cannot hold a NUL character");
    yaml_unescape(text);
    node->text = text;
    yaml_scalar_style_t style = event->data.scalar.style;
    if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE)
        node->style = STYLE_BLOCK;
    else if (style != YAML_PLAIN_SCALAR_STYLE)
        node->style = STYLE_QUOTED;
    for (size_t k = 0; node->style == STYLE_PLAIN && k < COUNT_OF(NULLS); k++)
        if (strcmp(text, NULLS[k]) == 0)
            node->kind = NODE_NULL;
    return true;
}

static bool build_node(struct builder *builder, unsigned depth, struct node **result);

static bool fill_list(struct builder *builder, struct node *list, unsigned depth)
{
    while (advance(builder)) {
        struct node *item;
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!build_node(builder, depth + 1, &item))
            return false;
        node_append(builder->arena, list, item);
    }
    return false;
}

/* Gathers the entries as they are written, `<<` among them. `seen` indexes their keys. */
static bool gather_entries(struct builder *builder, struct node *map, unsigned depth,
                           struct table *seen)
{
    while (advance(builder)) {
        struct node *key, *value;
        size_t first;
        if (builder->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!build_node(builder, depth + 1, &key))
            return false;
        if (key->kind == NODE_LIST || key->kind == NODE_MAP || !*key->text)
            return node_mismatch(key, "a key", builder->error);
        key->kind = NODE_SCALAR;
        if (table_get(seen, hash_of_text(key->text), &first) && first < map->count)
            return place_error(key->place, builder->error,
                               "the key '%.80s' is repeated from line %u", key->text,
                               builder->is_option ? 1 : map->keys[first]->place.line);
        if (!advance(builder) || !build_node(builder, depth + 1, &value))
            return false;
        table_put(seen, hash_of_text(key->text), map->count);
        node_put(builder->arena, map, key, value);
    }
    return false;
}

/*
 * Applies `<<`. The map's own value for a key is used if it has one, and else that of the first
 * merged map. The key stays where the merged map has it, because the order of arguments matters.
 */
static bool merge_entries(struct builder *builder, struct node *map, const struct node *written,
                          struct node *sources, struct table *taken)
{
    for (size_t k = 0; k < node_item_count(sources); k++) {
        const struct node *source = node_item(sources, k);
        if (source->kind != NODE_MAP)
            return node_mismatch(source, "a map to merge", builder->error);
        for (size_t entry = 0; entry < source->count; entry++) {
            struct hash key = hash_of_text(source->keys[entry]->text);
            size_t own = PLACED;
            if (table_get(taken, key, &own) && own == PLACED)
                continue;
            const struct node *from = own == PLACED ? source : written;
            size_t index = own == PLACED ? entry : own;
            node_put(builder->arena, map, from->keys[index], from->items[index]);
            table_put(taken, key, PLACED);
        }
    }
    return true;
}

static bool fill_map(struct builder *builder, struct node *map, unsigned depth)
{
    struct node written = {.kind = NODE_MAP};
    struct table pending = {0}; /* a key's index in `written`, or PLACED once `map` has it */
    bool filled = gather_entries(builder, &written, depth, &pending);
    for (size_t k = 0; filled && k < written.count; k++) {
        struct node *key = written.keys[k];
        size_t index = PLACED;
        table_get(&pending, hash_of_text(key->text), &index);
        table_put(&pending, hash_of_text(key->text), PLACED);
        if (key->style == STYLE_PLAIN && node_is_text(key, "<<"))
            filled = merge_entries(builder, map, &written, written.items[k], &pending);
        else if (index == k)
            node_put(builder->arena, map, key, written.items[k]);
    }
    table_release(&pending);
    return filled;
}

/* From the present event to the node's last. */
static bool build_node(struct builder *builder, unsigned depth, struct node **result)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return build_alias(builder, depth, result);
    enum node_kind kind = event->type == YAML_SEQUENCE_START_EVENT  ? NODE_LIST
                          : event->type == YAML_MAPPING_START_EVENT ? NODE_MAP
                                                                    : NODE_SCALAR;
    struct node *node = node_new(builder->arena, kind, place_of(builder, event->start_mark));
    /* The data of all three events starts with these two members, so C lets any one read them. */
    const yaml_char_t *anchor = event->data.scalar.anchor, *tag = event->data.scalar.tag;
    if (tag)
        return place_error(node->place, builder->error,
                           "a spec takes no YAML tags; remove the tag, or quote the value");
    size_t anchor_index = anchor ? builder->anchor_count : SIZE_MAX;
    if (anchor) {
        struct anchor entry = {.name = arena_strdup(builder->arena, (const char *)anchor)};
        table_put(&builder->anchor_by_name, hash_of_text(entry.name), anchor_index);
        ARENA_PUSH(builder->arena, builder->anchors, builder->anchor_count, entry);
    }
    if ((kind == NODE_SCALAR && !fill_scalar(builder, node)) || !count_node(builder, node, depth) ||
        (kind == NODE_LIST && !fill_list(builder, node, depth)) ||
        (kind == NODE_MAP && !fill_map(builder, node, depth)))
        return false;
    if (anchor_index != SIZE_MAX)
        builder->anchors[anchor_index].node = node;
    *result = node;
    return true;
}

/* Empty documents, as a stray `---` makes, do not count. */
static bool build_stream(struct builder *builder, struct node **root)
{
    *root = node_new(builder->arena, NODE_NULL, place_of(builder, (yaml_mark_t){0}));
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct place start = place_of(builder, builder->event.start_mark);
        struct node *node;
        if (!advance(builder) || !build_node(builder, 0, &node))
            return false;
        if (node->kind != NODE_NULL && (*root)->kind != NODE_NULL)
            return place_error(start, builder->error,
                               "a second document starts here; give each spec a file of its own");
        if (node->kind != NODE_NULL)
            *root = node;
    }
    return false;
}

static struct node *parse(struct builder *builder, const char *text, const struct strbuf *escaped)
{
    for (const char *line = text; line; line = strchr(line, '\n'), line = line ? line + 1 : NULL)
        ARENA_PUSH(builder->arena, builder->lines, builder->line_count, line);
    if (!yaml_parser_initialize(&builder->parser))
        abort();
    yaml_parser_set_input_string(&builder->parser, (const unsigned char *)strbuf_text(escaped),
                                 escaped->length);
    struct node *root;
    bool built = build_stream(builder, &root);
    yaml_event_delete(&builder->event);
    yaml_parser_delete(&builder->parser);
    table_release(&builder->anchor_by_name);
    return built ? root : NULL;
}

struct node *yaml_tree_read(struct arena *arena, const char *origin, bool is_option,
                            const char *bytes, size_t size, struct error *error)
{
    if (size > YAML_FILE_LIMIT) {
        error_format(error, ERROR_INPUT, "%s: a spec holds at most %d MiB", origin,
                     YAML_FILE_LIMIT >> 20);
        return NULL;
    }
    const char *text;
    bool decoded = encoding_decode(arena, bytes, size,
                                   "a NUL character; a spec is UTF-8 or UTF-16 text", &text, error);
    size_t fault = strlen(text);
    struct strbuf escaped = {0};
    struct node *root = NULL;
    if (decoded && yaml_escape(text, &escaped, &fault, error))
        root = parse(&(struct builder){arena, origin, is_option, .error = error}, text, &escaped);
    else
        place_locate(
            is_option ? (struct place){.file = origin} : place_in_text(origin, text, fault), error);
    strbuf_release(&escaped);
    return root;
}
