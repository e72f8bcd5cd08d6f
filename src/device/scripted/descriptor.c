#include "device/descriptor.h"

extern const struct sanitizer_tool scripted_sanitizer;
extern const char embedded_limits_script[];

DEFINE_LANGUAGE(scripted_language, .name = "scripted", .endings = WORDS(".script"),
                .is_shader = false, .kernel_marks = "");

/* The inspector needs no prelude, since inspect.c compiles it into the worker. */
DEFINE_DESCRIPTOR(scripted, .title = "the scripted back end", .build_needs = "nothing more",
                  .is_for_tests = true, .languages = LANGUAGES(&scripted_language),
                  .layout = LAYOUT_CUDA, .features = 0, .has_local_parameters = false,
                  .option_variables = NO_WORDS, .folder_variables = NO_WORDS, .empty_kernel = "\n",
                  .inspector_prelude = "", .local_filler = NULL,
                  .limits_source = WORDS(embedded_limits_script), .sanitizer = &scripted_sanitizer,
                  .calls = CALLS_NONE, .needed_arch = NULL, .compilers_start_in_turn = false,
                  .binary_reach = BINARY_FOR_ARCH, .find_driver_code = NULL);
