/* The C statements that fill in one ktune_launch. */
#include <inttypes.h>
#include <string.h>

#include "output/export/fitting.h"
#include "spec/whole.h"

static void write_fixed_extents(struct fitting *fitting, const char *member,
                                const uint64_t extents[3])
{
    strbuf_printf(fitting->out,
                  "    ktune_extents(launches->%s, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ");\n",
                  member, extents[0], extents[1], extents[2]);
}

bool header_write_extents(struct fitting *fitting, const char *member,
                          const struct formula *formula, const uint64_t *fixed)
{
    if (fixed && !fitting_varies(fitting, formula)) {
        write_fixed_extents(fitting, member, fixed);
        return true;
    }
    size_t count;
    const struct expr *const *items = expr_items(
        &fitting->arena, fitting_specialize(fitting, &fitting->launched, formula->expr), &count);
    strbuf_printf(fitting->out, "    ktune_extents(launches->%s", member);
    bool ok = true;
    for (size_t k = 0; ok && k < 3; k++)
        if (k >= count)
            strbuf_puts(fitting->out, ", 1");
        else
            ok = fitting_write_number(fitting,
                                      fixed ? ", ktune_count(&bad, " : ", ktune_extent(&bad, ",
                                      items[k], fixed ? ", 1)" : ")");
    strbuf_puts(fitting->out, ");\n");
    return ok;
}

static bool write_geometry(struct fitting *fitting, const struct described_launch *launch)
{
    const struct spec_launch *written = launch->written;
    const struct formula *work = written->threads.expr ? &written->threads : &written->grid;
    if (!launch->has_geometry)
        return true;
    if (!header_write_extents(fitting, "block", &written->block, launch->block) ||
        !header_write_extents(fitting, "cluster", &launch->kernel->cluster, launch->cluster))
        return false;
    if (!fitting_varies(fitting, work) && !fitting_varies(fitting, &written->block) &&
        !fitting_varies(fitting, &launch->kernel->cluster)) {
        write_fixed_extents(fitting, "grid", launch->grid);
        write_fixed_extents(fitting, "threads", launch->threads);
        return true;
    }
    bool ok = header_write_extents(fitting, written->threads.expr ? "threads" : "grid", work, NULL);
    strbuf_printf(fitting->out, "    ktune_shape(launches, %d);\n", written->threads.expr != NULL);
    return ok;
}

/* The parts that depend on the problem are written as formulas, and the rest as one number. */
bool header_write_shared_memory(struct fitting *fitting, const struct described_launch *launch)
{
    const struct binding *binding = &fitting->launches->binding;
    uint64_t fixed = 0, dynamic = launch->shared_memory;
    bool ok = true;
    for (size_t k = 0; ok && k < launch->written->arguments.count; k++) {
        size_t index = launch->written->arguments.items[k];
        const struct spec_argument *argument = &fitting->spec->arguments[index];
        const struct bound_argument *bound = &binding->arguments[index];
        if (argument->kind != ARGUMENT_LOCAL)
            continue;
        dynamic -= bound->size;
        if (!fitting_varies(fitting, &argument->size)) {
            fixed += bound->size;
            continue;
        }
        size_t count;
        const struct expr *const *items = expr_items(
            &fitting->arena, fitting_specialize(fitting, &fitting->launched, argument->size.expr),
            &count);
        strbuf_printf(fitting->out, "    launches->shared_memory += %zu", bound->type.size);
        for (size_t at = 0; ok && at < count; at++)
            ok = fitting_write_number(fitting, " * ktune_count(&bad, ", items[at], ", 0)");
        strbuf_puts(fitting->out, ";\n");
    }
    if (fitting_varies(fitting, &launch->kernel->shared_memory))
        ok = ok &&
             fitting_write_formula(fitting, "    launches->shared_memory += ktune_count(&bad, ",
                                   &launch->kernel->shared_memory, ", 0);\n");
    else
        fixed += dynamic;
    if (fixed)
        strbuf_printf(fitting->out, "    launches->shared_memory += %" PRIu64 ";\n", fixed);
    return ok;
}

/* In pieces, because a C99 compiler may refuse a string of more than 4095 bytes. */
static void write_text(struct fitting *fitting, const char *text, size_t length)
{
    enum { PIECE = 4000 };
    for (size_t done = 0; done < length; done += PIECE) {
        strbuf_puts(fitting->out, "    ktune_append(launches, ");
        c_string(fitting->out, arena_strndup(&fitting->arena, text + done,
                                             length - done < PIECE ? length - done : PIECE));
        strbuf_puts(fitting->out, ");\n");
    }
}

/*
 * A whole number is written as an integer unless a name that it uses is real, as in
 * whole_as_integers(). Where that depends on the problem, the generated code tests it.
 */
