/* The searchers here are shell scripts, over P0 from 1 to 4. */
#include <errno.h>
#include <sys/wait.h>

#include "search/search.h"
#include "unit/space/fixture.h"
#include "unit/testing.h"

#define PRELUDE                                                                                    \
    "say() { echo \"{\\\"type\\\": \\\"$1\\\", \\\"config\\\": {\\\"P0\\\": ${2:-0}}}\"; }\n"      \
    "expect() { read -r line; case $line in *$1*) ;; *) echo \"got $line\"; exit;; esac; }\n"      \
    "expect '\"protocol\":1'; expect ask\n"

struct subject {
    struct fixture *fixture;
    struct search *search;
    const char *words[3];
    uint32_t config;
    struct error error;
};

static void start(struct subject *subject, const char *script, double silence_seconds)
{
    *subject =
        (struct subject){fixture_digits(1, "P0 < 5", USUAL_WORK), .words = {"sh", "-c", script}};
    struct search_options options = {.searcher = "command",
                                     .command = {{subject->words, 3}, NULL, silence_seconds}};
    subject->search = search_open(subject->fixture->space, &options, &subject->error);
    assert_succeeds(subject->search, subject->error);
}

static void finish(struct subject *subject)
{
    search_close(subject->search);
    fixture_close(subject->fixture);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void expect(struct subject *subject, enum proposal wanted)
{
    enum proposal proposal;
    while ((proposal = search_ask(subject->search, &subject->config, &subject->error)) ==
           PROPOSAL_LATER)
        continue;
    require(proposal == wanted, "%d: %s", proposal,
            proposal == PROPOSAL_ERROR ? subject->error.message : "");
}

static void a_whole_conversation_runs_as_documented(void **state)
{
    (void)state;
    struct subject subject;
    start(&subject,
          PRELUDE "say check 7; expect '\"valid\":false'; say check 2; expect '\"valid\":true'\n"
                  "say sample; expect sampled; say busy; echo; say propose 2; expect ask\n"
                  "say propose 2; expect repeated; expect ask; say propose 9; expect invalid\n"
                  "expect ask; say propose 3; expect ask; say wait\n"
                  "expect '\"status\":\"crashed\",\"cost\":null'; expect '\"cost\":1.5'\n"
                  "expect ask; say done",
          60);
    expect(&subject, PROPOSAL_MADE);
    assert_int_equal(subject.config, 1);
    expect(&subject, PROPOSAL_MADE);
    assert_int_equal(subject.config, 2);
    expect(&subject, PROPOSAL_WAIT);
    expect(&subject, PROPOSAL_WAIT);
    search_tell(subject.search, &(uint32_t){2}, (struct outcome){.status = STATUS_CRASHED});
    search_tell(subject.search, &(uint32_t){1}, (struct outcome){STATUS_OK, .cost = 1.5});
    expect(&subject, PROPOSAL_DONE);
    expect(&subject, PROPOSAL_DONE);
    finish(&subject);
}

static void each_misdeed_is_an_error_that_names_it(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {PRELUDE "echo hello", "belong on stderr): hello"},
        {PRELUDE "printf '[1'", "no JSON object"},
        {PRELUDE "exit 7", "exited with status 7"},
        {PRELUDE "sleep 60 & kill -9 $$", "killed by signal 9"},
        {PRELUDE "say wait", "none is to come"},
        {PRELUDE "echo '{\"type\": \"propose\"}'", "no object"},
        {PRELUDE "echo '{\"type\": \"check\", \"config\": {\"p0\": 1}}'", "left P0 out"},
        {PRELUDE "while :; do say propose 9; done", "10000 invalid or repeated"},
        {PRELUDE "head -c 2000000 /dev/zero", "over 1 MiB"},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct subject subject;
        start(&subject, CASES[k][0], 60);
        expect(&subject, PROPOSAL_ERROR);
        assert_contains(subject.error.message, "the searcher sh ");
        assert_contains(subject.error.message, CASES[k][1]);
        finish(&subject);
    }
}

static void silence_is_an_error_in_the_end(void **state)
{
    (void)state;
    struct subject subject;
    start(&subject, "sleep 60", 0.05);
    expect(&subject, PROPOSAL_ERROR);
    assert_contains(subject.error.message, "flush");
    finish(&subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_conversation_runs_as_documented),
        cmocka_unit_test(each_misdeed_is_an_error_that_names_it),
        cmocka_unit_test(silence_is_an_error_in_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
