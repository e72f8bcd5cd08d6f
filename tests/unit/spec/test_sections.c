/* What each key becomes. In assert_gives(), `i` is 3 and `time_ms` is 2. */
#include "loading.h"

#define BUFFERS                                                                                    \
    "problem: {n: 8}\nparameters: {A: [2, 4]}\n"                                                   \
    "arguments:\n"                                                                                 \
    "  x: {type: int, size: n, fill: 1}\n"                                                         \
    "  y: {type: int, size: n}\n"                                                                  \
    "  s: {type: int, value: 5}\n"

static void assert_words(struct spec_texts words, const char *wanted)
{
    struct strbuf got = {0};
    for (size_t k = 0; k < words.count; k++)
        strbuf_printf(&got, "<%s>", words.items[k]);
    assert_string_equal(strbuf_text(&got), wanted);
    strbuf_release(&got);
}

static void a_small_spec_gets_the_defaults(void **state)
{
    (void)state;
    struct spec *spec = load("constraints:\nsearch:\n");
    assert_string_equal(spec->name, "test");
    assert_string_equal(spec->folder, "in");
    assert_string_equal(spec->kernels[0].entry, "k");
    assert_int_equal(spec->steps.count, 1);
    assert_true(spec->steps.items[0].timed && !spec->steps.items[0].launch.block.expr);
    assert_true(spec->compares_with_baseline);
    assert_false(spec->objectives[0].maximize);
    assert_gives(spec, &spec->objectives[0].formula, "2");
    assert_string_equal(spec->search.searcher, "auto");
    assert_false(spec->search.has_seed || spec->search.evaluations.expr);
    assert_true(spec->timing.precision == 0.01 && spec->timing.compile_timeout == 120);
    assert_true(spec->timing.timeout == 0 && spec->timing.samples == 0);
    spec_free(spec);
}

static void the_space_keeps_its_written_order(void **state)
{
    (void)state;
    struct spec *spec =
        load("groups: [[C, A], [B]]\n"
             "constraints: [twice > 3, ! A]\n"
             "derived: {twice: 2 * A}\n"
             "parameters: {A: 2, B: {values: 1, when: A > 2, define: false}, C: 1}");
    assert_gives(spec, &spec->constraints[0], "true");
    assert_gives(spec, &spec->constraints[1], "false");
    assert_string_equal(spec->constraints[0].text, "twice > 3");
    assert_gives(spec, &spec->parameters[1].when, "false");
    assert_true(spec->parameters[0].define && !spec->parameters[1].define);
    assert_int_equal(spec->parameters[2].slot, spec_find(spec, "C"));
    assert_int_equal(spec_find(spec, "D"), SPEC_NONE);
    assert_int_equal(spec->group_count, 2);
    assert_memory_equal(spec->groups[0].items, ((size_t[]){2, 0}), 2 * sizeof(size_t));
    spec_free(spec);
}

static void arguments_come_in_four_kinds(void **state)
{
    (void)state;
    struct spec *spec =
        load("problem: {n: 8, m: 2}\narguments:\n"
             "  map: {tensor_map: {of: x, shape: [n, m], strides: [n], box: [4, 1], swizzle: 64}}\n"
             "  x: {type: float, size: [n, m], memory: unified, symbol: table}\n"
             "  tile: {type: float, local: n * 2}\n"
             "  v: {type: float2, value: [1, n]}\n"
             "  n: {type: int}\n"
             "  m: {type: int, value: m}\n"
             "constraints: [v[1] == 8]");
    const struct spec_argument *arguments = spec->arguments;
    assert_true(arguments[0].kind == ARGUMENT_TENSOR_MAP && arguments[0].tensor_map.of == 1);
    assert_gives(spec, &arguments[0].tensor_map.shape, "[8, 2]");
    assert_gives(spec, &arguments[0].tensor_map.strides, "[8]");
    assert_gives(spec, &arguments[0].tensor_map.box, "[4, 1]");
    assert_gives(spec, &arguments[0].tensor_map.swizzle, "64");
    assert_true(arguments[1].kind == ARGUMENT_BUFFER && arguments[1].memory == MEMORY_UNIFIED);
    assert_gives(spec, &arguments[1].size, "[8, 2]");
    assert_string_equal(arguments[1].symbol, "table");
    assert_int_equal(arguments[2].kind, ARGUMENT_LOCAL);
    assert_gives(spec, &arguments[2].size, "16");
    assert_int_equal(arguments[3].kind, ARGUMENT_SCALAR);
    assert_gives(spec, &spec->constraints[0], "true");
    assert_gives(spec, &arguments[4].value, "8");
    assert_int_equal(arguments[4].slot, spec->problems[0].values[0].slot);
    assert_int_equal(arguments[5].slot, spec->problems[0].values[1].slot);
    struct spec_indices passed = spec->steps.items[0].launch.arguments;
    assert_int_equal(passed.count, 5);
    assert_memory_equal(passed.items, ((size_t[]){0, 2, 3, 4, 5}), 5 * sizeof(size_t));
    spec_free(spec);
}

