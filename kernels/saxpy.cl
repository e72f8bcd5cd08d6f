/* y = a * x + y. A work-item takes ITEMS elements, BLOCK apart so that a group's loads coalesce. */
__kernel void saxpy(__global float *restrict y, __global const float *restrict x, float a, int n)
{
    int first = get_group_id(0) * BLOCK * ITEMS + get_local_id(0);
    for (int item = 0; item < ITEMS; item++) {
        int i = first + item * BLOCK;
        if (i < n)
            y[i] += a * x[i];
    }
}
