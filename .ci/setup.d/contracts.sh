# shellcheck shell=bash
# forge, solc-js and Slither, for B4, C4 and `vulnbench verify`. Source it from the repository's root.

contracts="$PWD/.tools/contracts"
if [ ! -x "$contracts/node_modules/.bin/forge" ] || [ ! -x "$contracts/node_modules/.bin/solcjs" ]; then
    npm install --silent --no-audit --no-fund --prefix "$contracts" @foundry-rs/forge@1.7.1 solc@0.8.34
fi
# Slither pins libraries that vulnbench also uses, so it gets an environment of its own.
if [ ! -x "$contracts/bin/slither" ]; then
    .venv/bin/uv venv --quiet --clear --python .venv/bin/python "$contracts/slither"
    .venv/bin/uv pip install --quiet --python "$contracts/slither/bin/python" slither-analyzer==0.11.6
    mkdir -p "$contracts/bin"
    ln -sf ../slither/bin/slither "$contracts/bin/slither"
fi
export PATH="$contracts/bin:$contracts/node_modules/.bin:$PATH"
unset contracts
