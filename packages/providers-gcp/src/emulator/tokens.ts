import { randomBytes } from 'node:crypto';
import { ApiError } from './errors.ts';

/** Who the emulator says that its own token belongs to. */
export const USER_EMAIL = 'user@emulator.invalid';

export function newToken(): string {
  return `emulator-${randomBytes(18).toString('hex')}`;
}

export function bearerOf(authorization: string | undefined): string | undefined {
  return /^Bearer (\S+)$/i.exec(authorization ?? '')?.[1];
}

/** The emulator's own token never expires. Those that it issues do. */
export class Tokens {
  readonly lifetimeMs: number;
  readonly #now: () => number;
  readonly #grants = new Map<string, { readonly email: string; readonly expires: number }>();

  constructor(own: string, lifetimeMs: number, now: () => number) {
    this.lifetimeMs = lifetimeMs;
    this.#now = now;
    this.#grants.set(own, { email: USER_EMAIL, expires: Infinity });
  }

  issue(email: string = USER_EMAIL): string {
    const token = newToken();
    this.#grants.set(token, { email, expires: this.#now() + this.lifetimeMs });
    return token;
  }

  /** The caller's email address, unless the token is unknown or expired. */
  holderOf(token: string | undefined): string | undefined {
    const grant = this.#grants.get(token ?? '');
    return grant && this.#now() < grant.expires ? grant.email : undefined;
  }

  authenticate(authorization: string | undefined): string {
    const email = this.holderOf(bearerOf(authorization));
    if (email !== undefined) return email;
    const problem = authorization ? 'an access token that has expired or is not its own' : 'no access token';
    throw new ApiError(401, authorization ? 'authError' : 'required', `The emulator was sent ${problem}.`);
  }
}
