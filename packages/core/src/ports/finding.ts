/** A server setting that can lose messages. */
export interface Finding {
  /** `danger` is known to be set; `notice` could not be read, or cannot be changed on this server. */
  readonly severity: 'danger' | 'notice';
  readonly setting: string;
  readonly problem: string;
  readonly fix: string;
}
