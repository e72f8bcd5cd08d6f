/* Python's grammar of expressions, by precedence climbing. A function that fails gives NULL. */
#include "base/expr/level.h"
#include "base/expr/node.h"
#include "base/expr/token.h"

struct parser {
    struct arena arena; /* for the tree before it is bound */
    const char *text;
    struct token token; /* the next to be used; after a failure, its offset is at the fault */
    unsigned brackets, depth;
    struct error *error;
};

/* The operands of one node: expressions between commas, or between operators of one level. */
struct items {
    const struct expr **nodes;
    size_t count;
    bool has_comma, is_comprehension;
};

#define refuse(parser, ...) (error_format((parser)->error, ERROR_INPUT, __VA_ARGS__), NULL)

static const struct expr *parse_expression(struct parser *parser);
static const struct expr *parse_level(struct parser *parser, enum level lowest);

static bool advance(struct parser *parser)
{
    return token_next(&parser->token, parser->text, &parser->arena, parser->error);
}

static bool at_mark(const struct parser *parser, char mark)
{
    return parser->token.kind == TOKEN_MARK && parser->text[parser->token.offset] == mark;
}

static bool at_operator(const struct parser *parser, enum op op)
{
    return parser->token.kind == TOKEN_OPERATOR && parser->token.op == op;
}

static enum level next_level(const struct parser *parser)
{
    return parser->token.kind == TOKEN_OPERATOR ? LEVELS[parser->token.op] : LEVEL_NONE;
}

static void *expected(struct parser *parser, const char *wanted)
{
    if (parser->token.kind == TOKEN_END)
        return refuse(parser, "expected %s, but the expression ends", wanted);
    return refuse(parser, "expected %s, not '%.*s'", wanted, (int)parser->token.length,
                  parser->text + parser->token.offset);
}

/* Moves past the token if `there` is true, and otherwise fails, saying what was `wanted`. */
static bool expect(struct parser *parser, bool there, const char *wanted)
{
    if (!there)
        expected(parser, wanted);
    return there && advance(parser);
}

static const char *take_word(struct parser *parser)
{
    const char *word =
        arena_strndup(&parser->arena, parser->text + parser->token.offset, parser->token.length);
    return expect(parser, parser->token.kind == TOKEN_WORD, "a name") ? word : NULL;
}

static bool check_height(struct parser *parser, unsigned height)
{
    return height <= EXPR_HEIGHT_LIMIT ||
           error_set(parser->error, ERROR_INPUT,
                     "the expression is nested too deeply (the limit is %d operations)",
                     EXPR_HEIGHT_LIMIT);
}

/* Limits the nesting. Every recursion of the parser calls this, so it bounds the stack. */
static bool descend(struct parser *parser)
{
    return check_height(parser, ++parser->depth);
}

/* Makes a node, or gives NULL if its last operand is NULL, which is a failure to parse it. */
static const struct expr *make(struct parser *parser, const struct expr *shape,
                               const struct expr *const *operands, size_t count)
{
    if (count && !operands[count - 1])
        return NULL;
    const struct expr *node = node_make(&parser->arena, shape, operands, count);
    return check_height(parser, node->height) ? node : NULL;
}

static bool push(struct parser *parser, struct items *operands, const struct expr *node)
{
    ARENA_PUSH(&parser->arena, operands->nodes, operands->count, node);
    return node != NULL;
}

static bool parse_variables(struct parser *parser, struct expr *loop)
{
    bool bracketed = at_mark(parser, '('), has_comma = false;
    const char **variables = NULL;
    size_t count = 0;
    if (bracketed && !advance(parser))
        return false;
    do {
        ARENA_PUSH(&parser->arena, variables, count, take_word(parser));
        if (!variables[count - 1])
            return false;
        if (!at_mark(parser, ','))
            break;
        has_comma = true;
        if (!advance(parser))
            return false;
    } while (parser->token.kind == TOKEN_WORD);
    loop->variables = variables;
    loop->unpacked = has_comma ? count : 0;
    return (!bracketed || expect(parser, at_mark(parser, ')'), "')'")) &&
           expect(parser, at_operator(parser, OP_IN), "'in'");
}

