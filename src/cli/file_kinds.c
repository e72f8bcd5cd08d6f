#include "cli/file_kinds.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/strbuf.h"
#include "device/descriptor.h"

#define SPACE "[[:space:]]*"
#define MEMBER(key, value) SPACE "\"" key "\":" SPACE value ","
#define TEXT "\"([^\"\\]|\\\\.)*\""
#define FIRST_ITEM "^\\[" SPACE "\\{"
#define BACKEND "\\((@|application|import|replay)\\)"
#define FLAG "(-[DU][^ '\r\n]*|'-[DU]([^']|'\\\\'')*')"
#define NEWLINE "\r?\n"

/* The first match counts. */
static const struct file_kind KINDS[] = {
    {"header", "a header of ktune export", {"^/\\* Tuned kernels, written by ktune export\\."}},
    {"report", "a page of ktune report", {"^<!DOCTYPE html>.*<title>ktune report</title>"}},
    {"junit",
     "the JUnit XML of ktune check",
     {"^<\\?xml [^>]*>" SPACE "<testsuites>" SPACE "<testsuite name=\"ktune check\""}},
    {"npy", "a .npy file", {"^\x93NUMPY"}},
    {"t4",
     "the T4 results of ktune export",
     {"^\\{" MEMBER("schema_version", TEXT) SPACE "\"metadata\":" SPACE "\\{" MEMBER(
         "timeunit", TEXT) SPACE "\"device\":" SPACE TEXT SPACE "\\}"}},
    {"json",
     "the JSON of ktune export",
     {FIRST_ITEM MEMBER("name", TEXT) MEMBER("backend", TEXT) MEMBER("device", TEXT)
          MEMBER("problem", "\\{([^\"}]|" TEXT ")*\\}") SPACE "\"arch\":"}},
    {"--json",
     "the output of ktune's --json",
     {"^(\\[" SPACE ")?\\{" MEMBER("name", TEXT) SPACE "\"(backend|problem|error|heading)\":",
      FIRST_ITEM MEMBER("id", "[0-9]+") SPACE "\"run_id\":",
      FIRST_ITEM MEMBER("backend", TEXT) SPACE "\"available\":",
      FIRST_ITEM MEMBER("file", TEXT) SPACE "\"added\":",
      "^(\\[\\]" SPACE "$|\\{" MEMBER("database", TEXT) SPACE "\"deleted\":)"}},
    {"csv", "the CSV of ktune export", {"^[^\n]*backend,device,status,time_ms" NEWLINE}},
    {"defines",
     "the flags of ktune export",
     {"^(# [^\n]* " BACKEND "(: kernel [^\n]*)?" NEWLINE "|(" FLAG " ?)*" NEWLINE "$)"}},
    {"text",
     "a text that ktune printed",
     {"^[^\n]* " BACKEND NEWLINE, "^[^\n]* valid of [^\n]* configurations" NEWLINE,
      "^[^\n]* (measurements added, [0-9]+ already here|has nothing to prune)" NEWLINE,
      "^" SPACE "(name  +(backend|problem|revisions) |back end  +# |(@) is "
      "unavailable: |\\| Outcome \\| Kernel \\|)",
      "^(usage: ktune |ktune [0-9.]+" NEWLINE "$)"}},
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

const struct file_kind *file_kind_of(const char *path)
{
    char start[1 << 16] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    for (const struct file_kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++)
        for (size_t k = 0; k < COUNT_OF(kind->starts) && kind->starts[k]; k++)
            if (matches(kind->starts[k], start))
                return kind;
    return NULL;
}

const struct file_kind *file_kind_named(const char *key)
{
    for (size_t k = 0; k < COUNT_OF(KINDS); k++)
        if (strcmp(KINDS[k].key, key) == 0)
            return &KINDS[k];
    return NULL;
}
