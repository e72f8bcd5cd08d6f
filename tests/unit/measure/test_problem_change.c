/* A device worker, run in this process on an OpenCL device, is sent one problem after another. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "device/program_tree.h"
#include "measure/plan/recipe.h"
#include "measure/worker/service.h"
#include "unit/testing.h"

enum { PROBLEMS = 2, MOST_BUILDS = 4, SKIPPED = 77 };

/* The baseline is the reference, and the problems differ only in the value of a scalar. */
static const char SPEC[] = "problem: {a: [1, 2]}\n"
                           "parameters: {ERROR: [0, 1], UNUSED: [0, 1]}\n"
                           "arguments:\n"
                           "  y: {type: int, size: 2, access: write}\n"
                           "  x: {type: char, size: 8, access: read, fill: {file: x.bin}}\n"
                           "  term: {type: int, value: a + ERROR}\n"
                           "kernels:\n"
                           "  add: {source: add.cl, threads: 2, block: 2}\n";
static const char SOURCE[] =
    "__kernel void add(__global int *y, __global const char *x, int term)\n"
    "{ y[get_global_id(0)] = x[get_global_id(0)] + term + 0 * UNUSED; }\n";

static struct device_info device;
static struct error error;

/* The coordinator's side. */
static struct {
    struct snapshot snapshot;
    struct spec *spec;
    struct sources *sources;
    struct plan *plans[PROBLEMS];
    struct config *right, *wrong, *other;   /* `other` is right too, and has a program of its own */
    struct strbuf binaries[2][MOST_BUILDS]; /* the second list is for `other` */
    size_t build_count;
    struct channel channel;
} own;

static struct channel workers_channel;
static struct device_service *service;

static struct wire wire_of(const struct strbuf *body)
{
    return (struct wire){body->data, .end = body->data + body->length};
}

static void write_text(const char *path, const char *text)
{
    assert_succeeds(file_write(path, text, strlen(text), &error), error);
}

static struct config *config_of(int wrong, int unused)
{
    return config_create(
        (struct config_item[]){{"ERROR", value_int(wrong)}, {"UNUSED", value_int(unused)}}, 2);
}

static void make_plans(void)
{
    const struct problem *problems;
    size_t count;
    write_text("add.yaml", SPEC);
    write_text("add.cl", SOURCE);
    write_text("x.bin", "12345678");
    own.right = config_of(0, 0);
    own.wrong = config_of(1, 0);
    own.other = config_of(0, 1);
    own.spec = spec_load(&own.snapshot, "add.yaml", &(struct spec_overrides){0}, &error);
    assert_succeeds(
        own.spec &&
            problem_list(&own.snapshot.arena, own.spec, &device, &problems, &count, &error) &&
            (own.sources = sources_for_device(own.spec, &device, &own.snapshot, &error)),
        error);
    for (size_t k = 0; k < PROBLEMS; k++) {
        own.plans[k] = plan_create(&problems[k], &device, own.sources, own.right, &error);
        assert_succeeds(own.plans[k], error);
    }
}

/* The kernel, its reference and the inspector: the same for every problem. */
static void compile_programs(const struct config *config)
{
    const struct backend *backend = backend_get(device.backend, &error);
    static struct compiler *compiler;
    struct arena arena = {0};
    struct recipe recipe;
    struct strbuf log = {0};
    assert_succeeds((compiler || (compiler = backend->open_compiler(&device, &error))) &&
                        recipe_create(&arena, own.plans[0], config, &recipe, &error),
                    error);
    char scratch[] = "/tmp/ktune-test-XXXXXX";
    assert_non_null(mkdtemp(scratch));
    own.build_count = recipe.builds.count;
    require(own.build_count <= MOST_BUILDS, "%zu programs", own.build_count);
    for (size_t k = 0; k < own.build_count; k++)
        assert_succeeds(program_tree_compile(backend, compiler, &recipe.builds.items[k].program,
                                             scratch, &own.binaries[config == own.other][k], &log,
                                             &error),
                        error);
    folder_remove(scratch);
    strbuf_release(&log);
    arena_release(&arena);
}

static int start_worker(void **state)
{
    (void)state;
    make_plans();
    compile_programs(own.right);
    compile_programs(own.other);
    int sockets[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) == 0, "no sockets");
    own.channel.socket = sockets[0];
    workers_channel.socket = sockets[1];
    struct wire request = {(const char *)&device, .end = (const char *)(&device + 1)};
    assert_succeeds((service = device_service_open(&workers_channel, &request, &error)), error);
    return 0;
}

