#include "unit/testing.h"

#include "device/descriptor.h"
#include "measure/plan/source.h"

struct tree {
    struct arena arena;
    struct snapshot snapshot;
    struct source source;
    struct error error;
};

/* `files` holds paths and texts in turn, the main file first, and ends in NULL. */
static bool read_tree(struct tree *tree, const char *folder, const char *const *files, bool is_glsl)
{
    *tree = (struct tree){.snapshot.sealed = true};
    for (const char *const *file = files; *file; file += 2)
        snapshot_add(&tree->snapshot, arena_printf(&tree->arena, "%s/%s", folder, file[0]), file[1],
                     strlen(file[1]));
    struct spec_path main_file = {.path = tree->snapshot.files[0]->path};
    const char *include = arena_printf(&tree->arena, "%s/include", folder);
    struct spec_source written = {&(struct language){.name = "opencl", .is_shader = is_glsl},
                                  &main_file, .file_count = 1};
    struct source_request request = {&written, folder, .include = {&include, 1}};
    return source_read(&tree->arena, &tree->snapshot, &request, &tree->source, &tree->error);
}

/* What a compiler finds under that label, or NULL. */
static const char *text_of(struct tree *tree, const char *label)
{
    const struct program *program = &tree->source.tree;
    for (size_t k = 0; k < program->file_count; k++)
        if (strcmp(program->files[k].name, program_path(&tree->arena, label)) == 0)
            return program->files[k].text;
    return NULL;
}

#define READ(tree, ...)                                                                            \
    assert_succeeds(read_tree(tree, "spec", (const char *[]){__VA_ARGS__, NULL}, false),           \
                    (tree)->error)

static void release(struct tree *tree)
{
    source_release(&tree->source);
    snapshot_release(&tree->snapshot);
    arena_release(&tree->arena);
}

static void headers_are_found_beside_their_includer_and_then_in_the_folders(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", " # include \"sub/a.h\" // first\n#include <b.h>\n", "sub/a.h",
         "#include \"b.h\"", "sub/b.h", "BESIDE", "b.h", "WRONG", "include/b.h", "IN_FOLDER");
    assert_int_equal(tree.source.file_count, 4);
    assert_string_equal(text_of(&tree, "sub/b.h"), "BESIDE\n");
    assert_string_equal(text_of(&tree, "include/b.h"), "IN_FOLDER\n");
    assert_false(source_may_mention(&tree.source, "WRONG"));
    release(&tree);
}

static void an_include_in_a_comment_or_a_string_is_none(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "/*\n#include \"a.h\"\n*/ // \\\n#include \"a.h\"\nchar *s = \"/*\";\nSEEN",
         "a.h", "HIDDEN");
    assert_int_equal(tree.source.file_count, 1);
    assert_true(source_may_mention(&tree.source, "SEEN"));
    release(&tree);
}

static void raw_strings_are_unwrapped_line_for_line(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "// one\nR\"(\nA\n)\" /* \n */ R\"x(f(\")\")\n)x\";");
    assert_string_equal(text_of(&tree, "k.cl"), "\n\nA\n\nf(\")\")\n");
    release(&tree);
    READ(&tree, "k.cl", "#include \"text.inc\"\n", "text.inc", "R\"(stays)\"\n");
    assert_string_equal(text_of(&tree, "text.inc"), "R\"(stays)\"\n");
    release(&tree);
}

static void headers_that_include_each_other_end(void **state)
{
    (void)state;
    struct tree tree;
    const char *header = "#pragma once\n#include \"./x/../a.h\"\nA";
    READ(&tree, "k.cl", "#include \"a.h\"", "a.h", header, "./x/../a.h", header);
    assert_int_equal(tree.source.file_count, 2);
    assert_non_null(text_of(&tree, "x/ktune.passed"));
    release(&tree);
    const char *const through_a_link[] = {
        "k.cl", "#include \"a.h\"", "a.h", header, "./x/../a.h", "B", NULL};
    assert_false(read_tree(&tree, "spec", through_a_link, false));
    assert_contains(tree.error.message, "differ");
    release(&tree);
}

/* The last line of the head of a source, for the macro BM; "" if it has no head. */
static void expect_head(const char *last_line, const char *text, const char *header)
{
    struct tree tree;
    READ(&tree, "k.cu", text, "a.h", header);
    source_find_head(&tree.arena, &tree.source, (struct spec_texts){&(const char *){"BM"}, 1});
    const char *head = text_of(&tree, "k.cu.head"), *end = head ? strrchr(head, '#') : "";
    assert_string_equal(end, last_line);
    release(&tree);
}

