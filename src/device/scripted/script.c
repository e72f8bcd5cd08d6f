#include "device/scripted/script.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "base/expr/expr.h"
#include "base/file.h"
#include "device/scripted/sanitizer.h"

enum { THREAD_SLOT };

struct interpreter {
    struct arena arena;
    struct script_launch *launch;
    struct expr_name *names;
    struct expr_scope scope;
    struct value *slots;
    const char *file;
    long line;
};

static const char *folder(void)
{
    const char *path = getenv("KTUNE_SCRIPTED_FOLDER");
    return path ? path : "/nonexistent";
}

bool script_has_file(const char *name)
{
    char *path = path_join(folder(), name);
    bool found = path_is_file(path);
    free(path);
    return found;
}

static void define(struct interpreter *in, const char *name, struct value value)
{
    size_t count = in->scope.count;
    ARENA_PUSH(&in->arena, in->slots, count, value);
    ARENA_PUSH(&in->arena, in->names, in->scope.count, (struct expr_name){.name = name});
    in->scope.names = in->names;
}

static void define_files(struct interpreter *in)
{
    struct value *files = NULL;
    size_t count = 0;
    DIR *listing = opendir(folder());
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            ARENA_PUSH(&in->arena, files, count,
                       value_text(arena_strdup(&in->arena, entry->d_name)));
    if (listing)
        closedir(listing);
    if (scripted_sanitizer_is_on())
        ARENA_PUSH(&in->arena, files, count, value_text("sanitizer"));
    define(in, "files", value_list(&in->arena, files, count));
}

struct buffer_value {
    struct value_array array;
    const struct launch_argument *argument;
};

static struct value buffer_item(const struct value_array *array, size_t index, struct arena *arena)
{
    const struct launch_argument *argument = ((const struct buffer_value *)array)->argument;
    return type_load_item(argument->type, view_bytes(argument->view), index, arena);
}

static void define_argument(struct interpreter *in, const struct launch_argument *argument)
{
    const struct type *type = argument->type;
    if (argument->kind == LAUNCH_SCALAR)
        define(in, argument->name, type_load_item(type, argument->bytes, 0, &in->arena));
    if (argument->kind != LAUNCH_BUFFER)
        return;
    size_t count = argument->view.size / type->size * type_items_per_element(type);
    struct buffer_value value = {{count, buffer_item}, argument};
    define(in, argument->name,
           (struct value){VALUE_ARRAY, .array = arena_copy(&in->arena, &value, sizeof value)});
}

static bool evaluate(struct interpreter *in, const char *text, struct value *value,
                     struct error *error)
{
    const struct expr *expr = expr_parse(&in->arena, text, &in->scope, NULL, error);
    return expr && expr_eval(expr, in->slots, &in->arena, value, error);
}

/* Ends `text` at the first `separator`, and gives what follows that, or NULL if there is none. */
static char *cut(char *text, const char *separator)
{
    char *at = strstr(text, separator);
    if (!at)
        return NULL;
    *at = '\0';
    return at + strlen(separator);
}

