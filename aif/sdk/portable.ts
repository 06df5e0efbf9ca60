// The part of the SDK that also runs in a browser, for code that goes into the client's bundle. It is not a public entry
// point.
export { InputError, suggest } from '../platform/errors.js';
