/** Lets one piece of work at a time hold each name, in the order in which they asked. */
export class Mutexes {
  private readonly last: Map<string, Promise<unknown>> = new Map();

  hold<T>(name: string, work: () => Promise<T>): Promise<T> {
    const result = (this.last.get(name) ?? Promise.resolve()).then(work);
    const release = (): void => {
      if (this.last.get(name) === released) this.last.delete(name);
    };
    const released = result.then(release, release);
    this.last.set(name, released);
    return result;
  }
}
