/* The names that a source leaves for a spec to define, and the values that they may take. */
#include <stdlib.h>

#include "cli/init/draft.h"
#include "device/compile_log.h"

enum { ALIAS_LIMIT = 4 };

struct variable *variable_find(struct draft *draft, const char *written)
{
    for (EACH_VARIABLE(draft, variable))
        if (variable->written && strcmp(variable->written, written) == 0)
            return variable;
    return NULL;
}

struct variable *variable_add(struct draft *draft, const char *name, enum origin origin, long given)
{
    draft->variable_count += draft->variable_count < VARIABLE_LIMIT;
    struct variable *variable = &draft->variables[draft->variable_count - 1];
    *variable = (struct variable){draft_unique_name(draft, name), origin == FROM_INIT ? NULL : name,
                                  origin, .given = given, .axis = -1};
    return variable;
}

static bool is_used(const struct draft *draft, const char *name)
{
    return !draft->kernel || table_get(&draft->used.words, hash_of_text(name), NULL);
}

static struct variable *add_macro(struct draft *draft, const char *name, long given)
{
    struct variable *variable = variable_add(draft, name, FROM_MACRO, given);
    variable->role = is_used(draft, name) ? ROLE_PARAMETER : ROLE_DEFINE;
    return variable;
}

static void add_value(long *values, size_t *count, size_t limit, long value)
{
    for (size_t k = 0; k < *count; k++)
        if (values[k] == value)
            return;
    if (*count < limit)
        values[(*count)++] = value;
}

static void add_compared(struct variable *variable, long value)
{
    add_value(variable->compared, &variable->compared_count, VALUE_LIMIT, value);
}

/* Notes the `2` of `MODE == 2`. Of `<` and its kin, and of a plain test, it notes both sides. */
static struct variable *read_comparison(struct draft *draft, const struct token *word,
                                        bool in_directive)
{
    struct variable *variable = word->is_word ? variable_find(draft, word->text) : NULL;
    struct tokens alias = {word, word + 1};
    for (int k = 0; word->is_word && !variable && k < ALIAS_LIMIT; k++) {
        alias = unit_macro(&draft->unit, alias.begin->text);
        if (!alias.begin || alias.begin + 1 != alias.end)
            return NULL;
        variable = variable_find(draft, alias.begin->text);
    }
    if (!variable || token_is_only_tested(word))
        return NULL;
    bool starts = word_in(word[-1].text, "( ! && || if elif"), is_plain = in_directive;
    bool ends = !*word[1].text || word_in(word[1].text, ") && || ?");
    is_plain |= word_in(word[-2].text, "if constexpr") || word_in(word[-1].text, "! && ||");
    long value;
    if (starts && word_in(word[1].text, in_directive ? "== != < <= > >=" : "== !=") &&
        amount_read_number(draft, word + 2, &value)) {
        add_compared(variable, value);
        if (!word_in(word[1].text, "== !="))
            add_compared(variable, word_in(word[1].text, "< >=") ? value / 2 : 2 * value + !value);
    } else if (starts && ends && is_plain) {
        add_compared(variable, 0);
        add_compared(variable, 1);
    }
    return variable;
}

static void read_comparisons(struct draft *draft)
{
    const struct line *lines = draft->unit.lines, *end = lines + draft->unit.line_count;
    bool *has_else = arena_alloc(draft->unit.arena, draft->unit.line_count, sizeof *has_else);
    for (const struct line *line = end; line-- > lines;) {
        if (line_is(line, "else") && line + 1 < end)
            has_else[line->opener] = !line_is(line + 1, "error");
        for (const struct token *word = line->tokens.begin;
             line_is(line, "if elif") && word < line->tokens.end; word++) {
            struct variable *variable = read_comparison(draft, word, true);
            if (variable)
                variable->has_else |= has_else[line->opener];
        }
    }
    for (const struct token *word = draft->used.code.begin; word < draft->used.code.end; word++)
        read_comparison(draft, word, false);
}

