/* One open device for the conformance cases. What a case makes through it is freed afterwards. */
#pragma once

#include "source.h"
#include "unit/testing.h"

enum { RIG_BLOCK = 64, RIG_COUNT = 1024, RIG_BYTES = RIG_COUNT * sizeof(float), RIG_LIMIT = 16 };

struct rig {
    const struct backend *backend;
    struct device_info info;
    struct compiler *compiler;
    struct device *device;
    struct error error;
    struct strbuf binary, log;
    struct arena arena;
    struct buffer *buffers[RIG_LIMIT];
    struct module *modules[RIG_LIMIT];
    size_t buffer_count, module_count;
    const struct span *spans;
    size_t span_count;
};

/* There is one for each process. */
extern struct rig rig;

#define RIG_DO(operation, ...)                                                                     \
    assert_succeeds(rig.backend->operation(rig.device, __VA_ARGS__, &rig.error), rig.error)

#define RIG_CASE(name) cmocka_unit_test_teardown(name, rig_clean)

int rig_clean(void **state);

/* Skips the case, saying that it needs `what`, unless `present`. */
void rig_need(bool present, const char *what);

/*
 * In the device's language, a kernel of (float *y, float *x, float a, int n), in blocks of
 * RIG_BLOCK, that runs `body` for each `i` below `n`. The body is line 7 of "body.src".
 */
struct source rig_source(const char *body);
bool rig_compile(struct source source);
struct kernel *rig_kernel(struct source source); /* its module is the last of `modules` */

struct view rig_buffer(size_t size, enum memory memory);
struct view rig_ramp(enum memory memory); /* RIG_COUNT floats: 0, 1, 2 and so on */
void rig_expect_ramp(struct view view, float first, float step);

struct launch_argument rig_pass_buffer(struct view view);
struct launch_argument rig_pass_scalar(const char *type, struct value value);

/* RIG_COUNT threads. The first is for a kernel from rig_source(). */
struct launch rig_launch(struct kernel *kernel, struct view y, struct view x, float a);
struct launch rig_launch_with(struct kernel *kernel, const struct launch_argument *arguments,
                              size_t count);

void rig_run(unsigned queue, struct launch launch);
void rig_expect_refusal(struct launch launch, const char *part);
void rig_finish(void);

/* The groups of cases. Each returns the number that failed. */
int run_common_cases(void);
int run_language_cases(void);
