#include "cli/console.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/utf8.h"
#include "output/text/format.h"

static const double PATIENCE_SECONDS = 3;

static atomic_int stop_signal;

static void ask_to_stop(int number)
{
    stop_signal = number;
}

static void catch_signals(void)
{
    static const int STOPPING[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t k = 0; k < COUNT_OF(STOPPING); k++) {
        struct sigaction before,
            action = {.sa_handler = ask_to_stop, .sa_flags = (int)SA_RESETHAND};
        /* SIGHUP stays ignored if it was, as under nohup. */
        if (sigaction(STOPPING[k], NULL, &before) == 0 &&
            (before.sa_handler != SIG_IGN || STOPPING[k] != SIGHUP))
            sigaction(STOPPING[k], &action, NULL);
    }
    /* A closed pipe or a file-size limit is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

void console_open(struct console *console, const struct options *options)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool capable = terminal && strcmp(terminal, "dumb") != 0;
    bool colors = capable && !(no_color && *no_color);
    struct stat out, err;
    *console = (struct console){
        .observer = progress_observer(&stop_signal),
        .options = options,
        .output_path = options->output,
        .printer = options->json ? &JSON_PRINTER : &TEXT_PRINTER,
        .output = {&console->results, .color = colors && !options->output && isatty(STDOUT_FILENO)},
        .live = capable && isatty(STDERR_FILENO),
        .one_stream = !options->output && fstat(STDOUT_FILENO, &out) == 0 &&
                      fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
                      out.st_ino == err.st_ino,
        .stop = &stop_signal,
    };
    catch_signals();
}

void console_flush(struct console *console)
{
    if (console->output_path)
        return;
    console_status(console, NULL);
    if (!file_write_all(STDOUT_FILENO, console->results.data, console->results.length) &&
        errno != EPIPE)
        console->write_failure = errno;
    strbuf_release(&console->results);
}

int console_close(struct console *console, int code)
{
    struct error error;
    store_close(console->store);
    console->store = NULL;
    console->printer->finish(&console->output);
    if (console->output.notes.length)
        console_say(console, "%s", console->output.notes.data);
    strbuf_release(&console->output.notes);
    console_flush(console);
    console_status(console, NULL);
    /* A command that failed without results leaves an earlier file as it was. */
    if (console->output_path && (console->results.length || code == EXIT_DONE) &&
        !file_write(console->output_path, console->results.data, console->results.length, &error))
        code = console_fail(console, &error);
    if (console->write_failure) {
        error_set(&error, ERROR_MACHINE, "cannot write the results: %s",
                  strerror(console->write_failure));
        code = console_fail(console, &error);
    }
    strbuf_release(&console->results);
    arena_release(&console->output.arena);
    return stop_signal ? EXIT_SIGNAL + stop_signal : code;
}

void console_say(struct console *console, const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    console_status(console, NULL);
    fputs(shown_lines(&arena, arena_vprintf(&arena, format, arguments)), stderr);
    va_end(arguments);
    arena_release(&arena);
}

void console_warn(struct console *console, const struct spec *spec)
{
    for (size_t k = 0; k < spec->warnings.count; k++)
        console_say(console, "%s", spec->warnings.items[k]);
}

/* "FILE:LINE:COLUMN: " starts the line, where editors look for it. */
static bool starts_with_place(const char *message)
{
    const char *end = strstr(message, ": ");
    return end && end > message && end[-1] >= '0' && end[-1] <= '9' &&
           memchr(message, ':', (size_t)(end - message));
}

int console_fail(struct console *console, const struct error *error)
{
    if (!stop_signal)
        console_say(console, "%s%s",
                    starts_with_place(error->message) ? "" : "ktune: ", error->message);
    return error->kind == ERROR_INPUT || error->kind == ERROR_ZERO_DIVISION ? EXIT_BAD_INPUT
                                                                            : EXIT_MACHINE;
}

void console_status(struct console *console, const char *text)
{
    if (!text && !console->has_status_line)
        return;
    struct winsize size = {0};
    size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    struct arena arena = {0};
    char *line = arena_strdup(&arena, shown_text(&arena, text ? text : ""));
    /* A line that wrapped could not be rewritten. */
    while (format_width(line) >= columns)
        line[utf8_cut(line, strlen(line) - 1)] = '\0';
    fprintf(stderr, "\r%s\033[K", line);
    console->has_status_line = text != NULL;
    arena_release(&arena);
}

static bool keep_waiting(double waited_seconds, void *context)
{
    struct console *console = context;
    if (waited_seconds >= PATIENCE_SECONDS && !console->told_of_lock)
        console_say(console, "waiting for another process to unlock the database");
    console->told_of_lock = waited_seconds >= PATIENCE_SECONDS;
    /* Even after a signal, a measurement that is being committed gets a moment. */
    return !stop_signal || waited_seconds < PATIENCE_SECONDS;
}

struct store_options console_store_options(struct console *console, enum store_mode mode)
{
    return (struct store_options){.mode = mode, .keep_waiting = keep_waiting, .context = console};
}

struct store *console_open_store(struct console *console, const char *path, enum store_mode mode,
                                 struct error *error)
{
    struct store_options options = console_store_options(console, mode);
    return store_open_with(path, &options, error);
}

struct store *console_store(struct console *console, enum store_mode mode, struct error *error)
{
    if (!console->store)
        console->store = console_open_store(console, console->options->db, mode, error);
    return console->store;
}

struct heading console_heading(struct console *console, const struct tuning *tuning, size_t problem)
{
    struct arena *arena = &console->output.arena;
    return (struct heading){tuning->task->spec->name, backend_name(tuning->device.backend),
                            arena_strdup(arena, tuning->device.name),
                            problem_values(arena, task_problem_at(tuning->task, problem)->problem)};
}
