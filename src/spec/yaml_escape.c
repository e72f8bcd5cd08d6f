#include "spec/yaml_escape.h"

#include <stdlib.h>

#include "base/characters.h"
#include "spec/node.h"

/* The character at index k is replaced by U+FDD0 + k, which in UTF-8 is the prefix and 0x90 + k. */
static const char ESCAPED[] = ",[]{}:?#!*&%|>'\"@`";
static const char STAND_IN_PREFIX[] = "\xef\xb7";
enum { FIRST_STAND_IN = 0x90 };

enum { LONGEST_LOOP_TARGET = 80 };

enum action { KEEP, ESCAPE, MAKE_SPACE };

struct scanner {
    const char *text, *at, *line;
    unsigned char *actions; /* one for each byte */
    unsigned flow_depth;
    ptrdiff_t scalar_column; /* of the last scalar, which a colon would make a key */
    ptrdiff_t parent_column; /* of the key or dash that the next value belongs to */
    bool parent_is_dash;
    struct error *error;
};

static bool is_gap(char character)
{
    return !character || is_space(character);
}

static bool starts_with_word(const char *at, const char *word)
{
    return strncmp(at, word, strlen(word)) == 0 && is_gap(at[strlen(word)]);
}

static bool starts_comment(const char *at)
{
    return *at == '#' && is_space(at[-1]);
}

/* Past the closing quote, or NULL. */
static const char *quoted_end(const char *open, bool one_line)
{
    for (const char *at = open + 1; *at && !(one_line && *at == '\n'); at++) {
        bool escapes = *open == '"' ? at[0] == '\\' && at[1] : at[0] == '\'' && at[1] == '\'';
        if (escapes)
            at++;
        else if (*at == *open)
            return at + 1;
    }
    return NULL;
}

/* As quoted_end() for a quote after a scalar's first character, which may be an apostrophe. */
static const char *string_end(const char *at, bool one_line)
{
    if (!is_one_of(*at, "'\"") || is_word_part(at[-1]) || at[-1] == '\\')
        return NULL;
    const char *end = quoted_end(at, one_line);
    return end && !is_word_part(*end) ? end : NULL;
}

static bool starts_for_clause(const char *at)
{
    if (strncmp(at, "for", 3) != 0 || !is_one_of(at[-1], " \t\n)]") || !is_space(at[3]))
        return false;
    for (const char *next = at + 4; next < at + LONGEST_LOOP_TARGET; next++) {
        if (is_space(next[-1]) && strncmp(next, "in", 2) == 0 && is_one_of(next[2], " \t\n(["))
            return true;
        if (!is_word_part(*next) && !is_one_of(*next, " \t\n,()"))
            break;
    }
    return false;
}

struct group {
    const char *end; /* past the closing bracket; NULL if there is none */
    bool is_comprehension;
};

static struct group find_group(const char *open, bool one_line)
{
    static const char OPENERS[] = "([{", CLOSERS[] = ")]}";
    char awaited[NODE_DEPTH_LIMIT];
    size_t depth = 0;
    struct group group = {0};
    for (const char *at = open, *end; *at && !(one_line && *at == '\n'); at++)
        if (is_one_of(*at, OPENERS)) {
            if (depth == NODE_DEPTH_LIMIT)
                break;
            awaited[depth++] = CLOSERS[strchr(OPENERS, *at) - OPENERS];
        } else if (is_one_of(*at, CLOSERS)) {
            if (!depth || awaited[--depth] != *at)
                break;
            if (!depth)
                return (struct group){at + 1, group.is_comprehension};
        } else if ((end = string_end(at, one_line))) {
            at = end - 1;
        } else if (starts_comment(at)) {
            at += strcspn(at, "\n") - 1;
        } else if (depth == 1 && starts_for_clause(at)) {
            group.is_comprehension = true;
        }
    return (struct group){0};
}

/* Whether YAML accepts what follows a list, an alias or a quoted scalar that ends here. */
static bool ends_node(const char *at)
{
    at += strspn(at, " \t");
    return !*at || is_one_of(*at, "\n#:,]}");
}

