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

void format_time_ms(struct strbuf *out, double milliseconds)
{
    static const struct {
        double milliseconds;
        const char *name;
    } UNITS[] = {{1e3, "s"}, {1, "ms"}, {1e-3, "µs"}, {1e-6, "ns"}};
    if (!isfinite(milliseconds)) {
        strbuf_putc(out, '-');
        return;
    }
    size_t k = 0;
    while (k + 1 < COUNT_OF(UNITS) && fabs(milliseconds) / UNITS[k].milliseconds < 0.99995)
        k++;
    four_digits(out, milliseconds / UNITS[k].milliseconds);
    strbuf_printf(out, " %s", UNITS[k].name);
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

void format_value(struct strbuf *out, const json_t *value)
{
    if (!value || json_is_string(value)) {
        format_text(out, value ? json_string_value(value) : "-");
        return;
    }
    struct strbuf text = {0};
    encode_json(&text, value);
    format_text(out, strbuf_text(&text));
    strbuf_release(&text);
}

void format_metric(struct strbuf *out, const json_t *value)
{
    if (json_is_real(value))
        four_digits(out, json_real_value(value));
    else
        format_value(out, json_is_null(value) ? NULL : value);
}

void format_assignments(struct strbuf *out, const json_t *object)
{
    const char *name, *separator = "";
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        strbuf_puts(out, separator);
        format_text(out, name);
        strbuf_putc(out, '=');
        format_value(out, value);
        separator = " ";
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

void format_heading(struct strbuf *out, const json_t *heading)
{
    const json_t *problem = json_object_get(heading, "problem");
    format_value(out, json_object_get(heading, "name"));
    strbuf_puts(out, json_object_size(problem) ? " " : "");
    format_assignments(out, problem);
    strbuf_puts(out, " on ");
    format_value(out, json_object_get(heading, "device"));
    strbuf_printf(out, " (%s)", json_string_value(json_object_get(heading, "backend")));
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

void format_json(struct strbuf *out, const json_t *document)
{
    indent_json(out, (json_t *)document, 0);
    strbuf_putc(out, '\n');
}

void format_config(struct strbuf *out, const struct config *config)
{
    for (size_t k = 0; config && k < config->count; k++) {
        json_t *value = value_to_json(config->items[k].value);
        strbuf_puts(out, k ? " " : "");
        format_text(out, config->items[k].name);
        strbuf_putc(out, '=');
        format_value(out, value);
        json_decref(value);
    }
}
