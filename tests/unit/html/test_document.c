#include "unit/store/fixture.h"

#include "output/html/html.h"
#include "output/results.h"

/* Asserts on one member of the revision's part of the document. */
static void assert_member(struct fixture *fixture, const char *key, const char *expected)
{
    struct results results = {.shipping.store = fixture->store};
    assert_succeeds(results_open(&results, &fixture->error) &&
                        results_read(&results, SCOPE_SEARCHED, &fixture->error),
                    fixture->error);
    json_t *document = html_document(results.items, results.count, &fixture->error);
    results_close(&results);
    assert_succeeds(document, fixture->error);
    json_t *target = NULL, *wanted = parse(expected);
    assert_int_equal(json_unpack(document, "{s[{s[o]}]}", "names", "targets", &target), 0);
    const json_t *member = json_object_get(target, key);
    require(json_equal(member, wanted), "%s is %s", key, json_dumps(member, JSON_ENCODE_ANY));
    json_decref(wanted);
    json_decref(document);
}

static struct fixture *begin_bare(void **state)
{
    struct fixture *fixture = *state;
    fixture->revision.parameter_count = fixture->revision.metric_count = 0;
    begin(fixture);
    return fixture;
}

static void values_are_exact_and_in_order(void **state)
{
    struct fixture *fixture = begin_bare(state);
    add(fixture, timed("{'V': 'half'}", 1));
    add(fixture, timed("{'V': 9007199254740993}", 1));
    add(fixture, timed("{'V': 9007199254740992, 'LATE': true}", 1));
    add(fixture, timed("{'V': 0.123456789, 'LATE': 1}", 1));
    add(fixture, timed("{'V': 'float', 'LATE': false}", 1));
    assert_member(fixture, "parameters",
                  "[{'name': 'V', 'share': null, 'codes': [4, 2, 1, 0, 3], 'labels':"
                  "  ['0.123456789', '9007199254740992', '9007199254740993', 'float', 'half']},"
                  " {'name': 'LATE', 'share': null, 'codes': [2, 2, 1, 1, 0],"
                  "  'labels': ['false', 'true', '-']}]");
}

static void the_row_that_counts_is_ranked_in_its_first_place(void **state)
{
    struct fixture *fixture = begin_bare(state);
    add(fixture, timed("{'K': 0}", 1));
    add(fixture, timed("{'K': 1}", 9));
    add(fixture, timed("{'K': 2}", 2));
    add(fixture, failed("{'K': 0}", STATUS_CRASHED, "later"));
    add(fixture, timed("{'K': 1}", 2));
    assert_member(fixture, "ranking", "[1, 2]");
    assert_member(fixture, "causes",
                  "[{'status': 'crashed', 'count': 1, 'id': 4, 'excerpt': 'later\\n'}]");
}

static void overlapping_intervals_tie(void **state)
{
    struct fixture *fixture = begin_bare(state);
    struct measurement rows[] = {timed("{'K': 0}", 10), timed("{'K': 1}", 11),
                                 timed("{'K': 2}", 20)};
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        set_samples(&rows[k], 5, 1);
        add(fixture, rows[k]);
    }
    assert_member(fixture, "leaders",
                  "[{'tie': false, 'interval': [9, 11], 'samples': 5, 'throttled': 0},"
                  " {'tie': true, 'interval': [10, 12], 'samples': 5, 'throttled': 0},"
                  " {'tie': false, 'interval': [19, 21], 'samples': 5, 'throttled': 0}]");
}

static void a_long_message_is_cut_between_characters(void **state)
{
    struct fixture *fixture = begin_bare(state);
    char *message = xasprintf("%399sé and more", ""), *cut = xasprintf("['%399s…']", "");
    add(fixture, failed("{'K': 0}", STATUS_COMPILE_FAILED, message));
    add(fixture, failed("{'K': 1}", STATUS_COMPILE_FAILED, message));
    assert_member(fixture, "messages", cut);
    free(cut);
    free(message);
}

static void no_markup_of_a_user_reaches_the_page(void **state)
{
    struct fixture *fixture = *state;
    fixture->revision.name = fixture->revision.device = "</script><!--mine";
    begin(fixture);
    add(fixture, failed("{'<!--mine': '<!--mine'}", STATUS_CRASHED, "<!--mine\xff"));
    struct strbuf page = {0};
    struct results results = {.shipping.store = fixture->store};
    assert_succeeds(results_open(&results, &fixture->error) &&
                        results_read(&results, SCOPE_SEARCHED, &fixture->error) &&
                        html_print(results.items, results.count, &(struct output){.text = &page},
                                   &fixture->error),
                    fixture->error);
    assert_int_equal(results.count, 1);
    results_close(&results);
    assert_contains(strbuf_text(&page), "\\u003c/script>\\u003c!--mine");
    assert_null(strstr(strbuf_text(&page), "<!--"));
    strbuf_release(&page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(values_are_exact_and_in_order),
        fixture_test(the_row_that_counts_is_ranked_in_its_first_place),
        fixture_test(overlapping_intervals_tie),
        fixture_test(a_long_message_is_cut_between_characters),
        fixture_test(no_markup_of_a_user_reaches_the_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
