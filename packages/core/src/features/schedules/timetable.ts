import { Cron } from 'croner';
import { describeError, TxwireError } from '../../model/errors.ts';

export interface Times {
  readonly cron: string;
  readonly timeZone: string;
}

/** The ticks of one cron expression in one time zone. It has no clock and no timer: every question names its time. */
export class Timetable {
  readonly #cron: Cron;

  /** Throws if the expression or the time zone is not valid. */
  constructor({ cron, timeZone }: Times) {
    try {
      Intl.DateTimeFormat('en', { timeZone });
    } catch {
      throw invalid(`"timeZone" must be an IANA name such as Europe/Berlin, and is ${JSON.stringify(timeZone)}`);
    }
    try {
      // The library would take this for a single date.
      if (cron.includes(':')) throw new Error('it has a colon');
      this.#cron = new Cron(cron, { timezone: timeZone, mode: '5-or-6-parts' });
    } catch (error) {
      throw invalid(`"cron" is not a valid expression: ${describeError(error).replace('CronPattern: ', '')}`);
    }
  }

  /** The first tick after that time. */
  next(after: number): number {
    const tick = this.#cron.nextRun(new Date(after));
    if (!tick) throw invalid('"cron" names a day that never comes');
    return tick.getTime();
  }

  /** The last tick up to `now`, given an earlier one. It halves the span, since that may have millions of ticks. */
  last(tick: number, now: number): number {
    let [found, end] = [tick, now];
    while (this.next(found) <= now) {
      const middle = Math.floor((found + end) / 2);
      const later = this.next(middle);
      if (later <= now) found = later;
      else end = middle;
    }
    return found;
  }
}

const invalid = (fault: string): TxwireError => new TxwireError('INVALID_OPTION', `A schedule's ${fault}`);
