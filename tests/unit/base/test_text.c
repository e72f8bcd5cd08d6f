#include "base/c_tokens.h"
#include "base/encoding.h"
#include "unit/testing.h"

static void tokens_come_without_comments_and_with_their_lines(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"a/* b\n */c // d \\\n e\nf", "1:a 1:c 4:f"},
        {"BLO\\\r\nCK\rx", "1:BLOCK 3:x"},
        {"\"/* \\\" \" '\"' // x", "1:\"/* \\\" \" 1:'\"'"},
        {"n<=1'000/* N\n*/+.5f", "1:n 1:<= 1:1'000 1:+ 1:.5f"},
        {"u8'/'/*x*/", "1:u8 1:'/'"},
        {"\xef\xbb\xbf#error don't\nx /* open", "1:# 1:error 1:don 1:'t 2:x"},
    };
    struct arena arena = {0};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct tokens tokens = tokens_scan(&arena, CASES[k][0]);
        struct strbuf seen = {0};
        for (const struct token *token = tokens.begin; token < tokens.end; token++)
            strbuf_printf(&seen, "%s%u:%s", seen.length ? " " : "", token->line, token->text);
        assert_string_equal(arena_take_text(&arena, &seen), CASES[k][1]);
    }
    arena_release(&arena);
}

static void brackets_lines_and_spaces_are_kept_track_of(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct tokens tokens = tokens_scan(&arena, "f(a[1], b), g (\nc"), part;
    const struct token *f = tokens.begin, *g = tokens_find(tokens, "g");
    assert_true(f->is_touched);
    assert_false(g->is_touched);
    assert_int_equal(f[1].span, 7);
    assert_int_equal(g[1].span, 0);
    assert_ptr_equal(tokens_to_line_end(f).end, tokens.end - 1);
    assert_true(tokens_split(&tokens, ",", &part));
    assert_ptr_equal(part.end, g - 1);
    arena_release(&arena);
}

#define BYTES(text) text, sizeof(text) - 1

static void decoding_stops_at_the_first_fault(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        const char *text, *message;
    } CASES[] = {
        {BYTES("\uFEFFa\r\n\uFEFFb\rc\uFEFF"), "a\nb\nc\uFEFF", NULL},
        {BYTES("\xff\xfe\xac\x20\xac\x20\xac\x20"), "€€€", NULL},
        {BYTES(""), "", NULL},
        {BYTES("ab\r\n\xe9\x1b"), "ab\n", "not valid UTF-8"},
        {BYTES("ab\xf4\x90\x80\x80"), "ab", "not valid UTF-8"},
        {BYTES("a\0\x3d\xd8z\0"), "a", "not valid UTF-16;"},
        {BYTES("\0a\0"), "a", "not valid UTF-16;"},
        {BYTES("ab\x1b\0\xe9"), "ab", "U+001B"},
        {BYTES("ab\0\x1b\xe9"), "ab", "a NUL"},
    };
    struct arena arena = {0};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct error error;
        const char *text;
        bool ok = encoding_decode(&arena, CASES[k].bytes, CASES[k].size, "a NUL", &text, &error);
        assert_string_equal(text, CASES[k].text);
        assert_int_equal(ok, !CASES[k].message);
        if (CASES[k].message)
            assert_contains(error.message, CASES[k].message);
    }
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_come_without_comments_and_with_their_lines),
        cmocka_unit_test(brackets_lines_and_spaces_are_kept_track_of),
        cmocka_unit_test(decoding_stops_at_the_first_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
