import { MAX_KEY_BYTES } from '../links/envelope.js';

/** Any text as one subject token. No result starts with "_", which marks the runtime's own tokens. */
function token(text: string): string {
  return text.replace(/[^A-Za-z0-9-]/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '%$&'),
  );
}

/** Keys are paths such as "match-7" or "0/3/1", and a prefix is a whole number of their parts. */
export function checkKey(key: string): void {
  if (typeof key !== 'string' || key.split('/').includes('')) {
    throw new Error(`${JSON.stringify(key)} is not a key: give one or more parts joined by "/", none empty`);
  }
  if (Buffer.byteLength(key) > MAX_KEY_BYTES)
    throw new Error(`a key may take at most ${MAX_KEY_BYTES} bytes`);
}

/** The empty prefix covers every key. */
export function coversKey(prefix: string, key: string): boolean {
  return (
    prefix === '' || (key.startsWith(prefix) && (key.length === prefix.length || key[prefix.length] === '/'))
  );
}

export function keyedSubject(portSubject: string, key: string): string {
  return key === '' ? portSubject : `${portSubject}.${key.split('/').map(token).join('.')}`;
}

/** Every subject of one run. An AIM publishes only below `aif.RUN.AIM`, so rights can be granted by subject. */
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

  /** With no worker, from an agent that takes any. */
  fromAgent(worker?: string): string {
    return `${this.root}._agent.${worker === undefined ? '_any' : token(worker)}`;
  }

  /** With no worker, the orders for all. */
  toAgents(worker?: string): string {
    return `${this.root}._orders.${worker === undefined ? '>' : token(worker)}`;
  }

  /** For JetStream's answers. With no worker, the controller's. */
  inbox(worker?: string): string {
    return `${this.root}._inbox.${worker === undefined ? '_controller' : token(worker)}`;
  }

  stream(id: string): string {
    return `${this.root}._stream.${id}`;
  }

  /** Its name at the broker. With no worker, the controller's. */
  user(worker?: string): string {
    return `${this.root}.${worker === undefined ? '_controller' : token(worker)}`;
  }
}
