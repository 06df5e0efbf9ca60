// Turns the twin's answers into the replies of a batch.
import type { Scenes } from '../../game/messages/wire.generated.js';
import { gapCount } from '../../twin/scenes.js';
import type { PlayerId, Reply } from '../protocol.generated.js';
import { errorReply, RequestError } from '../protocol.js';
import type { Answers, Tally } from '../wire.generated.js';
import type { TwinAnswer } from './twin-answer.js';

/**
 * The player and the tick of a prediction, as the server names them. With neither `fields` nor `inPaths`, it is the
 * next one in the batch's questions.
 */
export interface PredictionTarget {
  player: PlayerId;
  tick: number;
  /** The rest of its JSON, if an earlier batch has got that from the twin. */
  fields?: string;
  /** Its index among the gaps of the batch's paths. */
  inPaths?: number;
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
  /** The questions from this one on hold paths. By default, none does. */
  firstPathQuestion?: number;
}

/** Even at three bytes a character, this stays within a message's limit of 32 MB. */
const MAX_ANSWERS_LENGTH = 8 * 1024 * 1024;

const NO_PREDICTIONS = '"predictions":[]';

/** The answer that holds one of the gaps of several answers, and that gap's index in it. */
export function locateGap(answers: TwinAnswer[], index: number): { message: TwinAnswer; first: number } {
  let at = 0;
  while (index >= answers[at]!.gaps.length) index -= answers[at++]!.gaps.length;
  return { message: answers[at]!, first: index };
}

/** The predictions of some questions in turn. A gap that a scene repeats is only padding. */
function* fieldsInOrder(questions: Scenes[], answers: TwinAnswer[]): Generator<string, undefined> {
  for (const [question, scenes] of questions.entries()) {
    const { gaps } = scenes;
    const gapsPerScene = gapCount(scenes);
    for (let at = 0; at < gaps.length; at++)
      if (at % gapsPerScene === 0 || gaps[at] !== gaps[at - 1]) yield answers[question]!.fieldsAt(at);
  }
}

/** A quote in a string is escaped, so the text that is replaced can only be the field itself. */
function replyText(reply: Reply, predictions: string[]): string {
  const text = JSON.stringify(reply);
  if (predictions.length === 0) return text;
  const end = text.indexOf(NO_PREDICTIONS) + NO_PREDICTIONS.length - 1;
  return text.slice(0, end) + predictions.join(',') + text.slice(end);
}

export function formatAnswers(open: OpenBatch, answers: TwinAnswer[], tickMs: number): Answers {
  const { questions, firstPathQuestion = questions.length } = open;
  const inOrder = fieldsInOrder(questions.slice(0, firstPathQuestion), answers);
  const pathAnswers = answers.slice(firstPathQuestion);
  const predictionText = ({ player, tick, fields, inPaths }: PredictionTarget): string => {
    const inPath = inPaths === undefined ? undefined : locateGap(pathAnswers, inPaths);
    fields ??= inPath ? inPath.message.fieldsAt(inPath.first) : inOrder.next().value;
    return `{"player":${JSON.stringify(player)},"tick":${tick},${fields}}`;
  };
  const tally = { ...open.tally };
  const areTicks = new Uint8Array(open.jobs.length);
  const texts: string[] = [];
  let totalLength = 0;
  for (const [at, job] of open.jobs.entries()) {
    if ('refusal' in job) {
      tally.refusals++;
      texts.push(job.refusal);
      continue;
    }
    const { reply, asked, missingCount = asked.length } = job;
    const text = replyText(reply, asked.map(predictionText));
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
  return { batch: open.id, texts, areTicks, tickMs, tally };
}
