#include "measure/sanitize/sanitizer.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "measure/plan/builds.h"
#include "spec/quantity.h"

#define TIMEOUT_VARIABLE "KTUNE_SANITIZER_TIMEOUT"

enum { DEFAULT_SECONDS = 600 };

static const char TRY_SMALLER[] = "check a smaller problem with --set";

static bool read_timeout(double *seconds, struct error *error)
{
    const char *text = getenv(TIMEOUT_VARIABLE);
    *seconds = DEFAULT_SECONDS;
    return !text || !*text || duration_parse(text, seconds, error) ||
           error_prefix(error, TIMEOUT_VARIABLE ": ");
}

bool sanitizer_check(const struct device_info *device, struct error *error)
{
    struct arena arena = {0};
    double seconds;
    bool ok = backend_describe(device->backend)->sanitizer->find(&arena, device, error) &&
              read_timeout(&seconds, error);
    arena_release(&arena);
    return ok;
}

static bool check_memory(const struct sanitizer_tool *tool, double buffer_bytes,
                         struct error *error)
{
    struct memory_limit limit;
    double needed = buffer_bytes * tool->memory_factor;
    return memory_limit_get(&limit, error) &&
           (needed <= (double)limit.bytes ||
            error_set(error, ERROR_MACHINE,
                      "%s needs about %.0f MiB of memory for %.0f MiB of buffers, and a worker may "
                      "have %.0f MiB (KTUNE_WORKER_MEMORY); %s",
                      tool->name, needed / 0x1p20, buffer_bytes / 0x1p20,
                      (double)limit.bytes / 0x1p20, TRY_SMALLER));
}

static void note_loop(const struct spec_step *step, void *has_loop)
{
    *(bool *)has_loop |= step->kind == STEP_FOR || step->kind == STEP_WHILE;
}

/* Decides whether a simulator runs the whole problem, a sample of it, or none. */
static bool size_up(struct sanitizer_run *run, const struct plan *plan, const struct config *config,
                    struct error *error)
{
    const struct spec *spec = plan->spec;
    struct binding binding;
    if (!binding_create(&run->arena, plan, plan_parameters(&run->arena, spec, config), &binding,
                        error))
        return false;
    double bytes = 0;
    for (size_t k = 0; k < spec->argument_count; k++)
        if (spec->arguments[k].kind == ARGUMENT_BUFFER)
            bytes += (double)binding.arguments[k].size;
    bool has_loop = false;
    spec_steps_visit(&spec->steps, note_loop, &has_loop);
    run->has_one_launch =
        !has_loop && builds_find_launches(&run->arena, &binding, &spec->steps).count == 1;
    run->pass.is_sampled = run->tool->simulator && bytes > (double)run->tool->sampled_above;
    return check_memory(run->tool, bytes, error);
}

static bool start_pass(struct sanitizer_run *run, struct error *error)
{
    findings_release(&run->findings);
    run->findings = (struct findings){run->tool, .meaning = MEANS_NOTHING};
    run->log_read = 0;
    run->has_run = false;
    run->failure = NULL;
    if ((run->log = memfd_create("ktune-sanitizer", MFD_CLOEXEC)) < 0)
        return error_set(error, ERROR_MACHINE, "cannot make a log for %s: %s", run->tool->name,
                         strerror(errno));
    struct sanitizer_command command = run->tool->command(&run->arena, &run->pass);
    if (!link_start_under(&run->link, command.words, command.environment, run->log, error)) {
        close(run->log);
        return false;
    }
    struct strbuf body = {0};
    strbuf_add(&body, run->request.data, run->request.length);
    link_send(&run->link, MESSAGE_SANITIZE, &body, run->seconds);
    return true;
}

/* Gives what link_stop() gives. */
static int stop_pass(struct sanitizer_run *run, struct strbuf *ending)
{
    if (run->link.pid)
        close(run->log);
    return link_stop(&run->link, ending);
}

bool sanitizer_start(struct sanitizer_run *run, const struct plan *plan,
                     const struct strbuf *plan_request, const struct config *config,
                     struct error *error)
{
    *run = (struct sanitizer_run){.tool = backend_describe(plan->device.backend)->sanitizer};
    run->pass.device = arena_copy(&run->arena, &plan->device, sizeof plan->device);
    WIRE_PUT(&run->request, plan->device);
    wire_carry_config(WIRE_TO(&run->request), &(struct config *){(struct config *)config});
    strbuf_add(&run->request, plan_request->data, plan_request->length);
    bool ok = (run->pass.path = run->tool->find(&run->arena, &plan->device, error)) &&
              read_timeout(&run->seconds, error) && size_up(run, plan, config, error) &&
              start_pass(run, error);
    if (!ok)
        sanitizer_cancel(run);
    return ok;
}

