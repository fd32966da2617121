export { freePort } from './free-port.ts';
export { type PrivateProcess, type ProcessOptions, startProcess } from './servers/process.ts';
export { findProgram } from './servers/programs.ts';
export { type SharedServer, sharedServer, startServer } from './servers/server.ts';
export { type TempFolder, tempFolder } from './servers/temp-folder.ts';
export type { RabbitServer, Server, ServerKind, ServerOptions } from './servers/types.ts';
export { type TcpProxy, tcpProxy } from './tcp-proxy.ts';
export { uniqueName } from './unique-name.ts';
export { type UntilOptions, until } from './until.ts';
