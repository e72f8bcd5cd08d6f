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

struct rig {
    struct fixture *fixture;
    struct search *search;
    const char *words[3];
    uint32_t config;
    struct error error;
};

static void start(struct rig *rig, const char *script, double silence_seconds)
{
    *rig = (struct rig){fixture_digits(1, "P0 < 5", USUAL_WORK), .words = {"sh", "-c", script}};
    struct search_options options = {.searcher = "command",
                                     .command = {{rig->words, 3}, NULL, silence_seconds}};
    rig->search = search_open(rig->fixture->space, &options, &rig->error);
    assert_succeeds(rig->search, rig->error);
}

static void finish(struct rig *rig)
{
    search_close(rig->search);
    fixture_close(rig->fixture);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void expect(struct rig *rig, enum proposal wanted)
{
    enum proposal proposal;
    while ((proposal = search_ask(rig->search, &rig->config, &rig->error)) == PROPOSAL_LATER)
        continue;
    require(proposal == wanted, "%d: %s", proposal,
            proposal == PROPOSAL_ERROR ? rig->error.message : "");
}

static void a_whole_conversation_runs_as_documented(void **state)
{
    (void)state;
    struct rig rig;
    start(&rig,
          PRELUDE "say check 7; expect '\"valid\":false'; say check 2; expect '\"valid\":true'\n"
                  "say sample; expect sampled; say busy; echo; say propose 2; expect ask\n"
                  "say propose 2; expect repeated; expect ask; say propose 9; expect invalid\n"
                  "expect ask; say propose 3; expect ask; say wait\n"
                  "expect '\"status\":\"crashed\",\"cost\":null'; expect '\"cost\":1.5'\n"
                  "expect ask; say done",
          60);
    expect(&rig, PROPOSAL_MADE);
    assert_int_equal(rig.config, 1);
    expect(&rig, PROPOSAL_MADE);
    assert_int_equal(rig.config, 2);
    expect(&rig, PROPOSAL_WAIT);
    expect(&rig, PROPOSAL_WAIT);
    search_tell(rig.search, &(uint32_t){2}, (struct outcome){STATUS_CRASHED, 0, 0});
    search_tell(rig.search, &(uint32_t){1}, (struct outcome){STATUS_OK, 1.5, 0});
    expect(&rig, PROPOSAL_DONE);
    expect(&rig, PROPOSAL_DONE);
    finish(&rig);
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
        struct rig rig;
        start(&rig, CASES[k][0], 60);
        expect(&rig, PROPOSAL_ERROR);
        assert_contains(rig.error.message, "the searcher sh ");
        assert_contains(rig.error.message, CASES[k][1]);
        finish(&rig);
    }
}

static void silence_is_an_error_in_the_end(void **state)
{
    (void)state;
    struct rig rig;
    start(&rig, "sleep 60", 0.05);
    expect(&rig, PROPOSAL_ERROR);
    assert_contains(rig.error.message, "flush");
    finish(&rig);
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
