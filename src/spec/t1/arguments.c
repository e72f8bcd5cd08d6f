/* The Arguments of a KernelSpecification. */
#include "base/data/type.h"
#include "spec/t1/translator.h"

enum memory_type { T1_SCALAR, T1_VECTOR, T1_LOCAL, T1_SYMBOL };

/* What CUDA has, and the least that OpenCL allows. */
enum { CONSTANT_BYTES = 64 << 10 };

/* One argument while it is translated. */
struct draft {
    const struct node *object;
    struct node *map;
    struct node *element_bytes; /* of a custom type, which becomes so many bytes; else NULL */
    size_t type_size;
    bool is_stand_in;
    struct target target;
};

static bool is_input(const struct node *object)
{
    return node_is_text(node_get(object, "MemoryType"), "Vector") &&
           node_is_text(node_get(object, "AccessType"), "ReadOnly");
}

/*
 * Files that were written to replay a recording may leave the data to a script, and give each input
 * as one random element. A kernel would read far past that. One such input among real ones is
 * meant.
 */
void t1_find_stand_ins(struct translator *t1, const struct node *arguments, const char *points)
{
    for (size_t k = 0; k < arguments->count; k++) {
        const struct node *object = arguments->items[k];
        if (is_input(object) && !(node_is_text(node_get(object, "Size"), "1") &&
                                  node_is_text(node_get(object, "FillType"), "Random")))
            return;
    }
    t1->stand_in_size = points;
}

enum t1_fill t1_fill(struct translator *t1, const struct node *object, struct node **source)
{
    static const char *const KINDS[] = {[T1_CONSTANT] = "Constant",
                                        [T1_RANDOM] = "Random",
                                        [T1_GENERATOR] = "Generator",
                                        [T1_BINARY_RAW] = "BinaryRaw"};
    const struct node *written = node_get(object, "FillType");
    if (node_is_text(written, "Script") || node_is_text(written, "BinaryHDF"))
        t1_refuse(t1, written,
                  "ktune does not support '%s'; save the data as raw bytes or .npy, and use "
                  "BinaryRaw",
                  written->text);
    enum t1_fill kind = field_choice(t1, object, "FillType", KINDS, COUNT_OF(KINDS), T1_CONSTANT);
    const char *field = kind == T1_CONSTANT ? "FillValue" : "DataSource";
    *source = kind == T1_RANDOM ? NULL : field_required(t1, object, field, NODE_SCALAR);
    return kind;
}

static void translate_type(struct translator *t1, struct draft *draft)
{
    const struct node *written = field_required(t1, draft->object, "Type", NODE_SCALAR);
    /* As in OpenCL, T1's float16 is a vector; a spec's is NumPy's name for half. */
    const char *name = node_is_text(written, "float16") ? "floatx16" : written->text;
    if (node_is_text(written, "custom")) {
        draft->element_bytes = field_required(t1, draft->object, "TypeSize", NODE_SCALAR);
        name = "uint8";
    }
    struct type type;
    if (!t1_check(t1, type_from_name(t1->arena, name, LAYOUT_PADDED, &type, t1->error) ||
                          place_fail(written->place, t1->error)))
        return;
    field_take_if(t1, draft->object, "TypeSize", arena_printf(t1->arena, "%zu", type.size));
    draft->type_size = type.size;
    draft->target.is_real = number_is_real(type.lanes[0].number);
    emit_entry(t1, draft->map, "type", emit_text(t1, written, "'%s'", name));
}

static struct node *size_stand_in(struct translator *t1, const struct draft *draft,
                                  const struct node *written)
{
    bool is_constant = node_is_text(node_get(draft->object, "MemType"), "Constant");
    field_warn(t1, written,
               "every input is one random element, so this Size is taken for a placeholder; the "
               "buffer gets %s",
               is_constant ? "the 64 KiB of constant memory"
                           : "an element for each point of ProblemSize");
    if (!is_constant)
        return emit_text(t1, written, "%s", t1->stand_in_size);
    return draft->element_bytes
               ? emit_text(t1, written, "%d // (%s)", CONSTANT_BYTES, draft->element_bytes->text)
               : emit_text(t1, written, "%d // %zu", CONSTANT_BYTES, draft->type_size);
}

static void translate_size(struct translator *t1, const struct draft *draft, const char *key)
{
    struct node *size = field_required(t1, draft->object, "Size", NODE_SCALAR);
    size = draft->is_stand_in ? size_stand_in(t1, draft, size) : t1_size(t1, size);
    if (draft->element_bytes) {
        size = emit_text(t1, size, "(%s) * (%s)", size->text, draft->element_bytes->text);
        struct node *any_type = emit_text(t1, size, "true");
        any_type->is_implied = true;
        emit_entry(t1, draft->map, "reinterpret", any_type);
    }
    emit_entry(t1, draft->map, key, size);
}

/*
 * Kernel Tuner draws reals from the standard normal distribution, and KTT from 0 to FillValue. A
 * stand-in gets the latter, as its kernel may compute indices from it.
 */
