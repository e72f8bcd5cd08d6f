#include "device/package.h"
#include "unit/testing.h"

static void a_path_of_the_tree_reads_as_its_label(void **state)
{
    (void)state;
    static const char *const LABELS[] = {"k.cl", "a b/c.h", "../../x.h", "/opt/lib/x.h"};
    struct arena arena = {0};
    for (size_t k = 0; k < COUNT_OF(LABELS); k++) {
        const char *path = program_path(&arena, LABELS[k]);
        assert_true(*path != '/' && !strstr(path, ".."));
        struct strbuf log = {0};
        program_put_labels(&log,
                           arena_printf(&arena, "in \"./%s\":\n/tmp/t/%s:3: a/b", path, path));
        assert_string_equal(log.data,
                            arena_printf(&arena, "in \"%s\":\n%s:3: a/b", LABELS[k], LABELS[k]));
        strbuf_release(&log);
    }
    arena_release(&arena);
}

static void no_label_leads_out_of_the_tree(void **state)
{
    (void)state;
    struct arena arena = {0};
    const char *label = "x.h";
    for (int parents = 0; parents <= PROGRAM_MOST_PARENTS; parents++) {
        assert_null(strstr(program_path(&arena, label), ".."));
        label = arena_printf(&arena, "../%s", label);
    }
    assert_null(program_path(&arena, label));
    arena_release(&arena);
}

static void a_package_reads_back_only_when_whole(void **state)
{
    (void)state;
    struct kernel_parameter parameter = {PARAMETER_SCALAR, "a", NULL,
                                         .element = {2, 1, .number = NUMBER_HALF}};
    struct package_entry entry = {
        {.name = "f<1>", .registers = 9, .parameters = &parameter, .parameter_count = 1}, "_Z1f"};
    struct package read,
        written = {.entries = &entry, .entry_count = 1, .code = "a\0b", .code_size = 3};
    struct strbuf binary = {0};
    struct arena arena = {0};
    struct error error;
    package_write(&written, &binary);
    for (size_t size = 0; size < binary.length; size++)
        assert_false(package_read(&arena, binary.data, size, &read, &error));
    assert_succeeds(package_read(&arena, binary.data, binary.length, &read, &error), error);
    assert_memory_equal(read.code, "a\0b", 3);
    assert_string_equal(read.entries[0].link_name, "_Z1f");
    assert_int_equal(read.entries[0].kernel.registers, 9);
    assert_int_equal(read.entries[0].kernel.parameters[0].element.number, NUMBER_HALF);
    assert_null(read.entries[0].kernel.parameters[0].type_name);
    strbuf_release(&binary);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_of_the_tree_reads_as_its_label),
        cmocka_unit_test(no_label_leads_out_of_the_tree),
        cmocka_unit_test(a_package_reads_back_only_when_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
