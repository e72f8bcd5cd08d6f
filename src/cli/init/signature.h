/* A kernel's arguments, from what its compiler has made of it. */
#pragma once

#include "cli/init/draft.h"

/* `binary` is a package with one entry. Names that it lacks come from `declarations`. */
struct formal *signature_from_package(struct draft *draft, const struct strbuf *binary,
                                      struct tokens declarations, size_t *count);

/* Sets the arguments, the specialization constants and `fixed_block`; see device/interface.h. */
void signature_from_interface(struct draft *draft, const struct strbuf *text);

/*
 * A compiler tells only the size of a struct. This finds the one that `declaration` names, and
 * gives its members as the arguments of a kernel, whose types the compiler does tell. Empty if not
 * found.
 * `*extents` gets the length of each that is an array, and 0 for the others.
 */
struct tokens signature_list_members(struct draft *draft, struct tokens declaration,
                                     long **extents);

/* Sets the type of a struct from its members, if they are numbers that add up to its size. */
void signature_type_struct(struct draft *draft, struct formal *formal);
