// The suffix is for Vite and the attribute for esbuild. Each then gives the file's text.
declare module '*?raw' {
  const text: string;
  export default text;
}
