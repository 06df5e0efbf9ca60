// Checks that decide which requests our HTTP and WebSocket servers accept.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIPv4 } from 'node:net';

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1\])$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** Compares in constant time. Both values are hashed first, so that their lengths do not matter. */
export function isSameSecret(given: string | Uint8Array, secret: string | Uint8Array): boolean {
  const digest = (value: string | Uint8Array): Buffer => createHash('sha256').update(value).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

/**
 * Whether the Host header names loopback. This defeats DNS rebinding, in which a site points its own name at
 * a local server.
 */
export function hasLoopbackHost({ host = '' }: IncomingHttpHeaders): boolean {
  return URL.canParse(`http://${host}`) && isLoopback(new URL(`http://${host}`).hostname);
}

/** Whether a request comes from a page of another site. Clients other than browsers send no Origin header. */
export function hasForeignOrigin({ origin, host }: IncomingHttpHeaders): boolean {
  return origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === host?.toLowerCase());
}
