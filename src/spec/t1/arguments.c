/* The Arguments of a KernelSpecification. */
#include "base/data/type.h"
#include "spec/t1/translator.h"

enum memory_type { T1_SCALAR, T1_VECTOR, T1_LOCAL, T1_SYMBOL };

/* One argument while it is translated. */
struct draft {
    const struct node *object;
    struct node *map;
    struct node *element_bytes; /* of a custom type, which becomes so many bytes; else NULL */
    struct target target;
};

bool t1_fill(struct translator *t1, const struct node *object, enum t1_fill *kind,
             struct node **source)
{
    static const char *const KINDS[] = {[T1_CONSTANT] = "Constant",
                                        [T1_RANDOM] = "Random",
                                        [T1_GENERATOR] = "Generator",
                                        [T1_BINARY_RAW] = "BinaryRaw"};
    const struct node *written = node_get(object, "FillType");
    if (written && (node_is_text(written, "Script") || node_is_text(written, "BinaryHDF")))
        return refuse(t1, written,
                      "ktune does not support '%s'; save the data as raw bytes or .npy, and use "
                      "BinaryRaw",
                      written->text);
    int choice = T1_CONSTANT;
    if (!field_choice(t1, object, "FillType", KINDS, COUNT_OF(KINDS), &choice))
        return false;
    *kind = choice;
    *source = NULL;
    return *kind == T1_RANDOM ||
           field_required(t1, object, *kind == T1_CONSTANT ? "FillValue" : "DataSource",
                          NODE_SCALAR, source);
}

static bool translate_type(struct translator *t1, struct draft *draft)
{
    struct node *written;
    if (!field_required(t1, draft->object, "Type", NODE_SCALAR, &written))
        return false;
    bool is_custom = node_is_text(written, "custom");
    if (is_custom &&
        !field_required(t1, draft->object, "TypeSize", NODE_SCALAR, &draft->element_bytes))
        return false;
    /* As in OpenCL, T1's float16 is a vector; a spec's is NumPy's name for half. */
    const char *name = node_is_text(written, "float16") ? "floatx16" : written->text;
    struct type type;
    if (!type_from_name(t1->arena, is_custom ? "uint8" : name, LAYOUT_PADDED, &type, t1->error)) {
        place_locate(written->place, t1->error);
        return false;
    }
    const struct node *bytes = node_get(draft->object, "TypeSize");
    if (bytes && node_is_text(bytes, arena_printf(t1->arena, "%zu", type.size)))
        field_take(t1, draft->object, "TypeSize");
    draft->target.is_real = number_is_real(type.lanes[0].number);
    emit_entry(t1, draft->map, "type", emit_text(t1, written, "'%s'", is_custom ? "uint8" : name));
    return true;
}

static bool translate_size(struct translator *t1, const struct draft *draft, const char *key)
{
    struct node *size;
    if (!field_required(t1, draft->object, "Size", NODE_SCALAR, &size))
        return false;
    size = t1_size(t1, size);
    if (draft->element_bytes)
        size = emit_text(t1, size, "(%s) * (%s)", size->text, draft->element_bytes->text);
    emit_entry(t1, draft->map, key, size);
    return true;
}

/* Kernel Tuner draws reals from the standard normal distribution, and KTT from 0 to FillValue. */
static bool translate_random(struct translator *t1, const struct draft *draft)
{
    const struct node *origin = node_get(draft->object, "FillType");
    bool is_normal = t1->is_for_kernel_tuner && draft->target.is_real;
    struct node *limit = is_normal ? NULL : field_take(t1, draft->object, "FillValue");
    double number = 1;
    if (limit && !field_number(t1, limit, &number))
        return false;
    const char *end = limit ? limit->text : draft->target.is_real ? "1" : "100";
    if (number == 0)
        emit_entry(t1, draft->map, "fill", limit);
    else
        emit_entry(t1, emit_child(t1, draft->map, "fill", NODE_MAP, origin),
                   is_normal ? "normal" : "random",
                   emit_text(t1, origin, number < 0 ? "[%s, 0]" : "[0, %s]", end));
    return true;
}

static bool translate_contents(struct translator *t1, const struct draft *draft)
{
    enum t1_fill kind;
    struct node *source;
    if (!node_get(draft->object, "FillType") && !node_get(draft->object, "FillValue")) {
        emit_entry(t1, draft->map, "fill", emit_text(t1, draft->object, "0"));
        return true;
    }
    if (!t1_fill(t1, draft->object, &kind, &source))
        return false;
    if (kind == T1_RANDOM)
        return translate_random(t1, draft);
    if (kind == T1_BINARY_RAW)
        emit_entry(t1, emit_child(t1, draft->map, "fill", NODE_MAP, source), "file", source);
    else
        emit_entry(t1, draft->map, "fill", source);
    return true;
}