static bool send_plan(size_t problem, const char *timeout)
{
    struct strbuf body = {0};
    struct config *values = problem_to_config(own.plans[problem]->problem);
    protocol_carry_plan(WIRE_TO(&body),
                        &(struct plan_request){&own.snapshot,
                                               "add.yaml",
                                               {.timeout = timeout},
                                               values,
                                               own.right,
                                               .revision = own.plans[problem]->revision});
    struct wire request = wire_of(&body);
    bool ok = device_service_plan(service, &request, &error);
    config_release(values);
    strbuf_release(&body);
    return ok;
}

struct outcome {
    enum status status;
    int reference_runs;
};

static struct outcome read_replies(void)
{
    struct outcome outcome = {STATUS_CRASHED, 0};
    while (channel_fill(&own.channel))
        channel_flush(&workers_channel);
    for (struct message message; channel_take(&own.channel, &message);)
        if (message.kind == MESSAGE_ACTIVITY) {
            struct activity activity;
            WIRE_GET(&message.body, activity);
            outcome.reference_runs += activity.kind == ACTIVITY_REFERENCE;
        } else if (message.kind == MESSAGE_RESULT) {
            struct candidate_result result = {0};
            protocol_carry_result(&message.body, &result);
            outcome.status = result.measurement.status;
            measurement_release(&result.measurement);
        }
    return outcome;
}

/* The binaries are sent only once, so a worker that has unloaded them cannot pass again. */
static void assert_measures(struct config *config, enum status status, int reference_runs)
{
    struct blob binaries[MOST_BUILDS];
    for (size_t k = 0; k < own.build_count; k++)
        binaries[k] = (struct blob){own.binaries[config == own.other][k].data,
                                    own.binaries[config == own.other][k].length};
    struct strbuf body = {0};
    protocol_carry_measure(
        WIRE_TO(&body),
        &(struct measure_request){
            .samples = 1,
            .timeout = 60,
            .best_cost = NAN,
            .found_outputs = {(bool[3]){0}, 3},
            .candidates =
                &(struct candidate_request){config, binaries, .binary_count = own.build_count},
            .candidate_count = 1,
        });
    struct wire request = wire_of(&body);
    assert_succeeds(device_service_measure(service, &request, &error), error);
    struct outcome outcome = read_replies();
    assert_int_equal(outcome.status, status);
    assert_int_equal(outcome.reference_runs, reference_runs);
    strbuf_release(&body);
    for (size_t k = 0; k < own.build_count; k++)
        strbuf_release(&own.binaries[config == own.other][k]);
}

static void a_worker_keeps_what_it_has_from_one_problem_to_the_next(void **state)
{
    (void)state;
    /* Each problem has an expected output of its own. */
    for (size_t problem = 0; problem < PROBLEMS; problem++) {
        assert_succeeds(send_plan(problem, NULL), error);
        assert_measures(own.right, STATUS_OK, 1);
    }
    /* Requests in between do not unload a program. */
    for (size_t turn = 0; turn < 2 * (size_t)PROBLEMS; turn++) {
        assert_succeeds(send_plan(turn % PROBLEMS, NULL), error);
        assert_measures(turn % PROBLEMS ? own.right : own.other, STATUS_OK, 0);
    }
    /* Neither a plan nor the input could now be made again. */
    assert_int_equal(unlink("x.bin"), 0);
    for (size_t turn = 0; turn < 2 * (size_t)PROBLEMS; turn++) {
        assert_succeeds(send_plan(turn % PROBLEMS, NULL), error);
        assert_measures(own.wrong, STATUS_WRONG_RESULT, 0);
        assert_measures(own.right, STATUS_OK, 0);
    }
    /* Other overrides make it another spec, for which only the programs are kept. */
    assert_false(send_plan(0, "5s"));
    assert_contains(error.message, "x.bin");
    write_text("x.bin", "12345678");
    assert_succeeds(send_plan(0, NULL), error);
    assert_measures(own.right, STATUS_OK, 1);
}

static bool find_device(void)
{
    enum backend_kind kind;
    const struct backend *backend =
        backend_from_name("opencl", &kind) ? backend_get(kind, &error) : NULL;
    struct device_info *devices = NULL;
    size_t count = 0;
    if (backend && backend->list_devices(&devices, &count, &error) && count)
        device = devices[0];
    free(devices);
    return count;
}

int main(void)
{
    /* No reference cache, so that an expected output that was dropped is computed again. */
    dup2(open("/dev/null", O_RDWR), WORKER_REFERENCE_CACHE);
    if (!find_device()) {
        printf("skipped: there is no OpenCL device: %s\n", error.message);
        return SKIPPED;
    }
    char folder[] = "/tmp/ktune-problems-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_keeps_what_it_has_from_one_problem_to_the_next),
    };
    int failures = cmocka_run_group_tests(tests, start_worker, NULL);
    folder_remove(folder);
    return failures;
}
