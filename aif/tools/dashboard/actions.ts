// The dashboard's POST endpoints: pause, resume and swap.
import type { Operations } from '../../control/operations.js';
import { describeSettings } from '../../control/swap/replacements.js';
import { parseDocument } from '../../platform/json/parse.js';
import type { PauseRequest, SwapRequest } from './protocol.js';

/** Carries out a request, and returns a message for the user. `signal` is aborted if the client disconnects. */
type Action = (run: Operations, body: Uint8Array, signal: AbortSignal) => Promise<string>;

const NAME_SCHEMA = { type: 'string', minLength: 1 };
const PAUSE_SCHEMA = { type: 'object', additionalProperties: false, properties: { aim: NAME_SCHEMA } };
const SWAP_SCHEMA = {
  ...PAUSE_SCHEMA,
  properties: {
    aim: NAME_SCHEMA,
    implementation: NAME_SCHEMA,
    set: { type: 'object', additionalProperties: { type: 'string' } },
    isFresh: { type: 'boolean' },
  },
};

const pause: Action = async (run, body) => {
  const { aim } = parseDocument<PauseRequest>('the request', body, PAUSE_SCHEMA);
  await (aim === undefined ? run.pause() : run.pauseAim(aim));
  return `Paused ${aim ?? 'the workflow'}.`;
};

const resume: Action = async (run, body) => {
  const { aim } = parseDocument<PauseRequest>('the request', body, PAUSE_SCHEMA);
  await (aim === undefined ? run.resume() : run.resumeAim(aim));
  return `Resumed ${aim ?? 'the workflow'}.`;
};

const swap: Action = async (run, body, signal) => {
  const replacement = parseDocument<SwapRequest>('the request', body, SWAP_SCHEMA);
  const { aims, heldMs } = await run.swap(replacement, signal);
  return [
    ...aims.map(({ name, implementation }) => `${name} now runs ${implementation}.`),
    ...describeSettings(replacement),
    `Messages waited for ${Math.ceil(heldMs)} ms.`,
  ].join('\n');
};

/** The actions, by the path of their URL. */
export const ACTIONS = new Map([
  ['/api/pause', pause],
  ['/api/resume', resume],
  ['/api/swap', swap],
]);