static void a_type_is_a_name_an_expression_or_a_struct(void **state)
{
    (void)state;
    struct spec *spec = load("parameters: {T: [double], half: [int8]}\narguments:\n"
                             "  a: {type: unsigned int, size: 1}\n"
                             "  b: {type: T, size: 1}\n"
                             "  c: {type: half, size: 1}\n"
                             "  d: {type: 'long' if T == 'double' else 'int', size: 1}\n"
                             "  e: {type: {struct: {p: float4, q: T}}, size: 1, fill: [0, i]}");
    static const char *const WANTED[] = {"'unsigned int'", "'double'", "'int8'", "'long'"};
    for (size_t k = 0; k < COUNT_OF(WANTED); k++)
        assert_gives(spec, &spec->arguments[k].type.name, WANTED[k]);
    const struct spec_type *record = &spec->arguments[4].type;
    assert_true(!record->name.expr && record->field_count == 2);
    assert_string_equal(record->fields[1].name, "q");
    assert_gives(spec, &record->fields[1].formula, "'double'");
    assert_gives(spec, &spec->arguments[4].fill.formula, "[0, 3]");
    spec_free(spec);
}

static void every_form_of_fill_is_read(void **state)
{
    (void)state;
    static const struct {
        const char *written;
        int kind;
        const char *gives;
    } FILLS[] = {
        {"-1.5", FILL_EXPRESSION, "-1.5"},
        {"i % n", FILL_EXPRESSION, "3"},
        {"random", FILL_RANDOM, NULL},
        {"{random: [0, n]}", FILL_RANDOM, "[0, 8]"},
        {"{normal: [1, 2]}", FILL_NORMAL, "[1, 2]"},
        {"{values: range(2)}", FILL_VALUES, "[0, 1]"},
        {"{file: data/z.npy}", FILL_FILE, NULL},
    };
    for (size_t k = 0; k < COUNT_OF(FILLS); k++) {
        char *text = xasprintf("%s  z: {type: int, size: 2, fill: %s}", BUFFERS, FILLS[k].written);
        struct spec *spec = load(text);
        const struct spec_fill *fill = &spec->arguments[3].fill;
        assert_int_equal(fill->kind, FILLS[k].kind);
        if (FILLS[k].gives)
            assert_gives(spec, &fill->formula, FILLS[k].gives);
        else
            assert_null(fill->formula.expr);
        if (fill->kind == FILL_FILE)
            assert_string_equal(fill->file.path, "in/data/z.npy");
        spec_free(spec);
        free(text);
    }
}

static void access_follows_from_what_the_spec_does(void **state)
{
    (void)state;
    struct spec *spec =
        load("arguments:\n"
             "  input: &filled {type: int, size: 1, fill: 0}\n"
             "  checked: *filled\n  refilled: *filled\n  copied: *filled\n  swapped: *filled\n"
             "  blank: {type: int, size: 1}\n"
             "  stated: {<<: *filled, access: read}\n"
             "steps:\n"
             "  - {if: 1, then: [{fill: {refilled: blank[i]}}]}\n"
             "  - copy: {from: input, to: copied}\n"
             "  - swap: [swapped, blank]\n"
             "validators: [{argument: checked, steps: [{fill: {input: 1}}]}]");
    static const enum access WANTED[] = {ACCESS_DEFAULT,    ACCESS_READ_WRITE, ACCESS_READ_WRITE,
                                         ACCESS_READ_WRITE, ACCESS_READ_WRITE, ACCESS_WRITE,
                                         ACCESS_READ};
    for (size_t k = 0; k < COUNT_OF(WANTED); k++)
        assert_int_equal(spec->arguments[k].access, WANTED[k]);
    spec_free(spec);
}

