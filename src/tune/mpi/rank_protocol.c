#include "tune/mpi/rank_protocol.h"

static void carry_binaries(struct wire *wire, struct measurement *row)
{
    if (wire->out)
        wire_put_number(wire->out, row->binary_count);
    else
        row->binaries = xcalloc(row->binary_count = wire_count(wire), sizeof *row->binaries);
    for (size_t k = 0; k < row->binary_count; k++) {
        struct kernel_binary *binary = &row->binaries[k];
        const char *kernel = binary->kernel;
        wire_carry_text(wire, &kernel);
        if (!wire->out)
            binary->kernel = xstrdup(kernel ? kernel : "");
        binary->bytes = wire_carry_items(wire, binary->bytes, &binary->size, 1);
    }
}

struct job *rank_protocol_carry_job(struct wire *wire, struct job *job)
{
    job = wire->out ? job : xcalloc(1, sizeof *job);
    WIRE_CARRY(wire, job->kind);
    WIRE_CARRY(wire, job->ticket);
    WIRE_CARRY(wire, job->counters);
    WIRE_CARRY(wire, job->seconds);
    WIRE_CARRY(wire, job->samples);
    WIRE_CARRY(wire, job->in_order);
    WIRE_CARRY(wire, job->is_reading);
    WIRE_CARRY(wire, job->settles_ties);
    WIRE_CARRY(wire, job->trying);
    WIRE_CARRY(wire, job->chosen_trials);
    WIRE_CARRY(wire, job->is_void);
    wire_carry_config(wire, &job->size);
    wire_carry_config(wire, &job->reference);
    WIRE_CARRY(wire, job->yardstick_seconds);
    WIRE_CARRY(wire, job->compiles_yardsticks);
    job->yardsticks =
        wire_carry_items(wire, job->yardsticks, &job->yardstick_count, sizeof *job->yardsticks);
    if (wire->out) {
        wire_put_number(wire->out, job->count);
    } else {
        job->count = wire_count(wire);
        job->measurements = xcalloc(job_count_all(job), sizeof *job->measurements);
    }
    for (size_t k = 0; k < job_count_all(job); k++) {
        struct measurement *row = &job->measurements[k];
        protocol_carry_measurement(wire, row);
        WIRE_CARRY(wire, row->phase);
        wire_carry_config(wire, &row->config);
        WIRE_CARRY(wire, row->compile_ms);
        wire_carry_json(wire, &row->inputs);
        WIRE_CARRY(wire, row->objective);
        carry_binaries(wire, row);
    }
    return job;
}
