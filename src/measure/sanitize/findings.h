/* What a sanitizer's log says. It is read while it grows, and little of it is kept. */
#pragma once

#include "device/sanitizer_tool.h"

/*
 * The first entry that means something decides. After a tool's trouble its findings cannot be
 * trusted, and after a kernel's fault the tool is expected to complain. Start from `{.tool = ...}`.
 */
struct findings {
    const struct sanitizer_tool *tool;
    enum sanitizer_meaning meaning; /* of that entry */
    struct strbuf text;             /* the first few from there on, without a final newline */
    size_t count;                   /* of those entries, shown or not */
    bool has_proof;                 /* the tool's `proof` is among the entries */

    struct strbuf line, entry; /* that are not complete yet */
    size_t entry_lines;
};

void findings_add(struct findings *findings, const char *bytes, size_t size);

/* The log ends here, and so its last entry is complete. */
void findings_finish(struct findings *findings);

void findings_release(struct findings *findings);

/* Nothing that the log goes on to say would change them. */
static inline bool findings_are_full(const struct findings *findings)
{
    return findings->count > SANITIZER_FINDINGS_SHOWN;
}

static inline bool means_fault(enum sanitizer_meaning meaning)
{
    return meaning == MEANS_MEMORY_FAULT || meaning == MEANS_OTHER_FAULT;
}
