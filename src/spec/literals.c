/* Values that are no formulas: text, booleans, choices, paths and commands. */
#include "base/characters.h"
#include "base/file.h"
#include "base/suggest.h"
#include "spec/reader.h"

bool read_text(struct reader *reader, struct node *node, void *field)
{
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, "text", reader->error);
    if (!*node->text || has_control(node->text))
        return refuse(reader, node, "'%s' must be one line of text, and not empty",
                      reader->context.key);
    *(const char **)field = node->text;
    return true;
}

bool boolean_from_word(const char *word, bool *truth)
{
    static const char *const WORDS[] = {"false", "true", "False", "True", "FALSE", "TRUE"};
    for (size_t k = 0; k < COUNT_OF(WORDS); k++)
        if (strcmp(word, WORDS[k]) == 0) {
            *truth = k % 2;
            return true;
        }
    return false;
}

bool read_boolean(struct reader *reader, struct node *node, void *field)
{
    if (!boolean_from_word(node->text, field))
        return node_mismatch(node, "true or false", reader->error);
    node->text = *(bool *)field ? "true" : "false"; /* one spelling, for the digest */
    return true;
}

bool read_path(struct reader *reader, struct node *node, void *field)
{
    struct spec_path *path = field;
    if (!read_text(reader, node, &path->written))
        return false;
    char *joined = path_join(reader->spec->folder, path->written);
    path->path = arena_strdup(reader->arena, joined);
    path->place = node->place;
    free(joined);
    return true;
}

bool read_choice(struct reader *reader, const struct node *node, const char *const *choices,
                 size_t count, void *choice)
{
    struct suggestion suggestion = {.typed = node->text};
    const char *wanted = NULL;
    for (size_t k = 0; k < count; k++) {
        if (!choices[k])
            continue;
        if (node_is_text(node, choices[k])) {
            *(int *)choice = (int)k;
            return true;
        }
        suggestion_offer(&suggestion, choices[k]);
        const char *joint = k + 1 < count ? ", " : " or ";
        wanted =
            wanted ? arena_printf(reader->arena, "%s%s%s", wanted, joint, choices[k]) : choices[k];
    }
    if (!suggestion.nearest)
        return node_mismatch(node, wanted, reader->error);
    return refuse(reader, node, "expected %s, found '%.80s'%s", wanted, node->text,
                  suggestion_hint(&suggestion));
}

/* Moves one word from `*text` to `*out`. False if it leaves a quote open. */
static bool take_word(const char **text, char **out)
{
    const char *at = *text;
    char quote = 0;
    for (; *at && (quote || !is_space(*at)); at++)
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && is_one_of(at[1], "\"\\$`"))))
            *(*out)++ = *++at;
        else if (*at == quote)
            quote = 0;
        else if (!quote && is_one_of(*at, "'\""))
            quote = *at;
        else
            *(*out)++ = *at;
    *(*out)++ = '\0';
    *text = at;
    return !quote;
}

bool read_words(struct reader *reader, const struct node *node, struct spec_texts *words)
{
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, "text", reader->error);
    char *out = arena_alloc(reader->arena, strlen(node->text) + 1, 1);
    for (const char *text = node->text; *text;) {
        if (is_space(*text) || strncmp(text, "\\\n", 2) == 0) {
            text++;
            continue;
        }
        ARENA_PUSH(reader->arena, words->items, words->count, out);
        if (!take_word(&text, &out))
            return refuse(reader, node, "a quote in '%s' is never closed", reader->context.key);
    }
    return true;
}

bool read_command(struct reader *reader, struct node *node, void *field)
{
    struct spec_texts *words = field;
    if (node->kind != NODE_LIST && !read_words(reader, node, words))
        return false;
    for (size_t k = 0; k < node->count; k++) {
        if (node->items[k]->kind != NODE_SCALAR)
            return node_mismatch(node->items[k], "a word", reader->error);
        ARENA_PUSH(reader->arena, words->items, words->count, node->items[k]->text);
    }
    return (words->count && *words->items[0]) || refuse(reader, node, "the command is empty");
}
