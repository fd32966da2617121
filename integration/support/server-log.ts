// Prints what a server says as it starts. `.ci/newest` reads the version from it.
import { type ServerKind, startServer } from '@txwire/testing';

const server = await startServer(process.argv[2] as ServerKind);
console.log(await server.logs());
await server.stop();
