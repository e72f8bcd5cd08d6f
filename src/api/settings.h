/* All that an application has told a tuner, in place of a command line. */
#pragma once

#include "tune/tuning.h"

enum setting {
    SETTING_DB,
    SETTING_BACKEND,
    SETTING_DEVICE,
    SETTING_SEARCHER,
    SETTING_EVALUATIONS,
    SETTING_TIME,
    SETTING_SEED,
    SETTING_TIMEOUT,
    SETTING_VARIANTS,
    SETTING_JOBS,
    SETTING_FRESH,
    SETTING_OVERHEAD,
    SETTING_IN_FLIGHT,
};

enum { SETTING_COUNT = SETTING_IN_FLIGHT + 1 };

/* The back end of results that an application measured on something that ktune cannot list. */
extern const char BACKEND_OF_APPLICATION[];

/* Paths are absolute, so that the application may change its folder. */
struct settings {
    struct arena arena;
    const char *spec_path, *default_db;
    const char *options[SETTING_COUNT]; /* as given, or NULL */
    const char **sets;
    size_t set_count;
    struct spec_data *data;
    int *data_files; /* for each: the memory file behind its path */
    size_t data_count;
};

/* What the options come to. It points into the settings. */
struct preferences {
    const char *db;
    struct spec_overrides overrides;
    struct tuning_options how;
    bool has_no_device;
    double overhead; /* a fraction of the time */
    size_t in_flight;
};

/* Release the settings even if one of these fails. */
bool settings_init(struct settings *settings, const char *spec_path, struct error *error);
bool settings_copy(struct settings *copy, const struct settings *settings, struct error *error);
void settings_release(struct settings *settings);

/* A NULL value undoes an earlier one. Values are checked only when they are read and loaded. */
bool settings_put_option(struct settings *settings, const char *name, const char *value,
                         struct error *error);
bool settings_put_set(struct settings *settings, const char *name, const char *value,
                      struct error *error);
bool settings_put_data(struct settings *settings, const char *buffer, bool is_expected,
                       const void *bytes, size_t size, struct error *error);

bool settings_read(const struct settings *settings, struct preferences *preferences,
                   struct error *error);
