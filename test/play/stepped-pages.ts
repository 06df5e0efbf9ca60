// The real page in Chromium, over a real WebSocket. The test moves every clock, so the machine's speed plays no part.
import { EventEmitter, once } from 'node:events';
import { openListeners } from '../../spg/server/gateway/listeners.js';
import { launchBrowser } from '../support/browser.js';
import { steppedServer, TICK_MS, TOKEN } from './stepped-server.js';

/** Runs in the page before its own code: a clock, a gamepad, and a count of packets each way. */
function takeOverPage() {
  const timers = [];
  const counts = { sent: 0, received: 0 };
  const rumbles = [];
  let nowMs = 0;
  let onArrival = () => {};
  let draw;
  let seen;
  const pad = { connected: true, mapping: 'standard', axes: [0, 0], buttons: [{ pressed: false }] };
  pad.vibrationActuator = { playEffect: async (_, effect) => rumbles.push(effect.strongMagnitude) };
  navigator.getGamepads = () => [pad];
  performance.now = () => nowMs;
  window.setInterval = (callback, periodMs) => timers.push({ callback, periodMs, dueMs: nowMs });
  window.requestAnimationFrame = (callback) => (draw = callback);
  window.WebSocket = class extends WebSocket {
    constructor(url) {
      super(url);
      window.opened = new Promise((resolve) => this.addEventListener('open', resolve));
      this.addEventListener('message', () => setTimeout(() => onArrival?.(++counts.received)));
    }
    send(packet) {
      counts.sent++;
      super.send(packet);
    }
  };
  addEventListener('scene', ({ detail: { frame } }) => {
    const [x, y] = frame.actors.columns.map(({ values }) => values);
    seen = [0, 1].map((id) => [x[id], y[id]]);
  });
  sessionStorage.setItem('name', '');
  window.step = async ({ ms, expected, stick, fires }) => {
    while (counts.received < expected) await new Promise((resolve) => (onArrival = resolve));
    [pad.axes, pad.buttons[0].pressed] = [stick, fires];
    nowMs += ms;
    for (const timer of timers.filter(({ dueMs }) => dueMs <= nowMs)) {
      timer.dueMs = nowMs + timer.periodMs;
      timer.callback();
    }
    draw?.();
    return { sent: counts.sent, seen, rumbles };
  };
}

/**
 * Call it in a `describe`. It returns a function that starts a match of two pages, which the test steps tick by tick.
 */
export function steppedPages() {
  let browser;
  const cleanUps = [];
  beforeAll(async () => (browser = await launchBrowser()));
  afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));
  afterAll(() => browser.close());

  async function startMatch(options) {
    const server = steppedServer(options);
    const { sessions } = server;
    const traffic = new EventEmitter();
    const connections = new Map();
    const people = [];
    // Packets are counted each way, so that a step can wait until all have arrived.
    const counted = (connection) => {
      if (!connections.has(connection)) {
        const person = people[connections.size];
        const send = (packet) => {
          person.expected++;
          connection.send(packet);
        };
        connections.set(connection, { ...connection, send, person });
      }
      return connections.get(connection);
    };
    const handler = {
      decode: (bytes) => sessions.decode(bytes),
      isAdmitted: () => true,
      disconnect() {},
      receive(connection, packet) {
        sessions.receive(counted(connection), packet);
        counted(connection).person.received++;
        traffic.emit('packet');
      },
    };
    const listeners = await openListeners(
      { host: '127.0.0.1', matchInfo: server.matchInfo },
      0,
      handler,
      () => server.nowMs,
    );
    cleanUps.push(listeners.close);
    const stepPage = async (person) => {
      const { page, expected, stick, fires } = person;
      Object.assign(
        person,
        await page.evaluate((step) => window.step(step), { ms: TICK_MS, expected, stick, fires }),
      );
      while (person.received < person.sent) await once(traffic, 'packet');
    };
    /** Gives where each page showed each player, at each tick. */
    const run = async (ticks) => {
      const shown = [];
      while (shown.length < ticks) {
        server.step();
        await Promise.all(people.map(stepPage));
        shown.push(people.map(({ seen }) => seen));
      }
      return shown;
    };
    while (people.length < 2) {
      const page = await browser.newPage({ viewport: { width: 200, height: 150 } });
      cleanUps.push(() => page.close());
      await page.addInitScript(takeOverPage);
      await page.goto(`${listeners.url}#token=${TOKEN}`);
      await page.locator('#cut').waitFor();
      await page.evaluate(() => window.opened.then(() => {}));
      people.push({ page, expected: 0, received: 0, stick: [0, 0], fires: false });
      await run(2);
      await page.locator('#twin').waitFor();
    }
    await run(20);
    return { server, people, run };
  }

  return startMatch;
}
