#include "unit/vulkan/fixture.h"

#define OUT "layout(binding = 0) buffer Out { uint result[]; };\n"
#define CONSTANTS(...)                                                                             \
    ((struct kernel_variant){.constants = (const struct specialization[]){__VA_ARGS__},            \
                             .constant_count =                                                     \
                                 COUNT_OF(((const struct specialization[]){__VA_ARGS__}))})

static const char FREE_BLOCK[] =
    OUT "layout(local_size_x_id = 3) in;\n"
        "layout(constant_id = 1) const uint ITEMS = 2;\n"
        "shared uint tile[gl_WorkGroupSize.x * ITEMS];\n"
        "void main() { tile[gl_LocalInvocationID.x] = 1; atomicAdd(result[0], 1); }";

static void a_fixed_local_size_is_required_of_the_launch(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel =
        build(fixture, OUT "layout(local_size_x = 8, local_size_y = 2) in; void main() {}");
    assert_memory_equal(kernel->required_block, ((uint64_t[]){8, 2, 1}), 3 * sizeof(uint64_t));
    assert_int_equal(fixture->backend->best_block(fixture->device, kernel, 0), 16);
    struct launch_argument out = buffer(new_view(fixture, 4));
    assert_refused(fixture, run(fixture, kernel, 16, out), "block");
    kernel = build(fixture, OUT "layout(local_size_x = 65536) in; void main() {}");
    assert_refused(fixture, run(fixture, kernel, 65536, out), "exceeds the device's limit");
}

static void the_launch_specialises_a_free_local_size(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, FREE_BLOCK);
    assert_memory_equal(kernel->required_block, ((uint64_t[]){0, 1, 1}), 3 * sizeof(uint64_t));
    struct view result = new_view(fixture, 4);
    for (int round = 0; round < 2; round++) {
        assert_works(fixture, run(fixture, kernel, 5, buffer(result)));
        assert_int_equal(kernel->shared_memory, 40);
        assert_works(fixture, run(fixture, kernel, 64, buffer(result)));
        assert_int_equal(kernel->shared_memory, 512);
    }
    assert_int_equal(word_at(fixture, result, 0), 2 * (5 + 64));
}

static void a_local_size_that_the_variant_sets_is_required(void **state)
{
    struct fixture *fixture = with_device(state);
    struct module *module = load_text(fixture, FREE_BLOCK, NULL);
    struct kernel *kernel = find(fixture, module, CONSTANTS({3, value_int(32)}));
    assert_refused(fixture, run(fixture, kernel, 16, buffer(new_view(fixture, 4))), "requires 32");
    assert_refused(fixture, find(fixture, module, CONSTANTS({3, value_int(0)})), "block is empty");
}

static void shared_memory_limits_the_launch_and_the_best_block(void **state)
{
    struct fixture *fixture = with_device(state);
    struct module *module = load_text(fixture, FREE_BLOCK, NULL);
    int64_t items = (int64_t)fixture->info.shared_memory / 4 / 16;
    struct kernel *kernel = find(fixture, module, CONSTANTS({1, value_int(items)}));
    struct launch_argument out = buffer(new_view(fixture, 4));
    assert_works(fixture, run(fixture, kernel, 16, out));
    assert_refused(fixture, run(fixture, kernel, 17, out), "shared memory");
    assert_int_equal(fixture->backend->best_block(fixture->device, kernel, 0), 16);
    kernel = find(fixture, module, CONSTANTS({1, value_int(0)}));
    assert_refused(fixture, run(fixture, kernel, 16, out), "no positive length");
}

static void shared_memory_is_laid_out_as_std430(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, "struct Cell { float a; vec3 b; bool c; };\n"
                                           "shared Cell cells[2][3]; shared mat3 m;\n"
                                           "void main() { cells[1][2].a = m[0][0]; }");
    assert_int_equal(kernel->shared_memory, 6 * 32 + 48);
    struct module *module =
        load_text(fixture, "shared vec4 vast[1 << 28]; void main() { vast[1].x = 0; }", NULL);
    assert_refused(fixture, find(fixture, module, (struct kernel_variant){0}), "shared memory");
}

