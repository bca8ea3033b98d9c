// The tests of examples/web. They run in one process, to share the build, the servers and the browser of web-app.js.
import './web-lists.js';
import './web-network.js';
import './web-input.js';
import './web-sign-in.js';
import './web-security.js';
import './web-workspace.js';
