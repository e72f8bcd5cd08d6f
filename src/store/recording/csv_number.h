/* Numbers as spreadsheets write them, in any country. */
#pragma once

#include "base/expr/value.h"

/*
 * `mark` is the decimal mark, '.' or ','. The other one, a space or an apostrophe may stand between
 * groups of three digits. False if the cell is no finite number when it is read that way.
 */
bool csv_number(const char *cell, char mark, struct value *number);

/* What a cell shows of its file's decimal mark. */
enum csv_evidence {
    EVIDENCE_NONE,
    EVIDENCE_POINT,
    EVIDENCE_COMMA,
    EVIDENCE_AMBIGUOUS, /* as 1,234: a number either way, but not the same one */
};

enum csv_evidence csv_evidence(const char *cell);
