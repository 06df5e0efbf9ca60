import { type AimDefinition, defineAim, type Timer } from '../../../aif/sdk/index.js';
import { AI_NAMES, type AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { Games } from '../../game/loader/open-game.js';
import type { GMp, GMStar, GSp, Scenes } from '../../game/messages/wire.generated.js';
import { ownSnapshot } from '../../game/own-snapshot.js';
import { type ModelParams, servedModel } from '../ai-aim.js';
import { type AiAnswers, findAnswerError, requestedAims, SecondGse } from './second-gse.js';

export interface SecondGseShape {
  inputs: { Scenes: Scenes; GMStar: GMStar; FromBE: GMp; FromPE: GMp; FromRE: GMp };
  outputs: { GSp: GSp };
  params: ModelParams;
}

/** One request to the twin. Its scenes and its answers arrive on different links, in any order. */
interface Pending {
  scenes?: Scenes;
  answers: AiAnswers;
}

/** The oldest request is dropped beyond this many, since its answers never come if an AI AIM is dead. */
const MAX_PENDING = 16;

/**
 * The second GSE sends GSp once every requested AI AIM has answered. If the request times out before that, it first
 * sends a GSp in which the classic methods fill in for the late ones.
 */
export function defineSecondGse(games: Games): AimDefinition<SecondGseShape> {
  return defineAim<SecondGseShape>(async (aim) => {
    // A model that cannot be opened here may be meant for a third party's AI AIMs. If it is not, the built-in ones
    // report the error.
    const model = await servedModel(aim, games).catch(() => undefined);
    let gse = model && new SecondGse(model);
    let pending = new Map<string, Pending>();
    const timers = new Map<string, Timer>();
    const warned = new Set<AiName>();

    /** With no model, the layout comes from the scenes, and may change from one request to the next. */
    function gseFor(scenes: Scenes): SecondGse {
      if (!gse || (!model && JSON.stringify(gse.format.layout) !== JSON.stringify(scenes.layout)))
        gse = new SecondGse({ layout: scenes.layout as Layout });
      return gse;
    }

    /** An answer that has an error counts as missing. */
    function publish(scenes: Scenes, answers: AiAnswers): void {
      const valid = { ...answers };
      for (const name of AI_NAMES) {
        const error = answers[name] && findAnswerError(scenes, answers[name]);
        if (!error) continue;
        delete valid[name];
        if (!warned.has(name))
          aim.log.warn(`the classic method stands in for ${name.toUpperCase()}, in whose answer ${error}`);
        warned.add(name);
      }
      aim.send('GSp', gseFor(scenes).join(scenes, valid));
    }

    function waitFor({ id, timeoutMs }: Scenes): void {
      const onTimeout = (): void => {
        timers.delete(id);
        const { scenes, answers } = pending.get(id) ?? { answers: {} };
        if (scenes) publish(scenes, answers);
      };
      if (!timers.has(id)) timers.set(id, aim.clock.after(timeoutMs, onTimeout));
    }

    function add(id: string, part: Partial<Pending>): void {
      const earlier = pending.get(id);
      const scenes = part.scenes ?? earlier?.scenes;
      const answers = { ...earlier?.answers, ...part.answers };
      if (scenes && requestedAims(gseFor(scenes).format.columns, scenes).every((name) => answers[name])) {
        pending.delete(id);
        timers.get(id)?.cancel();
        timers.delete(id);
        return publish(scenes, answers);
      }
      pending.set(id, { scenes, answers });
      if (pending.size > MAX_PENDING) pending.delete(pending.keys().next().value!);
      if (part.scenes) waitFor(part.scenes);
    }

    aim.shareInputs();
    aim.on('Scenes', (scenes) => add(scenes.id, { scenes }));
    aim.on('GMStar', ({ scenes: { id }, inputs, surprises }) =>
      add(id, { answers: { 'gse-ai': { id, columns: inputs, radii: new Float32Array(0), surprises } } }),
    );
    aim.on('FromBE', (answer) => add(answer.id, { answers: { 'be-ai': answer } }));
    aim.on('FromPE', (answer) => add(answer.id, { answers: { 'pe-ai': answer } }));
    aim.on('FromRE', (answer) => add(answer.id, { answers: { 're-ai': answer } }));
    return {
      start: () => pending.forEach(({ scenes }) => scenes && waitFor(scenes)),
      ...ownSnapshot(
        'gse-p 2',
        () => pending,
        (saved) => (pending = saved),
      ),
    };
  });
}
