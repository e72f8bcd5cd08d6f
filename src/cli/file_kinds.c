#include "cli/file_kinds.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "output/export/export.h"

#define SPACE "[[:space:]]*"
#define MEMBER(key, value) SPACE "\"" key "\":" SPACE value ","
#define TEXT "\"([^\"\\]|\\\\.)*\""
#define FIRST_ITEM "^\\[" SPACE "\\{"
#define BACKEND "\\((@|application|import|replay)\\)"
#define FLAG "(-[DU][^ '\r\n]*|'-[DU]([^']|'\\\\'')*')"
#define NEWLINE "\r?\n"

/* How each kind of file starts. The first match counts. An @ stands for the back ends' names. */
static const struct {
    enum file_kind kind;
    const char *pattern;
} STARTS[] = {
    {KIND_HEADER, "^/\\* Tuned kernels, written by ktune export\\."},
    {KIND_REPORT, "^<!DOCTYPE html>.*<title>ktune report</title>"},
    {KIND_JUNIT, "^<\\?xml [^>]*>" SPACE "<testsuites>" SPACE "<testsuite name=\"ktune check\""},
    {KIND_ARRAY, "^\x93NUMPY"},
    {KIND_T4, "^\\{" MEMBER("schema_version", TEXT) SPACE "\"metadata\":" SPACE "\\{" MEMBER(
                  "timeunit", TEXT) SPACE "\"device\":" SPACE TEXT SPACE "\\}"},
    {KIND_WINNERS, FIRST_ITEM MEMBER("name", TEXT) MEMBER("backend", TEXT) MEMBER("device", TEXT)
                       MEMBER("problem", "\\{([^\"}]|" TEXT ")*\\}") SPACE "\"arch\":"},
    {KIND_JSON,
     "^(\\[" SPACE ")?\\{" MEMBER("name", TEXT) SPACE "\"(backend|problem|error|heading)\":"},
    {KIND_JSON, FIRST_ITEM MEMBER("id", "[0-9]+") SPACE "\"run_id\":"},
    {KIND_JSON, FIRST_ITEM MEMBER("backend", TEXT) SPACE "\"available\":"},
    {KIND_JSON, FIRST_ITEM MEMBER("file", TEXT) SPACE "\"added\":"},
    {KIND_JSON, "^\\[\\]" SPACE "$"},
    {KIND_CSV, "^[^\n]*backend,device,status,time_ms" NEWLINE},
    {KIND_DEFINES,
     "^(# [^\n]* " BACKEND "(: kernel [^\n]*)?" NEWLINE "|(" FLAG " ?)*" NEWLINE "$)"},
    {KIND_TEXT, "^[^\n]* " BACKEND NEWLINE},
    {KIND_TEXT, "^[^\n]* valid of [^\n]* configurations" NEWLINE},
    {KIND_TEXT, "^[^\n]* measurements added, [0-9]+ already here" NEWLINE},
    {KIND_TEXT, "^" SPACE "(name  +(backend|problem) |back end  +# |(@) is "
                "unavailable: |\\| Outcome \\| Kernel \\|)"},
    {KIND_TEXT, "^(usage: ktune |ktune [0-9.]+" NEWLINE "$)"},
};

static const struct {
    const char *name;
    const char *format; /* of ktune export */
} KINDS[] = {
    [KIND_FOREIGN] = {"a new file", NULL},
    [KIND_TEXT] = {"a text that ktune printed", NULL},
    [KIND_JSON] = {"the output of ktune's --json", NULL},
    [KIND_HEADER] = {"a header of ktune export", "header"},
    [KIND_DEFINES] = {"the flags of ktune export", "defines"},
    [KIND_WINNERS] = {"the JSON of ktune export", "json"},
    [KIND_CSV] = {"the CSV of ktune export", "csv"},
    [KIND_T4] = {"the T4 results of ktune export", "t4"},
    [KIND_REPORT] = {"a page of ktune report", NULL},
    [KIND_JUNIT] = {"the JUnit XML of ktune check", NULL},
    [KIND_ARRAY] = {"a .npy file", NULL},
};

static bool matches(const char *pattern, const char *text)
{
    struct strbuf expanded = {0};
    for (const char *at = pattern; *at; at++) {
        if (*at != '@')
            strbuf_putc(&expanded, *at);
        for (enum backend_kind backend = 0; *at == '@' && backend < BACKEND_COUNT; backend++)
            strbuf_printf(&expanded, "%s%s", backend ? "|" : "", backend_name(backend));
    }
    regex_t compiled;
    bool is_valid = regcomp(&compiled, expanded.data, REG_EXTENDED | REG_NOSUB) == 0;
    bool is_match = is_valid && regexec(&compiled, text, 0, NULL, 0) == 0;
    if (is_valid)
        regfree(&compiled);
    strbuf_release(&expanded);
    return is_match;
}

enum file_kind file_kind_of(const char *path)
{
    char start[1 << 16] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return KIND_FOREIGN;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    for (size_t k = 0; k < COUNT_OF(STARTS); k++)
        if (matches(STARTS[k].pattern, start))
            return STARTS[k].kind;
    return KIND_FOREIGN;
}

enum file_kind file_kind_of_output(const struct options *options)
{
    if (options->help || options->version)
        return KIND_TEXT;
    if (options->command == &init_command)
        return KIND_FOREIGN;
    if (options->command == &report_command)
        return KIND_REPORT;
    if (options->command != &export_command)
        return options->json ? KIND_JSON : KIND_TEXT;
    struct error told_later;
    const struct export_format *format =
        export_find_format(options->format, options->output, &told_later);
    for (size_t k = 0; format && k < COUNT_OF(KINDS); k++)
        if (KINDS[k].format && strcmp(KINDS[k].format, format->name) == 0)
            return (enum file_kind)k;
    return KIND_FOREIGN;
}

const char *file_kind_name(enum file_kind kind)
{
    return KINDS[kind].name;
}
