/* Puts a program's files on the disk for its compiler. */
#pragma once

#include "device/backend.h"

/*
 * Makes the program's tree the current folder, so that a compiler finds only the headers that the
 * program carries. The tree is written below `scratch`, unless an earlier call has left it there.
 * Gives a descriptor for program_tree_leave(), or -1.
 */
int program_tree_enter(const struct program *program, const char *scratch, struct error *error);
bool program_tree_leave(int home, struct error *error);

/* Writes it as that does, and gives its folder; NULL on an error. */
const char *program_tree_write(struct arena *arena, const struct program *program,
                               const char *scratch, struct error *error);

/* The current folder before any tree was entered, where the user's relative paths start. */
const char *program_tree_home(void);

/* The back end's compile(), within that tree. The log names files as the user knows them. */
bool program_tree_compile(const struct backend *backend, struct compiler *compiler,
                          const struct program *program, const char *scratch, struct strbuf *binary,
                          struct strbuf *log, struct error *error);
