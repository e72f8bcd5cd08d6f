#ifndef KTUNE_EXPORT_1
#define KTUNE_EXPORT_1

#include <stdio.h>
#include <string.h>

/* The first three are as `ktune devices --json` gives them. Any may be NULL. */
typedef struct {
    const char *name, *arch, *vendor;
    const char *backend; /* NULL takes a winner of any back end */
} ktune_device;

#ifndef KTUNE_MATCH_DEFINED /* <ktune.h> has it too */
#define KTUNE_MATCH_DEFINED
typedef enum {
    KTUNE_NO_MATCH,
    KTUNE_SAME_VENDOR,
    KTUNE_SAME_ARCH,
    KTUNE_NEAREST_PROBLEM, /* on this device */
    KTUNE_EXACT
} ktune_match;
#endif

/* Extents are 0 where the device or the steps decide them: for `block: auto`, use `threads`. */
typedef struct {
    const char *kernel, *entry;
    unsigned long long block[3], grid[3], threads[3], cluster[3];
    unsigned long long shared_memory; /* dynamic bytes, local arguments included */
    const char *options;              /* the compiler's, parted by spaces */
    char defines[2048];               /* #define lines, to be put before the source */
} ktune_launch;

static inline double ktune_trunc(double x) { return x > -9e15 && x < 9e15 ? (double)(long long)x : x; }
static inline double ktune_floor(double x) { return ktune_trunc(x) - (ktune_trunc(x) > x); }
static inline double ktune_ceil(double x) { return 0 - ktune_floor(-x); }
static inline double ktune_abs(double x) { return x < 0 ? -x : x; }
static inline double ktune_min(double a, double b) { return b < a ? b : a; }
static inline double ktune_max(double a, double b) { return b > a ? b : a; }

static inline double ktune_div(int *bad, double a, double b)
{
    *bad |= b == 0;
    return b == 0 ? 0 : a / b;
}

static inline double ktune_floor_div(int *bad, double a, double b) { return ktune_floor(ktune_div(bad, a, b)); }
static inline double ktune_ceil_div(int *bad, double a, double b) { return ktune_ceil(ktune_div(bad, a, b)); }
static inline double ktune_mod(int *bad, double a, double b) { return a - b * ktune_floor_div(bad, a, b); }
static inline double ktune_round_up(int *bad, double a, double b) { return b * ktune_ceil_div(bad, a, b); }

static inline double ktune_pow(int *bad, double a, double b)
{
    double power = 1;
    *bad |= b != ktune_floor(b) || ktune_abs(b) > 1023;
    for (int k = 0; !*bad && k < ktune_abs(b); k++)
        power *= a;
    return b < 0 ? ktune_div(bad, 1, power) : power;
}

static inline unsigned long long ktune_extent(int *bad, double extent)
{
    *bad |= !(extent >= 0 && extent < 9e15);
    return *bad ? 0 : (unsigned long long)ktune_ceil(extent);
}

static inline void ktune_begin_launch(ktune_launch *launch, const char *kernel, const char *entry,
                                      const char *options)
{
    memset(launch, 0, sizeof *launch);
    launch->kernel = kernel;
    launch->entry = entry;
    launch->options = options;
    launch->cluster[0] = launch->cluster[1] = launch->cluster[2] = 1;
}

/* Works out `grid` from `threads`, or the other way round. */
static inline void ktune_end_launch(ktune_launch *launch)
{
    for (int k = 0; k < 3; k++) {
        unsigned long long block = launch->block[k], cluster = launch->cluster[k];
        if (block && launch->threads[k])
            launch->grid[k] = (launch->threads[k] + block - 1) / block;
        launch->grid[k] = cluster ? (launch->grid[k] + cluster - 1) / cluster * cluster : 0;
        if (block)
            launch->threads[k] = launch->grid[k] * block;
    }
}

static inline void ktune_define(int *bad, ktune_launch *launch, const char *name, const char *text)
{
    size_t used = strlen(launch->defines), room = sizeof launch->defines - used;
    *bad |= (size_t)snprintf(launch->defines + used, room, "#define %s %s\n", name, text) >= room;
}

static inline void ktune_define_number(int *bad, ktune_launch *launch, const char *name, double number)
{
    char text[32];
    snprintf(text, sizeof text, "%.17g", number + 0);
    if (strchr(text, ','))
        *strchr(text, ',') = '.';
    ktune_define(bad, launch, name, text);
}

static inline int ktune_same(const char *a, const char *b)
{
    return a && b && *a && strcmp(a, b) == 0;
}

/* KTUNE_NEAREST_PROBLEM stands for the same device here. */
static inline ktune_match ktune_match_device(const ktune_device *wanted, const ktune_device *tuned)
{
    if (wanted->backend && !ktune_same(wanted->backend, tuned->backend))
        return KTUNE_NO_MATCH;
    if (ktune_same(wanted->name, tuned->name))
        return KTUNE_NEAREST_PROBLEM;
    if (ktune_same(wanted->arch, tuned->arch))
        return KTUNE_SAME_ARCH;
    return ktune_same(wanted->vendor, tuned->vendor) ? KTUNE_SAME_VENDOR : KTUNE_NO_MATCH;
}

/* The factor by which two sizes differ; 1 if they are equal. */
static inline double ktune_apart(double a, double b)
{
    if (a == b)
        return 1;
    return a > 0 && b > 0 ? ktune_max(a, b) / ktune_min(a, b) : 1 + ktune_abs(a - b);
}

#endif
