import { spawnSync } from 'node:child_process';
import { pythonExecutable } from '../../aif/execution/stdio/start-program.js';
import { findFfmpeg } from '../../spg/server/video/find-ffmpeg.js';

const HAS_PYTHON = spawnSync(pythonExecutable(), ['--version']).status === 0;
export const describeWithPython = (name, body) =>
  HAS_PYTHON ? describe(name, body) : describe.skip(`${name} (skipped: there is no Python)`, body);

/** A Python AIM. Each key of `handlers` is an event, and its value is a line of code that sees it as `e`. */
export function python(handlers = {}) {
  const all = { hello: 'say("hello", protocol=1)', ...handlers };
  return `import base64, json, os, signal, subprocess, sys, time
def say(action, **fields): print(json.dumps({"action": action, **fields}))
def ask(action, **fields): say(action, **fields); return json.loads(sys.stdin.readline())["reply"]
def send(message, **more): say("send", port="Out", message=message, **more)
count = 0
for line in sys.stdin:
    e = json.loads(line)
${Object.entries(all)
  .map(([event, code]) => `    if e["event"] == "${event}":\n        ${code.replaceAll('\n', '\n        ')}`)
  .join('\n')}
    say("done", id=e["id"])
`;
}

export const describeWithFfmpeg = (name, body) =>
  findFfmpeg() ? describe(name, body) : describe.skip(`${name} (skipped: there is no ffmpeg)`, body);
