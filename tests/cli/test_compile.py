"""ktune compile, and through it what CUDA sources are accepted. None of this needs a GPU."""

import shutil
import subprocess
import unittest

from support import Case

HAS_NVCC = unittest.skipUnless(shutil.which("nvcc"), "the CUDA toolkit is not installed")


class Command(Case):
    def spec(self, body, more=""):
        self.write("k.comp", f"#version 450\nvoid main() {{\n{body}\n}}\n")
        text = "parameters: {A: [1, 2]}\nkernels: {k: {source: k.comp, grid: 1, block: 1}}\n"
        return self.write("s.yaml", text + more)

    def test_the_baseline_is_compiled_as_set_leaves_it_and_nothing_is_stored(self):
        spec = self.spec("#if A == 2\n#error two\n#endif")
        self.assertRegex(self.ktune("compile", spec).stdout, r"^s: k for vulkan.*: ok, in ")
        (program,) = self.json("compile", spec, "--set", "A=2", code=1)
        self.assertEqual(program["status"], "compile_failed")
        self.assertIn("k.comp:4", program["message"])
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_it_needs_no_device(self):
        self.env["VK_DRIVER_FILES"] = self.env["VK_ICD_FILENAMES"] = "/nowhere.json"
        self.ktune("compile", self.spec("", "constraints: [A <= device.max_block]\n"))

    def test_bad_options_are_refused(self):
        done = self.ktune("compile", self.spec(""), "--backend", "cuda", code=2)
        self.assertIn("not every kernel has a source for cuda", done.stderr)


