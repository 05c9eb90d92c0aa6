// The lab's bare-metal site: where things are.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { readText } from "../../lib/files";
import { GATEWAY, labPath } from "../paths";

/** The servers' network. The lab itself is their router, and the machine that runs the bootstrap cluster. */
export const NETWORK = {
  bridge: "metal",
  subnet: "192.168.20.0/24",
  gateway: "192.168.20.1",
  bootstrapAddress: "192.168.20.2",
};

/** Every server has this NIC and these disks. Its root disk is its container's file system. */
export const NIC = "eno1";
export const ROOT_DISK = "/dev/sda";
export const DATA_DISKS = ["/dev/sdb", "/dev/sdc"];
export const DISK_BYTES = 2 ** 30;

export const SERVER_IMAGE = "lab/server";

/** One HTTPS port has every BMC, and the images. */
export const PORT = 9443;
export const BMC_LOGIN = "lab:lab";
export const IMAGES_URL = `https://${GATEWAY}:${PORT}/images`;

/** There is a server for every MAC address, whose digits are its ID. */
export const serverIdOf = (mac: string): string => mac.toLowerCase().replace(/[^0-9a-f]/g, "");
export const macOf = (id: string): string => id.replace(/..(?!$)/g, "$&:");
export const bmcAddressOf = (mac: string): string =>
  `redfish-virtualmedia://${GATEWAY}:${PORT}/redfish/v1/Systems/${serverIdOf(mac)}`;

/** The self-signed certificate of that port. It is made once, since a new one would replace every machine. */
export function tlsPair(): { cert: string; key: string } {
  const [cert, key] = [labPath("metal-tls", "cert"), labPath("metal-tls", "key")];
  if (!fs.existsSync(cert)) {
    fs.mkdirSync(labPath("metal-tls"), { recursive: true });
    const request = `req -x509 -newkey rsa:2048 -noenc -days 3650 -subj /CN=lab -addext subjectAltName=IP:${GATEWAY}`;
    execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  }
  return { cert: readText(cert), key: readText(key) };
}
