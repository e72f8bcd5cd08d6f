#include "device/vulkan/push.h"

#include <string.h>

/* The push-constant block as it fills. An argument takes as many fields as it has numbers. */
struct packing {
    const struct vulkan_kernel *kernel;
    size_t next;
    char *bytes;
};

static size_t field_size(const struct shader_field *field)
{
    return number_info(field->number)->size;
}

static bool refuse_extra(const struct packing *packing, const struct launch_argument *argument,
                         struct error *error)
{
    return error_set(error, ERROR_REFUSED, "the push constants of %s have no room for argument %s",
                     packing->kernel->base.name, argument->name);
}

/* Signed and unsigned fit each other. Reals must be of one type: half is as wide as bfloat16. */
static bool number_fits(enum number given, enum number declared)
{
    if (number_is_real(given) || number_is_real(declared))
        return given == declared;
    return number_info(given)->size == number_info(declared)->size;
}

static bool pack_lanes(struct packing *packing, const struct launch_argument *argument,
                       struct error *error)
{
    const struct shader_scalars *scalars = &packing->kernel->scalars;
    for (size_t k = 0; k < argument->type->lane_count; k++) {
        if (packing->next == scalars->count)
            return refuse_extra(packing, argument, error);
        const struct lane *lane = &argument->type->lanes[k];
        const struct shader_field *field = &scalars->fields[packing->next++];
        if (!number_fits(lane->number, field->number))
            return error_set(error, ERROR_REFUSED,
                             "argument %s gives %s, but push constant %s of %s takes %s",
                             argument->name, number_info(lane->number)->name, field->name,
                             packing->kernel->base.name, number_info(field->number)->name);
        memcpy(packing->bytes + field->offset, (const char *)argument->bytes + lane->offset,
               field_size(field));
    }
    return true;
}

static bool has_pointer_between(const struct shader_scalars *scalars,
                                const struct shader_field *first, const struct shader_field *last)
{
    for (size_t k = 0; k < scalars->pointer_count; k++)
        if (scalars->pointers[k].offset > first->offset &&
            scalars->pointers[k].offset < last->offset)
            return true;
    return false;
}

/* Bytes of no stated type are laid out as the shader has them, and end with a field or padding. */
static bool pack_bytes(struct packing *packing, const struct launch_argument *argument,
                       struct error *error)
{
    const struct shader_scalars *scalars = &packing->kernel->scalars;
    if (packing->next == scalars->count)
        return refuse_extra(packing, argument, error);
    const struct shader_field *first = &scalars->fields[packing->next];
    size_t used = 0, widest = 0;
    for (; packing->next < scalars->count; packing->next++) {
        const struct shader_field *field = &scalars->fields[packing->next];
        size_t size = field_size(field);
        if (field->offset < first->offset || has_pointer_between(scalars, first, field) ||
            field->offset - first->offset + size > argument->size)
            break;
        used = field->offset - first->offset + size;
        widest = size > widest ? size : widest;
    }
    if (!widest || argument->size - used >= widest || argument->size % widest)
        return error_set(error, ERROR_REFUSED,
                         "argument %s has %zu bytes, which do not fit push constant %s of %s",
                         argument->name, argument->size, first->name, packing->kernel->base.name);
    memcpy(packing->bytes + first->offset, argument->bytes, used);
    return true;
}

static void put_address(char *to, struct view view)
{
    VkDeviceAddress address = view.buffer ? view.buffer->address + view.offset : 0;
    memcpy(to, &address, sizeof address);
}

/* For a shader that makes its own reference from a uint64_t or a uvec2. */
static bool pack_address(struct packing *packing, const struct launch_argument *argument,
                         struct error *error)
{
    const struct shader_scalars *scalars = &packing->kernel->scalars;
    if (packing->next == scalars->count)
        return refuse_extra(packing, argument, error);
    const struct shader_field *field = &scalars->fields[packing->next++];
    bool is_pair = field->number == NUMBER_UINT32 && packing->next < scalars->count &&
                   field[1].name == field->name && field[1].number == NUMBER_UINT32 &&
                   field[1].offset == field->offset + sizeof(uint32_t);
    if (!is_pair && !number_fits(NUMBER_UINT64, field->number))
        return error_set(error, ERROR_REFUSED,
                         "argument %s has no binding and so gives its address, but push constant "
                         "%s of %s takes %s",
                         argument->name, field->name, packing->kernel->base.name,
                         number_info(field->number)->name);
    packing->next += is_pair;
    put_address(packing->bytes + field->offset, argument->view);
    return true;
}

static bool pack_pointer(const struct shader_pointer *pointer,
                         const struct launch_argument *argument, char *bytes, struct error *error)
{
    put_address(bytes + pointer->offset, argument->view);
    if (!argument->type || argument->is_reinterpreted || !argument->view.buffer)
        return true;
    struct strbuf instead = {0};
    strbuf_printf(&instead, "block %s, to which push constant %s refers, ", pointer->target.name,
                  pointer->name);
    bool fits =
        block_takes_buffer(&pointer->target, argument->type, argument->view.size, &instead) ||
        launch_refuse_elements(argument, strbuf_text(&instead), error);
    strbuf_release(&instead);
    return fits;
}

bool vulkan_push_fill(const struct launch *launch, size_t first_unbound, char *bytes,
                      struct error *error)
{
    struct packing packing = {(const struct vulkan_kernel *)launch->kernel, 0, bytes};
    const struct shader_scalars *scalars = &packing.kernel->scalars;
    size_t pointers = 0;
    bool fits = true;
    for (size_t k = 0; fits && k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (argument->kind == LAUNCH_SCALAR)
            fits = (argument->type ? pack_lanes : pack_bytes)(&packing, argument, error);
        else if (argument->kind == LAUNCH_BUFFER && k >= first_unbound)
            fits = pointers < scalars->pointer_count
                       ? pack_pointer(&scalars->pointers[pointers++], argument, bytes, error)
                       : pack_address(&packing, argument, error);
    }
    if (fits && pointers < scalars->pointer_count)
        return error_set(error, ERROR_REFUSED,
                         "no buffer argument is left for push constant %s of %s",
                         scalars->pointers[pointers].name, launch->kernel->name);
    if (fits && packing.next < scalars->count)
        return error_set(error, ERROR_REFUSED,
                         "no scalar argument is left for push constant %s of %s",
                         scalars->fields[packing.next].name, launch->kernel->name);
    return fits;
}