/* The `for` and `if` clauses from here on, with `item` as the innermost body. */
static const struct expr *parse_clauses(struct parser *parser, const struct expr *item)
{
    if (parser->token.kind != TOKEN_FOR && parser->token.kind != TOKEN_IF)
        return item;
    struct expr clause = {.kind = parser->token.kind == TOKEN_FOR ? NODE_FOR : NODE_FILTER};
    if (!descend(parser) || !advance(parser) ||
        (clause.kind == NODE_FOR && !parse_variables(parser, &clause)))
        return NULL;
    const struct expr *parts[2] = {parse_level(parser, LEVEL_OR)};
    parts[1] = parts[0] ? parse_clauses(parser, item) : NULL;
    parser->depth--;
    return make(parser, &clause, parts, 2);
}

/* Stops at the `closing` bracket, or with '\0' at the end of the text. */
static bool parse_items(struct parser *parser, char closing, struct items *items)
{
    while (parser->text[parser->token.offset] != closing) {
        const struct expr *item = parse_expression(parser);
        if (item && closing && !items->has_comma && parser->token.kind == TOKEN_FOR) {
            struct expr shape = {.kind = closing == ']' ? NODE_COMPREHENSION : NODE_GENERATOR};
            item = parse_clauses(parser, item);
            items->is_comprehension = true;
            return push(parser, items, make(parser, &shape, &item, 1));
        }
        if (!push(parser, items, item))
            return false;
        if (!at_mark(parser, ','))
            break;
        items->has_comma = true;
        if (!advance(parser))
            return false;
    }
    return true;
}

static bool open_bracket(struct parser *parser)
{
    if (++parser->brackets > EXPR_NESTING_LIMIT)
        return error_set(parser->error, ERROR_INPUT,
                         "brackets are nested too deeply (the limit is %d)", EXPR_NESTING_LIMIT);
    return advance(parser);
}

static bool close_bracket(struct parser *parser, char closing)
{
    parser->brackets--;
    return expect(parser, at_mark(parser, closing), closing == ']' ? "']'" : "')'");
}

static bool parse_bracketed(struct parser *parser, char closing, struct items *items)
{
    return open_bracket(parser) && parse_items(parser, closing, items) &&
           close_bracket(parser, closing);
}

static const struct expr *make_group(struct parser *parser, const struct items *items, bool is_list)
{
    if (items->count == 1 && (items->is_comprehension || !(is_list || items->has_comma)))
        return items->nodes[0];
    return make(parser, &(struct expr){.kind = NODE_LIST}, items->nodes, items->count);
}

static const struct expr *parse_atom(struct parser *parser)
{
    struct token token = parser->token;
    if (token.kind == TOKEN_WORD) {
        struct expr word = {NODE_WORD, .word = take_word(parser), .offset = token.offset};
        return word.word ? make(parser, &word, NULL, 0) : NULL;
    }
    if (token.kind == TOKEN_VALUE)
        return advance(parser) ? expr_constant(&parser->arena, token.value) : NULL;
    bool is_list = at_mark(parser, '[');
    if (!is_list && !at_mark(parser, '('))
        return expected(parser, "a value");
    struct items items = {0};
    return parse_bracketed(parser, is_list ? ']' : ')', &items)
               ? make_group(parser, &items, is_list)
               : NULL;
}

