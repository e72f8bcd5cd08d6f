#include "measure/plan/builds.h"

#include <stdlib.h>
#include <string.h>

#include "base/c_tokens.h"
#include "base/characters.h"
#include "device/host/call.h"
#include "measure/plan/launch_choices.h"
#include "measure/plan/variants.h"
#include "spec/whole.h"

/* As C reads it: a boolean is 1 or 0. */
static void print_for_compiler(struct strbuf *out, struct value value)
{
    if (value.kind != VALUE_LIST) {
        value_print(out, value.kind == VALUE_BOOL ? value_int(value.integer) : value);
        return;
    }
    for (size_t k = 0; k < value.list->count; k++) {
        strbuf_puts(out, k ? ", " : "");
        print_for_compiler(out, value.list->items[k]);
    }
}

static bool add_define(struct strbuf *defines, const char *name, struct value value,
                       struct place place, struct error *error)
{
    strbuf_printf(defines, "#define %s ", name);
    size_t start = defines->length;
    print_for_compiler(defines, value);
    const char *text = defines->data + start;
    if (strpbrk(text, "\r\n") || strstr(text, "/*") || defines->data[defines->length - 1] == '\\')
        return place_error(place, error,
                           "the value of %s would run past its #define: it holds a line break, a "
                           "comment or a final backslash",
                           name);
    strbuf_putc(defines, '\n');
    return true;
}

/* The value of a name of the spec, if `length` bytes of `text` are one that has a value here. */
static bool value_of_name(struct arena *arena, const struct binding *binding, const char *text,
                          size_t length, struct value *value)
{
    const struct spec *spec = binding->spec;
    size_t slot = spec_find(spec, arena_strndup(arena, text, length));
    if (slot == SPEC_NONE)
        return false;
    *value = binding->slots[slot];
    for (size_t k = 0; value->kind == VALUE_UNSET && k < spec->derived_count; k++) {
        const struct formula *formula = &spec->derived[k].formula;
        struct value derived;
        struct error has_none;
        if (spec->derived[k].slot == slot &&
            expr_eval(formula->expr, binding->slots, arena, &derived, &has_none))
            *value = whole_as_integers(arena, spec, formula, binding->slots, derived);
    }
    return value->kind != VALUE_UNSET;
}

/* Replaces $NAME and ${NAME} and, among a template's arguments, a bare NAME. */
static const char *substitute(struct arena *arena, const struct binding *binding, const char *text,
                              bool is_entry)
{
    struct strbuf out = {0};
    for (bool in_template = false; *text;) {
        size_t opening = text[0] != '$' ? 0 : text[1] == '{' ? 2 : 1;
        size_t length = identifier_length(text + opening);
        size_t whole = opening + length + (opening == 2 && text[opening + length] == '}');
        struct value value;
        in_template |= is_entry && *text == '<';
        if (length && (opening || in_template) &&
            value_of_name(arena, binding, text + opening, length, &value))
            print_for_compiler(&out, value);
        else
            strbuf_add(&out, text, whole = whole ? whole : 1);
        text += whole;
    }
    return arena_take_text(arena, &out);
}

void builds_mark_substituted(const struct spec *spec, const char *text, bool is_entry, bool *used)
{
    struct arena arena = {0};
    for (const char *at = text + strcspn(text, is_entry ? "<$" : "$"); *at;) {
        size_t length = identifier_length(at);
        size_t slot = spec_find(spec, arena_strndup(&arena, at, length));
        if (slot != SPEC_NONE && spec->scope.names[slot].definition)
            expr_mark_names_transitively(spec->scope.names[slot].definition, used);
        if (slot != SPEC_NONE)
            used[slot] = true;
        at += !length ? 1 : is_entry ? length : strcspn(at, "$");
    }
    arena_release(&arena);
}

bool *builds_text_uses(struct arena *arena, const struct spec *spec,
                       const struct spec_kernel *kernel, enum backend_kind backend)
{
    bool *used = binding_uses(arena, spec, &kernel->arch);
    if (kernel->generator.count)
        memset(used, true, spec->scope.count * sizeof *used); /* it sees them all */
    builds_mark_substituted(spec, kernel->entry, true, used);
    for (size_t k = 0; k < kernel->options[backend].count; k++)
        builds_mark_substituted(spec, kernel->options[backend].items[k], false, used);
    return used;
}