static void array_lengths_are_worked_out_as_the_driver_does(void **state)
{
    static const char *const LENGTHS[] = {
        "A + B * 2 - 1",        "(A + 7) / 4 + A % 5",
        "N / 2 + -N % 5 + 9",   "(A << 2 | 1) ^ (A >> 1 & 6)",
        "(N >> 1) + 20",        "~N",
        "A > B ? A : B",        "N < 0 && !FLAG || A == 3 ? 11 : 12",
        "uint(N) > 5u ? 3 : 4", "A >= 13 && B <= 2 && A != B ? 7 : 9",
        "int(FLAG) + 1",        "(uvec2(A, B).yx + uvec2(1, 2)).y",
    };
    struct fixture *fixture = with_device(state);
    struct view result = new_view(fixture, 4);
    for (size_t k = 0; k < COUNT_OF(LENGTHS); k++) {
        const char *text =
            arena_printf(&fixture->arena,
                         OUT "layout(constant_id = 0) const uint A = 1;\n"
                             "layout(constant_id = 1) const uint B = 2;\n"
                             "layout(constant_id = 2) const int N = -2;\n"
                             "layout(constant_id = 3) const bool FLAG = false;\n"
                             "shared uint tile[%s];\n"
                             "void main() { tile[0] = 0; result[0] = 4 * uint(tile.length()); }",
                         LENGTHS[k]);
        struct kernel *kernel =
            find(fixture, load_text(fixture, text, NULL),
                 CONSTANTS({0, value_int(13)}, {2, value_int(-9)}, {3, value_bool(true)}));
        assert_works(fixture, run(fixture, kernel, 1, buffer(result)));
        require(kernel->shared_memory == word_at(fixture, result, 0), "%s", LENGTHS[k]);
    }
}

static void constants_take_the_type_that_the_shader_declares(void **state)
{
    struct fixture *fixture = with_device(state);
    struct module *module =
        load_text(fixture,
                  OUT "layout(constant_id = 0) const float SCALE = 1;\n"
                      "layout(constant_id = 5) const uint COUNT = 1;\n"
                      "layout(constant_id = 6) const bool ON = false;\n"
                      "void main() { result[0] = ON ? uint(SCALE * COUNT) : 0; }",
                  NULL);
    struct kernel_variant variant =
        CONSTANTS({0, value_int(3)}, {5, value_real(4)}, {6, value_int(2)});
    struct kernel *kernel = find(fixture, module, variant);
    struct view result = new_view(fixture, 4);
    assert_works(fixture, run(fixture, kernel, 1, buffer(result)));
    assert_int_equal(word_at(fixture, result, 0), 12);
    assert_ptr_equal(find(fixture, module, variant), kernel);
    assert_ptr_not_equal(find(fixture, module, CONSTANTS({0, value_int(3)})), kernel);

    assert_refused(fixture, find(fixture, module, CONSTANTS({7, value_int(1)})), "id 7");
    assert_refused(fixture, find(fixture, module, CONSTANTS({5, value_real(0.5)})), "constant 5");
    assert_refused(fixture, find(fixture, module, CONSTANTS({5, value_text("a")})), "constant 5");
}

static void the_subgroup_size_is_required_within_the_devices_range(void **state)
{
    struct fixture *fixture = with_device(state);
    struct module *module = load_text(fixture,
                                      "#extension GL_KHR_shader_subgroup_basic : require\n" OUT
                                      "void main() { result[0] = gl_SubgroupSize; }",
                                      NULL);
    assert_refused(fixture, find(fixture, module, (struct kernel_variant){.subgroup_size = 256}),
                   "subgroup size");
    if (!(fixture->info.features & FEATURE_SUBGROUP_SIZE))
        return;
    unsigned size = fixture->info.subgroup_size;
    struct kernel *kernel = find(fixture, module, (struct kernel_variant){.subgroup_size = size});
    struct view result = new_view(fixture, 4);
    assert_works(fixture, run(fixture, kernel, 1, buffer(result)));
    assert_int_equal(word_at(fixture, result, 0), size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(a_fixed_local_size_is_required_of_the_launch),
        VULKAN_TEST(the_launch_specialises_a_free_local_size),
        VULKAN_TEST(a_local_size_that_the_variant_sets_is_required),
        VULKAN_TEST(shared_memory_limits_the_launch_and_the_best_block),
        VULKAN_TEST(shared_memory_is_laid_out_as_std430),
        VULKAN_TEST(array_lengths_are_worked_out_as_the_driver_does),
        VULKAN_TEST(constants_take_the_type_that_the_shader_declares),
        VULKAN_TEST(the_subgroup_size_is_required_within_the_devices_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
