// Lets `npm start` and `npm test` be the first command in a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const root = new URL('..', import.meta.url);

if (!existsSync(new URL('node_modules/esbuild', root))) {
  execSync('npm ci --ignore-scripts --include=dev --global=false --location=project --prefix .', {
    cwd: root,
    stdio: 'inherit',
  });
}
