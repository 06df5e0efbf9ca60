import type { Envelope } from '../../communication/links/envelope.js';

/** What a message's envelope tells of its place among the others. */
export interface CausalInfo extends Partial<Pick<Envelope, 'cause' | 'addressees'>> {
  sender: string;
}

function findPredecessors<Message extends CausalInfo>(
  arrived: Message[],
): Map<Message, (Message | undefined)[]> {
  const deliveries = new Map<string, Message>();
  for (const message of arrived)
    for (const { link, sequence } of message.addressees ?? []) deliveries.set(`${link}:${sequence}`, message);
  const before = new Map(arrived.map((message) => [message, [] as (Message | undefined)[]]));
  const lastSent = new Map<string, Message>();
  const lastHandled = new Map<string, Message>();
  for (const message of arrived) {
    const { sender } = message;
    const cause = deliveries.get(`${message.cause?.source}:${message.cause?.sequence}`);
    before.get(message)!.push(lastSent.get(sender), cause);
    lastSent.set(sender, message);
    if (!cause || cause === lastHandled.get(sender)) continue;
    before.get(cause)!.push(lastHandled.get(sender));
    lastHandled.set(sender, cause);
  }
  return before;
}

/**
 * A broker may hand two processes' messages to the recorder in one order, and to their reader in the other. This
 * puts each message after its cause, and an AIM's inputs in the order in which it answered them. Where two readers
 * saw different orders, arrival decides. Each sender's own order is always kept.
 */
export function inCausalOrder<Message extends CausalInfo>(arrived: Message[]): Message[] {
  const before = findPredecessors(arrived);
  const ordered = new Set<Message>();
  const isReady = (message: Message): boolean =>
    before.get(message)!.every((earlier) => !earlier || ordered.has(earlier));
  for (const rest = [...arrived]; rest.length > 0;) {
    const at = rest.findIndex(isReady);
    ordered.add(at > 0 ? rest.splice(at, 1)[0]! : rest.shift()!);
  }
  return [...ordered];
}
