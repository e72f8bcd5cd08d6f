/*
 * The commands that one run of the steps gave a device. Giving them again costs the host next to
 * nothing, as no formula is evaluated. They point to the buffers and scalars that the run was
 * given, and so follow a change to those. A zeroed tape is empty.
 */
#pragma once

#include "device/backend.h"

struct device_command {
    enum { COMMAND_LAUNCH, COMMAND_FILL, COMMAND_COPY, COMMAND_WAIT } kind;
    unsigned queue;
    union {
        struct launch launch;
        struct {
            struct view from, to;
            uint32_t word;
        };
        unsigned awaited;
    };
};

struct tape {
    struct arena arena; /* holds what the launches point to */
    struct device_command *commands;
    size_t count;
    bool spoiled; /* the host took part in the run, or it was too long: this is not all of it */
};

bool command_give(const struct backend *backend, struct device *device,
                  const struct device_command *command, struct error *error);

void tape_add(struct tape *tape, const struct device_command *command);
bool tape_play(const struct tape *tape, const struct backend *backend, struct device *device,
               struct error *error);
void tape_release(struct tape *tape);
