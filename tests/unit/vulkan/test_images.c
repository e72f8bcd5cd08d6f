#include "unit/vulkan/fixture.h"

#define OUT "layout(binding = 2) buffer Out { uint result[]; };\n"

static const struct sampler NEAREST = {0}, LINEAR = {.filter = FILTER_LINEAR};

static struct launch_argument image(struct fixture *fixture, struct image shape, const void *pixels,
                                    const struct sampler *with)
{
    const struct backend *backend = fixture->backend;
    struct error *error = &fixture->error;
    for (int axis = (int)shape.dimensions; axis < 3; axis++)
        shape.extents[axis] = 1;
    struct view view = new_view(fixture, image_pixel_size(&shape) * shape.extents[0] *
                                             shape.extents[1] * shape.extents[2]);
    assert_works(fixture, backend->upload(fixture->device, view, pixels, error));
    assert_works(fixture, backend->imaging->create(fixture->device, view.buffer, &shape, error));
    assert_works(fixture, backend->imaging->copy(fixture->device, 0, view, true, error));
    return (struct launch_argument){.kind = LAUNCH_IMAGE,
                                    .name = "picture",
                                    .view = view,
                                    .image = arena_copy(&fixture->arena, &shape, sizeof shape),
                                    .sampler = with};
}

static struct launch_argument floats(struct fixture *fixture, unsigned dimensions,
                                     const struct sampler *with)
{
    struct image shape = {NUMBER_FLOAT, 1, dimensions, .extents = {2, 2, 2}};
    return image(fixture, shape, (float[]){10, 20, 30, 40, 50, 60, 70, 80}, with);
}

static struct launch_argument sampler(const struct sampler *settings)
{
    return (struct launch_argument){.kind = LAUNCH_SAMPLER, .name = "filter", .sampler = settings};
}

/* The shader has the 2D image `t` and the 3D image `v`, each with a sampler. */
static struct kernel *sampling(struct fixture *fixture, const char *expression)
{
    return build(fixture, arena_printf(&fixture->arena,
                                       "layout(binding = 0) uniform sampler2D t;\n"
                                       "layout(binding = 1) uniform sampler3D v;\n" OUT
                                       "vec4 at(sampler3D s) { return texture(s, vec3(1)); }\n"
                                       "void main() { result[0] = uint(%s.x + 0.5); }",
                                       expression));
}

static void a_sampler_sets_the_filter_the_edges_and_the_coordinates(void **state)
{
    /* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads best */
    static const struct {
        struct sampler sampler;
        const char *expression;
        uint32_t expected;
    } CASES[] = {
        {{0}, "texture(t, vec2(1.5, 0.5))", 20},
        {{0}, "texture(t, vec2(7, 7))", 40},
        {{0}, "texelFetch(v, ivec3(1, 0, 1), 0)", 60},
        {{.filter = FILTER_LINEAR}, "texture(t, vec2(1, 1))", 25},
        {{.address = ADDRESS_BORDER}, "texture(t, vec2(2.5, 0.5))", 0},
        {{.address = ADDRESS_REPEAT, .is_normalized = true}, "texture(t, vec2(1.25, 0.25))", 10},
        {{.address = ADDRESS_MIRROR, .is_normalized = true}, "texture(t, vec2(1.25, 0.25))", 20},
        {{.is_normalized = true}, "at(v)", 80},
    };
    struct fixture *fixture = with_device(state);
    struct launch_argument plane = floats(fixture, 2, NULL), volume = floats(fixture, 3, NULL),
                           out = buffer(new_view(fixture, 4));
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        plane.sampler = volume.sampler = &CASES[k].sampler;
        assert_works(fixture, run(fixture, sampling(fixture, CASES[k].expression), 1, plane,
                                  sampler(plane.sampler), volume, out));
        assert_int_equal(word_at(fixture, out.view, 0), CASES[k].expected);
    }
    plane.sampler = volume.sampler = &NEAREST;
    assert_refused(fixture, run(fixture, sampling(fixture, "at(v)"), 1, plane, volume, out),
                   "v samples in 3D");
    assert_refused(fixture,
                   run(fixture, sampling(fixture, "textureOffset(t, vec2(0), ivec2(1))"), 1, plane,
                       volume, out),
                   "'normalized: true'");
}

