/* Which of the stored configurations a header holds: each that its function could come to pick. */
#pragma once

#include "choose/fallback.h"
#include "output/export/c_text.h"

struct header_entry {
    struct config *config;
    enum reach reach;
    uint64_t risk;
};

struct header_entries {
    struct header_entry *items; /* the winner first */
    size_t count;
};

/* Of a standing that has a winner. `problem` is the header's type for it. Release them even if this
 * fails. */
bool header_entries_find(struct header_entries *entries, struct standing *standing,
                         const struct failures *failures, const struct c_struct *problem,
                         struct error *error);
void header_entries_release(struct header_entries *entries);
