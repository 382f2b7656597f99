#!/bin/sh
# Installs three browsers, their drivers, PostgreSQL, Caddy and docker-compose for the tests, where they are missing.
set -eu

apt_install() {
    if ! command -v apt-get >/dev/null; then
        echo "Please install $1, and put its programs on the PATH." >&2
        exit 1
    fi
    if [ "$(id -u)" = 0 ]; then as_root=""; else as_root="sudo"; fi
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

if ! command -v chromium >/dev/null; then
    # Ubuntu's package is a snap, which Playwright cannot drive.
    if grep -qs '^ID=debian' /etc/os-release; then
        apt_install chromium fonts-liberation fonts-dejavu-core
    else
        .venv/bin/playwright install --with-deps chromium
    fi
fi

command -v firefox-esr >/dev/null || command -v firefox >/dev/null || apt_install firefox-esr
command -v WebKitWebDriver >/dev/null || apt_install webkit2gtk-driver
command -v Xvfb >/dev/null || apt_install xvfb

# Debian has no geckodriver. Without micromamba, Selenium downloads one when the test runs.
if ! command -v geckodriver >/dev/null && [ ! -x .venv/bin/geckodriver ] && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/.venv/geckodriver" --channel conda-forge geckodriver
    ln -s ../geckodriver/bin/geckodriver .venv/bin/geckodriver
fi

if ! command -v initdb >/dev/null && ! ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then
    apt_install postgresql
fi

for program in caddy docker-compose; do
    command -v $program >/dev/null || apt_install $program
done
