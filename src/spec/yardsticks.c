/*
 * The `yardsticks` key. A kernel that is only a yardstick must change nothing else: not the digest,
 * the default steps or the back ends. So such kernels are read last, and then are not counted.
 */
#include "spec/reader.h"

static bool is_among(struct node *names, const char *name)
{
    for (size_t k = 0; k < node_item_count(names); k++)
        if (node_is_text(node_item(names, k), name))
            return true;
    return false;
}

/* Of steps or validators that are not read yet. What is malformed is left to their readers. */
static bool launches(struct node *list, const char *name)
{
    for (size_t k = 0; k < node_item_count(list); k++) {
        const struct node *map = node_item(list, k);
        if (is_among(node_get(map, "launch"), name) || is_among(node_get(map, "kernel"), name))
            return true;
        if (launches(node_get(map, "steps"), name) || launches(node_get(map, "do"), name) ||
            launches(node_get(map, "then"), name) || launches(node_get(map, "else"), name))
            return true;
    }
    return false;
}

static void move_to_end(struct node **nodes, size_t count, size_t index)
{
    struct node *moved = nodes[index];
    memmove(nodes + index, nodes + index + 1, (count - index - 1) * sizeof(struct node *));
    nodes[count - 1] = moved;
}

bool yardsticks_set_apart(struct reader *reader, struct node *root)
{
    struct node *names = node_get(root, "yardsticks"), *kernels = node_get(root, "kernels");
    if (node_item_count(names) > SPEC_MOST_YARDSTICKS)
        return refuse(reader, names, "a spec has at most %d yardsticks", SPEC_MOST_YARDSTICKS);
    for (size_t k = kernels && kernels->kind == NODE_MAP ? kernels->count : 0; k-- > 0;) {
        const char *name = kernels->keys[k]->text;
        if (!is_among(names, name) || launches(node_get(root, "steps"), name) ||
            launches(node_get(root, "validators"), name))
            continue;
        move_to_end(kernels->keys, kernels->count, k);
        move_to_end(kernels->items, kernels->count, k);
        reader->spec->uncounted_kernels++;
    }
    return true;
}

bool yardstick_list_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    spec->kernel_count += spec->uncounted_kernels;
    for (size_t k = 0; k < node_item_count(node); k++) {
        struct node *name = node_item(node, k);
        struct spec_yardstick yardstick = {.name = name->text};
        if (name->kind != NODE_SCALAR)
            return node_mismatch(name, "the name of a kernel", reader->error);
        for (size_t other = 0; other < k; other++)
            if (node_is_text(name, spec->yardsticks[other].name))
                return refuse(reader, name, "'%.80s' is given twice", name->text);
        if (!launches_read(reader, name, &yardstick.steps))
            return false;
        yardstick.kernel = yardstick.steps.items->launch.kernel;
        ARENA_PUSH(reader->arena, spec->yardsticks, spec->yardstick_count, yardstick);
    }
    spec->kernel_count -= spec->uncounted_kernels;
    return true;
}

void yardsticks_finish(struct reader *reader, struct node *root)
{
    struct spec *spec = reader->spec;
    struct node *kernels = node_get(root, "kernels");
    for (size_t k = 0; k < spec->yardstick_count; k++)
        spec->yardsticks[k].digest = digest_yardstick(root, spec->yardsticks[k].kernel);
    if (kernels)
        kernels->count = spec->kernel_count;
}

size_t spec_find_yardstick(const struct spec *spec, const char *name)
{
    for (size_t k = 0; k < spec->yardstick_count; k++)
        if (strcmp(spec->yardsticks[k].name, name) == 0)
            return k;
    return SPEC_NONE;
}
