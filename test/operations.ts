import { Session } from 'node:inspector/promises';

/**
 * How many functions and blocks of the packages' source run during `work`. Unlike time, this does not depend on the
 * machine. It does not see inside V8's own functions, such as a spread or `includes`. Call it before the code under
 * test is first imported, as V8 counts blocks only in functions that it compiles from then on.
 */
export async function operationCounter() {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  return async function countOperations(work: () => unknown): Promise<number> {
    await session.post('Profiler.takePreciseCoverage');
    await work();
    const { result } = await session.post('Profiler.takePreciseCoverage');
    return result
      .filter(({ url }) => /packages\/[^/]+\/src\//.test(url))
      .flatMap(({ functions }) => functions.flatMap(({ ranges }) => ranges))
      .reduce((sum, { count }) => sum + count, 0);
  };
}
