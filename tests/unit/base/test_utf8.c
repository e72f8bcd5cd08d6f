#include "base/utf8.h"
#include "unit/testing.h"

static void every_character_reads_back_and_only_when_whole(void **state)
{
    (void)state;
    struct strbuf out = {0};
    for (uint32_t code = 0, read; code <= 0x110000; code++) {
        strbuf_set_length(&out, 0);
        utf8_add(&out, code);
        size_t size = utf8_decode(out.data, out.length, &read);
        assert_int_equal(size, utf8_can_encode(code) ? out.length : 0);
        assert_true(!size || read == code);
        assert_true(out.length == 1 || !utf8_decode(out.data, out.length - 1, &read));
    }
    strbuf_release(&out);
}

static void a_cut_falls_between_characters(void **state)
{
    (void)state;
    static const size_t CUTS[] = {0, 1, 1, 1, 4, 4, 6};
    for (size_t length = 0; length < COUNT_OF(CUTS); length++)
        assert_int_equal(utf8_cut("a€µ", length), CUTS[length]);
}

static void malformed_bytes_become_replacement_characters(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"µ€😀", "µ€😀"},
        {"a\xff-", "a�-"},
        {"\xe2\x82", "��"},
        {"\xc0\x80", "��"},
        {"\xf4\x90\x80\x80", "����"},
        {"\xed\xa0\x80", "���"},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct strbuf out = {0};
        utf8_add_mended(&out, CASES[k][0]);
        assert_string_equal(out.data, CASES[k][1]);
        strbuf_release(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_reads_back_and_only_when_whole),
        cmocka_unit_test(a_cut_falls_between_characters),
        cmocka_unit_test(malformed_bytes_become_replacement_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
