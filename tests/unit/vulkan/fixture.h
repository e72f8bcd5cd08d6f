/* A Vulkan device under the validation layer, any message of which fails the test. */
#pragma once

#include "unit/testing.h"

#include "device/backend.h"

enum { FIXTURE_LIMIT = 64 };

struct fixture {
    const struct backend *backend; /* NULL in a build without it */
    struct compiler *compiler;
    struct device *device; /* NULL until a test asks for it */
    struct device_info info;
    char layer_log[64];
    struct arena arena;
    struct strbuf binary, log;
    struct error error;
    struct buffer *buffers[FIXTURE_LIMIT];
    struct module *modules[FIXTURE_LIMIT];
    size_t buffer_count, module_count;
};

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define VULKAN_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

/* Both skip the test, and say why, if there is none. A GPU comes before a CPU. */
struct fixture *with_compiler(void **state);
struct fixture *with_device(void **state);

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define assert_works(fixture, call) assert_succeeds(call, (fixture)->error)
#define assert_refused(fixture, call, part)                                                        \
    do {                                                                                           \
        assert_false(call);                                                                        \
        assert_contains((fixture)->error.message, part);                                           \
        assert_int_equal((fixture)->error.kind, ERROR_REFUSED);                                    \
    } while (0)

bool compile_program(struct fixture *fixture, const struct program *program);
/* `text` follows "#version 450". `options` ends in NULL, or is NULL. */
bool compile_text(struct fixture *fixture, const char *text, const char *const *options);

/* NULL if the device refuses it; the text must compile. */
struct module *load_text(struct fixture *fixture, const char *text, const char *const *options);
struct kernel *find(struct fixture *fixture, struct module *module, struct kernel_variant variant);
struct kernel *build(struct fixture *fixture, const char *text) NEVER_NULL;

/* Zeroed. */
struct view new_view(struct fixture *fixture, size_t size);
uint32_t word_at(struct fixture *fixture, struct view view, size_t index);

struct launch_argument buffer(struct view view);
struct launch_argument scalar(struct fixture *fixture, const char *type_name, const void *bytes);

/* One block of `threads`, checked and queued. */
bool launch_on(struct fixture *fixture, unsigned queue, struct kernel *kernel, uint64_t threads,
               const struct launch_argument *arguments, size_t count);
#define ARGUMENTS(...)                                                                             \
    (const struct launch_argument[]){__VA_ARGS__},                                                 \
        COUNT_OF(((const struct launch_argument[]){__VA_ARGS__}))
#define run(fixture, kernel, threads, ...)                                                         \
    launch_on(fixture, 0, kernel, threads, ARGUMENTS(__VA_ARGS__))
