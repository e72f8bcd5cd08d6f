#include "store/recording/csv_number.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 100, GROUP_SIZE = 3 };

/* Copies a cell while it strips it down to what strtod() reads. */
struct stripper {
    const char *at;
    char *out;
};

static size_t copy_digits(struct stripper *stripper)
{
    size_t count = 0;
    for (; *stripper->at >= '0' && *stripper->at <= '9'; count++)
        *stripper->out++ = *stripper->at++;
    return count;
}

static bool skip(struct stripper *stripper, const char *text)
{
    if (*stripper->at != *text || strncmp(stripper->at, text, strlen(text)) != 0)
        return false;
    stripper->at += strlen(text);
    return true;
}

static void copy_sign(struct stripper *stripper)
{
    if (skip(stripper, "-") || skip(stripper, "\u2212"))
        *stripper->out++ = '-';
    else
        skip(stripper, "+");
}

static bool skip_separator(struct stripper *stripper, char mark)
{
    static const char *const SEPARATORS[] = {" ", "'", "\xc2\xa0", "\u2009", "\u202f", "\u2019"};
    if (!*stripper->at || *stripper->at == mark)
        return false;
    for (size_t k = 0; k < COUNT_OF(SEPARATORS); k++)
        if (skip(stripper, SEPARATORS[k]))
            return true;
    return skip(stripper, mark == '.' ? "," : ".");
}

static bool strip(const char *cell, char mark, char plain[LONGEST_NUMBER + 1], bool *is_integer)
{
    if (strnlen(cell, LONGEST_NUMBER) == LONGEST_NUMBER)
        return false;
    struct stripper stripper = {cell, plain};
    copy_sign(&stripper);
    bool leading_zero = *stripper.at == '0';
    size_t digits = copy_digits(&stripper);
    if (digits && digits <= GROUP_SIZE && !leading_zero)
        while (skip_separator(&stripper, mark))
            if (copy_digits(&stripper) != GROUP_SIZE)
                return false;
    *is_integer = !*stripper.at;
    if (*stripper.at == mark) {
        stripper.at++;
        *stripper.out++ = '.';
        digits += copy_digits(&stripper);
    }
    if (skip(&stripper, "e") || skip(&stripper, "E")) {
        *stripper.out++ = 'e';
        copy_sign(&stripper);
        if (!copy_digits(&stripper))
            return false;
    }
    *stripper.out = '\0';
    return digits && !*stripper.at;
}

/*
 * Most cells are a few digits, perhaps with the mark. A double holds those digits and the power of
 * ten exactly, so their quotient is rounded just as strtod() would round it.
 */
static bool read_short_number(const char *cell, char mark, struct value *number)
{
    enum { MOST_DIGITS = 15 };
    int64_t integer = 0, scale = 0;
    size_t digits = 0;
    for (; *cell; cell++) {
        if (*cell == mark && !scale) {
            scale = 1;
            continue;
        }
        if (*cell < '0' || *cell > '9' || ++digits > MOST_DIGITS)
            return false;
        integer = integer * 10 + (*cell - '0');
        scale *= 10;
    }
    *number = scale ? value_real((double)integer / (double)scale) : value_int(integer);
    return digits;
}

bool csv_number(const char *cell, char mark, struct value *number)
{
    if (read_short_number(cell, mark, number))
        return true;
    char plain[LONGEST_NUMBER + 1];
    bool is_integer;
    if (!strip(cell, mark, plain, &is_integer))
        return false;
    if (is_integer) {
        errno = 0;
        *number = value_int(strtoll(plain, NULL, 10));
        if (!errno)
            return true;
    }
    *number = value_real(strtod(plain, NULL));
    return isfinite(number->real);
}

enum csv_evidence csv_evidence(const char *cell)
{
    char plain[LONGEST_NUMBER + 1];
    bool is_integer;
    if (!strpbrk(cell, ".,"))
        return EVIDENCE_NONE;
    bool point = strip(cell, '.', plain, &is_integer), comma = strip(cell, ',', plain, &is_integer);
    if (point && comma)
        return EVIDENCE_AMBIGUOUS;
    if (point)
        return EVIDENCE_POINT;
    return comma ? EVIDENCE_COMMA : EVIDENCE_NONE;
}

bool csv_is_spreadsheet_error(const char *cell)
{
    size_t length = *cell == '#' ? strlen(cell) : 0;
    return length && (strchr("!?#", cell[length - 1]) || strcmp(cell, "#N/A") == 0);
}

bool csv_is_missing(const char *cell)
{
    static const char *const WORDS[] = {"",     "-",    "na",  "n/a",    "#n/a",
                                        "null", "none", "nan", "\u2013", "\u2014"};
    for (size_t k = 0; k < COUNT_OF(WORDS); k++)
        if (strcasecmp(cell, WORDS[k]) == 0)
            return true;
    return false;
}
