/* A header of an earlier release has only the middle one of these three parts, and may come first. */
#ifndef KTUNE_EXPORT_2_PLAIN
#define KTUNE_EXPORT_2_PLAIN

#include <string.h>

#define KTUNE_REAL_MAX 1.7976931348623157e308

/* So that a compiler works out all that is constant in a variant's formulas. */
#if defined __GNUC__ && !defined __CUDACC__
#define KTUNE_FLAT __attribute__((flatten))
#else
#define KTUNE_FLAT
#endif

/* It hides the number from the compiler, so that none fuses two operations and rounds once. */
static inline double ktune_rounded(double real)
{
#if defined __GNUC__ && defined __SSE2_MATH__ && !defined __CUDACC__
    __asm__("" : "+x"(real));
    return real;
#else
    volatile double rounded = real;
    return rounded;
#endif
}

/* These three are for numbers that are not negative, and the last two for small ones. */
static inline long long ktune_div_down(long long a, long long b) { return (long long)((unsigned long long)a / (unsigned long long)b); }
static inline long long ktune_div_up(long long a, long long b) { return ktune_div_down(a + b - 1, b); }
static inline long long ktune_ceil(double x) { return (long long)x + ((double)(long long)x < x); }

/* The same for equal numbers. */
static inline unsigned long long ktune_bits(double real)
{
    unsigned long long bits;
    memcpy(&bits, &real, sizeof bits);
    return real == 0 ? 0 : bits ^ bits >> 32;
}

#endif

#ifndef KTUNE_EXPORT_2
#define KTUNE_EXPORT_2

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

#ifndef KTUNE_CONSTANT_DEFINED /* likewise */
#define KTUNE_CONSTANT_DEFINED
/* A specialization constant of Vulkan. Take the member that suits its type in the shader. */
typedef struct {
    unsigned id;
    long long integer;
    double real;
} ktune_constant;
#endif

/* Extents are 0 where the device or the steps decide them: for `block: auto`, use `threads`. */
typedef struct {
    const char *kernel, *entry;
    unsigned long long block[3], grid[3], threads[3], cluster[3];
    unsigned long long shared_memory;    /* dynamic bytes, local arguments included */
    const char *options;                 /* the compiler's, parted by spaces */
    char defines[KTUNE_DEFINES_SIZE];    /* #define lines, to be put before the source */
    const char *arch;                    /* CUDA: the target to compile for; "" for the device's own */
    int cooperative;                     /* CUDA: it needs a cooperative launch */
    unsigned subgroup_size;              /* Vulkan: the size to require, or 0 */
    unsigned specialization_count;
    ktune_constant specialization[KTUNE_MOST_CONSTANTS];
} ktune_launch;

%%
static inline unsigned long long ktune_count(int *bad, ktune_number x, long long least)
{
    return (unsigned long long)ktune_within(bad, x, least, 1LL << 48).integer;
}

/* Of `threads` or `grid`, which round a fraction up. */
static inline unsigned long long ktune_extent(int *bad, ktune_number x)
{
    *bad |= x.real < 0;
    return ktune_count(bad, ktune_round(bad, x, 1), 0);
}

static inline void ktune_extents(unsigned long long extents[3], unsigned long long x, unsigned long long y,
                                 unsigned long long z)
{
    extents[0] = x, extents[1] = y, extents[2] = z;
}

static inline void ktune_begin_launch(ktune_launch *launch, const char *kernel, const char *entry,
                                      const char *options, const char *arch)
{
    ktune_extents(launch->block, 0, 0, 0), ktune_extents(launch->grid, 0, 0, 0);
    ktune_extents(launch->threads, 0, 0, 0), ktune_extents(launch->cluster, 0, 0, 0);
    launch->shared_memory = launch->subgroup_size = launch->specialization_count = 0;
    launch->cooperative = launch->defines[0] = 0;
    launch->kernel = kernel;
    launch->entry = entry;
    launch->options = options;
    launch->arch = arch;
}

static inline void ktune_shape_axis(ktune_launch *launch, int has_threads, int k)
{
    const unsigned long long block = launch->block[k], width = block ? block : 1;
    const unsigned long long cluster = launch->cluster[k] ? launch->cluster[k] : 1;
    const unsigned long long blocks = has_threads ? (launch->threads[k] + width - 1) / width : launch->grid[k];
    const unsigned long long grid = (blocks + cluster - 1) / cluster * cluster;
    launch->grid[k] = block || !has_threads ? grid : 0;
    launch->threads[k] = block || has_threads ? grid * width : 0;
}

/* Works out `grid` from `threads`, or the other way round. Without a loop, the divisors are constants. */
static inline void ktune_shape(ktune_launch *launch, int has_threads)
{
    ktune_shape_axis(launch, has_threads, 0);
    ktune_shape_axis(launch, has_threads, 1);
    ktune_shape_axis(launch, has_threads, 2);
}

static inline int ktune_exceeds(const ktune_launch *launch, double threads, unsigned long long shared_memory)
{
    return (double)launch->block[0] * (double)launch->block[1] * (double)launch->block[2] > threads ||
           launch->shared_memory > shared_memory;
}

static inline void ktune_append(ktune_launch *launch, const char *text)
{
    const size_t used = *launch->defines ? strlen(launch->defines) : 0, length = strlen(text);
    if (length < sizeof launch->defines - used)
        memcpy(launch->defines + used, text, length + 1);
}

static inline void ktune_append_number(ktune_launch *launch, ktune_number x)
{
    char text[40];
    ktune_print(text, x);
    ktune_append(launch, text);
}

static inline void ktune_specialize(ktune_launch *launch, unsigned id, ktune_number x)
{
    const ktune_constant constant = {id, ktune_whole(x).integer, x.real};
    launch->specialization[launch->specialization_count++] = constant;
}

static inline int ktune_same(const char *a, const char *b) { return a && b && *a && strcmp(a, b) == 0; }

/* KTUNE_NEAREST_PROBLEM stands for the same device here. */
static inline ktune_match ktune_match_device(const ktune_device *wanted, const ktune_device *tuned)
{
    if (ktune_same(wanted->name, tuned->name))
        return KTUNE_NEAREST_PROBLEM;
    if (ktune_same(wanted->arch, tuned->arch))
        return KTUNE_SAME_ARCH;
    return ktune_same(wanted->vendor, tuned->vendor) ? KTUNE_SAME_VENDOR : KTUNE_NO_MATCH;
}

/* The factor by which two sizes differ; 1 only if they are equal. */
static inline double ktune_apart(ktune_number a, ktune_number b)
{
    const double least = 1.0000000000000002, low = ktune_min(a, b).real, high = ktune_max(a, b).real;
    const double factor = low > 0 ? high / low : 1 + (high - low);
    return ktune_order(a, b) == 0 ? 1 : factor > least ? factor : least;
}

#endif

#ifndef KTUNE_EXPORT_2_PARTS
#define KTUNE_EXPORT_2_PARTS

/* What formulas have in common. If it has failed, that counts only where it is used. */
typedef struct {
    ktune_number x;
    int bad;
} ktune_part;

static inline ktune_part ktune_keep(int *bad, ktune_number x)
{
    const ktune_part part = {x, *bad};
    *bad = 0;
    return part;
}

static inline ktune_number ktune_use(int *bad, ktune_part part)
{
    *bad |= part.bad;
    return part.x;
}

/* Of an estimate: at most 1e308, which one without a result has. It clears *bad for the next. */
static inline double ktune_cost(int *bad, ktune_number x)
{
    const double cost = *bad || x.real > 1e308 ? 1e308 : x.real;
    *bad = 0;
    return cost;
}

#endif
