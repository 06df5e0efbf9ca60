import { Command, Option } from 'commander';
import { InputError } from '../../aif/sdk/index.js';
import {
  printDashboardLink,
  printLog,
  RunError,
  setOption,
  type StartWorkflow,
  withInterrupts,
} from '../../aif/sdk/tools.js';
import type { Games } from '../game/loader/open-game.js';
import type { Invitation } from '../game/messages/wire.generated.js';
import { PracticeModel } from './practice-model.js';

interface Flags {
  offline?: boolean;
  cloud?: boolean;
  lockstep?: boolean;
  set?: Record<string, string>;
  bus: string;
  record?: string;
  ui?: string | true;
}

const [PLAYERS, PEOPLE] = [8, 4];
/** Over a year at 60 Hz. */
const ENDLESS = 2_000_000_000;

const say = (text: string): void => void process.stderr.write(`${text}\n`);

function invite(link: string): void {
  say('\nOpen this link to play. Ctrl-C ends the match.\n');
  process.stdout.write(`${link}\n`);
  say('');
}

async function playOnline(
  start: StartWorkflow,
  games: Games,
  { cloud, lockstep, set = {}, ...flags }: Flags,
): Promise<void> {
  if (set['clock'] === 'stepped' || Number(set['people']) === 0)
    throw new InputError(
      'people play in real time, and need a place. For a match of bots, use "aif run spg-online".',
    );
  const practice =
    set['model'] === undefined ? await PracticeModel.of(set['game'] ?? 'arena', games) : undefined;
  // In lockstep a player may have to host, which a person never does.
  const places = Math.floor(Number(set['players'] ?? PLAYERS)) - (lockstep ? 1 : 0);
  const people = Math.max(1, Math.min(PEOPLE, Number.isNaN(places) ? PEOPLE : places));
  const defaults = {
    people,
    ticks: ENDLESS,
    ...(cloud && { botStreams: 0 }),
    ...(lockstep && { network: 'perfect' }),
  };
  const run = start(lockstep ? 'lockstep' : cloud ? 'spg-cloud' : 'spg-online', {
    ...flags,
    // With a process for each AIM and a browser beside them, a small machine leaves the twin no time.
    place: { '*': 'match', Twin: 'twin', ...(cloud && { 'Virtual-Client': 'video' }) },
    set: { ...defaults, ...(practice?.isTrained && { model: practice.folder }), ...set },
    // The link is printed once, and by itself.
    onLog: (record) => void (record.msg?.startsWith('people may join') || printLog(record)),
    onOutput({ name }, message) {
      if (name !== 'Invitation') return;
      const { url } = message as Invitation;
      invite(set['tokenFile'] === undefined ? url : `${url}#token=THE_TOKEN_IN_YOUR_FILE`);
    },
  });
  const ending = new AbortController();
  const learn = async (model: PracticeModel): Promise<void> => {
    say('The twin is being trained beside the match. Until then it repeats the last input.');
    await model.train(ending.signal);
    await run.swap({ aim: 'Twin', set: { model: model.folder } }, ending.signal);
    say('The twin has its model now, and will have it at once next time.');
  };
  const { error } = await withInterrupts(
    () => {
      ending.abort();
      void run.stop();
    },
    async () => {
      const isStarted = await run.start();
      if (isStarted) printDashboardLink(run.dashboardUrl);
      const learning = isStarted && practice && !practice.isTrained ? learn(practice) : undefined;
      const learned = learning?.catch(
        ({ message }: Error) => ending.signal.aborted || say(`The twin has no model: ${message}`),
      );
      await run.result;
      ending.abort();
      await learned;
      return run.result;
    },
  );
  if (error) throw new (error.isInputError ? InputError : RunError)(error.message);
}

/** `start` comes from the entry point, since SPG itself uses only the runtime's SDK. */
export function playCommand(start: StartWorkflow, games: Games): Command {
  const alone = new Option('--offline', 'all in the page, against bots, with no server');
  return new Command('play')
    .description('start a match, and print a link to play it in a browser')
    .addOption(alone.conflicts(['cloud', 'record', 'ui', 'bus']))
    .option('--cloud', 'as video from a Virtual Client (needs ffmpeg)')
    .addOption(
      new Option('--lockstep', 'as a peer that runs the whole match').conflicts(['offline', 'cloud']),
    )
    .addOption(setOption())
    .option('--bus <bus>', 'auto, nats, inline, or the URL of a running NATS server', 'auto')
    .option('--record <file>', 'write every message to an MCAP trace, which "aif train" learns from')
    .option('--ui [port]', 'serve the dashboard too')
    .action(async ({ offline, ...flags }: Flags) => {
      if (!offline) return playOnline(start, games, flags);
      await (await import('./offline-page.js')).serveOffline(flags.set ?? {}, games, invite);
    });
}
