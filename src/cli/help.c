#include <stdlib.h>

#include "cli/options.h"
#include "device/descriptor.h"

enum { FIRST_COLUMN = 24 };

static void write_row(struct strbuf *out, char *label, const char *prefix, const char *summary)
{
    strbuf_printf(out, "  %-*s %s%s\n", FIRST_COLUMN, label, prefix, summary);
    free(label);
}

void help_write(const struct command *command, struct strbuf *out)
{
    if (command) {
        strbuf_printf(out, "usage: ktune %s [OPTION...] %s\n\nktune %s: %s.\n", command->name,
                      command->operands, command->name, command->summary);
    } else {
        strbuf_printf(out,
                      "usage: ktune [COMMAND] [OPTION...] SPEC...\n\n"
                      "Tunes GPU kernels on %s, into an SQLite database.\n\n"
                      "Commands:\n",
                      backend_titles().text);
        for (const struct command *const *each = COMMANDS; *each; each++)
            write_row(out, xasprintf("%s %s", (*each)->name, (*each)->operands), "",
                      (*each)->summary);
    }
    strbuf_puts(out, "\nOptions:\n");
    for (const struct option *option = OPTIONS; option->name; option++) {
        const char letter[] = {'-', option->letter, ',', ' ', '\0'};
        if (!command || ((command->groups | GROUP_ALWAYS) & option->group))
            write_row(out,
                      xasprintf("%s%s %s", option->letter ? letter : "", option->name,
                                option->value ? option->value : ""),
                      option->lists_backends ? backend_names(NULL).text : "", option->summary);
    }
    strbuf_puts(out,
                "\nThe manual: ktune-tutorial(7), ktune(1), ktune-spec(5), ktune-results(5).\n");
}
