/* Nodes as formulas, and how text is told from an expression where either may stand. */
#include <inttypes.h>

#include "base/c_lines.h"
#include "base/characters.h"
#include "spec/reader.h"

enum { LONGEST_WORD = 80 };

struct formula constant_formula(struct reader *reader, const struct node *node, struct value value)
{
    return (struct formula){expr_constant(reader->arena, value), node->text, .place = node->place};
}

/* Signs that a scalar which does not parse was meant as an expression. */
struct expression_signs {
    size_t words;
    size_t near_names; /* how many of the first words resemble a name of the spec */
    bool has_name, has_keyword, has_call;
};

static struct expression_signs find_signs(const struct reader *reader, const char *text,
                                          unsigned kinds)
{
    struct expression_signs signs = {0};
    for (size_t length; *text; text += length ? length : 1) {
        length = word_length(text);
        if (!is_word_start(*text))
            continue;
        char word[LONGEST_WORD];
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (signs.near_names == signs.words)
            signs.near_names += names_nearest(reader, word, kinds) != NULL;
        signs.words++;
        signs.has_name |= names_kind(reader, word) & kinds || strncmp(text, "device.", 7) == 0;
        signs.has_keyword |= expr_is_keyword(word);
        signs.has_call |= text[length] == '(' && expr_is_builtin(word);
    }
    return signs;
}

static bool has_only(const char *text, const char *punctuation)
{
    while (is_word_part(*text) || is_one_of(*text, punctuation))
        text++;
    return !*text;
}

/*
 * Whether a scalar that is no valid expression was meant as text, as `unsigned int`, `row-major`
 * and `-O2` are, and is not an expression with a typo in it, as `BLOK*2` and `BLOK-1` are.
 */
static bool reads_as_text(const struct reader *reader, const struct node *node, const char *text,
                          struct usage usage, bool is_item)
{
    bool is_quoted = node->style != STYLE_PLAIN;
    bool is_option = text[0] == '-' && is_word_start(text[strspn(text, "-")]);
    if (is_option && (is_quoted || has_only(text, "-=.,:")))
        return true;
    struct expression_signs signs =
        find_signs(reader, text, usage.word_kinds | usage.unclear_kinds);
    if (signs.has_name || (signs.words && signs.near_names == signs.words))
        return false;
    if (!is_quoted)
        return is_word_start(*text) && has_only(text, " -.:") && !strstr(text, " -") &&
               !strstr(text, "- ") && !(signs.has_keyword && strchr(text, ' '));
    bool may_give_list = usage.takes_list && !is_item;
    return *text != '[' && !signs.has_call && !(may_give_list && strchr(text, '('));
}

/* Sets the formula's expression if the word is no name, and leaves it NULL if it is one. */
static bool read_word(struct reader *reader, const struct node *node, const char *word,
                      struct usage usage, bool is_item, struct formula *formula)
{
    unsigned kind = names_kind(reader, word);
    bool is_quoted = node->style != STYLE_PLAIN;
    if (is_quoted && !is_item && kind & usage.word_kinds)
        return refuse(
            reader, node,
            "'%.80s' names %s; drop the quotes for its value, or write \"'%.80s'\" for text", word,
            names_describe(kind), word);
    if (!is_quoted && kind & usage.unclear_kinds & ~usage.sees)
        return refuse(reader, node,
                      "'%.80s' is %s, and has no value in '%s'; quote it if it is text", word,
                      names_describe(kind), reader->context.key);
    if (!is_quoted && kind & usage.unclear_kinds)
        return refuse(reader, node,
                      "'%.80s' names %s; write (%.80s) for its value, or quote the text", word,
                      names_describe(kind), word);
    if (is_quoted || !(kind & usage.word_kinds))
        *formula = constant_formula(reader, node, value_text(word));
    return true;
}

static bool refuse_expression(struct reader *reader, const struct node *node, size_t offset,
                              struct usage usage)
{
    struct error cause = *reader->error;
    const char *hint = "";
    if (usage.word_kinds && !strstr(cause.message, "did you mean"))
        hint = node->style == STYLE_PLAIN ? "; quote it if it is text"
                                          : "; if it is text, quote it twice, as in \"'text'\"";
    return place_error(node_place_at(node, offset), reader->error, "%s%s", cause.message, hint);
}

/* The scalar's text, with spaces for its line breaks. */
static const char *one_line(struct reader *reader, const struct node *node)
{
    if (!strchr(node->text, '\n'))
        return node->text;
    char *text = arena_strdup(reader->arena, node->text);
    for (char *newline = text; (newline = strchr(newline, '\n'));)
        *newline = newline[1] ? ' ' : '\0';
    return text;
}

