#!/bin/sh
# Generates configure in a git checkout.
exec autoreconf --install "$(dirname "$0")"
