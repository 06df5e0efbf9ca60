// Turns the twin's answers into the replies of a batch.
import type { Cell } from '../../game/columns.js';
import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import { Prediction } from '../../twin/prediction.js';
import type { PlayerId, PlayerPrediction, Reply } from '../protocol.generated.js';
import { errorReply, RequestError } from '../protocol.js';
import type { ServedGame } from '../served-game.js';
import type { Answers, Tally } from '../wire.generated.js';
import type { CategoryDictionary } from './category-dictionary.js';

/** Whom a prediction is for, and at what tick, in the server's own terms. */
export interface PredictionTarget {
  player: PlayerId;
  tick: number;
}

/** One request of a batch: its reply, which still lacks the predictions that were asked for, or the text of its refusal. */
export type PendingReply = { reply: Reply; asked: PredictionTarget[] } | { refusal: string };

/** A batch that waits for the twin. It is plain data, so it can go into a snapshot. */
export interface OpenBatch {
  id: string;
  jobs: PendingReply[];
  tally: Tally;
  questions: Scenes[];
}

/** At three bytes a character, it is still within a message's 32 MB. */
const MAX_ANSWERS_LENGTH = 8 * 1024 * 1024;

/** No number in a reply is rounded by more than this, however large it is. */
const MAX_ROUNDING = 1e-7;

/** Leaves out the digits that a network's 32-bit floats add: 0.1, and not 0.10000000149011612. */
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
  const valueOf = (cell: Cell, at: number): PlayerPrediction['state'][string] =>
    typeof cell === 'string'
      ? dictionaries[at]!.originalValue(cell)
      : cell === undefined
        ? null
        : shortenFloat(cell);
  return scenes.players.map((_, scene) => {
    const [place, cells, gap] = [prediction.estimate(scene), prediction.cells(scene), scenes.gaps[scene]!];
    const entries = columns.map(({ name, at }) => [name, valueOf(cells[at], at)] as const);
    return {
      gap,
      method: place?.method ?? null,
      radius: place?.radius === undefined ? null : shortenFloat(place.radius),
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
  const [tally, areTicks] = [{ ...open.tally }, new Uint8Array(open.jobs.length)];
  let [length, next] = [0, 0];
  const refused = (text: string): string => {
    tally.refusals++;
    return text;
  };
  const texts = open.jobs.map((job, at) => {
    if ('refusal' in job) return refused(job.refusal);
    const { reply, asked } = job;
    const own = asked.map(({ player, tick }) => ({ player, tick, ...predictions[next++] }));
    const text = JSON.stringify(own.length > 0 ? { ...reply, predictions: own } : reply);
    if (length + text.length > MAX_ANSWERS_LENGTH)
      return refused(
        errorReply(
          new RequestError('limit', '', 'the reply is too large. Ask for fewer players with "want".'),
          reply,
        ),
      );
    length += text.length;
    tally.predictions += own.length;
    areTicks[at] = Number(reply.type === 'predictions');
    return text;
  });
  return { batch: open.id, texts, areTicks, tickMs: 1000 / game.layout.tickRate, tally };
}
