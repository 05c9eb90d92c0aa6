// The Bare Metal Operator's drivers, and what it makes of a BMC's address.

const REDFISH_DRIVERS = [
  "redfish-virtualmedia",
  "idrac-virtualmedia",
  "ilo5-virtualmedia",
  "redfish-uefihttp",
  "redfish",
  "idrac-redfish",
  "ilo5-redfish",
];

export const BMC_SCHEMES = [
  ...REDFISH_DRIVERS.flatMap((driver) => [driver, `${driver}+http`, `${driver}+https`]),
  "ipmi",
  "libvirt",
];

export const driverOf = (address: string): string => address.replace(/[+:].*/, "");

export const isRedfish = (address: string): boolean => REDFISH_DRIVERS.includes(driverOf(address));

export const bootsByPxe = (address: string): boolean => !/-(virtualmedia|uefihttp)$/.test(driverOf(address));

/** The same controller can be addressed through several drivers, and with or without its usual port. */
export const bmcIdentity = (address: string): string =>
  address
    .toLowerCase()
    .replace(/^.*?:\/\/|\/+$/g, "")
    .replace(/:(80|443|623)(?=\/|$)/, "");

/** Where a Redfish BMC describes the system. Without a path, Ironic takes the only one that the BMC lists. */
export function systemUrl(address: string): string {
  const url = new URL(address.replace(/^[^:]*/, (scheme) => (scheme.endsWith("+http") ? "http" : "https")));
  if (url.pathname === "/") url.pathname = "/redfish/v1/Systems";
  return url.href;
}
