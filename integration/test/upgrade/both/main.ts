// The files in this folder run on the release and on today's code, so they use only what both document.
import { inspect } from 'node:util';
import { leaveEverything } from './leave.ts';
import { Service } from './service.ts';

const services: Service[] = [];

const commands = {
  leaveEverything,
  open: async (site, role, options) => services.push(await Service.open(site, role, options)) - 1,
  use: (handle, method, args) => services[handle][method](...args),
};

process.on('message', async ({ id, command, args }) => {
  try {
    process.send({ id, result: await commands[command](...args) });
  } catch (error) {
    process.send({ id, error: inspect(error) });
  }
});
process.on('disconnect', () => process.exit());
