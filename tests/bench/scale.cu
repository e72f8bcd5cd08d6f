template <int WIDTH> struct __align__(4 * WIDTH) Vector
{
    float parts[WIDTH];
};

template <int ITEMS, int WIDTH> __global__ void scale(float *y, const float *x, float a, int n)
{
    for (int k = 0; k < ITEMS; k++) {
        int i = (blockIdx.x * ITEMS + k) * blockDim.x + threadIdx.x;
        if (i < n / WIDTH) {
            Vector<WIDTH> value = ((const Vector<WIDTH> *)x)[i];
            for (int j = 0; j < WIDTH; j++)
                value.parts[j] *= a;
            ((Vector<WIDTH> *)y)[i] = value;
        }
    }
}