/* The X of `#ifndef X` or `#if !defined(X)`; else NULL. */
static const char *absent_name(const struct line *line)
{
    const struct token *word = line->tokens.begin + 2;
    if (line_is(line, "if") && token_is(word, "!") && token_is(word + 1, "defined"))
        word += 2 + token_is(word + 2, "(");
    else if (!line_is(line, "ifndef"))
        return NULL;
    return word->is_word && *word->text != '_' ? word->text : NULL;
}

static bool defines_number(struct draft *draft, const struct line *line, long *number)
{
    const struct token *name = line->tokens.begin + 2;
    return line_is(line, "define") && name->is_word && !name->is_touched &&
           amount_read_number(draft, name + 1, number);
}

/* `#ifndef X` around `#define X 4` is a default. So are several that one other macro turns off. */
static void add_defaults(struct draft *draft, const struct line *opener, const char *absent)
{
    const struct line *end = opener + 1, *last = draft->unit.lines + draft->unit.line_count;
    bool is_group = true, is_wanted = false;
    long number;
    for (; end < last && defines_number(draft, end, &number); end++) {
        const char *name = end->tokens.begin[2].text;
        is_group &= strcmp(name, absent) != 0;
        is_wanted |= is_used(draft, name);
        if (strcmp(name, absent) == 0 && is_used(draft, name) && !variable_find(draft, name))
            add_macro(draft, name, number);
    }
    if (!is_group || !is_wanted || end - opener < 3 || end == last || !line_is(end, "endif"))
        return;
    add_macro(draft, absent, 1)->role = ROLE_DEFINE;
    for (const struct line *line = opener + 1; line < end; line++)
        if (defines_number(draft, line, &number) &&
            !variable_find(draft, line->tokens.begin[2].text))
            add_macro(draft, line->tokens.begin[2].text, number);
}

/* A template's parameters start from the first arguments that the source itself gives it. */
static void add_template_parameters(struct draft *draft)
{
    struct tokens rest = draft->kernel->templates, arguments = {0}, part, argument;
    for (const struct token *word = draft->unit.code.begin;
         !arguments.begin && word < draft->unit.code.end; word++)
        if (token_is(word, draft->kernel->name->text) && token_is(word + 1, "<"))
            arguments = tokens_in_angles(word + 1);
    while (rest.begin && tokens_split_list(&rest, &part)) {
        const struct token *name = declared_name(part), *equals = tokens_find(part, "=");
        bool is_given = arguments.begin && tokens_split_list(&arguments, &argument);
        long given;
        if (!name || word_in(part.begin->text, "typename class") ||
            variable_find(draft, name->text))
            continue;
        if (!(is_given && amount_read_number(draft, argument.begin, &given)) &&
            !(equals && amount_read_number(draft, equals + 1, &given)))
            given = -1;
        struct variable *variable = variable_add(draft, name->text, FROM_TEMPLATE, given);
        for (long value = 0; value < 2 && tokens_find(part, "bool"); value++)
            add_compared(variable, value);
    }
}

bool variables_from_source(struct draft *draft)
{
    const struct unit *unit = &draft->unit;
    for (const struct line *line = unit->lines; line < unit->lines + unit->line_count; line++)
        if (line->is_taken && absent_name(line) && !variable_find(draft, absent_name(line)))
            add_defaults(draft, line, absent_name(line));
    if (draft->kernel)
        add_template_parameters(draft);
    size_t known = draft->variable_count;
    for (size_t k = 0; k < unit->free_name_count; k++) {
        const struct free_name *free = &unit->free_names[k];
        if (!free->is_defined && is_used(draft, free->name) && !variable_find(draft, free->name))
            add_macro(draft, free->name, -1);
    }
    /* An #error that the compiler reaches may ask for a macro. */
    for (const struct line *line = unit->lines; line < unit->lines + unit->line_count; line++) {
        const char *absent = absent_name(&unit->lines[line->branch]);
        if (absent && unit->lines[line->branch].is_taken && line_is(line, "error") &&
            !variable_find(draft, absent))
            add_macro(draft, absent, -1);
    }
    read_comparisons(draft);
    return draft->variable_count > known;
}