static void a_separate_sampler_takes_a_binding(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel =
        build(fixture, "layout(binding = 0) uniform texture1D t;\n"
                       "layout(binding = 1) uniform sampler s;\n" OUT
                       "void main() { result[0] = uint(texture(sampler1D(t, s), 1.0).x + 0.5); }");
    struct launch_argument row = floats(fixture, 1, &NEAREST), out = buffer(new_view(fixture, 4));
    assert_works(fixture, run(fixture, kernel, 1, row, sampler(&LINEAR), out));
    assert_int_equal(word_at(fixture, out.view, 0), 15);
    assert_refused(fixture, run(fixture, kernel, 1, row, out), "takes 3 buffer, image or sampler");
    assert_refused(fixture, run(fixture, kernel, 1, row, row, out), "s at binding 1 is a sampler");
}

static void storage_images_are_read_and_written(void **state)
{
    struct fixture *fixture = with_device(state);
    const struct imaging *imaging = fixture->backend->imaging;
    struct kernel *kernel = build(
        fixture,
        "layout(binding = 0, rgba8) readonly uniform image2D from;\n"
        "layout(binding = 1, r32i) uniform iimage3D to;\n"
        "void main() {\n"
        "    imageAtomicAdd(to, ivec3(0, 0, 1), int(imageLoad(from, ivec2(0, 1)).y * 10.1));\n"
        "}");
    struct launch_argument arguments[] = {
        image(fixture, (struct image){NUMBER_UINT8, 4, 2, true, {1, 2}},
              (uint8_t[]){0, 0, 0, 0, 0, 51, 0, 0}, &NEAREST),
        sampler(&NEAREST),
        image(fixture, (struct image){NUMBER_INT32, 1, 3, false, {1, 1, 2}}, (int32_t[]){5, 7},
              &NEAREST)};
    assert_works(fixture, launch_on(fixture, 0, kernel, 1, arguments, COUNT_OF(arguments)));
    struct launch launch = {.kernel = kernel, .arguments = arguments, .argument_count = 3};
    assert_false(imaging->may_write(&launch, 0));
    assert_true(imaging->may_write(&launch, 2));
    assert_works(fixture,
                 imaging->copy(fixture->device, 0, arguments[2].view, false, &fixture->error));
    assert_int_equal(word_at(fixture, arguments[2].view, 0), 5);
    assert_int_equal(word_at(fixture, arguments[2].view, 1), 9);
}

static void an_image_that_does_not_fit_is_refused(void **state)
{
    static const struct {
        const char *declaration, *message;
    } CASES[] = {
        {") uniform sampler1D t", "picture is an image in 2D, but t is in 1D"},
        {") uniform usampler2D t", "picture give float, but t takes uint32"},
        {", rgba8) uniform image2D t", "picture has the format r32f"},
        {") buffer B { uint x; }", "picture is an image, but B at binding 0 is a buffer"},
    };
    struct fixture *fixture = with_device(state);
    struct launch_argument plane = floats(fixture, 2, &NEAREST);
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const char *text = arena_printf(&fixture->arena, "layout(binding = 0%s; void main() {}",
                                        CASES[k].declaration);
        assert_refused(fixture, run(fixture, build(fixture, text), 1, plane), CASES[k].message);
    }
    struct image wide = {NUMBER_FLOAT, 1, 1, .extents = {1ULL << 32, 1, 1}};
    assert_refused(fixture,
                   fixture->backend->imaging->create(fixture->device, new_view(fixture, 4).buffer,
                                                     &wide, &fixture->error),
                   "4294967296 pixels in x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(a_sampler_sets_the_filter_the_edges_and_the_coordinates),
        VULKAN_TEST(a_separate_sampler_takes_a_binding),
        VULKAN_TEST(storage_images_are_read_and_written),
        VULKAN_TEST(an_image_that_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
