#include "cli/console.h"
#include "cli/paths.h"

int main(int argc, char **argv)
{
    struct options options;
    struct console console;
    struct error error;
    bool parsed = options_parse(argc, argv, &options, &error) && paths_check(&options, &error);
    console_open(&console, &options);
    int code = EXIT_DONE;
    if (!parsed)
        code = console_fail(&console, &error);
    else if (options.help)
        options_write_help(&options, &console.results);
    else if (options.version)
        strbuf_puts(&console.results, "ktune " KTUNE_VERSION "\n");
    else
        code = options.command->run(&options, &console);
    code = console_close(&console, code);
    arena_release(&options.arena);
    return code;
}
