/*
 * The coordinator's side of a CUDA run, with no GPU. A script stands in for compute-sanitizer and
 * its worker. Its logs have the forms that the tool's manual shows.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "measure/sanitize/sanitizer.h"
#include "unit/testing.h"

static const char SPEC[] = "parameters: {BLOCK: [32]}\n"
                           "arguments: {y: {type: int, size: 32}}\n"
                           "kernels: {fill: {source: fill.cu, threads: 32, block: BLOCK}}\n";

/* Like the tool, it writes its log after the worker has replied. TOOL.log replaces a clean one. */
static const char STAND_IN[] = "#!/bin/sh\n"
                               "while [ $# -gt 0 ]; do\n"
                               "    case $1 in --tool) tool=$2;; --log-file) log=$2;; esac\n"
                               "    shift\n"
                               "done\n"
                               "PATH=/usr/bin:/bin\n"
                               "echo $tool >>passes\n"
                               "cat reply >&3\n"
                               "exec 3>&-\n"
                               "echo '========= COMPUTE-SANITIZER' >$log\n"
                               "cat $tool.log >>$log ||\n"
                               "    echo '========= ERROR SUMMARY: 0 errors' >>$log\n"
                               "exit $STAND_IN_STATUS\n";

static const char STRAY_READ[] = "========= Invalid __global__ read of size 4 bytes\n"
                                 "=========     at fill+0x70 in fill.cu:3\n"
                                 "=========     by thread (31,0,0) in block (0,0,0)\n"
                                 "=========     Address 0x7f0000000080 is out of bounds\n"
                                 "=========\n";

static struct error error;

struct fixture {
    char folder[32];
    struct device_info device;
    struct snapshot snapshot;
    struct spec *spec;
    struct sources *sources;
    struct config *config;
    struct plan *plan;
    enum status status;
    char *report;
    struct strbuf passes;
};

static void write_text(const char *path, const char *text)
{
    assert_succeeds(file_write(path, text, strlen(text), &error), error);
}

/* What the worker says: that it is done, or else that it has met `failure`. */
static void set_reply(const char *failure)
{
    struct strbuf body = {0}, message = {0};
    if (failure) {
        error_format(&error, ERROR_FAULT, "%s", failure);
        protocol_put_error(&body, &error);
    }
    wire_put_number(&message, failure ? MESSAGE_FAILURE : MESSAGE_DONE);
    wire_put_blob(&message, body.data, body.length);
    assert_succeeds(file_write("reply", message.data, message.length, &error), error);
    strbuf_release(&body);
    strbuf_release(&message);
}

static int set_up(void **state)
{
    struct fixture *own = *state = xcalloc(1, sizeof *own);
    snprintf(own->folder, sizeof own->folder, "/tmp/ktune-test-XXXXXX");
    require(mkdtemp(own->folder) && chdir(own->folder) == 0, "no scratch folder");
    assert_succeeds(folder_make("toolkit/bin", &error), error);
    write_text("toolkit/bin/compute-sanitizer", STAND_IN);
    chmod("toolkit/bin/compute-sanitizer", S_IRWXU);
    setenv("PATH", "toolkit/bin", 1);
    setenv("STAND_IN_STATUS", "0", 1);
    set_reply(NULL);

    write_text("fill.yaml", SPEC);
    write_text("fill.cu", "extern \"C\" __global__ void fill(int *y) { y[threadIdx.x] = 1; }\n");
    own->device = (struct device_info){.backend = BACKEND_CUDA, .name = "GPU", .arch = "sm_90"};
    own->config = config_create(&(struct config_item){"BLOCK", value_int(32)}, 1);
    own->spec = spec_load(&own->snapshot, "fill.yaml", &(struct spec_overrides){0}, &error);
    const struct problem *problem;
    size_t count;
    assert_succeeds(
        own->spec &&
            problem_list(&own->snapshot.arena, own->spec, &own->device, &problem, &count, &error) &&
            (own->sources = sources_for_device(own->spec, &own->device, &own->snapshot, &error)) &&
            (own->plan = plan_create(problem, &own->device, own->sources, own->config, &error)),
        error);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *own = *state;
    folder_remove(own->folder);
    strbuf_release(&own->passes);
    free(own->report);
    plan_free(own->plan);
    config_release(own->config);
    sources_free(own->sources);
    spec_free(own->spec);
    snapshot_release(&own->snapshot);
    free(own);
    return 0;
}

static bool run_to_end(struct fixture *own)
{
    struct sanitizer_run run;
    bool ok = sanitizer_start(&run, own->plan, &(struct strbuf){0}, own->config, &error);
    for (bool is_done = false; ok && !is_done;) {
        link_poll(&(struct link *){&run.link}, 1, 0.1);
        ok = sanitizer_advance(&run, &is_done, &own->status, &own->report, &error);
    }
    assert_int_equal(run.link.pid, 0);
    assert_true(file_read("passes", 1000, &own->passes, &(struct error){0}));
    return ok;
}

static void assert_finds(struct fixture *own, enum status status, const char *text)
{
    assert_succeeds(run_to_end(own), error);
    assert_int_equal(own->status, status);
    require(own->report, "no report");
    assert_contains(own->report, text);
}