static void sources_give_the_back_ends(void **state)
{
    (void)state;
    struct spec *spec = load("kernels:\n"
                             "  a: {source: {cuda: [a.h, /b.cu], glsl: a.txt}, grid: 1}\n"
                             "  b: {source: [common.h, b.cu], grid: 1}\n"
                             "  c:\n    grid: 1\n    language: CUDA\n    code: |\n      int x;\n");
    assert_true(spec->has_backend[BACKEND_CUDA]);
    assert_false(spec->has_backend[BACKEND_OPENCL] || spec->has_backend[BACKEND_VULKAN]);
    const struct spec_source *first = spec->kernels[0].sources;
    assert_string_equal(first[BACKEND_CUDA].files[0].path, "in/a.h");
    assert_string_equal(first[BACKEND_CUDA].files[1].path, "/b.cu");
    assert_string_equal(first[BACKEND_VULKAN].files[0].written, "a.txt");
    assert_int_equal(spec->kernels[1].sources[BACKEND_CUDA].file_count, 2);
    assert_string_equal(spec->kernels[2].sources[BACKEND_CUDA].code, "int x;\n");
    assert_int_equal(spec->kernels[2].sources[BACKEND_CUDA].code_place.line, 8);
    assert_int_equal(spec->steps.count, 3);
    spec_free(spec);
}

static void every_key_of_a_kernel_is_read(void **state)
{
    (void)state;
    struct spec *spec =
        load(BUFFERS "kernels:\n"
                     "  k:\n"
                     "    source: k.cu\n"
                     "    entry: reduce<float, A>\n"
                     "    arguments: [y, {type: int, value: n + 1}]\n"
                     "    block: [A, 1]\n"
                     "    threads: [ceil_div(n, 3), 2]\n"
                     "    shared_memory: 4 * A\n"
                     "    defines: {N: n, KIND: fast, OUT: y, S: s + 1, F: '1.0f'}\n"
                     "    options: -O$A \"-DX=${A} b\" c\\ d\n"
                     "    include: [a, /b]\n"
                     "    arch: sm_90a\n"
                     "    cluster: 2\n"
                     "    cooperative: true\n"
                     "    specialization: {7: A}\n"
                     "    subgroup_size: 32\n"
                     "  other: {source: k.cu, grid: 1, defines: [n, A],\n"
                     "          options: {opencl: [-I x, -w]}}");
    const struct spec_kernel *kernel = &spec->kernels[0], *other = &spec->kernels[1];
    const struct spec_launch *launch = &spec->steps.items[0].launch;
    assert_string_equal(kernel->entry, "reduce<float, A>");
    assert_true(spec->declared_argument_count == 3 && spec->argument_count == 4);
    assert_memory_equal(launch->arguments.items, ((size_t[]){1, 3}), 2 * sizeof(size_t));
    assert_int_equal(spec->arguments[3].slot, SPEC_NONE);
    assert_gives(spec, &spec->arguments[3].value, "9");
    assert_gives(spec, &launch->block, "[2, 1]");
    assert_gives(spec, &launch->threads, "[3, 2]");
    assert_gives(spec, &kernel->shared_memory, "8");
    static const char *const MACROS[] = {"8", "'fast'", "'y'", "6", "'1.0f'"};
    for (size_t k = 0; k < COUNT_OF(MACROS); k++)
        assert_gives(spec, &kernel->defines[k].formula, MACROS[k]);
    assert_words(kernel->options[BACKEND_VULKAN], "<-O$A><-DX=${A} b><c d>");
    assert_words(kernel->include, "<in/a></b>");
    assert_gives(spec, &kernel->arch, "'sm_90a'");
    assert_gives(spec, &kernel->cluster, "2");
    assert_gives(spec, &kernel->cooperative, "true");
    assert_int_equal(kernel->specialization[0].id, 7);
    assert_gives(spec, &kernel->specialization[0].formula, "2");
    assert_gives(spec, &kernel->subgroup_size, "32");
    assert_int_equal(other->define_count, 1);
    assert_string_equal(other->defines[0].name, "n");
    assert_words(other->options[BACKEND_OPENCL], "<-I><x><-w>");
    assert_words(other->options[BACKEND_CUDA], "");
    spec_free(spec);
}

