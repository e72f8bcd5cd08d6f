/* The files that a spec names for its data and its references. */
#include "spec/spec.h"

struct visitor {
    void (*visit)(const char *written, void *context);
    void *context;
};

static void visit_file(const struct visitor *visitor, const struct spec_path *file)
{
    if (file->written)
        visitor->visit(file->written, visitor->context);
}

static void visit_step(const struct spec_step *step, void *visitor)
{
    for (size_t k = 0; step->kind == STEP_FILL && k < step->assignment_count; k++)
        visit_file(visitor, &step->assignments[k].fill.file);
}

void spec_visit_data_files(const struct spec *spec,
                           void (*visit)(const char *written, void *context), void *context)
{
    struct visitor visitor = {visit, context};
    spec_steps_visit(&spec->steps, visit_step, &visitor);
    for (size_t k = 0; k < spec->argument_count; k++)
        visit_file(&visitor, &spec->arguments[k].fill.file);
    for (size_t k = 0; k < spec->validator_count; k++) {
        const struct spec_validator *validator = &spec->validators[k];
        visit_file(&visitor, &validator->file);
        spec_steps_visit(&validator->steps, visit_step, &visitor);
        for (size_t word = 0; word < validator->command.count; word++)
            visit(validator->command.items[word], context);
    }
}
