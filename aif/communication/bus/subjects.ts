import { MAX_KEY_BYTES } from '../links/envelope.js';

/** Percent-encodes any text as one subject token. The result never starts with "_", which marks the runtime's own. */
function token(text: string): string {
  return text.replace(/[^A-Za-z0-9-]/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '%$&'),
  );
}

/** Throws unless `key` is a path such as "match-7" or "0/3/1". */
export function checkKey(key: string): void {
  if (typeof key !== 'string' || key.split('/').includes('')) {
    throw new Error(`${JSON.stringify(key)} is not a key: give one or more parts joined by "/", none empty`);
  }
  if (Buffer.byteLength(key) > MAX_KEY_BYTES)
    throw new Error(`a key may take at most ${MAX_KEY_BYTES} bytes`);
}

/** Prefixes match whole parts: "0/3" covers "0/3/1", but not "0/31". The empty prefix covers every key. */
export function coversKey(prefix: string, key: string): boolean {
  return (
    prefix === '' || (key.startsWith(prefix) && (key.length === prefix.length || key[prefix.length] === '/'))
  );
}

export function keyedSubject(portSubject: string, key: string): string {
  return key === '' ? portSubject : `${portSubject}.${key.split('/').map(token).join('.')}`;
}

/** Names the subjects of one run. An AIM publishes only below `aif.RUN.AIM`, so permissions can go by subject. */
export class Subjects {
  private readonly root: string;

  constructor(run: string) {
    this.root = `aif.${token(run)}`;
  }

  get all(): string {
    return `${this.root}.>`;
  }

  allOf(aim: string): string {
    return `${this.root}.${token(aim)}.>`;
  }

  port(aim: string, port: string): string {
    return `${this.root}.${token(aim)}.${token(port)}`;
  }

  /** Probes and resent messages, from a link's producer to its reader alone. */
  downstream(producer: string, link: number): string {
    return `${this.root}.${token(producer)}._link.${link}`;
  }

  /** Acknowledgements, from a link's reader to its producer. */
  upstream(reader: string, link: number | '*'): string {
    return `${this.root}.${token(reader)}._ack.${link}`;
  }

  toController(worker: string, incarnation: number | '*'): string {
    return `${this.root}._controller.${token(worker)}.${incarnation}`;
  }

  toWorker(worker: string, incarnation: number | '*'): string {
    return `${this.root}._worker.${token(worker)}.${incarnation}`;
  }

  /** An agent's reports about a worker. Without `worker`, those of the agents that run any worker. */
  fromAgent(worker?: string): string {
    return `${this.root}._agent.${worker === undefined ? '_any' : token(worker)}`;
  }

  /** The controller's orders about a worker. Without `worker`, a wildcard for all orders. */
  toAgents(worker?: string): string {
    return `${this.root}._orders.${worker === undefined ? '>' : token(worker)}`;
  }

  /** The prefix for JetStream's replies to a worker or, without `worker`, to the controller. */
  inbox(worker?: string): string {
    return `${this.root}._inbox.${worker === undefined ? '_controller' : token(worker)}`;
  }

  stream(id: string): string {
    return `${this.root}._stream.${id}`;
  }

  /** The user name at the broker of a worker or, without `worker`, of the controller. */
  user(worker?: string): string {
    return `${this.root}.${worker === undefined ? '_controller' : token(worker)}`;
  }
}