static bool write_macro_value(struct fitting *fitting, const struct formula *formula)
{
    const struct spec *spec = fitting->spec;
    const struct name_view *view = &fitting->launched;
    struct value *fixed =
        arena_copy(&fitting->arena, view->slots, spec->scope.count * sizeof *fixed);
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (fitting->varying[slot])
            fixed[slot] = (struct value){0};
    if (whole_stays_real(&fitting->arena, spec, formula, fixed))
        return fitting_write_formula(fitting, "    ktune_append_number(launches, ", formula,
                                     ");\n");

    const bool *used = binding_uses(&fitting->arena, spec, formula);
    bool ok = fitting_write_formula(fitting, "    {\n        const ktune_number number = ", formula,
                                    ";\n        ktune_append_number(launches, ");
    for (size_t slot = 0; ok && slot < spec->scope.count; slot++) {
        if (!used[slot] || !view->writer.slots[slot])
            continue;
        struct error error;
        const struct expr *name =
            expr_parse(&fitting->arena, spec->scope.names[slot].name, &spec->scope, NULL, &error);
        ok = name && fitting_write_number(fitting, "", fitting_specialize(fitting, view, name),
                                          ".is_real ? number : ");
    }
    strbuf_puts(fitting->out, "ktune_whole(number));\n    }\n");
    return ok;
}

static bool write_macros(struct fitting *fitting, const struct described_launch *launch)
{
    const char *pending = launch->program->defines;
    bool ok = true;
    for (const char *line = pending; ok && *line; line += strcspn(line, "\n") + 1) {
        const char *name = line + strlen("#define ");
        size_t length = identifier_length(name);
        for (size_t k = 0; ok && k < launch->kernel->define_count; k++) {
            const struct spec_named *define = &launch->kernel->defines[k];
            if (strlen(define->name) != length || strncmp(define->name, name, length) != 0 ||
                !fitting_varies(fitting, &define->formula))
                continue;
            write_text(fitting, pending, (size_t)(name + length + 1 - pending));
            ok = write_macro_value(fitting, &define->formula);
            pending = line + strcspn(line, "\n");
        }
    }
    write_text(fitting, pending, strlen(pending));
    return ok;
}

static bool write_constants(struct fitting *fitting, const struct described_launch *launch)
{
    bool ok = true;
    for (size_t k = 0; ok && k < launch->constant_count; k++) {
        const struct launch_constant *constant = &launch->constants[k];
        strbuf_printf(fitting->out, "    ktune_specialize(launches, %" PRIu32 ", ", constant->id);
        if (!constant->formula)
            strbuf_printf(fitting->out, "ktune_int((long long)launches->block[%d]));\n",
                          constant->axis);
        else if (fitting_varies(fitting, constant->formula))
            ok = fitting_write_formula(fitting, "", constant->formula, ");\n");
        else
            ok = fitting_write_number(fitting, "", expr_constant(&fitting->arena, constant->value),
                                      ");\n");
    }
    if (fitting_varies(fitting, &launch->kernel->subgroup_size))
        return ok && fitting_write_formula(
                         fitting, "    launches->subgroup_size = (unsigned)ktune_count(&bad, ",
                         &launch->kernel->subgroup_size, ", 0);\n");
    if (launch->subgroup_size)
        strbuf_printf(fitting->out, "    launches->subgroup_size = %u;\n", launch->subgroup_size);
    return ok;
}

/* The entry, options and arch are fixed text in the header, so they cannot follow the problem. */
static bool has_varying_text(struct fitting *fitting, const struct described_launch *launch)
{
    const struct spec *spec = fitting->spec;
    const struct spec_kernel *kernel = launch->kernel;
    const bool *used =
        builds_text_uses(&fitting->arena, spec, kernel, fitting->launches->binding.backend);
    return binding_share_a_slot(spec, used, fitting->varying) ||
           fitting_varies(fitting, &kernel->cooperative);
}

bool header_write_launch(struct fitting *fitting, const struct described_launch *launch)
{
    const char *const texts[] = {launch->kernel->name, launch->entry,
                                 launch_options(&fitting->arena, launch), launch->program->arch};
    strbuf_puts(fitting->out, launch > fitting->launches->items
                                  ? "    ktune_begin_launch(++launches"
                                  : "    ktune_begin_launch(launches");
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        strbuf_puts(fitting->out, ", ");
        c_string(fitting->out, texts[k]);
    }
    strbuf_puts(fitting->out,
                launch->cooperative ? ");\n    launches->cooperative = 1;\n" : ");\n");
    return !has_varying_text(fitting, launch) && write_geometry(fitting, launch) &&
           header_write_shared_memory(fitting, launch) && write_macros(fitting, launch) &&
           write_constants(fitting, launch);
}
