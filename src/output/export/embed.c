#include "output/export/embed.h"

#include <string.h>

#include "choose/standing.h"
#include "device/descriptor.h"
#include "device/package.h"
#include "output/export/c_text.h"
#include "output/text/format.h"
#include "store/binaries.h"

extern const char embedded_embed_inc[];

enum remark { HAS_CALL, HAS_NO_KERNEL, LACKS_FALLBACK, HAS_SIZES };

static const char *const REMARKS[] = {
    [HAS_CALL] = "a host function has no binary to embed, so its launch has no `code`",
    [HAS_NO_KERNEL] = "results without a kernel, such as imported ones, have no binary to embed, "
                      "and the header does not offer them",
    [LACKS_FALLBACK] = "the header does not offer some configurations that serve where no winner "
                       "does, as the database has no binaries for them",
    [HAS_SIZES] = "the program depends on the problem, so each binary serves only the problem that "
                  "it was built for; pass sizes as arguments to serve others",
};

enum { SERVES_NO_DEVICE = MATCH_EXACT + 1 };

static void add_remark(struct embedding *embedding, enum remark remark)
{
    embedding->name.remarks |= 1u << remark;
}

/* Keys get the numbers 0, 1, ... in the order in which they first come. */
static size_t number_of(struct table *numbers, struct hash key)
{
    size_t number = numbers->count;
    if (!table_add(numbers, key, number))
        table_get(numbers, key, &number);
    return number;
}

/*
 * As 64-bit words, which are aligned for any driver, and which compile several times as fast as
 * bytes. A string would be faster still, but C99 allows none so long. At least one zero follows,
 * for a driver that reads the code as text.
 */
static void write_code(struct strbuf *out, const char *name, const unsigned char *code, size_t size)
{
    enum { WORD = 8, WORDS_PER_LINE = 5 };
    strbuf_printf(out, "\n#ifndef KTUNE_CODE_%s\n#define KTUNE_CODE_%s\n", name, name);
    strbuf_printf(out, "static const unsigned long long ktune_code_%s[] = {", name);
    for (size_t start = 0; start <= size; start += WORD) {
        unsigned long long word = 0;
        for (size_t k = 0; k < WORD && start + k < size; k++)
            word |= (unsigned long long)code[start + k] << 8 * k;
        strbuf_printf(out, "%s%#llx,", start / WORD % WORDS_PER_LINE ? "" : "\n", word);
    }
    strbuf_puts(out, "\n};\n#endif\n");
}

/* Gives the name of an array with these rows, and writes it unless there is one; "NULL" for none.
 */
static const char *add_table(struct embedding *embedding, const char *prefix, const char *type,
                             struct strbuf *rows)
{
    struct embedded_name *name = &embedding->name;
    if (!rows->length)
        return "NULL";
    size_t next = name->table_numbers.count;
    size_t number = number_of(&name->table_numbers, hash_of(rows->data, rows->length));
    const char *table = arena_printf(&embedding->arena, "%s_%s_%zu", prefix, type, number);
    if (number == next)
        strbuf_printf(&name->tables, "static const ktune_%s %s[] = {\n%s};\n", type, table,
                      rows->data);
    strbuf_release(rows);
    return table;
}

static const char *kind_of(const struct spec_argument *argument)
{
    static const char *const KINDS[] = {
        [ARGUMENT_BUFFER] = "BUFFER",   [ARGUMENT_LOCAL] = "LOCAL",
        [ARGUMENT_SCALAR] = "SCALAR",   [ARGUMENT_TENSOR_MAP] = "TENSOR_MAP",
        [ARGUMENT_SAMPLER] = "SAMPLER",
    };
    return argument->is_image ? "IMAGE" : KINDS[argument->kind];
}

/* The launches of one row, while they are written. */
struct writing {
    struct embedding *embedding;
    const char *prefix;
    const struct binding *binding;
    struct arena arena;
    struct strbuf out;
};

static void write_arguments(struct writing *writing, const struct spec_indices *passed)
{
    struct strbuf rows = {0};
    for (size_t k = 0; k < passed->count; k++) {
        const struct spec_argument *argument = &writing->binding->spec->arguments[passed->items[k]];
        const char *type = writing->binding->arguments[passed->items[k]].type.name;
        strbuf_puts(&rows, "    {");
        c_string(&rows, argument->name);
        strbuf_printf(&rows, ", KTUNE_ARGUMENT_%s, \"%s\"},\n", kind_of(argument),
                      type ? type : "");
    }
    strbuf_printf(&writing->out, ", %s, %zu",
                  add_table(writing->embedding, writing->prefix, "argument", &rows), passed->count);
}

