/*
 * A call of a host function, as its compiler is told of it. The compiler is given a caller after
 * the user's source, and so resolves the name and checks the arguments itself.
 */
#pragma once

#include "base/data/type.h"

struct call_argument {
    const char *name;
    struct call_type {
        size_t size;        /* of an element */
        unsigned width;     /* how many numbers an element is */
        enum number number; /* the first of them */
        unsigned rank;      /* of a buffer; 0 for a scalar */
        unsigned fits;      /* the numbers that a function may declare it as: see CALL_FITS */
        bool is_struct, is_complex, is_boolean, is_reinterpreted;
    } type;
};

enum { CALL_BOOLEAN = NUMBER_COUNT };
#define CALL_FITS(number_or_boolean) (1u << (number_or_boolean))

struct call {
    const char *function; /* one of the program's entries */
    const struct call_argument *arguments;
    size_t argument_count;
};

void call_describe_argument(struct call_argument *argument, const char *name,
                            const struct type *type, unsigned rank, bool is_reinterpreted);

/* Each call has a function of its own in the library, by this name. */
#define CALL_SYMBOL_PREFIX "ktune_call_"
struct call_symbol {
    char text[sizeof CALL_SYMBOL_PREFIX + HASH_HEX_SIZE];
};
struct call_symbol call_symbol(const struct call *call);

/*
 * The type of that function. Each argument is the address of a buffer or a scalar, and has
 * CALL_RANK_LIMIT extents, the outermost first. It gives the cudaError_t that the user's function
 * returns, or else 0.
 */
enum { CALL_RANK_LIMIT = 8 };
typedef int call_function(void **arguments, const size_t *extents);

/* For a message: "scale(float *y, int32 n)". */
void call_print(struct strbuf *out, const struct call *call);
