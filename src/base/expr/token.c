#include "base/expr/token.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/utf8.h"

static const char QUOTES[] = "'\"";

/* The spellings that operator_symbol() does not give. */
static const struct {
    const char *text;
    struct token token;
} SPELLINGS[] = {
    {"&&", {TOKEN_OPERATOR, .op = OP_AND}},
    {"||", {TOKEN_OPERATOR, .op = OP_OR}},
    {"if", {.kind = TOKEN_IF}},
    {"else", {.kind = TOKEN_ELSE}},
    {"for", {.kind = TOKEN_FOR}},
    {"true", {TOKEN_VALUE, .value = {VALUE_BOOL, .integer = 1}}},
    {"True", {TOKEN_VALUE, .value = {VALUE_BOOL, .integer = 1}}},
    {"false", {TOKEN_VALUE, .value = {VALUE_BOOL, .integer = 0}}},
    {"False", {TOKEN_VALUE, .value = {VALUE_BOOL, .integer = 0}}},
};

/* Common mistakes, from other languages or from word processors, which get their own messages. */
static const struct {
    const char *characters, *message;
} MISTAKES[] = {
    {"=", "a lone '=' is not an operator, and arguments have no names; write '==' to compare"},
    {"?", "there is no 'c ? a : b'; write 'a if c else b'"},
    {"{}", "there are no sets or maps in braces; write a list as [a, b]"},
    {"$", "write a name without '$'"},
    {"\u2018\u2019\u201a\u201c\u201d\u201e", "a curly quote; write a straight one, ' or \""},
    {"\u2212", "a Unicode minus sign; write '-'"},
    {"\u2010\u2011\u2012\u2013\u2014", "a Unicode dash; write '-' for a minus"},
    {"\u00a0\u202f\u2007", "a non-breaking space; write an ordinary space"},
    {"\u2002\u2003\u2009\u3000", "a Unicode space; write an ordinary space"},
    {"\u200b\u200c\u200d\u2060\ufeff", "an invisible zero-width character; delete it"},
    {"\u00d7\u00b7\u22c5", "a Unicode multiplication sign; write '*'"},
    {"\u00f7", "a Unicode division sign; write '/'"},
    {"\u2264\u2265\u2260", "a Unicode comparison sign; write '<=', '>=' or '!='"},
};

static bool spelt(const char *text, size_t length, const char *spelling)
{
    return strlen(spelling) == length && strncmp(text, spelling, length) == 0;
}

static bool find_spelling(const char *text, size_t length, struct token *token)
{
    struct token found = {.kind = TOKEN_END};
    for (int op = 0; op < OP_COUNT; op++)
        if (spelt(text, length, operator_symbol((enum op)op)))
            found = (struct token){TOKEN_OPERATOR, .op = (enum op)op};
    for (size_t k = 0; k < COUNT_OF(SPELLINGS); k++)
        if (spelt(text, length, SPELLINGS[k].text))
            found = SPELLINGS[k].token;
    if (found.kind == TOKEN_END)
        return false;
    found.offset = token->offset;
    found.length = length;
    *token = found;
    return true;
}

bool expr_is_keyword(const char *name)
{
    struct token token = {0};
    return !name[word_length(name)] && find_spelling(name, strlen(name), &token);
}

static bool is_digit_in(char character, int base)
{
    return base == 16 ? isxdigit((unsigned char)character)
                      : character >= '0' && character < '0' + base;
}

/* Copies digits, leaving out the underscores that stand before one. */
static const char *take_digits(const char *at, int base, struct strbuf *digits)
{
    for (; is_digit_in(at[at[0] == '_'], base); at++)
        if (*at != '_')
            strbuf_putc(digits, *at);
    return at;
}

static const char *take_fraction_and_exponent(const char *at, struct strbuf *digits)
{
    if (*at == '.') {
        strbuf_putc(digits, *at++);
        if (is_digit(*at))
            at = take_digits(at, 10, digits);
    }
    if (*at != 'e' && *at != 'E')
        return at;
    size_t lead = at[1] == '+' || at[1] == '-' ? 2 : 1;
    if (!is_digit(at[lead]))
        return at;
    strbuf_add(digits, at, lead);
    return take_digits(at + lead, 10, digits);
}

static bool refuse_number(const char *start, const char *end, struct error *error)
{
    int length = (int)(end - start), extra = (int)word_length(end);
    if (strspn(end, "fFuUlL") == (size_t)extra && extra)
        return error_set(error, ERROR_INPUT, "a number takes no C suffix; write %.*s, not %.*s",
                         length, start, length + extra, start);
    return error_set(error, ERROR_INPUT, "'%.*s' is not a number", length + extra, start);
}

static bool read_number(struct token *token, const char *start, struct strbuf *digits,
                        struct arena *arena, struct error *error)
{
    int letter = start[0] == '0' ? tolower((unsigned char)start[1]) : 0;
    int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    const char *integer_end = take_digits(start + (base == 10 ? 0 : 2), base, digits);
    const char *end = base == 10 ? take_fraction_and_exponent(integer_end, digits) : integer_end;
    const char *text = strbuf_text(digits);
    bool is_imaginary = base == 10 && is_one_of(*end, "jJ") && word_length(end) == 1;
    if (!*text || (word_length(end) && !is_imaginary))
        return refuse_number(start, end, error);
    token->kind = TOKEN_VALUE;
    token->length = (size_t)(end - start) + is_imaginary;
    if (end != integer_end || is_imaginary) {
        double real = strtod(text, NULL);
        token->value = is_imaginary ? value_complex(arena, 0, real) : value_real(real);
        return isfinite(real) ||
               error_set(error, ERROR_INPUT, "overflow: %.40s is too large for a real", text);
    }
    errno = 0;
    uint64_t magnitude = strtoull(text, NULL, base);
    if (base == 10 && text[0] == '0' && magnitude != 0)
        return error_set(error, ERROR_INPUT,
                         "a leading zero is ambiguous; drop it from %.40s, or write 0o for octal",
                         text);
    if (errno == ERANGE)
        return error_set(error, ERROR_INPUT, "integer overflow: %.*s does not fit in 64 bits",
                         (int)token->length, start);
    token->value = value_uint(magnitude);
    return true;
}

