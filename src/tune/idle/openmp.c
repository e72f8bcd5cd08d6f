/* A compiler that is not told to use OpenMP ignores its directives, and says nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tune/idle/idle.h"

/* An option may come from a parameter's value, or from a file. */
static bool may_have_option(const struct spec *spec, struct spec_texts options)
{
    bool may = false;
    for (size_t k = 0; k < options.count; k++) {
        may |= strstr(options.items[k], "openmp") || *options.items[k] == '@';
        for (size_t at = 0; strchr(options.items[k], '$') && at < spec->parameter_count; at++)
            may |= strstr(spec->parameters[at].values.text, "openmp") != NULL;
    }
    for (const char *const *name = backend_describe(BACKEND_CPU)->option_variables; *name; name++) {
        const char *compiler = getenv(*name);
        may |= compiler && strstr(compiler, "openmp");
    }
    return may;
}

/* The number of the first line with a directive; or 0. */
static unsigned find_directive(const char *text)
{
    for (unsigned line = 1; *text; line++) {
        int end = 0;
        char start[64];
        size_t length = strcspn(text, "\n");
        snprintf(start, sizeof start, "%.*s", (int)(length < sizeof start ? length : sizeof start),
                 text);
        if ((sscanf(start, " # pragma omp%n", &end) == 0 && end) ||
            strncasecmp(start + strspn(start, " \t"), "!$omp", strlen("!$omp")) == 0 ||
            strncasecmp(start, "c$omp", strlen("c$omp")) == 0)
            return line;
        text += length + (text[length] == '\n');
    }
    return 0;
}

void idle_warn_of_openmp(const struct sources *sources, struct observer *observer)
{
    for (size_t k = 0; k < sources->spec->kernel_count; k++) {
        const struct kernel_source *kernel = &sources->kernels[k];
        if (may_have_option(sources->spec, kernel->options))
            continue;
        for (size_t at = 0; at < kernel->source.listed_count; at++) {
            unsigned line = find_directive(kernel->source.files[at].text);
            if (!line)
                continue;
            char *note =
                xasprintf("%s:%u: warning: OpenMP's directives are ignored; add -fopenmp "
                          "to the `options` of '%s', or -fno-openmp if that is meant",
                          kernel->source.files[at].label, line, sources->spec->kernels[k].name);
            observer->note(observer, note);
            free(note);
            break;
        }
    }
}
