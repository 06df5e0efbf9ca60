// Turns the twin's answers into the replies of a batch.
import type { Cell } from '../../game/columns.js';
import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import { Prediction } from '../../twin/prediction.js';
import { gapCount } from '../../twin/scenes.js';
import type { PlayerId, PlayerPrediction, Reply } from '../protocol.generated.js';
import { errorReply, RequestError } from '../protocol.js';
import type { ServedGame } from '../served-game.js';
import type { Answers, Tally } from '../wire.generated.js';
import type { CategoryDictionary } from './category-dictionary.js';

/** The player and the tick of a prediction, as the server names them. */
export interface PredictionTarget {
  player: PlayerId;
  tick: number;
}

/**
 * The outcome of one request: a reply that still lacks the predictions `asked` for, or the text of an error
 * reply. `missingCount` is how many of the players asked for have no row at the request's tick.
 */
export type PendingReply =
  { reply: Reply; asked: PredictionTarget[]; missingCount?: number } | { refusal: string };

/** A batch that waits for the twin. It is stored in snapshots, so its keys must not change. */
export interface OpenBatch {
  id: string;
  /** One for each request that was handled, in order. */
  jobs: PendingReply[];
  tally: Tally;
  /** The messages for the twin. Their scenes are in the order of the jobs' targets. */
  questions: Scenes[];
}

/** Even at three bytes a character, this stays within a message's limit of 32 MB. */
const MAX_ANSWERS_LENGTH = 8 * 1024 * 1024;

/** No number in a reply is rounded by more than this, however large it is. */
const MAX_ROUNDING = 1e-7;

/** Drops the digits that come only from a network's 32-bit floats: it gives 0.1 for 0.10000000149011612. */
function shortenFloat(value: number): number {
  if (Number.isInteger(value)) return value;
  const isClose = (short: number): boolean =>
    Math.fround(short) === Math.fround(value) && Math.abs(short - value) <= MAX_ROUNDING;
  const short = Number(value.toPrecision(7));
  if (isClose(short)) return short;
  const longer = Math.abs(value) < 1 ? Number(value.toPrecision(9)) : Math.round(value * 1e8) / 1e8;
  return isClose(longer) ? longer : value;
}

function readPredictions(
  { columns, layout }: ServedGame,
  dictionaries: CategoryDictionary[],
  scenes: Scenes,
  answer: GSp,
): Omit<PlayerPrediction, keyof PredictionTarget>[] {
  const prediction = new Prediction(answer, columns);
  const inputCount = Object.keys(layout.inputs).length;
  const valueOf = (cell: Cell, at: number): PlayerPrediction['state'][string] => {
    if (cell === undefined) return null;
    return typeof cell === 'string' ? dictionaries[at]!.originalValue(cell) : shortenFloat(cell);
  };
  const { gaps } = scenes;
  const gapsPerScene = gapCount(scenes);
  // A gap that a scene repeats is only padding.
  const asked = [...gaps.keys()].filter((at) => at % gapsPerScene === 0 || gaps[at] !== gaps[at - 1]);
  return asked.map((index) => {
    const estimate = prediction.estimate(index);
    const cells = prediction.cells(index);
    const entries = columns.map(({ name, at }) => [name, valueOf(cells[at], at)] as const);
    return {
      gap: gaps[index]!,
      method: estimate?.method ?? null,
      radius: estimate?.radius === undefined ? null : shortenFloat(estimate.radius),
      inputs: Object.fromEntries(entries.slice(0, inputCount)) as PlayerPrediction['inputs'],
      state: Object.fromEntries(entries.slice(inputCount)),
    };
  });
}

export function formatAnswers(
  game: ServedGame,
  dictionaries: CategoryDictionary[],
  open: OpenBatch,
  answers: GSp[],
): Answers {
  const predictions = open.questions.flatMap((scenes, at) =>
    readPredictions(game, dictionaries, scenes, answers[at]!),
  );
  const tally = { ...open.tally };
  const areTicks = new Uint8Array(open.jobs.length);
  const texts: string[] = [];
  let totalLength = 0;
  let nextPrediction = 0;
  for (const [at, job] of open.jobs.entries()) {
    if ('refusal' in job) {
      tally.refusals++;
      texts.push(job.refusal);
      continue;
    }
    const { reply, asked, missingCount = asked.length } = job;
    const first = nextPrediction;
    nextPrediction += asked.length;
    const own = asked.map(({ player, tick }, index) => ({ player, tick, ...predictions[first + index] }));
    const text = JSON.stringify(own.length > 0 ? { ...reply, predictions: own } : reply);
    if (totalLength + text.length > MAX_ANSWERS_LENGTH) {
      const cause = 'the reply is too large. Ask for fewer players with "want".';
      tally.refusals++;
      texts.push(errorReply(new RequestError('limit', '', cause), reply));
      continue;
    }
    totalLength += text.length;
    tally.predictions += missingCount;
    areTicks[at] = Number(reply.type === 'predictions');
    texts.push(text);
  }
  return { batch: open.id, texts, areTicks, tickMs: 1000 / game.layout.tickRate, tally };
}
