#!/bin/sh
# Generates configure in a git checkout.
for tool in autoreconf automake libtoolize; do
    if ! command -v "$tool" >/dev/null; then
        echo "$0: $tool is missing (on Debian: apt-get install autoconf automake libtool)" >&2
        exit 1
    fi
done
cd "$(dirname "$0")" && mkdir -p config/generated && exec autoreconf --install
