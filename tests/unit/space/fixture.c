#include "unit/space/fixture.h"

#include "unit/testing.h"

struct fixture *fixture_try(const char *text, uint64_t work)
{
    struct fixture *self = xcalloc(1, sizeof *self);
    const char *whole =
        arena_printf(&self->arena, "%s\nkernels:\n  k: {source: k.cl, threads: 1}\n", text);
    snapshot_add(&self->snapshot, "space.yaml", whole, strlen(whole));
    self->spec =
        spec_load(&self->snapshot, "space.yaml", &(struct spec_overrides){0}, &self->error);
    require(self->spec, "%s", self->error.message);
    size_t count;
    assert_succeeds(
        problem_list(&self->arena, self->spec, NULL, &self->problem, &count, &self->error),
        self->error);
    self->space = work == USUAL_WORK ? space_build(self->problem, &self->error)
                                     : space_build_within(self->problem, work, &self->error);
    return self;
}

struct fixture *fixture_open(const char *text, uint64_t work)
{
    struct fixture *self = fixture_try(text, work);
    require(self->space, "%s", self->error.message);
    return self;
}

struct fixture *fixture_digits(int count, const char *constraint, uint64_t work)
{
    struct strbuf text = {0};
    strbuf_puts(&text, "parameters:\n");
    for (int k = 0; k < count; k++)
        strbuf_printf(&text, "  P%d: range(1, 11)\n", k);
    strbuf_printf(&text, "constraints:\n  - %s\n", constraint);
    struct fixture *self = fixture_open(strbuf_text(&text), work);
    strbuf_release(&text);
    return self;
}

void fixture_close(struct fixture *fixture)
{
    space_free(fixture->space);
    spec_free(fixture->spec);
    snapshot_release(&fixture->snapshot);
    arena_release(&fixture->arena);
    free(fixture);
}