bool builds_binary_has_sizes(const struct problem *problem, const struct spec_kernel *kernel,
                             enum backend_kind backend)
{
    const struct spec *spec = problem->spec;
    struct arena arena = {0};
    bool *sizes = arena_alloc(&arena, spec->scope.count, sizeof *sizes);
    for (size_t k = 0; k < problem->value_count; k++)
        sizes[problem->value_slots[k]] = problem->slots[problem->value_slots[k]].kind != VALUE_TEXT;
    bool has_sizes =
        binding_share_a_slot(spec, builds_text_uses(&arena, spec, kernel, backend), sizes);
    for (size_t k = 0; k < kernel->define_count; k++)
        has_sizes |= binding_share_a_slot(
            spec, binding_uses(&arena, spec, &kernel->defines[k].formula), sizes);
    arena_release(&arena);
    return has_sizes && !kernel->is_call;
}

/* Quotes around a space keep it in the word, and go. Any others belong to the option. */
static const char *take_option(struct arena *arena, const char **text)
{
    struct strbuf word = {0};
    for (const char *at = *text; *at && !is_space(*at); *text = ++at) {
        const char *close = is_one_of(*at, "\"'") ? strchr(at + 1, *at) : NULL;
        size_t length = close ? (size_t)(close - at - 1) : 0;
        if (memchr(at + 1, ' ', length))
            strbuf_add(&word, at + 1, length);
        else
            strbuf_add(&word, at, close ? length + 2 : 1);
        at = close ? close : at;
    }
    return arena_take_text(arena, &word);
}

/* A parameter's value may hold several options, or none. */
static void add_options(struct arena *arena, const struct binding *binding,
                        const struct spec_texts *written, struct program *program)
{
    const char **options = NULL;
    for (size_t k = 0; k < written->count; k++) {
        const char *at = substitute(arena, binding, written->items[k], false);
        bool may_be_several = strchr(written->items[k], '$');
        if (!may_be_several && *at)
            ARENA_PUSH(arena, options, program->option_count, at);
        while (may_be_several && *(at += strspn(at, " \t\n")))
            ARENA_PUSH(arena, options, program->option_count, take_option(arena, &at));
    }
    program->options = options;
}

static bool may_name_a_source(const char *text)
{
    char *words = xstrdup(text), *rest = words;
    bool may = false;
    for (const char *word; !may && (word = strtok_r(rest, " \t\n,[]'\"", &rest));)
        may = *word == '@' || (strchr(word, '.') && word_in(strrchr(word, '.'), ".S")) ||
              host_language_of_file(word, &(enum backend_kind){0});
    free(words);
    return may;
}

bool builds_has_unread_source(const struct spec *spec, const struct spec_kernel *kernel,
                              enum backend_kind backend)
{
    const struct spec_texts *options = &kernel->options[backend];
    for (size_t k = 0; kernel->is_call && k < options->count; k++) {
        if (may_name_a_source(options->items[k]))
            return true;
        for (size_t at = 0; strchr(options->items[k], '$') && at < spec->parameter_count; at++)
            if (c_find_word(options->items[k], spec->parameters[at].name) &&
                may_name_a_source(spec->parameters[at].values.text))
                return true;
    }
    return kernel->generator.count;
}

/* A name can also reach the source inside a text value or an option, whole or to be pasted. */
static bool may_reach(const struct source *source, const struct strbuf *other_text,
                      const char *name)
{
    return !source || source_may_mention_here(source, name) ||
           strstr(strbuf_text(other_text), name) || strstr(strbuf_text(other_text), "##") ||
           (source->pastes && other_text->length);
}

