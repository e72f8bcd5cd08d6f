/* What init asks of the compiler. Each question is a small spec, whose baseline is compiled. */
#pragma once

#include "cli/init/draft.h"
#include "cli/init/init.h"

struct questions {
    const struct init_request *request;
    struct draft *draft;
    enum backend_kind backend;
    const char *path;              /* of the last file, for messages */
    const char *sources, *folders; /* as the items of YAML lists; the second may be NULL */

    bool compiled;
    struct strbuf answer; /* to the last question: the binary, or else the log */
};

/* Finds the kernel, its variables and its arguments. */
bool questions_learn(struct questions *questions, struct error *error);

/* Compiles the baseline as the draft now has it, which sets `compiled` and `answer`. */
bool questions_compile_draft(struct questions *questions, struct error *error);
