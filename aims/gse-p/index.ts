import { defineAim } from '../../aif/sdk/index.js';
import type { Changes, Frame, GMStar } from '../../spg/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/own-snapshot.js';
import { PredictedStateEngine } from '../../spg/twin/predicted-state.js';

interface Shape {
  inputs: { GMStar: GMStar; FromBE: Changes; FromPE: Changes; FromRE: Changes };
  outputs: { GSp: Frame };
}

export default defineAim<Shape>((aim) => {
  let engine = new PredictedStateEngine();
  const publish = (frame: Frame | undefined): void => frame && aim.send('GSp', frame);
  aim.on('GMStar', (star) => publish(engine.add(star, { star })));
  aim.on('FromBE', (behaviour) => publish(engine.add(behaviour, { behaviour })));
  aim.on('FromPE', (physics) => publish(engine.add(physics, { physics })));
  aim.on('FromRE', (rules) => publish(engine.add(rules, { rules })));
  return ownSnapshot(
    'gse-p 1',
    () => engine.pending,
    (pending) => (engine = new PredictedStateEngine(pending)),
  );
});
