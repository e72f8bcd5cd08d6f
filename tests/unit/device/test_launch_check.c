#include "device/backend.h"
#include "unit/testing.h"

/* A launch that passes, for each test to spoil. */
struct scene {
    struct device_info device;
    struct kernel_parameter parameters[2];
    struct kernel kernel;
    struct lane lane;
    struct type type;
    struct launch_argument arguments[3];
    struct launch launch;
};

static int set_scene(void **state)
{
    struct scene *scene = *state = xmalloc(sizeof *scene);
    *scene = (struct scene){
        .device = {.backend = BACKEND_CUDA,
                   .max_block = 1024,
                   .max_block_extents = {1024, 1024, 64},
                   .max_grid = {1 << 30, 65535, 65535},
                   .shared_memory = 1000,
                   .max_constant_buffer = 64},
        .parameters = {{PARAMETER_BUFFER, "y", "int*", .element = {4, 1, NUMBER_INT32, false}},
                       {PARAMETER_SCALAR, "n", "int", .element = {4, 1, NUMBER_INT32, false}}},
        .kernel = {.name = "work",
                   .shared_memory = 100,
                   .max_block = 512,
                   .signature_known = true,
                   .parameters = scene->parameters,
                   .parameter_count = 2},
        .lane = {.number = NUMBER_UINT32},
        .type = {.name = "given", .size = 4, .lanes = &scene->lane, .lane_count = 1},
        .arguments = {{.kind = LAUNCH_BUFFER, .name = "y", .type = &scene->type, .view.size = 65},
                      {.kind = LAUNCH_SCALAR, .name = "count", .type = &scene->type, .size = 4},
                      {.kind = LAUNCH_LOCAL, .name = "tile", .size = 400}},
        .launch = {.kernel = &scene->kernel,
                   .block = {512, 1, 1},
                   .grid = {6, 1, 1},
                   .cluster = {1, 1, 1},
                   .shared_memory = 500,
                   .arguments = scene->arguments,
                   .argument_count = 3},
    };
    return 0;
}

static int clear_scene(void **state)
{
    free(*state);
    return 0;
}

static void expect_pass(const struct scene *scene)
{
    struct error error;
    assert_succeeds(launch_check(&scene->device, &scene->launch, &error), error);
}

static void expect_refusal(const struct scene *scene, const char *part)
{
    struct error error;
    assert_false(launch_check(&scene->device, &scene->launch, &error));
    assert_int_equal(error.kind, ERROR_REFUSED);
    assert_contains(error.message, part);
}

static void each_limit_on_a_block_is_named(void **state)
{
    static const struct {
        uint64_t block[3];
        const char *part;
    } CASES[] = {
        {{64, 32, 1}, "2048 threads exceeds the device's limit of 1024"},
        {{1ULL << 32, 1ULL << 32, 1}, "device's limit of 1024"},
        {{1, 1, 65}, "65 in z exceeds the device's limit of 64"},
        {{513, 1, 1}, "limit of 512"},
        {{1, 0, 1}, "empty in y"},
    };
    struct scene *scene = *state;
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        memcpy(scene->launch.block, CASES[k].block, sizeof scene->launch.block);
        expect_refusal(scene, CASES[k].part);
    }
}

static void a_grid_must_fit_the_device_and_its_clusters(void **state)
{
    struct scene *scene = *state;
    scene->launch.cluster[0] = 4;
    expect_refusal(scene, "no clusters");
    scene->device.features = FEATURE_CLUSTERS;
    expect_refusal(scene, "does not divide");
    scene->launch.cooperative = true;
    expect_refusal(scene, "cooperative");
    scene->launch.grid[1] = 65536;
    expect_refusal(scene, "limit of 65535");
}

static void all_kinds_of_shared_memory_add_up(void **state)
{
    struct scene *scene = *state;
    expect_pass(scene);
    scene->launch.shared_memory++;
    expect_refusal(scene, "1001 bytes");
    scene->launch.shared_memory = UINT64_MAX;
    expect_refusal(scene, "limit of 1000");
}

static void constant_memory_has_its_own_limit(void **state)
{
    struct scene *scene = *state;
    scene->arguments[0].memory = MEMORY_CONSTANT;
    expect_refusal(scene, "argument y has 65 bytes");
}

static void a_scalar_must_agree_in_size_and_kind(void **state)
{
    struct scene *scene = *state;
    scene->arguments[1].size = 8;
    expect_refusal(scene, "argument count is a scalar given of 8 bytes, but parameter 2 (n)");
    scene->arguments[1].size = 4;
    scene->lane.number = NUMBER_FLOAT;
    scene->arguments[0].type = NULL;
    expect_refusal(scene, "argument count");
    scene->parameters[1].element.width = 0;
    expect_pass(scene);
}

static void half_does_not_pass_for_bfloat16(void **state)
{
    struct scene *scene = *state;
    scene->arguments[1].size = scene->parameters[1].element.size = 2;
    scene->arguments[0].type = NULL;
    scene->lane.number = NUMBER_HALF;
    scene->parameters[1].element.number = NUMBER_BFLOAT16;
    expect_refusal(scene, "argument count");
    scene->parameters[1].element.number = NUMBER_HALF;
    expect_pass(scene);
}

static void a_buffer_of_another_type_passes_only_on_purpose(void **state)
{
    struct scene *scene = *state;
    scene->parameters[0].type_name = "real*";
    scene->parameters[0].element = (struct element){8, 1, NUMBER_DOUBLE, false};
    expect_refusal(scene, "argument y is uint32, but parameter 1 (y) of work, declared as real*, "
                          "points to double; correct its type, or give it 'reinterpret: true'");
    scene->arguments[0].is_reinterpreted = true;
    expect_pass(scene);
}

static void the_type_of_local_memory_must_leave_enough_room(void **state)
{
    struct scene *scene = *state;
    scene->device.backend = BACKEND_OPENCL;
    scene->launch.argument_count = 2;
    scene->arguments[0].kind = LAUNCH_LOCAL;
    scene->parameters[0].kind = PARAMETER_LOCAL;
    scene->parameters[0].element = (struct element){4, 1, NUMBER_FLOAT, false};
    expect_pass(scene);
    scene->parameters[0].element = (struct element){8, 1, NUMBER_DOUBLE, false};
    expect_refusal(scene, "points to double");
}

static void only_opencl_has_a_parameter_for_local_memory(void **state)
{
    struct scene *scene = *state;
    scene->device.backend = BACKEND_OPENCL;
    expect_refusal(scene, "takes 2 arguments, but is given 3");
    scene->kernel.signature_known = false;
    expect_pass(scene);
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, set_scene, clear_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(each_limit_on_a_block_is_named),
        SCENE_TEST(a_grid_must_fit_the_device_and_its_clusters),
        SCENE_TEST(all_kinds_of_shared_memory_add_up),
        SCENE_TEST(constant_memory_has_its_own_limit),
        SCENE_TEST(a_scalar_must_agree_in_size_and_kind),
        SCENE_TEST(half_does_not_pass_for_bfloat16),
        SCENE_TEST(a_buffer_of_another_type_passes_only_on_purpose),
        SCENE_TEST(the_type_of_local_memory_must_leave_enough_room),
        SCENE_TEST(only_opencl_has_a_parameter_for_local_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
