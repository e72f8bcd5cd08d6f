#include "device/counts.h"

#define INSTRUCTIONS(pipe) "smsp__thread_inst_executed_pipe_" pipe "_pred_on.sum"
#define USE(base) base ".avg.pct_of_peak_sustained_elapsed"
#define STALL(reason) "smsp__average_warps_issue_stalled_" reason "_per_issue_active.ratio"

const char *counter_name(enum counter counter)
{
    static const char *const NAMES[COUNTER_COUNT] = {
        [COUNTER_MEMORY_BYTES] = "dram__bytes.sum",
        [COUNTER_CACHE_SECTORS] = "lts__t_sectors_srcunit_tex.sum",
        [COUNTER_FLOAT_INSTRUCTIONS] = INSTRUCTIONS("fma"),
        [COUNTER_DOUBLE_INSTRUCTIONS] = INSTRUCTIONS("fp64"),
        [COUNTER_TENSOR_USE] = USE("sm__pipe_tensor_cycles_active"),
        [COUNTER_FMA_USE] = USE("sm__pipe_fma_cycles_active"),
        [COUNTER_DOUBLE_USE] = USE("sm__pipe_fp64_cycles_active"),
        [COUNTER_INTEGER_USE] = USE("sm__pipe_alu_cycles_active"),
        [COUNTER_SPECIAL_USE] = USE("sm__inst_executed_pipe_xu"),
        [COUNTER_ISSUE_USE] = USE("smsp__issue_active"),
        [COUNTER_MEMORY_USE] = USE("dram__throughput"),
        [COUNTER_CACHE_USE] = USE("lts__throughput"),
        [COUNTER_L1_USE] = USE("l1tex__throughput"),
        [COUNTER_OCCUPANCY] = "sm__warps_active.avg.pct_of_peak_sustained_active",
        [COUNTER_CACHE_HITS] = "lts__t_sector_hit_rate.pct",
        [COUNTER_LOCAL_LOAD_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
        [COUNTER_LOCAL_STORE_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
        [COUNTER_LOAD_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
        [COUNTER_LOAD_REQUESTS] = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
        [COUNTER_STORE_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
        [COUNTER_STORE_REQUESTS] = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
        [COUNTER_SHARED_WAVEFRONTS] = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
        [COUNTER_BANK_CONFLICTS] = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
        [COUNTER_WARP_CYCLES] = "smsp__average_warp_latency_per_inst_issued.ratio",
        [COUNTER_STALL_MEMORY] = STALL("long_scoreboard"),
        [COUNTER_STALL_SHARED] = STALL("short_scoreboard"),
        [COUNTER_STALL_BARRIER] = STALL("barrier"),
        [COUNTER_STALL_PIPE] = STALL("math_pipe_throttle"),
        [COUNTER_STALL_MEMORY_QUEUE] = STALL("lg_throttle"),
        [COUNTER_STALL_SHARED_QUEUE] = STALL("mio_throttle"),
        [COUNTER_STALL_DEPENDENCY] = STALL("wait"),
    };
    return NAMES[counter];
}
