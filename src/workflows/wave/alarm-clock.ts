import { condition, sleep } from '@temporalio/workflow';

/** Lets a wave's main loop sleep until a time, or until a handler wakes it. */
export class AlarmClock {
  private isRinging = false;
  private alarms: number[] = [];

  /** If the loop is busy, its next sleep ends at once, so no message is missed. */
  ring(): void {
    this.isRinging = true;
  }

  /**
   * A timer is set only if none is due sooner, and never cancelled: a busy wave would otherwise add two history events
   * to every message. So it may return early, for a time that no longer matters.
   */
  async sleepUntil(time: number): Promise<void> {
    if (time <= Date.now()) return;
    if (time < Math.min(...this.alarms)) {
      this.alarms.push(time);
      void sleep(time - Date.now(), { summary: 'until its next look' }).then(() => {
        this.alarms = this.alarms.filter((alarm) => alarm !== time);
        this.ring();
      });
    }
    await condition(() => this.isRinging);
    this.isRinging = false;
  }
}
