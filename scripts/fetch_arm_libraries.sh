#!/bin/sh
# Unpacks Debian's arm64 builds of Highway and GoogleTest into a folder. The machine's own packages and lists stay as
# they are.
set -eu

mkdir -p "$1/apt/lists/partial"
cd "$1/apt"
arm_apt() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$PWD/lists" \
    -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}
# A source that is unreachable need not be one that these packages come from.
arm_apt update || true
arm_apt download libgtest-dev libhwy-dev '?exact-name(libhwy1)|?exact-name(libhwy1t64)'
for package in *.deb; do dpkg-deb --extract "$package" ..; done
cd ..
rm -r apt
