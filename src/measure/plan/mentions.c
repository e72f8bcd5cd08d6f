#include "measure/plan/mentions.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/c_tokens.h"
#include "base/characters.h"
#include "base/suggest.h"

enum { TEXT_LIMIT = 4 << 20, DEPTH_LIMIT = 200 };

struct mention {
    size_t word;
    bool is_test; /* of whether it is defined, which does not expand it */
    unsigned line;
};

/* A directive, or the lines of code that one pair of parentheses spans, as a macro's call may. */
struct passage {
    enum { CODE, CONDITION, DEFINE, UNDEFINE } kind;
    size_t macro; /* the word that it defines or undefines, which is not among its mentions */
    size_t guard; /* the latest condition that decides whether it is read; or SPEC_NONE */
    struct mention *items;
    size_t count;
    bool pastes;
    const char *file; /* NULL for the other text */
    unsigned line;
};

struct mentions {
    struct arena *arena;
    const char **words;
    size_t word_count;
    struct passage *passages;
    size_t count;
    bool pastes, has_unread_headers;
};

struct reader {
    struct mentions *all;
    struct table words;
    size_t *outer_guards; /* one for each open conditional */
    size_t depth, guard;
    size_t open_parentheses;
    const char *file;
    unsigned line_shift; /* from a token's line to the file's; it may wrap around */
};

static size_t add_word(struct reader *reader, const char *text)
{
    struct mentions *all = reader->all;
    size_t index;
    if (!table_get(&reader->words, hash_of_text(text), &index)) {
        table_put(&reader->words, hash_of_text(text), index = all->word_count);
        ARENA_PUSH(all->arena, all->words, all->word_count, text);
    }
    return index;
}

static struct passage *add_passage(struct reader *reader, const struct token *first)
{
    struct mentions *all = reader->all;
    struct passage passage = {CODE, SPEC_NONE, reader->guard, .file = reader->file,
                              .line = first->line + reader->line_shift};
    ARENA_PUSH(all->arena, all->passages, all->count, passage);
    return &all->passages[all->count - 1];
}

static void add_mentions(struct reader *reader, struct passage *passage, struct tokens tokens)
{
    struct arena *arena = reader->all->arena;
    for (const struct token *token = tokens.begin; token < tokens.end; token++) {
        passage->pastes |= token_is(token, "#") && token_is(token + 1, "#");
        bool is_test = passage->kind == CONDITION &&
                       word_in(token[-1 - token_is(token - 1, "(")].text, "defined ifdef ifndef");
        /* The words of a string count too, since _Pragma expands them. */
        for (const char *at = token->text; *at; at += MAX(word_length(at), 1)) {
            if (!is_word_start(*at))
                continue;
            struct mention mention = {add_word(reader, arena_strndup(arena, at, word_length(at))),
                                      is_test, token->line + reader->line_shift};
            ARENA_PUSH(arena, passage->items, passage->count, mention);
        }
    }
}

static void read_code(struct reader *reader, struct tokens line)
{
    struct mentions *all = reader->all;
    add_mentions(reader,
                 reader->open_parentheses ? &all->passages[all->count - 1]
                                          : add_passage(reader, line.begin),
                 line);
    for (const struct token *token = line.begin; token < line.end; token++) {
        reader->open_parentheses += token_is(token, "(");
        reader->open_parentheses -= reader->open_parentheses && token_is(token, ")");
    }
}

static void read_directive(struct reader *reader, struct tokens line)
{
    struct mentions *all = reader->all;
    const struct token *keyword = line.begin + 1, *operand = keyword + 1;
    long number;
    reader->open_parentheses = 0;
    if (token_is(keyword, "line") && token_integer(operand, &number)) {
        reader->line_shift = (unsigned)number - (keyword->line + 1);
        const char *quoted = operand + 1 < line.end ? operand[1].text : "";
        if (*quoted == '"')
            reader->file = arena_strndup(all->arena, quoted + 1, strcspn(quoted + 1, "\""));
        return;
    }
    if (token_is(keyword, "endif") && reader->depth)
        reader->guard = reader->outer_guards[--reader->depth];
    if (word_in(keyword->text, "if ifdef ifndef"))
        ARRAY_PUSH(reader->outer_guards, reader->depth, reader->guard);
    struct passage *passage = add_passage(reader, line.begin);
    if (word_in(keyword->text, "if ifdef ifndef elif elifdef elifndef else")) {
        passage->kind = CONDITION;
        reader->guard = all->count - 1;
    } else if (word_in(keyword->text, "define undef") && operand < line.end) {
        passage->kind = token_is(keyword, "define") ? DEFINE : UNDEFINE;
        passage->macro = add_word(reader, operand++->text);
    }
    add_mentions(reader, passage, (struct tokens){operand, line.end});
}