/* What an undefined name can stand for, to judge by where the source has it. */
static enum { AS_NO_MACRO, AS_TYPE, AS_VALUE } read_use(const struct unit *unit, const char *name)
{
    int use = AS_NO_MACRO;
    for (const struct line *line = unit->lines; line < unit->lines + unit->line_count; line++)
        for (const struct token *word = line->tokens.begin; word < line->tokens.end; word++) {
            if (!token_is(word, name))
                continue;
            if (word_in(word[1].text, "( [ . -> :: ="))
                return AS_NO_MACRO;
            bool is_pointer = token_is(word + 1, "*") &&
                              (word_in(word[2].text, ") const restrict __restrict__") ||
                               (word[-1].is_word && !token_is(word - 1, "return")) ||
                               (!word->is_touched) != !word[1].is_touched);
            if (!token_is(line->tokens.begin, "#") && (word[1].is_word || is_pointer))
                use = AS_TYPE;
            else if (use != AS_TYPE)
                use = AS_VALUE;
        }
    return use;
}

bool variables_from_log(struct draft *draft, const char *log)
{
    size_t known = draft->variable_count;
    /* Types come first, since a declaration that fails leaves other names undefined. */
    for (unsigned use = draft->takes_other_values ? AS_VALUE : AS_TYPE;
         use <= AS_VALUE && draft->variable_count == known; use++)
        for (const char *at = log_find_error(log); at; at = log_next_error(at)) {
            const char *name = log_undeclared_name(draft->unit.arena, at);
            if (!name || variable_find(draft, name) || type_name_is_known(name) ||
                read_use(&draft->unit, name) != use)
                continue;
            /* After its first error, NVRTC also misses what host code takes from the C library. */
            if (!is_used(draft, name) && at != log_find_error(log))
                continue;
            struct variable *variable = add_macro(draft, name, -1);
            variable->role = use == AS_TYPE ? ROLE_TYPE : variable->role;
        }
    read_comparisons(draft);
    return draft->variable_count > known;
}

