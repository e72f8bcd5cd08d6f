/* The layout is a JSON description, a NUL, the code, and what is prebuilt. */
#include "device/package.h"

#include <stdlib.h>
#include <string.h>

static json_t *parameter_to_json(const struct kernel_parameter *parameter)
{
    return json_pack("[i, s?, s?, I, i, b, b]", (int)parameter->kind, parameter->name,
                     parameter->type_name, (json_int_t)element_to_code(parameter->element),
                     (int)parameter->dimensions, parameter->is_read_only, parameter->is_fetched);
}

static json_t *entry_to_json(const struct package_entry *entry)
{
    const struct kernel *kernel = &entry->kernel;
    json_t *parameters = json_array();
    for (size_t k = 0; k < kernel->parameter_count; k++)
        json_array_append_new(parameters, parameter_to_json(&kernel->parameters[k]));
    return json_pack("[s, s, I, I, b, o]", kernel->name, entry->link_name,
                     (json_int_t)kernel->registers, (json_int_t)kernel->spills,
                     kernel->signature_known, parameters);
}

void package_write(const struct package *package, struct strbuf *binary)
{
    json_t *entries = json_array(), *symbols = json_array();
    for (size_t k = 0; k < package->entry_count; k++)
        json_array_append_new(entries, entry_to_json(&package->entries[k]));
    for (size_t k = 0; k < package->symbol_count; k++)
        json_array_append_new(
            symbols, json_pack("[s, s]", package->symbols[k].name, package->symbols[k].link_name));
    json_t *json = json_pack("[o, o, s?, I, I]", entries, symbols, package->options,
                             (json_int_t)package->code_size, (json_int_t)package->prebuilt_size);
    char *text = json_dumps(json, JSON_COMPACT);
    strbuf_puts(binary, text ? text : "");
    strbuf_putc(binary, '\0');
    strbuf_add(binary, package->code, package->code_size);
    if (package->prebuilt_size)
        strbuf_add(binary, package->prebuilt, package->prebuilt_size);
    free(text);
    json_decref(json);
}

static const char *text_at(struct arena *arena, const json_t *array, size_t index)
{
    const char *text = json_string_value(json_array_get(array, index));
    return text ? arena_strdup(arena, text) : NULL;
}

static int64_t integer_at(const json_t *array, size_t index)
{
    return json_integer_value(json_array_get(array, index));
}

static bool entry_from_json(struct arena *arena, const json_t *json, struct package_entry *entry)
{
    const json_t *list = json_array_get(json, 5);
    size_t count = json_array_size(list);
    struct kernel_parameter *parameters = arena_alloc(arena, count, sizeof *parameters);
    for (size_t k = 0; k < count; k++) {
        const json_t *item = json_array_get(list, k);
        uint64_t kind = (uint64_t)integer_at(item, 0);
        if (kind > PARAMETER_SAMPLER)
            return false;
        parameters[k] = (struct kernel_parameter){
            .kind = (enum parameter_kind)kind,
            .name = text_at(arena, item, 1),
            .type_name = text_at(arena, item, 2),
            .element = element_from_code((uint64_t)integer_at(item, 3)),
            .dimensions = (unsigned)integer_at(item, 4),
            .is_read_only = json_is_true(json_array_get(item, 5)),
            .is_fetched = json_is_true(json_array_get(item, 6)),
        };
    }
    entry->kernel = (struct kernel){
        .name = text_at(arena, json, 0),
        .registers = integer_at(json, 2),
        .spills = integer_at(json, 3),
        .signature_known = json_is_true(json_array_get(json, 4)),
        .parameters = parameters,
        .parameter_count = count,
    };
    entry->link_name = text_at(arena, json, 1);
    return entry->kernel.name && entry->link_name;
}

static bool package_from_json(struct arena *arena, const json_t *json, struct package *package)
{
    const json_t *entries = json_array_get(json, 0), *symbols = json_array_get(json, 1);
    package->entry_count = json_array_size(entries);
    package->entries = arena_alloc(arena, package->entry_count, sizeof *package->entries);
    for (size_t k = 0; k < package->entry_count; k++)
        if (!entry_from_json(arena, json_array_get(entries, k), &package->entries[k]))
            return false;
    package->symbol_count = json_array_size(symbols);
    package->symbols = arena_alloc(arena, package->symbol_count, sizeof *package->symbols);
    for (size_t k = 0; k < package->symbol_count; k++) {
        struct package_symbol *symbol = &package->symbols[k];
        symbol->name = text_at(arena, json_array_get(symbols, k), 0);
        symbol->link_name = text_at(arena, json_array_get(symbols, k), 1);
        if (!symbol->name || !symbol->link_name)
            return false;
    }
    package->options = text_at(arena, json, 2);
    package->code_size = (size_t)integer_at(json, 3);
    package->prebuilt_size = (size_t)integer_at(json, 4);
    return package->code_size > 0;
}

bool package_read(struct arena *arena, const void *binary, size_t size, struct package *package,
                  struct error *error)
{
    const char *text = binary;
    size_t length = strnlen(text, size);
    json_t *json = length < size ? json_loadb(text, length, 0, NULL) : NULL;
    bool whole = json && package_from_json(arena, json, package) &&
                 package->code_size < size - length &&
                 package->prebuilt_size == size - length - 1 - package->code_size;
    json_decref(json);
    if (!whole)
        return error_set(error, ERROR_REFUSED, "the compiled program is damaged");
    package->code = arena_copy(arena, text + length + 1, package->code_size);
    package->prebuilt =
        arena_copy(arena, text + length + 1 + package->code_size, package->prebuilt_size);
    return true;
}

bool package_find_entry(const struct package *package, const char *name, size_t *index,
                        struct error *error)
{
    for (*index = 0; *index < package->entry_count; ++*index)
        if (strcmp(package->entries[*index].kernel.name, name) == 0)
            return true;
    return error_set(error, ERROR_REFUSED, "the program has no kernel named %s", name);
}
