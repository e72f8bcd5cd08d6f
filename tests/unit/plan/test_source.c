#include "unit/testing.h"

#include "measure/plan/source.h"

struct tree {
    struct arena arena;
    struct snapshot snapshot;
    struct source source;
    struct strbuf flat;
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
    struct source_request request = {&(struct spec_source){.files = &main_file, .file_count = 1},
                                     folder,
                                     {&include, 1},
                                     is_glsl};
    return source_read(&tree->arena, &tree->snapshot, &request, &tree->source, &tree->error) &&
           program_flatten(&(struct program){.files = tree->source.files,
                                             .file_count = tree->source.file_count},
                           &tree->flat, &tree->error);
}

#define READ(tree, ...)                                                                            \
    assert_succeeds(read_tree(tree, "spec", (const char *[]){__VA_ARGS__, NULL}, false),           \
                    (tree)->error)

static void release(struct tree *tree)
{
    source_release(&tree->source);
    strbuf_release(&tree->flat);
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
    assert_contains(tree.flat.data, "#line 1 \"sub/b.h\"\nBESIDE\n");
    assert_contains(tree.flat.data, "#line 1 \"include/b.h\"\nIN_FOLDER\n");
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

static void line_numbers_are_right_after_a_skipped_include(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "#if 0\n#include \"a.h\"\n#else\nFOUR\n#endif\nSIX\n", "a.h", "x\ny\n");
    assert_contains(tree.flat.data, "#else\n#line 4 \"k.cl\"\nFOUR\n#endif\n#line 6 \"k.cl\"\nSIX");
    release(&tree);
}

static void headers_that_include_each_other_end(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "#include \"a.h\"", "a.h", "#pragma once\n#include \"./x/../a.h\"\nA",
         "./x/../a.h", "never read as another file");
    assert_int_equal(tree.source.file_count, 2);
    assert_contains(tree.flat.data, "#ifndef KTUNE_ONCE_1\n");
    release(&tree);
}

static void a_computed_include_fails_only_where_it_is_reached(void **state)
{
    (void)state;
    struct tree tree;
    READ(&tree, "k.cl", "#ifdef VARIANT\n#include VARIANT\n#endif\n");
    assert_contains(tree.flat.data, "#ifdef VARIANT\n#error ktune");
    release(&tree);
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
    assert_contains(tree.flat.data, "// donn\xe9s\nint x;\n");
    release(&tree);
}

static void a_shader_starts_with_its_version(void **state)
{
    (void)state;
    struct tree tree;
    const char *const files[] = {"k.comp", "// a remark\n#version 450\nTHREE\n", NULL};
    assert_succeeds(read_tree(&tree, "spec", files, true), tree.error);
    assert_ptr_equal(strstr(tree.flat.data, "#version 450\n"), tree.flat.data);
    assert_contains(tree.flat.data, "#line 3 \"k.comp\"\nTHREE");
    release(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_are_found_beside_their_includer_and_then_in_the_folders),
        cmocka_unit_test(an_include_in_a_comment_or_a_string_is_none),
        cmocka_unit_test(line_numbers_are_right_after_a_skipped_include),
        cmocka_unit_test(headers_that_include_each_other_end),
        cmocka_unit_test(a_computed_include_fails_only_where_it_is_reached),
        cmocka_unit_test(pasting_and_unknown_headers_may_mention_a_name),
        cmocka_unit_test(a_name_split_by_a_backslash_is_still_mentioned),
        cmocka_unit_test(the_digest_follows_the_text_and_not_its_place_or_line_ends),
        cmocka_unit_test(a_comment_in_a_legacy_encoding_reaches_the_compiler),
        cmocka_unit_test(a_shader_starts_with_its_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