/* Appends a file with its headers in place. False if that is too long, or has no end. */
static bool join_file(const struct source *source, size_t index, unsigned depth, bool *is_open,
                      struct strbuf *text)
{
    const struct source_file *file = &source->files[index];
    if (is_open[index])
        return true;
    if (depth == DEPTH_LIMIT || text->length > TEXT_LIMIT)
        return false;
    is_open[index] = true;
    const char *rest = file->numbered;
    for (const struct source_line *line = file->lines; line < file->lines + file->line_count;
         line++) {
        if (line->kind != LINE_INCLUDE)
            continue;
        const char *include = strstr(rest, "\n#include \"ktune_") + 1;
        strbuf_add(text, rest, (size_t)(include - rest));
        rest = strchr(include, '\n');
        if ((line->file == index && !file->is_once) ||
            !join_file(source, line->file, depth + 1, is_open, text))
            return false;
    }
    strbuf_puts(text, rest);
    is_open[index] = false;
    return true;
}

struct mentions *mentions_read(struct arena *arena, const struct source *source,
                               const char *other_text)
{
    struct strbuf text = {0};
    bool *is_open = arena_alloc(arena, source->file_count, sizeof *is_open);
    for (size_t k = 0; k < source->listed_count; k++) {
        if (!join_file(source, k, 0, is_open, &text) || text.length > TEXT_LIMIT) {
            strbuf_release(&text);
            return NULL;
        }
    }
    struct mentions *all = arena_alloc(arena, 1, sizeof *all);
    *all = (struct mentions){arena, .has_unread_headers = source_has_unread_headers(source)};
    struct reader reader = {all, .guard = SPEC_NONE};
    struct tokens other = tokens_scan(arena, other_text), line;
    add_mentions(&reader, add_passage(&reader, other.begin), other);
    struct tokens tokens = tokens_scan(arena, strbuf_text(&text));
    for (const struct token *first = tokens.begin; first < tokens.end; first = line.end) {
        line = tokens_to_line_end(first);
        (token_is(first, "#") ? read_directive : read_code)(&reader, line);
    }
    for (size_t k = 0; k < all->count; k++)
        all->pastes |= all->passages[k].pastes;
    table_release(&reader.words);
    free(reader.outer_guards);
    strbuf_release(&text);
    return all;
}

/* A name that ## makes starts with a word that stands in the text. */
static bool may_be_pasted(const struct mentions *all, const char *name)
{
    for (size_t k = 0; all->pastes && k < all->word_count; k++) {
        size_t length = strlen(all->words[k]);
        if (strncmp(name, all->words[k], length) == 0 && name[length])
            return true;
    }
    return false;
}

static size_t find_word(const struct mentions *all, const char *name)
{
    for (size_t k = 0; k < all->word_count; k++)
        if (strcmp(all->words[k], name) == 0)
            return k;
    return SPEC_NONE;
}

/* The first mention of one of `words` that tests it or, without `is_test`, expands it; or NULL. */
static const struct mention *find_mention(const struct passage *passage, const bool *words,
                                          bool is_test)
{
    for (size_t k = 0; k < passage->count; k++)
        if (words[passage->items[k].word] && passage->items[k].is_test == is_test)
            return &passage->items[k];
    return NULL;
}

/* For each word, whether expanding it may expand `name`. False if pasting may make one of those. */
static bool find_carriers(const struct mentions *all, const char *name, bool **carriers)
{
    size_t word = find_word(all, name);
    bool is_complete = !may_be_pasted(all, name), has_grown = word != SPEC_NONE;
    *carriers = arena_alloc(all->arena, all->word_count + 1, sizeof **carriers);
    if (has_grown)
        (*carriers)[word] = true;
    while (has_grown) {
        has_grown = false;
        for (const struct passage *at = all->passages; at < all->passages + all->count; at++)
            if (at->kind == DEFINE && !(*carriers)[at->macro] &&
                find_mention(at, *carriers, false)) {
                has_grown = (*carriers)[at->macro] = true;
                is_complete &= !may_be_pasted(all, all->words[at->macro]);
            }
    }
    return is_complete;
}