@HAS_NVCC
class Cuda(Case):
    def compile(self, source, *words, parameters="{BM: [64]}", keys="", code=0):
        self.write("k.cu", source)
        self.write(
            "s.yaml",
            f"""
            parameters: {parameters}
            arguments: {{y: {{type: float, size: 64}}}}
            kernels: {{k: {{source: k.cu, threads: 64, block: 64, {keys}}}}}
            """,
        )
        return self.ktune("compile", "s.yaml", "--arch", "sm_90", *words, code=code).stderr

    def without_nvcc(self):
        self.env["NVCC"] = "/nowhere/nvcc"

    def test_standard_headers_and_names_need_no_nvcc(self):
        self.without_nvcc()
        self.compile("""
            #include <algorithm>
            #include <cmath>
            #include <cuda_runtime.h>
            #include <hip/hip_runtime.h>
            #include <limits>
            #include <stdint.h>
            #include <type_traits>
            __global__ void k(float *y) {
                static_assert(std::is_same<uint, uint32_t>::value, "");
                y[hipThreadIdx_x] = __shfl_down(std::sqrt(y[0]), 1) + __any(1) + __all(1) +
                                    UINT32_MAX + M_PI - INFINITY +
                                    std::numeric_limits<float>::max();
            }
            """)

    def test_a_source_may_define_what_nvrtc_lacks(self):
        self.without_nvcc()
        self.compile("""
            #include <stdlib.h>
            typedef unsigned long long ulong;
            __global__ void k(float *y) { const float M_PI = 3; y[ulong(0)] = M_PI; }
            """)

    def test_a_parameter_does_not_break_cub(self):
        self.without_nvcc()
        self.compile(
            """
            #include <cub/cub.cuh>
            __global__ void k(float *y) { *y = cub::BlockReduce<float, BLOCK_THREADS>().Sum(*y); }
            """,
            parameters="{BLOCK_THREADS: [64], T: [float]}",
        )

    def test_a_library_is_read_once_for_all_configurations(self):
        if subprocess.getoutput("nvcc --version | grep -o 'release [0-9.]*'") < "release 12.8":
            self.skipTest("NVRTC has precompiled headers from CUDA 12.8 on")
        self.write("lib.h", "#warning it is read\ntemplate <int BM> struct Of { int a[BM]; };\n")
        self.write(
            "k.cu",
            '#include <cub/cub.cuh>\n#include "lib.h"\n'
            '__global__ void k() { static_assert(sizeof(Of<RADIX_BITS>) != 8, "two"); }',
        )
        self.write(
            "s.yaml",
            """
            problem: {n: [1, 2, 3]}
            parameters: {RADIX_BITS: [n]}
            kernels: {k: {source: k.cu, grid: 1, block: 1}}
            """,
        )
        first, second, third = self.json("compile", "s.yaml", "-v", "-j1", "--arch=sm_90", code=1)
        self.assertEqual((first["status"], third["status"]), ("ok", "ok"))
        self.assertIn('failed with "two"', second["message"])
        self.assertNotIn("it is read", second["message"])
        alone = self.ktune("compile", "s.yaml", "-v", "--set", "n=2", "--arch=sm_90", code=1)
        self.assertIn("it is read", alone.stderr)

    CLASHING = """
        #define WIDE (BM > 32)
        template <int BM, class T, class S> struct Of { enum { size = BM * sizeof(T) }; };
        struct Own {};
        template <int BM> __global__ void k(float *y) {
            static_assert(BM == 128, "the template's own");
        }
        #if !defined(BM) || BM != 64 || !WIDE
        #error conditions see the parameter
        #endif
        static_assert(Of<8, char, Own>::size == 8 && Of<BM, T, S>::size == 512, "");
        """

    def test_a_parameter_may_share_its_name_with_a_templates(self):
        arguments = {"parameters": "{BM: [64], T: [double], S: [Own]}", "keys": "entry: k<2 * BM>"}
        self.compile("#include <vector>\n" + self.CLASHING, **arguments)
        self.without_nvcc()
        self.compile(self.CLASHING, **arguments)

    def test_a_header_at_the_start_still_sees_the_parameters(self):
        self.without_nvcc()
        self.write("uses.h", "const int size = BM;\nint f(int BN);\n")
        self.write("tests.h", "#if BM == 64\nconst int size = 64;\n#endif\n")
        self.write("both.h", "const int size = BM;\nint f(int BM);\n")
        for header in "uses.h", "tests.h", "both.h":
            self.compile(
                f'#include <cuda_fp16.h>\n#include "{header}"\n'
                '__global__ void k(float *y) { static_assert(size == 64, ""); }'
            )

    def test_headers_that_only_the_compiler_finds_see_the_parameters(self):
        self.write("lib/own.h", "#ifndef BM\n#define BM 16\n#endif\nconst int size = BM;\n")
        kernel = '__global__ void k(float *y) { static_assert(size == 64, ""); }'
        self.compile(f'#define NAME "lib/own.h"\n#include NAME\n{kernel}')
        self.compile(
            f"#include NAME\n{kernel}", keys="defines: {NAME: \"'<own.h>'\"}, include: lib"
        )
        self.env["CPATH"] = str(self.dir / "lib")
        self.compile(f"#include <own.h>\n{kernel}")

    def test_a_displaced_parameter_has_one_value_everywhere(self):
        self.without_nvcc()
        self.compile(
            """
            template <unsigned BM> void f(float *BN, long BK);
            #if BY_OPTION != 64 || BY_DEFINE != 65
            #error other macros see it
            #endif
            #if BM > 16
            #undef BM
            #define BM 16
            #endif
            #if BM != 16 || __LINE__ != 9
            #error the source may change it
            #endif
            __global__ void k(float *y) { static_assert(BM == 16 && BN + BK == 3, ""); }
            """,
            parameters="{BM: [64], BN: [1], BK: [2]}",
            keys="options: -DBY_OPTION=BM, defines: {BY_DEFINE: \"'BM + 1'\"}",
        )

    def test_a_source_that_tests_for_nvcc_gets_it_if_it_can(self):
        branches = "#ifdef __NVCC__\n{}\n#else\n{}\n#endif\n"
        kernel = "__global__ void k(float *y) {\n#pragma unroll BM\nwhile (y[0]++ < 9);}"
        self.compile(branches.format(kernel, "__global__ void other() {}"))
        self.without_nvcc()
        self.compile(branches.format("", kernel))

    WITH_MAIN = """
        #include <vector>
        __global__ void other(int *) {}
        static __global__ void k(float *y) { y[0] = BM; }
        int main() { std::vector<float> y(1); k<<<1, 1>>>(y.data()); other<<<1, 1>>>(0); }
        """

    def test_host_code_goes_to_nvcc(self):
        checked = "#ifndef SEEN\n#error an option is lost\n#endif\n" + self.WITH_MAIN
        self.compile(checked, keys="options: -lineinfo -Xptxas -w -DSEEN")
        self.assertIn("no kernel named kk", self.compile(self.WITH_MAIN, keys="entry: kk", code=1))
        self.without_nvcc()
        self.assertIn("cannot run /nowhere/nvcc", self.compile(self.WITH_MAIN, code=1))

    def test_a_host_function_is_compiled_with_its_call(self):
        self.write("k.cu", self.WITH_MAIN + "void run(float *y, int n = 1) { k<<<1, n>>>(y); }")
        text = "arguments: {y: {type: float, size: 1}}\nparameters: {BM: [1]}\n"
        self.write("s.yaml", text + "kernels: {k: {source: k.cu, call: run}}\n")
        self.ktune("compile", "s.yaml", "--arch", "sm_90")
        self.edit("s.yaml", "float", "double")
        done = self.ktune("compile", "s.yaml", "--arch", "sm_90", code=1)
        self.assertIn("cannot call run(double *y)", done.stderr)

    def test_the_specific_architecture_is_used_where_the_code_needs_it(self):
        self.without_nvcc()
        self.compile("""
            #ifndef __CUDA_ARCH_FEAT_SM90_ALL
            #error a slow path
            #endif
            __global__ void k(float *y) {}
            """)
        self.compile(
            '__global__ void k(float *y) { asm volatile("wg" "mma.fence.sync.aligned;"); }'
        )

    def test_a_long_log_is_cut_to_its_first_errors_and_their_cause(self):
        lines = "\n".join(f"y[{k}] = TILE{k};" for k in range(60))
        source = f"__global__ void k(float *y) {{\n{lines}\n}}"
        short = self.compile(source, code=1)
        self.assertLess(len(short.splitlines()), 20)
        self.assertRegex(short, r'^k\.cu\(2\): error: identifier "TILE0"')
        self.assertIn("57 more", short)
        self.assertIn("likely cause: TILE0 is misspelt, or is a macro", short)
        self.assertIn("TILE59", self.compile(source, "-v", code=1))
        missing = self.compile("#include <lib/absent.h>\n", code=1)
        self.assertIn("likely cause: lib/absent.h is in none of the folders", missing)


class Cpp(Case):
    def test_a_parameter_may_share_its_name_with_a_templates(self):
        self.write("k.cpp", Cuda.CLASHING.replace("__global__", ""))
        self.write(
            "s.yaml",
            """
            parameters: {BM: [64], T: [double], S: [Own]}
            arguments: {y: {type: float, size: 64}}
            kernels: {k: {source: k.cpp, call: k<2 * BM>}}
            """,
        )
        self.ktune("compile", "s.yaml")

    def test_paths_are_found_from_where_the_user_gave_them(self):
        self.write("tools/c++", '#!/bin/sh\nexec c++ -DWRAPPED "$@"\n')
        (self.dir / "tools/c++").chmod(0o755)
        self.env["CXX"] = "tools/c++ -DSPLIT"
        self.write("deep/quoted/q.h", "const int quoted = WRAPPED + SPLIT;\n")
        self.write("deep/k.cpp", '#include "q.h"\nvoid k() { static_assert(quoted == 2, ""); }')
        self.write("deep/s.yaml", "kernels: {k: {source: k.cpp, call: k, options: -iquote quoted}}")
        self.ktune("compile", "deep/s.yaml")
