/*
 * Stands in for a compiler, so that what init makes of a source can be tested without one. Its
 * context is a text with a letter for each of the kernel's arguments: p for a pointer to float, P
 * for one to int, s for one to a struct, l for local memory, i for an int, and f for a float.
 * Every program compiles, every branch is taken, and every name that a conditional uses is defined.
 */
#pragma once

#include <string.h>

#include "cli/init/init.h"
#include "device/package.h"

static bool fake_compile(void *context, struct task *task, enum backend_kind backend,
                         bool *compiled, struct strbuf *output, struct error *error)
{
    (void)backend, (void)error;
    const struct snapshot_file *last = task->snapshot.files[task->snapshot.count - 1];
    const char *marks = strstr(last->text, "(ktune_says_,");
    *compiled = !marks;
    if (marks) {
        strbuf_puts(output, "ktune_says_");
        while ((marks = strchr(marks + 1, ',')))
            strbuf_puts(output, "Y_");
        return true;
    }
    struct kernel_parameter *parameters = NULL;
    size_t count = 0;
    for (const char *at = context; *at; at++) {
        struct kernel_parameter parameter = {
            .kind = strchr("pPs", *at) ? PARAMETER_BUFFER
                    : *at == 'l'       ? PARAMETER_LOCAL
                                       : PARAMETER_SCALAR,
            .element = {4, *at != 's', .number = strchr("Pi", *at) ? NUMBER_INT32 : NUMBER_FLOAT},
        };
        ARENA_PUSH(&task->arena, parameters, count, parameter);
    }
    struct package_entry entry = {
        {.name = "k", .signature_known = true, .parameters = parameters, .parameter_count = count},
        .link_name = "k"};
    package_write(&(struct package){&entry, 1, .code = "", .code_size = 1}, output);
    return true;
}

/* Drafts a spec for a text, and loads that. */
static bool draft_and_load(const char *path, const char *source, size_t size, const char *arguments,
                           struct strbuf *text, bool *loads, struct error *error)
{
    struct snapshot snapshot = {.sealed = true};
    snapshot_add(&snapshot, path, arena_strndup(&snapshot.arena, source, size), size);
    struct init_request request = {
        {&path, 1}, .snapshot = &snapshot, .compile = fake_compile, .context = (void *)arguments};
    bool drafted = init_write_spec(&request, text, error);
    if (drafted) {
        snapshot_add(&snapshot, "a.yaml", text->data, text->length);
        struct spec *spec = spec_load(&snapshot, "a.yaml", &(struct spec_overrides){0}, error);
        *loads = spec;
        spec_free(spec);
    }
    snapshot_release(&snapshot);
    return drafted;
}
