/* What compilers print, in the forms of EDG, GCC, Clang and glslang. */
#pragma once

#include "device/program.h"

/* The first line from `text` on that reports an error, or NULL. */
const char *log_find_error(const char *text);

/* The next such line after `error`, or NULL. */
const char *log_next_error(const char *error);

/* The line at `line`, without its end. */
char *log_line(struct arena *arena, const char *line);

/* What an error says is not declared, or which header it cannot find; else NULL. */
const char *log_undeclared_name(struct arena *arena, const char *error);
const char *log_missing_header(struct arena *arena, const char *error);

/* The line of the log that says where it is. GCC first points into any macro that was expanded. */
const char *log_error_place(const char *error);

/* What an error points to. The log must still have the tree's paths. */
struct source_place {
    const char *file; /* its name in the program; NULL if it is none of the program's */
    unsigned long line;
    const char *code; /* that line, from the program or the disk; else "" */
};

struct source_place log_source_place(struct arena *arena, const struct program *program,
                                     const char *error);

/* Appends a line with the likely cause of the first errors, if it is one that a spec can cure. */
void log_add_cause(struct strbuf *log, const struct program *program);

/* Appends a log that is short already, or else its first errors and that cause. */
void log_put_short(struct strbuf *out, const char *log);
