/* Arithmetic on complex numbers. Each is given as its two parts. */
#pragma once

#include "base/expr/function.h"

/* `op` is one of + - * / and **. */
struct value complex_apply(struct evaluation *evaluation, enum op op, const double a[2],
                           const double b[2]);

/* A function of one real, such as exp(), that was given a complex number. */
struct value complex_call(const struct call *call);