/* `*at` is past the backslash. As in Python, an unknown escape keeps its backslash. */
static bool read_escape(const char **at, struct strbuf *out, struct error *error)
{
    static const char LETTERS[] = "\\'\"abfnrtv\n", MEANINGS[] = "\\'\"\a\b\f\n\r\t\v";
    const char *letter = **at ? strchr(LETTERS, **at) : NULL;
    bool octal = is_digit_in(**at, 8);
    size_t width = octal ? 3 : **at == 'x' ? 2 : **at == 'u' ? 4 : **at == 'U' ? 8 : 0;
    if (!width) {
        if (!letter || *letter != '\n')
            strbuf_add(out, letter ? &MEANINGS[letter - LETTERS] : "\\", 1);
        *at += letter != NULL;
        return true;
    }
    char digits[9] = {0};
    size_t count = 0;
    for (*at += !octal; count < width && is_digit_in(**at, octal ? 8 : 16); ++*at)
        digits[count++] = **at;
    if (!octal && count < width)
        return error_set(error, ERROR_INPUT, "this escape needs %zu hexadecimal digits", width);
    uint32_t code = (uint32_t)strtoul(digits, NULL, octal ? 8 : 16);
    if (code == 0 || !utf8_can_encode(code))
        return error_set(error, ERROR_INPUT, "text cannot hold the character U+%04X", code);
    utf8_add(out, code);
    return true;
}

static const char *skip_blanks(const char *at)
{
    for (at += strspn(at, " \t\r\n\f"); *at == '#'; at += strspn(at, " \t\r\n\f"))
        at += strcspn(at, "\n");
    return at;
}

/* Quoted pieces that stand side by side are one text. */
static bool read_text(struct token *token, const char *start, struct strbuf *text,
                      struct error *error)
{
    const char *at = start;
    do {
        const char *opening = skip_blanks(at);
        size_t quotes = opening[1] == *opening && opening[2] == *opening ? 3 : 1;
        for (at = opening + quotes; strncmp(at, opening, quotes) != 0;) {
            const char *character = at++;
            if (!*character)
                return error_set(error, ERROR_INPUT, "this text has no closing quote");
            if (*character != '\\') {
                strbuf_putc(text, *character);
            } else if (!read_escape(&at, text, error)) {
                token->offset += (size_t)(character - start);
                return false;
            }
        }
        at += quotes;
    } while (is_one_of(*skip_blanks(at), QUOTES));
    token->kind = TOKEN_VALUE;
    token->length = (size_t)(at - start);
    return true;
}

static bool read_literal(struct token *token, const char *start, struct arena *arena,
                         struct error *error)
{
    struct strbuf buffer = {0};
    bool read = is_one_of(*start, QUOTES) ? read_text(token, start, &buffer, error)
                                          : read_number(token, start, &buffer, arena, error);
    if (read && is_one_of(*start, QUOTES))
        token->value = value_text(arena_strdup(arena, strbuf_text(&buffer)));
    strbuf_release(&buffer);
    return read;
}

static bool refuse_character(const char *at, struct error *error)
{
    unsigned char lead = (unsigned char)*at;
    size_t size = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    char character[5] = {*at};
    for (size_t k = 1; k < size && utf8_is_continuation(at[k]); k++)
        character[k] = at[k];
    if (size == 1 ? !isprint(lead) : strlen(character) < size)
        return error_set(error, ERROR_INPUT, "unexpected byte 0x%02x", lead);
    for (size_t k = 0; k < COUNT_OF(MISTAKES); k++)
        if (strstr(MISTAKES[k].characters, character))
            return error_set(error, ERROR_INPUT, "%s", MISTAKES[k].message);
    return error_set(error, ERROR_INPUT, "unexpected character '%s'", character);
}

bool token_next(struct token *token, const char *text, struct arena *arena, struct error *error)
{
    const char *at = skip_blanks(text + token->offset + token->length);
    *token = (struct token){TOKEN_END, .offset = (size_t)(at - text)};
    if (!*at)
        return true;
    if (is_one_of(*at, QUOTES) || is_digit(at[*at == '.']))
        return read_literal(token, at, arena, error);
    token->length = word_length(at);
    if (token->length) {
        token->kind = TOKEN_WORD;
        if (find_spelling(at, token->length, token) || !is_one_of(at[token->length], QUOTES))
            return true;
        return error_set(error, ERROR_INPUT,
                         "text takes no prefix such as f; join it with '+' and str()");
    }
    if (find_spelling(at, 2, token) || find_spelling(at, 1, token))
        return true;
    token->kind = TOKEN_MARK;
    token->length = 1;
    return strchr("()[],:.!", *at) || refuse_character(at, error);
}
