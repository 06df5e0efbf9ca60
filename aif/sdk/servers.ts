// For the gateways and the video that come with the package.
export { hasForeignOrigin, hasLoopbackHost, isLoopback, isSameSecret } from '../http/guards.js';
export { listen, listenFault } from '../http/listen.js';
export { respond, servePackageFile } from '../http/pages.js';
export { findProgram, packagePath } from '../paths.js';
