#!/usr/bin/env bash
# One search on every GPU of several nodes: sbatch slurm-mpi.sh SPEC [OPTION...]
# If the job is killed or runs out of time, submit it again, and it goes on where it stopped.
#
# One rank on each node drives all of its GPUs, and compiles on all of its cores.
#SBATCH --job-name=ktune
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=32
#SBATCH --time=01:00:00
set -euo pipefail

# The search ends ten minutes before the job does, which leaves time for the final round.
# `srun --mpi=list` shows what to write in place of pmix where Slurm lacks it.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" ktune --mpi --time 50m "$@"