static void a_launch_replaces_the_keys_of_its_kernel(void **state)
{
    (void)state;
    struct spec *spec =
        load(BUFFERS "kernels: {k: {source: k.cl, threads: n, block: A}}\n"
                     "steps:\n"
                     "  - {launch: k, grid: 3, block: auto, arguments: [s], queue: 1}\n"
                     "  - launch: k");
    const struct spec_step *steps = spec->steps.items;
    assert_gives(spec, &steps[0].launch.grid, "3");
    assert_gives(spec, &steps[0].queue, "1");
    assert_false(steps[0].launch.threads.expr || steps[0].launch.block.expr);
    assert_true(steps[0].launch.arguments.count == 1 && steps[0].launch.arguments.items[0] == 2);
    assert_gives(spec, &steps[1].launch.threads, "8");
    assert_gives(spec, &steps[1].launch.block, "2");
    assert_int_equal(steps[1].launch.arguments.count, 3);
    spec_free(spec);
}

static void note_step(const struct spec_step *step, void *context)
{
    static const char *const KINDS[] = {"launch", "fill", "copy", "swap",  "set",
                                        "read",   "wait", "if",   "while", "for"};
    strbuf_printf(context, "%s%s ", KINDS[step->kind], step->timed ? "" : "-");
}

static void steps_nest_and_inherit_being_untimed(void **state)
{
    (void)state;
    struct spec *spec =
        load(BUFFERS "kernels: {k: {source: k.cl, grid: j}}\n"
                     "steps:\n"
                     "  - {for: j, in: range(2), do: [{launch: k}]}\n"
                     "  - if: A == 2\n"
                     "    then: [{fill: {y: random}}, {wait: [1, 2]}]\n"
                     "    else: [{copy: {from: x, to: y}}, {wait: all}]\n"
                     "    timed: false\n"
                     "  - while: s > 1\n"
                     "    do: [{set: {s: s // 2}}, {read: {s: y[0]}}, {swap: [y, x]}]\n"
                     "  - {for: s, in: [1], do: []}");
    struct strbuf order = {0};
    spec_steps_visit(&spec->steps, note_step, &order);
    assert_string_equal(strbuf_text(&order),
                        "for launch if- fill- wait- copy- wait- while set read swap for ");
    const struct spec_step *steps = spec->steps.items;
    assert_int_equal(steps[0].assignments->argument, SPEC_NONE);
    assert_int_equal(steps[0].assignments->slot, spec_find(spec, "j"));
    assert_gives(spec, &steps[0].assignments->formula, "[0, 1]");
    assert_gives(spec, &steps[1].condition, "true");
    assert_int_equal(steps[1].body.items[0].assignments->fill.kind, FILL_RANDOM);
    assert_gives(spec, &steps[1].body.items[1].queue, "[1, 2]");
    assert_true(steps[1].otherwise.items[0].from == 0 && steps[1].otherwise.items[0].to == 1);
    assert_null(steps[1].otherwise.items[1].queue.expr);
    assert_gives(spec, &steps[2].body.items[0].assignments->formula, "2");
    assert_int_equal(steps[2].body.items[1].assignments->slot, spec->arguments[2].slot);
    assert_true(steps[2].body.items[2].from == 1 && steps[2].body.items[2].to == 0);
    assert_int_equal(steps[3].assignments->argument, 2);
    strbuf_release(&order);
    spec_free(spec);
}

