# nfpm configuration. dist.sh sets GOARCH and VERSION.
name: foyer
arch: ${GOARCH}
version: ${VERSION}
version_schema: none
section: web
maintainer: The Foyer project
homepage: https://github.com/foyer/foyer
license: MIT
description: Accounts, history, autocomplete and presence for apps, over GraphQL and on Redis
recommends:
  - valkey-server | redis-server (>= 5:7)
  - ca-certificates
contents:
  - { src: "dist/foyer-linux-${GOARCH}", dst: /usr/bin/foyer, expand: true }
  - { src: packaging/foyer.service, dst: /usr/lib/systemd/system/foyer.service }
  - { src: packaging/foyer.env, dst: /etc/foyer/foyer.env, type: config|noreplace, file_info: { mode: 0600 } }
  - { src: LICENSE, dst: /usr/share/doc/foyer/copyright }
  - { src: NOTICE, dst: /usr/share/doc/foyer/NOTICE }
  - { src: dist/THIRD_PARTY_LICENSES, dst: /usr/share/doc/foyer/THIRD_PARTY_LICENSES }
scripts:
  postinstall: packaging/postinstall.sh
  preremove: packaging/preremove.sh
