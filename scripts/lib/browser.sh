# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# browser ARGUMENT...: Chromium without a window or the network, and with a profile in the current directory.
browser() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --user-data-dir="$PWD/profile")
	[ "$EUID" -ne 0 ] || options+=(--no-sandbox)
	chromium "${options[@]}" "$@"
}
