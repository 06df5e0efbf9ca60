// Turns the twin's answers into the replies of a batch.
import type { GSp, Scenes } from '../messages/wire.generated.js';
import type { Cell } from '../twin/columns.js';
import { Prediction } from '../twin/prediction.js';
import type { PlayerPrediction, Reply } from './protocol.generated.js';
import { errorReply, Refusal } from './protocol.js';
import type { ServedGame } from './served-game.js';
import type { Spellings } from './spellings.js';
import type { Answers, Tally } from './wire.generated.js';

/** One request of a batch: its reply, which still lacks so many predictions, or the text of its refusal. */
export type Job = { reply: Reply; queries: number } | { refusal: string };

/** A batch that waits for the twin. It is plain data, so it can go into a snapshot. */
export interface OpenBatch {
  id: string;
  jobs: Job[];
  tally: Tally;
  questions: Scenes[];
}

/** At three bytes a character, it is still within a message's 32 MB. */
const MAX_ANSWERS_LENGTH = 8 * 1024 * 1024;

/** The shortest of the usual spellings that gives the same float: 0.1, and not 0.10000000149011612. */
function tidy(value: number): number {
  const single = Math.fround(value);
  if (Number.isInteger(single)) return single;
  const short = Number(single.toPrecision(7));
  return Math.fround(short) === single ? short : Number(single.toPrecision(9));
}

function describe(
  { columns, layout }: ServedGame,
  spellings: Spellings[],
  scenes: Scenes,
  answer: GSp,
): PlayerPrediction[] {
  const prediction = new Prediction(answer, columns);
  const inputCount = Object.keys(layout.inputs).length;
  const valueOf = (cell: Cell, at: number): PlayerPrediction['state'][string] =>
    typeof cell === 'string' ? spellings[at]!.spell(cell) : cell === undefined ? null : tidy(cell);
  return scenes.players.map((player, scene) => {
    const [place, cells, gap] = [prediction.place(scene), prediction.cells(scene), scenes.gaps[scene]!];
    const entries = columns.map(({ name, at }) => [name, valueOf(cells[at], at)] as const);
    return {
      player,
      tick: scenes.ticks[scene]! + gap,
      gap,
      method: place?.method ?? null,
      radius: place?.radius === undefined ? null : tidy(place.radius),
      inputs: Object.fromEntries(entries.slice(0, inputCount)) as PlayerPrediction['inputs'],
      state: Object.fromEntries(entries.slice(inputCount)),
    };
  });
}

export function printAnswers(
  game: ServedGame,
  spellings: Spellings[],
  open: OpenBatch,
  answers: GSp[],
): Answers {
  const predictions = open.questions.flatMap((scenes, at) => describe(game, spellings, scenes, answers[at]!));
  const [tally, areTicks] = [{ ...open.tally }, new Uint8Array(open.jobs.length)];
  let [length, next] = [0, 0];
  const refused = (text: string): string => {
    tally.refusals++;
    return text;
  };
  const texts = open.jobs.map((job, at) => {
    if ('refusal' in job) return refused(job.refusal);
    const { reply, queries } = job;
    const text = JSON.stringify(
      queries > 0 ? { ...reply, predictions: predictions.slice(next, (next += queries)) } : reply,
    );
    if (length + text.length > MAX_ANSWERS_LENGTH)
      return refused(
        errorReply(
          new Refusal('limit', '', 'the reply is too large. Ask for fewer players with "want".'),
          reply,
        ),
      );
    length += text.length;
    tally.predictions += queries;
    areTicks[at] = Number(reply.type === 'predictions');
    return text;
  });
  return { batch: open.id, texts, areTicks, tickMs: 1000 / game.layout.tickRate, tally };
}
