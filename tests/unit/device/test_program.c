#include "device/package.h"
#include "unit/testing.h"

static void expect_flat(const struct program_file *files, size_t count, const char *wanted)
{
    struct strbuf text = {0};
    struct error error;
    assert_succeeds(
        program_flatten(&(struct program){.files = files, .file_count = count}, &text, &error),
        error);
    assert_string_equal(strbuf_text(&text), wanted);
    strbuf_release(&text);
}

static void headers_replace_each_of_their_includes(void **state)
{
    (void)state;
    const struct program_file files[] = {{"main", "#include \"a.h\"\nm\n#include \"b.h\"\n"},
                                         {"a.h", "a\n#include \"b.h\"\n"},
                                         {"b.h", "b\n"}};
    expect_flat(files, COUNT_OF(files), "a\nb\nm\nb\n");
}

static void other_includes_are_left_to_the_compiler(void **state)
{
    (void)state;
    const char *text = "#include <a.h>\n#include \"a\"\n// #include \"a.h\"\n#include \"\n";
    const struct program_file files[] = {{"main", text}, {"a.h", "a\n"}};
    expect_flat(files, COUNT_OF(files), text);
}

static void a_cycle_is_cut_and_keeps_its_line(void **state)
{
    (void)state;
    const struct program_file files[] = {{"main", "#include \"a.h\"\nm\n"},
                                         {"a.h", "#include \"main\"\na\n"}};
    expect_flat(files, COUNT_OF(files), "\na\nm\n");
}

static void endless_nesting_is_refused(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct program_file files[300];
    for (size_t k = 0; k < COUNT_OF(files); k++)
        files[k] = (struct program_file){arena_printf(&arena, "f%zu", k),
                                         arena_printf(&arena, "#include \"f%zu\"\n", k + 1)};
    struct program program = {.files = files, .file_count = COUNT_OF(files)};
    struct strbuf text = {0};
    struct error error;
    assert_false(program_flatten(&program, &text, &error));
    assert_contains(error.message, "nests");
    strbuf_release(&text);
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
        cmocka_unit_test(headers_replace_each_of_their_includes),
        cmocka_unit_test(other_includes_are_left_to_the_compiler),
        cmocka_unit_test(a_cycle_is_cut_and_keeps_its_line),
        cmocka_unit_test(endless_nesting_is_refused),
        cmocka_unit_test(a_package_reads_back_only_when_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
