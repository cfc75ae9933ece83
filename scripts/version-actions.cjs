// Tells `nx release` how to version a package. Nx's own plugin for this would bring Babel and a second Nx with it.
const { execSync } = require('node:child_process');
const { VersionActions } = require('nx/release');

const COLLECTIONS = ['dependencies', 'devDependencies'];

class PackageVersions extends VersionActions {
  validManifestFilenames = ['package.json'];

  get path() {
    return `${this.projectGraphNode.data.root}/package.json`;
  }

  read(tree) {
    return JSON.parse(tree.read(this.path, 'utf8'));
  }

  write(tree, manifest) {
    tree.write(this.path, `${JSON.stringify(manifest, null, 2)}\n`);
  }

  async readCurrentVersionFromSourceManifest(tree) {
    return { currentVersion: this.read(tree).version, manifestPath: this.path };
  }

  async readCurrentVersionFromRegistry() {
    throw new Error('Versions are read from package.json, not from the registry.');
  }

  async readCurrentVersionOfDependency(tree, _graph, name) {
    const manifest = this.read(tree);
    const dependencyCollection = COLLECTIONS.find((collection) => manifest[collection]?.[name]) ?? null;
    return { currentVersion: dependencyCollection && manifest[dependencyCollection][name], dependencyCollection };
  }

  async updateProjectVersion(tree, version) {
    this.write(tree, { ...this.read(tree), version });
    return [`Set the version to ${version}`];
  }

  async updateProjectDependencies(tree, _graph, versions) {
    const manifest = this.read(tree);
    for (const [name, version] of Object.entries(versions))
      for (const collection of COLLECTIONS) if (manifest[collection]?.[name]) manifest[collection][name] = version;
    this.write(tree, manifest);
    return [];
  }
}

async function afterAllProjectsVersioned(cwd, { dryRun }) {
  if (dryRun) return { changedFiles: [], deletedFiles: [] };
  execSync('npm install --package-lock-only --ignore-scripts', { cwd, stdio: 'inherit' });
  return { changedFiles: ['package-lock.json'], deletedFiles: [] };
}

module.exports = { default: PackageVersions, afterAllProjectsVersioned };
