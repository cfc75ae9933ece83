// The one part of node-forge that is used. The whole takes eight times as long to load.
declare module 'node-forge/lib/asn1.js' {
  import { asn1 } from 'node-forge';
  export default asn1;
}
