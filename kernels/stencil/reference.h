/*
 * What the stencils must give, straight from their definitions, with a thread for each point. It
 * shares no code with the tuned kernels, and works out its own weights.
 */
#include "../portable.h"

#ifdef __CUDACC__
#define FUNCTION __device__
#define INDEX ((ptrdiff_t)blockIdx.x * blockDim.x + threadIdx.x)
#else
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define FUNCTION
#define INDEX ((ptrdiff_t)get_global_id(0))
#endif

#define SIZES int nx, int ny, int nz, int order
#define POINTS ((ptrdiff_t)nx * ny * nz)
#define NEAR(field, axis, offset) near(field, INDEX, axis, offset, nx, ny, nz)

/* The value `offset` points away along an axis, or zero outside the grid. */
FUNCTION REAL near(GLOBAL const REAL *field, ptrdiff_t index, int axis, int offset, int nx, int ny,
                   int nz)
{
    int x = index % nx + (axis == 0 ? offset : 0);
    int y = index / nx % ny + (axis == 1 ? offset : 0);
    int z = index / nx / ny + (axis == 2 ? offset : 0);
    if (x < 0 || x >= nx || y < 0 || y >= ny || z < 0 || z >= nz)
        return 0;
    return field[((ptrdiff_t)z * ny + y) * nx + x];
}

/* The slope at 0 of the polynomial that is 1 at k, and 0 at the star's other offsets and at 0. */
FUNCTION REAL slope(int k, int order)
{
    REAL product = (REAL)1 / k;
    for (int m = -order / 2; m <= order / 2; m++)
        if (m != 0 && m != k)
            product *= (REAL)m / (m - k);
    return product;
}

/* The second derivative of that polynomial at 0. */
FUNCTION REAL curvature(int k, int order)
{
    return 2 * slope(k, order) / k;
}

FUNCTION REAL derivative(GLOBAL const REAL *field, int axis, REAL spacing, SIZES)
{
    REAL sum = 0;
    for (int k = 1; k <= order / 2; k++)
        sum += slope(k, order) * (NEAR(field, axis, k) - NEAR(field, axis, -k));
    return sum / spacing;
}

FUNCTION REAL laplacian(GLOBAL const REAL *u, REAL spacing, SIZES)
{
    REAL sum = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int k = 1; k <= order / 2; k++)
            sum += curvature(k, order) * (NEAR(u, axis, k) - 2 * u[INDEX] + NEAR(u, axis, -k));
    return sum / (spacing * spacing);
}

/* A weighted mean, in which a point at distance k has the weight 1 / (k + 1). */
KERNEL void star_reference(GLOBAL REAL *out, GLOBAL const REAL *in, SIZES)
{
    if (INDEX >= POINTS)
        return;
    REAL sum = in[INDEX], total = 1;
    for (int axis = 0; axis < 3; axis++)
        for (int k = 1; k <= order / 2; k++) {
            sum += (NEAR(in, axis, k) + NEAR(in, axis, -k)) / (k + 1);
            total += (REAL)2 / (k + 1);
        }
    out[INDEX] = sum / total;
}

KERNEL void laplacian_reference(GLOBAL REAL *out, GLOBAL const REAL *u, REAL spacing, SIZES)
{
    if (INDEX < POINTS)
        out[INDEX] = laplacian(u, spacing, nx, ny, nz, order);
}

KERNEL void poisson_reference(GLOBAL REAL *out, GLOBAL const REAL *u, GLOBAL const REAL *f,
                              REAL damping, REAL spacing, SIZES)
{
    if (INDEX >= POINTS)
        return;
    REAL diagonal = 0;
    for (int k = 1; k <= order / 2; k++)
        diagonal -= 6 * curvature(k, order) / (spacing * spacing);
    REAL residual = f[INDEX] - laplacian(u, spacing, nx, ny, nz, order);
    out[INDEX] = u[INDEX] + damping * residual / diagonal;
}

KERNEL void gradient_reference(GLOBAL REAL *out, GLOBAL const REAL *u, REAL spacing, SIZES)
{
    if (INDEX < POINTS)
        for (int axis = 0; axis < 3; axis++)
            out[axis * POINTS + INDEX] = derivative(u, axis, spacing, nx, ny, nz, order);
}

KERNEL void divergence_reference(GLOBAL REAL *out, GLOBAL const REAL *v, REAL spacing, SIZES)
{
    if (INDEX >= POINTS)
        return;
    REAL sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += derivative(v + axis * POINTS, axis, spacing, nx, ny, nz, order);
    out[INDEX] = sum;
}
