// In the bundle, takes the place of the `require-addon` package: bundle.mjs puts the lock's binaries beside the chunks.
module.exports = () => {
  const addon = { exports: {} };
  process.dlopen(addon, `${__dirname}/lock-${process.platform}-${process.arch}.node`);
  return addon.exports;
};
