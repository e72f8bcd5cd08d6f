/* Recordings in which some parameters are really problem values, as --problem says. */
#pragma once

#include "store/recording/recording.h"

/* Sets the file's `problem_names` from a text such as "m,n,k". */
bool recording_name_problem(struct recording_file *file, const char *names, struct error *error);

/* Replaces each finished recording by one for each of its problems, in first-seen order. */
bool recording_split_problems(struct recording_file *file, struct error *error);
