#include "output/export/c_sharing.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/table.h"

/* The functions of numbers.inc that give a ktune_number at some cost, each between spaces. */
static const char OPERATIONS[] =
    " ktune_abs ktune_add ktune_as_real ktune_ceil_div ktune_divide ktune_floor_div ktune_max"
    " ktune_min ktune_mod ktune_multiply ktune_pow ktune_round ktune_round_up ktune_shift"
    " ktune_subtract ktune_whole ktune_within ";

static const char WORD[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";

/* A part's index stands between two of these. c_string() writes none into a user's text. */
#define MARK "\1"

struct sharing {
    struct arena arena;
    struct strbuf text; /* what has been read, with marks in place of the parts */
    struct table indices;
    struct shared_part {
        const char *text; /* with marks, which are of earlier parts */
        size_t uses;
    } * parts;
    size_t count;
};

/* Puts a mark in place of the text from `start` on. */
static void make_part(struct sharing *sharing, size_t start)
{
    const char *text = sharing->text.data + start;
    struct hash key = hash_of_text(text);
    size_t index = sharing->count;
    if (!table_get(&sharing->indices, key, &index)) {
        struct shared_part part = {.text = arena_strdup(&sharing->arena, text)};
        table_put(&sharing->indices, key, index);
        ARENA_PUSH(&sharing->arena, sharing->parts, sharing->count, part);
    }
    strbuf_set_length(&sharing->text, start);
    strbuf_printf(&sharing->text, MARK "%zu" MARK, index);
}

static size_t token_length(const char *at)
{
    size_t length = strspn(at, WORD);
    if (*at != '"')
        return length ? length : 1;
    for (length = 1; at[length] != '"'; length++)
        length += at[length] == '\\';
    return length + 1;
}

/* Whether the token is a variable that statements may change. It follows a bracket or a space. */
static bool is_variable(const char *at, size_t length)
{
    return *at > '9' && strchr(WORD, *at) && !strchr("&.>", at[-1]) && at[length] != '(' &&
           strncmp(at, "problem->", strlen("problem->")) != 0;
}

/* Reads up to and with the bracket that closes the present one. False if a variable is in there. */
static bool read_bracket(struct sharing *sharing, const char **at)
{
    bool is_fixed = true;
    while (**at) {
        const char *token = *at;
        size_t length = token_length(token), start = sharing->text.length;
        bool is_call = strchr(WORD, *token) && token[length] == '(';
        *at += length + is_call;
        strbuf_add(&sharing->text, token, length + is_call);
        if (*token == ')')
            break;
        if (!is_call && *token != '(')
            is_fixed &= !is_variable(token, length);
        else if (!read_bracket(sharing, at))
            is_fixed = false;
        else if (is_call &&
                 strstr(OPERATIONS, arena_printf(&sharing->arena, " %.*s ", (int)length, token)))
            make_part(sharing, start);
    }
    return is_fixed;
}

static void count_uses(struct sharing *sharing, const char *text)
{
    for (char *end; sharing->parts && (text = strchr(text, *MARK)); text = end + 1)
        sharing->parts[strtoul(text + 1, &end, 10)].uses++;
}

static void write_text(const struct sharing *sharing, const char *text, struct strbuf *out)
{
    char *end;
    for (const char *mark; sharing->parts && (mark = strchr(text, *MARK)); text = end + 1) {
        size_t index = strtoul(mark + 1, &end, 10);
        strbuf_add(out, text, (size_t)(mark - text));
        if (sharing->parts[index].uses > 1)
            strbuf_printf(out, "ktune_use(&bad, part%zu)", index);
        else
            write_text(sharing, sharing->parts[index].text, out);
    }
    strbuf_puts(out, text);
}

void c_write_sharing(struct strbuf *out, const char *statements)
{
    struct sharing sharing = {0};
    read_bracket(&sharing, &statements);
    count_uses(&sharing, strbuf_text(&sharing.text));
    for (size_t k = 0; k < sharing.count; k++)
        count_uses(&sharing, sharing.parts[k].text);
    strbuf_puts(out, "    int bad = 0;\n");
    for (size_t k = 0; k < sharing.count; k++)
        if (sharing.parts[k].uses > 1) {
            strbuf_printf(out, "    const ktune_part part%zu = ktune_keep(&bad, ", k);
            write_text(&sharing, sharing.parts[k].text, out);
            strbuf_puts(out, ");\n");
        }
    write_text(&sharing, strbuf_text(&sharing.text), out);
    strbuf_release(&sharing.text);
    table_release(&sharing.indices);
    arena_release(&sharing.arena);
}
