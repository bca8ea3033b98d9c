#!/bin/sh
set -e
getent passwd foyer >/dev/null || useradd --system --user-group --home-dir /var/lib/foyer --shell /usr/sbin/nologin foyer
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart foyer
fi