static void write_symbols(struct writing *writing, const struct package *package)
{
    const struct spec *spec = writing->binding->spec;
    struct strbuf rows = {0};
    size_t count = 0;
    for (size_t k = 0; k < spec->argument_count; k++) {
        const char *symbol = spec->arguments[k].symbol;
        size_t at = 0;
        while (symbol && at < package->symbol_count &&
               strcmp(package->symbols[at].name, symbol) != 0)
            at++;
        if (!symbol || at == package->symbol_count)
            continue;
        strbuf_puts(&rows, "    {");
        c_string(&rows, spec->arguments[k].name);
        strbuf_puts(&rows, ", ");
        c_string(&rows, package->symbols[at].link_name);
        strbuf_puts(&rows, "},\n");
        count++;
    }
    strbuf_printf(&writing->out, ", %s, %zu",
                  add_table(writing->embedding, writing->prefix, "symbol", &rows), count);
}

/* The members of a ktune_binary up to `kernel`. */
static bool write_program(struct writing *writing, const struct described_launch *launch,
                          const struct package *package, struct error *error)
{
    struct embedding *embedding = writing->embedding;
    const struct backend_descriptor *backend = backend_describe(writing->binding->backend);
    const char *entry = backend->languages[0]->is_shader ? "main" : launch->entry;
    if (package->entry_count) {
        size_t index;
        if (!package_find_entry(package, launch->entry, &index, error))
            return false;
        entry = package->entries[index].link_name;
    }
    const void *code = package->code;
    size_t size = package->code_size;
    if (backend->find_driver_code)
        backend->find_driver_code(&code, &size);
    struct hash key = hash_of(code, size);
    char name[HASH_HEX_SIZE];
    hash_to_hex(key, name);
    if (table_add(&embedding->written_codes, key, 0))
        write_code(&embedding->codes, name, code, size);

    strbuf_printf(&writing->out, "ktune_code_%s, %zu, ", name, size);
    c_string(&writing->out, entry);
    strbuf_puts(&writing->out, ", ");
    c_string(&writing->out, package->options ? package->options : "");
    strbuf_printf(&writing->out, ", %zu", number_of(&embedding->name.programs, key));
    hash_add_text(&key, entry);
    strbuf_printf(&writing->out, ", %zu", number_of(&embedding->name.kernels, key));
    return true;
}

static bool write_launch(struct writing *writing, struct store *store, int64_t revision,
                         const struct config *config, const struct described_launch *launch,
                         struct error *error)
{
    struct package package = {0};
    const void *bytes = "";
    size_t size;
    strbuf_puts(&writing->out, "    {");
    if (launch->kernel->is_call) {
        add_remark(writing->embedding, HAS_CALL);
        strbuf_puts(&writing->out, "NULL, 0, \"\", \"\", 0, 0");
    } else if (!store_read_binary(&writing->arena, store, revision, config, launch->kernel->name,
                                  &bytes, &size, error) ||
               !package_read(&writing->arena, bytes, size, &package, error) ||
               !write_program(writing, launch, &package, error)) {
        return error_prefix(error, "cannot embed the kernel %s: ", launch->kernel->name);
    }
    write_arguments(writing, &launch->written->arguments);
    write_symbols(writing, &package);
    strbuf_puts(&writing->out, "},\n");
    return true;
}

/*
 * Of the revisions that are current, the one that was run last among those that have the binaries;
 * or 0. After a driver's update, a check makes a revision of its own, and only its binaries may
 * load.
 */
static int64_t find_revision(const struct result *result, const struct config *config)
{
    const struct standing *standing = result->standing;
    const struct stored_revision *latest = NULL;
    for (size_t k = 0; k < standing->target->revision_count; k++) {
        const struct stored_revision *stored = standing->revisions[k].stored;
        if (standing->revisions[k].state == REVISION_CURRENT &&
            (!latest || strcmp(stored->build.started_at, latest->build.started_at) > 0) &&
            store_has_binaries(result->store, stored->id, config))
            latest = stored;
    }
    return latest ? latest->id : 0;
}

