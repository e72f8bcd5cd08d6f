/* What `ktune pick` found: the configuration, where it comes from, and its launches. */
#include <inttypes.h>

#include "output/text/format.h"
#include "output/text/text.h"

static const char *const ORIGINS[] = {
    [MATCH_NONE] = "no device like this one has any that fits, so this is the safest",
    [MATCH_VENDOR] = "from a device of this vendor",
    [MATCH_ARCH] = "from a device of this architecture",
    [MATCH_NEAREST_PROBLEM] = "from the nearest problem on this device",
    [MATCH_EXACT] = "the winner of this problem on this device",
};

static void write_extents(struct strbuf *out, const char *name, const uint64_t extents[3])
{
    strbuf_printf(out, "  %s %" PRIu64 "x%" PRIu64 "x%" PRIu64, name, extents[0], extents[1],
                  extents[2]);
}

static void write_geometry(struct strbuf *out, const struct described_launch *launch)
{
    const struct spec_launch *written = launch->written;
    if (written->block.expr)
        write_extents(out, "block", launch->block);
    if (written->block.expr || written->grid.expr)
        write_extents(out, "grid", launch->grid);
    else if (written->threads.expr)
        write_extents(out, "threads", launch->threads);
}

/* Each fact that the launch has starts a line of its own. */
static void write_facts(struct strbuf *out, const struct described_launch *launch)
{
    const struct program *program = launch->program;
    struct config *macros = launch_macro_values(launch);
    strbuf_puts(out, macros->count ? "\n    defines: " : "");
    format_config(out, macros);
    config_release(macros);
    for (size_t k = 0; k < program->option_count; k++) {
        strbuf_puts(out, k ? " " : "\n    options: ");
        format_text(out, program->options[k]);
    }
    if (launch->shared_memory)
        strbuf_printf(out, "\n    shared_memory: %" PRIu64, launch->shared_memory);
    strbuf_puts(out, *program->arch ? "\n    arch: " : "");
    format_text(out, program->arch);
    strbuf_puts(out, launch->cooperative ? "\n    cooperative: true" : "");
    for (size_t k = 0; k < launch->constant_count; k++) {
        strbuf_printf(out, "%s%" PRIu32 "=",
                      k ? " " : "\n    specialization: ", launch->constants[k].id);
        format_value(out, launch->constants[k].value);
    }
    if (launch->subgroup_size)
        strbuf_printf(out, "\n    subgroup_size: %u", launch->subgroup_size);
}

void text_pick(const struct pick_report *pick, struct output *output)
{
    struct strbuf *out = output->text;
    format_heading_and_config(out, &pick->heading, pick->row->config);
    strbuf_puts(out, ORIGINS[pick->match]);
    if (pick->match != MATCH_EXACT) {
        strbuf_puts(out, ": ");
        format_heading(out, &pick->tuned_for);
    }
    for (size_t k = 0; k < pick->launches.count; k++) {
        const struct described_launch *launch = &pick->launches.items[k];
        strbuf_puts(out, "\n  launch ");
        format_text(out, launch->entry);
        if (launch->has_geometry)
            write_geometry(out, launch);
        write_facts(out, launch);
    }
    strbuf_putc(out, '\n');
}
