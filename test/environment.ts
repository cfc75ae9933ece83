const SETTINGS =
  /^(TF|TOFU|AWS|GOOGLE|GCLOUD|CLOUDSDK)_|^(KUBE|NO_COLOR|NODE_EXTRA_CA|CLUSTERKIT_(DEBUG|EMULATOR))|_proxy$/i;

/** This process's environment, without the settings and credentials that a developer's shell may hold. */
export function cleanEnvironment(): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !SETTINGS.test(name)));
}
