import net from "node:net";
import ipaddr from "ipaddr.js";

// ipaddr.js alone would take `10.1` and `010.0.0.1`.
export const isIpv4 = (text: string): boolean => net.isIPv4(text);

export const toNumber = (address: string): number =>
  ipaddr.IPv4.parse(address).octets.reduce((total, octet) => total * 256 + octet, 0);

export function isCidr(text: string): boolean {
  const [address = ""] = text.split("/");
  return isIpv4(address) && ipaddr.IPv4.isValidCIDR(text) && firstOf(text) === address;
}

export const firstOf = (cidr: string): string => ipaddr.IPv4.networkAddressFromCIDR(cidr).toString();

const lastOf = (cidr: string): string => ipaddr.IPv4.broadcastAddressFromCIDR(cidr).toString();

export const prefixOf = (cidr: string): number => ipaddr.IPv4.parseCIDR(cidr)[1];

export const isBetween = (address: string, first: string, last: string): boolean =>
  toNumber(first) <= toNumber(address) && toNumber(address) <= toNumber(last);

export const contains = (cidr: string, address: string): boolean => isBetween(address, firstOf(cidr), lastOf(cidr));

/** Whether a machine could have this address: in the subnet, and neither its network nor its broadcast address. */
export const isHostIn = (cidr: string, address: string): boolean =>
  contains(cidr, address) && address !== firstOf(cidr) && address !== lastOf(cidr);

export const overlap = (a: string, b: string): boolean => contains(a, firstOf(b)) || contains(b, firstOf(a));

/** Whether something accepts TCP connections there. */
export function answers(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = net.connect({ host, port, timeout: 2000 });
    const settle = (result: boolean) => (): void => {
      socket.destroy();
      resolve(result);
    };
    socket.on("connect", settle(true)).on("timeout", settle(false)).on("error", settle(false));
  });
}

/** Whether a host is exempt from the proxy, by the rules of Go's HTTP client. */
export const bypasses = (noProxy: string, { hostname: host, port, protocol }: URL): boolean =>
  noProxy.split(",").some((item) => {
    const ownPort = RegExp(`:${port || (protocol === "https:" ? "443" : "80")}$`);
    const name = item.trim().toLowerCase().replace(/^\*\./, ".").replace(ownPort, "");
    if (isCidr(name)) return isIpv4(host) && contains(name, host);
    return name === "*" || name === host || (name !== "" && host.endsWith(name.startsWith(".") ? name : `.${name}`));
  });