static void the_head_ends_before_what_needs_a_macro(void **state)
{
    (void)state;
    const char *both = "#include <lib>\n#include \"a.h\"\nint x = BM;\n#include <late>\n";
    expect_head("#include \"a.h\"\n", both, "int y;");
    expect_head("#include \"a.h\"\n", both, "template <int BM>\nint f() { return BM; }");
    expect_head("#include <lib>\n", both, "int y = BM;");
    expect_head("#include <lib>\n", both, "#if BM > 1\n#endif\nint f(int BM);");
    expect_head("#include <lib>\n", both, "#define X BM\nint f(int BM);");
    expect_head("#include <lib>\n", both, "#define C(a, b) a##b\n#if C(B, M)\n#endif");
    expect_head("", "#ifndef BM\n#define BM 4\n#endif\n#include <lib>\n", "");
    expect_head("", "#if A\n#include <lib>\nint x;\n#endif\n", "");
    expect_head("#endif\n", "#ifndef K_H\n#define K_H\n#include <lib>\nint x;\n#endif\n", "");
}

static void pasting_and_unknown_headers_may_mention_a_name(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "int TILE_X_2, TILE_; /* TILE_X */");
    assert_false(source_may_mention(&tree.source, "TILE_X"));
    release(&tree);
    READ(&tree, "k.cl", "#define OF(axis) TILE_##axis");
    assert_true(source_may_mention(&tree.source, "TILE_X"));
    assert_false(source_may_mention(&tree.source, "BLOCK"));
    release(&tree);
    READ(&tree, "k.cl", "#include <cub/cub.cuh>");
    assert_true(source_may_mention(&tree.source, "BLOCK"));
    release(&tree);
}

static void a_name_split_by_a_backslash_is_still_mentioned(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "int x = BLO\\\r\nCK;");
    assert_true(source_may_mention(&tree.source, "BLOCK"));
    release(&tree);
}

static struct hash digest_of(const char *folder, const char *header)
{
    struct tree tree;
    const char *const files[] = {"k.cl", "#include \"a.h\"\n", "a.h", header, NULL};
    assert_succeeds(read_tree(&tree, folder, files, false), tree.error);
    struct hash digest = tree.source.digest;
    release(&tree);
    return digest;
}

static void the_digest_follows_the_text_and_not_its_place_or_line_ends(void **state)
{
    (void)state;
    struct hash plain = digest_of("spec", "a\nb\n");
    assert_true(hash_equal(plain, digest_of("/else/where", "\xef\xbb\xbf"
                                                           "a\r\nb")));
    assert_false(hash_equal(plain, digest_of("spec", "a\nc\n")));
}

static void a_comment_in_a_legacy_encoding_reaches_the_compiler(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "// donn\xe9s\nint x;");
    assert_string_equal(text_of(&tree, "k.cl"), "// donn\xe9s\nint x;\n");
    release(&tree);
}

static void a_shader_starts_with_its_version(void **state)
{
    (void)state;
    struct tree tree;
    const char *const files[] = {"k.comp", "// a remark\n#version 450\nTHREE\n", NULL};
    assert_succeeds(read_tree(&tree, "spec", files, true), tree.error);
    const char *main_text = tree.source.tree.files[0].text;
    assert_ptr_equal(strstr(main_text, "#version 450\n"), main_text);
    assert_string_equal(text_of(&tree, "k.comp"), "// a remark\n\nTHREE\n");
    release(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_are_found_beside_their_includer_and_then_in_the_folders),
        cmocka_unit_test(an_include_in_a_comment_or_a_string_is_none),
        cmocka_unit_test(raw_strings_are_unwrapped_line_for_line),
        cmocka_unit_test(headers_that_include_each_other_end),
        cmocka_unit_test(the_head_ends_before_what_needs_a_macro),
        cmocka_unit_test(pasting_and_unknown_headers_may_mention_a_name),
        cmocka_unit_test(a_name_split_by_a_backslash_is_still_mentioned),
        cmocka_unit_test(the_digest_follows_the_text_and_not_its_place_or_line_ends),
        cmocka_unit_test(a_comment_in_a_legacy_encoding_reaches_the_compiler),
        cmocka_unit_test(a_shader_starts_with_its_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
