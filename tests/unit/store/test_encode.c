#include "unit/store/fixture.h"

#include "base/rng.h"
#include "store/encode.h"

static bool same_identity(const char *left, const char *right)
{
    json_t *a = parse(left), *b = parse(right);
    bool same = hash_equal(encode_identity(a), encode_identity(b));
    json_decref(a);
    json_decref(b);
    return same;
}

static void identity_ignores_order_but_tells_reals_from_integers(void **state)
{
    (void)state;
    assert_true(same_identity("{'a':1,'b':0}", "{'b':false,'a':1}"));
    assert_false(same_identity("{'a':2}", "{'a':2.0}"));
    assert_false(same_identity("{'a':0.0}", "{'a':-0.0}"));
    assert_true(same_identity("{'a':true,'b':[0,2]}", "{'a':1,'b':[0,2]}"));
    assert_false(same_identity("{'a':1,'b':2}", "{'a':2,'b':1}"));
    assert_false(same_identity("{'a':1}", "{'A':1}"));
    assert_false(same_identity("{'a':1}", "{'a':'1'}"));
    assert_false(same_identity("{'a':1}", "{'a':1.5}"));
    assert_false(same_identity("{'a':0}", "{'a':null}"));
    assert_false(same_identity("{'a':[1,2]}", "{'a':[2,1]}"));
    assert_false(same_identity("{'a':9007199254740993}", "{'a':9007199254740992.0}"));
    assert_false(same_identity("{'a':1e300}", "{'a':1e301}"));
}

static void json_is_compact_and_as_given(void **state)
{
    (void)state;
    static const char TEXT[] = "{\"z\":0.1,\"a\":[1.0,true,null],\"é\\\"\":\"x\\n\",\"o\":{}}";
    json_t *json = parse(TEXT);
    struct strbuf out = {0};
    encode_json(&out, json);
    assert_string_equal(out.data, TEXT);
    json_decref(json);
    strbuf_release(&out);
}

static void every_real_reads_back_exactly(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (int k = 0; k < 2000; k++) {
        union {
            uint64_t bits;
            double real;
        } number = {rng_next(&rng) & ~(UINT64_C(1) << 52)};
        json_t *json = json_real(number.real);
        struct strbuf out = {0};
        encode_json(&out, json);
        require(strtod(out.data, NULL) == number.real, "%a became %s", number.real, out.data);
        json_decref(json);
        strbuf_release(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identity_ignores_order_but_tells_reals_from_integers),
        cmocka_unit_test(json_is_compact_and_as_given),
        cmocka_unit_test(every_real_reads_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
