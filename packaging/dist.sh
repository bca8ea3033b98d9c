#!/bin/sh
# Builds static binaries, the licences to distribute with them, and Debian packages in dist/.
set -eu
cd "$(dirname "$0")/.."

# Without a tag, the commit time makes a later build an upgrade for apt.
tag=$(git describe --tags --match 'v*' 2>/dev/null || git log -1 --format='v0.1.0+git%ct.%h')
export VERSION="${VERSION:-${tag#v}}"

GOBIN="$PWD/bin" go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
rm -rf dist
mkdir dist
packaging/licenses.sh >dist/THIRD_PARTY_LICENSES
for arch in amd64 arm64; do
	for os in linux darwin; do
		CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "dist/foyer-$os-$arch" \
			-ldflags "-s -w -X github.com/foyer/foyer/internal/cli.version=v$VERSION" .
	done
	GOARCH=$arch bin/nfpm package --config packaging/nfpm.yaml --packager deb --target dist
done
