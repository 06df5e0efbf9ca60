import { Command } from 'commander';
import { openResource, printable, printJson } from '../../aif/sdk/tools.js';
import { type Games, openGame } from '../game/loader/open-game.js';
import { SYNC_DEFAULTS, type SyncFault, syncTest } from '../sync/lockstep/sync-test.js';
import { gameAccess } from './game-access.js';
import { wholeNumber } from './whole-number.js';

type Flags = typeof SYNC_DEFAULTS & { map?: string; inputs?: string; json?: boolean };

function describeCulprit(engine: SyncFault['engine']): string {
  if (engine === undefined) return 'initialState';
  return engine === 'bots' ? 'a bot' : `the ${engine} engine`;
}

function describeFault({ kind, tick, engine, field, found, expected }: SyncFault): string {
  const culprit = describeCulprit(engine);
  const place = `${tick < 0 ? '' : `at tick ${tick}, `}${culprit}`;
  return {
    mutates: `${place} changed the frame that it was given: ${field} was ${expected}, and is now ${found}. Change a copy, made with slice().`,
    differs: `${place} gave two results: ${field} was ${expected}, and then ${found}. Keep all state in the frame, and use noise() in place of Math.random and the clock.`,
    reads: `${place} needs more than "reads" lists: ${field} was ${expected}, and with only those it is ${found}. List every input, column and table that it reads.`,
    reach: `${place} reaches further than "reach" says: ${field} was ${expected}, and after a partial rollback it is ${found}. Raise its reach, or declare none.`,
  }[kind];
}

async function run(games: Games, game: string, { map, inputs, json, ...numbers }: Flags): Promise<void> {
  const { players, seed, rollback } = numbers;
  const opened = await openGame(
    { params: { game, players, seed }, access: await gameAccess(games, game, map) },
    games,
    { smokeTest: false },
  );
  const { recordedPlayers } = await import('../evaluation/bots/recorded-players.js');
  const people =
    inputs === undefined
      ? undefined
      : await recordedPlayers(await openResource(inputs), opened.layout, players, seed);
  const result = syncTest(opened, { ...numbers, map: opened.options.map, inputs: people });
  const { ticks, hash, fault, inexact } = result;
  if (inexact.length > 0) {
    const names = inexact.map((name) => `Math.${name}`).join(', ');
    process.stderr.write(
      `warning: ${game} calls ${names}, which JavaScript engines may round differently. Peers in different browsers may then desync.\n`,
    );
  }
  const outcome = fault
    ? describeFault(fault)
    : `in sync. ${ticks} ticks, each rolled back ${rollback}, gave the hash ${hash}.`;
  if (json) printJson({ game, passed: !fault, ...result });
  else process.stdout.write(`${printable(`${game}: ${outcome}`)}\n`);
  if (fault) process.exitCode = 1;
}

export function syncTestCommand(games: Games): Command {
  const { players, ticks, seed, rollback } = SYNC_DEFAULTS;
  return new Command('synctest')
    .description('check that a game is deterministic: roll back at every tick, play again, and compare')
    .argument('<game>', 'a built-in game, or the file or folder of your own')
    .option('--players <n>', 'how many play', wholeNumber(1, 1000), players)
    .option('--ticks <n>', 'how long they play', wholeNumber(1, 2_000_000_000), ticks)
    .option('--rollback <n>', 'how many ticks it goes back each time', wholeNumber(1, 600), rollback)
    .option('--seed <n>', "the match's seed", wholeNumber(0, 2 ** 32 - 1), seed)
    .option('--map <file>', 'a map for the game')
    .option('--inputs <recording>', 'people who drive the players, in place of bots')
    .option('--json', 'print the result as JSON')
    .action((game: string, flags: Flags) => run(games, game, flags));
}
