#include "spec/formula.h"

#include "base/characters.h"
#include "base/utf8.h"

/* How much of a long line an error shows, in characters. */
enum { SHOWN_BEFORE = 80, SHOWN_WIDTH = 120 };

struct place place_after(struct place place, const char *text, size_t length)
{
    for (size_t k = 0; k < length; k++)
        if (text[k] == '\n')
            place = (struct place){place.file, place.line + 1, 1, text + k + 1};
        else
            place.column += !utf8_is_continuation(text[k]);
    return place;
}

struct place place_in_text(const char *file, const char *text, size_t offset)
{
    return place_after((struct place){file, 1, 1, text}, text, offset);
}

static void add_excerpt(struct strbuf *out, struct place place)
{
    unsigned first = place.column > SHOWN_WIDTH ? place.column - SHOWN_BEFORE : 1, column = 0;
    struct strbuf caret = {0};
    strbuf_puts(out, first > 1 ? "\n    ..." : "\n    ");
    strbuf_puts(&caret, first > 1 ? "\n       " : "\n    ");
    for (const char *at = place.line_text; *at && *at != '\n'; at++) {
        column += !utf8_is_continuation(*at);
        if (column >= first + SHOWN_WIDTH) {
            strbuf_puts(out, "...");
            break;
        }
        if (column < first)
            continue;
        strbuf_add(out, is_control(*at) && *at != '\t' ? "?" : at, 1);
        if (column < place.column && !utf8_is_continuation(*at))
            strbuf_putc(&caret, *at == '\t' ? '\t' : ' ');
    }
    strbuf_printf(out, "%s^", strbuf_text(&caret));
    strbuf_release(&caret);
}

void place_locate(struct place place, struct error *error)
{
    if (!place.file)
        return;
    struct strbuf message = {0};
    strbuf_puts(&message, place.file);
    if (place.line)
        strbuf_printf(&message, ":%u:%u", place.line, place.column);
    strbuf_printf(&message, ": %s", error->message);
    if (place.line && place.line_text)
        add_excerpt(&message, place);
    error_format(error, error->kind, "%s", strbuf_text(&message));
    strbuf_release(&message);
}

bool formula_eval(const struct formula *formula, const struct value *slots, struct arena *scratch,
                  struct value *result, struct error *error)
{
    return (formula->is_data ? expr_eval_wide : expr_eval)(formula->expr, slots, scratch, result,
                                                           error) ||
           place_fail(formula->place, error);
}

static bool refuse_value(const struct formula *formula, const char *wanted, struct value value,
                         struct error *error)
{
    struct strbuf found = {0};
    if (value.kind == VALUE_REAL)
        value_print(&found, value);
    else if (value.kind == VALUE_TEXT)
        strbuf_printf(&found, "the text '%.80s'", value.text);
    else
        strbuf_puts(&found, value_kind_name(value));
    place_error(formula->place, error, "expected %s, but this gives %s", wanted,
                strbuf_text(&found));
    strbuf_release(&found);
    return false;
}

bool formula_int(const struct formula *formula, const struct value *slots, struct arena *scratch,
                 int64_t *result, struct error *error)
{
    struct value value;
    return formula_eval(formula, slots, scratch, &value, error) &&
           (value_as_int(value, result) || refuse_value(formula, "an integer", value, error));
}

bool formula_real(const struct formula *formula, const struct value *slots, struct arena *scratch,
                  double *result, struct error *error)
{
    struct value value;
    return formula_eval(formula, slots, scratch, &value, error) &&
           (value_as_real(value, result) || refuse_value(formula, "a number", value, error));
}

bool formula_truth(const struct formula *formula, const struct value *slots, struct arena *scratch,
                   bool *result, struct error *error)
{
    struct value value;
    if (!formula_eval(formula, slots, scratch, &value, error))
        return false;
    *result = value_truth(value);
    return true;
}