static void escape_span(struct scanner *scanner, const char *start, const char *end)
{
    for (; start < end; start++)
        if (is_one_of(*start, ESCAPED))
            scanner->actions[start - scanner->text] = ESCAPE;
}

/* Moves to the end of the last line that is indented under the present value's key or dash. */
static void skip_indented_lines(struct scanner *scanner)
{
    scanner->at += strcspn(scanner->at, "\n");
    for (const char *end = scanner->at; *end;) {
        const char *line = end + 1;
        end = line + strcspn(line, "\n");
        if (line + strspn(line, " \t") == end)
            continue;
        if ((ptrdiff_t)strspn(line, " ") <= scanner->parent_column)
            break;
        scanner->at = end;
    }
}

/* YAML joins a misaligned `- 64` to the `- 32` above it, which would then read as 32 - 64. */
static bool skip_continuation(struct scanner *scanner, const char *start)
{
    const char *end = scanner->at;
    skip_indented_lines(scanner);
    bool lacks_space = start[0] == '-' && is_digit(start[1]);
    for (; (scanner->parent_is_dash || lacks_space) && end < scanner->at;
         end += strcspn(end, "\n")) {
        end += 1 + strspn(end + 1, " ");
        if (*end != '-')
            continue;
        scanner->at = end;
        return error_set(scanner->error, ERROR_INPUT, "%s",
                         lacks_space ? "put a space after the dash of each item"
                                     : "this dash is indented more than the item above; align it, "
                                       "or end the line above with it if it is a minus sign");
    }
    return true;
}

static bool ends_plain(const struct scanner *scanner, const char *at)
{
    if (!*at || starts_comment(at) || (*at == ':' && is_gap(at[1])))
        return true;
    return is_one_of(*at, scanner->flow_depth ? ",]}" : "\n");
}

static bool scan_plain(struct scanner *scanner)
{
    const char *start = scanner->at, *at = start;
    bool in_block = !scanner->flow_depth;
    do {
        const char *end = NULL;
        if (is_one_of(*at, "([{"))
            end = find_group(at, in_block).end;
        else if (is_one_of(*at, "'\""))
            end = at == start ? quoted_end(at, true) : string_end(at, true);
        at = end ? end : at + 1;
    } while (!ends_plain(scanner, at));
    escape_span(scanner, start, at);
    const char *odd_space = memmem(start, (size_t)(at - start), "\xc2\xa0", 2);
    scanner->at = odd_space ? odd_space : at;
    if (odd_space)
        return error_set(scanner->error, ERROR_INPUT,
                         "a no-break space (U+00A0); type an ordinary space in its place");
    return !in_block || *at != '\n' || skip_continuation(scanner, start);
}

static const char *anchor_end(const char *at)
{
    do
        at++;
    while (is_word_part(*at) || *at == '-');
    return at;
}

static bool starts_block_scalar(const char *at)
{
    return is_one_of(*at, "|>") && ends_node(at + 1 + strspn(at + 1, "+-123456789"));
}

/* The end of a tag, anchor, alias or quoted scalar here, which needs no escapes; or NULL. */
static const char *unescaped_token_end(const char *at)
{
    /* YAML's own tags are left for the parser to refuse; !!FLAG is a double negation. */
    static const char *const TAGS[] = {"!!str", "!!int", "!!float", "!!bool", "!!seq", "!!map"};
    for (size_t k = 0; k < COUNT_OF(TAGS); k++)
        if (starts_with_word(at, TAGS[k]))
            return at + strlen(TAGS[k]);
    const char *end = NULL;
    if (is_one_of(*at, "&*") && anchor_end(at) > at + 1)
        end = anchor_end(at);
    else if (is_one_of(*at, "'\"") && !(end = quoted_end(at, false)))
        return at + strlen(at);
    return end && (*at == '&' || ends_node(end)) ? end : NULL;
}

