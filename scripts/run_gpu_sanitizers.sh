#!/usr/bin/env bash
# Runs a few tests of every kernel family under compute-sanitizer's memcheck and racecheck.
# Usage: run_gpu_sanitizers.sh FOLDER_OF_TEST_PROGRAMS
set -euo pipefail

# A suite, the number of processes to share its tests between, and the tests.
selection='
attention   3 Kernels/GpuAttentionKernel.*
elementwise 1 GpuLayouts.ChosenOnesAreRight
fft         4 RealGpuFft.*
fusion      3 Gpu/*.MatchedFilter/*:Gpu/*.RealConvolution/*:Gpu/*.FramesOfAPaddedSignal/*:Gpu/*.IstftUndoesStft/*
matmul      4 Each/GpuKernel.MatchesPlainSums/*
'

run_shard() {
  local tool=$1 suite=$2 shards=$3 index=$4 filter=$5 output
  # Without a GPU the tests are skipped, and then nothing has been checked.
  if output=$(GTEST_TOTAL_SHARDS=$shards GTEST_SHARD_INDEX=$index compute-sanitizer --tool "$tool" --error-exitcode 1 \
    --print-limit 5 "$programs/${suite}_tests" --gtest_brief=1 --gtest_filter="$filter" 2>&1) &&
    grep -q 'PASSED  \] [1-9]' <<<"$output"; then
    echo "$tool, $suite $((index + 1)) of $shards: clean after $SECONDS s"
  else
    printf '%s, %s %s of %s FAILED:\n%s\n' "$tool" "$suite" $((index + 1)) "$shards" "$output"
    return 1
  fi
}
export -f run_shard
export programs=${1:?name the folder of the test programs}

for tool in memcheck racecheck; do
  while read -r suite shards filter; do
    for ((index = 0; index < ${shards:-0}; ++index)); do echo "$tool $suite $shards $index $filter"; done
  done <<<"$selection"
done | xargs --max-procs "$(nproc)" --max-lines=1 bash -c 'run_shard "$@"' run_shard
