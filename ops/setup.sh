#!/bin/sh
# Makes .venv with corpusmill and a Redis server. With `dev`, adds what the tests need.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/bin:$PATH"

has() { command -v "$1" >/dev/null 2>&1; }
install() { .venv/bin/pip install --quiet --constraint ops/constraints.txt "$@"; }

# Puts a package into .venv/PACKAGE: conda_package PACKAGE [OPTION]
conda_package() {
    for conda in micromamba mamba conda; do
        if has $conda; then
            $conda create --quiet --yes --prefix "$PWD/.venv/$1" --override-channels -c conda-forge "$@"
            return
        fi
    done
    return 1
}

# from_conda PACKAGE PROGRAM
from_conda() { conda_package "$1" && ln -sf "$PWD/.venv/$1/bin/$2" ".venv/bin/$2"; }

english_parser() {
    package=spacy-model-en_core_web_sm
    python -c 'import importlib.metadata as m; m.version("en_core_web_sm")' 2>/dev/null ||
        { conda_package $package --no-deps &&
            find .venv/$package -maxdepth 4 -type d -name 'en_core_web_sm*' -prune \
                -exec cp -R {} "$(python -c 'import site; print(site.getsitepackages()[0])')" \; ; } ||
        python -m spacy download en_core_web_sm
}

redis_from_debian() {
    has apt-get || return 1
    if [ "$(id -u)" = 0 ]; then root=; else root="sudo -n"; fi
    # This package has the server's binary, and starts no service.
    $root apt-get update -qq && $root apt-get install -qq -y redis-tools >/dev/null &&
        ln -sf "$(command -v redis-check-rdb)" .venv/bin/redis-server
}

echo "Installing into .venv. The first time, this takes a few minutes."
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv

# On Linux, the usual torch brings gigabytes of CUDA libraries.
if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! .venv/bin/pip show --quiet torch 2>/dev/null; then
    torch="$(grep '^torch==' ops/constraints.txt)+cpu"
    install --no-deps "$torch" 2>/dev/null ||
        install --no-deps --index-url https://download.pytorch.org/whl/cpu "$torch" ||
        echo "There is no CPU build of torch at hand, so the larger one will be installed." >&2
fi
install --editable ".${1:+[$1]}"

has redis-server || has valkey-server || redis_from_debian || from_conda redis-server redis-server ||
    { has brew && brew install redis; } ||
    { echo "Cannot install Redis. Put redis-server on PATH, then run this again." >&2; exit 1; }

if python -c 'import importlib.metadata as m; m.version("spacy")' 2>/dev/null; then
    english_parser
fi
if [ "${1:-}" = dev ]; then
    has weed || from_conda seaweedfs weed || echo "Without SeaweedFS, the S3 test is skipped." >&2
fi
