#include "measure/steps/tape.h"

enum { COMMAND_LIMIT = 1 << 14 };

bool command_give(const struct backend *backend, struct device *device,
                  const struct device_command *command, struct error *error)
{
    switch (command->kind) {
    case COMMAND_LAUNCH:
        return backend->launch(device, command->queue, &command->launch, error);
    case COMMAND_FILL:
        return backend->fill(device, command->queue, command->to, command->word, error);
    case COMMAND_COPY:
        return backend->copy(device, command->queue, command->from, command->to, error);
    default:
        return backend->wait_for(device, command->queue, command->awaited, error);
    }
}

void tape_add(struct tape *tape, const struct device_command *command)
{
    tape->spoiled |= tape->count == COMMAND_LIMIT;
    if (!tape->spoiled)
        ARENA_PUSH(&tape->arena, tape->commands, tape->count, *command);
}

bool tape_play(const struct tape *tape, const struct backend *backend, struct device *device,
               struct error *error)
{
    for (size_t k = 0; k < tape->count; k++)
        if (!command_give(backend, device, &tape->commands[k], error))
            return false;
    return true;
}

void tape_release(struct tape *tape)
{
    arena_release(&tape->arena);
    *tape = (struct tape){0};
}
