struct __align__(4 * WIDTH) Vector {
    float parts[WIDTH];
};

extern "C" __global__ void vector_add(float *c, const float *a, const float *b, int n)
{
    for (int k = 0; k < ITEMS; k++) {
        int i = (blockIdx.x * ITEMS + k) * BLOCK + threadIdx.x;
        if (i < n / WIDTH) {
            Vector sum = ((const Vector *)a)[i], other = ((const Vector *)b)[i];
            for (int j = 0; j < WIDTH; j++)
                sum.parts[j] += other.parts[j];
            ((Vector *)c)[i] = sum;
        }
    }
}
