/* The files that a spec names for its data, its references and its generators. */
#include <stdlib.h>

#include "base/file.h"
#include "spec/kernel_files.h"

struct walk {
    spec_file_visitor *visit;
    void *context;
    size_t validator;
    enum file_use use;
};

static void visit_file(const struct walk *walk, const struct spec_path *file)
{
    if (file->written)
        walk->visit(&(struct spec_file){*file, walk->use, walk->validator}, walk->context);
}

static void visit_step(const struct spec_step *step, void *walk)
{
    for (size_t k = 0; step->kind == STEP_FILL && k < step->assignment_count; k++)
        visit_file(walk, &step->assignments[k].fill.file);
}

static void visit_validator(const struct spec *spec, struct walk *walk)
{
    const struct spec_validator *validator = &spec->validators[walk->validator];
    walk->use = FILE_IN_COMMAND;
    for (size_t k = 0; k < validator->command.count; k++) {
        char *path = path_join(spec->folder, validator->command.items[k]);
        visit_file(walk, &(struct spec_path){path, validator->command.items[k], validator->place});
        free(path);
    }
    walk->use = validator->reference == REFERENCE_C ? FILE_OF_C_REFERENCE : FILE_OF_DATA;
    visit_file(walk, &validator->file);
    spec_steps_visit(&validator->steps, visit_step, walk);
}

void spec_visit_kernel_files(const struct spec *spec, size_t index, spec_file_visitor *visit,
                             void *context)
{
    const struct spec_kernel *kernel = &spec->kernels[index];
    struct walk walk = {visit, context, SPEC_NONE, FILE_OF_KERNEL};
    struct arena arena = {0};
    struct spec_texts names = kernel_files_list(&arena, spec, kernel);
    for (size_t k = 0; k < names.count; k++) {
        char *path = path_join(spec->folder, names.items[k]);
        visit_file(&walk, &(struct spec_path){path, names.items[k], kernel->place});
        free(path);
    }
    arena_release(&arena);
}

void spec_visit_data_files(const struct spec *spec, spec_file_visitor *visit, void *context)
{
    struct walk walk = {visit, context, SPEC_NONE, FILE_IN_STEPS};
    spec_steps_visit(&spec->steps, visit_step, &walk);
    walk.use = FILE_OF_DATA;
    for (size_t k = 0; k < spec->argument_count; k++)
        visit_file(&walk, &spec->arguments[k].fill.file);
    for (walk.validator = 0; walk.validator < spec->validator_count; walk.validator++)
        visit_validator(spec, &walk);
    for (size_t k = 0; k < spec->kernel_count; k++)
        spec_visit_kernel_files(spec, k, visit, context);
}