static bool scan_node(struct scanner *scanner)
{
    const char *at = scanner->at, *end = unescaped_token_end(at);
    scanner->scalar_column = at - scanner->line;
    if (end) {
        scanner->at = end;
        return true;
    }
    if (!scanner->flow_depth && starts_block_scalar(at)) {
        skip_indented_lines(scanner);
        return true;
    }
    struct group group = *at == '[' ? find_group(at, false) : (struct group){0};
    bool is_expression = group.end && (group.is_comprehension || !ends_node(group.end));
    if (is_expression || !is_one_of(*at, "[{"))
        return scan_plain(scanner);
    if (++scanner->flow_depth > NODE_DEPTH_LIMIT)
        return error_set(scanner->error, ERROR_INPUT, "lists and maps nest more than %d deep",
                         NODE_DEPTH_LIMIT);
    scanner->at++;
    return true;
}

/* libyaml refuses tabs in more places than indentation, so harmless ones become spaces. */
static bool scan_blanks(struct scanner *scanner)
{
    const char *end = scanner->at + strspn(scanner->at, " \t");
    bool indents =
        scanner->at == scanner->line && !scanner->flow_depth && *end && !is_one_of(*end, "\n#");
    for (; scanner->at < end; scanner->at++) {
        if (*scanner->at == '\t' && indents)
            return error_set(scanner->error, ERROR_INPUT,
                             "a tab indents this line; YAML allows only spaces there");
        scanner->actions[scanner->at - scanner->text] = MAKE_SPACE;
    }
    return true;
}

static bool scan_token(struct scanner *scanner)
{
    const char *at = scanner->at;
    bool starts_line = at == scanner->line;
    if (*at == ' ' || *at == '\t')
        return scan_blanks(scanner);
    if (*at == '\n') {
        scanner->line = ++scanner->at;
    } else if (*at == '#' || (*at == '%' && starts_line)) {
        scanner->at += strcspn(at, "\n");
    } else if (starts_line && (starts_with_word(at, "---") || starts_with_word(at, "..."))) {
        scanner->at += 3;
    } else if (scanner->flow_depth && is_one_of(*at, ",:]}")) {
        scanner->flow_depth -= is_one_of(*scanner->at++, "]}");
    } else if (!scanner->flow_depth && is_one_of(*at, "-?:") && is_gap(at[1])) {
        scanner->parent_column = *at == ':' ? scanner->scalar_column : at - scanner->line;
        scanner->parent_is_dash = *scanner->at++ == '-';
    } else if (starts_line && strncmp(at, "```", 3) == 0) {
        return error_set(scanner->error, ERROR_INPUT, "a Markdown fence; remove this line");
    } else {
        return scan_node(scanner);
    }
    return true;
}

bool yaml_escape(const char *text, struct strbuf *out, size_t *error_offset, struct error *error)
{
    struct scanner scanner = {.text = text, .at = text, .line = text, .error = error};
    scanner.actions = xcalloc(strlen(text) + 1, 1);
    bool scanned = true;
    while (scanned && *scanner.at)
        scanned = scan_token(&scanner);
    *error_offset = (size_t)(scanner.at - text);
    for (size_t k = 0; scanned && text[k]; k++)
        if (scanner.actions[k] == ESCAPE) {
            strbuf_puts(out, STAND_IN_PREFIX);
            strbuf_putc(out, (char)(FIRST_STAND_IN + (strchr(ESCAPED, text[k]) - ESCAPED)));
        } else {
            strbuf_add(out, scanner.actions[k] == MAKE_SPACE ? " " : &text[k], 1);
        }
    free(scanner.actions);
    return scanned;
}

void yaml_unescape(char *text)
{
    char *out = text;
    for (; *text; text++, out++) {
        *out = *text;
        if (strncmp(text, STAND_IN_PREFIX, 2) != 0)
            continue;
        int index = (unsigned char)text[2] - FIRST_STAND_IN;
        if (index >= 0 && index < (int)sizeof ESCAPED - 1) {
            *out = ESCAPED[index];
            text += 2;
        }
    }
    *out = '\0';
}
