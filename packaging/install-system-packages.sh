#!/bin/sh
# Install Qt's system libraries, and any packages given as arguments, on Debian and its derivatives.
# It does nothing on other systems, and asks for no password if every package is installed.
set -eu
command -v apt-get >/dev/null || exit 0

# shellcheck disable=SC2046 # one argument for each line of the file
set -- --no-install-recommends --no-upgrade $(cat "$(dirname "$0")/../resources/debian-packages.txt") "$@"
# A simulation needs no root, and resolves a renamed package such as libglib2.0-0t64.
if plan=$(apt-get install --simulate "$@" 2>/dev/null) && ! echo "$plan" | grep -q '^Inst '; then
  exit 0
fi

echo "Installing system packages with apt-get." >&2
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
