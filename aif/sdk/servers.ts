// For the gateways that come with the package.
export { hasForeignOrigin, hasLoopbackHost, isLoopback, isSameSecret } from '../http/guards.js';
export { listen, listenFault } from '../http/listen.js';
export { respond, servePackageFile } from '../http/pages.js';
