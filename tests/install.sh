# shellcheck shell=bash
# Installs tools for the tests, the benchmarks and CI. To be sourced in the root of the checkout.

# Each argument is PROGRAM:PACKAGE. Installs the Debian packages of the programs that are missing.
need() {
    local missing=() pair as_root=()
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Please install: ${missing[*]}" >&2
        return 1
    fi
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Installs the requirement files into a virtual environment in the target folder, and puts it on the PATH.
python_packages() {
    local venv="${CARGO_TARGET_DIR:-$PWD/target}/python" file
    if [ ! -x "$venv/bin/pip" ]; then
        python3 -c 'import ensurepip' 2>/dev/null || need ensurepip:python3-venv
        python3 -m venv "$venv"
    fi
    for file in "$@"; do
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$file"
    done
    PATH="$venv/bin:$PATH"
}
