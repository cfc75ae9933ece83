#!/usr/bin/env bash
# Runs a command with only loopback to talk to, and ends every process that it leaves behind. Linux only.
set -euo pipefail
as_root=()
[ "$(id -u)" -eq 0 ] || as_root=(--user --map-root-user)
export CHECKPOINT_DISABLE=1
exec unshare "${as_root[@]}" --net --mount --pid --fork --kill-child --mount-proc --propagation private \
  bash -c 'ip link set lo up && "$@"; exit $?' isolated "$@"
