import { EXIT, type ExitCode } from '../failure.ts';
import { answer, counted, print } from '../output.ts';
import { requireReachable, withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

export function doctor(invocation: Invocation): Promise<ExitCode> {
  return withBus(invocation, { name: true, brokers: 'optional' }, async (bus) => {
    const paths = await requireReachable(bus);
    const findings = await bus.diagnose();
    const dangers = findings.filter(({ severity }) => severity === 'danger').length;
    answer(invocation, findings, () => {
      for (const { severity, where, setting, problem, fix } of findings) {
        print(
          `${severity}: ${setting} (${where === 'store' ? where : `broker ${where}`})`,
          severity === 'danger' ? 'red' : 'yellow',
        );
        print(`  ${problem}`);
        print(`  Fix: ${fix}`);
        print();
      }
      if (dangers > 0) print(`${counted(dangers, 'setting')} can lose messages.`, 'red');
      else print('Found no setting that can lose messages.', 'green');
      if (paths.length === 0) print('No broker was checked. To check one, pass --broker.', 'yellow');
    });
    return dangers > 0 ? EXIT.attention : EXIT.ok;
  });
}
