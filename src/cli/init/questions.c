#include "cli/init/questions.h"

#include "cli/init/signature.h"
#include "device/compile_log.h"
#include "device/interface.h"

enum { ROUND_LIMIT = 8, FORMAL_LIMIT = 256, LAST_GUESS = 16 };

static const char SPEC_PATH[] = "ktune_question.yaml", PROBE_PATH[] = "ktune_question.h";

/* Compiles the source, a text of init's own, or the one followed by the other. */
static bool ask(struct questions *questions, const char *entry, bool with_source, const char *probe,
                struct error *error)
{
    struct draft *draft = questions->draft;
    const struct init_request *request = questions->request;
    struct strbuf text = {0};
    variables_write(draft, &text);
    strbuf_printf(&text,
                  "kernels:\n  k:\n    source: [%s%s%s]\n    language: %s\n    entry: %s\n"
                  "    threads: 1\n",
                  with_source ? questions->sources : "", with_source && probe ? ", " : "",
                  probe ? PROBE_PATH : "", backend_describe(questions->backend)->name, entry);
    if (questions->folders)
        strbuf_printf(&text, "    include: [%s]\n", questions->folders);
    variables_write_keys(draft, &text);
    struct task task = {0};
    snapshot_add(&task.snapshot, SPEC_PATH, text.data, text.length);
    if (probe)
        snapshot_add(&task.snapshot, PROBE_PATH, probe, strlen(probe));
    strbuf_set_length(&questions->answer, 0);
    bool ok = (task.spec = spec_load(&task.snapshot, SPEC_PATH, &task.overrides, error)) &&
              request->compile(request->context, &task, questions->backend, &questions->compiled,
                               &questions->answer, error);
    task_release(&task);
    strbuf_release(&text);
    const char *line =
        ok && !questions->compiled ? log_find_error(strbuf_text(&questions->answer)) : NULL;
    const char *header =
        line && !draft->takes_other_values ? log_missing_header(draft->unit.arena, line) : NULL;
    if (header)
        return error_set(error, ERROR_INPUT, "%s needs the header %s; name its folder with -I",
                         questions->path, header);
    return ok;
}

static const char *ask_preprocessor(void *context, const char *text, struct error *error)
{
    struct questions *questions = context;
    return ask(questions, "k", false, text, error) ? strbuf_text(&questions->answer) : NULL;
}

bool questions_compile_draft(struct questions *questions, struct error *error)
{
    struct draft *draft = questions->draft;
    return ask(questions,
               draft->language->is_shader ? INTERFACE_ENTRY
                                          : variables_entry(draft, draft->kernel->kernel),
               true, NULL, error);
}

/* Compiles until no more macros are missing. */
static bool compile_and_learn(struct questions *questions, struct error *error)
{
    bool ok;
    while ((ok = questions_compile_draft(questions, error)) && !questions->compiled &&
           variables_from_log(questions->draft, strbuf_text(&questions->answer)))
        continue;
    return ok;
}

static bool find_kernel(struct questions *questions, struct error *error)
{
    struct draft *draft = questions->draft;
    const char *marks = draft->language->kernel_marks, *wanted = questions->request->kernel,
               *names = NULL;
    bool may_change = true;
    for (int round = 0; may_change && round < ROUND_LIMIT; round++) {
        if (!unit_preprocess(&draft->unit, ask_preprocessor, questions, error))
            return false;
        draft->definitions = definitions_find(&draft->unit, marks);
        draft->kernel = NULL;
        for (size_t k = 0; !draft->kernel && k < draft->definitions.count; k++) {
            const struct definition *each = &draft->definitions.items[k];
            if (each->kernel &&
                (!wanted || strcmp(wanted, each->kernel) == 0 || token_is(each->name, wanted)))
                draft->kernel = each;
        }
        table_release(&draft->used.words);
        if (draft->kernel)
            draft->used =
                dependencies_find(&draft->unit, draft->definitions, draft->kernel->tokens);
        may_change = variables_from_source(draft);
    }
    if (draft->kernel)
        return true;
    if ((names = definitions_name_kernels(&draft->unit, draft->definitions, NULL)))
        return error_set(error, ERROR_INPUT, "%s has no kernel named %s; it has %s",
                         questions->path, wanted, names);
    return error_set(error, ERROR_INPUT, "%s defines no %.*s function", questions->path,
                     *marks ? (int)strcspn(marks, " ") : 4, *marks ? marks : "main");
}

