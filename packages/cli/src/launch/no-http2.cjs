// In the bundle, takes the place of the `http2-wrapper` package. got loads it always and uses it only when asked for
// HTTP/2, which we never do. Loading it reads every root certificate, which costs more than a small plan.
module.exports = {};
