/* Which modules stay loaded, on a back end that only counts them. */
#include "measure/steps/device_cache.h"
#include "unit/testing.h"

enum { LIMIT = 32, PLENTY = 1000 };

static struct device_cache cache;
static struct error error;
static int loads, held, room; /* each module and each buffer takes one unit of room */

static void *take_room(struct error *refusal)
{
    if (held == room) {
        error_format(refusal, ERROR_REFUSED, "out of memory");
        return NULL;
    }
    held++;
    return xmalloc(1);
}

static struct module *load(struct device *device, const void *binary, size_t size,
                           struct error *refusal)
{
    (void)device, (void)binary, (void)size;
    struct module *module = take_room(refusal);
    loads += module != NULL;
    return module;
}

static void unload(struct device *device, struct module *module)
{
    (void)device;
    held--;
    free(module);
}

static struct buffer *allocate(struct device *device, size_t size, enum memory memory,
                               struct error *refusal)
{
    (void)device, (void)size, (void)memory;
    return take_room(refusal);
}

static void free_buffer(struct device *device, struct buffer *buffer)
{
    (void)device;
    held--;
    free(buffer);
}

static int set_up(void **state)
{
    (void)state;
    static const struct backend counting = {
        .load = load, .unload = unload, .allocate = allocate, .free_buffer = free_buffer};
    cache = (struct device_cache){&counting, .budget = UINT64_MAX};
    loads = held = 0;
    room = PLENTY;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    device_cache_release(&cache);
    return held;
}

static struct module *use(uint64_t program)
{
    return device_cache_module(&cache, (struct hash){program, 0}, "", 0, &error);
}

/* One request for one program. Gives whether that had to be loaded. */
static bool request_loads(uint64_t program)
{
    int before = loads;
    device_cache_begin_request(&cache);
    assert_succeeds(use(program), error);
    return loads > before;
}

static void programs_that_alternate_are_loaded_once(void **state)
{
    (void)state;
    for (uint64_t turn = 0; turn < 30; turn++)
        assert_int_equal(request_loads(turn % 3), turn < 3);
}

static void the_least_recently_used_go_first(void **state)
{
    (void)state;
    for (uint64_t program = 1; program < 100; program++) {
        assert_true(request_loads(program));
        assert_int_equal(request_loads(0), program == 1);
        assert_true(held <= LIMIT + 1);
    }
    assert_false(request_loads(100 - LIMIT + 1));
    assert_true(request_loads(100 - LIMIT));
}

static void a_request_may_use_more_than_the_limit(void **state)
{
    (void)state;
    for (int request = 0; request < 2; request++) {
        device_cache_begin_request(&cache);
        for (uint64_t program = 0; program < LIMIT + 8; program++)
            assert_succeeds(use(program), error);
    }
    assert_int_equal(loads, LIMIT + 8);
}

static void idle_modules_make_room_and_those_in_use_do_not(void **state)
{
    (void)state;
    room = 2;
    for (uint64_t program = 0; program < 3; program++)
        assert_true(request_loads(program));
    assert_true(request_loads(0));
    assert_succeeds(device_cache_buffer(&cache, (struct hash){1, 0}, 4, MEMORY_DEVICE, &error),
                    error);
    assert_null(device_cache_buffer(&cache, (struct hash){2, 0}, 4, MEMORY_DEVICE, &error));
    assert_null(use(1));
    assert_int_equal(error.kind, ERROR_REFUSED);
    assert_false(request_loads(0));
}

static void after_a_failure_only_the_modules_that_stay_in_use_are_kept(void **state)
{
    (void)state;
    assert_true(request_loads(0));
    assert_true(request_loads(1));
    assert_succeeds(use(2), error);
    cache.first_trusted = cache.request + 1;
    assert_false(request_loads(2));
    assert_true(request_loads(0));
    assert_true(request_loads(1));
    assert_false(request_loads(2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(programs_that_alternate_are_loaded_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_least_recently_used_go_first, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_request_may_use_more_than_the_limit, set_up, tear_down),
        cmocka_unit_test_setup_teardown(idle_modules_make_room_and_those_in_use_do_not, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(after_a_failure_only_the_modules_that_stay_in_use_are_kept,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