static bool add_defines(struct arena *arena, const struct binding *binding, size_t index,
                        struct program *program, struct error *error)
{
    const struct spec *spec = binding->spec;
    const struct spec_kernel *kernel = &spec->kernels[index];
    const struct sources *sources = binding->plan ? binding->plan->sources : NULL;
    const struct source *source =
        sources && !builds_has_unread_source(spec, kernel, binding->backend)
            ? &sources->kernels[index].source
            : NULL;
    struct strbuf defines = {0}, other_text = {0};
    struct value *values = arena_alloc(arena, kernel->define_count, sizeof *values);
    bool ok = true;
    for (size_t k = 0; ok && k < kernel->define_count; k++) {
        const struct spec_named *define = &kernel->defines[k];
        ok = formula_eval(&define->formula, binding->slots, arena, &values[k], error);
        if (ok)
            values[k] = whole_as_integers(arena, spec, &define->formula, binding->slots, values[k]);
        if (ok && values[k].kind >= VALUE_TEXT)
            value_print(&other_text, values[k]);
    }
    for (size_t k = 0; k < program->option_count; k++)
        if (strchr(program->options[k], 'D') || strstr(program->options[k], "define"))
            strbuf_puts(&other_text, program->options[k]);
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (binding->slots[spec->parameters[k].slot].kind == VALUE_TEXT)
            strbuf_puts(&other_text, binding->slots[spec->parameters[k].slot].text);

    for (size_t k = 0; ok && k < spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &spec->parameters[k];
        bool defined = parameter->define && may_reach(source, &other_text, parameter->name);
        for (size_t other = 0; other < kernel->define_count; other++)
            defined &= strcmp(kernel->defines[other].name, parameter->name) != 0;
        ok = !defined || add_define(&defines, parameter->name, binding->slots[parameter->slot],
                                    parameter->place, error);
    }
    for (size_t k = 0; ok && k < kernel->define_count; k++) {
        const struct spec_named *define = &kernel->defines[k];
        ok = !may_reach(source, &other_text, define->name) ||
             add_define(&defines, define->name, values[k], define->formula.place, error);
    }
    program->defines = arena_take_text(arena, &defines);
    strbuf_release(&other_text);
    return ok;
}

static void add_entry(struct arena *arena, struct program *program, const char *entry)
{
    const char **entries = (const char **)program->entries;
    for (size_t k = 0; k < program->entry_count; k++)
        if (strcmp(entries[k], entry) == 0)
            return;
    ARENA_PUSH(arena, entries, program->entry_count, entry);
    program->entries = entries;
}

bool builds_describe_program(struct arena *arena, const struct binding *binding, size_t index,
                             struct program *program, struct error *error)
{
    const struct spec *spec = binding->spec;
    struct kernel_source kernel = {.options = spec->kernels[index].options[binding->backend]};
    if (binding->plan)
        kernel = binding->plan->sources->kernels[index];
    *program = kernel.source.tree;
    program->arch = "";
    const struct language *language = spec->kernels[index].sources[binding->backend].language;
    program->language = language ? language->name : NULL;
    program->generator = spec->kernels[index].generator.items;
    program->generator_word_count = spec->kernels[index].generator.count;
    if (binding->plan && program->generator_word_count)
        program->question = generator_question(arena, binding, &binding->plan->device);
    const char **symbols = NULL;
    for (size_t k = 0; k < spec->argument_count; k++)
        if (spec->arguments[k].symbol)
            ARENA_PUSH(arena, symbols, program->symbol_count, spec->arguments[k].symbol);
    program->symbols = symbols;
    const struct formula *arch = &spec->kernels[index].arch;
    if (arch->expr) {
        struct value name;
        if (!formula_eval(arch, binding->slots, arena, &name, error))
            return false;
        if (name.kind != VALUE_TEXT)
            return place_error(arch->place, error, "arch must be a name such as sm_90a");
        program->arch = name.text;
    }
    add_entry(arena, program, substitute(arena, binding, spec->kernels[index].entry, true));
    add_options(arena, binding, &kernel.options, program);
    if (binding->plan)
        source_complete_arch(arena, &kernel.source, &binding->plan->device, program);
    if (!add_defines(arena, binding, index, program, error))
        return false;
    /* A driver's own cache may go by the text alone, and so would miss an edited header. */
    char surroundings[HASH_HEX_SIZE];
    hash_to_hex(kernel.surroundings, surroundings);
    if (!hash_is_zero(kernel.surroundings))
        program->defines = arena_printf(arena, "%s#define KTUNE_SURROUNDINGS_%s\n",
                                        program->defines, surroundings);
    return true;
}