/* The first comma outside brackets and strings in a valid expression, or NULL. */
static const char *find_bare_comma(const char *text)
{
    for (int depth = 0; *text; text += is_one_of(*text, "'\"") ? c_literal_length(text) : 1) {
        if (*text == ',' && !depth)
            return text;
        depth += is_one_of(*text, "([") - is_one_of(*text, ")]");
    }
    return NULL;
}

/* A tuple without brackets is refused, as 65,536 and 2,5 and `A > 1, B > 1` would each be one. */
static bool read_expression(struct reader *reader, struct node *node, struct usage usage,
                            bool is_item, struct formula *formula)
{
    const char *text = formula->text;
    size_t offset = 0;
    formula->expr = expr_parse(reader->arena, text, &reader->spec->scope, &offset, reader->error);
    const char *comma = formula->expr ? find_bare_comma(text) : NULL;
    if (comma) {
        offset = (size_t)(comma - text);
        error_format(reader->error, ERROR_INPUT,
                     "unexpected ','; a list takes brackets, and a number takes no comma");
    }
    if (!formula->expr || comma) {
        *formula = constant_formula(reader, node, value_text(text));
        return (usage.word_kinds && (is_item || !comma) &&
                reads_as_text(reader, node, text, usage, is_item)) ||
               refuse_expression(reader, node, offset, usage);
    }
    node->is_expression = true;
    if (text[strspn(text, "0123456789.-")])
        uses_add(reader, formula, node, usage.sees);
    return true;
}

static bool read_scalar(struct reader *reader, struct node *node, struct usage usage, bool is_item,
                        struct formula *formula)
{
    const char *text = one_line(reader, node);
    bool truth, is_plain = node->style == STYLE_PLAIN;
    *formula = (struct formula){.text = text, .place = node->place};
    if (is_plain && text[0] == '0' && text[1] && !text[strspn(text, "0123456789")])
        return refuse(reader, node, "a number cannot start with 0; write 1,000 as 1000 or 1_000");
    if (is_plain && boolean_from_word(text, &truth) && read_boolean(reader, node, &truth)) {
        formula->expr = expr_constant(reader->arena, value_bool(truth));
        node->is_expression = true;
    } else if (usage.word_kinds && is_identifier(text) &&
               !read_word(reader, node, text, usage, is_item, formula)) {
        return false;
    }
    return formula->expr || read_expression(reader, node, usage, is_item, formula);
}

static bool read_item(struct reader *reader, struct node *node, struct usage usage, bool is_item,
                      struct formula *formula)
{
    if (node->kind == NODE_SCALAR)
        return read_scalar(reader, node, usage, is_item, formula);
    if (node->kind != NODE_LIST || !usage.takes_list)
        return node_mismatch(node, usage.word_kinds ? "a value" : "an expression", reader->error);
    const struct expr **items = arena_alloc(reader->arena, node->count, sizeof *items);
    struct strbuf text = {0};
    for (size_t k = 0; k < node->count; k++) {
        if (!read_item(reader, node->items[k], usage, true, formula)) {
            strbuf_release(&text);
            return false;
        }
        items[k] = formula->expr;
        strbuf_printf(&text, "%s%s", k ? ", " : "[", formula->text);
    }
    strbuf_puts(&text, node->count ? "]" : "[]");
    *formula = (struct formula){expr_list(reader->arena, items, node->count),
                                arena_take_text(reader->arena, &text), .place = node->place};
    return true;
}

bool read_formula(struct reader *reader, struct node *node, struct usage usage,
                  struct formula *formula)
{
    bool ok = read_item(reader, node, usage, false, formula);
    formula->is_data = usage.is_data;
    return ok;
}

bool read_number(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, (struct usage){.sees = SEES_CONFIG}, field);
}

bool read_numbers(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, (struct usage){SEES_CONFIG, .takes_list = true}, field);
}

bool read_problem_number(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, (struct usage){.sees = SEES_PROBLEM}, field);
}

bool formula_is_constant(const struct reader *reader, const struct formula *formula)
{
    size_t count = reader->spec->scope.count;
    bool *used = xcalloc(count, sizeof *used);
    expr_mark_names(formula->expr, used);
    bool is_constant = !memchr(used, true, count * sizeof *used);
    free(used);
    return is_constant;
}

bool read_constant(struct reader *reader, struct node *node, int64_t least, int64_t most,
                   int64_t *integer)
{
    struct formula formula;
    if (!read_number(reader, node, &formula))
        return false;
    if (!formula_is_constant(reader, &formula))
        return refuse(reader, node, "'%s' cannot use names", reader->context.key);
    struct arena scratch = {0};
    bool evaluated = formula_int(&formula, NULL, &scratch, integer, reader->error);
    arena_release(&scratch);
    if (evaluated && (*integer < least || *integer > most))
        return refuse(reader, node, "'%s' must be at %s %" PRId64, reader->context.key,
                      *integer < least ? "least" : "most", *integer < least ? least : most);
    return evaluated;
}
