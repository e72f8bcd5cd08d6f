#include "measure/worker/protocol.h"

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

void protocol_put_compile(struct strbuf *out, const struct compile_request *request)
{
    const struct program *program = &request->program;
    WIRE_PUT(out, request->test_compiler);
    WIRE_PUT(out, request->device);
    WIRE_PUT(out, request->key);
    wire_put_text(out, program->defines);
    wire_put_text(out, program->arch);
    wire_put_texts(out, program->options, program->option_count);
    wire_put_texts(out, program->entries, program->entry_count);
    wire_put_texts(out, program->symbols, program->symbol_count);
    wire_put_number(out, program->file_count);
    for (size_t k = 0; k < program->file_count; k++) {
        wire_put_text(out, program->files[k].name);
        wire_put_text(out, program->files[k].text);
    }
}

void protocol_set_test_compiler(struct strbuf *written)
{
    written->data[0] = true;
}

void protocol_get_compile(struct wire *in, struct arena *arena, struct compile_request *request)
{
    struct program *program = &request->program;
    WIRE_GET(in, request->test_compiler);
    WIRE_GET(in, request->device);
    WIRE_GET(in, request->key);
    program->defines = wire_text(in);
    program->arch = wire_text(in);
    program->options = wire_texts(in, arena, &program->option_count);
    program->entries = wire_texts(in, arena, &program->entry_count);
    program->symbols = wire_texts(in, arena, &program->symbol_count);
    program->file_count = wire_count(in);
    struct program_file *files = arena_alloc(arena, program->file_count, sizeof *files);
    for (size_t k = 0; k < program->file_count; k++) {
        files[k].name = wire_text(in);
        files[k].text = wire_text(in);
    }
    program->files = files;
}

void protocol_put_compiled(struct strbuf *out, const struct compile_reply *reply)
{
    wire_put_number(out, reply->compiled);
    WIRE_PUT(out, reply->compile_ms);
    wire_put_blob(out, reply->output.bytes, reply->output.size);
}

void protocol_get_compiled(struct wire *in, struct compile_reply *reply)
{
    reply->compiled = wire_number(in);
    WIRE_GET(in, reply->compile_ms);
    reply->output = wire_blob(in);
}

void protocol_put_plan(struct strbuf *out, const struct plan_request *request)
{
    wire_put_number(out, request->snapshot->count);
    for (size_t k = 0; k < request->snapshot->count; k++) {
        const struct snapshot_file *file = request->snapshot->files[k];
        wire_put_text(out, file->path);
        wire_put_blob(out, file->text, file->size);
    }
    wire_put_text(out, request->spec_path);
    wire_put_texts(out, request->overrides.sets, request->overrides.set_count);
    wire_put_text(out, request->overrides.timeout);
    wire_put_number(out, request->overrides.data_count);
    for (size_t k = 0; k < request->overrides.data_count; k++) {
        const struct spec_data *data = &request->overrides.data[k];
        wire_put_text(out, data->argument);
        wire_put_text(out, data->path);
        wire_put_number(out, data->is_expected);
    }
    wire_put_number(out, request->problem);
    wire_put_config(out, request->anchor);
    WIRE_PUT(out, request->revision);
}

