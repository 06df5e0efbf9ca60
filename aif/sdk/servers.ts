// What the package's own gateways and video streaming need from the runtime. It is not a public entry point.
export { hasForeignOrigin, hasLoopbackHost, isLoopback, isSameSecret } from '../platform/http/guards.js';
export { listen, describeListenError } from '../platform/http/listen.js';
export { respond, servePackageFile } from '../platform/http/pages.js';
export { findProgram, packagePath } from '../platform/paths.js';
