/* Numbers as spreadsheets write them, in any country. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "store/recording/csv.h"

enum { LONGEST_NUMBER = 100, GROUP_SIZE = 3 };

/* A cell being copied without separators and with a decimal point, as strtod() reads it. */
struct number_copy {
    const char *at;
    char *out;
};

static size_t copy_digits(struct number_copy *copy)
{
    size_t count = 0;
    for (; *copy->at >= '0' && *copy->at <= '9'; count++)
        *copy->out++ = *copy->at++;
    return count;
}

static bool skip(struct number_copy *copy, const char *text)
{
    if (*copy->at != *text || strncmp(copy->at, text, strlen(text)) != 0)
        return false;
    copy->at += strlen(text);
    return true;
}

static void copy_sign(struct number_copy *copy)
{
    if (skip(copy, "-") || skip(copy, "\u2212"))
        *copy->out++ = '-';
    else
        skip(copy, "+");
}

static bool skip_separator(struct number_copy *copy, char mark)
{
    static const char *const SEPARATORS[] = {" ", "'", "\xc2\xa0", "\u2009", "\u202f", "\u2019"};
    if (!*copy->at || *copy->at == mark)
        return false;
    for (size_t k = 0; k < COUNT_OF(SEPARATORS); k++)
        if (skip(copy, SEPARATORS[k]))
            return true;
    return skip(copy, mark == '.' ? "," : ".");
}

static bool make_plain(const char *cell, char mark, char plain[LONGEST_NUMBER + 1])
{
    if (strnlen(cell, LONGEST_NUMBER) == LONGEST_NUMBER)
        return false;
    struct number_copy copy = {cell, plain};
    copy_sign(&copy);
    bool leading_zero = *copy.at == '0';
    size_t digits = copy_digits(&copy);
    if (digits && digits <= GROUP_SIZE && !leading_zero)
        while (skip_separator(&copy, mark))
            if (copy_digits(&copy) != GROUP_SIZE)
                return false;
    if (*copy.at == mark) {
        copy.at++;
        *copy.out++ = '.';
        digits += copy_digits(&copy);
    }
    if (skip(&copy, "e") || skip(&copy, "E")) {
        *copy.out++ = 'e';
        copy_sign(&copy);
        if (!copy_digits(&copy))
            return false;
    }
    *copy.out = '\0';
    return digits && !*copy.at;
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
    if (!make_plain(cell, mark, plain))
        return false;
    if (!strpbrk(plain, ".e")) {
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
    if (!strpbrk(cell, ".,"))
        return EVIDENCE_NONE;
    bool point = make_plain(cell, '.', plain), comma = make_plain(cell, ',', plain);
    if (point)
        return comma ? EVIDENCE_AMBIGUOUS : EVIDENCE_POINT;
    return comma ? EVIDENCE_COMMA : EVIDENCE_NONE;
}
