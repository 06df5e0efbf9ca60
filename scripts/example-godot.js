// Runs examples/godot-bumper-cars: records bots, trains the twin, and plays other matches that lose packets.
import { spawn } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { formatScores, score } from '../examples/godot-bumper-cars/report.js';
import { fetchGodot, findGodot, HOW_TO_GET_GODOT } from './fetch-godot.js';
import { prepareProject } from './godot-project.js';
import { ROOT } from './shell.js';

const USAGE = 'Usage: npm run example:godot -- [--short] [--wait] [--json]';
const AIF = join(ROOT, 'dist/bin/aif.js');
/** Training counts samples and not minutes, so a busy machine trains the same model. */
const SIZES = {
  full: { record: { MATCHES: 8, TICKS: 1800 }, samples: 150_000, play: { MATCHES: 2, TICKS: 900 } },
  short: { record: { MATCHES: 4, TICKS: 600 }, samples: 15_000, play: { MATCHES: 2, TICKS: 240 } },
};
/** Godot then runs its ticks as fast as it can. */
const UNPACED = ['--fixed-fps', '60'];
const KILL_AFTER_MS = 5000;

const children = new Set();
const stopping = new AbortController();
const say = (text) => process.stderr.write(`${text}\n`);

/** `ended` resolves to the standard output, and rejects if the program fails. */
function start(name, command, args, options) {
  stopping.signal.throwIfAborted();
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const text = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (chunk) => (text[stream] += chunk));
  const ended = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (status, signal) => {
      if (status === 0) resolve(text.stdout);
      else reject(new Error(`${name} ended with ${signal ?? `status ${status}`}.\n${text.stderr}`));
    });
  });
  const started = { child, text, ended, closed: ended.catch(() => undefined) };
  children.add(started);
  return started;
}

async function stopChildren() {
  const signalAll = (signal) => children.forEach(({ child }) => child.kill(signal));
  signalAll('SIGTERM');
  const timer = setTimeout(signalAll, KILL_AFTER_MS, 'SIGKILL');
  await Promise.all([...children].map(({ closed }) => closed));
  clearTimeout(timer);
}

function addressOf({ child, text, ended }) {
  return new Promise((resolve, reject) => {
    child.stderr.on('data', () => {
      const address = /listening on (ws:\/\/[\d.:]+)\D/.exec(text.stderr)?.[1];
      if (address) resolve(address);
    });
    ended.then(() => reject(new Error(`The sidecar did not start.\n${text.stderr}`)), reject);
  });
}

function gameIn(folder, godot) {
  cpSync(join(ROOT, 'examples/godot-bumper-cars'), folder, { recursive: true });
  const { version, args, env } = prepareProject(godot, folder);
  async function run(settings, more) {
    const options = { env: { ...process.env, SIDECAR: undefined, ...env, ...settings } };
    const { child, text, ended } = start('Godot', godot, [...args, ...more], options);
    // Godot goes on after an error in a script, and the game might then never quit.
    child.stderr.on('data', () => text.stderr.includes('SCRIPT ERROR') && child.kill());
    const output = await ended;
    for (const [warning] of text.stderr.matchAll(/aif: .*/g)) say(warning);
    return output;
  }
  return { version, run };
}

async function runExample(godot, folder, { short, wait, json }) {
  const { record, samples, play } = SIZES[short ? 'short' : 'full'];
  const game = gameIn(join(folder, 'game'), godot);
  const options = { cwd: folder, env: { ...process.env, AIF_HOME: join(folder, 'aif') } };
  const aif = (...args) => start(`aif ${args[0]}`, process.execPath, [AIF, ...args], options);

  say(`1/3 Recording ${record.MATCHES} matches of bots in Godot ${game.version}`);
  await game.run({ ...record, SEED: 1, RECORD: 'res://play' }, UNPACED);

  say(`2/3 Training the twin on ${samples.toLocaleString('en')} samples`);
  await aif('train', 'game/play', '--model', 'model', '--samples', String(samples), '--no-detector').ended;

  say(`3/3 Playing ${play.MATCHES} other matches with bursts of lost packets, through the sidecar`);
  const sidecar = aif('run', 'spg-sidecar', '--bus', 'inline', '--set', 'model=model', '--set', 'port=0');
  const settings = { ...play, SEED: 1001, SIDECAR: await addressOf(sidecar), WAIT: Number(wait) };
  const output = await game.run(settings, wait ? UNPACED : []);
  if (sidecar.child.exitCode !== null || sidecar.child.signalCode !== null) await sidecar.ended;

  const scores = score([...output.matchAll(/^lost (.*)/gm)].map(([, line]) => JSON.parse(line)));
  if (json) console.log(JSON.stringify({ godot: game.version, players: 'bots', scores }));
  else console.log(`\n${formatScores(scores)}`);
  if (scores.at(-1).sidecarShare < 0.9)
    say('The sidecar was often late, as on a busy machine. With "-- --wait", the game waits for it.');
}

function readOptions() {
  const flag = { type: 'boolean', default: false };
  try {
    return parseArgs({ options: { short: flag, wait: flag, json: flag } }).values;
  } catch (error) {
    say(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const options = readOptions();
const godot = findGodot() ?? (fetchGodot() && findGodot());
if (!godot) {
  say(`No Godot could be had. ${HOW_TO_GET_GODOT}`);
  process.exit(1);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    process.exitCode = 128 + constants.signals[signal];
    stopping.abort();
    void stopChildren();
  });
}
const folder = mkdtempSync(join(tmpdir(), 'aif-godot-'));
try {
  await runExample(godot, folder, options);
} catch (error) {
  if (!stopping.signal.aborted) say(error.message);
  process.exitCode ??= 1;
} finally {
  await stopChildren();
  rmSync(folder, { recursive: true, force: true });
}
