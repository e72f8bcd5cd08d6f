#include "spec/quantity.h"

#include <math.h>
#include <stdlib.h>

#include "base/characters.h"
#include "base/memory.h"

/* Each unit is a ratio and no factor, so that 500ms and 0.5s give the same double. */
static const struct unit {
    const char *name;
    double seconds, per;
} UNITS[] = {
    {"us", 1, 1e6}, {"ms", 1, 1e3}, {"s", 1, 1},    {"sec", 1, 1},
    {"m", 60, 1},   {"min", 60, 1}, {"h", 3600, 1}, {"d", 86400, 1},
};

/* An unsigned decimal number, with the spaces around it. */
static bool take_number(const char **text, double *number)
{
    const char *start = *text + strspn(*text, " ");
    char *end;
    *number = strtod(start, &end);
    *text = end + strspn(end, " ");
    return (is_digit(*start) || *start == '.') && end > start && isfinite(*number) &&
           strspn(start, "0123456789.eE+-") >= (size_t)(end - start);
}

static const struct unit *take_unit(const char **text)
{
    size_t length = 0;
    while (is_word_start((*text)[length]))
        length++;
    for (size_t k = 0; k < COUNT_OF(UNITS); k++)
        if (strlen(UNITS[k].name) == length && memcmp(UNITS[k].name, *text, length) == 0) {
            *text += length + strspn(*text + length, " ");
            return &UNITS[k];
        }
    return NULL;
}

static bool add_up(const char *text, double *seconds)
{
    const char *rest = text;
    if (take_number(&rest, seconds) && !*rest)
        return true;
    *seconds = 0;
    do {
        double number;
        const struct unit *unit = take_number(&text, &number) ? take_unit(&text) : NULL;
        if (!unit)
            return false;
        *seconds += number * unit->seconds / unit->per;
    } while (*text);
    return isfinite(*seconds);
}

bool duration_parse(const char *text, double *seconds, struct error *error)
{
    if (!add_up(text, seconds))
        return error_set(error, ERROR_INPUT,
                         "expected a duration such as 500ms, 10s or 1h30m, found '%.80s'", text);
    if (*seconds <= 0)
        return error_set(error, ERROR_INPUT, "a duration must be more than zero");
    return true;
}

bool percentage_parse(const char *text, double *fraction, struct error *error)
{
    const char *rest = text;
    bool has_number = take_number(&rest, fraction);
    if (has_number && strcmp(rest, "%") == 0)
        *fraction /= 100;
    else if (!has_number || *rest || *fraction >= 1)
        return error_set(error, ERROR_INPUT, "expected a percentage such as 5%%, found '%.80s'",
                         text);
    return true;
}

bool count_parse(const char *text, size_t most, size_t *count, struct error *error)
{
    *count = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || *count < 1 || *count > most)
        return error_set(error, ERROR_INPUT, "'%.80s' is not a whole number from 1 to %zu", text,
                         most);
    return true;
}
