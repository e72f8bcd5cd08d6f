#include "device/cuda/image_parameters.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"

struct scan {
    const char *parameter_prefix; /* each parameter's name is this, and its position */
    struct kernel_parameter *parameters;
    size_t count;
    struct table holders; /* from a register's name to the position of the parameter in it */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The operand at `text`, past any brackets before it. */
static const char *operand_start(const char *text)
{
    return text + strspn(text, " \t,[");
}

static struct hash operand_key(const char *text)
{
    text = operand_start(text);
    return hash_of(text, strcspn(text, " \t,;]"));
}

/* A parameter reaches a register by a load, and may be moved to others. */
static void follow_move(struct scan *scan, const char *operands)
{
    const char *comma = strchr(operands, ',');
    size_t position;
    if (!comma)
        return;
    const char *source = operand_start(comma);
    if (starts_with(source, scan->parameter_prefix))
        position = strtoul(source + strlen(scan->parameter_prefix), NULL, 10);
    else if (!table_get(&scan->holders, operand_key(source), &position))
        return;
    if (position < scan->count)
        table_put(&scan->holders, operand_key(operands), position);
}

/* As in `tex.2d.v4.f32.f32 {%f1, ...}, [%rd1, {%f5, %f6}]`. */
static void note_use(struct scan *scan, const char *opcode, const char *operands, bool is_texture)
{
    const char *bracket = strchr(operands, '[');
    size_t position;
    if (!bracket || !table_get(&scan->holders, operand_key(bracket), &position))
        return;
    struct kernel_parameter *parameter = &scan->parameters[position];
    /* A struct that holds an object is no image. */
    if (parameter->kind != PARAMETER_IMAGE &&
        (parameter->kind != PARAMETER_SCALAR || parameter->element.size != sizeof(uint64_t)))
        return;
    parameter->kind = PARAMETER_IMAGE;
    parameter->is_read_only = is_texture;
    parameter->dimensions = strstr(opcode, ".1d.")   ? 1
                            : strstr(opcode, ".2d.") ? 2
                            : strstr(opcode, ".3d.") ? 3
                                                     : 0;
    /* The last type is that of the coordinates, which only tex1Dfetch() gives as integers. */
    parameter->is_fetched =
        is_texture && parameter->dimensions == 1 && strcmp(strrchr(opcode, '.'), ".s32") == 0;
}

static void scan_line(struct scan *scan, char *line)
{
    line += strspn(line, " \t{");
    if (*line == '@') {
        line += strcspn(line, " \t");
        line += strspn(line, " \t");
    }
    char *operands = line + strcspn(line, " \t");
    if (!*operands)
        return;
    *operands++ = '\0';
    if (starts_with(line, "ld.param") || starts_with(line, "mov."))
        follow_move(scan, operands);
    else if (starts_with(line, "tex.") || starts_with(line, "tld4."))
        note_use(scan, line, operands, true);
    else if (starts_with(line, "suld.") || starts_with(line, "sust.") ||
             starts_with(line, "sured."))
        note_use(scan, line, operands, false);
}

void cuda_find_image_parameters(struct arena *arena, const char *ptx, const char *link_name,
                                struct kernel *kernel)
{
    const char *start = strstr(ptx, arena_printf(arena, ".entry %s(", link_name));
    if (!start || !kernel->parameter_count)
        return;
    const char *end = strstr(start + 1, ".entry "), *function = strstr(start, ".func ");
    if (function && (!end || function < end))
        end = function;
    char *body = arena_strndup(arena, start, end ? (size_t)(end - start) : strlen(start));
    struct scan scan = {
        .parameter_prefix = arena_printf(arena, "%s_param_", link_name),
        .parameters = arena_copy(arena, kernel->parameters,
                                 kernel->parameter_count * sizeof *kernel->parameters),
        .count = kernel->parameter_count,
    };
    for (char *rest = body, *line; (line = strsep(&rest, "\n"));)
        scan_line(&scan, line);
    table_release(&scan.holders);
    kernel->parameters = scan.parameters;
}
