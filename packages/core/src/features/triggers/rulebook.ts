import type { Facts } from './cel.ts';
import type { Compiled, CompiledRule } from './compile.ts';
import type { Lack } from './shortcut.ts';

/** The enabled triggers of one destination, in order. The service and the dry run both decide with it. */
export class Rulebook {
  readonly triggers: readonly Compiled[];
  /** Where what no rule consumed goes. With none, it goes to the application's subscription. */
  readonly forward: readonly string[];
  readonly serial: boolean;
  readonly concurrency: number | undefined;

  constructor(triggers: readonly Compiled[]) {
    const settings = triggers.map(({ trigger }) => trigger);
    const limits = settings.flatMap(({ concurrency }) => concurrency ?? []);
    this.triggers = triggers;
    this.forward = [...new Set(settings.flatMap(({ forward }) => forward ?? []))];
    this.serial = settings.some(({ mode }) => mode === 'serial');
    this.concurrency = this.serial ? 1 : limits.length > 0 ? Math.min(...limits) : undefined;
  }

  /** The rules that fire, in order; only the last can consume. `onMiss` hears of each that was checked and does not. */
  match(facts: Facts, onMiss: (rule: CompiledRule, lack: Lack | false) => void): CompiledRule[] {
    const fired: CompiledRule[] = [];
    for (const { rules } of this.triggers) {
      for (const rule of rules) {
        const result = rule.condition === undefined || rule.condition(facts);
        if (result !== true) {
          onMiss(rule, result as Lack | false);
          continue;
        }
        fired.push(rule);
        if (rule.consume) return fired;
        if (rule.stop) break;
      }
    }
    return fired;
  }
}
