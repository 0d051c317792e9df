#!/usr/bin/env bash
# Builds the image with buildah, and runs the main job in it. Options go to `buildah build`.
set -euo pipefail
cd "$(dirname "$0")/.."

buildah build --format docker --tag shiftwatch "$@" .
container=$(buildah from --pull-never shiftwatch)
trap 'buildah rm "$container" >/dev/null' EXIT

# HF_HUB_OFFLINE shows that the weights are inside.
buildah run --env HF_HUB_OFFLINE=1 "$container" -- bash -euc '
  test "$(id -u)" = 10001
  test ! -w /opt/weights
  shiftwatch example
  shiftwatch test "Synthetic validation set" "Synthetic fourth quarter" --pdf shift.pdf | grep "Shift detected"
  test -s shift.pdf
  shiftwatch verify
  shiftwatch --address 0.0.0.0 --port 18501 &
  trap "kill $!" EXIT
  python - <<PYTHON
import time, requests
for _ in range(120):
    try:
        assert requests.get("http://127.0.0.1:18501/_stcore/health").ok
        break
    except requests.ConnectionError:
        time.sleep(1)
token = {"Authorization": "Bearer " + open("/workspace/access.token").read()}
assert [requests.get("http://127.0.0.1:18501", headers=own).status_code for own in ({}, token)] == [401, 200]
PYTHON
  echo "The image ran a shift test and served the dashboard, as $(id -un)."
'