/* A kernel with an empty body. Its types come even if the values that were guessed do not fit. */
static bool ask_copy(struct questions *questions, struct tokens templates, struct tokens formals,
                     struct error *error)
{
    struct draft *draft = questions->draft;
    const char *marks = draft->language->kernel_marks, *name = "ktune_copy";
    struct strbuf text = {0};
    strbuf_puts(&text, templates.begin ? "template <" : "");
    tokens_print(&text, templates);
    strbuf_printf(&text, "%s%.*s void %s(", templates.begin ? "> " : "", (int)strcspn(marks, " "),
                  marks, name);
    tokens_print(&text, formals);
    strbuf_puts(&text, ") {}\n");
    return ask(questions, templates.begin ? variables_entry(draft, name) : name, true,
               arena_take_text(draft->unit.arena, &text), error);
}

static bool compile_somehow(struct questions *questions, struct error *error)
{
    struct draft *draft = questions->draft;
    if (!compile_and_learn(questions, error))
        return false;
    const char *log =
        questions->compiled ? "" : DRAFT_TEXT(draft, "%s", strbuf_text(&questions->answer));
    bool has_guess = false, ok = true;
    for (EACH_VARIABLE(draft, variable))
        has_guess |=
            variable->given < 0 && !variable->compared_count && variable->role != ROLE_TYPE;
    while (ok && !questions->compiled && has_guess && (draft->guess *= 4) <= LAST_GUESS)
        ok = compile_and_learn(questions, error);
    draft->guess = draft->guess > LAST_GUESS ? LAST_GUESS : draft->guess;
    if (ok && !questions->compiled && draft->kernel->templates.begin)
        ok = ask_copy(questions, draft->kernel->templates, draft->kernel->formals, error);
    if (ok && !questions->compiled) {
        struct strbuf errors = {0};
        log_put_short(&errors, log);
        return error_set(error, ERROR_INPUT,
                         "%s does not compile. If it needs other files, name those before it.\n%s",
                         questions->path, arena_take_text(draft->unit.arena, &errors));
    }
    return ok;
}

static bool find_members(struct questions *questions, struct formal *formal, struct error *error)
{
    struct draft *draft = questions->draft;
    long *extents = NULL;
    struct tokens list = signature_list_members(draft, formal->declaration, &extents);
    if (list.begin == list.end)
        return true;
    if (!ask_copy(questions, (struct tokens){0}, list, error))
        return false;
    if (questions->compiled)
        formal->members =
            signature_from_package(draft, &questions->answer, list, &formal->member_count);
    struct tokens part;
    for (size_t k = 0; k < formal->member_count && tokens_split(&list, ",", &part); k++)
        formal->members[k].extent = extents[k];
    signature_type_struct(draft, formal);
    return true;
}

static void add_scalar(struct draft *draft, const struct formal *formal)
{
    struct element element = formal->parameter.element;
    if (formal->parameter.kind == PARAMETER_SCALAR && element.width == 1 && !element.is_boolean &&
        !number_is_real(element.number) && number_info(element.number)->size >= sizeof(int) &&
        !variable_find(draft, formal->parameter.name))
        variable_add(draft, formal->parameter.name, FROM_ARGUMENT, -1)->role = ROLE_SCALAR;
}

bool questions_learn(struct questions *questions, struct error *error)
{
    struct draft *draft = questions->draft;
    if (!find_kernel(questions, error) || !compile_somehow(questions, error))
        return false;
    if (draft->language->is_shader)
        signature_from_interface(draft, &questions->answer);
    else
        draft->formals = signature_from_package(draft, &questions->answer, draft->kernel->formals,
                                                &draft->formal_count);
    if (!draft->formals || draft->formal_count > FORMAL_LIMIT)
        return error_set(error, ERROR_INPUT,
                         draft->formals ? "%s has more than 256 arguments"
                                        : "the compiler does not tell what %s takes",
                         draft->kernel->kernel);
    /* The branches that other values take may need more macros. */
    for (EACH_VARIABLE(draft, variable))
        draft->takes_other_values |= variable->origin == FROM_MACRO && variable->compared_count;
    bool ok = !draft->takes_other_values || compile_and_learn(questions, error);
    draft->takes_other_values = false;
    if (!draft->language->is_shader && draft->formal_count)
        draft->typing = dependencies_find(&draft->unit, draft->definitions, draft->kernel->formals);
    for (struct formal *formal = draft->formals; formal < draft->formals + draft->formal_count;
         formal++) {
        if (ok && !formal->type && formal->parameter.element.size && formal->declaration.begin)
            ok = find_members(questions, formal, error);
        add_scalar(draft, formal);
        for (size_t k = 0; formal->is_single && formal->type && k < formal->member_count; k++)
            add_scalar(draft, &formal->members[k]);
    }
    return ok;
}
