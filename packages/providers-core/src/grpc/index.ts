export { frame, GrpcChannel, GrpcError, unframe } from './channel.ts';