/* Code has too many words for a likeness to mean much, unless they are spelt as macros are. */
static const char *find_similar(const struct mentions *all, const struct spec *spec,
                                const char *name)
{
    bool *is_in_condition = arena_alloc(all->arena, all->word_count + 1, sizeof(bool));
    for (const struct passage *at = all->passages; at < all->passages + all->count; at++)
        for (size_t k = 0; at->kind == CONDITION && k < at->count; k++)
            is_in_condition[at->items[k].word] = true;
    struct suggestion suggestion = {.typed = name};
    for (size_t k = 0; k < all->word_count; k++) {
        const char *word = all->words[k];
        if ((is_in_condition[k] || !strpbrk(word, "abcdefghijklmnopqrstuvwxyz")) &&
            strcmp(word, name) != 0 && spec_find(spec, word) == SPEC_NONE)
            suggestion_offer(&suggestion, word);
    }
    return suggestion.nearest;
}

/* Whether a #define stands under a test of its own macro, as a default does. */
static bool is_default(const struct mentions *all, const struct passage *define, const bool *macro)
{
    for (size_t at = define->guard; at != SPEC_NONE; at = all->passages[at].guard)
        if (find_mention(&all->passages[at], macro, true))
            return true;
    return false;
}

struct macro_use mentions_find(const struct mentions *all, const struct spec *spec,
                               const char *name)
{
    size_t word = find_word(all, name);
    bool *carriers, *itself = arena_alloc(all->arena, all->word_count + 1, sizeof *itself);
    bool sees_all =
        find_carriers(all, name, &carriers) && !all->has_unread_headers && !macro_is_reserved(name);
    if (word != SPEC_NONE)
        itself[word] = true;
    struct macro_use use = {.kind = MACRO_UNMENTIONED};
    bool is_expanded = false;
    for (const struct passage *at = all->passages; at < all->passages + all->count; at++) {
        const struct mention *test = find_mention(at, itself, true);
        const struct mention *other = find_mention(at, itself, false);
        if (at->kind == DEFINE && at->macro == word && !is_expanded) {
            if (at->guard == SPEC_NONE && find_word(all, "push_macro") == SPEC_NONE)
                return (struct macro_use){MACRO_REDEFINED, at->file, at->line, .is_certain = true};
            if (!is_default(all, at, itself))
                use = (struct macro_use){MACRO_REDEFINED, at->file, .line = at->line};
        }
        if (test && use.kind == MACRO_UNMENTIONED)
            use = (struct macro_use){MACRO_TESTED, at->file, .line = test->line};
        if (other && at->file && use.kind <= MACRO_TESTED)
            use = (struct macro_use){at->kind == CONDITION ? MACRO_COMPARED : MACRO_MENTIONED,
                                     at->file, .line = other->line};
        is_expanded |= at->kind != DEFINE && find_mention(at, carriers, false);
    }
    use.is_certain = sees_all && !is_expanded;
    use.similar = use.kind <= MACRO_TESTED ? find_similar(all, spec, name) : NULL;
    return use;
}

/* How much a word or a passage has to do with whether a macro is expanded. */
enum bearing {
    NONE,
    BY_DEFINITION, /* it stands beside the macro, and so might take it as an argument and drop it */
    BY_VALUE,      /* a condition evaluates it */
};

static bool raise_bearing(enum bearing *bearing, enum bearing least)
{
    bool rises = *bearing < least;
    *bearing = rises ? least : *bearing;
    return rises;
}

bool mentions_find_deciding(const struct mentions *all, const char *name,
                            struct spec_texts *deciding)
{
    bool *carriers;
    if (!find_carriers(all, name, &carriers))
        return false;
    enum bearing *words = arena_alloc(all->arena, all->word_count + 1, sizeof *words);
    enum bearing *passages = arena_alloc(all->arena, all->count, sizeof *passages);
    for (size_t k = 0; k < all->count; k++)
        passages[k] = find_mention(&all->passages[k], carriers, false) ? BY_DEFINITION : NONE;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t k = all->count; k-- > 0;) {
            const struct passage *at = &all->passages[k];
            if (at->macro != SPEC_NONE)
                raise_bearing(&passages[k], words[at->macro]);
            if (passages[k] == NONE)
                continue;
            if (at->pastes)
                return false;
            enum bearing bearing = at->kind == CONDITION ? BY_VALUE : passages[k];
            for (size_t item = 0; item < at->count; item++)
                has_grown |= raise_bearing(&words[at->items[item].word], bearing);
            if (at->guard != SPEC_NONE)
                raise_bearing(&passages[at->guard], BY_VALUE);
        }
    }
    for (size_t k = 0; k < all->word_count; k++)
        if (words[k] == BY_VALUE)
            ARENA_PUSH(all->arena, deciding->items, deciding->count, all->words[k]);
    return true;
}