static void assert_cannot_check(struct fixture *own, const char *text)
{
    assert_false(run_to_end(own));
    assert_int_equal(error.kind, ERROR_MACHINE);
    assert_contains(error.message, "compute-sanitizer cannot check this kernel");
    assert_contains(error.message, text);
    assert_null(own->report);
}

static void a_clean_kernel_passes_each_tool_in_turn(void **state)
{
    struct fixture *own = *state;
    write_text("racecheck.log",
               "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\n");
    assert_succeeds(run_to_end(own), error);
    assert_int_equal(own->status, STATUS_OK);
    assert_null(own->report);
    assert_string_equal(own->passes.data, "memcheck\nracecheck\nsynccheck\n");
}

static void a_memory_fault_ends_the_run_though_the_worker_fails(void **state)
{
    struct fixture *own = *state;
    char *log = xasprintf("%s========= Target application returned an error\n"
                          "========= ERROR SUMMARY: 1 error\n",
                          STRAY_READ);
    write_text("memcheck.log", log);
    free(log);
    set_reply("the kernel trapped");
    assert_finds(own, STATUS_OUT_OF_BOUNDS, "");
    assert_string_equal(own->report, "compute-sanitizer finds a fault\n"
                                     "Invalid __global__ read of size 4 bytes\n"
                                     "    at fill+0x70 in fill.cu:3\n"
                                     "    by thread (31,0,0) in block (0,0,0)\n"
                                     "    Address 0x7f0000000080 is out of bounds");
    assert_string_equal(own->passes.data, "memcheck\n");
}

static void a_race_within_a_warp_counts_though_it_is_only_a_warning(void **state)
{
    write_text("racecheck.log",
               "========= Warning: Maximum number of hazards reached.\n"
               "========= \n"
               "========= Warning: Race reported between Write access at fill+0x90 in fill.cu:4\n"
               "=========     and Read access at fill+0x100 in fill.cu:7 [124 hazards]\n"
               "========= \n"
               "========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)\n");
    assert_finds(*state, STATUS_WRONG_RESULT, "finds a fault\nWarning: Race reported");
}

static void a_divergent_barrier_is_a_wrong_result(void **state)
{
    write_text("synccheck.log", "========= Barrier error detected. Divergent thread(s) in warp\n"
                                "=========     at fill+0xf0 in fill.cu:9\n"
                                "=========     by thread (7,0,0) in block (0,0,0)\n");
    assert_finds(*state, STATUS_WRONG_RESULT, "Barrier error");
}

static void an_unsupported_device_is_an_error(void **state)
{
    write_text("memcheck.log", "========= Error: Device not supported.\n"
                               "========= ERROR SUMMARY: 1 error\n");
    assert_cannot_check(*state, "Device not supported");
}

static void a_finding_after_the_tools_own_trouble_is_not_trusted(void **state)
{
    char *log = xasprintf("========= Internal Sanitizer Error: out of memory\n%s", STRAY_READ);
    write_text("memcheck.log", log);
    free(log);
    assert_cannot_check(*state, "Internal Sanitizer Error");
}

static void a_log_without_a_summary_is_no_pass(void **state)
{
    write_text("synccheck.log", "");
    assert_cannot_check(*state, "did not follow the steps to their end");
}

static void a_clean_log_is_no_pass_if_the_worker_fails(void **state)
{
    set_reply("out of memory");
    assert_cannot_check(*state, "out of memory");
}

static void a_clean_log_is_no_pass_if_the_worker_never_replies(void **state)
{
    write_text("reply", "");
    assert_cannot_check(*state, "exited with status 0");
}

static void a_clean_log_is_no_pass_if_the_tool_fails(void **state)
{
    setenv("STAND_IN_STATUS", "255", 1);
    assert_cannot_check(*state, "exited with status 255");
}

static void it_is_found_in_cuda_home(void **state)
{
    setenv("PATH", "", 1);
    setenv("CUDA_HOME", "toolkit", 1);
    assert_succeeds(run_to_end(*state), error);
}

static void it_is_found_beside_the_compilers_headers(void **state)
{
    struct fixture *own = *state;
    setenv("PATH", "", 1);
    unsetenv("CUDA_HOME");
    unsetenv("CUDA_PATH");
    assert_succeeds(folder_make("toolkit/targets/linux/include", &error), error);
    struct device_info *device = &own->plan->device;
    snprintf(device->include_folders, sizeof device->include_folders,
             "elsewhere\ntoolkit/targets/linux/include\n");
    assert_succeeds(run_to_end(own), error);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_clean_kernel_passes_each_tool_in_turn),
        TEST(a_memory_fault_ends_the_run_though_the_worker_fails),
        TEST(a_race_within_a_warp_counts_though_it_is_only_a_warning),
        TEST(a_divergent_barrier_is_a_wrong_result),
        TEST(an_unsupported_device_is_an_error),
        TEST(a_finding_after_the_tools_own_trouble_is_not_trusted),
        TEST(a_log_without_a_summary_is_no_pass),
        TEST(a_clean_log_is_no_pass_if_the_worker_fails),
        TEST(a_clean_log_is_no_pass_if_the_worker_never_replies),
        TEST(a_clean_log_is_no_pass_if_the_tool_fails),
        TEST(it_is_found_in_cuda_home),
        TEST(it_is_found_beside_the_compilers_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