static const struct expr *parse_call(struct parser *parser, const struct expr *callee)
{
    struct expr call = {NODE_CALL, .word = callee->word, .offset = callee->offset};
    if (callee->kind == NODE_FIELD && callee->operands[0]->kind == NODE_WORD) {
        call.word = arena_printf(&parser->arena, "%s.%s", callee->operands[0]->word, callee->word);
        call.offset = callee->operands[0]->offset;
    } else if (callee->kind == NODE_FIELD) {
        return refuse(parser, "values have no methods, such as '%s'", callee->word);
    } else if (callee->kind != NODE_WORD) {
        return refuse(parser, "only a function can be called; is an operator missing?");
    }
    struct items items = {0};
    if (!parse_bracketed(parser, ')', &items))
        return NULL;
    return make(parser, &call, items.nodes, items.count);
}

static const struct expr *parse_subscript(struct parser *parser, const struct expr *sequence)
{
    const struct expr *absent = expr_constant(&parser->arena, no_value());
    const struct expr *parts[] = {sequence, absent, absent, absent};
    size_t last = 1;
    if (!open_bracket(parser))
        return NULL;
    for (;; last++) {
        if (!at_mark(parser, ':') && (last == 1 || !at_mark(parser, ']')))
            parts[last] = parse_expression(parser);
        if (!parts[last])
            return NULL;
        if (last == 3 || !at_mark(parser, ':'))
            break;
        if (!advance(parser))
            return NULL;
    }
    if (!close_bracket(parser, ']'))
        return NULL;
    return make(parser, &(struct expr){.kind = last == 1 ? NODE_INDEX : NODE_SLICE}, parts,
                last == 1 ? 2 : 4);
}

static const struct expr *parse_primary(struct parser *parser)
{
    const struct expr *node = parse_atom(parser);
    while (node) {
        if (at_mark(parser, '(')) {
            node = parse_call(parser, node);
        } else if (at_mark(parser, '[')) {
            node = parse_subscript(parser, node);
        } else if (at_mark(parser, '.')) {
            struct expr field = {NODE_FIELD, .word = advance(parser) ? take_word(parser) : NULL};
            node = field.word ? make(parser, &field, &node, 1) : NULL;
        } else {
            break;
        }
    }
    return node;
}

/* A minus and a number make one constant, unless a power binds the number more tightly. */
static bool take_negative_number(struct parser *parser, struct value *number)
{
    struct token after = parser->token;
    *number = parser->token.value;
    bool is_least = number->kind == VALUE_UINT && number->natural == UINT64_C(1) << 63;
    if ((number->kind != VALUE_INT && number->kind != VALUE_REAL && !is_least) ||
        !token_next(&after, parser->text, &parser->arena, parser->error) ||
        (after.kind == TOKEN_OPERATOR && after.op == OP_POWER))
        return false;
    *number = number->kind == VALUE_REAL ? value_real(-number->real)
                                         : value_int((int64_t)-number->natural);
    parser->token = after;
    return true;
}

static const struct expr *parse_unary(struct parser *parser, enum level lowest)
{
    bool is_bang = at_mark(parser, '!'), is_not = at_operator(parser, OP_NOT);
    if (!is_bang && !(is_not && lowest <= LEVEL_NOT) && !at_operator(parser, OP_ADD) &&
        !at_operator(parser, OP_SUBTRACT) && !at_operator(parser, OP_INVERT))
        return parse_primary(parser);
    struct expr shape = {.kind = NODE_UNARY, .op = is_bang ? OP_NOT : parser->token.op};
    struct value number;
    if (!advance(parser))
        return NULL;
    if (shape.op == OP_SUBTRACT && take_negative_number(parser, &number))
        return expr_constant(&parser->arena, number);
    const struct expr *operand = parse_level(parser, is_not ? LEVEL_NOT : LEVEL_SIGN);
    if (operand && is_bang && next_level(parser) >= LEVEL_COMPARISON) {
        const char *symbol =
            operator_symbol(parser->token.op == OP_NOT ? OP_NOT_IN : parser->token.op);
        return refuse(parser, "'!a %s b' is ambiguous; write '!(a %s b)' or '(!a) %s b'", symbol,
                      symbol, symbol);
    }
    return make(parser, &shape, &operand, 1);
}

