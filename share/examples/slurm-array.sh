#!/usr/bin/env bash
# Tunes a spec as a Slurm job array with one GPU for each shard, and then merges the shards.
# Run it again to resume: slurm-array.sh SPEC SHARDS [KTUNE_OPTION...]
set -euo pipefail

if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
    exec ktune "$1" --shard "$SLURM_ARRAY_TASK_ID/$2" --db "shards/$SLURM_ARRAY_TASK_ID.db" "${@:3}"
fi

shards=${2:?usage: slurm-array.sh SPEC SHARDS [KTUNE_OPTION...]}
mkdir -p shards
array=$(sbatch --parsable --array="0-$((shards - 1))" --gpus=1 --cpus-per-task=16 \
    --output=shards/%a.log "$0" "$@")
sbatch --dependency="afterany:${array%%;*}" --wrap='ktune merge shards/*.db && ktune best'
