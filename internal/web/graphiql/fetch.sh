#!/bin/sh
# Extracts the files listed in libraries.txt from their npm packages to static/npm,
# where the next build embeds them. If any file fails, static/npm is unchanged.
set -eu
cd "$(dirname "$0")"
missing_files=$(while read -r path _; do [ -f "static/npm/$path" ] || echo "$path"; done <libraries.txt)
[ -n "$missing_files" ] || exit 0
command -v npm >/dev/null || exit 1

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

packages=$(cut -d/ -f1 libraries.txt | sort -u)
# shellcheck disable=SC2086 # word splitting passes one argument per package
npm pack --silent --prefer-offline --fetch-retries=0 --fetch-timeout=20000 --pack-destination "$temp_directory" $packages >/dev/null

while read -r path _; do
	package=${path%%/*}
	mkdir -p "$temp_directory/npm/${path%/*}"
	tar -xzOf "$temp_directory/${package%@*}-${package#*@}.tgz" "package/${path#*/}" >"$temp_directory/npm/$path"
done <libraries.txt

rm -rf static/npm
mv "$temp_directory/npm" static/npm