/* Of all but the entries, which come last. */
static struct hash start_key(const struct device_info *device, const struct program *program,
                             struct hash source)
{
    struct hash key = source;
    plan_hash_device(&key, device);
    hash_add_text(&key, program->defines);
    hash_add_text(&key, program->arch);
    hash_add_number(&key, program->option_count);
    for (size_t k = 0; k < program->option_count; k++)
        hash_add_text(&key, program->options[k]);
    for (size_t k = 0; k < program->symbol_count; k++)
        hash_add_text(&key, program->symbols[k]);
    for (size_t k = 0; k < program->generator_word_count; k++)
        hash_add_text(&key, program->generator[k]);
    return key;
}

/* A call's options hold paths from the spec's folder, and its binary may too. */
static void finish_key(struct hash *key, const struct program *program)
{
    for (size_t k = 0; k < program->entry_count; k++)
        hash_add_text(key, program->entries[k]);
    for (size_t k = 0; k < program->call_count; k++) {
        const struct call *call = &program->calls[k];
        hash_add_text(key, program->origin);
        hash_add_text(key, call_symbol(call).text);
        for (size_t at = 0; at < call->argument_count; at++)
            hash_add(key, &call->arguments[at].type, sizeof call->arguments[at].type);
    }
}

struct hash builds_key(const struct device_info *device, const struct program *program,
                       struct hash source)
{
    struct hash key = start_key(device, program, source);
    hash_add_text(&key, program->language);
    finish_key(&key, program);
    return key;
}

static void mark_assigned(const struct spec_step *step, void *context)
{
    bool *assigned = context;
    for (size_t k = 0; k < step->assignment_count; k++)
        if (step->assignments[k].slot != SPEC_NONE)
            assigned[step->assignments[k].slot] = true;
}

/* A branch that the parameters alone rule out may hold a kernel that would not even compile. */
static void find_launches(struct arena *arena, const struct binding *binding, const bool *assigned,
                          const struct spec_steps *steps, struct reachable_launches *found)
{
    const struct spec *spec = binding->spec;
    for (size_t k = 0; k < steps->count; k++) {
        const struct spec_step *step = &steps->items[k];
        struct error when_it_runs;
        bool taken = true;
        bool decided =
            step->kind == STEP_IF &&
            !binding_share_a_slot(spec, binding_uses(arena, spec, &step->condition), assigned) &&
            formula_truth(&step->condition, binding->slots, arena, &taken, &when_it_runs);
        if (step->kind == STEP_LAUNCH)
            ARENA_PUSH(arena, found->items, found->count, &step->launch);
        if (!decided || taken)
            find_launches(arena, binding, assigned, &step->body, found);
        if (!decided || !taken)
            find_launches(arena, binding, assigned, &step->otherwise, found);
    }
}

struct reachable_launches builds_find_launches(struct arena *arena, const struct binding *binding,
                                               const struct spec_steps *steps)
{
    bool *assigned = arena_alloc(arena, binding->spec->scope.count, sizeof *assigned);
    spec_steps_visit(steps, mark_assigned, assigned);
    struct reachable_launches found = {.assigned = assigned};
    find_launches(arena, binding, assigned, steps, &found);
    return found;
}

static void add_call(struct arena *arena, struct build *build, const char *function,
                     const struct binding *binding, const struct spec_launch *launch)
{
    struct call_argument *arguments =
        arena_alloc(arena, launch->arguments.count, sizeof *arguments);
    for (size_t k = 0; k < launch->arguments.count; k++) {
        const struct spec_argument *written = &binding->spec->arguments[launch->arguments.items[k]];
        const struct bound_argument *bound = &binding->arguments[launch->arguments.items[k]];
        call_describe_argument(&arguments[k], written->name, &bound->type,
                               written->kind == ARGUMENT_BUFFER ? (unsigned)bound->rank : 0,
                               written->reinterpret);
    }
    struct call call = {function, arguments, launch->arguments.count};
    struct call *calls = (struct call *)build->program.calls;
    struct call_symbol symbol = call_symbol(&call);
    for (size_t k = 0; k < build->program.call_count; k++)
        if (strcmp(call_symbol(&calls[k]).text, symbol.text) == 0)
            return;
    ARENA_PUSH(arena, calls, build->program.call_count, call);
    build->program.calls = calls;
}

