#!/bin/sh
# Runs an aarch64 program under qemu. Some tests start their own program again by its argv[0], with options only, and the
# kernel cannot run that by itself. So this script poses as the program.
case "$1" in
  --*) ;;
  *) export TILEWAVE_ARM_PROGRAM="$1" && shift ;;
esac
exec qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -0 "$0" "$TILEWAVE_ARM_PROGRAM" "$@"
