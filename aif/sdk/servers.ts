// For the gateways and the video that come with the package.
export { hasForeignOrigin, hasLoopbackHost, isLoopback, isSameSecret } from '../platform/http/guards.js';
export { listen, describeListenError } from '../platform/http/listen.js';
export { respond, servePackageFile } from '../platform/http/pages.js';
export { findProgram, packagePath } from '../platform/paths.js';
