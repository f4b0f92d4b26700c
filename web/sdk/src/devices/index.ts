export { Devices, type Pairing, type PairingList } from "./devices.ts";
export { type ListenOptions, listen } from "./listen.ts";
export {
  answerCall,
  type Call,
  callDevice,
  type Paired,
  type PairingProposal,
  pair,
} from "./meetings.ts";
export type * from "./storage.ts";