static bool translate_buffer(struct translator *t1, struct draft *draft)
{
    static const char *const WRITTEN[] = {"ReadOnly", "WriteOnly", "ReadWrite"};
    static const char *const ACCESS[] = {"read", "write", "read_write"};
    const struct node *output = field_take(t1, draft->object, "Output");
    int access = -1;
    double is_output = 0;
    if (!translate_size(t1, draft, "size") || !translate_contents(t1, draft) ||
        !field_choice(t1, draft->object, "AccessType", WRITTEN, COUNT_OF(WRITTEN), &access) ||
        (output && !field_number(t1, output, &is_output)))
        return false;
    if (access >= 0)
        emit_entry(t1, draft->map, "access", emit_text(t1, draft->object, "%s", ACCESS[access]));
    draft->target.is_buffer = true;
    draft->target.is_output = is_output != 0 && access != 0;
    return true;
}

static bool translate_scalar(struct translator *t1, const struct draft *draft)
{
    enum t1_fill kind;
    struct node *value;
    if (draft->element_bytes)
        return refuse(t1, node_get(draft->object, "Type"), "a scalar cannot have a custom type");
    if (!t1_fill(t1, draft->object, &kind, &value))
        return false;
    if (kind != T1_CONSTANT)
        return refuse(t1, node_get(draft->object, "FillType"), "a scalar must be Constant");
    const struct node *access = node_get(draft->object, "AccessType");
    if (access && node_is_text(access, "ReadOnly"))
        field_take(t1, draft->object, "AccessType");
    emit_entry(t1, draft->map, "value", value);
    return true;
}

/*
 * Only CUDA has symbols; elsewhere they are ordinary arguments. KTT's Symbol is not passed to the
 * kernel as well, and Kernel Tuner's constant MemType is.
 */
static bool place_argument(struct translator *t1, const struct draft *draft, enum memory_type type)
{
    const struct node *memory = node_get(draft->object, "MemType");
    bool is_constant = type != T1_LOCAL && memory && node_is_text(memory, "Constant") &&
                       field_take(t1, draft->object, "MemType");
    if (is_constant && draft->target.is_buffer)
        emit_entry(t1, draft->map, "memory", emit_text(t1, memory, "constant"));
    bool is_symbol =
        (t1->backend->features & FEATURE_SYMBOLS) && (type == T1_SYMBOL || is_constant);
    struct node *symbol;
    if (is_symbol && !field_required(t1, draft->object, "Name", NODE_SCALAR, &symbol))
        return false;
    if (is_symbol)
        emit_entry(t1, draft->map, "symbol", symbol);
    if (!is_symbol || type != T1_SYMBOL)
        node_append(t1->arena, t1->passed, draft->target.name);
    return true;
}

static bool translate_argument(struct translator *t1, const struct node *object)
{
    static const char *const TYPES[] = {[T1_SCALAR] = "Scalar",
                                        [T1_VECTOR] = "Vector",
                                        [T1_LOCAL] = "Local",
                                        [T1_SYMBOL] = "Symbol"};
    struct draft draft = {.object = object, .map = node_new(t1->arena, NODE_MAP, object->place)};
    struct node *name, *memory;
    int type = T1_SCALAR;
    if (!field_optional(t1, object, "Name", NODE_SCALAR, &name) ||
        !field_required(t1, object, "MemoryType", NODE_SCALAR, &memory) ||
        !field_choice(t1, object, "MemoryType", TYPES, COUNT_OF(TYPES), &type) ||
        !translate_type(t1, &draft))
        return false;
    bool is_buffer = type == T1_VECTOR || (type == T1_SYMBOL && node_get(object, "Size"));
    if (!(is_buffer          ? translate_buffer(t1, &draft)
          : type == T1_LOCAL ? translate_size(t1, &draft, "local")
                             : translate_scalar(t1, &draft)))
        return false;
    draft.target.written = name ? name->text : NULL;
    draft.target.name =
        name ? emit_name(t1, name, name->text)
             : emit_name(t1, object, arena_printf(t1->arena, "argument_%zu", t1->target_count + 1));
    node_put(t1->arena, t1->arguments, draft.target.name, draft.map);
    ARENA_PUSH(t1->arena, t1->targets, t1->target_count, draft.target);
    return place_argument(t1, &draft, type);
}

bool t1_arguments(struct translator *t1, const struct node *kernel)
{
    struct node *arguments;
    if (!field_objects(t1, kernel, "Arguments", &arguments))
        return false;
    for (size_t k = 0; k < arguments->count; k++)
        if (!translate_argument(t1, arguments->items[k]))
            return false;
    return true;
}
