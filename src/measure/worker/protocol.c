#include "measure/worker/protocol.h"

#include "device/host/call.h"
#include "device/variant.h"

void protocol_put_error(struct strbuf *out, const struct error *error)
{
    wire_put_number(out, error->kind);
    wire_put_text(out, error->message);
}

void protocol_get_error(struct wire *in, struct error *error)
{
    enum error_kind kind = (enum error_kind)wire_number(in);
    const char *message = wire_text(in);
    error_format(error, kind, "%s", message ? message : "a worker failed");
}

static void carry_texts(struct wire *wire, const char *const **texts, size_t *count)
{
    const char **items = wire_carry_array(wire, *texts, count, sizeof *items);
    for (size_t k = 0; k < *count; k++)
        wire_carry_text(wire, &items[k]);
    *texts = items;
}

static void carry_variants(struct wire *wire, struct program *program)
{
    struct program_variant *variants =
        wire_carry_array(wire, program->variants, &program->variant_count, sizeof *variants);
    for (size_t k = 0; k < program->variant_count; k++) {
        struct kernel_variant *choices = &variants[k].choices;
        struct specialization *constants =
            wire_carry_array(wire, choices->constants, &choices->constant_count, sizeof *constants);
        for (size_t at = 0; at < choices->constant_count; at++)
            WIRE_CARRY(wire, constants[at]);
        choices->constants = constants;
        WIRE_CARRY(wire, choices->subgroup_size);
        WIRE_CARRY(wire, variants[k].block);
        WIRE_CARRY(wire, variants[k].work);
        WIRE_CARRY(wire, variants[k].dimensions);
    }
    program->variants = variants;
}

static void carry_calls(struct wire *wire, struct program *program)
{
    struct call *calls =
        wire_carry_array(wire, program->calls, &program->call_count, sizeof *calls);
    for (struct call *call = calls; call && call < calls + program->call_count; call++) {
        wire_carry_text(wire, &call->function);
        struct call_argument *arguments =
            wire_carry_array(wire, call->arguments, &call->argument_count, sizeof *arguments);
        for (size_t k = 0; k < call->argument_count; k++) {
            wire_carry_text(wire, &arguments[k].name);
            WIRE_CARRY(wire, arguments[k].type);
        }
        call->arguments = arguments;
    }
    program->calls = calls;
}

void protocol_carry_compile(struct wire *wire, struct compile_request *request)
{
    struct program *program = &request->program;
    WIRE_CARRY(wire, request->device);
    WIRE_CARRY(wire, request->key);
    wire_carry_text(wire, &program->defines);
    wire_carry_text(wire, &program->arch);
    wire_carry_text(wire, &program->origin);
    wire_carry_text(wire, &program->language);
    wire_carry_text(wire, &program->question);
    carry_texts(wire, &program->generator, &program->generator_word_count);
    carry_calls(wire, program);
    WIRE_CARRY(wire, program->is_meant_to_fail);
    wire_carry_text(wire, &program->head);
    wire_carry_text(wire, &program->tail);
    carry_texts(wire, &program->folders, &program->folder_count);
    carry_texts(wire, &program->options, &program->option_count);
    carry_texts(wire, &program->entries, &program->entry_count);
    carry_texts(wire, &program->symbols, &program->symbol_count);
    carry_variants(wire, program);
    struct program_file *files =
        wire_carry_array(wire, program->files, &program->file_count, sizeof *files);
    for (size_t k = 0; k < program->file_count; k++) {
        wire_carry_text(wire, &files[k].name);
        wire_carry_text(wire, &files[k].text);
    }
    program->files = files;
}

void protocol_carry_compiled(struct wire *wire, struct compile_reply *reply)
{
    WIRE_CARRY(wire, reply->compiled);
    WIRE_CARRY(wire, reply->compile_ms);
    wire_carry_blob(wire, &reply->output);
    wire_carry_json(wire, &reply->inputs);
}

static void carry_snapshot(struct wire *wire, struct snapshot *snapshot)
{
    size_t count = snapshot->count;
    WIRE_CARRY(wire, count);
    for (size_t k = 0; k < count && !wire->broken; k++) {
        struct snapshot_file file = wire->out ? *snapshot->files[k] : (struct snapshot_file){0};
        struct blob text = {file.text, file.size};
        wire_carry_text(wire, &file.path);
        wire_carry_blob(wire, &text);
        if (!wire->out && !wire->broken)
            snapshot_add(snapshot, file.path, text.bytes, text.size);
    }
    if (!wire->out)
        snapshot->sealed = true;
}

