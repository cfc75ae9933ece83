export { GoogleClient, type ClientOptions, type Mutation } from './client.ts';
export { systemClock, type Clock } from './clock.ts';
export type { CredentialOptions } from './credentials.ts';
export { services, type Service } from './endpoints.ts';
export { GoogleApiError, isGoogleApiError } from './error.ts';
export type { Operation } from './operation.ts';
export type { ApiObject, ApiRequest, ApiResponse, Limits, Query } from './request.ts';
