/* A spec as people save and type it. */
#include "loading.h"
#include "spec/node.h"

static void describe(struct strbuf *out, const struct node *node)
{
    if (node->kind == NODE_SCALAR || node->kind == NODE_NULL) {
        strbuf_printf(out, node->kind == NODE_NULL ? "null%.0s" : "<%s>", node->text);
        return;
    }
    strbuf_putc(out, node->kind == NODE_MAP ? '{' : '[');
    for (size_t k = 0; k < node->count; k++) {
        strbuf_puts(out, k ? " " : "");
        if (node->kind == NODE_MAP)
            strbuf_printf(out, "%s=", node->keys[k]->text);
        describe(out, node->items[k]);
    }
    strbuf_putc(out, node->kind == NODE_MAP ? '}' : ']');
}

static void assert_bytes_read_as(const char *bytes, size_t size, const char *wanted)
{
    struct arena arena = {0};
    struct error error;
    struct node *root = yaml_tree_read(&arena, "f", false, bytes, size, &error);
    assert_succeeds(root, error);
    struct strbuf got = {0};
    describe(&got, root);
    assert_string_equal(strbuf_text(&got), wanted);
    strbuf_release(&got);
    arena_release(&arena);
}

static void assert_reads_as(const char *text, const char *wanted)
{
    assert_bytes_read_as(text, strlen(text), wanted);
}

static void expressions_stay_whole(void **state)
{
    (void)state;
    assert_reads_as("[ceil_div(n, B), 1]", "[<ceil_div(n, B)> <1>]");
    assert_reads_as("{size: min(a,b), fill: x[i] * 2}", "{size=<min(a,b)> fill=<x[i] * 2>}");
    assert_reads_as("[f(1,\n  g(2, 3)), 4]", "[<f(1, g(2, 3))> <4>]");
    assert_reads_as("a: [2**k for k in range(5)]", "{a=<[2**k for k in range(5)]>}");
    assert_reads_as("{a: [[x, y] for x, y in z], b: 1}", "{a=<[[x, y] for x, y in z]> b=<1>}");
    assert_reads_as("a: [[k for k in z], 1]", "{a=[<[k for k in z]> <1>]}");
    assert_reads_as("a: [1, 2] + [3] # sum", "{a=<[1, 2] + [3]>}");
    assert_reads_as("[[1, 2][k], A in [1, 2]]", "[<[1, 2][k]> <A in [1, 2]>]");
    assert_reads_as("- ! A\n- !A\n- !(A > 1)\n- !!A", "[<! A> <!A> <!(A > 1)> <!!A>]");
    assert_reads_as("{when: !A, b: [! B]}", "{when=<!A> b=[<! B>]}");
    assert_reads_as("- 'a' == T\n- \"x\" if A else 'y: z'",
                    "[<'a' == T> <\"x\" if A else 'y: z'>]");
    assert_reads_as("[T == 'a, b]', -DX=${X}]", "[<T == 'a, b]'> <-DX=${X}>]");
    assert_reads_as("[* 2, && A, % 2, > 1]", "[<* 2> <&& A> <% 2> <> 1>]");
}

static void ordinary_yaml_reads_as_ever(void **state)
{
    (void)state;
    assert_reads_as("[echo, wait for me, it's, Bob's]", "[<echo> <wait for me> <it's> <Bob's>]");
    assert_reads_as("a: it's # Bob's\nb: 'it''s'", "{a=<it's> b=<it's>}");
    assert_reads_as("{\"a\":[1,2],\"b\":\"x\\\"]\"}", "{a=[<1> <2>] b=<x\"]>}");
    assert_reads_as("a: [1, # one (for k in\n  2,]", "{a=[<1> <2>]}");
    assert_reads_as("a: |\n  x = '[';\n\n  \t! y {\nb: [f(1, 2)]",
                    "{a=<x = '[';\n\n\t! y {\n> b=[<f(1, 2)>]}");
    assert_reads_as("- a: >-\n    x [\n  b: [f(1, 2)]", "[{a=<x [> b=[<f(1, 2)>]}]");
    assert_reads_as("a: x\n  - y\nb: \"[\n  z\"", "{a=<x - y> b=<[ z>}");
    assert_reads_as("a:\n  -O3\n  -g", "{a=<-O3 -g>}");
    assert_reads_as("{a: , b: ~, c: null, d: 'null', e: ''}",
                    "{a=null b=null c=null d=<null> e=<>}");
}

