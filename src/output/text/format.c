#include "output/text/format.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"
#include "store/encode.h"

/* The thresholds are where rounding to four digits reaches the next power of ten. */
static const char *four_digits(struct arena *arena, double number)
{
    double size = fabs(number);
    if (size >= 1e15 || size < 0.99995)
        return arena_printf(arena, size == 0 ? "%g" : "%#.4g", number);
    return arena_printf(arena, "%.*f", (size < 9.9995) + (size < 99.995) + (size < 999.95), number);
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

const char *shown_time(struct arena *arena, double milliseconds)
{
    if (!isfinite(milliseconds))
        return "-";
    const struct time_unit *unit = unit_for(milliseconds);
    return arena_printf(arena, "%s %s", four_digits(arena, milliseconds / unit->milliseconds),
                        unit->name);
}

const char *shown_time_range(struct arena *arena, double low_ms, double high_ms)
{
    const struct time_unit *unit = unit_for(low_ms);
    const char *low = isfinite(low_ms + high_ms) && unit == unit_for(high_ms)
                          ? four_digits(arena, low_ms / unit->milliseconds)
                          : shown_time(arena, low_ms);
    return arena_printf(arena, "%s to %s", low, shown_time(arena, high_ms));
}

const char *shown_count(struct arena *arena, double count)
{
    if (count >= 0x1p53)
        return arena_printf(arena, "%.3g", count);
    if (count >= 1000)
        return arena_printf(arena, "%s,%03.0f", shown_count(arena, floor(count / 1000)),
                            floor(fmod(count, 1000)));
    return arena_printf(arena, "%.0f", floor(count));
}

const char *shown_seconds(struct arena *arena, double seconds)
{
    double whole = round(seconds), minutes = round(seconds / 60);
    if (!isfinite(seconds))
        return "-";
    if (seconds < 9.95)
        return arena_printf(arena, "%.1fs", fmax(seconds, 0));
    if (whole < 60)
        return arena_printf(arena, "%.0fs", whole);
    if (whole < 3600)
        return arena_printf(arena, "%.0fm%02.0fs", floor(whole / 60), fmod(whole, 60));
    return arena_printf(arena, "%.0fh%02.0fm", floor(minutes / 60), fmod(minutes, 60));
}

/* C0 and C1 controls, and the marks that reverse the direction of the text after them. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static const char *escape(struct arena *arena, const char *text, bool keeps_lines)
{
    struct strbuf out = {0};
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code;
        size_t size = utf8_decode(text, (size_t)(end - text), &code);
        bool is_layout = *text == '\n' || *text == '\t';
        if (size && (!is_control(code) || (is_layout && keeps_lines)))
            strbuf_add(&out, text, size);
        else if (is_layout)
            strbuf_puts(&out, *text == '\n' ? "\\n" : "\\t");
        else
            for (size_t k = 0; k == 0 || k < size; k++)
                strbuf_printf(&out, "\\x%02x", (unsigned char)text[k]);
        text += size ? size : 1;
    }
    if (keeps_lines && (!out.length || out.data[out.length - 1] != '\n'))
        strbuf_putc(&out, '\n');
    return arena_take_text(arena, &out);
}

const char *shown_text(struct arena *arena, const char *text)
{
    return escape(arena, text, false);
}

const char *shown_lines(struct arena *arena, const char *text)
{
    return escape(arena, text, true);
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

const char *compact_json(struct arena *arena, struct value value)
{
    json_t *json = value_to_json(value);
    struct strbuf text = {0};
    encode_json(&text, json);
    json_decref(json);
    return arena_take_text(arena, &text);
}

/* Values are spelled as in the database, so that a user can paste them into a query. */
const char *shown_value(struct arena *arena, struct value value)
{
    json_t *json = value_to_json(value);
    const char *text = json_is_null(json) ? "-" : json_string_value(json);
    text = shown_text(arena, text ? text : compact_json(arena, value));
    json_decref(json);
    return text;
}

const char *shown_metric(struct arena *arena, struct value value)
{
    return value.kind == VALUE_REAL && isfinite(value.real) ? four_digits(arena, value.real)
                                                            : shown_value(arena, value);
}

void format_config(struct strbuf *out, const struct config *config)
{
    struct arena arena = {0};
    for (size_t k = 0; config && k < config->count; k++)
        strbuf_printf(out, "%s%s=%s", k ? " " : "", shown_text(&arena, config->items[k].name),
                      shown_value(&arena, config->items[k].value));
    arena_release(&arena);
}

const char *shown_config(struct arena *arena, const struct config *config)
{
    struct strbuf text = {0};
    format_config(&text, config);
    return arena_take_text(arena, &text);
}

const char *shown_heading(struct arena *arena, const struct heading *heading)
{
    const char *problem = shown_config(arena, heading->problem);
    return arena_printf(arena, "%s%s%s on %s (%s)", shown_value(arena, value_text(heading->name)),
                        *problem ? " " : "", problem,
                        shown_value(arena, value_text(heading->device)), heading->backend);
}

const char *shown_in_style(struct arena *arena, bool color, enum style style, const char *text)
{
    return color ? arena_printf(arena, "\033[%dm%s\033[0m", (int)style, text) : text;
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