const struct built_kernel *builds_add_steps(struct arena *arena, struct builds *builds,
                                            const struct binding *binding,
                                            const struct spec_steps *steps, struct error *error)
{
    const struct plan *plan = binding->plan;
    const struct spec *spec = plan->spec;
    bool *reachable = arena_alloc(arena, spec->kernel_count, sizeof *reachable);
    struct reachable_launches launches = builds_find_launches(arena, binding, steps);
    for (size_t k = 0; k < launches.count; k++)
        reachable[launches.items[k]->kernel] = true;

    struct built_kernel *kernels = arena_alloc(arena, spec->kernel_count, sizeof *kernels);
    size_t first = builds->count;
    for (size_t k = 0; k < spec->kernel_count; k++) {
        kernels[k].build = SPEC_NONE;
        if (!reachable[k])
            continue;
        struct build build;
        if (!builds_describe_program(arena, binding, k, &build.program, error))
            return NULL;
        build.key =
            start_key(&plan->device, &build.program, plan->sources->kernels[k].source.digest);
        /* A host compiler builds it, and so it shares no program with a kernel. */
        if (spec->kernels[k].is_call)
            hash_add_text(&build.key, build.program.language);
        /* Nor does one with a generator, whose answer may name the entry. */
        if (build.program.question) {
            hash_add_text(&build.key, build.program.question);
            hash_add_number(&build.key, k);
        }
        size_t at = first;
        while (at < builds->count && !hash_equal(builds->items[at].key, build.key))
            at++;
        if (at == builds->count)
            ARENA_PUSH(arena, builds->items, builds->count, build);
        kernels[k] = (struct built_kernel){at, build.program.entries[0]};
        add_entry(arena, &builds->items[at].program, kernels[k].entry);
    }
    for (size_t k = 0; k < launches.count; k++) {
        const struct built_kernel *kernel = &kernels[launches.items[k]->kernel];
        if (spec->kernels[launches.items[k]->kernel].is_call)
            add_call(arena, &builds->items[kernel->build], kernel->entry, binding,
                     launches.items[k]);
    }
    for (size_t at = first; at < builds->count; at++)
        finish_key(&builds->items[at].key, &builds->items[at].program);
    variants_add_steps(arena, builds, kernels, binding, steps);
    return kernels;
}

static void add_built_in(struct arena *arena, struct builds *builds, const struct plan *plan,
                         const char *entry, const char *text, const char *defines)
{
    struct program_file *file = arena_alloc(arena, 1, sizeof *file);
    *file = (struct program_file){arena_printf(arena, "%s.h", entry), text};
    struct build build = {
        .program = {.files = file, .file_count = 1, .defines = defines, .arch = ""}};
    add_entry(arena, &build.program, entry);
    build.key = start_key(&plan->device, &build.program, hash_of_text(text));
    variants_add_plain(arena, &build, plan->device.backend);
    ARENA_PUSH(arena, builds->items, builds->count, build);
}

void builds_add_inspector(struct arena *arena, struct builds *builds, const struct plan *plan,
                          bool with_double)
{
    const char *prelude = backend_describe(plan->device.backend)->inspector_prelude;
    add_built_in(arena, builds, plan, INSPECTOR_ENTRY,
                 arena_printf(arena, "%s%s", prelude, embedded_inspect_kernel),
                 arena_printf(arena, "#define WITH_DOUBLE %d\n", with_double));
}

size_t local_filler_size(const struct device_info *device)
{
    /* A driver may keep a few bytes of a block's memory for itself. A CPU claims megabytes. */
    enum { LEFT_TO_DRIVER = 64, MOST = 256 << 10 };
    uint64_t size = device->shared_memory < MOST ? device->shared_memory : MOST;
    return size > LEFT_TO_DRIVER ? size / 4 * 4 - LEFT_TO_DRIVER : 0;
}

size_t builds_add_local_filler(struct arena *arena, struct builds *builds, const struct plan *plan)
{
    const char *text = backend_describe(plan->device.backend)->local_filler;
    size_t words = local_filler_size(&plan->device) / 4;
    if (!text || !words)
        return SPEC_NONE;
    add_built_in(arena, builds, plan, LOCAL_FILLER_ENTRY, text,
                 arena_printf(arena, "#define WORDS %zu\n%s", words,
                              plan->device.is_cpu ? "#define ON_CPU\n" : ""));
    return builds->count - 1;
}
