#include "measure/steps/command_list.h"

enum { COMMAND_LIMIT = 1 << 14 };

bool command_submit(const struct backend *backend, struct device *device,
                    const struct device_command *command, struct error *error)
{
    switch (command->kind) {
    case COMMAND_LAUNCH:
        return backend->launch(device, command->queue, &command->launch, error);
    case COMMAND_FILL:
        return backend->fill(device, command->queue, command->to, command->word, error);
    case COMMAND_COPY:
        return backend->copy(device, command->queue, command->from, command->to, error);
    case COMMAND_TO_IMAGE:
        return backend->imaging->copy(device, command->queue, command->from, true, error);
    case COMMAND_FROM_IMAGE:
        return backend->imaging->copy(device, command->queue, command->to, false, error);
    default:
        return backend->wait_for(device, command->queue, command->awaited, error);
    }
}

void command_list_add(struct command_list *list, const struct device_command *command)
{
    list->incomplete |= list->count == COMMAND_LIMIT;
    if (!list->incomplete)
        ARENA_PUSH(&list->arena, list->commands, list->count, *command);
}

bool command_list_is_unbroken(const struct command_list *list)
{
    for (size_t k = 0; k < list->count; k++) {
        const struct device_command *command = &list->commands[k];
        if (command->queue || (command->kind == COMMAND_LAUNCH && command->launch.kernel->is_call))
            return false;
    }
    return !list->incomplete && !list->has_untimed;
}

bool command_list_play(const struct command_list *list, const struct backend *backend,
                       struct device *device, struct error *error)
{
    for (size_t k = 0; k < list->count; k++)
        if (!command_submit(backend, device, &list->commands[k], error))
            return false;
    return true;
}

void command_list_release(struct command_list *list)
{
    arena_release(&list->arena);
    *list = (struct command_list){0};
}
