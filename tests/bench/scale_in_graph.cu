/*
 * Times each configuration of scale.yaml back to back in a CUDA graph, without ktune. For each size
 * on the command line, it prints lines of: n BLOCK ITEMS WIDTH microseconds.
 */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "scale.cu"

enum { LAUNCHES = 1000, ROUNDS = 11 };

struct Configuration {
    int block, items, width;
    void (*kernel)(float *, const float *, float, int);
    cudaGraphExec_t graph;
    std::vector<float> times;
};

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

template <int WIDTH, int... ITEMS> static void add(std::vector<Configuration> &all)
{
    for (int block = 32; block <= 1024; block *= 2)
        (all.push_back({block, ITEMS, WIDTH, scale<ITEMS, WIDTH>}), ...);
}

static void record(Configuration &one, cudaStream_t stream, float *y, const float *x, int n)
{
    int each = one.block * one.items * one.width;
    cudaGraph_t graph;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int k = 0; k < LAUNCHES; k++)
        one.kernel<<<(n + each - 1) / each, one.block, 0, stream>>>(y, x, 1.5f, n);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&one.graph, graph, 0));
    check(cudaGraphDestroy(graph));
}

static void time_all(std::vector<Configuration> all, int n)
{
    std::vector<float> values(n);
    std::generate(values.begin(), values.end(), drand48);
    float *x, *y;
    cudaStream_t stream;
    cudaEvent_t start, end;
    check(cudaMalloc(&y, n * sizeof *y));
    check(cudaMalloc(&x, n * sizeof *x));
    check(cudaMemcpy(x, values.data(), n * sizeof *x, cudaMemcpyHostToDevice));
    check(cudaStreamCreate(&stream));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    for (Configuration &one : all)
        record(one, stream, y, x, n);
    for (int round = 0; round < ROUNDS; round++)
        for (Configuration &one : all) {
            float milliseconds;
            check(cudaGraphLaunch(one.graph, stream)); /* keeps the device busy meanwhile */
            check(cudaEventRecord(start, stream));
            check(cudaGraphLaunch(one.graph, stream));
            check(cudaEventRecord(end, stream));
            check(cudaEventSynchronize(end));
            check(cudaEventElapsedTime(&milliseconds, start, end));
            one.times.push_back(1000 * milliseconds / LAUNCHES);
        }
    for (Configuration &one : all) {
        std::sort(one.times.begin(), one.times.end());
        printf("%d %d %d %d %.4f\n", n, one.block, one.items, one.width, one.times[ROUNDS / 2]);
        check(cudaGraphExecDestroy(one.graph));
    }
    check(cudaFree(x));
    check(cudaFree(y));
}

int main(int argc, char **argv)
{
    std::vector<Configuration> all;
    add<1, 1, 2, 4, 8, 16>(all);
    add<2, 1, 2, 4, 8, 16>(all);
    add<4, 1, 2, 4, 8, 16>(all);
    for (int k = 1; k < argc; k++)
        time_all(all, atoi(argv[k]));
}
