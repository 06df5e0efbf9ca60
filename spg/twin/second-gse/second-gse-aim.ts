import { type AimDefinition, defineAim, type Timer } from '../../../aif/sdk/index.js';
import { AI_NAMES, type AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { Games } from '../../game/loader/open-game.js';
import type { GMp, GMStar, GSp, Scenes } from '../../game/messages/wire.generated.js';
import { ownSnapshot } from '../../game/own-snapshot.js';
import { type ModelParams, servedModel } from '../ai-aim.js';
import { type Answers, findAnswerError, requestedAims, SecondGse } from './second-gse.js';

export interface Shape {
  inputs: { Scenes: Scenes; GMStar: GMStar; FromBE: GMp; FromPE: GMp; FromRE: GMp };
  outputs: { GSp: GSp };
  params: ModelParams;
}

/** One question. Its parts come on different links, in any order. An answer with a fault is as good as none. */
interface Pending {
  scenes?: Scenes;
  answers: Answers;
}

/** A question whose answers never all come, as when an AI AIM is dead, is forgotten after this many more. */
const MAX_PENDING = 16;

/** It sends GSp when all that were asked have answered. If that takes too long, it first sends one without the rest. */
export function defineSecondGse(games: Games): AimDefinition<Shape> {
  return defineAim<Shape>(async (aim) => {
    // A model that our AI AIMs cannot use may be meant for someone else's. If not, they say what is wrong with it.
    const model = await servedModel(aim, games).catch(() => undefined);
    let gse = model && new SecondGse(model);
    let pending = new Map<string, Pending>();
    const timers = new Map<string, Timer>();
    const warned = new Set<AiName>();

    function gseFor(scenes: Scenes): SecondGse {
      const isOther = !gse || (!model && JSON.stringify(gse.format.layout) !== JSON.stringify(scenes.layout));
      return (gse = isOther ? new SecondGse({ layout: scenes.layout as Layout }) : gse!);
    }

    function publish(scenes: Scenes, answers: Answers): void {
      const sound = { ...answers };
      for (const name of AI_NAMES) {
        const fault = answers[name] && findAnswerError(scenes, answers[name]);
        if (!fault) continue;
        delete sound[name];
        if (!warned.has(name))
          aim.log.warn(`the classic method stands in for ${name.toUpperCase()}, in whose answer ${fault}`);
        warned.add(name);
      }
      aim.send('GSp', gseFor(scenes).join(scenes, sound));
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
      const [scenes, answers] = [part.scenes ?? earlier?.scenes, { ...earlier?.answers, ...part.answers }];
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