static void take_messages(struct sanitizer_run *run)
{
    struct message message;
    while (link_receive(&run->link, &message) == LINK_MESSAGE) {
        if (message.kind == MESSAGE_ACTIVITY) {
            struct activity activity;
            WIRE_GET(&message.body, activity);
            bool waits = activity.kind == ACTIVITY_WAITING;
            run->link.deadline = waits ? INFINITY : clock_seconds() + run->seconds;
        } else if (message.kind == MESSAGE_FAILURE) {
            run->failure = arena_alloc(&run->arena, 1, sizeof *run->failure);
            protocol_get_error(&message.body, run->failure);
        }
        run->has_run |= message.kind == MESSAGE_DONE;
    }
}

/* Reads what is new, and gives its memory back: a tool may log harmless entries without end. */
static void read_log(struct sanitizer_run *run)
{
    struct stat log;
    char bytes[16384];
    ssize_t got;
    if (fstat(run->log, &log) != 0 || run->log_read >= log.st_size)
        return;
    while (run->log_read < log.st_size && !findings_are_full(&run->findings) &&
           (got = pread(run->log, bytes, sizeof bytes, run->log_read)) > 0) {
        findings_add(&run->findings, bytes, (size_t)got);
        run->log_read += got;
    }
    fallocate(run->log, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, run->log_read);
}

/* Stops a pass that has found no fault. It is true if that is because there is none. */
static bool finish_pass(struct sanitizer_run *run, bool is_late, struct error *error)
{
    struct strbuf printed = {0}, ending = {0}, cause = {0};
    child_read_output(run->link.output, &run->link.tail);
    child_quote_output(&run->link.tail, "\nit printed", &printed);
    bool has_exited_well = stop_pass(run, &ending) == 0;
    if (run->failure)
        strbuf_printf(&cause, "%.1000s%s", run->failure->message, strbuf_text(&printed));
    else if (run->findings.meaning == MEANS_TROUBLE)
        strbuf_printf(&cause, "it has an error of its own%s", strbuf_text(&printed));
    else if (is_late)
        strbuf_printf(&cause, "it took more than %gs; %s, or raise " TIMEOUT_VARIABLE, run->seconds,
                      TRY_SMALLER);
    else if (!run->has_run || !has_exited_well)
        strbuf_printf(&cause, "it %s", ending.data);
    else if (!run->findings.has_proof)
        strbuf_puts(&cause, "it did not follow the steps to their end");
    child_quote_output(&run->findings.text, "\nits log says", &cause);
    bool ok = !cause.length ||
              error_set(error, ERROR_MACHINE,
                        "%s cannot check this kernel (leave out --sanitize to go without): %s",
                        run->tool->name, cause.data);
    strbuf_release(&printed);
    strbuf_release(&ending);
    strbuf_release(&cause);
    return ok;
}

bool sanitizer_advance(struct sanitizer_run *run, bool *is_done, enum status *status, char **report,
                       struct error *error)
{
    *is_done = false;
    *status = STATUS_OK;
    *report = NULL;
    /* A tool may write until it ends, which is after its worker. So that is asked first. */
    double now = clock_seconds();
    bool has_ended = child_has_ended(run->link.pid);
    take_messages(run);
    read_log(run);
    bool is_late = !has_ended && now > run->link.deadline;
    if (!has_ended && !is_late && !findings_are_full(&run->findings))
        return true;

    findings_finish(&run->findings);
    enum sanitizer_meaning meaning = run->findings.meaning;
    bool ok = true;
    if (!means_fault(meaning)) {
        ok = finish_pass(run, is_late, error);
        *is_done = ok && ++run->pass.index == run->tool->pass_count;
        ok = ok && (*is_done || start_pass(run, error));
    } else if (run->pass.is_sampled && !run->has_one_launch) {
        /* The fault may come from data that the skipped blocks did not write. */
        stop_pass(run, NULL);
        run->pass.is_sampled = false;
        ok = start_pass(run, error);
    } else {
        *is_done = true;
        *status = meaning == MEANS_MEMORY_FAULT ? STATUS_OUT_OF_BOUNDS : STATUS_WRONG_RESULT;
        *report = xasprintf("%s finds a fault\n%s", run->tool->name, run->findings.text.data);
    }
    if (!ok || *is_done)
        sanitizer_cancel(run);
    return ok;
}

void sanitizer_cancel(struct sanitizer_run *run)
{
    stop_pass(run, NULL);
    findings_release(&run->findings);
    strbuf_release(&run->request);
    arena_release(&run->arena);
    *run = (struct sanitizer_run){0};
}