static void translate_random(struct translator *t1, const struct draft *draft)
{
    const struct node *origin = node_get(draft->object, "FillType");
    bool is_normal = t1->is_for_kernel_tuner && draft->target.is_real && !draft->is_stand_in;
    struct node *limit = is_normal ? NULL : field_take(t1, draft->object, "FillValue");
    double number = limit ? field_number(t1, limit) : 1;
    const char *end = limit ? limit->text : draft->target.is_real ? "1" : "100";
    if (number == 0)
        emit_entry(t1, draft->map, "fill", limit);
    else
        emit_entry(t1, emit_child(t1, draft->map, "fill", NODE_MAP, origin),
                   is_normal ? "normal" : "random",
                   emit_text(t1, origin, number < 0 ? "[%s, 0]" : "[0, %s]", end));
}

static void translate_contents(struct translator *t1, const struct draft *draft)
{
    struct node *source = emit_text(t1, draft->object, "0");
    bool is_given = node_get(draft->object, "FillType") || node_get(draft->object, "FillValue");
    enum t1_fill kind = is_given ? t1_fill(t1, draft->object, &source) : T1_CONSTANT;
    if (kind == T1_RANDOM)
        translate_random(t1, draft);
    else if (kind == T1_BINARY_RAW)
        emit_entry(t1, emit_child(t1, draft->map, "fill", NODE_MAP, source), "file", source);
    else
        emit_entry(t1, draft->map, "fill", source);
}

static void translate_buffer(struct translator *t1, struct draft *draft)
{
    static const char *const WRITTEN[] = {"ReadOnly", "WriteOnly", "ReadWrite"};
    static const char *const ACCESS[] = {"read", "write", "read_write"};
    const struct node *output = field_take(t1, draft->object, "Output");
    translate_size(t1, draft, "size");
    translate_contents(t1, draft);
    int access = field_choice(t1, draft->object, "AccessType", WRITTEN, COUNT_OF(WRITTEN), -1);
    if (access >= 0)
        emit_entry(t1, draft->map, "access", emit_text(t1, draft->object, "%s", ACCESS[access]));
    draft->target.is_output = output && field_number(t1, output) != 0 && access != 0;
}

static void translate_scalar(struct translator *t1, const struct draft *draft)
{
    struct node *value;
    if (draft->element_bytes)
        t1_refuse(t1, node_get(draft->object, "Type"), "a scalar cannot have a custom type");
    if (t1_fill(t1, draft->object, &value) != T1_CONSTANT)
        t1_refuse(t1, node_get(draft->object, "FillType"), "a scalar must be Constant");
    field_take_if(t1, draft->object, "AccessType", "ReadOnly");
    emit_entry(t1, draft->map, "value", value);
}

/*
 * Only CUDA has symbols; elsewhere they are ordinary arguments. KTT's Symbol is not passed to the
 * kernel as well, and Kernel Tuner's constant MemType is.
 */
static void place_argument(struct translator *t1, const struct draft *draft, enum memory_type type)
{
    const struct node *constant =
        type == T1_LOCAL ? NULL : field_take_if(t1, draft->object, "MemType", "Constant");
    if (constant && draft->target.is_buffer)
        emit_entry(t1, draft->map, "memory", emit_text(t1, constant, "constant"));
    bool is_symbol = (t1->backend->features & FEATURE_SYMBOLS) && (type == T1_SYMBOL || constant);
    if (is_symbol)
        emit_entry(t1, draft->map, "symbol",
                   field_required(t1, draft->object, "Name", NODE_SCALAR));
    if (!is_symbol || type != T1_SYMBOL)
        node_append(t1->arena, t1->passed, draft->target.name);
}

void t1_argument(struct translator *t1, const struct node *object)
{
    static const char *const TYPES[] = {[T1_SCALAR] = "Scalar",
                                        [T1_VECTOR] = "Vector",
                                        [T1_LOCAL] = "Local",
                                        [T1_SYMBOL] = "Symbol"};
    struct draft draft = {.object = object, .map = node_new(t1->arena, NODE_MAP, object->place)};
    const struct node *name = field_optional(t1, object, "Name", NODE_SCALAR);
    field_required(t1, object, "MemoryType", NODE_SCALAR);
    int type = field_choice(t1, object, "MemoryType", TYPES, COUNT_OF(TYPES), T1_SCALAR);
    draft.is_stand_in = t1->stand_in_size && is_input(object);
    translate_type(t1, &draft);
    draft.target.is_buffer = type == T1_VECTOR || (type == T1_SYMBOL && node_get(object, "Size"));
    if (draft.target.is_buffer)
        translate_buffer(t1, &draft);
    else if (type == T1_LOCAL)
        translate_size(t1, &draft, "local");
    else
        translate_scalar(t1, &draft);
    draft.target.written = name ? name->text : NULL;
    draft.target.name =
        name ? emit_name(t1, name, name->text)
             : emit_name(t1, object, arena_printf(t1->arena, "argument_%zu", t1->target_count + 1));
    node_put(t1->arena, t1->arguments, draft.target.name, draft.map);
    ARENA_PUSH(t1->arena, t1->targets, t1->target_count, draft.target);
    place_argument(t1, &draft, type);
}
