#!/bin/sh
# Prints the licences and notices of the third-party code in a Foyer binary. Fails if a library has none.
set -eu
cd "$(dirname "$0")/.."

# print_licenses NAME DIRECTORY
print_licenses() {
	printf '\n======== %s\n\n' "$1"
	paths=$(find "$2" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort)
	[ -n "$paths" ] || { echo "$1 has no licence file in $2" >&2; exit 1; }
	echo "$paths" | while read -r path; do cat "$path"; done
}

print_licenses "$(go env GOVERSION)" "$(go env GOROOT)"

modules=$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' .)
echo "$modules" | sort -u | while read -r module directory; do print_licenses "$module" "$directory"; done

[ -d internal/web/graphiql/static/npm ] || exit 0
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cut -d/ -f1 internal/web/graphiql/libraries.txt | sort -u | while read -r package; do
	archive=$(npm pack --silent --prefer-offline --pack-destination "$temp_directory" "$package")
	mkdir "$temp_directory/$package"
	tar -xzf "$temp_directory/$archive" -C "$temp_directory/$package" --strip-components=1
	print_licenses "$package" "$temp_directory/$package"
done
