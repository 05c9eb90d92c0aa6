import type { Registration } from "../../../model/distribution";

/** RKE2's supervisor, which every control plane node runs. */
export const REGISTRATION: Registration = { port: 9345, healthPath: "/ping" };