static const char *keep(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

void protocol_get_plan(struct wire *in, struct plan_request *request)
{
    struct arena *arena = &request->snapshot->arena;
    for (size_t left = wire_count(in); left > 0; left--) {
        const char *path = wire_text(in);
        struct blob text = wire_blob(in);
        if (!in->broken)
            snapshot_add(request->snapshot, path, text.bytes, text.size);
    }
    request->snapshot->sealed = true;
    request->spec_path = keep(arena, wire_text(in));
    const char **sets = wire_texts(in, arena, &request->overrides.set_count);
    for (size_t k = 0; k < request->overrides.set_count; k++)
        sets[k] = keep(arena, sets[k]);
    request->overrides.sets = sets;
    request->overrides.timeout = keep(arena, wire_text(in));
    request->overrides.data_count = wire_count(in);
    struct spec_data *data = arena_alloc(arena, request->overrides.data_count, sizeof *data);
    for (size_t k = 0; k < request->overrides.data_count; k++) {
        data[k].argument = keep(arena, wire_text(in));
        data[k].path = keep(arena, wire_text(in));
        data[k].is_expected = wire_number(in);
    }
    request->overrides.data = data;
    request->problem = wire_number(in);
    request->anchor = wire_config(in);
    WIRE_GET(in, request->revision);
}

void protocol_put_measure(struct strbuf *out, const struct measure_request *request)
{
    wire_put_number(out, request->interleaved);
    wire_put_number(out, request->samples);
    WIRE_PUT(out, request->timeout);
    WIRE_PUT(out, request->seconds);
    WIRE_PUT(out, request->best_cost);
    wire_put_number(out, request->finds_outputs);
    wire_put_blob(out, request->found_outputs.bytes, request->found_outputs.size);
    wire_put_text(out, request->save_folder);
    wire_put_number(out, request->candidate_count);
    for (size_t k = 0; k < request->candidate_count; k++) {
        const struct candidate_request *candidate = &request->candidates[k];
        wire_put_config(out, candidate->config);
        wire_put_number(out, candidate->is_stored_revision);
        WIRE_PUT(out, candidate->compile_ms);
        wire_put_number(out, candidate->binary_count);
        for (size_t at = 0; at < candidate->binary_count; at++)
            wire_put_blob(out, candidate->binaries[at].bytes, candidate->binaries[at].size);
    }
}

void protocol_get_measure(struct wire *in, struct arena *arena, struct measure_request *request)
{
    request->interleaved = wire_number(in);
    request->samples = (unsigned)wire_number(in);
    WIRE_GET(in, request->timeout);
    WIRE_GET(in, request->seconds);
    WIRE_GET(in, request->best_cost);
    request->finds_outputs = wire_number(in);
    request->found_outputs = wire_blob(in);
    request->save_folder = wire_text(in);
    request->candidate_count = wire_count(in);
    request->candidates = arena_alloc(arena, request->candidate_count, sizeof *request->candidates);
    for (size_t k = 0; k < request->candidate_count; k++) {
        struct candidate_request *candidate = &request->candidates[k];
        candidate->config = wire_config(in);
        candidate->is_stored_revision = wire_number(in);
        WIRE_GET(in, candidate->compile_ms);
        candidate->binary_count = wire_count(in);
        candidate->binaries =
            arena_alloc(arena, candidate->binary_count, sizeof *candidate->binaries);
        for (size_t at = 0; at < candidate->binary_count; at++)
            candidate->binaries[at] = wire_blob(in);
    }
}

void protocol_put_result(struct strbuf *out, const struct candidate_result *result)
{
    const struct measurement *measurement = &result->measurement;
    wire_put_number(out, result->candidate);
    wire_put_number(out, result->context_lost);
    WIRE_PUT(out, result->run_seconds);
    wire_put_blob(out, result->found_outputs.bytes, result->found_outputs.size);
    wire_put_number(out, measurement->status);
    wire_put_text(out, measurement->message);
    WIRE_PUT(out, measurement->time_ms);
    wire_put_blob(out, measurement->samples, measurement->sample_count * sizeof(struct sample));
    wire_put_json(out, measurement->observed);
}

void protocol_get_result(struct wire *in, struct candidate_result *result)
{
    *result = (struct candidate_result){.candidate = wire_number(in)};
    struct measurement *measurement = &result->measurement;
    result->context_lost = wire_number(in);
    WIRE_GET(in, result->run_seconds);
    result->found_outputs = wire_blob(in);
    uint64_t status = wire_number(in);
    in->broken |= status >= STATUS_COUNT;
    measurement->status = in->broken ? STATUS_CRASHED : (enum status)status;
    const char *message = wire_text(in);
    measurement->message = message ? xstrdup(message) : NULL;
    WIRE_GET(in, measurement->time_ms);
    struct blob samples = wire_blob(in);
    measurement->samples = xmemdup(samples.bytes, samples.size);
    measurement->sample_count = samples.size / sizeof(struct sample);
    measurement->observed = wire_json(in);
}