static bool take_operator(struct parser *parser, enum op *op)
{
    *op = parser->token.op == OP_NOT ? OP_NOT_IN : parser->token.op;
    return advance(parser) &&
           (*op != OP_NOT_IN || expect(parser, at_operator(parser, OP_IN), "'in' after 'not'"));
}

/* A run of `and`, of `or` or of comparisons is one node, however long it is. */
static const struct expr *parse_run(struct parser *parser, const struct expr *first,
                                    enum level level)
{
    struct items operands = {0};
    enum op *links = NULL, op = OP_AND;
    size_t link_count = 0;
    push(parser, &operands, first);
    while (next_level(parser) == level) {
        if (!take_operator(parser, &op) || !push(parser, &operands, parse_level(parser, level + 1)))
            return NULL;
        ARENA_PUSH(&parser->arena, links, link_count, op);
    }
    struct expr shape = {NODE_CHAIN, op, .links = links};
    if (level != LEVEL_COMPARISON)
        shape.kind = level == LEVEL_AND ? NODE_AND : NODE_OR;
    else if (link_count == 1)
        shape.kind = op == OP_IN || op == OP_NOT_IN ? NODE_MEMBERSHIP : NODE_BINARY;
    return make(parser, &shape, operands.nodes, operands.count);
}

static const struct expr *parse_binary(struct parser *parser, const struct expr *left,
                                       enum level level)
{
    struct expr shape = {.kind = NODE_BINARY};
    if (!take_operator(parser, &shape.op))
        return NULL;
    const struct expr *right = parse_level(parser, level == LEVEL_POWER ? LEVEL_SIGN : level + 1);
    return make(parser, &shape, (const struct expr *[]){left, right}, 2);
}

/* An operand, and the operators after it that bind at least as tightly as `lowest`. */
static const struct expr *parse_level(struct parser *parser, enum level lowest)
{
    const struct expr *node = descend(parser) ? parse_unary(parser, lowest) : NULL;
    while (node && next_level(parser) >= lowest) {
        enum level level = next_level(parser);
        node = (level <= LEVEL_COMPARISON ? parse_run : parse_binary)(parser, node, level);
    }
    parser->depth--;
    return node;
}

static const struct expr *parse_expression(struct parser *parser)
{
    const struct expr *parts[3] = {NULL, parse_level(parser, LEVEL_OR)};
    if (!parts[1] || parser->token.kind != TOKEN_IF)
        return parts[1];
    parts[0] = advance(parser) ? parse_level(parser, LEVEL_OR) : NULL;
    if (!parts[0] || !expect(parser, parser->token.kind == TOKEN_ELSE, "'else'") ||
        !descend(parser))
        return NULL;
    parts[2] = parse_expression(parser);
    parser->depth--;
    return make(parser, &(struct expr){.kind = NODE_CHOICE}, parts, 3);
}

static const struct expr *parse_whole(struct parser *parser)
{
    struct items items = {0};
    if (!advance(parser) || !parse_items(parser, '\0', &items))
        return NULL;
    if (items.count == 0)
        return refuse(parser, "the expression is empty");
    if (parser->token.kind == TOKEN_FOR)
        return refuse(parser, "a comprehension needs brackets around it");
    if (parser->token.kind != TOKEN_END)
        return expected(parser, "an operator");
    return make_group(parser, &items, false);
}

const struct expr *expr_parse(struct arena *arena, const char *text, const struct expr_scope *scope,
                              size_t *error_offset, struct error *error)
{
    struct parser parser = {.text = text, .error = error};
    const struct expr *expr = parse_whole(&parser);
    size_t offset = parser.token.offset;
    if (expr)
        expr = bind_names(arena, expr, scope, &offset, error);
    if (!expr && error_offset)
        *error_offset = offset;
    arena_release(&parser.arena);
    return expr;
}