static void the_way_of_saving_does_not_matter(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {
        "a: é\r\nb: |\r\n  x\r\n",
        "a: é\rb: |\r  x\r",
        "\uFEFFa: é\nb: |\n  x\n",
        "%YAML 1.1\n---\na: é\nb: |\n  x\n...\n",
        "---\n# c\n---\na: é\nb: |\n  x\n---\n",
        "a:\té\t# c\n\t\n\t# c\nb: |\n  x\n",
    };
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++)
        assert_reads_as(TEXTS[k], "{a=<é> b=<x\n>}");
    static const char LITTLE[] = "\xff\xfez\0:\0 \0\xe9\0\x3d\xd8\x00\xde";
    static const char BIG[] = "\xfe\xff\0z\0:\0 \0\xe9\xd8\x3d\xde\x00";
    for (size_t skip = 0; skip <= 2; skip += 2) {
        assert_bytes_read_as(LITTLE + skip, sizeof LITTLE - 1 - skip, "{z=<é😀>}");
        assert_bytes_read_as(BIG + skip, sizeof BIG - 1 - skip, "{z=<é😀>}");
    }
}

static void merged_keys_yield_to_own_and_earlier_ones(void **state)
{
    (void)state;
    assert_reads_as("- &a {x: 1, y: 2}\n- {<<: *a, z: 3, x: 4}",
                    "[{x=<1> y=<2>} {x=<4> y=<2> z=<3>}]");
    assert_reads_as("{y: 0, <<: [{x: 1, y: 1}, {x: 2, z: 2}]}", "{y=<0> x=<1> z=<2>}");
    assert_reads_as("[&a 1, *a, &a [2], *a, {'<<': 1}]", "[<1> <1> [<2>] [<2>] {<<=<1>}]");
}

static void a_large_map_keeps_every_key(void **state)
{
    (void)state;
    struct strbuf text = {0}, wanted = {0};
    for (int k = 0; k < 500; k++) {
        strbuf_printf(&text, "k%d: %d\n", k, k);
        strbuf_printf(&wanted, "%sk%d=<%d>%s", k ? " " : "{", k, k, k == 499 ? "}" : "");
    }
    assert_reads_as(strbuf_text(&text), strbuf_text(&wanted));
    strbuf_release(&text);
    strbuf_release(&wanted);
}

