#include "output/text/format.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"
#include "store/encode.h"

/* The thresholds are where rounding to four digits reaches the next power of ten. */
static void four_digits(struct strbuf *out, double number)
{
    double size = fabs(number);
    if (size >= 1e15 || size < 0.99995)
        strbuf_printf(out, size == 0 ? "%g" : "%#.4g", number);
    else
        strbuf_printf(out, "%.*f", (size < 9.9995) + (size < 99.995) + (size < 999.95), number);
}

static const struct time_unit {
    double milliseconds;
    const char *name;
} TIME_UNITS[] = {{1e3, "s"}, {1, "ms"}, {1e-3, "µs"}, {1e-6, "ns"}};

static const struct time_unit *unit_for(double milliseconds)
{
    const struct time_unit *unit = TIME_UNITS;
    while (unit + 1 < TIME_UNITS + COUNT_OF(TIME_UNITS) &&
           fabs(milliseconds) / unit->milliseconds < 0.99995)
        unit++;
    return unit;
}

void format_time_ms(struct strbuf *out, double milliseconds)
{
    if (!isfinite(milliseconds)) {
        strbuf_putc(out, '-');
        return;
    }
    four_digits(out, milliseconds / unit_for(milliseconds)->milliseconds);
    strbuf_printf(out, " %s", unit_for(milliseconds)->name);
}

void format_time_range_ms(struct strbuf *out, double low, double high)
{
    if (isfinite(low + high) && unit_for(low) == unit_for(high))
        four_digits(out, low / unit_for(low)->milliseconds);
    else
        format_time_ms(out, low);
    strbuf_puts(out, " to ");
    format_time_ms(out, high);
}

void format_count(struct strbuf *out, double count)
{
    if (count >= 0x1p53) {
        strbuf_printf(out, "%.3g", count);
        return;
    }
    if (count >= 1000) {
        format_count(out, floor(count / 1000));
        strbuf_putc(out, ',');
    }
    strbuf_printf(out, count >= 1000 ? "%03.0f" : "%.0f", floor(fmod(count, 1000)));
}

void format_seconds(struct strbuf *out, double seconds)
{
    double whole = round(seconds), minutes = round(seconds / 60);
    if (!isfinite(seconds))
        strbuf_putc(out, '-');
    else if (seconds < 9.95)
        strbuf_printf(out, "%.1fs", fmax(seconds, 0));
    else if (whole < 60)
        strbuf_printf(out, "%.0fs", whole);
    else if (whole < 3600)
        strbuf_printf(out, "%.0fm%02.0fs", floor(whole / 60), fmod(whole, 60));
    else
        strbuf_printf(out, "%.0fh%02.0fm", floor(minutes / 60), fmod(minutes, 60));
}

/* C0 and C1 controls, and the marks that reverse the direction of the text after them. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void format_text(struct strbuf *out, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code;
        size_t size = utf8_decode(text, (size_t)(end - text), &code);
        if (size && !is_control(code))
            strbuf_add(out, text, size);
        else if (*text == '\n' || *text == '\t')
            strbuf_puts(out, *text == '\n' ? "\\n" : "\\t");
        else
            for (size_t k = 0; k == 0 || k < size; k++)
                strbuf_printf(out, "\\x%02x", (unsigned char)text[k]);
        text += size ? size : 1;
    }
}

/* wcwidth() would depend on the locale, which belongs to the application. */
static size_t character_width(uint32_t code)
{
    static const struct {
        uint32_t first, last, width;
    } RANGES[] = {
        {0x0300, 0x036f, 0}, {0x1100, 0x115f, 2},   {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},   {0xff00, 0xff60, 2},
        {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (size_t k = 0; k < COUNT_OF(RANGES) && code >= RANGES[k].first; k++)
        if (code <= RANGES[k].last)
            return RANGES[k].width;
    return 1;
}

size_t format_width(const char *text)
{
    size_t width = 0;
    const char *end = text + strlen(text);
    uint32_t code;
    for (size_t size; text < end && (size = utf8_decode(text, (size_t)(end - text), &code));
         text += size)
        width += character_width(code);
    return width;
}

/* Numbers are spelled as in the database, so that a user can paste them into a query. */
void format_value(struct strbuf *out, struct value value)
{
    json_t *json = value_to_json(value);
    struct strbuf text = {0};
    if (json_is_string(json) || json_is_null(json))
        strbuf_puts(&text, json_is_null(json) ? "-" : json_string_value(json));
    else
        encode_json(&text, json);
    format_text(out, strbuf_text(&text));
    strbuf_release(&text);
    json_decref(json);
}

void format_metric(struct strbuf *out, struct value value)
{
    if (value.kind == VALUE_REAL && isfinite(value.real))
        four_digits(out, value.real);
    else
        format_value(out, value);
}

void format_config(struct strbuf *out, const struct config *config)
{
    for (size_t k = 0; config && k < config->count; k++) {
        strbuf_puts(out, k ? " " : "");
        format_text(out, config->items[k].name);
        strbuf_putc(out, '=');
        format_value(out, config->items[k].value);
    }
}

void format_styled(struct strbuf *out, bool color, enum style style, const char *text)
{
    if (color)
        strbuf_printf(out, "\033[%dm%s\033[0m", (int)style, text);
    else
        strbuf_puts(out, text);
}

void format_lines(struct strbuf *out, const char *text)
{
    char *copy = xstrdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && (rest || *line || line == copy);)
        for (char *cell; (cell = strsep(&line, "\t"));) {
            format_text(out, cell);
            strbuf_putc(out, line ? '\t' : '\n');
        }
    free(copy);
}

void format_heading(struct strbuf *out, const struct heading *heading)
{
    format_value(out, value_text(heading->name));
    strbuf_puts(out, heading->problem && heading->problem->count ? " " : "");
    format_config(out, heading->problem);
    strbuf_puts(out, " on ");
    format_value(out, value_text(heading->device));
    strbuf_printf(out, " (%s)", heading->backend);
}

void format_heading_and_config(struct strbuf *out, const struct heading *heading,
                               const struct config *config)
{
    format_heading(out, heading);
    strbuf_puts(out, "\n  ");
    format_config(out, config);
    strbuf_puts(out, config->count ? "\n  " : "");
}

static bool is_container(const json_t *json)
{
    return json_is_object(json) || json_is_array(json);
}

static bool holds_containers(json_t *json)
{
    bool holds = false;
    for (size_t k = 0; k < json_array_size(json); k++)
        holds |= is_container(json_array_get(json, k));
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        holds |= is_container(json_object_iter_value(at));
    return holds;
}

static void indent_json(struct strbuf *out, json_t *json, int indent)
{
    if (!holds_containers(json)) {
        encode_json(out, json);
        return;
    }
    void *member = json_object_iter(json);
    strbuf_putc(out, member ? '{' : '[');
    for (size_t k = 0; member || k < json_array_size(json); k++) {
        strbuf_printf(out, "%s\n%*s", k ? "," : "", indent + 2, "");
        if (member) {
            json_t *key = json_string(json_object_iter_key(member));
            encode_json(out, key);
            json_decref(key);
            strbuf_puts(out, ": ");
        }
        indent_json(out, member ? json_object_iter_value(member) : json_array_get(json, k),
                    indent + 2);
        member = json_object_iter_next(json, member);
    }
    strbuf_printf(out, "\n%*s%c", indent, "", json_is_object(json) ? '}' : ']');
}

void format_json(struct strbuf *out, json_t *document)
{
    indent_json(out, document, 0);
    strbuf_putc(out, '\n');
    json_decref(document);
}
