#include "unit/vulkan/fixture.h"

#define OUT "layout(binding = 0) buffer Out { uint result[]; };\n"

static const char TWO_SCALARS[] = OUT "layout(push_constant) uniform S { float a; int n; };\n"
                                      "void main() { result[0] = uint(a * n); }";

static void scalars_land_at_the_offsets_that_the_shader_declares(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(
        fixture, OUT "struct Pair { uint first; vec2 second; };\n"
                     "layout(push_constant) uniform S {\n"
                     "    layout(offset = 4) uint a; uvec3 v; uint b; Pair pair;\n"
                     "    layout(row_major) mat2 m; uint list[2];\n"
                     "};\n"
                     "void main() {\n"
                     "    result[0] = a; result[1] = v.z; result[2] = b; result[3] = pair.first;\n"
                     "    result[4] = uint(pair.second.y); result[5] = uint(m[0][1]);\n"
                     "    result[6] = list[1];\n"
                     "}");
    struct view result = new_view(fixture, 28);
    assert_works(fixture,
                 run(fixture, kernel, 1, scalar(fixture, "int", &(int){1}), buffer(result),
                     scalar(fixture, "uint3", (uint32_t[]){0, 0, 2, 99}),
                     scalar(fixture, "uint", &(int){3}), scalar(fixture, "uint", &(int){4}),
                     scalar(fixture, "float2", (float[]){0, 5}),
                     scalar(fixture, "float4", (float[]){0, 6, 0, 0}),
                     scalar(fixture, "uint2", (uint32_t[]){0, 7})));
    for (size_t k = 0; k < 7; k++)
        assert_int_equal(word_at(fixture, result, k), k + 1);
}

static void arguments_that_do_not_fit_are_refused(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, TWO_SCALARS);
    struct launch_argument out = buffer(new_view(fixture, 4)),
                           a = scalar(fixture, "float", &(float){2}),
                           n = scalar(fixture, "int", &(int){3}),
                           wide = scalar(fixture, "int64", &(int64_t){3});
    assert_refused(fixture, run(fixture, kernel, 1, a, n), "1 buffer argument, but is given 0");
    assert_refused(fixture, run(fixture, kernel, 1, out, out, a, n), "argument, but is given 2");
    assert_refused(fixture, run(fixture, kernel, 1, out, a),
                   "argument is left for push constant n");
    assert_refused(fixture, run(fixture, kernel, 1, out, a, n, n), "no room for argument given");
    assert_refused(fixture, run(fixture, kernel, 1, out, n, n), "argument given gives int32");
    assert_refused(fixture, run(fixture, kernel, 1, out, a, a), "argument given gives float");
    assert_refused(fixture, run(fixture, kernel, 1, out, a, wide), "argument given gives int64");
    assert_refused(fixture, run(fixture, kernel, 1, out, {LAUNCH_LOCAL, "tile", .size = 4}, a, n),
                   "argument tile");
    assert_works(fixture, run(fixture, kernel, 1, out, a, n));
    assert_int_equal(word_at(fixture, out.view, 0), 6);
}

static void untyped_bytes_may_span_push_constants_but_not_split_one(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, TWO_SCALARS);
    struct launch_argument out = buffer(new_view(fixture, 4));
    const struct {
        float a;
        int n, extra;
    } bytes = {4, 5, 0};
    for (size_t size = 1; size <= sizeof bytes; size++) {
        struct launch_argument all = {LAUNCH_SCALAR, "all", .bytes = &bytes, .size = size};
        if (size == 8)
            assert_works(fixture, run(fixture, kernel, 1, out, all));
        else
            assert_refused(fixture, run(fixture, kernel, 1, out, all), "argument");
    }
    assert_int_equal(word_at(fixture, out.view, 0), 20);
}

static void buffers_bind_by_position_through_gaps_aliases_and_uniform_blocks(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, "layout(binding = 2) uniform In { uvec4 given; };\n" OUT
                                           "layout(binding = 0) buffer Same { uvec2 pairs[]; };\n"
                                           "void main() { result[0] = given.w; pairs[1].x = 8; }");
    struct view result = new_view(fixture, 16), skipped = new_view(fixture, 16),
                given = new_view(fixture, 16);
    assert_works(fixture, fixture->backend->fill(fixture->device, 0, given, 7, &fixture->error));
    assert_works(fixture, run(fixture, kernel, 1, buffer(result), buffer(skipped), buffer(given)));
    assert_int_equal(word_at(fixture, result, 0), 7);
    assert_int_equal(word_at(fixture, result, 2), 8);

    given.size = fixture->info.max_constant_buffer + 4;
    assert_refused(fixture, run(fixture, kernel, 1, buffer(result), buffer(skipped), buffer(given)),
                   "limit for a uniform block");
    result.size = fixture->info.max_buffer + 4;
    assert_refused(fixture,
                   run(fixture, kernel, 1, buffer(result), buffer(result), buffer(skipped)),
                   "limit for a storage buffer");
}

static void resources_that_no_argument_can_give_are_refused(void **state)
{
    struct fixture *fixture = with_device(state);
    static const struct {
        const char *declaration, *message;
    } CASES[] = {
        {"layout(set = 1, binding = 0) buffer Far { uint x; };", "Far is in set 1"},
        {"layout(binding = 0, r32f) uniform imageCube picture;", "picture"},
        {"layout(binding = 0) buffer B { uint x; } several[2];", "several"},
        {OUT "layout(binding = 0) uniform U { uint y; };", "binding 0 is both"},
        {"layout(binding = 60000) buffer B { uint x; };", "60001 bindings"},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const char *text = arena_printf(&fixture->arena, "%s void main() {}", CASES[k].declaration);
        assert_refused(fixture, load_text(fixture, text, NULL), CASES[k].message);
    }
}

