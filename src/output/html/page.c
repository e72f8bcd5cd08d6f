/* Puts the data, styles and scripts of the report into its template. */
#include <string.h>

#include "output/html/html.h"

extern const char embedded_page_html[], embedded_page_css[], embedded_elements_js[],
    embedded_model_js[], embedded_chart_js[], embedded_overview_js[], embedded_plots_js[],
    embedded_parameters_js[], embedded_table_js[], embedded_dispatch_js[], embedded_labels_js[],
    embedded_roofline_js[], embedded_assessment_js[], embedded_main_js[];

static const char *const SCRIPTS[] = {
    embedded_elements_js, embedded_model_js,      embedded_chart_js,      embedded_overview_js,
    embedded_plots_js,    embedded_parameters_js, embedded_table_js,      embedded_dispatch_js,
    embedded_labels_js,   embedded_roofline_js,   embedded_assessment_js, embedded_main_js,
};

/* Only "<" can end a script element or change how it is parsed, and JSON has it only in strings. */
static int add_escaped(const char *json, size_t size, void *out)
{
    for (const char *found; (found = memchr(json, '<', size));) {
        strbuf_add(out, json, (size_t)(found - json));
        strbuf_puts(out, "\\u003c");
        size -= (size_t)(found + 1 - json);
        json = found + 1;
    }
    strbuf_add(out, json, size);
    return 0;
}

/* Copies the template up to `slot`, and gives what follows that. */
static const char *copy_until(struct strbuf *out, const char *template, const char *slot)
{
    const char *found = strstr(template, slot);
    strbuf_add(out, template, (size_t)(found - template));
    return found + strlen(slot);
}

bool html_print(const struct result *results, size_t count, struct output *output,
                struct error *error)
{
    json_auto_t *document = html_document(results, count, error);
    if (!document)
        return false;
    struct strbuf *out = output->text;
    const char *rest = copy_until(out, embedded_page_html, "@STYLE@");
    strbuf_puts(out, embedded_page_css);
    rest = copy_until(out, rest, "@DATA@");
    json_dump_callback(document, add_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(7));
    rest = copy_until(out, rest, "@SCRIPTS@");
    for (size_t k = 0; k < COUNT_OF(SCRIPTS); k++)
        strbuf_puts(out, SCRIPTS[k]);
    strbuf_puts(out, rest);
    return true;
}
