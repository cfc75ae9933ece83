/** The most characters, bytes or items of one random value. */
export const sizeLimit = 1 << 20;