static int ascending(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

bool variable_sets_types(const struct draft *draft, const struct variable *variable)
{
    return variable->origin == FROM_MACRO &&
           table_get(&draft->typing.words, hash_of_text(variable->written), NULL);
}

/* Stores at most VALUE_LIMIT + 2 values that are worth a try, the baseline's first. */
static size_t list_values(const struct draft *draft, const struct variable *variable, long *values)
{
    static const long BLOCKS[DIMENSIONS][DIMENSIONS][2] = {
        {{32, 512}}, {{8, 32}, {2, 16}}, {{8, 32}, {2, 8}, {1, 4}}};
    long given = variable->given, low = draft->guess, high = 8 * low;
    size_t count = given >= 0, first = count;
    values[0] = given;

    if (variable->axis >= 0 && variable->axis < draft->block_rank) {
        low = BLOCKS[draft->block_rank - 1][variable->axis][0];
        high = BLOCKS[draft->block_rank - 1][variable->axis][1];
        long most = draft->most_threads / (draft->block_rank == 1 ? 1 : variable->axis ? 32 : 4);
        while (draft->most_threads && high > 1 && high > most)
            high /= 2;
        low = low < high ? low : high;
    } else if (variable->compared_count) {
        high = 0;
        for (size_t k = 0; k < variable->compared_count; k++)
            add_value(values, &count, VALUE_LIMIT + 1, variable->compared[k]);
        /* One more value takes the other way, unless the default or a switch's 0 does. */
        bool is_switch = count == 2 && values[0] + values[1] == 1;
        size_t wanted = count + (count == 1 || (variable->has_else && given < 0 && !is_switch));
        for (long other = 0; count < wanted; other++)
            add_value(values, &count, wanted, other);
    } else if (given >= 0) {
        low = given > 2 ? (given % 2 ? given : given / 2) : 1;
        high = given > 2 ? 2 * given : given ? 8 : 1;
    }
    for (long value = low; value <= high; value *= 2)
        add_value(values, &count, VALUE_LIMIT, value);
    qsort(values + first, count - first, sizeof *values, ascending);
    return count;
}

const char *variables_entry(struct draft *draft, const char *name)
{
    struct tokens rest = draft->kernel->templates, part;
    const char *list = NULL;
    while (rest.begin && tokens_split_list(&rest, &part)) {
        const struct token *word = declared_name(part);
        const struct variable *variable = word ? variable_find(draft, word->text) : NULL;
        if (!variable && tokens_find(part, "="))
            break;
        draft_append(draft, &list, ", ", variable ? variable->name : "float");
    }
    return rest.begin ? DRAFT_TEXT(draft, "\"%s<%s>\"", name, list ? list : "") : name;
}

static void write_parameter(struct draft *draft, const struct variable *variable,
                            struct strbuf *out)
{
    long values[VALUE_LIMIT + 2];
    size_t count = list_values(draft, variable, values);
    long baseline = values[draft->takes_other_values && variable->compared_count ? count - 1 : 0];
    qsort(values, count, sizeof *values, ascending);
    const char *list = NULL, *rest = "", *comment = NULL;
    for (size_t k = 0; k < count; k++)
        draft_append(draft, &list, ", ", DRAFT_TEXT(draft, "%ld", values[k]));
    if (baseline != values[0])
        rest = DRAFT_TEXT(draft, ", default: %ld", baseline);
    if (variable->origin == FROM_INIT || variable->origin == FROM_CONSTANT)
        rest = DRAFT_TEXT(draft, "%s, define: false", rest);
    if (variable_sets_types(draft, variable))
        comment = "the arguments' types depend on it";
    else if (variable->given < 0 && variable->axis < 0 && !variable->compared_count)
        comment = "a guess: the source gives no value";
    if (variable->role == ROLE_TYPE)
        draft_write(out, "a guess: the source gives no type", "  %s: [float]", variable->name);
    else
        draft_write(out, comment, *rest ? "  %s: {values: [%s]%s}" : "  %s: [%s]%s", variable->name,
                    list, rest);
}

void variables_write(struct draft *draft, struct strbuf *out)
{
    size_t sizes = 0, parameters = 0;
    for (EACH_VARIABLE(draft, variable)) {
        if (variable->role != ROLE_PROBLEM)
            continue;
        if (!sizes++)
            draft_write(out, "set the sizes that you will use", "problem:");
        draft_write(out, NULL, "  %s: %s", variable->name,
                    variable->given < 0 ? draft->size : DRAFT_TEXT(draft, "%ld", variable->given));
    }
    for (EACH_VARIABLE(draft, variable)) {
        if (variable->role != ROLE_PARAMETER && variable->role != ROLE_TYPE)
            continue;
        if (!parameters++)
            draft_write(out, "list the values to try", "parameters:");
        write_parameter(draft, variable, out);
    }
    if (!parameters)
        strbuf_puts(out, "# Nothing varies yet. Use macros in the source, and list their values:\n"
                         "# parameters:\n#   BLOCK: [64, 128, 256]\n");
}

void variables_write_keys(struct draft *draft, struct strbuf *out)
{
    const char *defines = NULL, *constants = NULL, *comment = NULL;
    for (EACH_VARIABLE(draft, variable)) {
        const char *value = variable->name;
        if (variable->role == ROLE_DEFINE)
            value = DRAFT_TEXT(draft, "%ld", variable->given < 0 ? draft->guess : variable->given);
        if (variable->role == ROLE_DEFINE && variable->given < 0)
            comment = "guesses, for the rest of the source";
        if (variable->origin == FROM_CONSTANT)
            draft_append(draft, &constants, ", ",
                         DRAFT_TEXT(draft, "%ld: %s", variable->constant_id, value));
        if (variable->origin == FROM_MACRO &&
            (variable->role >= ROLE_PROBLEM || strcmp(value, variable->written) != 0))
            draft_append(draft, &defines, ", ",
                         DRAFT_TEXT(draft, "%s: %s", variable->written, value));
    }
    if (defines)
        draft_write(out, comment, "    defines: {%s}", defines);
    if (constants)
        draft_write(out, NULL, "    specialization: {%s}", constants);
}
