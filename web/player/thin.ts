// The Thin Client. It has none of the game's code: it sends input, and shows the video that comes back.
import { quantile } from '../../netcode/quantile.js';
import { InputSender } from '../../spg/client/input-sender.js';
import { allTechniques } from '../../spg/client/techniques.js';
import type { MatchAdmission } from '../../spg/server/packets/server-packets.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { GatewaySocket } from './gateway-socket.js';
import { showFigures, showSwitches } from './panel.js';
import { canvas } from './screen.js';
import { Vp8Decoder } from './vp8-decoder.js';

const KEPT_TICKS = 600;

export async function playThin(token: string, name: string): Promise<void> {
  if (!('VideoDecoder' in window))
    throw new Error('This page has no WebCodecs. A browser gives them only to localhost, and over HTTPS.');
  const settings = { ...allTechniques(), ghosts: false };
  const pen = canvas.getContext('2d', { alpha: false })!;
  const now: { uplink?: InputSender; controllers?: Controllers; shownTick: number } = { shownTick: 0 };
  /** When each tick's input was read, until a picture has shown it. */
  const readAtMs = new Map<number, number>();
  const delaysMs: number[] = [];
  const decoder = new Vp8Decoder((frame, tick) => {
    if (canvas.width !== frame.displayWidth || canvas.height !== frame.displayHeight)
      Object.assign(canvas, { width: frame.displayWidth, height: frame.displayHeight });
    pen.drawImage(frame, 0, 0);
    now.shownTick = tick;
    const shown = [...readAtMs].filter(([read]) => read <= tick);
    const delays = shown.map(([, atMs]) => performance.now() - atMs);
    for (const [read] of shown) readAtMs.delete(read);
    delaysMs.push(...delays);
    dispatchEvent(new CustomEvent('picture', { detail: { tick, delaysMs: delays } }));
  });
  let onAdmitted!: (admission: MatchAdmission) => void;
  const admitted = new Promise<MatchAdmission>((resolve) => (onAdmitted = resolve));
  const link: GatewaySocket = new GatewaySocket(
    {
      token,
      name,
      onAdmitted,
      onVideo: (video) => decoder.add(video),
      onRumble: (strength) => now.controllers?.rumble(strength),
    },
    (nowMs) => {
      const due = link.connection.inputTick(nowMs);
      if (due === undefined || !now.uplink) return;
      for (const { tick } of now.uplink.sendUpTo(Math.floor(due) + 1, due - now.shownTick))
        readAtMs.set(tick, nowMs);
      for (const tick of readAtMs.keys()) if (readAtMs.size > KEPT_TICKS) readAtMs.delete(tick);
    },
  );
  const { help, controls } = await admitted;
  const controllers = (now.controllers = new Controllers(controls, canvas));
  now.uplink = new InputSender(link.connection, settings, () => controllers.read());
  byId('help').textContent = help;
  showSwitches(settings, ['twin', 'lagCompensation', 'redundancy']);
  setInterval(() => {
    const median = quantile(delaysMs, 0.5);
    delaysMs.length = 0;
    showFigures('figures', {
      Controller: controllers.name,
      ...link.figures(),
      'Input to picture': `${median?.toFixed(0) ?? '-'} ms`,
      'Frames shown, passed over': `${decoder.counts.shown}, ${decoder.counts.lost}`,
    });
  }, 1000);
}
