// The Gateway AIM across a crash, in the worst order: input reaches it before the verdict is sent again.
import gateway from '../../aims/gateway/index.js';
import { openResource, packagePath } from '../../aif/sdk/tools.js';
import { GAMEPAD } from '../../spg/game/controllers/standard.js';

/** Starts an instance on the values in `stored`, from a snapshot if one is given. */
async function startGateway(stored, snapshot, nowMs = 0) {
  const controllers = await openResource(packagePath('controller-db'));
  const handlers = {};
  const sent = {};
  const hooks = await gateway.setup({
    params: { game: 'arena', players: 2, people: 0, seed: 1 },
    access: { open: (name) => (name === 'controllers' ? controllers : undefined) },
    clock: { nowMs: () => nowMs },
    log: { warn() {} },
    storage: {
      put: async (key, text) => stored.set(key, Buffer.from(text)),
      get: async (key) => stored.get(key),
      delete: async (key) => stored.delete(key),
    },
    shareInputs() {},
    on: (port, handler) => (handlers[port] = handler),
    send: (port, message) => (sent[port] = message),
  });
  if (snapshot) await hooks.restore(snapshot);
  await hooks.start();
  const acceptedPlayers = ({ tick = 0, timeMs = nowMs } = {}) => {
    const ids = Uint32Array.of(0, 1);
    const block = { controllerID: GAMEPAD.controllerID, clientIDs: ids, playerIDs: ids, inputs: [] };
    handlers.FromClients({ blocks: [{ ...block, ticks: Int32Array.of(tick, tick) }] }, { timeMs });
    return [...sent.CD.blocks[0].playerIDs];
  };
  return { hooks, handlers, acceptedPlayers };
}

test('a kick since the last checkpoint holds at once after a restart, in its own match alone', async () => {
  const stored = new Map();
  const crashed = await startGateway(stored);
  const checkpoint = structuredClone(crashed.hooks.snapshot('checkpoint'));
  await crashed.handlers.Verdict({ player: 0, action: 'kick', fromTick: 0, toTick: 0 });
  const restarted = await startGateway(stored, checkpoint);
  const otherMatch = await startGateway(stored);
  expect([restarted.acceptedPlayers(), otherMatch.acceptedPlayers()]).toEqual([[1], [0, 1]]);
  await restarted.hooks.stop();
  expect(stored.size).toBe(0);
});

test('an input that was too early before a crash is passed on when it comes again after it', async () => {
  const early = { tick: 100, timeMs: 0 };
  expect((await startGateway(new Map())).acceptedPlayers(early)).toEqual([]);
  const { acceptedPlayers } = await startGateway(new Map(), undefined, 1000);
  // The message is handled again, and the runtime drops this answer, since the GSE has had the first.
  acceptedPlayers(early);
  expect(acceptedPlayers({ tick: 100 })).toEqual([0, 1]);
});