#define REFERENCES                                                                                 \
    "#extension GL_EXT_buffer_reference_uvec2 : require\n"                                         \
    "#extension GL_EXT_buffer_reference : require\n"                                               \
    "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require\n"                         \
    "layout(buffer_reference) buffer Words { uint words[]; };\n"

static void buffers_without_a_binding_give_their_addresses(void **state)
{
    struct fixture *fixture = with_device(state);
    const char *text = REFERENCES OUT
        "layout(push_constant) uniform S { Words a[2]; uint n; uint64_t b; uvec2 c; };\n"
        "void main() {\n"
        "    result[0] = uint64_t(a[0]) == 0 ? n : 0; a[1].words[0] = 1;\n"
        "    Words(b).words[1] = 2; Words(c).words[0] = 3;\n"
        "}";
    struct view all = new_view(fixture, 2 * (size_t)VIEW_ALIGNMENT), result = new_view(fixture, 4);
    struct launch_argument out = buffer(result), null = buffer((struct view){0}), low = buffer(all),
                           n = scalar(fixture, "uint", &(int){4}),
                           high = buffer((struct view){all.buffer, VIEW_ALIGNMENT, .size = 4});
    struct kernel *kernel =
        find(fixture, load_text(fixture, text, OPTIONS("--target-env=vulkan1.1")),
             (struct kernel_variant){0});
    assert_works(fixture, run(fixture, kernel, 1, n, out, null, low, low, high));
    assert_int_equal(word_at(fixture, low.view, 0), 1);
    assert_int_equal(word_at(fixture, low.view, 1), 2);
    assert_int_equal(word_at(fixture, high.view, 0), 3);
    assert_int_equal(word_at(fixture, result, 0), 4);
    assert_refused(fixture, run(fixture, kernel, 1, n, out, null), "is left for push constant a");
    assert_refused(fixture, run(fixture, kernel, 1, out, null, low, low, n, high),
                   "push constant n of work takes uint32");
    assert_refused(fixture, run(fixture, kernel, 1, n, out, null, low, low, high, high), "no room");
}

static void a_null_pointer_is_bound_as_an_empty_array(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, OUT "layout(binding = 1) buffer B { float bias[]; };\n"
                                               "void main() { result[0] = 5 + bias.length(); }");
    struct view result = new_view(fixture, 4);
    assert_works(fixture, run(fixture, kernel, 1, buffer(result), buffer((struct view){0})));
    assert_int_equal(word_at(fixture, result, 0), 5);
}

static void too_many_push_constants_are_refused(void **state)
{
    struct fixture *fixture = with_device(state);
    struct module *module = load_text(fixture,
                                      OUT "layout(push_constant) uniform S { uint many[9000]; };\n"
                                          "void main() { result[0] = many[8999]; }",
                                      NULL);
    assert_refused(fixture, find(fixture, module, (struct kernel_variant){0}),
                   "push constant many ends past the device's limit");
}

static void a_write_past_the_end_lands_in_the_slack_unless_the_length_is_read(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel =
        build(fixture, OUT "layout(binding = 1) buffer In { uint measured[]; };\n"
                           "void main() { result[10] = measured.length() + 100; }");
    struct view whole = new_view(fixture, 4 * (size_t)VIEW_ALIGNMENT);
    struct view result = {whole.buffer, VIEW_ALIGNMENT, 40, 64};
    struct view measured = {whole.buffer, 2 * (size_t)VIEW_ALIGNMENT, 12, 64};
    assert_works(fixture, run(fixture, kernel, 1, buffer(result), buffer(measured)));
    assert_int_equal(word_at(fixture, result, 10), 103);
    measured.size = 0;
    assert_works(fixture, run(fixture, kernel, 1, buffer(result), buffer(measured)));
    assert_int_equal(word_at(fixture, result, 10), 100);
}

static void a_view_may_lie_in_an_allocation_larger_than_any_view(void **state)
{
    struct fixture *fixture = with_device(state);
    uint64_t limit = fixture->info.max_buffer;
    if (limit > 256 << 20) {
        print_message("skipped: it would take too much memory on this device\n");
        skip();
    }
    struct view view = new_view(fixture, limit + 2 * (size_t)VIEW_ALIGNMENT);
    view = (struct view){view.buffer, VIEW_ALIGNMENT, limit, VIEW_ALIGNMENT};
    struct kernel *kernel = build(fixture, OUT "layout(push_constant) uniform S { uint last; };\n"
                                               "void main() { result[last] = 5; }");
    uint32_t last = (uint32_t)(limit / 4 - 1);
    assert_works(fixture, run(fixture, kernel, 1, buffer(view), scalar(fixture, "uint", &last)));
    assert_int_equal(word_at(fixture, view, last), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(scalars_land_at_the_offsets_that_the_shader_declares),
        VULKAN_TEST(arguments_that_do_not_fit_are_refused),
        VULKAN_TEST(untyped_bytes_may_span_push_constants_but_not_split_one),
        VULKAN_TEST(buffers_bind_by_position_through_gaps_aliases_and_uniform_blocks),
        VULKAN_TEST(resources_that_no_argument_can_give_are_refused),
        VULKAN_TEST(buffers_without_a_binding_give_their_addresses),
        VULKAN_TEST(a_null_pointer_is_bound_as_an_empty_array),
        VULKAN_TEST(too_many_push_constants_are_refused),
        VULKAN_TEST(a_write_past_the_end_lands_in_the_slack_unless_the_length_is_read),
        VULKAN_TEST(a_view_may_lie_in_an_allocation_larger_than_any_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
