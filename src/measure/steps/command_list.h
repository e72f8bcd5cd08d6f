/*
 * The commands that one run of the steps gave a device. Giving them again costs the host next to
 * nothing, as no formula is evaluated. They point to the buffers and scalars that the run was
 * given, and so follow a change to those. A zeroed command list is empty.
 */
#pragma once

#include "device/backend.h"

struct device_command {
    enum {
        COMMAND_LAUNCH,
        COMMAND_FILL,
        COMMAND_COPY,
        COMMAND_WAIT,
        COMMAND_TO_IMAGE,   /* from the pixels in `from` */
        COMMAND_FROM_IMAGE, /* to those in `to` */
    } kind;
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

struct command_list {
    struct arena arena; /* holds what the launches point to */
    struct device_command *commands;
    size_t count;
    bool incomplete;  /* the host took part in the run, or it was too long: this is not all of it */
    bool has_untimed; /* commands that a timed run would keep out of its spans */
};

bool command_submit(const struct backend *backend, struct device *device,
                    const struct device_command *command, struct error *error);

void command_list_add(struct command_list *list, const struct device_command *command);
/* Whether it is whole, all timed and all on queue 0, and calls no host function. */
bool command_list_is_unbroken(const struct command_list *list);
bool command_list_play(const struct command_list *list, const struct backend *backend,
                       struct device *device, struct error *error);
void command_list_release(struct command_list *list);
