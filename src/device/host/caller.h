/*
 * The text that makes a program's calls, in each language. It defines a `call_function` for each,
 * and does not compile unless the user's function can take the arguments.
 */
#pragma once

#include "device/host/call.h"
#include "device/program.h"

/* Follows the source, in C++11 or later. With `is_cuda`, it uses CUDA's vectors and narrow reals.
 */
void caller_write_cpp(struct strbuf *out, const struct program *program, bool is_cuda);

/*
 * Follows the source, which is given as the preprocessor leaves it: C cannot ask for the type of a
 * parameter, so that is read from the function's declaration.
 */
void caller_write_c(struct strbuf *out, const struct program *program, const char *preprocessed);

/* For those two. Each number's types in C and C++, of which the first is the usual one. */
extern const char *const CALLER_TYPE_NAMES[CALL_BOOLEAN][2];

/* Makes it an error to pass a scalar that its parameter cannot hold. */
extern const char CALLER_PRAGMAS[];
