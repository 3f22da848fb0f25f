# shellcheck shell=bash
# Wapiti, for dast_engine=wapiti. It needs Python 3.12, so it gets an environment of its own.

wapiti="$PWD/.tools/wapiti"
if [ ! -x "$wapiti/path/wapiti" ]; then
    micromamba create --quiet --yes --prefix "$wapiti/env" -c conda-forge python=3.12
    .venv/bin/uv pip install --quiet --compile-bytecode --python "$wapiti/env/bin/python" wapiti3==3.3.2
    mkdir -p "$wapiti/path"
    ln -sf ../env/bin/wapiti "$wapiti/path/wapiti"
fi
export PATH="$wapiti/path:$PATH"
unset wapiti