static void every_kind_of_reference_is_read(void **state)
{
    (void)state;
    struct spec *spec = load(
        BUFFERS "kernels: {a: &k {source: k.cl, grid: 1}, tuned: *k, b: *k}\n"
                "validators:\n"
                "  - {argument: y, expression: s * i, rtol: 0.5, atol: 1, count: n, norm: l2}\n"
                "  - {argument: x, file: y.npy}\n"
                "  - {argument: y, kernel: a}\n"
                "  - {argument: y, steps: [{for: j, in: [1], do: {launch: b, grid: j}}]}\n"
                "  - {argument: y, c: {source: y.c, function: f}}\n"
                "  - {argument: y, command: python3 'my ref.py' $HOME *}\n"
                "  - {argument: y, command: [./ref, a b]}\n"
                "  - {argument: y, config: {A: n}}");
    const struct spec_validator *validators = spec->validators;
    static const int KINDS[] = {REFERENCE_EXPRESSION, REFERENCE_FILE,  REFERENCE_STEPS,
                                REFERENCE_STEPS,      REFERENCE_C,     REFERENCE_COMMAND,
                                REFERENCE_COMMAND,    REFERENCE_CONFIG};
    for (size_t k = 0; k < COUNT_OF(KINDS); k++)
        assert_int_equal(validators[k].reference, KINDS[k]);
    assert_false(spec->compares_with_baseline);
    assert_true(validators[0].argument == 1 && validators[0].norm == NORM_L2);
    assert_gives(spec, &validators[0].expression, "15");
    assert_gives(spec, &validators[0].rtol, "0.5");
    assert_gives(spec, &validators[0].atol, "1");
    assert_gives(spec, &validators[0].count, "8");
    assert_string_equal(validators[1].file.path, "in/y.npy");
    assert_int_equal(validators[2].steps.items[0].launch.kernel, 0);
    assert_string_equal(validators[4].file.path, "in/y.c");
    assert_string_equal(validators[4].function, "f");
    assert_words(validators[5].command, "<python3><my ref.py><$HOME><*>");
    assert_words(validators[6].command, "<./ref><a b>");
    assert_int_equal(validators[7].config[0].slot, spec->parameters[0].slot);
    assert_gives(spec, &validators[7].config[0].formula, "8");
    assert_true(spec->steps.count == 1 && spec->steps.items[0].launch.kernel == 1);
    spec_free(spec);
}

static void metrics_see_results_and_each_other(void **state)
{
    (void)state;
    struct spec *spec = load("problem: {spills: 8}\n"
                             "metrics: {twice: 2 * rate, rate: spills // time_ms}\n"
                             "objective: [{maximize: twice}, {minimize: registers}]");
    assert_string_equal(spec->metrics[1].name, "rate");
    assert_gives(spec, &spec->objectives[0].formula, "8");
    assert_true(spec->objectives[0].maximize && !spec->objectives[1].maximize);
    assert_int_equal(spec->observation_slots[OBSERVED_SPILLS], SPEC_NONE);
    assert_int_equal(spec->observation_slots[OBSERVED_REGISTERS], spec_find(spec, "registers"));
    spec_free(spec);
}

static void search_and_timing_are_read(void **state)
{
    (void)state;
    struct spec *spec = load(
        BUFFERS "search: {searcher: {command: ./search.py --fast}, evaluations: 10 * n,\n"
                "         time: 5 * 60, target: 0.25, patience: 9, seed: 2**4, model: n // A}\n"
                "timing: {warmup: 3, samples: 20, precision: 2%, cache: warm, timeout: 500ms,\n"
                "         compile_timeout: 30}");
    const struct spec_search *search = &spec->search;
    assert_string_equal(search->searcher, "command");
    assert_words(search->command, "<./search.py><--fast>");
    assert_gives(spec, &search->evaluations, "80");
    assert_gives(spec, &search->target, "0.25");
    assert_gives(spec, &search->patience, "9");
    assert_gives(spec, &search->model, "4");
    assert_true(!search->evaluations_are_share && search->seconds == 300 && search->seed == 16);
    const struct spec_timing *timing = &spec->timing;
    assert_true(timing->warmup == 2 && timing->samples == 20 && timing->cache == CACHE_WARM);
    assert_true(timing->precision == 0.02 && timing->timeout == 0.5);
    assert_true(timing->compile_timeout == 30);
    spec_free(spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_spec_gets_the_defaults),
        cmocka_unit_test(the_space_keeps_its_written_order),
        cmocka_unit_test(arguments_come_in_four_kinds),
        cmocka_unit_test(a_type_is_a_name_an_expression_or_a_struct),
        cmocka_unit_test(every_form_of_fill_is_read),
        cmocka_unit_test(access_follows_from_what_the_spec_does),
        cmocka_unit_test(sources_give_the_back_ends),
        cmocka_unit_test(every_key_of_a_kernel_is_read),
        cmocka_unit_test(a_launch_replaces_the_keys_of_its_kernel),
        cmocka_unit_test(steps_nest_and_inherit_being_untimed),
        cmocka_unit_test(every_kind_of_reference_is_read),
        cmocka_unit_test(metrics_see_results_and_each_other),
        cmocka_unit_test(search_and_timing_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
