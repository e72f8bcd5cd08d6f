#include "tune/mpi/rank_protocol.h"

void rank_protocol_put_job(struct strbuf *out, const struct job *job)
{
    wire_put_number(out, job->kind);
    wire_put_number(out, job->ticket);
    WIRE_PUT(out, job->seconds);
    WIRE_PUT(out, job->samples);
    WIRE_PUT(out, job->in_order);
    wire_put_number(out, job->count);
    for (const struct measurement *row = job->measurements; row < job->measurements + job->count;
         row++) {
        protocol_put_result(out, &(struct candidate_result){.measurement = *row});
        wire_put_number(out, row->phase);
        wire_put_config(out, row->config);
        WIRE_PUT(out, row->compile_ms);
        WIRE_PUT(out, row->objective);
    }
}

struct job *rank_protocol_get_job(struct wire *in)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->kind = (enum job_kind)wire_number(in);
    job->ticket = wire_number(in);
    WIRE_GET(in, job->seconds);
    WIRE_GET(in, job->samples);
    WIRE_GET(in, job->in_order);
    job->count = wire_count(in);
    job->measurements = xcalloc(job->count, sizeof *job->measurements);
    for (struct measurement *row = job->measurements; row < job->measurements + job->count; row++) {
        struct candidate_result result;
        protocol_get_result(in, &result);
        *row = result.measurement;
        row->phase = (enum phase)wire_number(in);
        row->config = wire_config(in);
        WIRE_GET(in, row->compile_ms);
        WIRE_GET(in, row->objective);
    }
    return job;
}
