#include "cli/init/draft.h"

#include "base/expr/expr.h"

enum { COMMENT_COLUMN = 44 };

static const char RESERVED[] = "i device backend status time_ms true false True False TRUE FALSE "
                               "null Null NULL random auto ceil_div";

const char *draft_unique_name(struct draft *draft, const char *name)
{
    const char *unique = name;
    for (int k = 2;
         word_in(unique, RESERVED) || expr_is_keyword(unique) || type_name_is_known(unique) ||
         !table_add(&draft->names, hash_of_text(unique), 0);
         k++)
        unique = DRAFT_TEXT(draft, "%s_%d", name, k);
    return unique;
}

void draft_append(struct draft *draft, const char **list, const char *separator, const char *item)
{
    *list = *list ? DRAFT_TEXT(draft, "%s%s%s", *list, separator, item) : item;
}

void draft_write(struct strbuf *out, const char *comment, const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vprintf(&arena, format, arguments);
    va_end(arguments);
    if (comment)
        strbuf_printf(out, "%-*s  # %s\n", COMMENT_COLUMN - 2, line, comment);
    else
        strbuf_printf(out, "%s\n", line);
    arena_release(&arena);
}

bool draft_mentions(struct draft *draft, const char *text, const char *name)
{
    return strstr(text, name) && tokens_find(tokens_scan(draft->unit.arena, text), name);
}
