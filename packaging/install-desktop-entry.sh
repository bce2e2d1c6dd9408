#!/usr/bin/env bash
# Adds the menu entry, icon and file types for the current user.
set -euo pipefail
program=$(realpath "${1:?usage: install-desktop-entry.sh PATH/TO/workbench}")
here=$(dirname "$0")
share=${XDG_DATA_HOME:-$HOME/.local/share}

install -Dm644 "$here/../resources/icon.svg" "$share/icons/hicolor/scalable/apps/regression-workbench.svg"
install -Dm644 "$here/regression-workbench.xml" "$share/mime/packages/regression-workbench.xml"
mkdir -p "$share/applications"
{ grep -v '^Exec=' "$here/regression-workbench.desktop"; printf 'Exec="%s" %%f\n' "$program"; } \
  >"$share/applications/regression-workbench.desktop"
if command -v update-mime-database >/dev/null; then update-mime-database "$share/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$share/applications"; fi