static void slips_are_named_with_their_place(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"parameters:\n  A: 1\n  »A: 2", "'A' is repeated from line 2"},
        {"parameters:\n  A: 1\n»\tB: 2", "tab"},
        {"parameters:\n  A: 1\n  B»:2\n  C: 3", "space after the colon"},
        {"parameters:\n  A»:1\n  B: 2", "space after the colon"},
        {"parameters:\n  »A:1", "space after the colon"},
        {"arguments: {a: {»type:int}}", "space after the colon"},
        {"parameters: {»A:[1, 2]}", "space after the colon"},
        {"parameters:\n  A: 1\n   B»: 2", "check the indentation"},
        {"parameters:\n  A:\n    - 32\n     »- 64", "indented more than the item above"},
        {"parameters:\n  A:\n    -32\n    »-64", "space after the dash"},
        {"parameters: {A: 1}\nconstraints:\n  »-A > 1", "space after the dash"},
        {"parameters:\n  A: »[1, 2\n  B: 3", "closing ]"},
        {"name: »'x\n", "never closed"},
        {"name: \"C:»\\kernels\"", "backslash"},
        {"name:»\xc2\xa0x", "no-break space"},
        {"# donn»\xe9s", "not valid UTF-8"},
        {"name: é»\x1b", "U+001B"},
        {"name: »\"a\\0b\"", "NUL"},
        {"»```yaml\nname: x\n```", "Markdown fence"},
        {"name: a\n»---\nname: b", "second document"},
        {"name: »!!str 5", "tags"},
        {"name: &first a\nproblem: »*frist", "did you mean 'first'"},
        {"parameters: {A: &a [»*a]}", "inside its own anchor"},
        {"parameters: {<<: »5}", "a map to merge"},
        {"parameters: {»[A]: 5}", "expected a key"},
        {"parameters: {A: [1, »NULL]}", "unless quoted"},
        {"parameters: {A: [1,»000]}", "1_000"},
        {"»name:", "'name' has no value"},
        {"parameters: {A: 1}\nconstraints:\n  - »A ? 1 : 0", "a if c else b"},
        {"kernels: {k: {source: k.cu, entry: f<float, »N>}}", "quote that value"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void an_empty_or_binary_file_is_refused(void **state)
{
    (void)state;
    struct error error;
    assert_null(load_bytes("# nothing\n", 10, NULL, &error));
    assert_contains(error.message, "in/test.yaml:1:1: the spec is empty");
    assert_null(load_bytes("name: a\0b", 9, NULL, &error));
    assert_contains(error.message, "in/test.yaml:1:8: a NUL");
}

static void assert_repeat_fails(const char *open, const char *close, int count, const char *part)
{
    struct strbuf text = {0};
    strbuf_puts(&text, "parameters:\n  A:\n    ");
    for (int k = 0; k < 2 * count; k++)
        strbuf_printf(&text, "%s%s", k == count ? "1" : "", k < count ? open : close);
    assert_fails(strbuf_text(&text), NULL, "in/test.yaml:", part);
    strbuf_release(&text);
}

static void input_past_the_limits_is_refused(void **state)
{
    (void)state;
    assert_repeat_fails("[", "]", 100000, "more than 64 deep");
    assert_repeat_fails("{a: ", "}", 100000, "more than 64 deep");
    assert_repeat_fails("- ", "", 100000, "more than 64 deep");
    assert_repeat_fails("(", ")", 100000, "nest");
    assert_repeat_fails("# remark\n", "", 200000, "at most 1 MiB");
    struct strbuf bomb = {0};
    strbuf_puts(&bomb, "parameters:\n  A:\n  - &a0 [1, 1]\n");
    for (int k = 0; k < 60; k++)
        strbuf_printf(&bomb, "  - &a%d [*a%d, *a%d]\n", k + 1, k, k);
    assert_fails(strbuf_text(&bomb), NULL, "in/test.yaml:", "aliases expanded");
    strbuf_release(&bomb);
}

static void an_error_shows_its_line_and_a_caret(void **state)
{
    (void)state;
    struct error error;
    assert_null(
        try_load("parameters: {ITEMS: 1}\nconstraints:\n  - \"'é' != ITMES\"", NULL, &error));
    assert_string_equal(error.message,
                        "in/test.yaml:3:13: unknown name 'ITMES'; did you mean 'ITEMS'?\n"
                        "      - \"'é' != ITMES\"\n"
                        "                ^");
    char *text = xasprintf("constraints: [%500s nobody, %500s 1]", "", "");
    assert_null(try_load(text, NULL, &error));
    assert_contains(error.message, "in/test.yaml:1:516: ");
    const char *line = strchr(error.message, '\n'), *caret_line = strrchr(error.message, '\n');
    assert_true(strlen(line) < 250);
    assert_int_equal(strstr(line, "nobody") - line, strchr(caret_line, '^') - caret_line);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_stay_whole),
        cmocka_unit_test(ordinary_yaml_reads_as_ever),
        cmocka_unit_test(the_way_of_saving_does_not_matter),
        cmocka_unit_test(merged_keys_yield_to_own_and_earlier_ones),
        cmocka_unit_test(a_large_map_keeps_every_key),
        cmocka_unit_test(slips_are_named_with_their_place),
        cmocka_unit_test(an_empty_or_binary_file_is_refused),
        cmocka_unit_test(input_past_the_limits_is_refused),
        cmocka_unit_test(an_error_shows_its_line_and_a_caret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
