import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { dirname, join } from 'node:path';
import { packagePath } from '../../aif/sdk/servers.js';
import { aifHome, openResource, RunError } from '../../aif/sdk/tools.js';
import type { Games } from '../game/loader/open-game.js';

const [PLAYERS, TICKS, SAMPLES] = [32, 2500, 250_000];

/** Runs our own command with whatever time the match leaves. It must complete: Ctrl-C makes both end early, and well. */
async function inBackground(args: string[], home: string, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const child = spawn(process.execPath, [packagePath('dist/bin/aif.js'), ...args, '--json'], {
    env: { ...process.env, AIF_HOME: home },
    stdio: ['ignore', 'pipe', 'ignore'],
    signal,
    killSignal: 'SIGKILL',
  });
  if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
  let printed = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (printed += text));
  await new Promise((resolve) => child.on('error', () => {}).on('close', resolve));
  const { status = 'ended', error } = JSON.parse(printed || '{}') as { status?: string; error?: string };
  if (status !== 'completed') throw new RunError(error ?? `aif ${args[0]} was ${status} before its time`);
}

/**
 * The twin that `aif play` gives a game when the user has none. It is trained once, on made-up hands: one that has
 * learned a game's bots is worse for a person than repeating their last input.
 */
export class PracticeModel {
  private constructor(
    private readonly game: string,
    readonly folder: string,
  ) {}

  /** Undefined for a game that cannot be found, which the run then explains. */
  static async of(game: string, games: Games, home = aifHome()): Promise<PracticeModel | undefined> {
    const name = Object.hasOwn(games, game)
      ? game
      : (await openResource(game).catch(() => undefined))?.hash.slice(0, 16);
    return name === undefined ? undefined : new PracticeModel(game, join(home, 'play', name));
  }

  get isTrained(): boolean {
    return existsSync(this.folder);
  }

  /** The folder appears whole, or not at all. */
  async train(
    signal: AbortSignal,
    { players = PLAYERS, ticks = TICKS, samples = SAMPLES } = {},
  ): Promise<void> {
    await mkdir(dirname(this.folder), { recursive: true });
    const scratch = await mkdtemp(`${this.folder}-`);
    const [inputs = '', trace = '', model = ''] = ['hands', 'trace.mcap', 'model'].map((name) =>
      join(scratch, name),
    );
    try {
      await (
        await import('../evaluation/bots/synthetic-input.js')
      ).writeSyntheticInput(inputs, players, ticks);
      const settings = Object.entries({ game: this.game, inputs, players, ticks, clock: 'stepped' });
      const flags = settings.flatMap((setting) => ['--set', setting.join('=')]);
      await inBackground(['run', 'offline', '--record', trace, ...flags], scratch, signal);
      const effort = ['--samples', String(samples), '--no-detector'];
      await inBackground(['train', trace, '--model', model, ...effort], scratch, signal);
      // Another match may have been quicker.
      if (!this.isTrained) await rename(model, this.folder);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}
