# shellcheck shell=bash
# PostgreSQL, Redis and Compose, for tests/deployment. The tests start the two servers themselves.

apt_install pg_ctlcluster postgresql
apt_install redis-server redis-server
if [ ! -x .tools/compose/bin/docker-compose ]; then
    micromamba create --quiet --yes --prefix "$PWD/.tools/compose" -c conda-forge docker-compose
fi
PATH="$(printf '%s:' /usr/lib/postgresql/*/bin)$PWD/.tools/compose/bin:$PATH"
