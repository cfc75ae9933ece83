// Runs in a package's folder before npm packs it. npm takes a licence only from that folder.
import { execSync } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';

copyFileSync(new URL('../LICENSE', import.meta.url), 'LICENSE');
execSync(JSON.parse(readFileSync('package.json', 'utf8')).scripts.build, { stdio: ['ignore', 2, 2] });
