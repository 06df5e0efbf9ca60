// The server still sees one engine, so the wind takes part in every tick and rollback, at the cost of one more message
// hop. To run earlier in the tick, wrap BE or PE instead of RE.
import { defineAim } from 'aif-runtime/sdk';
import { applyChanges, type Changes, type Frame } from 'aif-runtime/spg';
import { blow } from './wind.js';

interface Shape {
  inputs: { GM: Frame; Earlier: Changes };
  outputs: { GMPrime: Changes };
  params: { seed: number; gust: number };
}

export default defineAim<Shape>((aim) => {
  // The GSE has one request in flight. That request and RE's answer to it come on two links, so either may be first.
  let latest: Partial<Shape['inputs']> = {};

  const receive = (message: typeof latest): void => {
    latest = { ...latest, ...message };
    const { GM: frame, Earlier: earlier } = latest;
    if (!frame || earlier?.tick !== frame.tick || earlier.revision !== frame.revision) return;
    const balls = blow(applyChanges(frame, earlier), aim.params.seed, aim.params.gust);
    const others = earlier.objects.filter(({ name }) => name !== balls.name);
    aim.send('GMPrime', { ...earlier, objects: [...others, balls] });
    latest = {};
  };
  aim.on('GM', (GM) => receive({ GM }));
  aim.on('Earlier', (Earlier) => receive({ Earlier }));
  return { snapshot: () => latest, restore: (saved: typeof latest) => void (latest = saved) };
});