static bool skip(char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool store(const struct launch_argument *to, int64_t index, struct value value,
                  struct error *error)
{
    int64_t size = (int64_t)to->type->size, first = -((int64_t)to->view.offset / size);
    if (index < first || index >= (int64_t)(to->view.buffer->size - to->view.offset) / size)
        return error_set(error, ERROR_FAULT, "illegal memory access");
    return type_store(to->type, value, view_bytes(to->view) + index * size, error);
}

static bool assign(struct interpreter *in, const char *condition, const char *name,
                   const char *index, const char *value, struct error *error)
{
    struct value buffer, taken, pair;
    const char *both = arena_printf(&in->arena, "[int(%s), %s]", index, value);
    const struct expr *when = expr_parse(&in->arena, condition, &in->scope, NULL, error);
    const struct expr *what = when ? expr_parse(&in->arena, both, &in->scope, NULL, error) : NULL;
    if (!what || !evaluate(in, name, &buffer, error))
        return false;
    if (!in->launch || buffer.kind != VALUE_ARRAY)
        return error_set(error, ERROR_REFUSED, "'%s' is no buffer", name);
    const struct launch_argument *to = ((const struct buffer_value *)buffer.array)->argument;
    const struct launch *launch = in->launch->launch;
    for (uint64_t thread = 0; thread < launch->grid[0] * launch->block[0]; thread++) {
        in->slots[THREAD_SLOT] = value_int((int64_t)thread);
        if (!expr_eval(when, in->slots, &in->arena, &taken, error))
            return false;
        if (value_truth(taken) &&
            !(expr_eval(what, in->slots, &in->arena, &pair, error) &&
              store(to, pair.list->items[0].integer, pair.list->items[1], error)))
            return false;
    }
    in->slots[THREAD_SLOT] = value_int(0);
    return true;
}

static void sleep_for(double seconds)
{
    time_t whole = (time_t)seconds;
    struct timespec left = {whole, (long)(1e9 * (seconds - (double)whole))};
    while (nanosleep(&left, &left) != 0)
        continue;
}

/* Those before REFUSE take a number, and those from it take text, except that CRASH takes none. */
enum verb { TIME, REPORT, SLEEP, TAKE, REFUSE, FAULT, TOUCH, AWAIT, CRASH, VERB_COUNT };

static const char *const VERBS[VERB_COUNT] = {"time ",  "report ", "sleep ", "take ", "refuse ",
                                              "fault ", "touch ",  "await ", "crash"};

static bool perform(struct interpreter *in, enum verb verb, const char *text, struct error *error)
{
    const char *name = arena_strndup(&in->arena, text, verb == REPORT ? strcspn(text, " ") : 0);
    double most = verb == REPORT ? 1e18 : 1e9;
    struct value operand = value_text("");
    double amount = 0;
    if (verb != CRASH && !evaluate(in, text + strlen(name), &operand, error))
        return false;
    if (verb < REFUSE && !(value_as_real(operand, &amount) && amount >= 0 && amount <= most))
        return error_set(error, ERROR_REFUSED, "%stakes a number from 0 to %g", VERBS[verb], most);
    if (verb >= REFUSE && operand.kind != VALUE_TEXT)
        return error_set(error, ERROR_REFUSED, "%stakes text", VERBS[verb]);
    switch (verb) {
    case TIME:
        if (!in->launch)
            return error_set(error, ERROR_REFUSED, "only a launch has a time");
        in->launch->time_ms = amount;
        return true;
    case REPORT:
        if (!in->launch)
            return error_set(error, ERROR_REFUSED, "only a launch can report");
        script_report(in->launch, name, amount);
        return true;
    case SLEEP:
        sleep_for(amount);
        return true;
    case TAKE:
        return mmap(NULL, (size_t)(amount * (1 << 20)), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED ||
               error_set(error, ERROR_FAULT, "cannot take %g MiB", amount);
    case TOUCH:
        return file_write(arena_printf(&in->arena, "%s/%s", folder(), operand.text), "", 0, error);
    case AWAIT:
        while (!script_has_file(operand.text))
            sleep_for(0.005);
        return true;
    case CRASH:
        signal(SIGSEGV, SIG_DFL); /* a sanitizer's handler would turn it into an exit */
        return raise(SIGSEGV) == 0;
    default:
        return error_set(error, verb == FAULT ? ERROR_FAULT : ERROR_REFUSED, "%s", operand.text);
    }
}

/* The compiler reads the statements of a launch too, so that it refuses what is no statement. */
static bool run_statement(struct interpreter *in, char *text, struct error *error)
{
    const char *whole = arena_strdup(&in->arena, text), *condition = "true";
    bool is_due = skip(&text, "compiler ") == !in->launch;
    if (skip(&text, "if ")) {
        condition = text;
        text = cut(text, ": ");
    }
    struct value taken;
    for (enum verb verb = 0; text && verb < VERB_COUNT; verb++)
        if (skip(&text, VERBS[verb]))
            return !is_due || (evaluate(in, condition, &taken, error) &&
                               (!value_truth(taken) || perform(in, verb, text, error)));
    char *value = text ? cut(text, "] = ") : NULL, *index = value ? cut(text, "[") : NULL;
    if (!index)
        return error_set(error, ERROR_REFUSED, "this is no statement: %s", whole);
    return !is_due || assign(in, condition, text, index, value, error);
}

static bool run_line(struct interpreter *in, char *text, struct error *error)
{
    if (skip(&text, "#line ")) {
        in->line = strtol(text, &text, 10) - 1;
        in->file = skip(&text, " \"") && cut(text, "\"") ? text : in->file;
    } else if (skip(&text, "#define ")) {
        const char *body = cut(text, " ");
        struct value value;
        if (body)
            define(in, text, evaluate(in, body, &value, error) ? value : value_text(body));
    } else if (*text && !skip(&text, "# ") && !skip(&text, "#include ")) {
        return run_statement(in, text, error);
    }
    return true;
}

bool script_run(const char *text, struct script_launch *launch, struct error *error)
{
    struct interpreter in = {.launch = launch, .file = "script"};
    define(&in, "i", value_int(0));
    define_files(&in);
    if (launch) {
        define(&in, "entry", value_text(launch->launch->kernel->name));
        define(&in, "device", value_int(launch->device));
        define(&in, "counting", value_bool(launch->counters));
        define(&in, "launches", value_int(launch->earlier_launches));
        define(&in, "back_to_back", value_int(launch->is_back_to_back));
        for (size_t k = 0; k < launch->launch->argument_count; k++)
            define_argument(&in, &launch->launch->arguments[k]);
    }
    bool ok = true;
    for (char *rest = arena_strdup(&in.arena, text); ok && rest;) {
        char *line = strsep(&rest, "\n");
        cut(line, "\r");
        in.line++;
        ok = run_line(&in, line + strspn(line, " "), error);
    }
    if (!ok) {
        error->kind = error->kind == ERROR_FAULT ? ERROR_FAULT : ERROR_REFUSED;
        error_format_prefix(error, "%s:%ld: ", in.file, in.line);
    }
    arena_release(&in.arena);
    return ok;
}
