#include "measure/plan/launch_choices.h"

#include <stdlib.h>

#include "spec/device_values.h"

/* No back end's binary starts so. A JSON object and a NUL follow. */
static const char MARK[] = "ktune.choices ";

static const json_t *given(const json_t *answer, const char *key)
{
    const json_t *value = json_object_get(answer, key);
    return json_is_null(value) ? NULL : value;
}

static bool is_count(const json_t *value, json_int_t least)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= INT32_MAX;
}

static bool read_block(const json_t *block, struct launch_choices *choices)
{
    size_t count = json_is_array(block) ? json_array_size(block) : 1;
    for (size_t k = 0; k < count; k++) {
        const json_t *extent = json_is_array(block) ? json_array_get(block, k) : block;
        if (k >= COUNT_OF(choices->block) || !is_count(extent, 1))
            return false;
        choices->block[choices->dimensions++] = (uint64_t)json_integer_value(extent);
    }
    return count;
}

bool launch_choices_read(const json_t *answer, struct launch_choices *choices, struct error *error)
{
    const json_t *entry = given(answer, "entry"), *block = given(answer, "block"),
                 *bytes = given(answer, "shared_memory");
    *choices = (struct launch_choices){json_string_value(entry),
                                       .shared_memory = bytes ? json_integer_value(bytes) : -1};
    if (entry && !(choices->entry && *choices->entry))
        return error_set(error, ERROR_REFUSED, "\"entry\" must be a name");
    if (block && !read_block(block, choices))
        return error_set(error, ERROR_REFUSED,
                         "\"block\" must be a positive integer, or a list of one to three");
    return !bytes || is_count(bytes, 0) ||
           error_set(error, ERROR_REFUSED,
                     "\"shared_memory\" must be an integer from 0 to 2^31 - 1");
}

json_t *launch_choices_extract(const json_t *answer)
{
    json_t *choices = json_object();
    for (const char *const *key = WORDS("entry", "block", "shared_memory"); *key; key++)
        if (given(answer, *key))
            json_object_set_new(choices, *key, json_deep_copy(given(answer, *key)));
    return choices;
}

void launch_choices_attach(const json_t *choices, struct strbuf *binary)
{
    if (!json_object_size(choices))
        return;
    struct strbuf whole = {0};
    char *text = json_dumps(choices, JSON_COMPACT);
    strbuf_printf(&whole, "%s%s%c", MARK, text, '\0');
    strbuf_add(&whole, binary->data, binary->length);
    free(text);
    strbuf_release(binary);
    *binary = whole;
}

json_t *launch_choices_detach(const void **binary, size_t *size)
{
    const char *text = *binary;
    if (*size < sizeof MARK || memcmp(text, MARK, strlen(MARK)) != 0 || !memchr(text, 0, *size))
        return NULL;
    *binary = text + strlen(text) + 1;
    *size -= strlen(text) + 1;
    return json_loads(text + strlen(MARK), 0, NULL);
}

const struct spec_launch *launch_choices_apply(struct arena *arena,
                                               const struct launch_choices *choices,
                                               const struct spec_launch *written)
{
    if (!choices->dimensions)
        return written;
    struct value *extents = arena_alloc(arena, choices->dimensions, sizeof *extents);
    for (unsigned k = 0; k < choices->dimensions; k++)
        extents[k] = value_int((int64_t)choices->block[k]);
    struct spec_launch *chosen = arena_copy(arena, written, sizeof *written);
    chosen->block = written->threads.expr ? written->threads : written->grid; /* for its place */
    chosen->block.expr = expr_constant(arena, value_list(arena, extents, choices->dimensions));
    return chosen;
}

static json_t *describe_device(struct arena *arena, const struct spec *spec,
                               const struct device_info *device)
{
    struct value *slots = arena_alloc(arena, spec->scope.count, sizeof *slots);
    json_t *values = json_object();
    if (device)
        device_values_bind(arena, spec, device, slots);
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (slots[slot].kind != VALUE_UNSET)
            json_object_set_new(values, spec->scope.names[slot].name + strlen("device."),
                                value_to_json(slots[slot]));
    return values;
}

const char *generator_question(struct arena *arena, const struct binding *binding,
                               const struct device_info *device)
{
    const struct spec *spec = binding->spec;
    json_t *config = json_object();
    for (size_t k = 0; k < spec->parameter_count; k++)
        json_object_set_new(config, spec->parameters[k].name,
                            value_to_json(binding->slots[spec->parameters[k].slot]));
    json_t *question =
        json_pack("{s:o, s:o, s:o}", "config", config, "problem", problem_to_json(binding->problem),
                  "device", describe_device(arena, spec, device));
    char *text = json_dumps(question, JSON_COMPACT);
    const char *kept = arena_strdup(arena, text ? text : "{}");
    free(text);
    json_decref(question);
    return kept;
}

static json_t *identify_question(const struct binding *binding, const struct device_info *device)
{
    struct arena arena = {0};
    char hex[HASH_HEX_SIZE];
    hash_to_hex(hash_of_text(generator_question(&arena, binding, device)), hex);
    arena_release(&arena);
    return json_string(hex);
}

void launch_choices_record(json_t *observed, const struct binding *binding, size_t kernel,
                           const json_t *choices)
{
    if (!json_object_get(observed, OBSERVED_CHOICES))
        json_object_set_new(observed, OBSERVED_CHOICES, json_object());
    json_t *record = launch_choices_extract(choices);
    json_object_set_new(record, CHOICES_ANSWER,
                        json_copy(json_object_get(choices, CHOICES_ANSWER)));
    json_object_set_new(record, "question", identify_question(binding, &binding->plan->device));
    json_object_set_new(json_object_get(observed, OBSERVED_CHOICES),
                        binding->spec->kernels[kernel].name, record);
}

const json_t *launch_choices_recall(const json_t *observed, const struct binding *binding,
                                    const struct device_info *device, size_t kernel)
{
    const json_t *record = json_object_get(json_object_get(observed, OBSERVED_CHOICES),
                                           binding->spec->kernels[kernel].name);
    json_auto_t *question = identify_question(binding, device);
    return json_equal(question, json_object_get(record, "question")) ? record : NULL;
}

json_t *launch_choices_answers(const json_t *observed)
{
    json_t *answers = json_object(), *records = json_object_get(observed, OBSERVED_CHOICES);
    for (void *at = json_object_iter(records); at; at = json_object_iter_next(records, at))
        json_object_set(answers, json_object_iter_key(at),
                        json_object_get(json_object_iter_value(at), CHOICES_ANSWER));
    return answers;
}