static void carry_spec(struct wire *wire, struct plan_request *request)
{
    struct spec_overrides *overrides = &request->overrides;
    carry_snapshot(wire, request->snapshot);
    wire->arena = &request->snapshot->arena;
    wire_carry_text(wire, &request->spec_path);
    carry_texts(wire, &overrides->sets, &overrides->set_count);
    wire_carry_text(wire, &overrides->timeout);
    struct spec_data *data =
        wire_carry_array(wire, overrides->data, &overrides->data_count, sizeof *data);
    for (size_t k = 0; k < overrides->data_count; k++) {
        wire_carry_text(wire, &data[k].argument);
        wire_carry_text(wire, &data[k].path);
        WIRE_CARRY(wire, data[k].is_expected);
    }
    overrides->data = data;
    wire->arena = NULL;
}

void protocol_carry_plan(struct wire *wire, struct plan_request *request)
{
    WIRE_CARRY(wire, request->has_same_files);
    if (!request->has_same_files)
        carry_spec(wire, request);
    wire_carry_config(wire, &request->problem);
    wire_carry_config(wire, &request->anchor);
    WIRE_CARRY(wire, request->revision);
}

void protocol_carry_measure(struct wire *wire, struct measure_request *request)
{
    WIRE_CARRY(wire, request->interleaved);
    WIRE_CARRY(wire, request->samples);
    WIRE_CARRY(wire, request->timeout);
    WIRE_CARRY(wire, request->seconds);
    WIRE_CARRY(wire, request->best_cost);
    WIRE_CARRY(wire, request->counters);
    WIRE_CARRY(wire, request->finds_outputs);
    wire_carry_blob(wire, &request->found_outputs);
    wire_carry_text(wire, &request->save_folder);
    wire_carry_config(wire, &request->size);
    wire_carry_config(wire, &request->reference);
    WIRE_CARRY(wire, request->may_leave_unwritten);
    WIRE_CARRY(wire, request->settles_ties);
    WIRE_CARRY(wire, request->observes_nothing);
    WIRE_CARRY(wire, request->explains_void_trials);
    request->candidates = wire_carry_array(wire, request->candidates, &request->candidate_count,
                                           sizeof *request->candidates);
    for (size_t k = 0; k < request->candidate_count; k++) {
        struct candidate_request *candidate = &request->candidates[k];
        wire_carry_config(wire, &candidate->config);
        WIRE_CARRY(wire, candidate->is_stored_revision);
        WIRE_CARRY(wire, candidate->compile_ms);
        WIRE_CARRY(wire, candidate->trials);
        WIRE_CARRY(wire, candidate->only_if_best);
        WIRE_CARRY(wire, candidate->yardstick);
        candidate->binaries = wire_carry_array(wire, candidate->binaries, &candidate->binary_count,
                                               sizeof *candidate->binaries);
        for (size_t at = 0; at < candidate->binary_count; at++)
            wire_carry_blob(wire, &candidate->binaries[at]);
    }
}

void protocol_carry_measurement(struct wire *wire, struct measurement *measurement)
{
    const char *message = measurement->message;
    WIRE_CARRY(wire, measurement->status);
    if ((wire->broken |= (unsigned)measurement->status >= STATUS_COUNT))
        measurement->status = STATUS_CRASHED;
    wire_carry_text(wire, &message);
    if (!wire->out && message)
        measurement->message = xstrdup(message);
    WIRE_CARRY(wire, measurement->time_ms);
    measurement->samples = wire_carry_items(wire, measurement->samples, &measurement->sample_count,
                                            sizeof *measurement->samples);
    wire_carry_json(wire, &measurement->observed);
    WIRE_CARRY(wire, measurement->is_tried);
    WIRE_CARRY(wire, measurement->trials);
    WIRE_CARRY(wire, measurement->failed_trial);
    if ((wire->broken |= (unsigned)measurement->failed_trial > TRIAL_SANITIZER))
        measurement->failed_trial = TRIAL_NONE;
}

void protocol_carry_result(struct wire *wire, struct candidate_result *result)
{
    WIRE_CARRY(wire, result->candidate);
    WIRE_CARRY(wire, result->context_lost);
    WIRE_CARRY(wire, result->is_void);
    WIRE_CARRY(wire, result->has_unwritten);
    WIRE_CARRY(wire, result->run_seconds);
    wire_carry_blob(wire, &result->found_outputs);
    protocol_carry_measurement(wire, &result->measurement);
}
