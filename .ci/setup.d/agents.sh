# shellcheck shell=bash
# Claude Code, Codex CLI and opencode, for tests that run them in the sandbox against a stand-in.
# None goes on PATH, and none of their install scripts runs. Source it from the repository's root.

agents="$PWD/.tools/agents"
if [ ! -x "$agents/bin/opencode" ]; then
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$agents" \
        @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5
    cpu=$(node --print process.arch)
    mkdir -p "$agents/bin"
    ln -sf "../node_modules/@anthropic-ai/claude-code-linux-$cpu/claude" "$agents/bin/claude"
    ln -sf ../node_modules/@openai/codex/bin/codex.js "$agents/bin/codex"
    ln -sf "../node_modules/opencode-linux-$cpu/bin/opencode" "$agents/bin/opencode"
fi
unset agents cpu
