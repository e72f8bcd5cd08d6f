"""Host functions and files with host code, on a CUDA device."""

from support import Case, needs

SOURCE = """
    #include <cstdio>
    #include <cstdlib>
    #include <thread>
    __constant__ float factor;
    template <int MODE> __global__ void scale(float *y, const float *x, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = 3 * x[i];
    }
    __global__ void by_factor(float *y, const float *x, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = factor * x[i];
    }
    __global__ void spin(long long nanoseconds) {
        long long start, now;
        asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
        do asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
        while (now - start < nanoseconds);
    }
    void run(float *y, const float *x, int n, int mode) {
        static cudaStream_t streams[2];
        for (auto &stream : streams)
            if (!stream) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        if (mode == 1) exit(3);
        scale<0><<<(n + 63) / 64, mode == 2 ? 4096 : 64, 0, streams[0]>>>(y, x, n - (mode == 3));
        if (mode == 4) scale<0><<<1, 1>>>(nullptr, x, 1);
        for (int k = 0; mode >= 5 && k < 2; k++) {
            spin<<<1, 1, 0, streams[k]>>>(5000000);
            if (mode == 6) cudaDeviceSynchronize();
            if (mode == 6) std::this_thread::sleep_for(std::chrono::milliseconds(30));
        }
    }
    int main() { return puts("never run"); }
    """

ARGUMENTS = """
    problem: {n: 1000}
    arguments:
      y: {type: float, size: n}
      x: {type: float, size: n, fill: random}
      n: {type: int}
    """


@needs("cuda")
class Calls(Case):
    def spec(self, *lines):
        self.write("k.cu", SOURCE)
        text = ARGUMENTS.replace("\n    ", "\n") + "\n".join([*lines, "timing: {samples: 3}\n"])
        return self.write("s.yaml", text)

    def test_each_fault_of_a_function_has_its_status_and_its_time_is_the_devices(self):
        spec = self.spec(
            "  mode: {type: int, value: WAY}",
            "parameters: {WAY: [0, 1, 2, 3, 4, 5, 6]}",
            "kernels: {k: {source: k.cu, call: run}}",
            'validators: [{argument: y, expression: "3 * x[i]"}]',
        )
        self.ktune(spec)
        rows = self.sql("SELECT status, time_ms FROM s_results ORDER BY WAY")
        self.assertEqual(
            [status for status, _ in rows],
            ["ok", "crashed", "launch_failed", "wrong_result", "crashed", "ok", "ok"],
        )
        # The kernels wait by the device's clock: side by side, and then one after the other.
        self.assertEqual([round(rows[way][1] / 5) for way in (0, 5, 6)], [0, 1, 2])

    def test_a_function_is_the_reference_of_a_kernel_in_a_file_with_a_main(self):
        spec = self.spec(
            "  factor: {type: float, value: FACTOR, symbol: factor}",
            "parameters: {FACTOR: [3, 2]}",
            "kernels:",
            "  by_factor: {source: k.cu, threads: n, block: 64}",
            "  host: {source: k.cu, call: run, arguments: [y, x, n, {type: int, value: 0}]}",
            "steps: [launch: by_factor]",
            "validators: [{argument: y, kernel: host}]",
        )
        self.ktune(spec)
        self.assertEqual(self.statuses(), ["ok", "wrong_result"])

    def test_steps_may_mix_kernels_and_functions(self):
        spec = self.spec(
            "kernels:",
            "  spin: {source: k.cu, grid: 1, block: 1, arguments: [{type: int64, value: 5000000}]}",
            "  host: {source: k.cu, call: run, arguments: [y, x, n, {type: int, value: 6}]}",
            "steps: [launch: spin, launch: host, launch: spin]",
        )
        (result,) = self.json("run", spec)
        self.assertEqual(round(result["time_ms"] / 5), 4)