static bool has_sizes(const struct launches *launches)
{
    const struct binding *binding = &launches->binding;
    for (size_t k = 0; k < launches->count; k++)
        if (builds_binary_has_sizes(binding->problem, launches->items[k].kernel, binding->backend))
            return true;
    return false;
}

static int least_match(enum backend_kind backend)
{
    static const enum match MATCHES[] = {[BINARY_FOR_DEVICE] = MATCH_NEAREST_PROBLEM,
                                         [BINARY_FOR_ARCH] = MATCH_ARCH,
                                         [BINARY_FOR_ANY] = MATCH_NONE};
    return MATCHES[backend_describe(backend)->binary_reach];
}

static bool has_only_calls(const struct launches *launches)
{
    for (size_t k = 0; k < launches->count; k++)
        if (!launches->items[k].kernel->is_call)
            return false;
    return true;
}

bool embedding_add(struct embedding *embedding, const char *prefix, const struct result *result,
                   const struct config *config, const struct launches *launches, bool is_needed,
                   struct embedded_row *row, struct error *error)
{
    *row = (struct embedded_row){.least_match = SERVES_NO_DEVICE};
    if (!result->problem || result->problem->spec->lacks_kernels) {
        add_remark(embedding, HAS_NO_KERNEL);
        return true;
    }
    bool has_code = !has_only_calls(launches);
    int64_t revision = has_code ? find_revision(result, config) : 0;
    if (has_code && !revision) {
        add_remark(embedding, LACKS_FALLBACK);
        return !is_needed || error_set(error, ERROR_INPUT,
                                       "the database has no binaries of %s for %s; to store them, "
                                       "%s it again on that device, with any --set that it had",
                                       shown_config(&embedding->arena, config),
                                       shown_heading(&embedding->arena, &result->heading),
                                       result->variant ? "tune" : "tune or check");
    }
    struct writing writing = {embedding, prefix, .binding = &launches->binding};
    bool ok = true;
    for (size_t k = 0; ok && k < launches->count; k++)
        ok = write_launch(&writing, result->store, revision, config, &launches->items[k], error);
    *row = (struct embedded_row){add_table(embedding, prefix, "binary", &writing.out),
                                 has_code ? least_match(launches->binding.backend) : MATCH_NONE,
                                 has_sizes(launches)};
    if (row->is_for_own_problem)
        add_remark(embedding, HAS_SIZES);
    strbuf_release(&writing.out);
    arena_release(&writing.arena);
    return ok;
}

static void release_name(struct embedded_name *name)
{
    strbuf_release(&name->tables);
    table_release(&name->table_numbers);
    table_release(&name->programs);
    table_release(&name->kernels);
    *name = (struct embedded_name){0};
}

/* Another header's table of the same name would be taken for this one's, and has no binaries. */
void embedding_end_name(struct embedding *embedding, const char *prefix, struct strbuf *notes)
{
    struct embedded_name *name = &embedding->name;
    strbuf_printf(&embedding->names,
                  "\n#ifndef KTUNE_TUNED_%s\n#define KTUNE_EMBEDDED_%s\n"
                  "enum { %s_PROGRAMS = %zu, %s_KERNELS = %zu };\n%s"
                  "#elif !defined KTUNE_EMBEDDED_%s\n"
                  "#error \"a header without binaries for %s was included before this one\"\n"
                  "#endif\n",
                  prefix, prefix, prefix, name->programs.count, prefix, name->kernels.count,
                  strbuf_text(&name->tables), prefix, prefix);
    for (size_t k = 0; k < COUNT_OF(REMARKS); k++)
        if (name->remarks & 1u << k)
            strbuf_printf(notes, "ktune: %s: %s\n", prefix, REMARKS[k]);
    release_name(name);
}

bool embedding_write(const struct embedding *embedding, struct strbuf *out, struct error *error)
{
    if (!embedding->codes.length)
        return error_set(error, ERROR_INPUT,
                         "there is nothing to embed: host functions and imported results have no "
                         "binaries; export without --embed");
    strbuf_printf(out, "\n%s", embedded_embed_inc);
    strbuf_add(out, embedding->codes.data, embedding->codes.length);
    strbuf_add(out, embedding->names.data, embedding->names.length);
    return true;
}

void embedding_release(struct embedding *embedding)
{
    release_name(&embedding->name);
    strbuf_release(&embedding->codes);
    strbuf_release(&embedding->names);
    table_release(&embedding->written_codes);
    arena_release(&embedding->arena);
}
