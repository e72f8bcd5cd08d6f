/*
 * The language of the scripted back end, which lets tests give kernels their times and faults.
 * A kernel's source, in a file that ends in .script, has one statement on each line:
 *
 *     # Takes as long as KNOB says, and is wrong where that is 3.
 *     time KNOB * 0.5
 *     if i < n: y[i] = 0 if KNOB == 3 else 2 * x[i]
 *     compiler if KNOB == 4: refuse 'too large'
 *
 * A statement runs at each launch or, after the word `compiler`, when the script is compiled.
 * Either kind may start with `if CONDITION: `. The statements are:
 *
 *     BUFFER[INDEX] = VALUE   runs, with its condition, for each thread `i` along x; an index out
 *                             of bounds writes to the guards, and one beyond those is a `fault`
 *     time MILLISECONDS       the time that the launch reports, without taking it; 1 by default
 *     report NAME VALUE       what the launch reports as `registers`, `shared_memory` or `spills`,
 *                             or adds to a hardware counter, such as `dram__bytes.sum`
 *     sleep SECONDS           takes real time; a long one is a hang
 *     take MEBIBYTES          fills so much memory, and keeps it
 *     refuse MESSAGE          the script does not compile, or the launch is refused
 *     fault MESSAGE           the device is lost to this process
 *     crash                   the process dies of SIGSEGV
 *     touch NAME              makes that file
 *     await NAME              sleeps until there is that file
 *
 * Operands are the expressions of ktune-expressions(7). They can name the macros, such as the
 * parameters, and `files`, the list of files. At a launch they can also name the kernel's
 * arguments, `entry`, `device` (its index), `launches` (how many came before in this process),
 * `back_to_back` (whether another launch came before it in the same timed span), and `counting`
 * (whether counters are being collected).
 * `#include` works as in C. So do comments when ktune looks for the parameters that a source
 * mentions, so one that stands only after a `//` is not defined.
 *
 * A copy reports a microsecond for each whole MiB, and the clock follows the host's from a download
 * to the next span of the same finish(). So the made-up times pass device/clock_check.h.
 *
 * A device's limits come out as limits.script says, in this folder.
 *
 * The back end reads four environment variables:
 *
 *     KTUNE_SCRIPTED_DEVICES  the devices' names, with spaces between; "gpu" by default. Those of
 *                             one name are alike. One that starts with "cpu" is a CPU, and a
 *                             number at the end, as in "gpu4", gives the compute units.
 *     KTUNE_SCRIPTED_FOLDER   the absolute path of the folder with the files. While it holds
 *                             "lost-INDEX", that device neither works nor opens in any process.
 *     KTUNE_SCRIPTED_CLOCK    a factor on every reading of the clock, such as 0 or 1000, which
 *                             makes it a false one
 *     KTUNE_SCRIPTED_COUNTERS if set, devices have counters. They lack those that it names, and
 *                             refuse all if it is "refused". One that no script reports is 0.
 */
#pragma once

#include "device/backend.h"

struct buffer {
    size_t size;
    unsigned char *bytes;
};

static inline unsigned char *view_bytes(struct view view)
{
    return view.buffer->bytes + view.offset;
}

struct script_launch {
    const struct launch *launch;
    unsigned device;
    int64_t earlier_launches;
    struct counters *counters; /* NULL unless they are being collected */
    double time_ms;            /* set by `time` */
    bool is_back_to_back;
};

/*
 * Runs the statements of a launch or, if `launch` is NULL, those of the compiler. A mistake in the
 * script is ERROR_REFUSED. Each error starts with the script's file and line.
 */
bool script_run(const char *text, struct script_launch *launch, struct error *error);

/* Does what `report` says. */
void script_report(struct script_launch *launch, const char *name, double value);

bool script_has_file(const char *name);

/* Runs ktune's own kernel that checks buffers, compiled for the host. */
void script_inspect(const struct launch *launch);
