/* How ranks divide the devices and the cores of their machines. */
#include "unit/testing.h"

#include <ctype.h>

#include "tune/mpi/device_assignment.h"

/*
 * A rank is its host's received and then its devices: digits are GPUs of one kind, `X` is a GPU of
 * another, and `c` a CPU. Each host has 8 cores.
 */
static void make_offer(struct rank_offer *offer, const char *rank)
{
    *offer = (struct rank_offer){.host = {rank[0]}, .cores = hash_of(rank, 1), .core_count = 8};
    offer->devices = xcalloc(strlen(rank), sizeof *offer->devices);
    for (const char *at = rank + 1; *at; at++)
        offer->devices[offer->device_count++] = (struct device_info){
            .uuid = {*at}, .name = {(char)(isdigit(*at) ? 'G' : *at)}, .is_gpu = *at != 'c'};
}

/* Each seat reads RANK:DEVICE/KIND*COMPILERS. */
static void assert_division(const char *const *ranks, bool prefer_gpus, size_t compilers,
                            const char *wanted)
{
    struct device_assignments assignments = {.offers = xcalloc(8, sizeof *assignments.offers)};
    for (; ranks[assignments.rank_count]; assignments.rank_count++)
        make_offer(&assignments.offers[assignments.rank_count], ranks[assignments.rank_count]);
    assignments_make(&assignments, prefer_gpus, compilers);
    struct strbuf seats = {0};
    for (size_t k = 0; k < assignments.count; k++) {
        const struct assignment *seat = &assignments.items[k];
        strbuf_printf(&seats, "%s%zu:%s/%zu*%zu", k ? " " : "", seat->rank, seat->device->uuid,
                      seat->kind, seat->compilers);
    }
    assert_string_equal(strbuf_text(&seats), wanted);
    strbuf_release(&seats);
    assignments_release(&assignments);
}

#define RANKS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void few_ranks_take_every_device(void **state)
{
    (void)state;
    assert_division(RANKS("a012", "a012"), true, 0, "0:0/0*3 1:1/0*3 0:2/0*2");
}

static void many_ranks_share_devices_evenly(void **state)
{
    (void)state;
    assert_division(RANKS("a01", "a01", "a01", "a01"), true, 0, "0:0/0*2 1:1/0*2 2:0/0*2 3:1/0*2");
}

static void each_host_divides_its_own(void **state)
{
    (void)state;
    assert_division(RANKS("a0", "a1", "b01"), true, 0, "0:0/0*4 1:1/0*4 2:0/0*4 2:1/0*4");
}

static void kinds_take_turns_and_so_each_has_all_the_cores(void **state)
{
    (void)state;
    assert_division(RANKS("a0X1c"), false, 0, "0:0/0*4 0:X/1*8 0:1/0*4 0:c/2*8");
}

static void a_cpu_serves_by_default_only_where_no_rank_has_a_gpu(void **state)
{
    (void)state;
    assert_division(RANKS("ac", "bc0", "b"), true, 0, "1:0/0*8");
    assert_division(RANKS("ac", "bc"), true, 0, "0:c/0*8 1:c/0*8");
}

static void every_device_has_a_compiler(void **state)
{
    (void)state;
    assert_division(RANKS("a012"), true, 2, "0:0/0*1 0:1/0*1 0:2/0*1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_ranks_take_every_device),
        cmocka_unit_test(many_ranks_share_devices_evenly),
        cmocka_unit_test(each_host_divides_its_own),
        cmocka_unit_test(kinds_take_turns_and_so_each_has_all_the_cores),
        cmocka_unit_test(a_cpu_serves_by_default_only_where_no_rank_has_a_gpu),
        cmocka_unit_test(every_device_has_a_compiler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
